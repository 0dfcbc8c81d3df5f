"""Finding the requested columns among a table's names."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from concordant.inputs.errors import InputError, listed, quoted

Place = TypeVar("Place")


class MissingColumnError(InputError):
    """A requested column is not there."""

    column: Any = None


def folded(name: Any) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def column_positions(names: Sequence[Any], wanted: Sequence[Any]) -> list[int]:
    """Where each wanted column is. Letter case and spacing count only to tell names apart."""
    alike: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        alike.setdefault(folded(name), []).append(position)
    for column in wanted:
        if folded(column) not in alike:
            close = difflib.get_close_matches(folded(column), alike, cutoff=0.5)
            near = [names[alike[name][0]] for name in close]
            error = MissingColumnError(
                "There is no column {value}. {hint}The columns are {values}.",
                value=quoted(column),
                hint=f"Did you mean {listed(near)}? " if near else "",
                values=listed(names, 20),
            )
            error.column = column
            raise error
    positions = []
    for column in wanted:
        found = alike[folded(column)]
        found = [position for position in found if names[position] == column] or found
        if len(found) > 1:
            raise InputError(
                "The header {value} is a duplicate: it heads columns {values}. Rename all but one.",
                value=quoted(column),
                values=listed(position + 1 for position in found),
            )
        positions.append(found[0])
    return positions


def find_header(
    rows: Iterable[tuple[Place, Sequence[str]]], wanted: Sequence[Any]
) -> tuple[Place, list[str]]:
    """The place and names of the first row that holds all the wanted columns."""
    names = {folded(column) for column in wanted}
    likeliest: tuple[int, int, Sequence[str]] = (0, 0, [])
    for place, row in rows:
        text = folded(" ".join(row))  # one search of the whole row rules most rows out
        held = len(names & set(map(folded, row))) if any(name in text for name in names) else 0
        if held == len(names):
            return place, [cell.strip() for cell in row]
        worded = sum(any(map(str.isalpha, cell[:50])) for cell in row[:50])
        likeliest = max(likeliest, (held, worded, row), key=lambda rated: rated[:2])
    if likeliest[2]:
        column_positions([cell.strip() for cell in likeliest[2]], wanted)
    raise MissingColumnError("There is no header: the table is empty, or holds no names.")
