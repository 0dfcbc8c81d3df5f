"""`Estimate`: a value with its uncertainty."""

from typing import Any, NamedTuple

from concordant.inference import intervals
from concordant.inference.display import Printed, with_interval
from concordant.inference.evidence import Evidence, Summarised
from concordant.inference.intervals import INTERVAL_METHODS, HypothesisTest, IntervalMethod
from concordant.inference.precision import Precision, Share
from concordant.inputs.columns import Array
from concordant.inputs.errors import UndefinedError
from concordant.inputs.options import Alternative, check_alternative, check_choice, number_between
from concordant.storage import Stored, frozen, lazy


class Measure(NamedTuple):
    """What is estimated. Only estimates of one name can be compared."""

    name: str
    chance: float = 0.5
    """The value that a useless score would have."""
    low: float = 0.0
    high: float = 1.0
    """The values that stand for the shares 0 and 1."""
    of_pairs: bool = True

    @property
    def span(self) -> float:
        return self.high - self.low

    def value(self, share: float) -> float:
        return self.low + share * self.span


class Estimate(Stored, Printed):
    """A value with its standard error, interval and test.

    Every estimate goes into `compare`, `compare_many`, `pool` and `plot_forest`. Functions such as
    `roc` and `concordance` make them.

    Attributes
    ----------
    n : int
        The rows used.
    dropped : int
        The rows left out for a missing value.
    se_method : str
        The name of the standard error's method.
    """

    def __init__(
        self,
        measure: Measure,
        evidence: Evidence,
        se_method: str,
        n: int,
        dropped: int = 0,
        options: tuple[str, ...] = (),
    ) -> None:
        self._measure, self._evidence, self._options = measure, evidence, options
        self.se_method, self.n, self.dropped = se_method, n, dropped

    @property
    def measure(self) -> str:
        """The name of what is estimated, such as "AUC"."""
        return self._measure.name

    @lazy
    def estimate(self) -> float:
        """The value itself."""
        return self._measure.value(self._value)

    @lazy
    def se(self) -> float:
        """The standard error. Raises `UndefinedError` where the rows are too few."""
        own = self._evidence.se()
        return (self._precision.se if own is None else own) * self._measure.span

    @property
    def somers_d(self) -> float:
        """Of an AUC or a C-index: twice the estimate minus 1, the pairs won minus those lost."""
        if not self._measure.of_pairs:
            raise AttributeError(f"{self.measure} is no share of pairs, so it has no Somers' D.")
        return 2 * self.estimate - 1

    @lazy
    def influence(self) -> Array:
        """Each row's influence on the estimate, in the caller's order; 0 for a row left out.

        With `counts` it is that of one copy of the row. For `grouped_auc` it is each group's.
        """
        rows = self._evidence.design().rows
        return frozen(rows.among_all(self._evidence.influence() * self._measure.span))

    @lazy
    def _value(self) -> float:
        return self._evidence.share()

    @lazy
    def _precision(self) -> Precision:
        return self._evidence.precision()

    @property
    def _share(self) -> Share:
        return Share(self._value, self._precision)

    def ci(self, level: float = 0.95, method: IntervalMethod = "score") -> tuple[float, float]:
        """Give the confidence interval.

        Parameters
        ----------
        level : float
            The share of samples in which it should hold the truth.
        method : {"score", "wald", "logit"}
            "score" holds its level in small samples too. "wald" is the estimate plus and minus
            a multiple of `se`, as in pROC, and "logit" is that on the logit scale.

        Returns
        -------
        low, high : float

        References
        ----------
        Wilson (1927), Journal of the American Statistical Association 22, 209-212.
        Mee (1990), Journal of the American Statistical Association 85, 793-800.
        """
        check_choice("method", method, INTERVAL_METHODS)
        z, measure = intervals.critical_z(level), self._measure
        if method == "score":
            low, high = self._share.limits(z)
        else:
            limits = intervals.wald if method == "wald" else intervals.logit_wald
            t = intervals.student(z, self._evidence.wald_df)
            low, high = limits(self._value, self.se / measure.span, t)
        return measure.value(low), measure.value(high)

    def test(
        self,
        null: float | None = None,
        alternative: Alternative = "two-sided",
        method: IntervalMethod = "score",
    ) -> HypothesisTest:
        """Test against a fixed value. It rejects just where `ci` of that method leaves it out.

        Parameters
        ----------
        null : float, optional
            By default what a useless score would give: 0.5 for an AUC or a C-index.
        alternative : {"two-sided", "greater", "less"}
            "greater" means that the true value exceeds `null`.
        method : {"score", "wald", "logit"}
            As in `ci`.

        Returns
        -------
        HypothesisTest
        """
        check_choice("method", method, INTERVAL_METHODS)
        check_alternative(alternative)
        measure, share = self._measure, self._value
        null = measure.chance if null is None else null
        null = number_between("null", null, measure.low, measure.high)
        target = (null - measure.low) / measure.span
        if method == "score":
            statistic, df = self._precision.statistic(share, target), self._precision.df
        else:
            gap, df = share - target, self._evidence.wald_df
            if method == "logit":
                gap = (intervals.logit(share) - intervals.logit(target)) * share * (1 - share)
            statistic = intervals.standardised(gap, self.se / measure.span, 'Use `method="score"`.')
        shown = intervals.finite_or_none(df)
        pvalue = intervals.tail_pvalue(statistic, alternative, shown)
        return HypothesisTest(statistic, pvalue, null, alternative, method, shown)

    def to_dict(self, level: float = 0.95, method: IntervalMethod = "score") -> dict[str, Any]:
        """Give plain values for JSON, without any row.

        Parameters
        ----------
        level, method
            As in `ci`.

        Returns
        -------
        dict
            If there is no interval its numbers are None, and "reason" says why.
        """
        values: dict[str, Any] = {"estimate": self.estimate, "se": None, "low": None, "high": None}
        values |= {"n": self.n, "dropped": self.dropped, "se_method": self.se_method}
        try:
            values["se"] = self.se
            values["low"], values["high"] = self.ci(level, method)
        except UndefinedError as error:
            values["reason"] = str(error)
        return values | self._extras()

    def _summarised(self) -> "Estimate":
        """The same numbers without the rows."""
        evidence = Summarised(self._value, self._precision, self._evidence.wald_df)
        return Estimate(
            self._measure, evidence, self.se_method, self.n, self.dropped, self._options
        )

    def _extras(self) -> dict[str, Any]:
        """What a kind of result adds to `to_dict`."""
        return {}

    def _facts(self) -> list[tuple[str, str]]:
        return [("Rows", f"{self.n:,} used, {self.dropped:,} dropped")]

    def _headline(self) -> str:
        try:
            return with_interval(self.estimate, *self.ci())
        except UndefinedError:
            return f"{self.estimate:.3f} (no interval)"

    def _method(self) -> str:
        self._precision  # noqa: B018  raises the reason if there is no interval
        return f"score interval; {self.se_method} standard error {self.se:.3g}"

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        try:
            method = self._method()
        except UndefinedError as error:
            method = str(error)
        options = [("Options", "; ".join(self._options))] * bool(self._options)
        return f"{self.measure} {self._headline()}", [("Method", method), *self._facts(), *options]
