"""Mann-Whitney's p-value from the moments of the pooled ranks.

A centred rank is a row's mid-rank less the mean rank. `squares`, `cubes` and `fourths` are the sums
of those powers over both samples, which fix the first four moments of U under relabelling.
"""

import math

import numpy as np
from numpy.typing import NDArray

from concordant.inputs.columns import Floats
from concordant.pairs.runtime.compiling import kernel

SIDES = {"less": -1, "two-sided": 0, "greater": 1}

_Powers = tuple[float, float, float, float]
"""`squares`, `cubes`, `fourths`, and `end_tie`: the larger of the lowest and the highest tie."""

_HARMLESS_HALF_STEP = 0.25
"""In standard deviations. A finer lattice cannot double a tail, so correcting it wastes power."""


@kernel
def rank_powers(ties: Floats, rows: float) -> _Powers:
    """`ties` has the rows at each ascending score, and `rows` is their sum."""
    squares = cubes = fourths = 0.0
    below = -rows / 2
    for tie in ties:
        rank = below + tie / 2
        square = tie * rank * rank
        squares, cubes, fourths = (
            squares + square,
            cubes + square * rank,
            fourths + square * rank**2,
        )
        below += tie
    return squares, cubes, fourths, max(ties[0], ties[-1])


@kernel
def rank_sum_pvalue(
    cases: float, controls: float, excess: float, powers: _Powers, side: int, corrected: bool
) -> float:
    """The p-value of U = its mean + `excess`, by the normal law or `corrected` for skew.

    `side` is one of `SIDES`.
    """
    z, skew = _standardised(cases, controls, excess, powers, side, corrected)
    return _normal_pvalue(_poisson_deviate(z, skew), side)


@kernel
def cell_pvalues(cells: NDArray[np.void], side: int, corrected: bool) -> Floats:
    """`rank_sum_pvalue` of each of a block's `CELL` records, or NaN where a class is empty."""
    pvalues, skews = np.empty(cells.shape), np.empty(cells.shape[1])
    for column in range(len(cells)):
        # A loop for each stage, so that one cell's roots and logarithms overlap with the next's.
        z = pvalues[column]
        for group in range(z.size):
            cell = cells[column, group]
            cases, controls = cell["cases"], cell["controls"]
            end_tie = max(cell["lowest_tie"], cell["highest_tie"])
            powers = cell["squares"], cell["cubes"], cell["fourths"], end_tie
            excess = cell["won"] - cases * controls / 2
            z[group], skews[group] = _standardised(cases, controls, excess, powers, side, corrected)
        for group in range(z.size):
            z[group] = _poisson_deviate(z[group], skews[group])
        for group in range(z.size):
            z[group] = _normal_pvalue(z[group], side)
    return pvalues


@kernel
def _standardised(
    cases: float, controls: float, excess: float, powers: _Powers, side: int, corrected: bool
) -> tuple[float, float]:
    """How many standard deviations U lies into the tail that is tested, and that tail's skew."""
    squares, cubes, fourths, end_tie = powers
    if cases * controls == 0:
        return np.nan, 0.0
    if squares <= 0:  # all scores tie
        return -np.inf, 0.0
    rows = cases + controls
    share = cases * controls / (rows * (rows - 1))
    per_sd = 1 / math.sqrt(share * squares)
    sign = side if side else math.copysign(1.0, excess)  # mirrors the lower tail
    if not corrected or rows <= 3:
        return (sign * excess - 0.5) * per_sd, 0.0
    third = share * (controls - cases) / (rows - 2) * cubes
    skew = max(0.0, sign * third * per_sd * per_sd * per_sd)  # a short tail is taken as normal
    if 2 * end_tie <= rows:  # rare values may lie on both sides of a tie, and hide their skew
        fourth = (rows * (rows + 1) - 6 * cases * controls) * fourths
        fourth += 3 * (cases - 1) * (controls - 1) * squares**2
        kurtosis = share * fourth / ((rows - 2) * (rows - 3)) * per_sd**4 - 3
        skew = math.sqrt(max(skew * skew, kurtosis))
    # U moves in steps of about the typical tie. Poisson's law allows for a step of `skew`.
    step = min(math.sqrt(max(0.0, rows * rows - 12 * squares / rows)), rows / 2)
    continuity = max(0.5 * per_sd, (step * per_sd - skew) / 2 - _HARMLESS_HALF_STEP)
    return sign * excess * per_sd - continuity, skew


@kernel
def _poisson_deviate(z: float, skew: float) -> float:
    """The normal deviate of P(X >= mean + z sd), where X is Poisson with mean 1 / skew^2.

    This is Barndorff-Nielsen's (1986) r + log(u / r) / r, with the u of a lattice.
    """
    rise = z * skew  # X / mean - 1
    if not rise > 1e-3:  # the formula's limit, where it would divide 0 by 0
        return z - skew / 3 - (z * rise / 6 if rise > 0 else 0.0)
    ratio = 1 + rise
    root = math.sqrt(2 * (ratio * math.log(ratio) - (ratio - 1))) / skew
    return root + math.log(z / (root * math.sqrt(ratio))) / root


@kernel
def _normal_pvalue(z: float, side: int) -> float:
    if side:
        return math.erfc(z / math.sqrt(2)) / 2
    return 1.0 if z <= 0 else math.erfc(z / math.sqrt(2))
