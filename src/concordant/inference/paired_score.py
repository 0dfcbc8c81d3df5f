"""The paired score test: judge differences by the variance that they would have under the null.

Wald's test takes the variance at the estimates, where it is smallest just when chance has pushed
an estimate towards 0 or 1. Here the estimates are first moved to the null, keeping the correlation.
"""

import math

import numpy as np

from concordant.inference.intervals import ROUNDING
from concordant.inference.precision import Share
from concordant.inputs.columns import Array

_UNSEEN = 0.05
"""A gap from the null needs rows that the scores rank differently, though the sample may show none.

Such rows add this much variance for each unit of the gap, over the size.
"""


def null_variance(a: Share, b: Share, se: float, null: float) -> float:
    """The variance of a - b, whose standard error is `se`, if its true value were `null`."""
    first, second, difference = a.precision, b.precision, a.value - b.value
    gap = difference - null
    moved = a.value - gap * first.q / (first.q + second.q)
    moved = min(max(moved, 0, null), 1, 1 + null)
    x = math.sqrt(first.q * max(0, moved * (1 - moved)))
    y = math.sqrt(second.q * max(0, (moved - null) * (1 - moved + null)))
    apart = 1.0  # one minus the correlation, in a form that keeps its digits near 0
    if min(first.se, second.se) > ROUNDING:
        apart = max(0, se * se - (first.se - second.se) ** 2) / (2 * first.se * second.se)
    # The part of the null that the sample does not show takes whole rows, as in Tango's test.
    shown = max(0, difference if null > 0 else -difference)
    whole_rows = max(first.grain, second.grain) * max(0, abs(null) - shown)
    unseen = (_UNSEEN * abs(gap) + whole_rows) / min(first.size, second.size)
    return (x - y) ** 2 + 2 * apart * x * y + unseen


def null_covariance(shares: list[Share], covariance: Array) -> Array:
    """The covariance of several estimates if they had one true value."""
    values, q = np.array([(share.value, share.precision.q) for share in shares]).T
    common, errors = float(np.average(values, weights=1 / q)), np.sqrt(np.diag(covariance))
    scale = np.sqrt(q * common * (1 - common))
    ratio = scale / np.where(errors > ROUNDING, errors, np.inf)
    moved: Array = covariance * np.outer(ratio, ratio)
    size = min(share.precision.size for share in shares)
    np.fill_diagonal(moved, scale * scale + _UNSEEN * np.abs(values - common) / size)
    return moved
