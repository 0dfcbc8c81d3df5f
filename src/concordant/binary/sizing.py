"""The precision of statistics that rest on a few of the rows, where the plain one is too sure.

The constants were found by simulation, and every term fades as those rows grow in number.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

from concordant.inference.intervals import score_q
from concordant.inference.precision import Precision
from concordant.inference.sampling import Sampling

Variances: TypeAlias = tuple[float, float]
"""The variance, and what it would be without clusters."""


def average_precision(sampling: Sampling, share: float, variances: Variances) -> Precision:
    """It errs high with few cases. One case can move it the less, the commoner cases are."""
    controls, cases = sampling.sizes(*variances)
    few = min(controls, cases)
    size = few * (1 + cases / (controls + cases) * few / (few + 50))
    precision = sampling.precision(share, *variances, size=size)
    precision = precision._replace(test_df=min(precision.test_df, max(1, few / 2)))
    units = min(side.clusters or side.rows for side in sampling.sides)
    return _lowered(precision, score_q(share, precision.se, min(few, 0.9 * units) / 2))


def partial_area(
    sampling: Sampling, share: float, variances: Variances, fixed: int, low: float, *_: float
) -> Precision:
    """It hangs on the `fixed` class's most extreme rows, and errs high if those are few."""
    sizes = sampling.sizes(*variances)
    rows = max(sizes[fixed] * (1 - low), 0.5)
    size = min(*sizes, rows * sizes[fixed] / 30 / max(share, 1e-3))
    precision = sampling.precision(share, *variances, size=size)
    below = precision.q + 1.6 / rows**2 + 0.14 * math.sqrt(low) / rows
    precision = precision._replace(
        q=precision.q + 0.7 / rows**3, test_df=min(precision.test_df, 4 * rows + 1)
    )
    above = score_q(share, precision.se, min(sizes)) / precision.q
    return _lowered(precision._replace(lean=(precision.lean[0], precision.lean[1] * above)), below)


def rate_at_rate(
    sampling: Sampling, share: float, variances: Variances, fixed: int, rate: float, *_: float
) -> Precision:
    """For comparisons. With few rows beyond the cut-off, the curve's slope there is a guess."""
    sizes = sampling.sizes(*variances)
    rows = max(sizes[fixed] * (1 - rate), 0.5)
    precision = sampling.precision(share, *variances, size=min(*sizes, 10 * rows))
    return precision._replace(q=precision.q + 0.1 / rows**3)


def _lowered(precision: Precision, q: float) -> Precision:
    """With this q below the estimate."""
    below, above = precision.lean
    return precision._replace(lean=(below * q / precision.q, above))


SIZINGS: dict[str, Callable[..., Precision]] = {
    "average_precision": average_precision,
    "partial_area": partial_area,
    "rate_at_rate": rate_at_rate,
}
