"""`compare`: is one estimate higher than another?"""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypeVar, overload, runtime_checkable

import numpy as np

from concordant.inference.bootstrap import resample
from concordant.inference.comparison import Comparison, Side, TimeComparison
from concordant.inference.design import dot
from concordant.inference.estimate import Estimate, PairEstimate
from concordant.inference.intervals import ROUNDING
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError
from concordant.inputs.options import (
    Alternative,
    Seed,
    check_alternative,
    check_choice,
    check_flag,
    check_single,
    generator,
    number_between,
)
from concordant.pairs.runtime.threads import map_threads

Method: TypeAlias = Literal["wald", "score", "bootstrap"]
Result = TypeVar("Result", bound=Estimate)


@runtime_checkable
class OverTime(Protocol):
    """An estimate at each of several times."""

    @property
    def times(self) -> Array: ...

    @property
    def by_time(self) -> Sequence[PairEstimate]: ...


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
    paired : bool
        Whether both come from the same rows, which is then checked.
    method : {"wald", "score", "bootstrap"}, optional
        Paired results use "wald", DeLong's test. Unpaired ones use "score" by default, or "wald"
        as in pROC.
    margin : float
        The difference under the null. Non-inferiority by 0.02 is
        ``margin=-0.02, alternative="greater"``.
    statistic : callable, optional
        Compare this function of each result instead, by `n_resamples` bootstrap resamples.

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
    check_choice("method", method, (None, "wald", "score", "bootstrap"))
    by_bootstrap = statistic is not None or method == "bootstrap"
    if by_bootstrap and method not in (None, "bootstrap"):
        raise InputError(
            "`statistic` is compared by bootstrap, so `method` cannot be {method}.",
            method=repr(method),
        )
    if not by_bootstrap and (rng is not None or n_resamples != 2000):
        raise InputError('`n_resamples` and `rng` need `statistic` or `method="bootstrap"`.')
    if paired and method == "score":
        raise InputError('`method="score"` is for unpaired results. Paired ones use "wald".')
    widest = 1 if statistic is None else math.inf
    margin = number_between("margin", margin, -widest, widest)
    if isinstance(a, OverTime) and isinstance(b, OverTime):
        if by_bootstrap:
            raise InputError("Dynamic AUCs cannot be compared by `statistic` or the bootstrap.")
        if not np.array_equal(a.times, b.times):
            raise InputError("The results' `times` differ. Give both the same times, in one order.")
        by_time = zip(a.by_time, b.by_time, strict=True)
        options: dict[str, Any] = {"method": method, "alternative": alternative, "margin": margin}
        return TimeComparison(
            a.times, tuple(compare(*ab, paired=paired, **options) for ab in by_time)
        )
    check_comparable([a, b], paired)
    if by_bootstrap:
        difference, covariance, se = _bootstrapped(a, b, paired, statistic, n_resamples, rng)
        return Comparison(difference, se, covariance, paired, "bootstrap", alternative, margin)
    if not paired:
        return compare_unpaired(a, b, method or "score", alternative, margin)
    first, second = paired_terms([a, b])
    shared = dot(first, second)
    covariance = np.array([[dot(first, first), shared], [shared, dot(second, second)]])
    gap = first - second  # subtracting variances instead would lose a small difference
    return compare_paired(a, b, math.sqrt(dot(gap, gap)), covariance, alternative, margin)


def paired_terms(results: Sequence[Any]) -> list[Array]:
    """Each result's variance terms. Ranking rows is mostly serial, so results go side by side."""

    def measure(result: PairEstimate) -> Array:
        terms = result._terms()
        result.estimate  # noqa: B018  from the ranks just made, and on this thread
        return terms

    return map_threads(measure, results, results[0].design.size)


def compare_paired(
    a: Estimate,
    b: Estimate,
    se: float,
    covariance: Array,
    alternative: Alternative = "two-sided",
    margin: float = 0,
) -> Comparison:
    difference = a.estimate - b.estimate
    if se <= ROUNDING and abs(difference) <= 10 * ROUNDING:
        difference = se = 0.0
    return Comparison(difference, se, covariance, True, "wald", alternative, margin)


def compare_unpaired(
    a: Estimate,
    b: Estimate,
    method: str = "score",
    alternative: Alternative = "two-sided",
    margin: float = 0,
) -> Comparison:
    variances = a.se**2, b.se**2
    sides = df = None
    if method == "score":
        sides = Side(a.estimate, a.spread), Side(b.estimate, b.spread)
    elif a.se_method == b.se_method == "DeLong" and sum(variances) > ROUNDING**2:
        df = sum(variances) ** 2 / (variances[0] ** 2 / (a.n - 1) + variances[1] ** 2 / (b.n - 1))
    return Comparison(
        a.estimate - b.estimate,
        math.sqrt(sum(variances)),
        np.diag(variances),
        False,
        method,
        alternative,
        margin,
        df,
        sides,
    )


def check_comparable(results: Sequence[Any], paired: bool) -> None:
    first = results[0]
    for result in results:
        if not isinstance(result, Estimate):
            raise InputError(
                f"Only results of one kind can be compared, such as two from `roc` or two from "
                f"`concordance`, not a {type(result).__name__}."
            )
        if result.measure != first.measure:
            raise InputError(
                f"Results of different kinds cannot be mixed: one is {type(first).__name__} and "
                f"one {type(result).__name__}. Compute both with the same function."
            )
        if paired and not isinstance(result, PairEstimate):
            raise InputError(f"A {type(result).__name__} cannot be compared with `paired=True`.")
        if paired and result is not first:
            first._check_paired(result)


def _bootstrapped(
    a: Any,
    b: Any,
    paired: bool,
    statistic: Callable[[Any], float] | None,
    resamples: int,
    rng: Seed,
) -> tuple[float, Array, float]:
    if not (isinstance(a, PairEstimate) and isinstance(b, PairEstimate)):
        raise InputError(f"A {type(a).__name__} cannot be compared by bootstrap.")
    if paired:
        design = a._resampling_design()
        measures = a._measure_resamples(statistic), b._measure_resamples(statistic)

        def measure_both(drawn: Array) -> Array:
            return np.column_stack([measure(drawn) for measure in measures])

        samples = resample(design, measure_both, resamples, rng, threads=statistic is None).T
        covariance = np.cov(samples)
        se = float(np.std(samples[0] - samples[1], ddof=1))
    else:
        stream = generator(rng)
        errors = [
            side.bootstrap(statistic, n_resamples=resamples, rng=stream).se for side in (a, b)
        ]
        covariance, se = np.diag(np.square(errors)), math.hypot(*errors)
    values = [side.estimate if statistic is None else float(statistic(side)) for side in (a, b)]
    return values[0] - values[1], covariance, se
