"""Walking two sorted arrays together, without a branch that depends on the data."""

import numpy as np

from concordant.inputs.columns import Array, Flags, Keys
from concordant.pairs.runtime.compiling import kernel, unsigned
from concordant.pairs.runtime.threads import map_threads, threads_for

_LANES = 4
"""Merges run side by side, since each step of one must wait for the step before."""

_LOPSIDED = 32
"""An array this many times longer than the other is searched, not merged."""


def count_sorted_pairs(first: Keys, second: Keys) -> tuple[int, int]:
    """The pairs in which `first` has the higher key, and the lower. Neither may be empty."""
    if first.size * _LOPSIDED < second.size:
        return _search_count(first, second)
    if second.size * _LOPSIDED < first.size:
        return _search_count(second, first)[::-1]
    above, any_tie = _merge_in_parts(first, second, None, None)
    if any_tie:
        return above, _merge_in_parts(second, first, None, None)[0]
    return above, first.size * second.size - above


def merge_sorted(first: Keys, second: Keys) -> tuple[Array, Array]:
    """All the keys in order, and which of them came from `first`."""
    if not (first.size and second.size):
        return np.concatenate([first, second]), np.full(first.size + second.size, first.size > 0)
    size = first.size + second.size
    keys, from_first = np.empty(size, first.dtype), np.empty(size, np.bool_)
    _merge_in_parts(first, second, keys, from_first)
    return keys, from_first


def tie_sizes(first: Keys, second: Keys) -> Array | None:
    """How many keys of both arrays share each distinct value. None if all keys differ."""
    keys = merge_sorted(first, second)[0]
    differs = keys[1:] != keys[:-1]
    if differs.all():
        return None
    return np.diff(np.flatnonzero(differs), prepend=-1, append=keys.size - 1).astype(np.float64)


def _merge_in_parts(
    high: Keys, low: Keys, keys: Keys | None, from_high: Flags | None
) -> tuple[int, bool]:
    size = high.size + low.size
    parts = threads_for(size)
    if parts == 1:
        return _merge(high, low, 0, 1, keys, from_high)
    counted = map_threads(
        lambda part: _merge(high, low, part, parts, keys, from_high), range(parts), size
    )
    return sum(count for count, _ in counted), any(tie for _, tie in counted)


@kernel
def _search_count(few: Keys, many: Keys) -> tuple[int, int]:
    """The pairs in which `few` has the higher key, and the lower. Both arrays ascend.

    All of many[:lower] is below the current key, and none of many[:upper] is above it. Each moves
    in strides, and the last stride is counted without a branch.
    """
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
def _count_before(keys: Keys, key: float, or_equal: np.bool_) -> int:
    """`np.searchsorted`, which Numba takes long to compile."""
    start, stop = 0, keys.size
    while start < stop:
        middle = (start + stop) >> 1
        before = keys[middle] < key or (or_equal and keys[middle] == key)
        start, stop = (middle + 1, stop) if before else (start, middle)
    return start


@kernel
def _taken_from_high(high: Keys, low: Keys, steps: int) -> int:
    """How many of a merge's first `steps` keys come from `high`, which wins ties."""
    start, stop = max(0, steps - low.size), min(steps, high.size)
    while start < stop:
        middle = (start + stop) >> 1
        too_far = low[steps - middle - 1] < high[middle]
        start, stop = (start, middle) if too_far else (middle + 1, stop)
    return start


@kernel
def _merge(
    high: Keys, low: Keys, part: int, parts: int, keys: Keys | None, from_high: Flags | None
) -> tuple[int, bool]:
    """One part's share of the pairs in which `high` exceeds `low`, and whether it met a tie.

    Both arrays ascend. Given `keys` and `from_high`, it writes the merge there instead of counting.
    The part's steps are dealt among lanes. A lane has passed high[:at_high] and low[:at_low], so
    its next key belongs at at_high + at_low, and if it comes from `high` it exceeds at_low keys.
    """
    # What is left when either array runs out is handled apart, so that no step tests for that.
    highs = _count_before(high, low[-1], np.bool_(True))
    lows = _count_before(low, high[highs - 1], np.bool_(False)) if highs else 0
    count = (high.size - highs) * low.size if part == 0 else 0
    if keys is not None and from_high is not None and part == 0:
        for rest in range(lows, low.size):
            keys[highs + rest], from_high[highs + rest] = low[rest], False
        for rest in range(highs, high.size):
            keys[low.size + rest], from_high[low.size + rest] = high[rest], True
    begin, end = (highs + lows) * part // parts, (highs + lows) * (part + 1) // parts
    steps = (end - begin) // _LANES
    at_high, at_low = np.empty(_LANES, np.int64), np.empty(_LANES, np.int64)
    for lane in range(_LANES):
        at_high[lane] = _taken_from_high(high, low, begin + lane * steps)
        at_low[lane] = begin + lane * steps - at_high[lane]
    any_tie = False
    for lanes_from, repeats in (0, steps), (_LANES - 1, end - begin - _LANES * steps):
        for _ in range(repeats):
            for lane in range(_LANES):
                if lane >= lanes_from:
                    left, right = at_high[lane], at_low[lane]
                    high_key, low_key = high[unsigned(left)], low[unsigned(right)]
                    passed = low_key < high_key
                    at_high[lane], at_low[lane] = left + 1 - passed, right + passed
                    if keys is not None and from_high is not None:
                        keys[unsigned(left + right)] = min(high_key, low_key)
                        from_high[unsigned(left + right)] = not passed
                    else:
                        any_tie |= low_key == high_key
                        count += right * (1 - passed)
    return count, any_tie
