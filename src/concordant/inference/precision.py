"""All that an interval or a test needs to know of an estimate's uncertainty."""

import math
from typing import NamedTuple

from concordant.inference.intervals import Z_95, student, wilson

_EDGE = 1e-12


class Precision(NamedTuple):
    """Of a share between 0 and 1. `Sampling.precision` makes one from a variance."""

    se: float
    q: float
    """The share's variance would be q t (1 - t) if its true value were t."""
    size: float
    """The effective size of the smaller side of the pairs."""
    df: float = math.inf
    """Degrees of freedom for the score interval, which are finite where units are few."""
    test_df: float = math.inf
    """Degrees of freedom for a paired test."""
    lean: tuple[float, float] = (1.0, 1.0)
    """Factors of `q` below and above the estimate, for one that is biased or skewed."""
    grain: float = 0.0
    """How far one row can move the share, times `size`: 1 for a plain count of rows."""

    def limits(self, share: float, z: float) -> tuple[float, float]:
        """The score interval whose level is that of the normal deviate z."""
        t, (below, above) = student(z, self.df), self.lean
        return wilson(share, self.q * below, t)[0], wilson(share, self.q * above, t)[1]

    def statistic(self, share: float, null: float) -> float:
        """The t at which one of `limits` reaches the null."""
        q = self.q * self.lean[null > share]
        return (share - null) / math.sqrt(q) / math.sqrt(null * (1 - null))

    def reaching(self, share: float, low: float, high: float) -> "Precision":
        """Leaning so that the 95% interval has these limits."""
        t = student(Z_95, self.df)
        below, above = (
            (share - end) ** 2 / (t * t * self.q * max(end * (1 - end), _EDGE)) or 1.0
            for end in (low, high)
        )
        return self._replace(lean=(below, above))


class Share(NamedTuple):
    """An estimate on the scale from 0 to 1, as comparisons take it."""

    value: float
    precision: Precision

    def limits(self, z: float) -> tuple[float, float]:
        return self.precision.limits(self.value, z)
