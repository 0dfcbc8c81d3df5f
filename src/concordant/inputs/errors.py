"""The one exception, which holds its message in parts so that each caller can word it."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from string import Formatter
from typing import Any, Self

import numpy as np

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 80

_TEXT, _ARGUMENT, _POSITION = "text", "argument", "position"
_Part = tuple[str, Any]


class InputError(ValueError):
    """A request that is undefined or ambiguous. The message names the cause and the remedy.

    Parameters
    ----------
    template : str
        The package's own words. Argument names stand in backticks, so that a table can name its
        columns instead and the command line its flags. A user's text must come in through a
        field such as ``{value}``, where nothing can rewrite it.
    position : int, optional
        The row at fault, for the field ``{position}``.
    **fields
        The values of the other fields. Another error is taken over with its parts.
    """

    def __init__(self, template: str, position: int | None = None, **fields: Any) -> None:
        self.position = position
        self._set_parts(_parse(template, position, fields))

    def _set_parts(self, parts: Iterable[_Part]) -> None:
        self._parts = tuple(parts)
        forms = {_TEXT: "{}", _ARGUMENT: "`{}`", _POSITION: "position {}"}
        self.args = ("".join(forms[kind].format(value) for kind, value in self._parts),)

    def _with(self, change: Callable[[str, Any], _Part], position: int | None) -> Self:
        error = type(self)("", position)
        error._set_parts(change(*part) for part in self._parts)
        return error

    def renamed(self, names: Mapping[str, str]) -> Self:
        """This error for a caller whose arguments have other names.

        Parameters
        ----------
        names : dict
            The caller's name for each argument.

        Returns
        -------
        InputError
        """
        return self._with(
            lambda kind, value: (kind, names.get(value, value) if kind == _ARGUMENT else value),
            self.position,
        )

    def moved(self, position: int) -> Self:
        """This error about the same row, which the caller knows by another position.

        Parameters
        ----------
        position : int
            The caller's.

        Returns
        -------
        InputError
        """
        return self._with(
            lambda kind, value: (kind, position if kind == _POSITION else value), position
        )

    def reworded(
        self, terms: Mapping[str, str], locate: Callable[[int], str] | None = None
    ) -> Self:
        """This error with final words for some arguments, and perhaps for its row.

        Parameters
        ----------
        terms : dict
            What to say for each argument, such as a column's name or a flag.
        locate : callable, optional
            Gives the words for a position, such as a file's line.

        Returns
        -------
        InputError
        """

        def worded(kind: str, value: Any) -> _Part:
            if kind == _ARGUMENT and value in terms:
                return _TEXT, terms[value]
            return (_TEXT, locate(value)) if kind == _POSITION and locate else (kind, value)

        return self._with(worded, None if locate else self.position)


class UndefinedError(InputError):
    """Valid rows that hold too little for the statistic, such as a group with one class."""


def _parse(template: str, position: int | None, fields: dict[str, Any]) -> Iterator[_Part]:
    has_fields = bool(fields) or position is not None
    for number, piece in enumerate(template.split("`")):
        if number % 2:
            yield _ARGUMENT, piece.format(**fields) if has_fields else piece
        elif not has_fields:
            yield _TEXT, piece
        else:
            for words, field, style, _ in Formatter().parse(piece):
                yield _TEXT, words
                if field == "position":
                    yield _POSITION, position
                elif field and isinstance(fields[field], InputError):
                    yield from fields[field]._parts
                elif field:
                    yield _TEXT, format(fields[field], style or "")


def quoted(value: object) -> str:
    """A user's value as it appears in a message: short, and with control characters escaped."""
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        value = value.item()
    return _SHORT.repr(value)


def listed(values: Iterable[object], most: int = 6) -> str:
    shown = [quoted(value) for value in islice(values, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")
