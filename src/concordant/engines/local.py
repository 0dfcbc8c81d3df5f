"""Many rows on one machine, also more than its memory holds.

Rows are put away in blocks. Within a block they stand range by range, so a range is one slice of
each block. Dealing them out takes one pass, which can be the pass that reads them.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from concordant.engines.shelves import Workspace
from concordant.engines.stores import GROUP, Part, Piece, Range, Result, Schema, length
from concordant.inference.progress import progress
from concordant.inputs.columns import Array
from concordant.pairs.runtime.threads import cores, map_threads
from concordant.pairs.sorting.dealing import Cuts

_MOST_RANGES = 64
"""Cut at one time. A range that is still too large is cut again."""
_SAMPLE = 2**14
_BLOCK_BYTES = 2**22
_PIECE_ROWS = 2**19
"""Neighbouring ranges are joined up to this size, at which sorting still stays in the cache."""
_MOST_PIECE_ROWS = 2**22
_TURNS = 16


def store(space: Workspace, parts: Iterable[Part], key: str | None = None) -> "LocalRows":
    """Put rows away as they come. With `key`, they are dealt out as the first of them suggest."""
    blocks = _blocks(parts)
    first = next(blocks, None)
    if first is None:
        return LocalRows(space, [])
    cuts = None
    if key is not None:
        picks = np.random.default_rng(0).integers(length(first), size=_SAMPLE)
        cuts = _cuts([{name: values[picks] for name, values in first.items()}], key, _MOST_RANGES)
    return LocalRows(space, chain([first], blocks), key, cuts)


class LocalRows:
    """`starts[block, range]` is where a range begins in a block; the last column ends them."""

    def __init__(
        self,
        space: Workspace,
        blocks: Iterable[Part],
        key: str | None = None,
        cuts: Cuts | None = None,
    ) -> None:
        self.space, self._shelf = space, space.new_shelf()
        self.schema: Schema = {}
        self._key, self._tied = key, np.zeros(1, np.bool_) if cuts is None else cuts.tied
        self._tickets: list[dict[str, Array | int]] = []
        starts = []
        for block in blocks:
            places, own = None, np.array([0, length(block)])
            if key is not None and cuts is not None:
                places, own = cuts.deal(block.get(GROUP), block[key])
            starts.append(own)
            self.schema = {name: values.dtype for name, values in block.items()}
            self._tickets.append({name: self._shelf.put(block[name], places) for name in block})
        self._starts = np.array(starts, np.int64).reshape(len(starts), self._tied.size + 1)
        self.size = int(self._starts[:, -1].sum())

    def by_range(self, key: str, columns: Sequence[str], row_bytes: int) -> "LocalRanges":
        row_bytes += 2 * sum(self.schema[name].itemsize for name in columns if self.schema)
        room = self.space.for_work // row_bytes
        most = max(1, min(_MOST_PIECE_ROWS, room // 2))
        if key == self._key and (GROUP in columns) == (GROUP in self.schema):
            spans = self._spans((), key, columns, most)
        else:
            whole = _Span(self, (), False, self._starts[:, 0], self._starts[:, -1])
            spans = whole.cut(key, columns, most)
        return LocalRanges(self.space, list(spans), columns, room)

    def _spans(self, at: Range, key: str, columns: Sequence[str], most: int) -> Iterator["_Span"]:
        """The ranges in order, with small ones joined and large ones cut to `most` rows."""
        before, first = self._starts.sum(axis=0), 0
        while first < self._tied.size:
            fitting = before.searchsorted(before[first] + min(most, _PIECE_ROWS), "right") - 1
            stop = max(first + 1, int(fitting))
            tied = bool(self._tied[first]) and stop == first + 1
            span = _Span(self, (*at, first), tied, self._starts[:, first], self._starts[:, stop])
            if span.rows:
                yield from span.cut(key, columns, most)
            first = stop

    def read(self, starts: Array, stops: Array, columns: Sequence[str]) -> Part:
        """These slices of the blocks, end to end."""
        ends = np.cumsum(stops - starts)
        part = {name: np.empty(ends[-1], self.schema[name]) for name in columns}
        for block in np.flatnonzero(stops > starts).tolist():
            start, end = int(starts[block]), int(ends[block])
            begin = end - int(stops[block]) + start
            for name, values in part.items():
                self._shelf.read(self._tickets[block][name], start, values[begin:end])
        return part


class _Span(NamedTuple):
    """One slice of each block."""

    source: LocalRows
    range: Range
    tied: bool
    starts: Array
    stops: Array

    @property
    def rows(self) -> int:
        return int((self.stops - self.starts).sum())

    def read(self, columns: Sequence[str]) -> Part:
        return self.source.read(self.starts, self.stops, columns)

    def runs(self, size: int) -> Iterator["_Span"]:
        """The same rows, `size` at a time."""
        sizes = self.stops - self.starts
        before = np.cumsum(sizes) - sizes
        for first in range(0, self.rows, size):
            starts, stops = (np.clip(at - before, 0, sizes) for at in (first, first + size))
            yield self._replace(starts=self.starts + starts, stops=self.starts + stops)

    def cut(self, key: str, columns: Sequence[str], most: int) -> Iterator["_Span"]:
        if self.tied or self.rows <= most:
            yield from self.runs(most)
            return
        rng, ordering = np.random.default_rng(0), [key, *[GROUP] * (GROUP in columns)]
        sample = []
        for run in self.runs(_block_rows(len(ordering))):
            picks = rng.integers(run.rows, size=math.ceil(run.rows * _SAMPLE / self.rows))
            sample.append({name: values[picks] for name, values in run.read(ordering).items()})
        ranges = min(_MOST_RANGES, math.ceil(2 * self.rows / min(most, _PIECE_ROWS)))
        with progress("Dealing rows out", self.rows) as advance:
            blocks = (
                advance(run.rows) or run.read(columns)
                for run in self.runs(_block_rows(len(columns)))
            )
            dealt = LocalRows(self.source.space, blocks, key, _cuts(sample, key, ranges))
        yield from dealt._spans(self.range, key, columns, most)


@dataclass
class LocalRanges:
    space: Workspace
    spans: list[_Span]
    columns: Sequence[str]
    room: int
    """How many rows can be worked on at once."""

    def collect(
        self, work: Callable[[Piece], Result], columns: Sequence[str] | None = None
    ) -> Iterator[Result]:
        return self._map(work, self.columns if columns is None else columns, _TURNS)

    def _map(
        self, work: Callable[[Piece], Result], columns: Sequence[str], turns: int
    ) -> Iterator[Result]:
        """Each thread takes about so many `turns` before the results are handed on."""
        sizes = [span.rows for span in self.spans]
        fitting = max(1, self.room // max(sizes, default=1))
        step = fitting if fitting < cores() else turns * cores()
        with progress("Counting pairs", sum(sizes)) as advance:
            for first in range(0, len(sizes), step):
                spans, rows = self.spans[first : first + step], sum(sizes[first : first + step])
                yield from map_threads(partial(_on_span, work, columns), spans, rows)
                advance(rows)

    def transform(
        self, work: Callable[[Piece], Part], schema: Schema, key: str | None = None
    ) -> LocalRows:
        stored = store(self.space, self._map(work, self.columns, 1), key)
        stored.schema = schema
        return stored


def _on_span(work: Callable[[Piece], Result], columns: Sequence[str], span: _Span) -> Result:
    return work(Piece(span.range, span.tied, span.read(columns)))


def _block_rows(columns: int) -> int:
    return max(1, _BLOCK_BYTES // (8 * columns))


def _blocks(parts: Iterable[Part]) -> Iterator[Part]:
    """Small parts joined, since each block costs one read for each range."""
    held: list[Part] = []
    rows = 0
    for part in parts:
        if length(part):
            held.append(part)
            rows += length(part)
            if rows >= _block_rows(len(part)):
                block, held, rows = _joined(held), [], 0
                yield block
    if held:
        yield _joined(held)


def _joined(parts: list[Part]) -> Part:
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _cuts(sample: list[Part], key: str, ranges: int) -> Cuts:
    rows = _joined(sample)
    return Cuts(rows.get(GROUP), rows[key], ranges)
