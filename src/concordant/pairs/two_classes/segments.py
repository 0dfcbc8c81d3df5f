"""Many groups' tallies at once."""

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
        order = Order(*split_by_stratum(*order_rows(keys), group, starts))
        self._ranks, self._is_case = ranks_from(order), is_case
        first_levels = self._ranks.rank[order.rows[starts[:-1]]]
        self._starts = np.append(first_levels, self._ranks.levels).astype(np.int64)
        self._tally = tally_ranked(self._ranks, keys[:0], is_case, weight, counts)
        rows = np.bincount(2 * group + is_case, counts, 2 * (starts.size - 1))
        self._rows = rows.astype(np.int64).reshape(-1, 2)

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
                levels = weight[self._starts[group] : self._starts[group + 1]]
                controls, cases = rows[group]
                summaries[group] = Tally(levels[:, 0], levels, (controls, cases)).summary()
        return summaries

    def places(self) -> Array:
        """For each row, the weight of its group's other class below it, with ties as half."""
        by_level = np.empty_like(self._tally.weight)
        place_in_groups(self._starts, self._tally.weight, by_level)
        return read_by_level(self._ranks, self._is_case, by_level)
