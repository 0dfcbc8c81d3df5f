"""Rows of plain values as tables of text, for the terminal and the page alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from concordant.inference.display import decimals
from concordant.report.text import visible

Row: TypeAlias = dict[str, Any]
Cell: TypeAlias = Callable[[Row], str]
Cells: TypeAlias = dict[str, Cell]
"""By their column's header."""

_ENDS = "", "_low", "_high"
_BLANK = "-"


@dataclass
class TextTable:
    title: str
    headers: list[str]
    rows: list[list[str]]
    notes: list[str]
    names: int = 1
    """How many of the first columns hold text, and not numbers."""

    @property
    def numeric(self) -> list[bool]:
        return [column >= self.names for column in range(len(self.headers))]


def table(
    title: str,
    rows: Sequence[Row],
    names: Cells,
    numbers: Cells,
    most_rows: int,
    last: Sequence[Row] = (),
) -> TextTable:
    """The first `most_rows` rows and then `last`. A row's "reason" becomes a numbered note."""
    shown, cells = [*rows[:most_rows], *last], names | numbers
    reasons = dict.fromkeys(row["reason"] for row in shown if "reason" in row)
    marks = {reason: f"[{number}]" for number, reason in enumerate(reasons, 1)}
    if marks:
        cells["Note"] = lambda row: marks.get(row.get("reason"), "")
    notes = [f"{mark} {visible(reason)}" for reason, mark in marks.items()]
    if len(rows) > most_rows:
        notes.append(f"{len(rows) - most_rows:,} more rows are in the JSON and CSV forms.")
    text = [[show(row) for show in cells.values()] for row in shown]
    return TextTable(title, list(cells), text, notes, len(names))


def cell(key: str, show: Callable[[Any], str] = "{:.3f}".format) -> Cell:
    return lambda row: _BLANK if row.get(key) is None else show(row[key])


def point(key: str) -> Cell:
    """A number with as many decimals as the row's "low" and "high" need."""
    sign = "" if key in ("low", "high") else "z"  # a limit of -0.000 still shows its side of 0

    def show(row: Row) -> str:
        digits = 3 if row["low"] is None else decimals(row["low"], row["high"])
        return _BLANK if row.get(key) is None else f"{row[key]:{sign}.{digits}f}"

    return show


def interval() -> Cell:
    low, high = point("low"), point("high")
    return lambda row: _BLANK if row["low"] is None else f"{low(row)} to {high(row)}"


def with_limits(key: str, digits: int = 3) -> Cell:
    """A number, and in brackets those under its key with "_low" and "_high"."""

    def show(row: Row) -> str:
        low, high = row.get(key + "_low"), row.get(key + "_high")
        places = digits if low is None or high is None else max(digits, decimals(low, high))
        value, *ends = (cell(key + end, f"{{:.{places}f}}".format)(row) for end in _ENDS)
        return value if low is None else "{} ({} to {})".format(value, *ends)

    return show
