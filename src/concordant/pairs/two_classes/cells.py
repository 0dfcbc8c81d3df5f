"""Every group's pairs in every column of a block, from one sort and one sweep of each column.

A cell is one group in one column. Its cases are the group's rows. Its controls are all other rows,
or those of a reference group. The work is in proportion to the non-zeros plus the groups.

A key is an int64 that sorts as its score does, with the row's group code in its low `bits`. All of
a group's zeros share one key, whose score part is 0.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from concordant.inputs.columns import Array, Ints
from concordant.pairs.runtime.compiling import kernel, unsigned
from concordant.pairs.sorting.ordering import order_rows
from concordant.pairs.two_classes.entries import Entries

_FIELDS = (
    "cases",  # rows with a score
    "controls",
    "zeros",  # cases whose score is 0
    "passed",  # cases that the sweep has passed
    "place",  # controls below the last of those, with ties as half
    "won",  # the sum of the cases' places, which is U
    "case_gaps",  # squared differences of place, summed over every two cases
    "control_gaps",  # the same for the controls, placed among the cases
    "squares",  # powers of the centred ranks of cases and controls together; see tails.py
    "cubes",
    "fourths",
    "lowest_tie",  # cases and controls at their lowest score
    "highest_tie",
)
CELL = np.dtype([(name, np.float64) for name in _FIELDS], align=True)

_LONG_LINE = 2**12
"""From here on, `order_rows` on each line is quicker than one `argsort` of them all."""

_PADDING = 2**63 - 1
_Powers = tuple[float, float, float, float, float]
"""Sums of the powers 0 to 4 of centred ranks."""


def count_cells(
    entries: Entries, codes: NDArray[np.int32], sizes: NDArray[np.int64], reference: bool
) -> NDArray[np.void]:
    """`CELL` records of shape (columns, groups).

    `codes` has each row's group, or -1 to leave it out, and `sizes` each group's rows. With
    `reference`, group 0 is the controls of all others. A NaN is left out of its column.
    """
    bits = (sizes.size - 1).bit_length()
    starts, tables, size = _lay_out(entries.stops - entries.starts + sizes.size)
    keys, stops = np.empty(size, np.int64), np.empty_like(starts)
    cells = np.empty((starts.size, sizes.size), CELL)
    if _pack(*entries, codes, sizes, bits, cells, starts, stops, keys, None):
        for part, width in tables:
            _pad(keys[part].reshape(-1, width), starts - part.start, stops - starts)
            keys[part].reshape(-1, width).sort()
    else:  # the scores need all 64 bits, so their ranks stand in for them
        apart = np.empty(size, np.int32)
        _pack(*entries, codes, sizes, 0, cells, starts, stops, keys, apart)
        for part, width in tables:
            table = keys[part].reshape(-1, width)
            _pad(table, starts - part.start, stops - starts)
            if _rank(table, apart[part].reshape(-1, width), _order_lines(table), bits):
                table.sort()  # by code within each tie
    _sweep_columns(keys, starts, stops, bits, reference, cells)
    return cells


def _order_lines(table: NDArray[np.int64]) -> NDArray[np.int64]:
    if table.shape[1] < _LONG_LINE:
        return table.argsort()
    return np.array([order_rows(line, threads=1).rows for line in table], np.int64)


def _lay_out(lengths: NDArray[np.int64]) -> tuple[NDArray[np.int64], list[tuple[slice, int]], int]:
    """Room for columns of these lengths: where each starts, the tables, and their total size.

    Columns within a factor of two in length are the lines of one table, given as its slice and
    width. One call then sorts a table, where a call for each column would queue for the GIL.
    """
    starts, tables, size = np.empty_like(lengths), [], 0
    octaves = np.frexp(lengths.max() / lengths)[1]
    for octave in set(octaves.tolist()):
        members = np.flatnonzero(octaves == octave)
        width = int(lengths[members].max())
        part = slice(size, size + members.size * width)
        starts[members], size = np.arange(part.start, part.stop, width), part.stop
        tables.append((part, width))
    return starts, tables, size


@kernel
def _pack(
    entry_starts: NDArray[np.int64],
    entry_stops: NDArray[np.int64],
    rows: Ints,
    values: Array,
    codes: NDArray[np.int32],
    sizes: NDArray[np.int64],
    bits: int,
    cells: NDArray[np.void],
    starts: NDArray[np.int64],
    stops: NDArray[np.int64],
    keys: NDArray[np.int64],
    apart: NDArray[np.int32] | None,
) -> bool:
    """Write column j's keys from `starts[j]` to a new `stops[j]`, and set up its cells.

    False if a score needs the low `bits` itself. With `apart`, the codes go there instead.
    """
    zeros, present = np.empty_like(sizes), np.empty_like(sizes)
    for column in range(starts.size):
        for group in range(sizes.size):
            zeros[group] = present[group] = sizes[group]
        stop, used = unsigned(starts[column]), np.int64(0)
        for at in range(unsigned(entry_starts[column]), unsigned(entry_stops[column])):
            code, value = codes[unsigned(rows[at])], np.float64(values[at])
            if code < 0 or value == 0:
                continue
            zeros[unsigned(code)] -= 1
            if value != value:
                present[unsigned(code)] -= 1
                continue
            size = np.float64(abs(value)).view(np.int64)
            used |= size
            keys[stop] = -size if value < 0 else size
            if apart is None:
                keys[stop] |= code
            else:
                apart[stop] = code
            stop += unsigned(1)
        if used & ((1 << bits) - 1):
            return False
        for group in range(sizes.size):
            cell = cells[column, group]
            cell["cases"], cell["zeros"] = present[group], zeros[group]
            keys[stop] = group if apart is None else 0
            if apart is not None:
                apart[stop] = group
            stop += unsigned(zeros[group] > 0)
        stops[column] = stop
    return True


@kernel
def _pad(table: NDArray[np.int64], starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> None:
    """Fill the ends of the lines of those columns that start inside this table."""
    for column in range(starts.size):
        if 0 <= starts[column] < table.size:
            table[starts[column] // table.shape[1], lengths[column] :] = _PADDING


@kernel
def _rank(
    table: NDArray[np.int64], codes: NDArray[np.int32], order: NDArray[np.int64], bits: int
) -> bool:
    """Turn lines of bare scores into keys of their ranks, in the `order` that sorts the scores.

    Only a score of 0 gets the rank 0. Returns whether the codes of some tie are out of order.
    """
    unsorted = False
    for line in range(len(table)):
        scores, ranked = table[line], order[line]
        rank, last = 0, 0
        for at in range(scores.size):
            row = unsigned(ranked[at])
            if scores[row] != last:
                rank, last = at + 1, scores[row]
            signed = rank - scores.size - 1 if last < 0 else rank if last else 0
            ranked[at] = _PADDING if last == _PADDING else signed << bits | codes[line, row]
        for at in range(scores.size):
            scores[at] = ranked[at]
        for at in range(scores.size - 1):
            unsorted |= ranked[unsigned(at + 1)] < ranked[at]
    return unsorted


@kernel
def _sweep_columns(
    keys: NDArray[np.int64],
    starts: NDArray[np.int64],
    stops: NDArray[np.int64],
    bits: int,
    reference: bool,
    cells: NDArray[np.void],
) -> None:
    """Fill each column's cells from its sorted keys, a tie at a time.

    The pool is all rows, or the reference's. `powers` covers the pool below the current tie, so
    `powers[0]` counts those rows. `lowest` and `highest` are the pool's first and latest tie.
    """
    mask = (1 << bits) - 1
    for column in range(starts.size):
        own = cells[column]
        pool = _start_cells(own, reference)
        powers, lowest, highest = (0.0, 0.0, 0.0, 0.0, 0.0), 0.0, 0.0
        at, stop = starts[column], stops[column]
        while at < stop:
            score = keys[unsigned(at)] & ~mask
            end, tie = at + 1, 0.0
            if not reference and score and end < stop and keys[unsigned(end)] > score | mask:
                # The common case of a score that is not tied, spared the loops below.
                cell = own[unsigned(keys[unsigned(at)] & mask)]
                _pass_cases(cell, 1.0, powers[0] - cell["passed"], 0.0)
                powers = _with_tie(powers, 1.0, powers[0] + (1 - pool) / 2)
                at, lowest = end, lowest or 1.0
                continue
            while end < stop and keys[unsigned(end)] <= score | mask:
                end += 1
            if score == 0:
                for group in range(1 if reference else own.size):
                    tie += own[group]["zeros"]
            elif reference:  # whose code sorts first
                while at < end and keys[unsigned(at)] == score:
                    at, tie = at + 1, tie + 1
            else:
                tie = end - at
            below, rank = powers[0], powers[0] + (tie - pool) / 2
            after = _with_tie(powers, tie, rank)
            while at < end:
                key, first = keys[unsigned(at)], at
                at += 1
                while at < end and keys[unsigned(at)] == key:
                    at += 1
                cell = own[unsigned(key & mask)]
                count = float(at - first) if score else cell["zeros"]
                if reference:
                    _pool_with_reference(cell, count, tie, rank, powers, after)
                    _pass_cases(cell, count, below, tie)
                else:
                    _pass_cases(cell, count, below - cell["passed"], tie - count)
            powers, lowest, highest = after, lowest or tie, tie or highest
        for cell in own:
            _add_powers(cell, powers, cell["cases"] / 2 if reference else 0.0, 1.0)
            cell["lowest_tie"] = cell["lowest_tie"] or lowest
            cell["highest_tie"] = cell["highest_tie"] or highest


@kernel
def _start_cells(cells: NDArray[np.void], reference: bool) -> float:
    """Set a column's controls and clear its sums. Returns the rows in the pool."""
    pool = 0.0
    for group in range(1 if reference else cells.size):
        pool += cells[group]["cases"]
    for cell in cells:
        cell["controls"] = pool if reference else pool - cell["cases"]
        cell["passed"] = cell["place"] = cell["won"] = cell["case_gaps"] = cell["control_gaps"] = 0
        cell["squares"] = cell["cubes"] = cell["fourths"] = 0
        cell["lowest_tie"] = cell["highest_tie"] = 0
    return pool


@kernel
def _pass_cases(cell: Any, count: float, below: float, tied: float) -> None:
    """Take in `count` cases of one score, which beat `below` controls and tie with `tied`.

    A class's places rise in steps. A step of height h, with k of n rows before it, adds
    h (n - k) (2 s + h k) to the squared gaps, where s is the sum of h k over the earlier steps.
    No term is negative, so no digits cancel as they would in a sum of squares less a squared sum.
    """
    passed, won, place = cell["passed"], cell["won"], below + tied / 2
    height, earlier = place - cell["place"], passed * cell["place"] - won
    cell["case_gaps"] += height * (cell["cases"] - passed) * (2 * earlier + height * passed)
    # The controls' place rises by half the count on reaching this score, and again on leaving it.
    height, after = count / 2, below + tied
    reaching = (cell["controls"] - below) * (2 * won + height * below)
    leaving = (cell["controls"] - after) * (2 * won + count * below + height * after)
    cell["control_gaps"] += height * (reaching + leaving)
    cell["passed"], cell["place"], cell["won"] = passed + count, place, won + count * place


@kernel
def _pool_with_reference(
    cell: Any, count: float, tie: float, rank: float, before: _Powers, after: _Powers
) -> None:
    """Take `count` cases into the powers, where the reference has `tie` rows at its own `rank`.

    Among cases and controls together, a reference row's centred rank is its own plus a shift: the
    cases below it, less half of all cases. Each run of one shift is added as the reference's
    powers at its end, less those at its start.
    """
    shift = cell["passed"] - cell["cases"] / 2
    _add_powers(cell, before, shift, 1.0)
    _add_powers(cell, (tie + count, 0.0, 0.0, 0.0, 0.0), rank + shift + count / 2, 1.0)
    _add_powers(cell, after, shift + count, -1.0)
    if before[0] == 0 and cell["passed"] == 0:
        cell["lowest_tie"] = tie + count
    if after[0] == cell["controls"] and cell["passed"] + count == cell["cases"]:
        cell["highest_tie"] = tie + count


@kernel
def _with_tie(powers: _Powers, tie: float, rank: float) -> _Powers:
    rows, ranks, squares, cubes, fourths = powers
    square = tie * rank * rank
    return (
        rows + tie,
        ranks + tie * rank,
        squares + square,
        cubes + square * rank,
        fourths + square * rank * rank,
    )


@kernel
def _add_powers(cell: Any, powers: _Powers, shift: float, sign: float) -> None:
    """Add the powers of some ranks after a `shift`, by the binomial theorem."""
    rows, ranks, squares, cubes, fourths = powers
    moved = shift * rows
    cell["squares"] += sign * (squares + shift * (2 * ranks + moved))
    cell["cubes"] += sign * (cubes + shift * (3 * squares + shift * (3 * ranks + moved)))
    cell["fourths"] += sign * (
        fourths + shift * (4 * cubes + shift * (6 * squares + shift * (4 * ranks + moved)))
    )
