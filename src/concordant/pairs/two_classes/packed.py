"""The summary of unweighted rows from one sort, with each row's class in its key's lowest bit."""

import numpy as np

from concordant.inputs.columns import Flags, Floats, Ints, Keys
from concordant.pairs.runtime.compiling import kernel, unsigned
from concordant.pairs.two_classes.summary import ClassSummary, Summary, combine
from concordant.pairs.two_classes.tally import Tally

_MOST_CELL_ROWS = 2**15
"""Up to here a cell's sums of squared places are exact in a float."""
_FLOOR = -(2**63)


def summarise_packed(is_case: Flags, keys: Keys, cell_rows: int) -> tuple[Summary, Tally] | None:
    """The exact summary, and a coarse tally whose levels hold about `cell_rows` rows.

    None if the keys leave no bit free, which in a narrow range of scores they nearly always do.
    """
    floor, packed = _FLOOR * (keys.dtype.kind == "f"), np.empty(keys.size, np.int64)
    if keys.itemsize < 8:
        return None
    fits, lowest = _pack(keys.view(np.int64), floor, is_case, packed)
    if not fits:
        return None
    packed.view(np.uint64).sort()
    most = max(1, min(cell_rows, _MOST_CELL_ROWS))
    sums = np.zeros((2 * keys.size // most + 2, 7))
    sums = sums[: _sum_cells(packed, most, sums)]
    weight, rows = sums[:, :2].copy(), sums[:, :2].sum(axis=1).astype(np.int64)
    firsts = (packed[np.cumsum(rows) - rows].view(np.uint64) >> 1).view(np.int64) + lowest
    bits = np.where(firsts < 0, floor - firsts, firsts) if floor else firsts
    summary = combine(_cell_summary(*cell) for cell in sums.tolist())
    return summary, Tally(
        bits.view(keys.dtype), weight, (summary.controls.rows, summary.cases.rows)
    )


def _cell_summary(*sums: float) -> Summary:
    controls, cases, won, tied, tied_both, control_squares, case_squares = map(int, sums)
    lost = controls * cases - won - tied

    def side(rows: int, ahead: int, squares: int) -> ClassSummary:
        twice = 2 * ahead + tied  # the sum of doubled places
        if not rows:
            return ClassSummary()
        scatter = max(0, rows * squares - twice * twice) / (4 * rows)
        return ClassSummary(rows, rows, rows, twice / (2 * rows), scatter)

    classes = side(cases, won, case_squares), side(controls, lost, control_squares)
    return Summary(*classes, won, lost, tied, tied_both)


@kernel
def _pack(bits: Ints, floor: int, is_case: Flags, packed: Ints) -> tuple[bool, int]:
    """`packed` becomes (key - lowest) * 2 + class, with a float's bits made to sort as it does."""
    lowest, highest = 2**63 - 1, _FLOOR
    for row in range(bits.size):
        packed[row] = key = floor - bits[row] if floor and bits[row] < 0 else bits[row]
        lowest, highest = min(lowest, key), max(highest, key)
    for row in range(bits.size):
        packed[row] = (packed[row] - lowest) << 1 | is_case[row]
    return unsigned(highest) - unsigned(lowest) < unsigned(2**63 - 1), lowest


@kernel
def _sum_cells(packed: Ints, most: int, sums: Floats) -> int:
    """Cut the ascending rows into cells of whole levels, and return how many there are.

    A cell has at most `most` rows, or else one level. Its row of `sums` holds its controls and
    cases; its pairs won, tied, and tied within a class; and for each class the sum of squares of
    twice a row's place, which is the cell's rows of the other class below it, with ties as half.
    """
    cell = row = 0
    while row < packed.size:
        first = row
        controls_below = cases_below = won = tied = tied_both = 0
        control_squares = case_squares = 0.0
        while row < packed.size:
            level, cases, stop = packed[unsigned(row)] >> 1, packed[unsigned(row)] & 1, row + 1
            while stop < packed.size and packed[unsigned(stop)] >> 1 == level:
                cases, stop = cases + (packed[unsigned(stop)] & 1), stop + 1
            if stop - first > most and row > first:
                break
            controls = stop - row - cases
            if stop - row > 1:
                tied += cases * controls
                tied_both += (cases * (cases - 1) + controls * (controls - 1)) >> 1
            won += cases * controls_below
            control_squares += controls * float((2 * cases_below + cases) ** 2)
            case_squares += cases * float((2 * controls_below + controls) ** 2)
            controls_below, cases_below, row = controls_below + controls, cases_below + cases, stop
        sums[cell, 0], sums[cell, 1], sums[cell, 2] = controls_below, cases_below, won
        sums[cell, 3], sums[cell, 4] = tied, tied_both
        sums[cell, 5], sums[cell, 6] = control_squares, case_squares
        cell += 1
    return cell
