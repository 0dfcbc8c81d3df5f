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
    """How many cases and controls a study needs.

    Attributes
    ----------
    cases, controls : int
        Each is rounded up.
    """

    cases: int
    controls: int

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced(self, self._asdict())


def auc_sample_size(
    auc: float, *, power: float = 0.8, alpha: float = 0.05, controls_per_case: float = 1
) -> SampleSize:
    """Give the cases and controls that a two-sided test needs to tell an AUC from 0.5.

    The variance is that of scores which are normal in each class.

    Parameters
    ----------
    auc : float
        The true AUC, on either side of 0.5.
    power : float
        The chance of finding it.
    alpha : float
        The level of the test.
    controls_per_case : float
        How many controls the study has for each case.

    Returns
    -------
    SampleSize
        `cases` and `controls`, each rounded up.

    References
    ----------
    Obuchowski, Lieber and Wians (2004). ROC curves in clinical chemistry: uses, misuses, and
    possible solutions. Clinical Chemistry 50, 1118-1125.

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
    """Give the chance that a two-sided test in a study of this size tells the AUC from 0.5.

    Parameters
    ----------
    auc : float
        The true AUC, on either side of 0.5.
    cases, controls : float
        The size of the study.
    alpha : float
        The level of the test.

    Returns
    -------
    float
        The power, by the formula of `auc_sample_size`.

    References
    ----------
    Obuchowski, Lieber and Wians (2004). ROC curves in clinical chemistry: uses, misuses, and
    possible solutions. Clinical Chemistry 50, 1118-1125.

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
    """Give the rows that DeLong's paired test needs, judging by two curves from one pilot.

    The new study is taken to have the pilot's share of cases, and its weights and clusters.

    Parameters
    ----------
    a, b : Roc
        Two scores on the same pilot rows.
    difference : float, optional
        The gap in AUC to detect. By default the pilot's own.
    power : float
        The chance of detecting it.
    alpha : float
        The level of the two-sided test.

    Returns
    -------
    SampleSize
        `cases` and `controls`, each rounded up.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated
    receiver operating characteristic curves: a nonparametric approach. Biometrics 44, 837-845.

    Examples
    --------
    >>> import concordant as cd
    >>> ill = [0, 0, 0, 0, 1, 1, 1, 1]
    >>> new, old = cd.roc(ill, [1, 2, 3, 5, 4, 6, 7, 8]), cd.roc(ill, [1, 2, 5, 6, 3, 4, 7, 8])
    >>> compare_sample_size(new, old, difference=0.1)
    SampleSize(cases=90, controls=90)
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
