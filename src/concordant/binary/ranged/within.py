"""The mean of the AUCs within units, such as users, of which there may be any number.

Rows are dealt out by unit, so a range holds whole units and sends back only sums over them. The
few units that are too large for a range are measured by ranges of score instead.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from concordant.binary.grouped import MEAN_AUC, group_sampling, weigh
from concordant.binary.ranged.columns import (
    CASE,
    COUNTS,
    UNIT,
    UNIT_TAIL,
    WEIGHT,
    amounts,
    present,
    units_of,
)
from concordant.binary.ranged.placing import Placing, class_weights
from concordant.engines.stores import GROUP, Part, Piece, Ranges, Schema, Store
from concordant.inference.estimate import Estimate
from concordant.inference.evidence import Summarised
from concordant.inference.precision import Precision
from concordant.inference.sampling import unbiased
from concordant.inputs.columns import Array, Column
from concordant.inputs.errors import UndefinedError
from concordant.pairs.sorting.groups import group_codes
from concordant.pairs.two_classes.within import count_within

_Unit = tuple[int, ...]


class _Sums(NamedTuple):
    """Over some units of each group. Values are each score's AUC and then each pair's difference.

    A unit weighs u in the mean. All arrays end in an axis of groups.
    """

    group: Array
    counts: Array
    """Units used and skipped, the controls and cases in the first, and the rows in the second."""
    weights: Array
    """The sums of u and of its square."""
    weighted: Array
    """For each value, the sum of u times it."""
    centre: Array
    scatter: Array
    """For each value, its mean and its squared distances from that, both weighted by u squared."""


@dataclass(slots=True)
class GroupMeans:
    """One group's means, in the order of `_Sums`' values."""

    used: int
    skipped: int
    controls: int
    cases: int
    skipped_rows: int
    effective: float
    means: list[float]
    scatter: list[float]

    def standard_error(self, value: int) -> float:
        return math.sqrt(unbiased(float(self.used)) * self.scatter[value])

    def estimate(self, score: int, dropped: int) -> Estimate:
        mean, known = min(1.0, self.means[score]), self._precision(score)
        rows = self.controls + self.cases
        return Estimate(MEAN_AUC, Summarised(mean, known), "between-groups", rows, dropped)

    def _precision(self, score: int) -> Precision | str:
        sampling = group_sampling(self.used, self.effective, (self.controls, self.cases))
        try:
            sampling.check()
        except UndefinedError as error:
            return str(error)
        return sampling.precision(min(1.0, self.means[score]), self.standard_error(score) ** 2)


@dataclass(frozen=True)
class Within:
    keys: Sequence[str]
    pairs: Sequence[tuple[int, int]]
    average: str
    weight_unit: float

    def measure(self, store: Store, *, grouped: bool) -> dict[int, GroupMeans]:
        """By group, or under 0 for all the rows."""
        shared = present(store, CASE, WEIGHT, COUNTS, UNIT, UNIT_TAIL, grouped=grouped)
        schema = {name: store.schema[name] for name in (*shared, *self.keys)}
        ranges = store.by_range(UNIT, list(schema), 130 + 16 * (len(self.keys) + len(self.pairs)))
        sums, giants = [], set[_Unit]()
        for found in ranges.collect(self._on_piece):
            if isinstance(found, _Sums):
                sums.append(found)
            else:
                giants.update(found)
        if giants:
            sums.append(self._on_giants(ranges, schema, sorted(giants)))
        return dict(_combined(_Sums(*(np.hstack(part) for part in zip(*sums, strict=True)))))

    def _on_piece(self, piece: Piece) -> _Sums | list[_Unit]:
        rows, (code, units) = piece.rows, units_of(piece.rows)
        if piece.tied:
            return list(map(tuple, units.tolist()))
        weight, counts = amounts(rows, self.weight_unit)
        mass = counts if weight is None else weight if counts is None else weight * counts
        credits = []
        for key in self.keys:
            credit, by_class = count_within(code, len(units), rows[CASE], rows[key], mass)
            credits.append(credit)
        sizes = by_class
        if weight is not None:
            sizes = np.bincount(2 * code + rows[CASE], counts, by_class.size).reshape(-1, 2)
        return self._sums(units[:, 0], np.array(credits), by_class, sizes)

    def _on_giants(self, ranges: Ranges, schema: Schema, giants: list[_Unit]) -> _Sums:
        """Each takes the part of a group, whose AUC comes from ranges of each score."""
        kept = {name: schema[name] for name in schema if name not in (GROUP, UNIT, UNIT_TAIL)}
        numbered = partial(_number_giants, list(kept), {u: at for at, u in enumerate(giants)})
        store = ranges.transform(numbered, kept | {GROUP: np.dtype(np.int64)})
        credits = []
        for key in self.keys:
            columns = present(store, CASE, WEIGHT, COUNTS, key, grouped=True)
            found = Placing(key, columns, self.weight_unit).survey(
                store.by_range(key, columns, 130), store.size, cells=0
            )[0]
            summaries = [found[at] for at in range(len(giants))]
            credits.append([summary.concordant + summary.tied / 2 for summary in summaries])
        return self._sums(
            np.array(giants)[:, 0],
            np.array(credits),
            np.array(list(map(class_weights, summaries))),
            np.array([(summary.controls.rows, summary.cases.rows) for summary in summaries]),
        )

    def _sums(self, group: Array, credits: Array, weight: Array, sizes: Array) -> _Sums:
        """From each unit's group, pairs won by each score, and weight and rows by class."""
        code, groups = group_codes(Column(GROUP, np.ascontiguousarray(group)))

        def by_group(terms: Sequence[Array] | Array) -> Array:
            return np.array([np.bincount(code, term) for term in terms])

        pairs = 1.0 * weight[:, 0] * weight[:, 1]
        used, (controls, cases) = pairs > 0, sizes.T
        aucs = np.minimum(credits / np.where(used, pairs, 1), 1)
        values = np.vstack([aucs, *(aucs[a] - aucs[b] for a, b in self.pairs)])
        u = weigh(weight.astype(np.float64), self.average) * used
        counts = used, ~used, controls * used, cases * used, (controls + cases) * ~used
        weights = by_group([u, u * u])
        centre = by_group(u * u * values) / np.where(weights[1] > 0, weights[1], 1)
        scatter = by_group((u * (values - centre[:, code])) ** 2)
        return _Sums(groups, by_group(counts), weights, by_group(u * values), centre, scatter)


def _number_giants(kept: list[str], numbers: dict[_Unit, int], piece: Piece) -> Part:
    if not piece.tied:
        return {name: piece.rows[name][:0] for name in kept} | {GROUP: np.empty(0, np.int64)}
    code, units = units_of(piece.rows)
    number = np.array([numbers[tuple(unit)] for unit in units.tolist()], np.int64)
    return {name: piece.rows[name] for name in kept} | {GROUP: number.take(code)}


def _combined(parts: _Sums) -> Iterator[tuple[int, GroupMeans]]:
    code, groups = group_codes(Column(GROUP, parts.group))

    def by_group(terms: Array) -> Array:
        return np.array([np.bincount(code, term) for term in terms])

    weight, squares = np.where((totals := by_group(parts.weights)) > 0, totals, 1)
    means = by_group(parts.weighted) / weight
    scatter = by_group(parts.scatter + parts.weights[1] * (parts.centre - means[:, code]) ** 2)
    counts = by_group(parts.counts).astype(np.int64)
    columns = counts.T, weight * weight / squares, means.T, (scatter / weight**2).T
    for group, count, *others in zip(*(each.tolist() for each in (groups, *columns)), strict=True):
        yield group, GroupMeans(*count, *others)
