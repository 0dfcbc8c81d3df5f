"""The one exception, and the wording that its messages share."""

import re
import reprlib
from collections.abc import Callable, Iterable, Mapping
from itertools import islice

import numpy as np

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 80


class InputError(ValueError):
    """A request that is undefined or ambiguous. The message names the cause and the remedy."""

    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message)
        self.position = position

    def reworded(
        self, terms: Mapping[str, str], locate: Callable[[int], str] | None = None
    ) -> "InputError":
        """This error in another caller's words.

        Messages put argument names in backticks, so that a table can name its columns and rows
        instead, and the command line its flags.
        """
        message = re.sub(r"`([^`]+)`", lambda term: terms.get(term[1], term[0]), str(self))
        if locate is None or self.position is None:
            return type(self)(message, self.position)
        return type(self)(message.replace(f"position {self.position}", locate(self.position), 1))


class UndefinedError(InputError):
    """Valid rows that hold too little for the statistic, such as a group with one class."""


def quoted(value: object) -> str:
    """A user's value as it appears in a message: short, and with control characters escaped."""
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        value = value.item()
    return _SHORT.repr(value)


def listed(values: Iterable[object], most: int = 6) -> str:
    shown = [quoted(value) for value in islice(values, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")
