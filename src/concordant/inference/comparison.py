"""The difference between two estimates, with its test and interval."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from concordant.inference import intervals
from concordant.inference.display import Printed, p_equals, with_interval
from concordant.inputs.columns import Array
from concordant.inputs.options import Alternative, number_between
from concordant.storage import Stored, lazy

_NO_VARIATION = "Every row moves both estimates alike, so more data is needed."


class Side(NamedTuple):
    """What Newcombe's interval needs of one estimate."""

    estimate: float
    spread: float


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Stored, Printed):
    """`difference` is a - b. `covariance` is the 2 by 2 covariance of a and b."""

    difference: float
    se: float
    covariance: Array
    paired: bool
    method: str = "wald"
    alternative: Alternative = "two-sided"
    margin: float = 0.0
    df: float | None = None
    """Degrees of freedom, where the statistic follows Student's t rather than the normal law."""
    sides: tuple[Side, Side] | None = None

    def __post_init__(self) -> None:
        if self.sides is None:
            self.statistic  # noqa: B018  an undefined test is refused now, not when it is printed

    @lazy
    def statistic(self) -> float:
        gap = self.difference - self.margin
        if self.sides is None:
            return intervals.standardised(gap, self.se, _NO_VARIATION)
        if gap == 0:
            return 0.0
        from scipy.optimize import brentq

        def short_of_margin(z: float) -> float:
            return abs(gap) - self._reach(z)[gap < 0]

        bound = 1.0
        while short_of_margin(bound) > 0:
            bound *= 4
            if bound > 1e12:
                return math.copysign(math.inf, gap)
        return math.copysign(brentq(short_of_margin, 0, bound, xtol=1e-14, disp=False), gap)

    @property
    def pvalue(self) -> float:
        if self.df is None:
            return intervals.normal_pvalue(self.statistic, self.alternative)
        from scipy.special import stdtr

        upper, lower = stdtr(self.df, [-self.statistic, self.statistic]).tolist()
        return intervals.sided_pvalue(upper, lower, self.alternative)

    def ci(self, level: float = 0.95) -> tuple[float, float]:
        """The two-sided interval. A one-sided test at 2.5% agrees with one end of it at 95%."""
        z = intervals.critical_z(level)
        if self.df is not None:
            from scipy.special import stdtrit

            z = -float(stdtrit(self.df, (1 - number_between("level", level)) / 2))
        below, above = self._reach(z)
        return self.difference - below, self.difference + above

    def _reach(self, z: float) -> tuple[float, float]:
        """How far the interval extends below and above the difference."""
        if self.sides is None:
            return z * self.se, z * self.se
        (a, _), (b, _) = self.sides
        (a_low, a_high), (b_low, b_high) = (intervals.wilson(*side, z) for side in self.sides)
        return math.hypot(a - a_low, b_high - b), math.hypot(a_high - a, b - b_low)

    def to_dict(self, level: float = 0.95) -> dict[str, Any]:
        low, high = self.ci(level)
        values = {"difference": self.difference, "se": self.se, "low": low, "high": high}
        return values | {"statistic": self.statistic, "pvalue": self.pvalue}

    def _headline(self) -> str:
        return f"{with_interval(self.difference, *self.ci())}, {p_equals(self.pvalue)}"

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        law = "z" if self.df is None else f"t({self.df:.1f})"
        test = f"{'paired' if self.paired else 'unpaired'}, {self.method}, {self.alternative}"
        test += f", against {self.margin:g}" if self.margin else ""
        facts = [("Test", test), ("Statistic", f"{law} = {self.statistic:.3f}")]
        return f"Difference {self._headline()}", [*facts, ("Standard error", f"{self.se:.3g}")]


@dataclass(frozen=True, repr=False, eq=False)
class TimeComparison(Printed):
    """Two dynamic AUCs compared at each of `times`. Its numbers are arrays in that order."""

    times: Array
    by_time: tuple[Comparison, ...]

    def _each(self, name: str) -> Array:
        return np.array([getattr(comparison, name) for comparison in self.by_time])

    @property
    def difference(self) -> Array:
        return self._each("difference")

    @property
    def se(self) -> Array:
        return self._each("se")

    @property
    def statistic(self) -> Array:
        return self._each("statistic")

    @property
    def pvalue(self) -> Array:
        return self._each("pvalue")

    @property
    def covariance(self) -> Array:
        return self._each("covariance")

    def ci(self, level: float = 0.95) -> tuple[Array, Array]:
        low, high = np.array([comparison.ci(level) for comparison in self.by_time]).T
        return low, high

    def to_dict(self, level: float = 0.95) -> dict[str, list[Any]]:
        return by_key(self.times, [comparison.to_dict(level) for comparison in self.by_time])

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        lines = zip(self.times, self.by_time, strict=True)
        facts = [(f"At {time}", comparison._headline()) for time, comparison in lines]
        return "Difference in dynamic AUC", [*facts, self.by_time[0]._describe()[1][0]]


def by_key(times: Array, rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """One dict for each time, as one list for each key."""
    keys = dict.fromkeys(key for row in rows for key in row)
    plain = times.tolist() if times.dtype.kind in "biuf" else [str(time) for time in times]
    return {"times": plain} | {key: [row.get(key) for row in rows] for key in keys}
