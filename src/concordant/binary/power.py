"""Sample sizes and power for two-sided tests."""

import math
from typing import Any, NamedTuple

from concordant.binary.roc_analysis import Roc
from concordant.inference.comparing import compare
from concordant.inference.intervals import normal_quantile, normal_tail
from concordant.inputs.errors import InputError
from concordant.inputs.options import number_between, positive_number
from concordant.storage import reduced


class SampleSize(NamedTuple):
    """How many cases and controls a study needs."""

    cases: int
    controls: int

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced(self, self._asdict())


def auc_sample_size(
    auc: float, *, power: float = 0.8, alpha: float = 0.05, controls_per_case: float = 1
) -> SampleSize:
    """The rows needed to tell an AUC from 0.5 (Obuchowski, Lieber and Wians 2004).

    Examples
    --------
    >>> auc_sample_size(0.8)
    SampleSize(cases=13, controls=13)
    """
    ratio = positive_number("controls_per_case", controls_per_case)
    null_sd, sd = _standard_deviations(auc, ratio)
    if auc == 0.5:
        raise InputError("`auc` must differ from 0.5, or no sample is large enough.")
    z_alpha, z_power = _quantiles(alpha, power)
    return _rounded_up(((z_alpha * null_sd + z_power * sd) / (auc - 0.5)) ** 2, ratio)


def auc_power(auc: float, cases: float, controls: float, *, alpha: float = 0.05) -> float:
    """The chance that a study of this size tells the AUC from 0.5.

    Examples
    --------
    >>> round(auc_power(0.8, 13, 13), 2)
    0.81
    """
    cases = number_between("cases", cases, 1, 1e18, closed=True)
    ratio = number_between("controls", controls, 1, 1e18, closed=True) / cases
    null_sd, sd = _standard_deviations(auc, ratio)
    z_alpha = -normal_quantile(number_between("alpha", alpha, 1e-300) / 2)
    return normal_tail((z_alpha * null_sd - abs(auc - 0.5) * math.sqrt(cases)) / sd)


def compare_sample_size(
    a: Roc, b: Roc, *, difference: float | None = None, power: float = 0.8, alpha: float = 0.05
) -> SampleSize:
    """The rows that DeLong's paired test needs, judging by two curves from one pilot sample.

    `difference` is the gap in AUC to detect, by default the pilot's own. The new study is taken
    to have the pilot's share of cases, and its weights and clusters.
    """
    if not (isinstance(a, Roc) and isinstance(b, Roc)):
        raise InputError("`a` and `b` must be results of `roc` on the same pilot rows.")
    pilot = compare(a, b, paired=True, method="wald")
    gap = (
        pilot.difference if difference is None else number_between("difference", difference, -1, 1)
    )
    if gap == 0 or pilot.se == 0:
        raise InputError(
            "No sample size follows from a `difference` of 0, or from scores that rank alike."
        )
    growth = sum(_quantiles(alpha, power)) * pilot.se / gap
    return _rounded_up(a.cases * growth * growth, a.controls / a.cases)


def _standard_deviations(auc: float, ratio: float) -> tuple[float, float]:
    # The paper's rounded constants are kept, as in pROC.
    c = 1.414 * normal_quantile(number_between("auc", auc))
    variance = 0.0099 * math.exp(-c * c / 2) * (5 * c * c + 8 + (c * c + 8) / ratio)
    return math.sqrt(0.0792 * (1 + 1 / ratio)), max(math.sqrt(variance), 1e-300)


def _quantiles(alpha: float, power: float) -> tuple[float, float]:
    alpha = number_between("alpha", alpha, 1e-300)
    return -normal_quantile(alpha / 2), normal_quantile(number_between("power", power, alpha, 1))


def _rounded_up(cases: float, ratio: float) -> SampleSize:
    if not math.isfinite(cases * ratio):
        raise InputError("The sample size is too large to state. Check the effect and the ratio.")
    return SampleSize(math.ceil(cases), math.ceil(cases * ratio))
