"""The weight of controls and of cases at each distinct score."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from concordant.inputs.columns import EXACT_FLOATS, Array
from concordant.pairs.compiling import interpreted, kernel, unsigned
from concordant.pairs.counts import as_integers
from concordant.pairs.ordering import Ranks, in_key_order, sort_in_place
from concordant.pairs.summary import ClassSummary, Summary, combine
from concordant.pairs.threads import map_threads, threads_for

CONTROL, CASE = 0, 1

_RANGE_LEVELS = 2**15
"""Levels summarised at a time. It is fixed, so that rounding cannot depend on the threads."""


@dataclass(frozen=True)
class Tally:
    """`weight[level, CONTROL]` and `weight[level, CASE]` for the ascending, distinct `keys`."""

    keys: Array
    weight: Array
    rows: tuple[int, int]
    """How many controls and cases there are."""
    squares: Array | None = None
    """Sums of squared sampling weights, shaped like `weight`. None if rows are only counted."""

    def summary(self) -> Summary:
        levels = self.keys.size
        ranges = [slice(start, start + _RANGE_LEVELS) for start in range(0, levels, _RANGE_LEVELS)]
        total = combine(map_threads(self._summarise, ranges, levels))
        return replace(
            total,
            controls=total.controls._replace(rows=self.rows[CONTROL]),
            cases=total.cases._replace(rows=self.rows[CASE]),
        )

    def count_pairs(self) -> tuple[float, ...]:
        """Concordant, discordant and tied pairs, without the work that a variance needs."""
        return self._count(self.weight)[:3]

    def _count(self, weight: Array) -> tuple[float, ...]:
        sums = count_binary_pairs(weight)
        if self.squares is not None:
            return sums
        if sums[3] * sums[4] >= EXACT_FLOATS:
            sums = interpreted(count_binary_pairs)(as_integers(weight))
        return tuple(map(int, sums))

    def _summarise(self, levels: slice) -> Summary:
        weight = self.weight[levels]
        squares = weight if self.squares is None else self.squares[levels]
        concordant, discordant, tied, controls, cases = self._count(weight)
        control_squares, case_squares, tied_both, *places = _measure_places(weight, squares)
        if self.squares is None:
            if (controls + cases) ** 2 >= EXACT_FLOATS:
                tied_both = ((as_integers(weight) ** 2).sum() - controls - cases) // 2
            control_squares, case_squares, tied_both = controls, cases, int(tied_both)
        return Summary(
            ClassSummary(0, cases, case_squares, *places[2:]),
            ClassSummary(0, controls, control_squares, *places[:2]),
            concordant, discordant, tied, tied_both,
        )  # fmt: skip

    def merged(self, other: "Tally") -> "Tally":
        """The tally of both tallies' rows, in linear time. Their keys must have one dtype."""
        rows = (self.rows[0] + other.rows[0], self.rows[1] + other.rows[1])
        keys, weight = _merge(self.keys, self.weight, other.keys, other.weight)
        if self.squares is None and other.squares is None:
            return Tally(keys, weight, rows)
        own, others = (
            side.weight if side.squares is None else side.squares for side in (self, other)
        )
        return Tally(keys, weight, rows, _merge(self.keys, own, other.keys, others)[1])

    def scaled(self, factor: float) -> "Tally":
        if factor == 1:
            return self
        squares = self.weight if self.squares is None else self.squares
        return replace(self, weight=self.weight * factor, squares=squares * factor * factor)

    def occupied(self) -> "Tally":
        """Without the levels that hold no weight, as a resample leaves some."""
        held = np.flatnonzero(self.weight[:, CONTROL] + self.weight[:, CASE])
        squares = None if self.squares is None else self.squares.take(held, axis=0)
        return Tally(self.keys[held], self.weight.take(held, axis=0), self.rows, squares)


def tally_classes(cases: Array, controls: Array) -> Tally:
    """The tally of unweighted rows. Sorts both arrays in place."""
    sort_in_place(cases, controls)
    keys, weight = _merge(controls, None, cases, None)
    return Tally(keys, weight, (controls.size, cases.size))


def add_by_level(ranks: Ranks, is_case: Array, amounts: Array | None) -> Array:
    """Rows' amounts (1 by default), summed by level and class."""
    weight = np.zeros((ranks.levels, 2))
    _add_by_level(ranks.rank, is_case, np.ones(is_case.size) if amounts is None else amounts, weight)
    return weight


def tally_ranked(
    ranks: Ranks, keys: Array, is_case: Array, weight: Array | None, counts: Array | None
) -> Tally:
    """The tally of ranked rows, whose distinct `keys` are given."""
    if counts is None:
        mass, cases, rows = weight, int(np.count_nonzero(is_case)), is_case.size
    else:
        mass = counts if weight is None else weight * counts
        cases, rows = int(np.einsum("i,i", counts, is_case)), int(counts.sum())
    squares = None if weight is None else add_by_level(ranks, is_case, weight * mass)
    return Tally(keys, add_by_level(ranks, is_case, mass), (rows - cases, cases), squares)


def tally_rows(keys: Array, is_case: Array, weight: Array | None, counts: Array | None) -> Tally:
    ranks, (keys, is_case, weight, counts) = in_key_order(keys, keys, is_case, weight, counts)
    return tally_ranked(ranks, ranks.distinct(keys), is_case, weight, counts)


def count_weighted_pairs(keys: Array, is_case: Array, mass: Array) -> tuple[float, ...]:
    ranks, (is_case, mass) = in_key_order(keys, is_case, mass)
    return count_binary_pairs(add_by_level(ranks, is_case, mass))[:3]


def unit_influence(weight: Array, ranks: Ranks, is_case: Array) -> tuple[float, Array]:
    """The AUC, and each row's influence on it per unit of the row's weight."""
    by_level = np.empty_like(weight)
    auc = _level_influence(weight, by_level)
    influence = np.empty(is_case.size)
    _read_by_level(ranks.rank, is_case, by_level, influence)
    return auc, influence


def resampled_aucs(ranks: Ranks, is_case: Array, weight: Array | None, counts: Array) -> Array:
    """The AUC under each row of `counts`, which must leave weight in both classes."""
    aucs, scratch = np.empty(len(counts)), np.empty((ranks.levels, 2))
    _count_resamples(
        ranks.rank, is_case, counts if weight is None else counts * weight, scratch, aucs
    )
    return aucs


def accumulate_from_top(weight: Array) -> Array:
    """Controls' and cases' weight in the 0, 1, 2, ... highest levels."""
    reached = np.empty((2, len(weight) + 1))
    _accumulate_from_top(weight, reached)
    return reached


def _merge(
    left: Array, left_weight: Array | None, right: Array, right_weight: Array | None
) -> tuple[Array, Array]:
    """Merge ascending keys by score range. Without weights, left are controls and right cases."""
    size = left.size + right.size
    keys, weight = np.empty(size, left.dtype), np.empty((size, 2))
    parts, longer = threads_for(size), max(left, right, key=len)
    if parts == 1:
        levels = _merge_levels(left, left_weight, right, right_weight, keys, weight)
    else:
        pivots = longer[np.arange(1, parts) * longer.size // parts]
        cuts = list(
            zip(
                *([0, *side.searchsorted(pivots), side.size] for side in (left, right)), strict=True
            )
        )

        def merge_range(ends: tuple[tuple[int, int], tuple[int, int]]) -> slice:
            (left_start, right_start), (left_stop, right_stop) = ends
            lefts, rights = slice(left_start, left_stop), slice(right_start, right_stop)
            start = left_start + right_start
            filled = _merge_levels(
                left[lefts], None if left_weight is None else left_weight[lefts],
                right[rights], None if right_weight is None else right_weight[rights],
                keys[start:], weight[start:],
            )  # fmt: skip
            return slice(start, start + filled)

        levels = 0
        for filled in map_threads(merge_range, list(pairwise(cuts)), size):
            if filled.start > levels:  # ties left a gap
                for array in keys, weight.reshape(-1):
                    width = array.size // size
                    moved = array[width * filled.start : width * filled.stop]
                    array[width * levels : width * levels + moved.size] = moved
            levels += filled.stop - filled.start
    if levels < size // 2:
        return keys[:levels].copy(), weight[:levels].copy()
    return keys[:levels], weight[:levels]


@kernel
def _merge_levels(
    left: Array, left_weight: Array | None, right: Array, right_weight: Array | None,
    keys: Array, weight: Array,
) -> int:  # fmt: skip
    at_left = at_right = 0
    level = -1
    controls = cases = 0.0
    previous = keys[0] if keys.size else 0
    for step in range(left.size + right.size):
        if at_left < left.size and at_right < right.size:
            left_key, right_key = left[unsigned(at_left)], right[unsigned(at_right)]
            from_right, key = right_key < left_key, min(left_key, right_key)
        else:
            from_right = at_right < right.size
            key = right[unsigned(at_right)] if from_right else left[unsigned(at_left)]
        more_controls, more_cases = 1.0 - from_right, 1.0 * from_right
        if left_weight is not None and right_weight is not None:
            # Both sides are read and one is multiplied by 0, which spares a mispredicted branch.
            on_left, on_right = (
                unsigned(min(at_left, left.size - 1)),
                unsigned(min(at_right, right.size - 1)),
            )
            take_left, take_right = more_controls, more_cases
            more_controls = more_cases = 0.0
            if left.size:
                more_controls += take_left * left_weight[on_left, CONTROL]
                more_cases += take_left * left_weight[on_left, CASE]
            if right.size:
                more_controls += take_right * right_weight[on_right, CONTROL]
                more_cases += take_right * right_weight[on_right, CASE]
        same = (key == previous) & (step > 0)
        level += 1 - same
        controls, cases = controls * same + more_controls, cases * same + more_cases
        keys[unsigned(level)] = previous = key
        weight[unsigned(level), CONTROL], weight[unsigned(level), CASE] = controls, cases
        at_left += 1 - from_right
        at_right += from_right
    return level + 1


@kernel
def count_binary_pairs(weight: Array) -> tuple[float, ...]:
    """Concordant, discordant and tied pairs, then the weight of controls and of cases."""
    concordant = discordant = tied = controls_below = cases_below = 0 * weight[0, 0]
    for level in range(len(weight)):
        controls, cases = weight[level, CONTROL], weight[level, CASE]
        concordant += cases * controls_below
        discordant += controls * cases_below
        tied += cases * controls
        controls_below += controls
        cases_below += cases
    return concordant, discordant, tied, controls_below, cases_below


@kernel
def _measure_places(weight: Array, squares: Array) -> tuple[float, ...]:
    """Both classes' squares, pairs tied on both, then mean place and scatter for each class."""
    control_squares = case_squares = tied_both = control_mean = case_mean = 0.0
    controls_below = cases_below = 0.0
    for level in range(len(weight)):
        controls, cases = weight[level, CONTROL], weight[level, CASE]
        control_squares += squares[level, CONTROL]
        case_squares += squares[level, CASE]
        tied_both += (
            controls * controls - squares[level, CONTROL] + (cases * cases - squares[level, CASE])
        )
        control_mean += squares[level, CONTROL] * (cases_below + cases / 2)
        case_mean += squares[level, CASE] * (controls_below + controls / 2)
        controls_below += controls
        cases_below += cases
    control_mean = control_mean / control_squares if control_squares else 0.0
    case_mean = case_mean / case_squares if case_squares else 0.0
    control_scatter = case_scatter = controls_below = cases_below = 0.0
    for level in range(len(weight)):
        controls, cases = weight[level, CONTROL], weight[level, CASE]
        control_scatter += squares[level, CONTROL] * (cases_below + cases / 2 - control_mean) ** 2
        case_scatter += squares[level, CASE] * (controls_below + controls / 2 - case_mean) ** 2
        controls_below += controls
        cases_below += cases
    return (
        control_squares, case_squares, max(tied_both / 2, 0.0),
        control_mean, control_scatter, case_mean, case_scatter,
    )  # fmt: skip


@kernel
def _add_by_level(rank: Array, is_case: Array, amounts: Array, weight: Array) -> None:
    for row in range(rank.size):
        weight[unsigned(rank[row]), unsigned(is_case[row])] += amounts[row]


@kernel
def _read_by_level(rank: Array, is_case: Array, by_level: Array, by_row: Array) -> None:
    for row in range(rank.size):
        by_row[row] = by_level[unsigned(rank[row]), unsigned(is_case[row])]


@kernel
def _level_influence(weight: Array, influence: Array) -> float:
    concordant, discordant, tied, all_controls, all_cases = count_binary_pairs(weight)
    auc = (concordant + tied / 2) / (concordant + discordant + tied)
    # Where all pairs are alike no row has influence, and rounding must not suggest otherwise.
    varied = (concordant > 0) + (discordant > 0) + (tied > 0) > 1
    scale = varied / (all_controls * all_cases)
    controls_below = cases_below = 0.0
    for level in range(len(weight)):
        controls, cases = weight[level, CONTROL], weight[level, CASE]
        influence[level, CONTROL] = ((1 - auc) * all_cases - (cases_below + cases / 2)) * scale
        influence[level, CASE] = (controls_below + controls / 2 - auc * all_controls) * scale
        controls_below += controls
        cases_below += cases
    return auc


@kernel
def _count_resamples(
    rank: Array, is_case: Array, counts: Array, scratch: Array, aucs: Array
) -> None:
    for resample in range(aucs.size):
        for level in range(len(scratch)):
            scratch[level, CONTROL] = scratch[level, CASE] = 0.0
        _add_by_level(rank, is_case, counts[resample], scratch)
        concordant, discordant, tied, _, _ = count_binary_pairs(scratch)
        aucs[resample] = (concordant + tied / 2) / (concordant + discordant + tied)


@kernel
def _accumulate_from_top(weight: Array, reached: Array) -> None:
    reached[CONTROL, 0] = reached[CASE, 0] = controls = cases = 0.0
    for point in range(1, len(weight) + 1):
        controls += weight[unsigned(len(weight) - point), CONTROL]
        cases += weight[unsigned(len(weight) - point), CASE]
        reached[CONTROL, unsigned(point)], reached[CASE, unsigned(point)] = controls, cases
