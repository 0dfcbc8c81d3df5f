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

_HARMLESS_HALF_STEP = 0.25
"""In standard deviations. A finer lattice cannot double a tail, so correcting it wastes power."""


@kernel
def rank_powers(ties: Floats, rows: float) -> tuple[float, float, float, float]:
    """`squares`, `cubes`, `fourths` and `end_tie`, from the rows at each ascending score."""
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
    cases: float,
    controls: float,
    excess: float,
    powers: tuple[float, float, float, float],
    side: int,
    corrected: bool,
) -> float:
    """The p-value of U = `excess` + its mean, by the normal law or `corrected` for skew.

    `powers` are as `rank_powers` gives them; `end_tie` is the larger of the lowest and the highest
    tie. `side` is one of `SIDES`.
    """
    squares, cubes, fourths, end_tie = powers
    if squares <= 0:
        return 1.0
    rows = cases + controls
    share = cases * controls / (rows * (rows - 1))
    per_sd = 1 / math.sqrt(share * squares)
    # Mirror the ranks if need be, so that the tail wanted is the upper one.
    sign = side if side else math.copysign(1.0, excess)
    z = (sign * excess - 0.5) * per_sd
    if corrected and rows > 3:
        skew = max(0.0, sign * share * (controls - cases) / (rows - 2) * cubes * per_sd**3)
        if 2 * end_tie <= rows:  # rare values may lie on both sides of a tie, and hide their skew
            fourth = (rows * (rows + 1) - 6 * cases * controls) * fourths
            fourth += 3 * (cases - 1) * (controls - 1) * squares**2
            kurtosis = share * fourth / ((rows - 2) * (rows - 3)) * per_sd**4 - 3
            skew = math.sqrt(max(skew * skew, kurtosis))
        # U moves in steps of about the typical tie. Poisson's law allows for a step of `skew`.
        step = min(math.sqrt(max(0.0, rows * rows - 12 * squares / rows)), rows / 2)
        overlooked = (step * per_sd - skew) / 2 - _HARMLESS_HALF_STEP
        z = min(z, sign * excess * per_sd - overlooked)
        z = _poisson_deviate(z, skew) if z > 0 or side else z
    if side:
        return math.erfc(z / math.sqrt(2)) / 2
    return math.erfc(z / math.sqrt(2)) if z > 0 else 1.0


@kernel
def _poisson_deviate(z: float, skew: float) -> float:
    """The normal deviate of P(X >= mean + z sd), where X is Poisson with mean 1 / skew^2.

    This is the saddlepoint formula r + log(u / r) / r, in its form for a lattice.
    """
    rise = z * skew  # X / mean - 1
    if rise < 1e-4:  # the formula's limit, where it would divide 0 by 0
        return z - skew / 3 - z * max(rise, 0.0) / 6
    root = math.sqrt(2 * ((1 + rise) * math.log1p(rise) - rise)) / skew
    return root + math.log(z / (root * math.sqrt(1 + rise))) / root


@kernel
def cell_pvalues(cells: NDArray[np.void], side: int, corrected: bool) -> Floats:
    """The p-value of each of a block's `CELL` records, or NaN where a class is empty."""
    pvalues = np.empty(cells.shape)
    for column in range(cells.shape[0]):
        for group in range(cells.shape[1]):
            cell = cells[column, group]
            cases, controls = cell["cases"], cell["controls"]
            end_tie = max(cell["lowest_tie"], cell["highest_tie"])
            powers = cell["squares"], cell["cubes"], cell["fourths"], end_tie
            excess = cell["won"] - cases * controls / 2
            pvalue = rank_sum_pvalue(cases, controls, excess, powers, side, corrected)
            pvalues[column, group] = pvalue if cases * controls else np.nan
    return pvalues
