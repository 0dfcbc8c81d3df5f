"""`pool`: one estimate from several centres, or from several imputations of one sample."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, overload

import numpy as np

from concordant import limits
from concordant.inference import intervals
from concordant.inference.design import dot
from concordant.inference.estimate import Estimate, Measure
from concordant.inference.evidence import Summarised
from concordant.inference.joint import check_comparable
from concordant.inference.precision import Precision
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError, UndefinedError, quoted
from concordant.inputs.options import check_choice, check_limit

_PREDICTION_QUANTILE = 0.2
"""A prediction takes the tau2 that would give this little scatter in a fifth of all studies."""


class Heterogeneity(NamedTuple):
    """On the scale of shares."""

    samples: int
    tau2: float
    i2: float
    prediction_q: float


class PooledEstimate(Estimate):
    """The mean over separate samples by random effects, which is an `Estimate`. Made by `pool`."""

    def __init__(
        self, measure: Measure, evidence: Summarised, n: int, dropped: int, between: Heterogeneity
    ) -> None:
        options = (f"{between.samples:,} samples pooled by random effects",)
        super().__init__(measure, evidence, "Hartung-Knapp", n, dropped, options)
        self._between = between

    @property
    def tau2(self) -> float:
        """The variance of the samples' true values, on the estimate's own scale."""
        return self._between.tau2 * self._measure.span**2

    @property
    def i2(self) -> float:
        """The share, from 0 to 1, of a typical sample's variance that is `tau2`."""
        return self._between.i2

    def prediction_interval(self, level: float = 0.95) -> tuple[float, float]:
        """Give the range in which the true value of a new sample should lie.

        Parameters
        ----------
        level : float
            The share of new samples whose true value it should hold.

        Returns
        -------
        low, high : float
        """
        t = intervals.student(intervals.critical_z(level), self._between.samples - 1)
        low, high = intervals.wilson(self._value, self._between.prediction_q, t)
        return self._measure.value(low), self._measure.value(high)

    def _extras(self) -> dict[str, Any]:
        return {"samples": self._between.samples, "tau2": self.tau2, "i2": self.i2}

    def to_dict(
        self, level: float = 0.95, method: intervals.IntervalMethod = "score"
    ) -> dict[str, Any]:
        """Give plain values for JSON, with the heterogeneity and the prediction interval.

        Parameters
        ----------
        level, method
            As in `ci`.

        Returns
        -------
        dict
        """
        low, high = self.prediction_interval(level)
        return super().to_dict(level, method) | {"prediction_low": low, "prediction_high": high}

    def _facts(self) -> list[tuple[str, str]]:
        low, high = self.prediction_interval()
        return [
            ("Between", f"tau {math.sqrt(self.tau2):.3g}, I-squared {self.i2:.0%}"),
            ("New sample", f"95% prediction interval {low:.3f} to {high:.3f}"),
            *super()._facts(),
        ]


@overload
def pool(
    results: Sequence[Estimate] | Mapping[Any, Estimate], *, across: Literal["samples"]
) -> PooledEstimate: ...


@overload
def pool(
    results: Sequence[Estimate] | Mapping[Any, Estimate], *, across: Literal["imputations"]
) -> Estimate: ...


def pool(
    results: Sequence[Estimate] | Mapping[Any, Estimate],
    *,
    across: Literal["samples", "imputations"],
) -> Estimate:
    """Pool estimates of one kind.

    Parameters
    ----------
    results : list or dict of Estimate
        At least two. One at the edge of its scale, such as an AUC of 1, counts like any other.
    across : {"samples", "imputations"}
        Separate samples such as centres, pooled by random effects; or imputed copies of one
        sample, pooled by Rubin's rules.

    Returns
    -------
    Estimate
        Across samples a `PooledEstimate`, with `tau2`, `i2` and `prediction_interval`.

    References
    ----------
    Rubin (1987), Multiple Imputation for Nonresponse in Surveys.
    Paule and Mandel (1982), Journal of Research of the National Bureau of Standards 87, 377-385.
    Knapp and Hartung (2003), Statistics in Medicine 22, 2693-2710.

    Examples
    --------
    >>> import concordant as cd
    >>> y, imputed = [0, 0, 1, 1], [[1, 2, 3, 4], [1, 3, 2, 4]]
    >>> pool([cd.roc(y, score) for score in imputed], across="imputations").estimate
    0.875
    """
    check_choice("across", across, ("samples", "imputations"))
    if not isinstance(results, Mapping | Sequence) or len(results) < 2:
        raise InputError("`results` must be a list or dict of at least two results.")
    check_limit("`results`", len(results), limits.TABLE_GROUPS, "Use `grouped_auc`.")
    named = dict(results) if isinstance(results, Mapping) else dict(enumerate(results))
    estimates = list(named.values())
    check_comparable(estimates, paired=False)
    for name, result in named.items():
        try:
            result._precision  # noqa: B018
        except UndefinedError as error:
            raise UndefinedError(
                "Result {name} cannot be pooled. {error}", name=quoted(name), error=error
            ) from None
    return (_random_effects if across == "samples" else _rubin)(estimates)


def _rubin(results: list[Estimate]) -> Estimate:
    count, first = len(results), results[0]
    values = np.array([result._value for result in results])
    columns: Any = map(np.array, zip(*(result._precision for result in results), strict=True))
    each = Precision(*columns)  # with an array in each field
    mean, size = float(values.mean()), float(np.min(each.size))
    between = (1 + 1 / count) * float(values.var(ddof=1))
    total = float(np.mean(np.square(each.se))) + between
    doubt = (between / total) ** 2 / (count - 1) if between else 0.0  # one over Rubin's df

    def df(own: Any) -> float:
        return 1 / both if (both := doubt + float(np.mean(1 / np.asarray(own)))) else math.inf

    precision = Precision(
        math.sqrt(total),
        float(np.mean(each.q)) + between / (mean * (1 - mean) + 1 / (2 * size)),
        size,
        df(each.df),
        df(each.test_df),
        tuple(np.mean(each.lean, axis=0).tolist()),
    )
    evidence = Summarised(mean, precision, df([result._evidence.wald_df for result in results]))
    options = (f"{count:,} imputations pooled by Rubin's rules",)
    return Estimate(first._measure, evidence, "Rubin", first.n, first.dropped, options)


def _random_effects(results: list[Estimate]) -> PooledEstimate:
    from scipy.special import chdtri

    values, se, q, sizes = np.array([(each._value, *each._precision[:3]) for each in results]).T
    count, size = values.size, float(sizes.sum())

    def unit_variance(share: float) -> float:
        return max(share * (1 - share), 1 / (2 * size))

    # Variances at the common value, so that a sample does not gain weight by being extreme.
    within = q * unit_variance(float(np.average(values, weights=1 / q)))
    tau2 = _tau2(values, within, count - 1)
    weights = 1 / (within + tau2)
    mean, variance = min(1.0, float(np.average(values, weights=weights))), 1 / float(weights.sum())
    plain = 1 / within
    typical = (count - 1) * plain.sum() / (plain.sum() ** 2 - dot(plain, plain))
    # `within` is steadied upward, which in small samples would hide the scatter between them.
    unsteadied = np.minimum(within, q * max(float(np.mean(se * se / q)), intervals.ROUNDING))
    cautious = _tau2(values, unsteadied, float(chdtri(count - 1, 1 - _PREDICTION_QUANTILE)))
    between = Heterogeneity(
        count, tau2, float(tau2 / (tau2 + typical)), (cautious + variance) / unit_variance(mean)
    )
    df, doubt = count - 1, _doubt(values - mean, weights)
    precision = Precision(math.sqrt(variance), doubt / unit_variance(mean), size, df, df)
    rows = sum(result.n for result in results), sum(result.dropped for result in results)
    return PooledEstimate(results[0]._measure, Summarised(mean, precision, df), *rows, between)


def _doubt(deviations: Array, weights: Array) -> float:
    """The mean's variance in intervals and tests, which holds where tau2 is too low by chance.

    It is the jackknife's over the samples, but not much less than the model's.
    """
    df, total = weights.size - 1, float(weights.sum())
    moves = weights * deviations / np.maximum(total - weights, intervals.ROUNDING * total)
    floor = math.sqrt(intervals.Z_95 / intervals.student(intervals.Z_95, df)) / total
    return max(dot(moves, moves) * df / weights.size, floor)


def _tau2(values: Array, within: Array, target: float) -> float:
    """The variance between samples at which their weighted scatter falls to `target`."""

    def shortfall(tau2: float) -> float:
        weights = 1 / (within + tau2)
        return target / dot((values - np.average(values, weights=weights)) ** 2, weights) - 1

    if values.min() == values.max() or shortfall(0) >= 0:
        return 0.0
    return intervals.crossing(shortfall, float(values.var()) * values.size / target)
