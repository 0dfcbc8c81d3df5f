"""The exact AUC from score ranges, the same on every engine.

An engine only stores rows and deals them out by range. Each range is summarised apart, and the
summaries combine exactly. A paired comparison takes a second look at each range.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from concordant.binary.roc_analysis import Roc, curve_of
from concordant.binary.sample import check_class_weights, checked_tally
from concordant.binary.scores import SketchedScores
from concordant.engines.stores import GROUP, Part, Piece, Range, Store
from concordant.inference.comparing import compare_paired
from concordant.inputs.columns import Array, Column
from concordant.inputs.errors import UndefinedError
from concordant.inputs.scales import Scale
from concordant.pairs.sorting.groups import group_codes
from concordant.pairs.two_classes.packed import summarise_packed
from concordant.pairs.two_classes.segments import GroupTallies
from concordant.pairs.two_classes.summary import Summary
from concordant.pairs.two_classes.tally import Tally

CASE, WEIGHT, COUNTS, UNIT, UNIT_TAIL = "case", "weight", "counts", "unit", "unit_tail"

_OUTLINE_CELLS = 500


@dataclass
class _Totals:
    """One score's summary in each group, and what lies below a group's rows in each range."""

    summaries: dict[int, Summary] = field(default_factory=dict)
    below: dict[Range, dict[int, tuple[float, float]]] = field(default_factory=dict)
    within: dict[Range, tuple[float, float]] = field(default_factory=dict)
    """The weight of cases and controls in each tied range."""
    outline: list[Array] = field(default_factory=list)


@dataclass
class GroupAreas:
    summaries: list[Summary]
    outlines: list[list[Array]]
    gaps: dict[tuple[int, int], float]

    @property
    def rows(self) -> tuple[int, int]:
        return self.summaries[0].cases.rows, self.summaries[0].controls.rows

    def results(self, dropped: int) -> tuple[list[Any], list[Any]]:
        check_class_weights(self.summaries[0].cases.weight, self.summaries[0].controls.weight)
        areas = [
            _area(summary, dropped, outline)
            for summary, outline in zip(self.summaries, self.outlines, strict=True)
        ]
        return areas, [_compared(areas[a], areas[b], gap) for (a, b), gap in self.gaps.items()]


def measure_areas(
    store: Store, keys: list[str], pairs: list[tuple[int, int]], unit: float, grouped: bool
) -> dict[int, GroupAreas]:
    shared = [name for name in (CASE, WEIGHT, COUNTS) if name in store.schema] + [GROUP] * grouped
    row_bytes = 40 if shared == [CASE] and not pairs else 90 + 30 * grouped
    # A score's influences travel with the rows until its partners have had their turn.
    order = sorted(range(len(keys)), key=lambda score: -sum(score in pair for pair in pairs))
    totals: dict[int, _Totals] = {}
    gaps: dict[frozenset[int], Counter[int]] = {}
    carried: list[int] = []
    for turn, score in enumerate(order):
        partners = {other for pair in pairs if score in pair for other in pair} - {score}
        earlier, later = [other for other in carried if other in partners], partners - set(carried)
        coming = [keys[other] for other in order[turn + 1 :]] if later else []
        pulls = [f"pull{other}" for other in (carried if later else earlier)]
        own = [*shared, keys[score]]
        ranges = store.by_range(keys[score], [*own, *coming, *pulls], row_bytes)
        totals[score] = _combine(ranges.collect(partial(_summarise, keys[score], unit), own))
        pull = _Pull(keys[score], unit, totals[score]) if partners else None
        if earlier and pull:
            sums = [gaps.setdefault(frozenset((score, other)), Counter()) for other in earlier]
            for found in ranges.collect(partial(_squared_gaps, pull, earlier)):
                for total, part in zip(sums, found, strict=True):
                    total.update(part)
        if later and pull:
            schema = {name: store.schema[name] for name in (*shared, *coming, *pulls)}
            schema[f"pull{score}"] = np.dtype(np.float64)
            store = ranges.transform(partial(_carry, list(schema), pull), schema)
            carried.append(score)
        del ranges
    return {
        code: GroupAreas(
            [totals[score].summaries[code] for score in range(len(keys))],
            [totals[score].outline for score in range(len(keys))],
            {pair: gaps[frozenset(pair)][code] for pair in pairs},
        )
        for code in totals[0].summaries
    }


def _carry(names: list[str], pull: "_Pull", piece: Piece) -> Part:
    return {name: piece.rows[name] for name in names[:-1]} | {names[-1]: pull(piece)}


def _amounts(rows: Part, unit: float) -> tuple[Array | None, Array | None]:
    weight = rows.get("weight")
    return weight if weight is None or unit == 1 else weight / unit, rows.get("counts")


def _groups(rows: Part) -> tuple[Array, Array]:
    if "group" in rows:
        return group_codes(Column("group", rows["group"]))
    return np.zeros(rows["case"].size, np.int32), np.zeros(1, np.int64)


def _summarise(
    score: str, unit: float, piece: Piece
) -> tuple[Range, dict[int, Summary], Array | None]:
    rows, amounts = piece.rows, _amounts(piece.rows, unit)
    if "group" in rows:
        code, groups = _groups(rows)
        summaries = GroupTallies(code, rows[score], rows["case"], *amounts).summaries()
        return piece.range, dict(zip(groups.tolist(), summaries, strict=True)), None
    if (
        WEIGHT not in rows
        and COUNTS not in rows
        and not piece.tied
        and piece.rows[CASE].size > 2**17
        and (found := summarise_packed(rows[CASE], rows[score], 2**15))
    ):
        return piece.range, {0: found[0]}, found[1].weight
    tally = checked_tally(rows["case"], rows[score], *amounts)
    summary = tally.summary()
    total = float(summary.cases.weight + summary.controls.weight)
    return piece.range, {0: summary}, tally.coarsened(_OUTLINE_CELLS, total)


def _combine(pieces: Iterable[tuple[Range, dict[int, Summary], Array | None]]) -> _Totals:
    ranges: dict[Range, dict[int, Summary]] = {}
    outlines: dict[Range, Array] = {}
    for where, summaries, outline in pieces:
        held = ranges.setdefault(where, summaries)
        if held is not summaries:  # only a tied range comes in several pieces
            held.update({g: held[g].beside(s) if g in held else s for g, s in summaries.items()})
        if outline is not None:
            outlines[where] = outlines.get(where, 0) + outline
    totals = _Totals(outline=[outlines[where] for where in sorted(outlines)])
    for where in sorted(ranges):
        totals.below[where] = below = {}
        for group, summary in ranges[where].items():
            lower = totals.summaries.get(group)
            totals.summaries[group] = summary if lower is None else lower.then(summary)
            if lower is not None or len(ranges[where]) == 1:
                lower = lower or Summary()
                below[group] = (lower.cases.weight, lower.controls.weight)
                totals.within[where] = (summary.cases.weight, summary.controls.weight)
    return totals


class _Pull:
    """Each row's influence, scaled so that squares sum to DeLong's variance in its group."""

    def __init__(self, score: str, unit: float, totals: _Totals) -> None:
        self.score, self.unit, self.below, self.within = score, unit, totals.below, totals.within
        self.groups = np.array(sorted(totals.summaries))
        self.centre, self.scale = np.zeros((2, self.groups.size, 2))
        for at, group in enumerate(self.groups.tolist()):
            summary = totals.summaries[group]
            controls, cases = summary.controls, summary.cases
            if min(controls.rows, cases.rows) > 1 and not summary.all_alike:
                self.centre[at] = (1 - summary.auc) * cases.weight, summary.auc * controls.weight
                self.scale[at] = [
                    math.sqrt(side.rows / (side.rows - 1)) / cases.weight / controls.weight
                    for side in (controls, cases)
                ]

    def __call__(self, piece: Piece) -> Array:
        rows, (weight, counts) = piece.rows, _amounts(piece.rows, self.unit)
        code, groups = _groups(rows)
        at, is_case = self.groups.searchsorted(groups), rows["case"]
        offset = -self.centre[at]
        for group, below in self.below[piece.range].items():
            offset[groups == group] += below
        slot = 2 * code + is_case
        if piece.tied:
            pull = (offset + np.array(self.within[piece.range]) / 2).take(slot)
        else:
            pull = GroupTallies(code, rows[self.score], is_case, weight, counts).places()
            pull += offset.take(slot)
        pull *= self.scale[at].take(slot)
        if weight is not None:
            pull *= weight
        if counts is not None:
            pull *= np.sqrt(counts)
        return np.asarray(pull)


def _squared_gaps(pull: _Pull, others: Sequence[int], piece: Piece) -> list[dict[int, float]]:
    own, (code, groups) = pull(piece), _groups(piece.rows)
    sums = (np.bincount(code, (own - piece.rows[f"pull{other}"]) ** 2) for other in others)
    return [dict(zip(groups.tolist(), total.tolist(), strict=True)) for total in sums]


def _area(summary: Summary, dropped: int, outline: list[Array]) -> Roc:
    rows, sketch = (summary.controls.rows, summary.cases.rows), None
    if outline:
        weight = np.concatenate(outline)
        sketch = Tally(np.arange(len(weight)), weight, rows)
    return curve_of(SketchedScores(summary, sketch), Scale(np.dtype(np.int64)), sum(rows), dropped)


def _compared(a: Roc, b: Roc, variance: float) -> Any:
    try:
        return compare_paired(a, b, math.sqrt(variance))
    except UndefinedError as error:
        return error
