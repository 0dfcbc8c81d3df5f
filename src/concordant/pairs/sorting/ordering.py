"""Sorting and ranking, all through NumPy's vectorised sort.

`np.argsort` is several times slower than `np.sort`. So a permutation comes from sorting integers
whose high bits are the value and whose low bits are the row number.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from concordant import limits
from concordant.inputs.columns import Array, Flags, Ints, Keys
from concordant.inputs.options import check_limit
from concordant.pairs.runtime.compiling import AHEAD, kernel, prefetch, unsigned
from concordant.pairs.runtime.threads import ROWS_PER_THREAD, map_threads, threads_for

_LONG_RUN = 160
"""Longer runs are left to NumPy, since sorting by counting smaller keys is quadratic."""

NO_FLAGS = np.empty(0, np.bool_)
_BITS: dict[np.dtype[Any], tuple[np.dtype[Any], int]] = {
    np.dtype(np.float64): (np.dtype(np.int64), -(2**63)),
    np.dtype(np.float32): (np.dtype(np.int32), -(2**31)),
    np.dtype(np.int64): (np.dtype(np.int64), 0),
}


class Order(NamedTuple):
    """Rows by ascending value, and whether each is the first with its value."""

    rows: Ints
    first: Flags

    def distinct(self, values: Keys) -> Array:
        return values.take(self.rows.compress(self.first))

    def ranges(self, size: int) -> list["Order"]:
        """Consecutive pieces of about this size, which never part equal values."""
        return [Order(self.rows[piece], self.first[piece]) for piece in _pieces(self.first, size)]


def _pieces(first: Flags, size: int) -> list[slice]:
    cuts = [0]
    while (start := cuts[-1] + size) < first.size:
        cut = start + int(first[start:].argmax())
        if not first[cut]:
            break
        cuts.append(cut)
    return [slice(a, b) for a, b in pairwise([*cuts, first.size])]


class Ranks(NamedTuple):
    """Each row's place among the distinct values, and how many of those there are."""

    rank: Ints
    levels: int


def sort_in_place(*arrays: Array, threads: int | None = None) -> None:
    """Sort each array, sharing the work evenly among the cores however the sizes differ."""
    total = sum(map(len, arrays))
    threads = threads or threads_for(total)
    if threads == 1:
        for array in arrays:
            array.sort()
        return
    share = total / threads

    def sort(array: Array) -> None:
        if array.size < 1.1 * share or _has_common_value(array):
            array.sort()
            return
        cut = int(share * max(1, round(array.size / share) // 2))
        array.partition(cut)
        map_threads(sort, [array[:cut], array[cut:]], total)

    map_threads(sort, sorted(arrays, key=len, reverse=True), total)


def _has_common_value(array: Array) -> bool:
    """Whether a third of a sample is one value, which NumPy sorts fast but partitions slowly."""
    sample = np.sort(array[:: array.size // 384 + 1])
    third = sample.size // 3
    return bool((sample[third:] == sample[: sample.size - third]).any())


def order_rows(values: Keys, later: Flags = NO_FLAGS, threads: int | None = None) -> Order:
    """The stable order of keys without NaN. Among equal ones, rows flagged `later` go last."""
    size = len(values)
    if size > limits.RANKED_ROWS:
        check_limit("rows", size, limits.RANKED_ROWS, "Use `evaluate` on a file or a query.")
    dtype, floor = _BITS[values.dtype]
    bits = values.view(dtype)
    row_bits = size.bit_length()
    packed = np.empty(size, np.int64)
    lowest, cut = _pack(bits, floor, later, row_bits, packed)
    packed.sort() if size < ROWS_PER_THREAD else sort_in_place(packed, threads=threads)
    rows, first = np.empty(size, np.int32), np.empty(size, np.bool_)
    if _unpack(packed, row_bits, rows, first) and cut:

        def repair(piece: slice) -> None:
            own, order = packed[piece], Order(rows[piece], first[piece])
            long_runs = np.empty((own.size // _LONG_RUN + 1, 2), np.int64)
            found = _repair(own, bits, floor, lowest, cut, row_bits, *order, long_runs)
            for start, stop in long_runs[:found].tolist():
                sort_in_place(own[start:stop], threads=threads)
                _unpack(own[start:stop], row_bits, order.rows[start:stop], order.first[start:stop])

        map_threads(repair, _pieces(first, size // (threads or threads_for(size)) + 1), size)
    return Order(rows, first)


def rank_rows(values: Keys, threads: int | None = None) -> Ranks:
    return ranks_from(order_rows(values, threads=threads))


def ranks_from(order: Order) -> Ranks:
    rank = np.empty(order.rows.size, np.int32)
    return Ranks(rank, _number_levels(*order, rank))


def order_by_group(group: Ints, groups: int, rows: Ints | None = None) -> tuple[Array, Array]:
    """`rows` (by default all) gathered by group with their order kept, and where groups start."""
    rows = np.arange(group.size, dtype=np.int32) if rows is None else rows
    gathered, starts = np.empty_like(rows), np.zeros(groups + 2, np.int64)
    _gather_by_group(group, rows, starts, gathered)
    return gathered, starts[:-1]


@kernel
def _ordered(bits: int, floor: int) -> int:
    """A float's bits as an integer that sorts as the float does, with -0.0 equal to 0.0."""
    return floor - bits if floor and bits < 0 else bits


@kernel
def _closed_up(key: int, gap: int) -> int:
    """The low 32 bits, which are all that is ever cut off, stay as they are."""
    return key - gap if key > 0 else key + gap if key < 0 else 0


@kernel
def _pack(bits: Ints, floor: int, later: Flags, row_bits: int, packed: Ints) -> tuple[int, int]:
    """Write one integer for each row that sorts as (value, `later` flag, row number) does.

    From the top, it holds the key less the lowest, without the `cut` low bits that do not fit; the
    flag; and the row in `row_bits` bits. `bits` are the values seen as integers, and `floor` is the
    sign bit of a float or else 0. Returns the lowest key, and `cut` if any cut bits differ or else
    0.
    """
    sample = lowest = highest = _ordered(bits[0], floor)
    differing, least = 0, unsigned(2**63 - 1)
    for row in range(bits.size):
        key = _ordered(bits[row], floor)
        lowest, highest = min(lowest, key), max(highest, key)
        differing |= key ^ sample
        least = min(least, unsigned(abs(key) - 1))  # 0 wraps round, and so is passed over
    # Most exponents lie unused around 0. Closing that gap leaves more bits to tell floats apart.
    gap = int(np.int64(least)) >> 32 << 32 if floor else 0
    lowest, highest = _closed_up(lowest, gap), _closed_up(highest, gap)
    cut = 0
    while unsigned(highest - lowest) >> unsigned(cut + 62 - row_bits):
        cut += 1
        if cut == row_bits + 2:
            break
    for row in range(bits.size):
        high = unsigned(_closed_up(_ordered(bits[row], floor), gap) - lowest) >> unsigned(cut)
        packed[row] = np.int64(high) << (row_bits + 1) | row
    for row in range(later.size):
        packed[row] |= np.int64(later[row]) << row_bits
    return lowest, cut if differing & ((1 << cut) - 1) else 0


@kernel
def _unpack(packed: Ints, row_bits: int, rows: Ints, first: Flags) -> int:
    """Read the rows from sorted `packed`, and mark each `first` with its high bits.

    Returns how many rows share their high bits with the row before.
    """
    shared = 0
    for place in range(packed.size):
        rows[place] = packed[place] & ((1 << row_bits) - 1)
    first[0] = True
    for place in range(packed.size - 1):
        differs = (packed[place] ^ packed[unsigned(place + 1)]) >> (row_bits + 1) != 0
        first[unsigned(place + 1)] = differs
        shared += not differs
    return shared


@kernel
def _repair(
    packed: Ints,
    bits: Ints,
    floor: int,
    lowest: int,
    cut: int,
    row_bits: int,
    rows: Ints,
    first: Flags,
    long_runs: Ints,
) -> int:
    """Reorder each run of equal high bits by the bits that `_pack` cut off.

    A run's high bits are replaced by its cut bits, so that `_unpack` can read it again. Everything
    before `start` is final, except the long runs: those are left for NumPy to sort, as (start,
    stop) in `long_runs`. Returns their number.
    """
    found = start = 0
    run = np.empty(_LONG_RUN, np.int64)
    while start < packed.size:
        if start + AHEAD + 1 < packed.size:
            coming = unsigned(start + AHEAD)
            prefetch(bits, rows[coming] * (1 - (first[coming] & first[coming + unsigned(1)])))
        stop = start + 1
        while stop < packed.size and not first[unsigned(stop)]:
            stop += 1
        if stop - start > 1:
            in_order = True
            for place in range(start, stop):
                low = (_ordered(bits[rows[place]], floor) - lowest) & ((1 << cut) - 1)
                packed[place] = low << (row_bits + 1) | packed[place] & ((2 << row_bits) - 1)
                in_order &= place == start or packed[place - 1] < packed[place]
            if in_order or stop - start <= _LONG_RUN:
                length = 0 if in_order else stop - start
                for member in range(length):
                    run[member] = packed[start + member]
                for member in range(length):
                    place = start
                    for other in range(length):
                        place += run[other] < run[member]
                    packed[place] = run[member]
                _unpack(packed[start:stop], row_bits, rows[start:stop], first[start:stop])
            else:
                long_runs[found, 0], long_runs[found, 1] = start, stop
                found += 1
        start = stop
    return found


@kernel
def _number_levels(rows: Ints, first: Flags, rank: Ints) -> int:
    """Write rank[row], the number of lower distinct values. Returns how many are distinct."""
    level = -1
    for place in range(rows.size):
        prefetch(rank, rows[unsigned(min(place + AHEAD, rows.size - 1))])
        level += first[place]
        rank[unsigned(rows[place])] = level
    return level + 1


@kernel
def _gather_by_group(group: Ints, rows: Ints, starts: Ints, gathered: Ints) -> None:
    """A stable counting sort of `rows` by group[row].

    `starts` is zeroed, with two entries to spare. While rows are placed, starts[g + 1] is group g's
    next free slot. So it ends as that group's stop, and starts[g] as its start.
    """
    for row in range(group.size):
        starts[unsigned(group[row] + 2)] += 1
    for code in range(2, starts.size):
        starts[code] += starts[code - 1]
    for row in rows:
        slot = unsigned(group[unsigned(row)] + 1)
        gathered[unsigned(starts[slot])] = row
        starts[slot] += 1
