"""Rows that pile up into tallies, in memory that follows the number of distinct scores."""

from collections.abc import Callable
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from concordant.binary.sample import checked_tally
from concordant.inputs.columns import Array
from concordant.inputs.rows import weight_unit
from concordant.pairs.sorting.ordering import sort_in_place
from concordant.pairs.two_classes.tally import Tally

IGNORED = -1
"""The mark of a cell that is neither case (1) nor control (0)."""

_SMALL_BUFFER = 2**16
_ROWS_PER_LEVEL = 12
"""Room grows with the distinct scores, so each row pays for a bounded share of the merging."""


class Tallies(NamedTuple):
    """A tally for each column of scores."""

    columns: tuple[Tally, ...]
    unit: float = 1.0
    """The caller's weights are the tallies' times this."""

    @property
    def levels(self) -> int:
        return max(tally.keys.size for tally in self.columns)

    def in_unit(self, unit: float) -> "Tallies":
        return Tallies(tuple(tally.scaled(self.unit / unit) for tally in self.columns), unit)

    def merged(self, other: "Tallies") -> "Tallies":
        unit = max(self.unit, other.unit)
        pairs = zip(self.in_unit(unit).columns, other.in_unit(unit).columns, strict=True)
        return Tallies(tuple(own.merged(more) for own, more in pairs), unit)


class Pile:
    """Rows wait in a buffer, and tallies in a stack in which each is far smaller than the last."""

    def __init__(self, least_cells: int) -> None:
        self._least_cells, self._room = least_cells, 0
        self._stack: list[Tallies] = []
        self._buffer: list[Array] = []
        """Marks and keys as [row, column] and, once a row has one, weights."""
        self._waiting = 0

    def add_rows(self, batch: list[Array]) -> None:
        (rows, columns), start = batch[0].shape, self._waiting
        self._room, stop = max(self._room, self._least_cells // columns), start + rows
        if not self._buffer or stop > len(self._buffer[0]) or len(batch) > len(self._buffer):
            small = stop * columns <= _SMALL_BUFFER
            capacity, held = 4 * stop if small else max(self._room, stop) + rows, self._held()
            shapes = max(held, batch, key=len)
            self._buffer = [np.empty((capacity, *part.shape[1:]), part.dtype) for part in shapes]
            self._fill(slice(start), held)
        self._fill(slice(start, stop), batch)
        self._waiting = stop
        if stop > self._room and not self._mostly_distinct():
            self._flush()

    def add(self, tallies: Tallies) -> None:
        while self._stack and self._stack[-1].levels <= 2 * tallies.levels:
            tallies = self._stack.pop().merged(tallies)
        self._stack.append(tallies)
        self._room = max(self._room, _ROWS_PER_LEVEL * self._stack[0].levels)

    def total(self) -> Tallies:
        self._flush()
        while len(self._stack) > 1:
            self._stack[-2:] = [self._stack[-2].merged(self._stack[-1])]
        return self._stack[0]

    def _held(self) -> list[Array]:
        return [part[: self._waiting] for part in self._buffer]

    def _fill(self, rows: slice, parts: list[Array]) -> None:
        for column, part in zip_longest(self._buffer, parts, fillvalue=1):
            column[rows] = part  # type: ignore[index]

    def _mostly_distinct(self) -> bool:
        """Such rows take less space than their tally, so the buffer grows instead."""
        if self._stack:
            return False
        keys = self._held()[1][:, 0].copy()
        sort_in_place(keys)
        self._room = _ROWS_PER_LEVEL * (1 + int(np.count_nonzero(keys[1:] != keys[:-1])))
        return self._room >= 3 * keys.size

    def _flush(self) -> None:
        if not self._waiting:
            return
        marks, keys, *given = self._held()
        unit = weight_unit(float(given[0].max())) if given else 1.0
        weight = given[0] / unit if given else None
        columns = (_tally(mark, key, weight) for mark, key in zip(marks.T, keys.T, strict=True))
        self.add(Tallies(tuple(columns), unit))
        self._buffer, self._waiting = [], 0


def _tally(marks: Array, keys: Array, weight: Array | None) -> Tally:
    marks, keys = np.ascontiguousarray(marks), np.ascontiguousarray(keys)
    if marks.min() == IGNORED:
        kept = marks != IGNORED
        marks, keys, weight = marks[kept], keys[kept], None if weight is None else weight[kept]
        if not marks.size:
            return Tally(keys, np.empty((0, 2)), (0, 0))
    return checked_tally(marks.view(np.bool_), keys, weight, None)


def with_keys(tallies: Tallies, change: Callable[[Array], Array]) -> Tallies:
    columns = tuple(replace(tally, keys=change(tally.keys)) for tally in tallies.columns)
    return tallies._replace(columns=columns)
