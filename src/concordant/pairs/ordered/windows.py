"""Pairs whose scores come from the column of a matrix that the leading row's time selects.

A window is the rows of one stratum, in time order, whose times select one column. Pairs inside
windows are the sweep's, with each window as a stratum. Every other pair has its leader in a window
and its follower among the stratum's later rows. There time no longer matters, so a tally counts it.

The later rows need no sort. They are only placed among the window's k distinct scores, at one of
2k + 1 levels: 2r + 1 is equal to the score of rank r, and 2r lies between that and the one before.
"""

from dataclasses import dataclass

import numpy as np

from concordant.inputs.columns import Floats, Ints, Keys
from concordant.pairs.ordered.risk_sets import rank_in_strata, split_by_stratum
from concordant.pairs.ordered.sweep import RowTotals, Weights
from concordant.pairs.runtime.compiling import kernel, unsigned
from concordant.pairs.runtime.threads import even_slices, map_threads, threads_for
from concordant.pairs.sorting.ordering import order_rows

_TILE = 256
"""Rows placed side by side: their searches overlap, and their part of the matrix stays in cache."""


@dataclass(slots=True)
class Windows:
    """Window w is the rows from starts[w] to starts[w + 1]. Its stratum stops at ends[w]."""

    starts: Ints
    ends: Ints
    levels: Ints
    """How many distinct scores each window has."""
    rank: Ints
    """Each row's among those of its own window."""
    placed: Ints
    """Window by window, the level of each row from the window's start to its stratum's end."""

    def tally(
        self, asking: Weights, asked: Weights, backward: bool, totals: RowTotals
    ) -> tuple[float, float, float, int]:
        """As `sweep`, for pairs across windows. The rows asked are the later ones if backward."""
        by_level = np.empty((3, 2 * int(self.levels.max()) + 1))
        layout = self.starts, self.ends, self.levels, self.placed
        return _tally(*layout, asking, asked, backward, by_level, *totals)


def find_windows(scores: Keys, rows: Ints, column: Ints, strata: Ints, reverse: bool) -> Windows:
    """The k-th row in time order is scores[rows[k]], and selects column[k].

    `strata` is where each stratum starts. With `reverse`, a lower score takes a higher level.
    """
    opens = np.diff(column, prepend=-1) != 0
    opens[strata[:-1]] = True
    starts, window = np.append(np.flatnonzero(opens), rows.size), np.cumsum(opens) - 1
    ends = strata[strata.searchsorted(starts[1:])]
    own = scores[rows, column]
    order, first = split_by_stratum(*order_rows(own), window, starts)
    rank, levels = np.empty(rows.size, np.int32), np.empty(ends.size, np.int64)
    rank_in_strata(order, first, starts, rank, levels)
    cuts, cut_starts = own[order[first]], np.append(0, np.cumsum(levels))
    offsets = np.append(0, np.cumsum(ends - starts[:-1]))
    placed = np.empty(offsets[-1], np.int32)
    layout = starts, ends, offsets, cuts, cut_starts

    def place(part: slice) -> None:
        _place(scores, rows, column, *layout, reverse, part.start, part.stop, placed)

    # Later rows meet more windows, so there are several parts for each thread.
    map_threads(place, even_slices(rows.size, 4 * threads_for(placed.size))[::-1], placed.size)
    if reverse:
        np.subtract(levels[window] - 1, rank, out=rank)
    return Windows(starts, ends, levels, rank, placed)


@kernel
def _place(
    scores: Keys,
    rows: Ints,
    column: Ints,
    starts: Ints,
    ends: Ints,
    offsets: Ints,
    cuts: Keys,
    cut_starts: Ints,
    reverse: bool,
    start: int,
    stop: int,
    placed: Ints,
) -> None:
    """Place the rows from `start` to `stop` in each window of their stratum that they have reached.

    Window w's distinct scores ascend in `cuts` from cut_starts[w], and its part of `placed` begins
    at offsets[w]. In the search, a row's score is above every cut before found[row], and is not
    above any from found[row] + span on.
    """
    values, found = np.empty(_TILE, cuts.dtype), np.empty(_TILE, np.int64)
    earliest = 0
    for tile in range(start, stop, _TILE):
        while ends[earliest] <= tile:
            earliest += 1
        for window in range(earliest, ends.size):
            begin = max(tile, starts[window])
            size = min(tile + _TILE, stop, ends[window]) - begin
            if size <= 0:
                break
            selected, lowest = unsigned(column[starts[window]]), cut_starts[window]
            span = levels = cut_starts[window + 1] - lowest
            for lane in range(size):
                values[lane] = scores[unsigned(rows[unsigned(begin + lane)]), selected]
                found[lane] = lowest
            while span > 1:
                half = span >> 1
                for lane in range(size):
                    found[lane] += half * (cuts[unsigned(found[lane] + half - 1)] < values[lane])
                span -= half
            target = offsets[window] + begin - starts[window]
            for lane in range(size):
                cut = cuts[unsigned(found[lane])]
                level = 2 * (found[lane] - lowest) + (cut <= values[lane]) + (cut < values[lane])
                placed[unsigned(target + lane)] = 2 * levels - level if reverse else level


@kernel
def _tally(
    starts: Ints,
    ends: Ints,
    levels: Ints,
    placed: Ints,
    asking: Weights,
    asked: Weights,
    backward: bool,
    by_level: Floats,
    row_above: Floats,
    row_below: Floats,
    row_tied: Floats,
    row_partners: Ints,
) -> tuple[float, float, float, int]:
    """For one window at a time, `by_level` is the weight asked at, under and over each level.

    A row's level is at placed[offset + row].
    """
    at, under, over = by_level[0], by_level[1], by_level[2]
    all_above = all_below = all_tied = 0.0
    pairs = offset = 0
    for window in range(ends.size):
        own, later = (starts[window], starts[window + 1]), (starts[window + 1], ends[window])
        (start, stop), (asked_start, asked_stop) = (own, later) if backward else (later, own)
        offset -= starts[window]
        size, held = 2 * levels[window] + 1, 0
        for level in range(size):
            at[level] = 0.0
        for row in range(asked_start, asked_stop):
            at[unsigned(placed[unsigned(offset + row)])] += asked[unsigned(row)]
            held += asked[unsigned(row)] > 0
        under[0] = over[size - 1] = 0.0
        for level in range(1, size):
            under[level] = under[level - 1] + at[level - 1]
            over[size - 1 - level] = over[size - level] + at[size - level]
        for row in range(start, stop if held else start):
            slot, weight = unsigned(placed[unsigned(offset + row)]), asking[unsigned(row)]
            above, below, tied = under[slot] * weight, over[slot] * weight, at[slot] * weight
            all_above += above
            all_below += below
            all_tied += tied
            pairs += held * (weight > 0)
            if row_above.size:
                row_above[unsigned(row)] += above
                row_below[unsigned(row)] += below
                row_tied[unsigned(row)] += tied
                row_partners[unsigned(row)] += held * (weight > 0)
        offset += ends[window]
    return all_above, all_below, all_tied, pairs
