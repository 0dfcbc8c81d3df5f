"""`compare`: is one estimate higher than another?"""

import math
from collections.abc import Callable
from typing import Any, Literal, TypeAlias, TypeVar, overload

import numpy as np

from concordant.inference.comparing_resampled import compare_resampled
from concordant.inference.comparison import Comparison
from concordant.inference.estimate import Estimate
from concordant.inference.intervals import ROUNDING, finite_or_none
from concordant.inference.joint import Joint, check_comparable
from concordant.inference.over_time import OverTime, TimeComparison, at_each_time
from concordant.inputs.errors import InputError
from concordant.inputs.options import (
    Alternative,
    Seed,
    check_alternative,
    check_choice,
    check_flag,
    check_single,
    number_between,
)

Method: TypeAlias = Literal["score", "wald", "bootstrap"]
Result = TypeVar("Result", bound=Estimate)


@overload
def compare(
    a: Result,
    b: Result,
    *,
    paired: bool,
    method: Method | None = None,
    alternative: Alternative = "two-sided",
    margin: float = 0,
    statistic: Callable[[Result], float] | None = None,
    n_resamples: int = 2000,
    rng: Seed = None,
) -> Comparison: ...


@overload
def compare(
    a: OverTime,
    b: OverTime,
    *,
    paired: bool,
    method: Method | None = None,
    alternative: Alternative = "two-sided",
    margin: float = 0,
) -> TimeComparison: ...


def compare(
    a: Any,
    b: Any,
    *,
    paired: bool,
    method: Method | None = None,
    alternative: Alternative = "two-sided",
    margin: float = 0,
    statistic: Callable[[Any], float] | None = None,
    n_resamples: int = 2000,
    rng: Seed = None,
) -> Comparison | TimeComparison:
    """Test the difference a - b between two results of one kind.

    Parameters
    ----------
    a, b : Estimate or DynamicAuc
        Such as two results of `roc`, or two of `Roc.estimate_partial_auc`.
    paired : bool
        Whether both come from the same rows, which is then checked.
    method : {"score", "wald", "bootstrap"}, optional
        "score", the default, holds its level in small samples too. "wald" is DeLong's test as in
        pROC, and R's z test for C-indexes. "bootstrap" takes the errors from resamples.
    alternative : {"two-sided", "greater", "less"}
        "greater" means that a - b exceeds `margin`.
    margin : float
        The difference under the null. Non-inferiority by 0.02 is
        ``margin=-0.02, alternative="greater"``.
    statistic : callable, optional
        Compare this function of each result instead, by bootstrap. With ``method="wald"`` it is
        pROC's bootstrap test, which keeps the classes' sizes and uses the normal law.
    n_resamples : int
        How many resamples to draw.
    rng : int or Generator, optional
        The seed of those resamples.

    Returns
    -------
    Comparison, or TimeComparison for dynamic AUCs

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44, 837-845.
    Newcombe (1998), Statistics in Medicine 17, 873-890.
    The paired score test is this package's own, and the manual's Methods page defines it.

    Examples
    --------
    >>> import concordant as cd
    >>> y = [0, 0, 0, 0, 1, 1, 1, 1]
    >>> a, b = cd.roc(y, [1, 2, 6, 3, 5, 4, 8, 7]), cd.roc(y, [5, 7, 2, 8, 1, 3, 6, 4])
    >>> cd.compare(a, b, paired=True).difference
    0.625
    """
    check_flag("paired", paired)
    check_alternative(alternative)
    check_single("n_resamples", n_resamples)
    check_choice("method", method, (None, "score", "wald", "bootstrap"))
    by_bootstrap = statistic is not None or method == "bootstrap"
    if by_bootstrap and method == "score":
        raise InputError('`statistic` is compared by bootstrap, so `method` cannot be "score".')
    if not by_bootstrap and (rng is not None or n_resamples != 2000):
        raise InputError('`n_resamples` and `rng` need `statistic` or `method="bootstrap"`.')
    if not isinstance(a, Estimate) and isinstance(a, OverTime) and isinstance(b, OverTime):
        if by_bootstrap:
            raise InputError("Dynamic AUCs cannot be compared by `statistic` or the bootstrap.")
        options: dict[str, Any] = {"method": method, "alternative": alternative, "margin": margin}
        by_time = (compare(x, y, paired=paired, **options) for x, y in at_each_time([a, b]))
        return TimeComparison(a.times, tuple(by_time))
    check_comparable([a, b], paired)
    widest = a._measure.span if statistic is None else math.inf
    margin = number_between("margin", margin, -widest, widest)
    if by_bootstrap:
        test = (paired, method == "wald", alternative, margin)
        return compare_resampled(a, b, statistic, n_resamples, rng, *test)
    if not paired:
        return compare_unpaired(a, b, method or "score", alternative, margin)
    se = Joint([a, b]).difference_se(0, 1)
    return compare_paired(a, b, se, method or "score", alternative, margin)


def compare_paired(
    a: Estimate,
    b: Estimate,
    se: float,
    method: str = "score",
    alternative: Alternative = "two-sided",
    margin: float = 0,
) -> Comparison:
    """From the standard error of a - b, however that was found."""
    difference, shared = a.estimate - b.estimate, (a.se**2 + b.se**2 - se * se) / 2
    if se <= ROUNDING and abs(difference) <= 10 * ROUNDING:
        difference = se = 0.0
    covariance = np.array([[a.se**2, shared], [shared, b.se**2]])
    if method == "wald":
        return Comparison(difference, se, covariance, True, method, alternative, margin)
    df = finite_or_none(min(a._precision.test_df, b._precision.test_df))
    scored = (a._share, b._share), a._measure.span
    return Comparison(difference, se, covariance, True, method, alternative, margin, df, *scored)


def compare_unpaired(
    a: Estimate,
    b: Estimate,
    method: str = "score",
    alternative: Alternative = "two-sided",
    margin: float = 0,
) -> Comparison:
    variances = a.se**2, b.se**2
    shares, df = (a._share, b._share) if method == "score" else None, None
    if method == "wald" and sum(variances) > ROUNDING**2:
        doubt = a.se**4 / a._evidence.welch_df() + b.se**4 / b._evidence.welch_df()
        df = sum(variances) ** 2 / doubt if doubt else None
    return Comparison(
        a.estimate - b.estimate,
        math.sqrt(sum(variances)),
        np.diag(variances),
        False,
        method,
        alternative,
        margin,
        df,
        shares,
        a._measure.span,
    )
