"""Many groups' tallies at once, and tallies in parts: end to end, or with levels merged."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from concordant.inputs.columns import EXACT_FLOATS, Array
from concordant.pairs.ordered.risk_sets import split_by_stratum
from concordant.pairs.sorting.ordering import Order, order_rows, ranks_from
from concordant.pairs.two_classes.levels import measure_groups, place_in_groups
from concordant.pairs.two_classes.summary import Summary
from concordant.pairs.two_classes.tally import Tally, read_by_level, summary_from, tally_ranked


class GroupTallies:
    """One tally after another, in the order of the group codes, which must all occur."""

    def __init__(
        self, group: Array, keys: Array, is_case: Array, weight: Array | None, counts: Array | None
    ) -> None:
        starts = np.concatenate(([0], np.cumsum(np.bincount(group))))
        order = order_rows(keys)
        if starts.size > 2:
            order = Order(*split_by_stratum(*order, group, starts))
        self._ranks, self._is_case = ranks_from(order), is_case
        first_levels = self._ranks.rank[order.rows[starts[:-1]]]
        self._starts = np.append(first_levels, self._ranks.levels).astype(np.int64)
        self._tally = tally_ranked(self._ranks, order.distinct(keys), is_case, weight, counts)
        rows = np.bincount(2 * group + is_case, counts, 2 * (starts.size - 1))
        self._rows = rows.astype(np.int64).reshape(-1, 2)

    def tally(self, group: int) -> Tally:
        levels = self._tally.within(slice(*self._starts[group : group + 2]))
        return replace(levels, rows=tuple(self._rows[group].tolist()))

    def summaries(self) -> list[Summary]:
        weight, squares = self._tally.weight, self._tally.squares
        sums = np.empty((len(self._rows), 12))
        measure_groups(self._starts, weight, weight if squares is None else squares, sums)
        rows = self._rows.tolist()
        summaries = [
            summary_from(*each, whole=squares is None)
            for each in zip(sums.tolist(), rows, strict=True)
        ]
        if squares is None:  # the few whose pairs a float cannot count
            for group in np.flatnonzero((sums[:, 3] + sums[:, 4]) ** 2 >= EXACT_FLOATS):
                summaries[group] = self.tally(int(group)).summary()
        return summaries

    def places(self) -> Array:
        """For each row, the weight of its group's other class below it, with ties as half."""
        by_level = np.empty_like(self._tally.weight)
        place_in_groups(self._starts, self._tally.weight, by_level)
        return self.by_row(by_level)

    def by_row(self, by_level: Array) -> Array:
        """Each row's value, from those of each level and class of all the tallies."""
        return read_by_level(self._ranks, self._is_case, by_level)


def chained(ascending: Sequence[Tally]) -> Tally:
    """The tallies of ascending ranges as one."""
    keys = np.concatenate([part.keys for part in ascending])
    weight = np.concatenate([part.weight for part in ascending])
    squares = [part.squares for part in ascending if part.squares is not None]
    controls, cases = map(sum, zip(*(part.rows for part in ascending), strict=True))
    return Tally(keys, weight, (controls, cases), np.concatenate(squares) if squares else None)


def merged_runs(tally: Tally, starts: Array) -> Tally:
    """With the levels from each start up to the next as one, which has the lowest of their keys."""
    squares = None if tally.squares is None else np.add.reduceat(tally.squares, starts)
    return Tally(tally.keys[starts], np.add.reduceat(tally.weight, starts), tally.rows, squares)


def sketch(tally: Tally, cells: int) -> Tally:
    """Levels merged into at most so many. Their points lie on the true curve."""
    if tally.keys.size <= cells:
        return merged_runs(tally, np.arange(tally.keys.size))
    # Each class is cut evenly, and both sides of each cut are kept, so a heavy level stays apart.
    reached = np.cumsum(tally.weight.T, axis=1)
    cuts = np.ravel([side.searchsorted(np.linspace(0, side[-1], cells // 4)) for side in reached])
    return merged_runs(tally, np.union1d(cuts, cuts[cuts < tally.keys.size - 1] + 1))
