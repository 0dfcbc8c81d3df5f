"""Dealing rows out to ascending ranges of (group, key)."""

import numpy as np

from concordant.inputs.columns import Array
from concordant.pairs.runtime.compiling import kernel, unsigned

_SEARCHED_TOGETHER = 512


class Cuts:
    """Ascending ranges of (group, key), of about equal size judging by a sample.

    A very common value gets a range of its own, marked in `tied`, whose rows need not be brought
    together. Without groups, `groups` is None here and in `deal`.
    """

    def __init__(self, groups: Array | None, keys: Array, ranges: int) -> None:
        groups = np.zeros(keys.size, np.int64) if groups is None else groups
        order = np.lexsort((keys, groups))
        groups, keys = groups[order], keys[order]
        starts = np.flatnonzero(
            np.append(True, (groups[1:] != groups[:-1]) | (keys[1:] != keys[:-1]))
        )
        common = np.diff(starts, append=keys.size) > keys.size / ranges / 2
        chosen = common.copy()
        chosen[starts.searchsorted(np.arange(1, ranges) * keys.size // ranges, "right") - 1] = True
        self._groups, self._keys = groups[starts[chosen]], keys[starts[chosen]]
        # Slot 2i + 1 is cut i itself, and slots 2i and 2i + 2 are what lies either side of it.
        opens = np.ones(2 * self._keys.size + 1, np.bool_)
        opens[0], opens[2::2] = False, common[chosen]
        self._range_of_slot = np.cumsum(opens, dtype=np.int32)
        self.tied = np.zeros(self._range_of_slot[-1] + 1, np.bool_)
        self.tied[self._range_of_slot[1::2][common[chosen]]] = True

    def deal(self, groups: Array | None, keys: Array) -> tuple[Array, Array]:
        """Each row's place once rows stand range by range, and where each range then starts."""
        places, starts = np.empty(keys.size, np.int32), np.zeros(self.tied.size + 2, np.int64)
        _deal(groups, keys, self._groups, self._keys, self._range_of_slot, places, starts)
        return places, starts[:-1]


def scatter(values: Array, places: Array, into: Array) -> None:
    """`into[places] = values`, without the GIL."""
    _scatter(values.view(f"u{values.itemsize}"), places, into.view(f"u{values.itemsize}"))


@kernel
def _deal(
    groups: Array | None,
    keys: Array,
    cut_groups: Array,
    cut_keys: Array,
    range_of_slot: Array,
    places: Array,
    starts: Array,
) -> None:
    """A counting sort by range.

    `places[row]` is in turn the last cut that the row reaches (or the first), its range, and its
    place. Range r is counted in `starts[r + 2]`, and `starts[r + 1]` is then its cursor, which
    ends where range r + 1 starts.
    """
    for first in range(0, keys.size, _SEARCHED_TOGETHER):
        # Rows take each step of the binary search together, so that none waits for its last step.
        own, found = keys[first:], places[first : first + _SEARCHED_TOGETHER]
        for row in range(found.size):
            found[row] = 0
        left = cut_keys.size
        while left > 1:
            half = left >> 1
            for row in range(found.size):
                probe = unsigned(found[row] + half)
                reached = cut_keys[probe] <= own[row]
                if groups is not None:
                    group = groups[unsigned(first + row)]
                    reached = (cut_groups[probe] < group) | ((cut_groups[probe] == group) & reached)
                found[row] += half * reached
            left -= half
        for row in range(found.size):
            cut = unsigned(found[row])
            past = np.int64(cut_keys[cut] <= own[row]) + np.int64(cut_keys[cut] < own[row])
            if groups is not None:
                group = groups[unsigned(first + row)]
                past = past * (cut_groups[cut] == group) + 2 * (cut_groups[cut] < group)
            found[row] = range_of_slot[unsigned(2 * found[row] + past)]
            starts[unsigned(found[row] + 2)] += 1
    for number in range(2, starts.size):
        starts[number] += starts[number - 1]
    for row in range(keys.size):
        cursor = unsigned(places[row] + 1)
        places[row] = starts[cursor]
        starts[cursor] += 1


@kernel
def _scatter(values: Array, places: Array, moved: Array) -> None:
    for row in range(values.size):
        moved[unsigned(places[row])] = values[row]
