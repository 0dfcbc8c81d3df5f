"""Finding the requested columns among a table's names."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from concordant.inputs.errors import InputError, listed, quoted
from concordant.limits import HEADER_ROWS


class MissingColumnError(InputError):
    """A requested column is not there."""


def folded(name: Any) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def column_positions(names: Sequence[Any], wanted: Sequence[Any]) -> list[int]:
    """Where each wanted column is. Letter case and spacing count only to tell names apart."""
    alike: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        alike.setdefault(folded(name), []).append(position)
    for column in wanted:
        if folded(column) not in alike:
            near = difflib.get_close_matches(folded(column), alike, cutoff=0.5)
            hint = (
                f"Did you mean {listed(names[alike[name][0]] for name in near)}? " if near else ""
            )
            raise MissingColumnError(
                "There is no column {value}. {hint}The columns are {values}.",
                value=quoted(column),
                hint=hint,
                values=listed(names, 20),
            )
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


def find_header(rows: Iterable[Sequence[str]], wanted: Sequence[Any]) -> tuple[int, list[int]]:
    """The first row that holds all the wanted columns, and where they are in it."""
    names = {folded(column) for column in wanted}
    likeliest: tuple[int, int, Sequence[str]] = (0, 0, [])
    for number, row in enumerate(islice(rows, HEADER_ROWS)):
        held = len(names & set(map(folded, row)))
        if held == len(names):
            return number, column_positions([cell.strip() for cell in row], wanted)
        worded = sum(any(map(str.isalpha, cell)) for cell in row)
        likeliest = max(likeliest, (held, worded, row), key=lambda rated: rated[:2])
    if not likeliest[2]:
        raise MissingColumnError("There is no header: the table is empty, or holds no names.")
    return 0, column_positions([cell.strip() for cell in likeliest[2]], wanted)
