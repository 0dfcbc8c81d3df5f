"""The paired score test: judge differences by the variance that they would have under the null.

Wald's test takes the variance at the estimates, where it is smallest just when chance has pushed
an estimate towards 0 or 1. Here the estimates are first moved to the null, keeping the correlation.
"""

import math
from collections.abc import Callable

import numpy as np

from concordant.inference.intervals import ROUNDING
from concordant.inference.precision import Share
from concordant.inputs.columns import Array

_UNSEEN = 0.05
"""A gap from the null needs rows that the scores rank differently, though the sample may show none.

Such rows add this much variance for each unit of the gap, over the size.
"""


def null_error(a: Share, b: Share, se: float) -> Callable[[float], float]:
    """The error of a - b, whose own is `se`, as a function of its true value."""
    first, second, value, difference = a.precision, b.precision, a.value, a.value - b.value
    q_a, q_b, size = first.q, second.q, min(first.size, second.size)
    grain, part = max(first.grain, second.grain), q_a / (q_a + q_b)
    apart = 1.0  # one minus the correlation, in a form that keeps its digits near 0
    if min(first.se, second.se) > ROUNDING:
        apart = max(0, se * se - (first.se - second.se) ** 2) / (2 * first.se * second.se)

    def error(null: float) -> float:
        gap = difference - null
        least, most = (null, 1.0) if null > 0 else (0.0, 1 + null)
        moved = value - gap * part
        moved = least if moved < least else most if moved > most else moved
        x = math.sqrt(abs(q_a * moved * (1 - moved)))
        y = math.sqrt(abs(q_b * (moved - null) * (1 - moved + null)))
        unseen = _UNSEEN * abs(gap)
        if grain:  # what the sample does not show of the null takes whole rows, as in Tango's test
            unseen += grain * max(0, abs(null) - max(0, difference if null > 0 else -difference))
        return math.sqrt((x - y) ** 2 + 2 * apart * x * y + unseen / size) + 1e-300

    return error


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
