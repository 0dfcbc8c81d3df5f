"""Intervals and tests for a share between 0 and 1."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, TypeAlias, TypeVar

from concordant.inference.display import Printed, p_equals
from concordant.inputs.columns import Array
from concordant.inputs.errors import UndefinedError
from concordant.inputs.options import Alternative, number_between

Number = TypeVar("Number", float, Array)

IntervalMethod: TypeAlias = Literal["score", "wald", "logit"]
INTERVAL_METHODS = ("score", "wald", "logit")

ROUNDING = 1e-14
"""Weighted sums leave errors below this in a share, which must not pass for evidence."""


@dataclass(frozen=True, repr=False)
class HypothesisTest(Printed):
    """A test of one estimate against a fixed value."""

    statistic: float
    pvalue: float
    null: float
    alternative: Alternative
    method: IntervalMethod

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        test = f"{self.method}, {self.alternative}, against {self.null:g}"
        return f"z = {self.statistic:.3f}, {p_equals(self.pvalue)}", [("Test", test)]


def normal_quantile(chance: float) -> float:
    return NormalDist().inv_cdf(chance)


def normal_tail(z: float) -> float:
    """P(Z > z), accurate far into the tail."""
    return math.erfc(z / math.sqrt(2)) / 2


def critical_z(level: float) -> float:
    return -normal_quantile((1 - number_between("level", level)) / 2)


def sided_pvalue(upper: float, lower: float, alternative: Alternative) -> float:
    """The p-value from both tails' chances."""
    tails = {"greater": upper, "less": lower, "two-sided": 2 * min(upper, lower)}
    return min(1.0, tails[alternative])


def normal_pvalue(z: float, alternative: Alternative) -> float:
    return sided_pvalue(normal_tail(z), normal_tail(-z), alternative)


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
    low, high = ((1 + math.tanh((centre + side * half_width) / 2)) / 2 for side in (-1, 1))
    return low, high


def logit(share: float) -> float:
    if share in (0, 1):
        raise UndefinedError(
            f'The logit scale is undefined at an estimate of {share:g}. Use `method="score"`.'
        )
    return math.log(share / (1 - share))
