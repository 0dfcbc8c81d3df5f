"""What is asked of a ROC curve beside its area: cut-offs, partial areas and the like."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias

from concordant.binary import asking
from concordant.binary.operating_point import OperatingPoint, chance_of_case
from concordant.binary.ranged.landmarks import Landmarks
from concordant.binary.rates import CLASS_RATES
from concordant.binary.roc_analysis import Roc
from concordant.evaluation.measured import Row, estimate_values
from concordant.evaluation.options import Inference, Name, refuse_given
from concordant.inference.estimate import Estimate, Measure
from concordant.inputs.errors import InputError, UndefinedError, listed
from concordant.inputs.options import (
    Seed,
    check_choice,
    check_flag,
    check_single,
    number_between,
    positive_number,
)

Rule: TypeAlias = Callable[[Roc], OperatingPoint]
Question: TypeAlias = Callable[[Roc], Estimate]

_AVERAGE_PRECISION = "average precision"
_BEST = {
    "youden": "had the highest Youden index",
    "closest": "lay closest to the top left corner of the ROC curve",
}


@dataclass(frozen=True)
class CurveRequest:
    average_precision: bool
    ks: bool
    partial_specificity: tuple[float, float] | None
    partial_sensitivity: tuple[float, float] | None
    thresholds: Mapping[Name, Any]
    sensitivity: tuple[float, ...]
    specificity: tuple[float, ...]
    best: Literal["youden", "closest"] | None
    cost: float | None
    prevalence: float | None
    n_resamples: int | None
    rng: Seed

    def __post_init__(self) -> None:
        check_flag("average_precision", self.average_precision)
        check_flag("ks", self.ks)
        for axis, bounds in self._ranges().items():
            _standardised(axis, bounds)
        for threshold in self.thresholds.values():
            check_single("threshold", threshold)
        for name in CLASS_RATES:
            rates = [number_between(name, rate, closed=True) for rate in getattr(self, name)]
            if len(set(rates)) < len(rates):
                raise InputError(f"`{name}` has one rate twice.")
        check_choice("best", self.best, (None, *_BEST))
        if self.cost is not None and positive_number("cost", self.cost) != 1 and not self.best:
            raise InputError("`cost` needs `best`.")
        if self.prevalence is not None:
            object.__setattr__(self, "prevalence", number_between("prevalence", self.prevalence))
        if not self._chooses:
            why = "needs a cut-off chosen by `best`, `sensitivity` or `specificity`"
            refuse_given(why, n_resamples=self.n_resamples)
            if not self.thresholds:
                refuse_given("needs a cut-off, such as `best`", prevalence=self.prevalence)
        if self.n_resamples is None:
            refuse_given("needs `n_resamples`", rng=self.rng)

    @property
    def given(self) -> dict[str, bool]:
        """Whether each option asks for something."""
        names = "average_precision", "ks", "sensitivity", "specificity", "best"
        given = {name: bool(getattr(self, name)) for name in names}
        ranges = {f"partial_{axis}": True for axis in self._ranges()}
        return {"threshold": bool(self.thresholds)} | given | ranges

    @property
    def asked(self) -> bool:
        return any(self.given.values())

    @property
    def _chooses(self) -> bool:
        return bool(self.best or self.sensitivity or self.specificity)

    def _ranges(self) -> dict[str, Any]:
        ranges = {axis: getattr(self, f"partial_{axis}") for axis in CLASS_RATES}
        return {axis: bounds for axis, bounds in ranges.items() if bounds is not None}

    def _targets(self) -> list[tuple[str, Any]]:
        return [(name, rate) for name in CLASS_RATES[::-1] for rate in getattr(self, name)]

    def _weighing(self) -> tuple[float, float]:
        """The cost and prevalence that `best` weighs by. Without a cost, both rates count alike."""
        return (1, 0.5) if self.cost is None else (self.cost, self.prevalence or 0.5)

    # What to work out

    def landmarks(self, score: Name) -> Landmarks:
        return Landmarks(
            self.thresholds.get(score),
            tuple((CLASS_RATES.index(name), float(rate)) for name, rate in self._targets()),
            None if self.best is None else (self.best, *self._weighing()),
            bool(self.ks),
        )

    def questions(self, score: Name, *, compared: bool) -> dict[str, Question]:
        """The estimates by name. Rates are estimates only in order to be `compared`."""
        asked: dict[str, Question] = {}
        if self.average_precision:
            asked[_AVERAGE_PRECISION] = Roc.estimate_average_precision
        for axis, bounds in self._ranges().items():
            asked[_area_name(axis, bounds)] = partial(Roc.estimate_partial_auc, **{axis: bounds})
        if not compared:
            return asked
        for name in CLASS_RATES[::-1]:
            estimate = getattr(Roc, f"estimate_{name}")
            if score in self.thresholds:
                asked[f"{name} at threshold"] = partial(estimate, threshold=self.thresholds[score])
            for fixed, rate in self._targets():
                if fixed != name:
                    asked[f"{name} at {fixed} {rate}"] = partial(estimate, **{fixed: rate})
        return asked

    def _rules(self, score: Name) -> dict[str, Rule]:
        rules: dict[str, Rule] = {}
        if score in self.thresholds:
            rules["threshold"] = partial(Roc.at, threshold=self.thresholds[score])
        for name, rate in self._targets():
            rules[f"{name} >= {rate}"] = partial(Roc.at, **{name: rate})
        if self.best is not None:
            cost, prevalence = self._weighing()
            rules[self.best + self._weighted()] = partial(
                Roc.best_threshold, method=self.best, cost=cost, prevalence=prevalence
            )
        return rules

    def _weighted(self) -> str:
        words = " weighted by cost {:g} at prevalence {:g}"
        return "" if self.cost is None else words.format(*map(float, self._weighing()))

    # Rows

    def values(
        self, curve: Roc, answers: Mapping[str, Estimate], score: Name, inference: Inference
    ) -> Row:
        """From a curve that is exact at the `landmarks`, and the answers to the `questions`."""
        values = Row()
        if self.average_precision:
            found = estimate_values(answers[_AVERAGE_PRECISION], inference)
            values |= _prefixed("average_precision", found)
        if self.ks:
            values |= {"ks": curve.ks, "ks_threshold": curve.ks_threshold}
        for axis, bounds in self._ranges().items():
            area = answers[_area_name(axis, bounds)]
            found, scale = estimate_values(area, inference), _standardised(axis, bounds)
            standardised = {
                key: None if found[key] is None else scale.value(found[key] / area._measure.span)
                for key in ("estimate", "low", "high")
            }
            row = {"axis": axis, "from": float(bounds[0]), "to": float(bounds[1])} | _prefixed(
                "area", found
            )
            values.setdefault("partial_auc", []).append(
                row | _prefixed("standardized", standardised)
            )
        for rule, choose in self._rules(score).items():
            row = {"rule": rule} | self._cutoff(choose(curve), inference)
            if self.n_resamples is not None and rule != "threshold":
                row |= self._out_of_bag(curve, choose, self.n_resamples, inference.level)
            values.setdefault("cutoffs", []).append(row)
        return values

    def _cutoff(self, point: OperatingPoint, inference: Inference) -> Row:
        method: Any = "wilson" if inference.interval == "wald" else "score"
        row = {"positive_when": "<=" if point.lower else ">="}
        row |= point.to_dict(inference.level, method)
        if self.prevalence is None:
            return row
        return (
            row
            | {"prevalence": self.prevalence}
            | _predictive(point, self.prevalence, inference.level, method)
        )

    def _out_of_bag(self, curve: Roc, choose: Rule, resamples: int, level: float) -> Row:
        try:
            again = curve.bootstrap_threshold(choose, n_resamples=resamples, rng=self.rng)
        except UndefinedError as error:
            return {"reason": error}
        ends = dict(zip(("threshold_low", "threshold_high"), again.ci(level), strict=True))
        return ends | {f"out_of_bag_{name}": getattr(again, name) for name in CLASS_RATES[::-1]}

    # Wording

    def methods(self, inference: Inference, *, compared: bool) -> Iterator[str]:
        if self.average_precision:
            yield (
                "Average precision was summed over the steps in recall, without interpolation, and "
                "its standard error came from its influence function."
            )
        if self.ks:
            yield "The Kolmogorov-Smirnov statistic is the largest gap between the classes' curves."
        if ranges := self._ranges():
            over = " and ".join(f"{axis} {low} to {high}" for axis, (low, high) in ranges.items())
            yield (
                f"Partial areas over {over} had standard errors from their influence function, and "
                "were also standardised by the method of McClish (1989)."
            )
        if self.thresholds:
            yield f"The stated cut-offs were {listed(self.thresholds.values(), 50)}."
        if targets := " or ".join(f"{name} {rate}" for name, rate in self._targets()):
            yield f"Of the cut-offs with at least {targets}, the best in the other rate was taken."
            if compared:
                yield "Scores were compared at exactly that rate, along the curve's segments."
        if self.best:
            yield f"The best cut-off {_BEST[self.best]}{self._weighted()}."
        if self.thresholds or self._chooses:
            ratios = "likelihood ratios"
            if self.prevalence is not None:
                ratios += f", and predictive values at a prevalence of {self.prevalence},"
            yield (
                f"Rates at a cut-off have {self._rate_intervals(inference)}. From those, {ratios} "
                "have intervals by the method of Donner and Zou (2012)."
            )
        if self.n_resamples:
            yield (
                f"Cut-offs were also chosen anew in {self.n_resamples:,} bootstrap resamples, and "
                "assessed on the rows that each left out."
            )

    def _rate_intervals(self, inference: Inference) -> str:
        if inference.interval == "wald":
            return "Wilson (1927) intervals, which take the cut-off as fixed in advance"
        chosen = " and for choosing the cut-off from the data" * self._chooses
        return f"Wilson (1927) intervals, widened for fewer than ten right or wrong rows{chosen}"

    def footnotes(self, inference: Inference) -> Iterator[str]:
        others = ["average precision"] * bool(self.average_precision)
        if others := others + ["partial AUC"] * bool(self._ranges()):
            yield f"errors of {' and '.join(others)} by influence functions"
        if self.thresholds or self._chooses:
            widened = "" if inference.interval == "wald" else "widened "
            yield f"{widened}Wilson intervals for rates, and Donner and Zou's for ratios"
        if self.n_resamples:
            yield f"{self.n_resamples:,} bootstrap resamples"


def _area_name(axis: str, bounds: Any) -> str:
    return "partial AUC, {} {:g} to {:g}".format(axis, *map(float, bounds))


def _standardised(axis: str, bounds: Any) -> Measure:
    given = dict.fromkeys(CLASS_RATES) | {axis: bounds}
    try:
        return asking.partial_auc(given["specificity"], given["sensitivity"], True).measure
    except InputError as error:
        raise error.renamed({axis: f"partial_{axis}"}) from None


def _prefixed(name: str, values: Row) -> Row:
    """The row's own reason covers these too, since they lack an interval when the AUC does."""
    others = (key for key in ("se", "low", "high") if key in values)
    return {name: values["estimate"]} | {f"{name}_{key}": values[key] for key in others}


def _predictive(point: OperatingPoint, prevalence: float, level: float, method: Any) -> Row:
    row = Row()
    name: Any
    for name, ratio in ("ppv", "positive_likelihood_ratio"), ("npv", "negative_likelihood_ratio"):
        keys = [f"{name}_at_prevalence{end}" for end in ("", "_low", "_high")]
        row |= dict.fromkeys(keys)
        with suppress(UndefinedError):
            chance = chance_of_case(getattr(point, ratio), prevalence)
            row[keys[0]] = chance if name == "ppv" else 1 - chance
            row[keys[1]], row[keys[2]] = point.ci(name, level, prevalence=prevalence, method=method)
    return row
