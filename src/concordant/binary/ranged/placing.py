"""The first look at one score's ranges: each group's summary, and what lies around each range."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from concordant.binary.curve import Curve
from concordant.binary.ranged.columns import CASE, amounts, groups_of
from concordant.binary.sample import checked_tally
from concordant.engines.stores import GROUP, Part, Piece, Range, Ranges, Result, length
from concordant.inputs.columns import Array
from concordant.pairs.two_classes.packed import summarise_packed
from concordant.pairs.two_classes.segments import GroupTallies, chained, sketch
from concordant.pairs.two_classes.summary import Summary, combine
from concordant.pairs.two_classes.tally import Tally


class Around(NamedTuple):
    """A group's weight of controls and of cases, in the ranges below one and above it."""

    below: tuple[float, float] = (0.0, 0.0)
    above: tuple[float, float] = (0.0, 0.0)

    def curve(self, tally: Tally) -> Curve:
        return Curve(tally, self.above, self.below)


class _Seen(NamedTuple):
    range: Range
    summaries: dict[int, Summary]
    sketches: dict[int, Tally]
    tied_key: Array | None


@dataclass
class Placing:
    """What a worker must know of the other ranges to place the rows of its own."""

    key: str
    columns: list[str]
    weight_unit: float
    around: dict[tuple[Range, int], Around] = field(default_factory=dict)
    """By range and group, for the groups that have rows in several."""
    tied: dict[Range, tuple[int, Tally]] = field(default_factory=dict)
    """The group and the one level of each tied range, which no one piece holds whole."""

    def survey(
        self, ranges: Ranges, rows: int, cells: int
    ) -> tuple[dict[int, Summary], dict[int, Tally]]:
        """Each group's summary and its sketch of so many `cells`, if any. Fills in the fields."""
        pieces = ranges.collect(partial(self._look, rows, cells), self.columns)
        parts: defaultdict[int, dict[Range, Summary]] = defaultdict(dict)
        sketches: defaultdict[int, dict[Range, Tally]] = defaultdict(dict)
        for where, summaries, coarse, tied_key in sorted(pieces, key=lambda seen: seen.range):
            for group, summary in summaries.items():
                held = parts[group].get(where)
                parts[group][where] = summary = summary if held is None else held.beside(summary)
                if tied_key is not None:
                    self.tied[where] = group, _one_level(tied_key, summary)
                if cells:
                    sketches[group][where] = coarse.get(group) or self.tied[where][1]
        for group, by_range in parts.items():
            if len(by_range) > 1:
                self._place(group, by_range)
        return (
            {group: combine(by_range.values()) for group, by_range in parts.items()},
            {group: sketch(chained([*each.values()]), cells) for group, each in sketches.items()},
        )

    def _place(self, group: int, by_range: dict[Range, Summary]) -> None:
        # Both sides are summed afresh, since a difference would lose a small one's digits.
        weights = [class_weights(summary) for summary in by_range.values()]
        below, above = (
            list(accumulate(side, lambda a, b: (a[0] + b[0], a[1] + b[1]), initial=(0.0, 0.0)))[:-1]
            for side in (weights, weights[::-1])
        )
        for where, *sides in zip(by_range, below, above[::-1], strict=True):
            self.around[where, group] = Around(*sides)

    def _look(self, all_rows: int, cells: int, piece: Piece) -> _Seen:
        rows, tied_key = piece.rows, piece.rows[self.key][:1].copy() if piece.tied else None
        if GROUP in rows:
            groups, tallies = self.tallies(rows)
            summaries = dict(zip(groups, tallies.summaries(), strict=True))
            drawn = enumerate(groups if cells and not piece.tied else ())
            coarse = {group: sketch(tallies.tally(at), cells) for at, group in drawn}
            return _Seen(piece.range, summaries, coarse, tied_key)
        weight, counts = amounts(rows, self.weight_unit)
        found = None
        if weight is None and counts is None and not piece.tied:
            found = summarise_packed(rows[CASE], rows[self.key], all_rows // max(cells, 1))
        if found is None:
            tally = checked_tally(rows[CASE], rows[self.key], weight, counts)
            found = tally.summary(), sketch(tally, 16 + cells * length(rows) // all_rows)
        return _Seen(piece.range, {0: found[0]}, {} if piece.tied else {0: found[1]}, tied_key)

    def tallies(self, rows: Part) -> tuple[list[int], GroupTallies]:
        code, groups = groups_of(rows)
        weights = amounts(rows, self.weight_unit)
        return groups.tolist(), GroupTallies(code, rows[self.key], rows[CASE], *weights)

    def map_tallies(
        self,
        ranges: Ranges,
        groups: Collection[int],
        work: Callable[[int, Tally, Around], Result],
    ) -> dict[int, dict[Range, Result]]:
        """`work` on each of these groups' tallies in each range, by ascending range."""
        on_piece = partial(self._on_piece, set(groups), work)
        found = [each for piece in ranges.collect(on_piece, self.columns) for each in piece]
        for where, (group, tally) in self.tied.items():
            found += self._apply(work, where, [(group, tally)] if group in groups else [])
        results: dict[int, dict[Range, Result]] = {group: {} for group in groups}
        for where, group, result in sorted(found, key=lambda each: each[0]):
            results[group][where] = result
        return results

    def _on_piece(
        self, wanted: set[int], work: Callable[[int, Tally, Around], Result], piece: Piece
    ) -> list[tuple[Range, int, Result]]:
        if piece.tied:
            return []
        tallies = ((group, tally) for group, tally in self._each(piece.rows) if group in wanted)
        return self._apply(work, piece.range, tallies)

    def _each(self, rows: Part) -> Iterator[tuple[int, Tally]]:
        if GROUP in rows:
            groups, tallies = self.tallies(rows)
            yield from ((group, tallies.tally(at)) for at, group in enumerate(groups))
        else:
            yield 0, checked_tally(rows[CASE], rows[self.key], *amounts(rows, self.weight_unit))

    def _apply(
        self,
        work: Callable[[int, Tally, Around], Result],
        where: Range,
        tallies: Iterable[tuple[int, Tally]],
    ) -> list[tuple[Range, int, Result]]:
        return [
            (where, group, work(group, tally, self.around.get((where, group), Around())))
            for group, tally in tallies
        ]


def class_weights(summary: Summary) -> tuple[float, float]:
    return float(summary.controls.weight), float(summary.cases.weight)


def _one_level(key: Array, summary: Summary) -> Tally:
    controls, cases = summary.controls, summary.cases
    counted = isinstance(controls.squares + cases.squares, int)
    squares = None if counted else np.array([[controls.squares, cases.squares]])
    return Tally(key, np.array([class_weights(summary)]), (controls.rows, cases.rows), squares)
