"""Unweighted pairs from the two classes' sorted scores, with no permutation."""

import numpy as np

from concordant.inputs.columns import Array
from concordant.pairs.compiling import kernel, unsigned
from concordant.pairs.ordering import sort_in_place
from concordant.pairs.threads import even_slices, map_threads, threads_for

_LANES = 4
"""Merges run side by side, since each step of one must wait for the step before."""

_LOPSIDED = 32
"""A class this many times larger than the other is searched, not merged."""

_FEW_PAIRS = 2**13
"""Up to here, comparing every pair is quicker than sorting."""


def split_classes(labels: Array, keys: Array) -> tuple[Array, Array] | None:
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


def count_class_pairs(cases: Array, controls: Array) -> tuple[int, int, int]:
    """Concordant, discordant and tied pairs. May sort both arrays in place."""
    pairs = cases.size * controls.size
    if pairs <= _FEW_PAIRS:
        won, lost = _compare_all(cases, controls)
    else:
        sort_in_place(cases, controls)
        if cases.size * _LOPSIDED < controls.size:
            won, lost = _search_count(cases, controls)
        elif controls.size * _LOPSIDED < cases.size:
            lost, won = _search_count(controls, cases)
        else:
            won, any_tie = _count_above(cases, controls)
            lost = _count_above(controls, cases)[0] if any_tie else pairs - won
    return won, lost, pairs - won - lost


def count_group_pairs(
    group: Array, groups: int, is_case: Array, keys: Array
) -> tuple[Array, Array]:
    """Each group's AUC times its pairs, and its numbers of controls and cases."""
    starts, gathered = np.zeros(2 * groups + 2, np.int64), np.empty(keys.size, keys.dtype)
    _gather_classes(group, is_case, keys, starts, gathered)
    sizes = np.diff(starts[:-1]).reshape(groups, 2)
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


def _count_above(high: Array, low: Array) -> tuple[int, bool]:
    size = high.size + low.size
    parts = threads_for(size)
    if parts == 1:
        return _merge_count(high, low, 0, 1)
    counted = map_threads(lambda part: _merge_count(high, low, part, parts), range(parts), size)
    return sum(count for count, _ in counted), any(tie for _, tie in counted)


@kernel
def _split(labels: Array, keys: Array, split: Array, front: int, back: int) -> int:
    """Cases go forward from `front`, controls backward from `back`. Returns the cases' end."""
    invalid = False
    for row in range(keys.size):
        label, key = labels[row], keys[row]
        is_case = label != 0
        invalid |= (is_case & (label != 1)) | (key != key)
        split[unsigned(back ^ ((front ^ back) & -np.int64(is_case)))] = key
        front += is_case
        back += is_case - 1
    return -1 if invalid else front


@kernel
def _compare_all(cases: Array, controls: Array) -> tuple[int, int]:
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
def _first_not_below(keys: Array, key: float) -> int:
    start, stop = 0, keys.size
    while start < stop:
        middle = (start + stop) >> 1
        start, stop = (middle + 1, stop) if keys[middle] < key else (start, middle)
    return start


@kernel
def _search_count(few: Array, many: Array) -> tuple[int, int]:
    """The pairs in which `few` is above `many`, and below."""
    above = not_below = lower = upper = 0
    for key in few:
        while lower + _LOPSIDED < many.size and many[unsigned(lower + _LOPSIDED)] < key:
            lower += _LOPSIDED
        upper = max(upper, lower)
        while upper + _LOPSIDED < many.size and many[unsigned(upper + _LOPSIDED)] <= key:
            upper += _LOPSIDED
        above, not_below = above + lower, not_below + upper
        for step in range(min(_LOPSIDED, many.size - lower)):
            above += many[unsigned(lower + step)] < key
        for step in range(min(_LOPSIDED, many.size - upper)):
            not_below += many[unsigned(upper + step)] <= key
    return above, few.size * many.size - not_below


@kernel
def _taken_from_high(high: Array, low: Array, steps: int) -> int:
    """How many of a merge's first `steps` keys come from `high`, which wins ties."""
    start, stop = max(0, steps - low.size), min(steps, high.size)
    while start < stop:
        middle = (start + stop) >> 1
        start, stop = (
            (start, middle) if low[steps - middle - 1] < high[middle] else (middle + 1, stop)
        )
    return start


@kernel
def _merge_count(high: Array, low: Array, part: int, parts: int) -> tuple[int, bool]:
    """One part's share of the pairs in which `high` exceeds `low`, and whether it met a tie."""
    # Keys above all of `low` are counted apart, so the merge never runs off either array.
    merged = _first_not_below(high, low[-1])
    if merged < high.size and high[merged] == low[-1]:
        merged, stop = merged + 1, high.size
        while merged < stop:
            middle = (merged + stop) >> 1
            merged, stop = (merged, middle) if high[middle] > low[-1] else (middle + 1, stop)
    count = (high.size - merged) * low.size if part == 0 else 0
    total = merged + _first_not_below(low, high[merged - 1]) if merged else 0
    begin, end = total * part // parts, total * (part + 1) // parts
    steps = (end - begin) // _LANES
    at_high, at_low = np.empty(_LANES, np.int64), np.empty(_LANES, np.int64)
    for lane in range(_LANES):
        at_high[lane] = _taken_from_high(high, low, begin + lane * steps)
        at_low[lane] = begin + lane * steps - at_high[lane]
    any_tie = False
    for lanes_from, repeats in ((0, steps), (_LANES - 1, end - begin - _LANES * steps)):
        for _ in range(repeats):
            for lane in range(_LANES):
                if lane >= lanes_from:
                    left, right = at_high[lane], at_low[lane]
                    passed = low[unsigned(right)] < high[unsigned(left)]
                    any_tie |= low[unsigned(right)] == high[unsigned(left)]
                    count += right * (1 - passed)
                    at_high[lane], at_low[lane] = left + 1 - passed, right + passed
    return count, any_tie


@kernel
def _gather_classes(
    group: Array, is_case: Array, keys: Array, starts: Array, gathered: Array
) -> None:
    for row in range(keys.size):
        starts[unsigned(2 * group[row] + is_case[row] + 2)] += 1
    for slot in range(2, starts.size):
        starts[slot] += starts[slot - 1]
    for row in range(keys.size):
        slot = unsigned(2 * group[row] + is_case[row] + 1)
        gathered[unsigned(starts[slot])] = keys[row]
        starts[slot] += 1


@kernel
def _count_small_groups(gathered: Array, starts: Array, credit: Array) -> None:
    """Groups that are better sorted get a credit of -1."""
    for code in range(credit.size):
        start, middle, stop = starts[2 * code], starts[2 * code + 1], starts[2 * code + 2]
        pairs = (middle - start) * (stop - middle)
        if pairs > 128 * (stop - start):
            credit[code] = -1
        else:
            won, lost = _compare_all(gathered[middle:stop], gathered[start:middle])
            credit[code] = (pairs + won - lost) / 2
