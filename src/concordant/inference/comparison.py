"""The difference between two estimates, with its test and interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from concordant.inference import intervals
from concordant.inference.display import Printed, p_equals, with_interval
from concordant.inference.paired_score import null_error
from concordant.inference.precision import Share
from concordant.inputs.columns import Array
from concordant.inputs.options import Alternative
from concordant.storage import Stored, lazy

_NO_VARIATION = "Every row moves both estimates alike, so more data is needed."
_LARGEST_Z = 1e6


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Stored, Printed):
    """The difference a - b, with its test and interval. Made by `compare`.

    Attributes
    ----------
    difference, se : float
        a - b, and its standard error.
    covariance : ndarray of shape (2, 2)
        The covariance of a and b.
    paired, method, alternative, margin
        As they were asked for, or chosen by default.
    df : float or None
        Degrees of freedom, where `statistic` follows Student's t rather than the normal law.
    """

    difference: float
    se: float
    covariance: Array
    paired: bool
    method: str = "wald"
    alternative: Alternative = "two-sided"
    margin: float = 0.0
    df: float | None = None
    _shares: tuple[Share, Share] | None = None
    """Set for the score tests."""
    _span: float = 1.0
    """The difference that the shares 0 and 1 would make."""
    _divisor: float | None = None
    """What other tests divide by, if that is not `se`."""

    def __post_init__(self) -> None:
        if self._shares is None:
            self.statistic  # noqa: B018  an undefined test is refused now, not when it is printed

    @lazy
    def statistic(self) -> float:
        """The test's z or t, which is positive where `difference` exceeds `margin`."""
        gap = self.difference - self.margin
        if self._shares is None:
            return intervals.standardised(gap, self._divisor or self.se, _NO_VARIATION)
        if gap == 0:
            return 0.0
        if self.paired:
            return gap / self._span / self._null_error()(self.margin / self._span)
        bound = 1.0
        while self._reach(bound)[gap < 0] < abs(gap):
            if (bound := 4 * bound) > _LARGEST_Z:
                return math.copysign(math.inf, gap)
        z = intervals.crossing(lambda z: self._reach(z)[gap < 0] - abs(gap), bound)
        return math.copysign(z, gap)

    @property
    def pvalue(self) -> float:
        """The p-value against `margin`, in the direction of `alternative`."""
        return intervals.tail_pvalue(self.statistic, self.alternative, self.df)

    def ci(self, level: float = 0.95) -> tuple[float, float]:
        """Give the two-sided interval: the margins that the test would not reject.

        Parameters
        ----------
        level : float
            A one-sided test at 2.5% agrees with one end of the interval at 0.95.

        Returns
        -------
        low, high : float
        """
        below, above = self._reach(
            intervals.student(intervals.critical_z(level), self.df or math.inf)
        )
        return self.difference - below, self.difference + above

    def _null_error(self) -> Callable[[float], float]:
        """On the scale of shares."""
        assert self._shares is not None
        return null_error(*self._shares, self.se / self._span)

    def _reach(self, t: float) -> tuple[float, float]:
        """How far the interval extends below and above the difference."""
        if self._shares is None:
            return (t * (self._divisor or self.se),) * 2
        if self.paired:
            error, share = self._null_error(), self.difference / self._span
            below, above = (_paired_reach(error, share, t, side) for side in (-1, 1))
            return self._span * below, self._span * above
        a, b = self._shares  # Newcombe's combination of two intervals
        (a_low, a_high), (b_low, b_high) = a.limits(t), b.limits(t)
        return (
            self._span * math.hypot(a.value - a_low, b_high - b.value),
            self._span * math.hypot(a_high - a.value, b.value - b_low),
        )

    def to_dict(self, level: float = 0.95) -> dict[str, Any]:
        """Give plain values for JSON.

        Parameters
        ----------
        level : float
            As in `ci`.

        Returns
        -------
        dict
        """
        low, high = self.ci(level)
        values = {"difference": self.difference, "se": self.se, "low": low, "high": high}
        return values | {"statistic": self.statistic, "pvalue": self.pvalue}

    def _headline(self) -> str:
        return f"{with_interval(self.difference, *self.ci())}, {p_equals(self.pvalue)}"

    def _test(self) -> str:
        test = f"{'paired' if self.paired else 'unpaired'}, {self.method}, {self.alternative}"
        return test + (f", against {self.margin:g}" if self.margin else "")

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        return f"Difference {self._headline()}", [
            ("Test", self._test()),
            ("Statistic", intervals.stated(self.statistic, self.df)),
            ("Standard error", f"{self.se:.3g}"),
        ]


def _paired_reach(error: Callable[[float], float], difference: float, t: float, side: int) -> float:
    """How far a null can lie to one side of the difference before the test rejects it."""
    start = 1e-13  # at the difference itself the variance may be 0

    def excess(reach: float) -> float:
        return reach + start - t * error(difference + side * (reach + start))

    room = 1 - side * difference - start
    return start + intervals.crossing(excess, room) if room > 0 > excess(0) else 0.0
