"""Unweighted pairs from the two classes' sorted scores, with no permutation."""

import numpy as np

from concordant.inputs.columns import Array, Flags, Floats, Ints, Keys
from concordant.pairs.runtime.compiling import AHEAD, kernel, prefetch, unsigned, zeroed
from concordant.pairs.runtime.threads import even_slices, map_threads, threads_for
from concordant.pairs.sorting.merging import count_sorted_pairs
from concordant.pairs.sorting.ordering import sort_in_place

_FEW_PAIRS = 2**13
"""Up to here, comparing every pair is quicker than sorting."""


def split_classes(labels: Array, keys: Keys) -> tuple[Keys, Keys] | None:
    """Copies of the cases' and the controls' keys. None if a label is not 0 or 1, or a key NaN."""
    size = keys.size
    split = np.empty(size, keys.dtype)
    threads = threads_for(size)
    if threads == 1:
        cases = _split(labels, keys, split, 0, size - 1)
        return None if cases < 0 else (split[:cases], split[cases:])
    parts = even_slices(size, threads)
    counts = map_threads(lambda part: np.count_nonzero(labels[part]), parts, size)
    before = np.cumsum([0, *counts]).tolist()

    def split_part(number: int) -> int:
        part = parts[number]
        back = size - 1 - (part.start - before[number])
        return _split(labels[part], keys[part], split, before[number], back)

    if min(map_threads(split_part, range(threads), size)) < 0:
        return None
    return split[: before[-1]], split[before[-1] :]


def count_class_pairs(cases: Keys, controls: Keys) -> tuple[int, int, int]:
    """Concordant, discordant and tied pairs. May sort both arrays in place."""
    pairs = cases.size * controls.size
    if pairs <= _FEW_PAIRS:
        won, lost = _compare_all(cases, controls)
    else:
        sort_in_place(cases, controls)
        won, lost = count_sorted_pairs(cases, controls)
    return won, lost, pairs - won - lost


def count_group_pairs(group: Ints, groups: int, is_case: Flags, keys: Keys) -> tuple[Floats, Ints]:
    """Each group's AUC times its pairs, and its numbers of controls and cases."""
    gathered, starts = _gather_classes(group, groups, is_case, keys)
    sizes = np.diff(starts).reshape(groups, 2)
    credit = np.empty(groups)

    def count_small(part: slice) -> None:
        _count_small_groups(gathered, starts[2 * part.start : 2 * part.stop + 1], credit[part])

    def count_large(code: int) -> None:
        start, middle, stop = starts[2 * code : 2 * code + 3]
        won, _, tied = count_class_pairs(gathered[middle:stop], gathered[start:middle])
        credit[code] = won + tied / 2

    map_threads(count_small, even_slices(groups, 4 * threads_for(keys.size)), keys.size)
    large = np.flatnonzero(credit < 0).tolist()
    # Threads would spend their time queueing for the GIL on groups of middling size.
    map_threads(count_large, large, keys.size if keys.size > 2**12 * len(large) else 0)
    return credit, sizes


def _gather_classes(group: Ints, groups: int, is_case: Flags, keys: Keys) -> tuple[Keys, Ints]:
    """Each group's controls and then its cases, and where each of those runs starts."""
    size = keys.size
    parts = even_slices(size, max(1, min(threads_for(size), size // (8 * groups))))
    counts, gathered = zeroed((len(parts), 2 * groups), np.int64), np.empty(size, keys.dtype)
    shares = [(group[part], is_case[part], own) for part, own in zip(parts, counts, strict=True)]
    map_threads(lambda share: _count_classes(*share), shares, size)
    starts = np.zeros(2 * groups + 1, np.int64)
    _counts_to_cursors(counts, starts)
    map_threads(lambda n: _deal(*shares[n], keys[parts[n]], gathered), range(len(parts)), size)
    return gathered, starts


@kernel
def _split(labels: Array, keys: Keys, split: Keys, front: int, back: int) -> int:
    """Cases go forward from `front`, controls backward from `back`. Returns the cases' end.

    `labels` may be of any numeric type. The result is -1 if one is not 0 or 1, or a key is NaN.
    """
    invalid = False
    for row in range(keys.size):
        label, key = labels[row], keys[row]
        is_case = label != 0
        invalid |= (is_case & (label != 1)) | (key != key)
        # `front` if it is a case and else `back`, without a branch that would be mispredicted
        split[unsigned(back ^ ((front ^ back) & -np.int64(is_case)))] = key
        front += is_case
        back += is_case - 1
    return -1 if invalid else front


@kernel
def _compare_all(cases: Keys, controls: Keys) -> tuple[int, int]:
    """The pairs in which the case has the higher key, and the lower. Neither need be sorted."""
    swapped = cases.size > controls.size  # the longer class fills the vector lanes better
    few, many = (controls, cases) if swapped else (cases, controls)
    above = below = 0
    for outer in range(few.size):
        key = few[outer]
        for inner in range(many.size):
            above += key > many[inner]
            below += key < many[inner]
    return (below, above) if swapped else (above, below)


@kernel
def _count_classes(group: Ints, is_case: Flags, counts: Ints) -> None:
    """Add each row to its slot: 2g for group g's controls, and 2g + 1 for its cases."""
    for row in range(group.size):
        counts[unsigned(2 * group[row] + is_case[row])] += 1


@kernel
def _counts_to_cursors(counts: Ints, starts: Ints) -> None:
    """Turn counts[part, slot] into where that part's rows of that slot begin.

    Slots follow each other, and parts within a slot, so the rows keep their order on any threads.
    `starts[slot]` becomes the slot's beginning.
    """
    total = 0
    for slot in range(counts.shape[1]):
        for part in range(len(counts)):
            counts[part, slot], total = total, total + counts[part, slot]
        starts[slot + 1] = total


@kernel
def _deal(group: Ints, is_case: Flags, cursors: Ints, keys: Keys, gathered: Keys) -> None:
    """Copy each key to `gathered`, where `cursors[slot]` is its slot's next free place."""
    for row in range(keys.size):
        coming = unsigned(min(row + AHEAD, keys.size - 1))
        prefetch(gathered, cursors[unsigned(2 * group[coming] + is_case[coming])])
        slot = unsigned(2 * group[row] + is_case[row])
        gathered[unsigned(cursors[slot])] = keys[row]
        cursors[slot] += 1


@kernel
def _count_small_groups(gathered: Keys, starts: Ints, credit: Floats) -> None:
    """Each group's pairs won, with ties as half, or -1 for a group that is better sorted.

    Group g's controls begin at `starts[2g]` and its cases at `starts[2g + 1]`.
    """
    for code in range(credit.size):
        start, middle, stop = starts[2 * code], starts[2 * code + 1], starts[2 * code + 2]
        pairs = (middle - start) * (stop - middle)
        if pairs > 128 * (stop - start):
            credit[code] = -1
        else:
            won, lost = _compare_all(gathered[middle:stop], gathered[start:middle])
            credit[code] = (pairs + won - lost) / 2
