"""What every estimate offers: an interval, a test and a printed form."""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from concordant.inference import intervals
from concordant.inference.bootstrap import Bootstrap, resample
from concordant.inference.design import Design
from concordant.inference.display import Printed, with_interval
from concordant.inference.intervals import INTERVAL_METHODS, HypothesisTest, IntervalMethod
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError, UndefinedError
from concordant.inputs.options import (
    Alternative,
    Seed,
    check_alternative,
    check_choice,
    number_between,
)
from concordant.pairs.counts import PairCounts
from concordant.storage import Stored, frozen, lazy


class Estimate(Stored, Printed):
    """A share of pairs ranked in the right order, with its uncertainty."""

    measure = "AUC"
    se_method: str
    n: int
    """Rows used."""
    dropped: int
    """Rows left out for a missing value."""

    @abstractmethod
    def _estimate(self) -> float: ...

    @abstractmethod
    def _se(self) -> float: ...

    @abstractmethod
    def _size(self) -> float:
        """The effective size of the smaller side of the pairs."""

    @abstractmethod
    def _facts(self) -> list[tuple[str, str]]: ...

    @lazy
    def estimate(self) -> float:
        return self._estimate()

    @lazy
    def se(self) -> float:
        """The standard error. Raises where it is undefined."""
        return self._se()

    @lazy
    def spread(self) -> float:
        """One over the sample size at which Wilson's interval is the score interval."""
        return intervals.score_q(self.estimate, self.se, self._size())

    @property
    def somers_d(self) -> float:
        return 2 * self.estimate - 1

    def ci(self, level: float = 0.95, method: IntervalMethod = "score") -> tuple[float, float]:
        """The confidence interval. "score" holds its level in small samples; "wald" is pROC's."""
        check_choice("method", method, INTERVAL_METHODS)
        z = intervals.critical_z(level)
        if method == "score":
            return intervals.wilson(self.estimate, self.spread, z)
        limits = intervals.wald if method == "wald" else intervals.logit_wald
        return limits(self.estimate, self.se, z)

    def test(
        self,
        null: float = 0.5,
        alternative: Alternative = "two-sided",
        method: IntervalMethod = "score",
    ) -> HypothesisTest:
        """Test against a fixed value. It rejects just where `ci` of that method leaves it out."""
        check_choice("method", method, INTERVAL_METHODS)
        check_alternative(alternative)
        null, share = number_between("null", null), self.estimate
        if method == "score":
            z = (share - null) / math.sqrt(self.spread) / math.sqrt(null * (1 - null))
        else:
            gap = share - null
            if method == "logit":
                gap = (intervals.logit(share) - intervals.logit(null)) * share * (1 - share)
            z = intervals.standardised(gap, self.se, 'Use `method="score"`.')
        return HypothesisTest(z, intervals.normal_pvalue(z, alternative), null, alternative, method)

    def to_dict(self, level: float = 0.95, method: IntervalMethod = "score") -> dict[str, Any]:
        """Plain values for JSON. If there is no interval its numbers are None, with a `reason`."""
        values: dict[str, Any] = {"estimate": self.estimate, "se": None, "low": None, "high": None}
        values |= {"n": self.n, "dropped": self.dropped, "se_method": self.se_method}
        try:
            values["se"] = self.se
            values["low"], values["high"] = self.ci(level, method)
        except UndefinedError as error:
            values["reason"] = str(error)
        return values

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        try:
            headline = with_interval(self.estimate, *self.ci())
            method = f"score interval; {self.se_method} standard error {self.se:.3g}"
        except UndefinedError as error:
            headline, method = f"{self.estimate:.3f} (no interval)", str(error)
        return f"{self.measure} {headline}", [("Method", method), *self._facts()]


class PairEstimate(Estimate):
    """An estimate from one count of pairs. It keeps its rows, unless they came in as a stream."""

    _design: Design | None

    @abstractmethod
    def _pairs(self) -> PairCounts: ...

    def _influence(self) -> Array:
        """The influence of one copy of each kept row."""
        raise _no_rows()

    def _resampled(self, drawn: Array) -> Self:
        """The result with each unit taken `drawn` times. Raises UndefinedError if there is none."""
        raise _no_rows()

    def _resampled_estimates(self, drawn: Array) -> Array:
        """The estimate for each row of `drawn`, or NaN where there is none."""
        return self._resampled_values(lambda result: result.estimate, drawn)

    def _resampled_values(self, measure: Callable[[Self], Any], drawn: Array, *shape: int) -> Array:
        values = np.full((len(drawn), *shape), np.nan)
        for position, times in enumerate(drawn):
            try:
                result = self._resampled(times)
            except UndefinedError:
                continue
            values[position] = measure(result)
        return values

    def _measure_resamples(
        self, statistic: Callable[[Self], float] | None
    ) -> Callable[[Array], Array]:
        self._check_resampling()
        if statistic is None:
            return self._resampled_estimates
        checked = partial(checked_statistic, statistic)
        checked(self)
        return partial(self._resampled_values, checked)

    def _resampling_design(self) -> Design:
        return self.design

    def _check_resampling(self) -> None:
        self.spread  # noqa: B018  too few rows for an interval are too few to resample

    def _terms(self) -> Array:
        return self.design.terms(self._influence())

    def _check_paired(self, other: Self) -> None:
        self.design.check_paired(other.design)

    @property
    def design(self) -> Design:
        if self._design is None:
            raise _no_rows()
        return self._design

    @lazy
    def pairs(self) -> PairCounts:
        return self._pairs()

    @lazy
    def influence(self) -> Array:
        """Each row's pull on the estimate, in the caller's order; 0 for a row left out.

        With `counts` it is the pull of one copy of the row.
        """
        return frozen(self.design.rows.spread(self._influence()))

    def bootstrap(
        self,
        statistic: Callable[[Self], float] | None = None,
        *,
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Bootstrap:
        """Resample the rows within each class, or whole clusters if there are clusters.

        Parameters
        ----------
        statistic : callable, optional
            Maps a resampled result to a float. The default is the estimate itself.
        rng : int or Generator, optional
            One seed gives one answer, on any number of threads.
        """
        design, measure = self._resampling_design(), self._measure_resamples(statistic)
        samples = resample(design, measure, n_resamples, rng, threads=statistic is None)
        return Bootstrap(self.estimate if statistic is None else float(statistic(self)), samples)

    def to_dict(self, level: float = 0.95, method: IntervalMethod = "score") -> dict[str, Any]:
        return super().to_dict(level, method) | {"pairs": self.pairs.to_dict()}


def checked_statistic(statistic: Callable[[Any], float], result: PairEstimate) -> float:
    if not callable(statistic):
        raise InputError(
            "`statistic` must be a function of a result, such as lambda r: r.estimate."
        )
    value = statistic(result)
    if not (isinstance(value, int | float | np.integer | np.floating) and math.isfinite(value)):
        raise InputError(
            "`statistic` must give one finite number, but gave {value:.80}.", value=repr(value)
        )
    return float(value)


def _no_rows() -> InputError:
    return InputError(
        "This result comes from a stream or an engine and holds no rows, which influence, the "
        "bootstrap and paired comparisons need. Use `roc` on the rows, or `evaluate` to compare."
    )
