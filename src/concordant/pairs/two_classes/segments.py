"""Many groups' tallies at once, and the cutting of (group, score) into ranges."""

import numpy as np

from concordant.inputs.columns import EXACT_FLOATS, Array
from concordant.pairs.ordered.risk_sets import split_by_stratum
from concordant.pairs.runtime.compiling import kernel, unsigned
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


class Cuts:
    """Ascending ranges of (group, key), of about equal size judging by a sample.

    A very common value gets a range of its own, whose rows need not be brought together.
    """

    def __init__(self, groups: Array, keys: Array, ranges: int) -> None:
        order = np.lexsort((keys, groups))
        groups, keys = groups[order], keys[order]
        starts = np.flatnonzero(
            np.append(True, (groups[1:] != groups[:-1]) | (keys[1:] != keys[:-1]))
        )
        common = np.diff(starts, append=keys.size) > keys.size / ranges / 4
        chosen = common.copy()
        chosen[starts.searchsorted(np.arange(1, ranges) * keys.size // ranges, "right") - 1] = True
        self._groups, self._keys = groups[starts[chosen]], keys[starts[chosen]]
        # Slot 2i + 1 is cut i itself, and slots 2i and 2i + 2 are what lies either side of it.
        opens = np.ones(2 * self._keys.size + 1, np.bool_)
        opens[0], opens[2::2] = False, common[chosen]
        self._range_of_slot = np.cumsum(opens, dtype=np.int32)
        self.tied = np.zeros(self._range_of_slot[-1] + 1, np.bool_)
        self.tied[self._range_of_slot[1::2][common[chosen]]] = True

    def assign(self, groups: Array | None, keys: Array) -> Array:
        ranges = np.empty(keys.size, np.int32)
        _assign(groups, keys, self._groups, self._keys, self._range_of_slot, ranges)
        return ranges


@kernel
def _assign(
    groups: Array | None,
    keys: Array,
    cut_groups: Array,
    cut_keys: Array,
    range_of_slot: Array,
    ranges: Array,
) -> None:
    # All rows take each step of the binary search together, so that none waits for its last step.
    for row in range(keys.size):
        ranges[row] = 0
    left = cut_keys.size
    while left > 1:
        half = left >> 1
        for row in range(keys.size):
            probe = unsigned(ranges[row] + half)
            reached = cut_keys[probe] <= keys[row]
            if groups is not None:
                reached = (cut_groups[probe] < groups[row]) | (
                    (cut_groups[probe] == groups[row]) & reached
                )
            ranges[row] += half * reached
        left -= half
    for row in range(keys.size):
        cut = unsigned(ranges[row])
        past = np.int64(cut_keys[cut] <= keys[row]) + np.int64(cut_keys[cut] < keys[row])
        if groups is not None:
            past = past * (cut_groups[cut] == groups[row]) + 2 * (cut_groups[cut] < groups[row])
        ranges[row] = range_of_slot[unsigned(2 * ranges[row] + past)]
