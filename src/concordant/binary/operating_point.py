"""One cut-off, and how it classifies."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from concordant.binary.rates import RATES, Cells, ratio_limits, with_few_rows
from concordant.inference.display import Printed, amount, with_interval
from concordant.inference.intervals import critical_z, wilson
from concordant.inference.precision import Precision
from concordant.inputs.errors import InputError, UndefinedError, quoted
from concordant.inputs.options import check_choice, number_between
from concordant.storage import Stored

Rate: TypeAlias = Literal[
    "sensitivity",
    "specificity",
    "ppv",
    "npv",
    "accuracy",
    "positive_likelihood_ratio",
    "negative_likelihood_ratio",
]
Rule: TypeAlias = Literal["stated", "best", "sensitivity", "specificity"]

_NAMES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "accuracy": "Accuracy",
    "positive_likelihood_ratio": "LR+",
    "negative_likelihood_ratio": "LR-",
}
_METHODS = {
    "stated": "score intervals, at a threshold fixed in advance",
    "best": "score intervals, widened for choosing the best cut-off",
    "sensitivity": "score intervals, allowing for the cut-off's own error",
    "specificity": "score intervals, allowing for the cut-off's own error",
}
_OPTIMISM = {
    "stated": (1.0, 1.0),
    "best": (1.6, 0.85),
    "sensitivity": (1.2, 1.0),
    "specificity": (1.2, 1.0),
}
"""`Precision.lean` at a cut-off that was chosen for how well it does on these rows."""


@dataclass(frozen=True, repr=False)
class OperatingPoint(Stored, Printed):
    """A cut-off with its 2 by 2 table. Made by `Roc.at` and `Roc.best_threshold`.

    Attributes
    ----------
    threshold
        Rows at or beyond it are called positive.
    tp, fp, tn, fn : int or float
        True and false positives and negatives: counts, or sums of weights.
    lower : bool
        Whether it is the low scores that are called positive.
    """

    threshold: Any
    tp: float
    fp: float
    tn: float
    fn: float
    lower: bool
    _position: int = field(compare=False)
    """The point's index in the curve's arrays."""
    _precisions: dict[str, Precision] = field(compare=False)
    """For each rate that has one, taking the threshold as fixed."""
    _correlation: float = field(default=0.0, compare=False)
    _rule: Rule = field(default="stated", compare=False)
    _at_target: Precision | None = field(default=None, compare=False)
    """For the rate that was read off at a target for the other."""

    def __post_init__(self) -> None:
        if math.isinf(self.tp + self.fp + self.tn + self.fn):
            raise InputError("The sum of `sample_weight` is too large for a float. Scale it down.")

    @property
    def sensitivity(self) -> float:
        """The share of cases that are called positive."""
        return self.tp / (self.tp + self.fn)

    @property
    def specificity(self) -> float:
        """The share of controls that are called negative."""
        return self.tn / (self.tn + self.fp)

    @property
    def ppv(self) -> float:
        """The share of cases among rows called positive, at the sample's own prevalence."""
        return _ratio("ppv", self.tp, self.tp + self.fp, "positive")

    @property
    def npv(self) -> float:
        """The share of controls among rows called negative, at the sample's own prevalence."""
        return _ratio("npv", self.tn, self.tn + self.fn, "negative")

    @property
    def accuracy(self) -> float:
        """The share of all rows that are called rightly, at the sample's own prevalence."""
        return (self.tp + self.tn) / (self.tp + self.tn + self.fp + self.fn)

    @property
    def positive_likelihood_ratio(self) -> float:
        """Sensitivity over 1 - specificity. Infinite if no control is called positive."""
        alarms = self.fp / (self.fp + self.tn)
        return _ratio("The likelihood ratio", self.sensitivity, alarms, "positive")

    @property
    def negative_likelihood_ratio(self) -> float:
        """1 - sensitivity over specificity. Infinite if no control is called negative."""
        missed = self.fn / (self.fn + self.tp)
        return _ratio("The likelihood ratio", missed, self.specificity, "negative")

    def predictive_values(self, prevalence: float) -> tuple[float, float]:
        """Give the predictive values in another population.

        Parameters
        ----------
        prevalence : float
            That population's share of cases.

        Returns
        -------
        ppv, npv : float
            `ci` takes the same `prevalence` for their intervals.
        """
        return (
            chance_of_case(self.positive_likelihood_ratio, prevalence),
            1 - chance_of_case(self.negative_likelihood_ratio, prevalence),
        )

    def ci(
        self,
        rate: Rate,
        level: float = 0.95,
        *,
        prevalence: float | None = None,
        method: Literal["score", "wilson"] = "score",
    ) -> tuple[float, float]:
        """Give the confidence interval of a rate or a likelihood ratio.

        Parameters
        ----------
        rate : str
            The name of one of this point's rates or ratios, such as "sensitivity".
        level : float
            The share of samples in which it should hold the truth.
        prevalence : float, optional
            For "ppv" and "npv": the share of cases, if not the sample's own.
        method : {"score", "wilson"}
            "score" is Wilson's interval, widened where fewer than ten rows are right or wrong, and
            where the cut-off was chosen from the data. At a target for one rate, it is the interval
            of the other rate at that target. "wilson" takes any threshold as fixed in advance.

        Returns
        -------
        low, high : float

        References
        ----------
        Wilson (1927), Journal of the American Statistical Association 22, 209-212.
        Donner and Zou (2012), Statistical Methods in Medical Research 21, 347-359.
        """
        check_choice("rate", rate, tuple(_NAMES))
        check_choice("method", method, ("score", "wilson"))
        z = critical_z(level)
        if prevalence is not None and rate not in ("ppv", "npv"):
            raise InputError('`prevalence` is only for the rates "ppv" and "npv".')
        if prevalence is None and rate in RATES:
            return self._limits(rate, z, method)[1:]
        low, high = self._ratio_limits(rate in ("ppv", "positive_likelihood_ratio"), z, method)
        if prevalence is None:
            return low, high
        low, high = chance_of_case(low, prevalence), chance_of_case(high, prevalence)
        return (low, high) if rate == "ppv" else (1 - high, 1 - low)

    def _limits(self, rate: str, z: float, method: str) -> tuple[float, float, float]:
        """(value, low, high)"""
        share = getattr(self, rate)
        if rate not in self._precisions:
            raise UndefinedError(f"The {rate} has no interval: it rests on too few sampled units.")
        precision = self._precisions[rate]
        if method == "wilson":
            return share, *wilson(share, precision.q, z)
        if self._at_target is not None and {rate, self._rule} == {"sensitivity", "specificity"}:
            return share, *self._at_target.limits(share, z)
        widened = with_few_rows(share, precision).lean
        below, above = (
            max(chosen * own, few) if few > own + 1e-9 else chosen * own
            for chosen, own, few in zip(_OPTIMISM[self._rule], precision.lean, widened, strict=True)
        )
        return share, *precision._replace(lean=(below, above)).limits(share, z)

    def _ratio_limits(self, positive: bool, z: float, method: str) -> tuple[float, float]:
        ratio = self.positive_likelihood_ratio if positive else self.negative_likelihood_ratio
        found, cleared = (self._limits(rate, z, method) for rate in ("sensitivity", "specificity"))
        parts = (found, _complement(cleared)) if positive else (_complement(found), cleared)
        df = self._precisions["sensitivity"].test_df  # few clusters overstate a correlation
        low, high = ratio_limits(*parts, -self._correlation / (1 + 8 / df))
        return min(low, ratio), max(high, ratio)

    def to_dict(
        self, level: float = 0.95, method: Literal["score", "wilson"] = "score"
    ) -> dict[str, Any]:
        """Give the table, and each rate and ratio with its interval.

        Parameters
        ----------
        level, method
            As in `ci`.

        Returns
        -------
        dict
            Plain values, with None for any that is undefined.
        """
        values = {name: getattr(self, name) for name in ("threshold", "tp", "fp", "tn", "fn")}
        name: Any
        for name in _NAMES:
            values |= dict.fromkeys((name, f"{name}_low", f"{name}_high"))
            with suppress(UndefinedError):
                values[name] = getattr(self, name)
                values[f"{name}_low"], values[f"{name}_high"] = self.ci(name, level, method=method)
        return values

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        values, facts = self.to_dict(), []
        for rate, name in _NAMES.items():
            share, low, high = (values[rate + end] for end in ("", "_low", "_high"))
            bare = "undefined" if share is None else f"{share:.3f}"
            facts.append((name, bare if low is None else with_interval(share, low, high)))
        counts = ", ".join(
            f"{cell.upper()} {amount(values[cell])}" for cell in ("tp", "fp", "tn", "fn")
        )
        rule = f"Positive when score {'<=' if self.lower else '>='} {quoted(self.threshold)}"
        return rule, [*facts, ("Counts", counts), ("Method", _METHODS[self._rule])]


def operating_point(
    threshold: Any,
    cells: Cells,
    *,
    lower: bool,
    unit: float | None,
    rule: Rule,
    position: int = 0,
    limits: tuple[float, float] | None = None,
) -> OperatingPoint:
    """`unit` is what weights were divided by, or None if rows were only counted.

    At a target for one rate, `limits` are the 95% limits of the other, from `asking.rate_at_rate`.
    """
    tn, fn, fp, tp = (int(cell) if unit is None else cell * unit for cell in cells.weight)
    precisions, at_target = {}, None
    for rate in RATES:
        with suppress(UndefinedError, ZeroDivisionError):
            precisions[rate] = cells.precision(rate)
    if limits is not None:
        read = "sensitivity" if rule == "specificity" else "specificity"
        at_target = precisions[read].reaching(cells.share(read), *limits)
    return OperatingPoint(
        threshold, tp, fp, tn, fn, lower, position, precisions, cells.correlation(), rule, at_target
    )


def _complement(limits: tuple[float, float, float]) -> tuple[float, float, float]:
    share, low, high = limits
    return 1 - share, 1 - high, 1 - low


def chance_of_case(likelihood_ratio: float, prevalence: float) -> float:
    prevalence = number_between("prevalence", prevalence)
    cases = likelihood_ratio * prevalence
    return cases / (cases + 1 - prevalence) if math.isfinite(cases) else 1.0


def _ratio(name: str, part: float, whole: float, call: str) -> float:
    if part == whole == 0:
        raise UndefinedError(f"{name} is undefined, because no row is called {call}.")
    return part / whole if whole else math.inf
