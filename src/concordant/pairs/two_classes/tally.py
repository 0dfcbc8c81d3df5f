"""The weight of controls and of cases at each distinct score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from concordant.inputs.columns import EXACT_FLOATS, Array
from concordant.pairs.counts import as_integers
from concordant.pairs.runtime.compiling import interpreted, zeroed
from concordant.pairs.runtime.threads import even_slices, map_threads, threads_for
from concordant.pairs.sorting.merging import merge_sorted
from concordant.pairs.sorting.ordering import Order, Ranks, order_rows, sort_in_place
from concordant.pairs.two_classes import levels as passes
from concordant.pairs.two_classes.levels import CASE, CONTROL
from concordant.pairs.two_classes.summary import ClassSummary, Summary, combine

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
        total = combine(map_threads(self._summarise, self.ranges(), self.keys.size))
        return total._replace(
            controls=total.controls._replace(rows=self.rows[CONTROL]),
            cases=total.cases._replace(rows=self.rows[CASE]),
        )

    def ranges(self) -> list[slice]:
        """Ascending ranges of levels, each small enough to stay in the cache."""
        starts = range(0, self.keys.size, _RANGE_LEVELS)
        return [slice(start, start + _RANGE_LEVELS) for start in starts]

    def within(self, levels: slice) -> "Tally":
        """Some levels alone. `rows` stays that of the whole."""
        squares = None if self.squares is None else self.squares[levels]
        return Tally(self.keys[levels], self.weight[levels], self.rows, squares)

    def count_pairs(self) -> tuple[float, ...]:
        """Concordant, discordant and tied pairs, without the work that a variance needs."""
        return self._count(self.weight)[:3]

    def _count(self, weight: Array) -> tuple[float, ...]:
        sums = passes.count_binary_pairs(weight)
        if self.squares is not None:
            return sums
        if sums[3] * sums[4] >= EXACT_FLOATS:
            sums = interpreted(passes.count_binary_pairs)(as_integers(weight))
        return tuple(map(int, sums))

    def _summarise(self, levels: slice) -> Summary:
        weight = self.weight[levels]
        squares = weight if self.squares is None else self.squares[levels]
        sums = LevelSums(*self._count(weight), *passes.measure_places(weight, squares))
        if self.squares is None and (rows := sums.controls + sums.cases) ** 2 >= EXACT_FLOATS:
            sums = sums._replace(tied_both=((as_integers(weight) ** 2).sum() - rows) // 2)
        return summary_from(sums, (0, 0), whole=self.squares is None)

    def merged(self, other: "Tally") -> "Tally":
        """The tally of both tallies' rows, in linear time. Their keys must have one dtype."""
        if not (self.keys.size and other.keys.size):
            return self if self.keys.size else other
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


class LevelSums(NamedTuple):
    """What `count_binary_pairs` and then `measure_places` return. `ClassSummary` has the terms."""

    concordant: float
    discordant: float
    tied: float
    controls: float
    cases: float
    control_squares: float
    case_squares: float
    tied_both: float
    control_mean_place: float
    control_scatter: float
    case_mean_place: float
    case_scatter: float


def summary_from(values: Sequence[float], rows: Sequence[int], *, whole: bool) -> Summary:
    """From `LevelSums`. If the weights are `whole` counts, the totals become exact integers."""
    sums, number = LevelSums(*values), int if whole else float
    cases, controls = number(sums.cases), number(sums.controls)
    return Summary(
        ClassSummary(
            rows[CASE],
            cases,
            cases if whole else sums.case_squares,
            sums.case_mean_place,
            sums.case_scatter,
        ),
        ClassSummary(
            rows[CONTROL],
            controls,
            controls if whole else sums.control_squares,
            sums.control_mean_place,
            sums.control_scatter,
        ),
        *map(number, (sums.concordant, sums.discordant, sums.tied, sums.tied_both)),
    )


def tally_classes(cases: Array, controls: Array) -> Tally:
    """The tally of unweighted rows. Sorts both arrays in place."""
    sort_in_place(cases, controls)
    keys, weight = _merge(cases, None, controls, None)
    return Tally(keys, weight, (controls.size, cases.size))


def add_by_level(ranks: Ranks, is_case: Array, amounts: Array | None) -> Array:
    """Rows' amounts (1 by default), summed by level and class."""
    weight = zeroed((ranks.levels, 2))
    passes.add_rows(
        ranks.rank, is_case, np.ones(is_case.size) if amounts is None else amounts, weight
    )
    return weight


def tally_ranked(
    ranks: Ranks, keys: Array, is_case: Array, weight: Array | None, counts: Array | None
) -> Tally:
    """The tally of ranked rows, whose distinct `keys` are given."""
    return _tally(partial(add_by_level, ranks, is_case), keys, is_case, weight, counts)


def tally_rows(keys: Array, is_case: Array, weight: Array | None, counts: Array | None) -> Tally:
    order, case_bits = order_rows(keys), np.packbits(is_case, bitorder="little")

    def add(amounts: Array | None) -> Array:
        amounts = np.ones(keys.size) if amounts is None else amounts
        add_range = partial(_add_in_order, case_bits, amounts)
        return np.concatenate(map_threads(add_range, order.ranges(_RANGE_LEVELS), keys.size))

    return _tally(add, order.distinct(keys), is_case, weight, counts)


def weighted_auc(keys: Array, is_case: Array, mass: Array) -> float:
    """Range by range, so that no tally outgrows the cache."""
    case_bits = np.packbits(is_case, bitorder="little")

    def summarise(order: Order) -> Summary:
        *pairs, controls, cases = passes.count_binary_pairs(_add_in_order(case_bits, mass, order))
        return Summary(ClassSummary(weight=cases), ClassSummary(weight=controls), *pairs)

    return combine(map_threads(summarise, order_rows(keys).ranges(_RANGE_LEVELS), keys.size)).auc


def _add_in_order(case_bits: Array, amounts: Array, order: Order) -> Array:
    weight = np.empty((np.count_nonzero(order.first), 2))
    passes.add_in_order(order.rows, order.first.view(np.uint8), case_bits, amounts, weight)
    return weight


def _tally(
    add: Callable[[Array | None], Array],
    keys: Array,
    is_case: Array,
    weight: Array | None,
    counts: Array | None,
) -> Tally:
    if counts is None:
        mass, cases, rows = weight, int(np.count_nonzero(is_case)), is_case.size
    else:
        mass = counts if weight is None else weight * counts
        cases, rows = int(np.einsum("i,i", counts, is_case)), int(counts.sum())
    return Tally(
        keys, add(mass), (rows - cases, cases), None if weight is None else add(weight * mass)
    )


def level_influence(weight: Array) -> tuple[float, Array]:
    """The AUC, and the influence on it of a unit of weight at each level and class."""
    by_level = np.empty_like(weight)
    return passes.level_influence(weight, by_level), by_level


def unit_influence(weight: Array, ranks: Ranks, is_case: Array) -> tuple[float, Array]:
    """The AUC, and each row's influence on it per unit of the row's weight."""
    auc, by_level = level_influence(weight)
    return auc, read_by_level(ranks, is_case, by_level)


def read_by_level(ranks: Ranks, is_case: Array, by_level: Array) -> Array:
    by_row = np.empty(is_case.size)
    passes.read_rows(ranks.rank, is_case, by_level, by_row)
    return by_row


def rank_runs(ranks: Ranks, is_case: Array) -> Ranks:
    """Fewer ranks that give every weighting the same AUC: levels of one class in a row are one."""
    held = add_by_level(ranks, is_case, None) > 0
    kind = held[:, CONTROL].view(np.int8) - held[:, CASE]
    run = np.cumsum(np.append(False, (kind[1:] != kind[:-1]) | (kind[1:] == 0)), dtype=np.int32)
    return Ranks(run.take(ranks.rank), int(run[-1]) + 1)


def resampled_aucs(ranks: Ranks, is_case: Array, weight: Array | None, counts: Array) -> Array:
    """The AUC under each row of `counts`, which must leave weight in both classes."""
    aucs, scratch = np.empty(len(counts)), np.empty((ranks.levels, 2))
    passes.count_resamples(
        ranks.rank, is_case, counts if weight is None else counts * weight, scratch, aucs
    )
    return aucs


def accumulate_from_top(weight: Array, above: Sequence[float] = (0.0, 0.0)) -> Array:
    """Controls' and cases' weight in the 0, 1, 2, ... highest levels, and `above` them."""
    reached = np.empty((2, len(weight) + 1))
    passes.accumulate(weight, float(above[CONTROL]), float(above[CASE]), reached)
    return reached


def _merge(
    first: Array, first_weight: Array | None, second: Array, second_weight: Array | None
) -> tuple[Array, Array]:
    """Two ascending sets of keys as one tally. Without weights, the first are cases."""
    merged, from_first = merge_sorted(first, second)
    size = merged.size
    cuts = [
        merged.searchsorted(merged[part.start]) for part in even_slices(size, threads_for(size))[1:]
    ]
    parts = [slice(*ends) for ends in pairwise([0, *cuts, size])]
    counted = map_threads(
        lambda part: passes.count_levels(merged[part], from_first[part]), parts, size
    )
    levels, firsts = ([0, *accumulate(column)] for column in zip(*counted, strict=True))
    keys = merged if levels[-1] == size else np.empty(levels[-1], merged.dtype)
    weight = np.empty((levels[-1], 2))

    def collapse(number: int) -> None:
        part, taken, filled = parts[number], firsts[number], slice(*levels[number : number + 2])
        steps = merged[part], from_first[part].view(np.uint8), keys[filled], weight[filled]
        if first_weight is None or second_weight is None:
            passes.count_classes(*steps)
        else:
            rests = (first_weight, taken), (second_weight, part.start - taken)
            passes.add_tallies(*steps, *(side[min(used, len(side) - 1) :] for side, used in rests))

    map_threads(collapse, range(len(parts)), size)
    return keys, weight
