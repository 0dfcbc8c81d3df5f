"""Intervals and tests for a share between 0 and 1, and the laws that they refer to."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist
from typing import Literal, TypeAlias, TypeVar

from concordant.inference.display import Printed, p_equals
from concordant.inputs.columns import Array
from concordant.inputs.errors import UndefinedError
from concordant.inputs.options import Alternative, number_between
from concordant.storage import Stored

Number = TypeVar("Number", float, Array)

IntervalMethod: TypeAlias = Literal["score", "wald", "logit"]
INTERVAL_METHODS = ("score", "wald", "logit")

ROUNDING = 1e-14
"""Weighted sums leave errors below this in a share, which must not pass for evidence."""

Z_95 = 1.959963984540054


@dataclass(frozen=True, repr=False)
class HypothesisTest(Stored, Printed):
    """A test of one estimate against a fixed value. Made by `Estimate.test`.

    Attributes
    ----------
    statistic, pvalue : float
        The statistic is positive where the estimate exceeds `null`.
    null, alternative, method
        As they were asked for.
    df : float or None
        Degrees of freedom, where the statistic follows Student's t rather than the normal law.
    """

    statistic: float
    pvalue: float
    null: float
    alternative: Alternative
    method: IntervalMethod
    df: float | None = None

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        test = f"{self.method}, {self.alternative}, against {self.null:g}"
        return f"{stated(self.statistic, self.df)}, {p_equals(self.pvalue)}", [("Test", test)]


def stated(statistic: float, df: float | None) -> str:
    return f"{'z' if df is None else f't({df:.1f})'} = {statistic:.3f}"


def finite_or_none(df: float) -> float | None:
    """Degrees of freedom as results show them."""
    return None if math.isinf(df) else df


def normal_quantile(chance: float) -> float:
    return NormalDist().inv_cdf(chance)


def normal_tail(z: float) -> float:
    """P(Z > z), accurate far into the tail."""
    return math.erfc(z / math.sqrt(2)) / 2


def critical_z(level: float) -> float:
    return -normal_quantile((1 - number_between("level", level)) / 2)


@lru_cache(maxsize=1024)
def student(z: float, df: float) -> float:
    """The value of Student's t that has the same tail as this positive z."""
    if math.isinf(df):
        return z
    from scipy.special import stdtrit

    return min(1e50, abs(float(stdtrit(df, max(normal_tail(z), 1e-300)))))


def sided_pvalue(upper: float, lower: float, alternative: Alternative) -> float:
    """The p-value from both tails' chances."""
    tails = {"greater": upper, "less": lower, "two-sided": 2 * min(upper, lower)}
    return min(1.0, tails[alternative])


def tail_pvalue(statistic: float, alternative: Alternative, df: float | None = None) -> float:
    """By the normal law, or by Student's t if there are degrees of freedom."""
    if df is None:
        return sided_pvalue(normal_tail(statistic), normal_tail(-statistic), alternative)
    from scipy.special import stdtr

    return sided_pvalue(float(stdtr(df, -statistic)), float(stdtr(df, statistic)), alternative)


def standardised(gap: float, se: float, remedy: str) -> float:
    """gap / se, where no gap is no evidence even if the se is 0."""
    if se > ROUNDING:
        return gap / se
    if abs(gap) <= 10 * ROUNDING:
        return 0.0
    raise UndefinedError(f"The test is undefined, because the standard error is 0. {remedy}")


def score_q(share: Number, se: Number, size: Number) -> Number:
    """One over the effective number of pairs. The added terms steady it when `size` is small."""
    q: Number = (se * se + 1 / (3 * size * size)) / (share * (1 - share) + 1 / (2 * size))
    return q


def wilson(share: Number, q: Number, z: float) -> tuple[Number, Number]:
    """Wilson's interval at the size 1 / q, in a form that cannot leave [0, 1]."""
    g = z * z * q + 1e-300
    h = g / 2 + (g * share * (1 - share) + g * g / 4) ** 0.5
    return share * share / (share + h), 1 - (1 - share) ** 2 / (1 - share + h)


def wald(share: float, se: float, z: float) -> tuple[float, float]:
    return max(0.0, share - z * se), min(1.0, share + z * se)


def logit_wald(share: float, se: float, z: float) -> tuple[float, float]:
    centre, half_width = logit(share), z * se / (share * (1 - share))
    return expit(centre - half_width), expit(centre + half_width)


def logit(share: float) -> float:
    if share in (0, 1):
        raise UndefinedError(
            f'The logit scale is undefined at an estimate of {share:g}. Use `method="score"`.'
        )
    return math.log(share / (1 - share))


def expit(value: float) -> float:
    return (1 + math.tanh(value / 2)) / 2


def crossing(excess: Callable[[float], float], most: float) -> float:
    """Where a function that is negative at 0 turns positive, or `most` if it does not by then.

    This is regula falsi with the Illinois step. Importing SciPy's root finders would take
    longer than most commands do.
    """
    low, high, at_low, at_high = 0.0, most, excess(0.0), excess(most)
    if at_high <= 0:
        return most
    for _ in range(200):
        middle = (low * at_high - high * at_low) / (at_high - at_low)
        at_middle = excess(middle)
        if (at_middle > 0) != (at_high > 0):
            low, at_low = high, at_high
        else:
            at_low /= 2
        high, at_high = middle, at_middle
        if at_middle == 0 or abs(high - low) <= 1e-13 * high:
            break
    return high
