"""What is asked of a ROC curve beside its area: cut-offs, partial areas and the like."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias

from concordant.binary.operating import OperatingPoint
from concordant.binary.roc_analysis import Roc
from concordant.evaluation.measured import Row
from concordant.evaluation.options import Inference, Name, refuse_given
from concordant.inputs.errors import InputError, UndefinedError
from concordant.inputs.options import Seed, check_choice, number_between, positive_number

Rule: TypeAlias = Callable[[Roc], OperatingPoint]


@dataclass(frozen=True)
class CurveRequest:
    thresholds: Mapping[Name, Any]
    sensitivity: tuple[float, ...]
    specificity: tuple[float, ...]
    best: Literal["youden", "closest"] | None
    cost: float | None
    prevalence: float | None
    n_resamples: int | None
    rng: Seed
    partial_specificity: tuple[float, float] | None
    partial_sensitivity: tuple[float, float] | None

    def __post_init__(self) -> None:
        check_choice("best", self.best, (None, "youden", "closest"))
        if self.cost is not None and positive_number("cost", self.cost) != 1 and not self.best:
            raise InputError("`cost` needs `best`.")
        if self.prevalence is not None:
            number_between("prevalence", self.prevalence)
        if not (self.best or self.sensitivity or self.specificity):
            why = "needs a cut-off chosen by `best`, `sensitivity` or `specificity`"
            refuse_given(why, n_resamples=self.n_resamples)
            if not self.thresholds:
                refuse_given("needs a cut-off, such as `best`", prevalence=self.prevalence)
        if self.n_resamples is None:
            refuse_given("needs `n_resamples`", rng=self.rng)

    @property
    def given(self) -> dict[str, Any]:
        return {
            "threshold": bool(self.thresholds),
            "sensitivity": self.sensitivity,
            "specificity": self.specificity,
            "best": self.best,
            "partial_specificity": self.partial_specificity is not None,
            "partial_sensitivity": self.partial_sensitivity is not None,
        }

    @property
    def asked(self) -> str:
        return next((f"`{name}`" for name, value in self.given.items() if value), "")

    def values(self, result: Roc, score: Name, inference: Inference) -> Row:
        values = Row()
        for axis in "specificity", "sensitivity":
            if (bounds := getattr(self, f"partial_{axis}")) is not None:
                try:
                    raw, standard = (
                        result.partial_auc(**{axis: bounds}, standardize=s) for s in (False, True)
                    )
                except InputError as error:
                    raise error.renamed({axis: f"partial_{axis}"}) from None
                area = {"axis": axis, "from": bounds[0], "to": bounds[1]}
                area |= {"area": raw, "standardized": standard}
                values.setdefault("partial_auc", []).append(area)
        for rule, choose in self._rules(score).items():
            values.setdefault("cutoffs", []).append(
                {"rule": rule} | self._cutoff(result, choose, rule != "threshold", inference.level)
            )
        return values

    def _rules(self, score: Name) -> dict[str, Rule]:
        rules: dict[str, Rule] = {}
        if score in self.thresholds:
            rules["threshold"] = partial(Roc.at, threshold=self.thresholds[score])
        for rate in "sensitivity", "specificity":
            for bound in getattr(self, rate):
                rules[f"{rate} >= {bound}"] = partial(Roc.at, **{rate: bound})
        if self.best is not None and self.cost is None:
            rules[self.best] = partial(Roc.best_threshold, method=self.best)
        elif self.best is not None and self.cost is not None:
            prevalence = 0.5 if self.prevalence is None else self.prevalence
            rules[f"{self.best} weighted by cost {self.cost:g} at prevalence {prevalence:g}"] = (
                partial(Roc.best_threshold, method=self.best, cost=self.cost, prevalence=prevalence)
            )
        return rules

    def _cutoff(self, result: Roc, choose: Rule, chosen: bool, level: float) -> Row:
        point = choose(result)
        row = {"positive_when": "<=" if point.lower else ">="} | point.to_dict(level)
        try:
            if chosen and self.n_resamples is not None:
                again = result.bootstrap_threshold(
                    choose, n_resamples=self.n_resamples, rng=self.rng
                )
                row["threshold_low"], row["threshold_high"] = again.ci(level)
                row["out_of_bag_sensitivity"] = again.sensitivity
                row["out_of_bag_specificity"] = again.specificity
            if self.prevalence is not None:
                row["prevalence"] = self.prevalence
                values = point.predictive_values(self.prevalence)
                row["ppv_at_prevalence"], row["npv_at_prevalence"] = values
        except UndefinedError as error:
            row["reason"] = error
        return row

    def methods(self) -> Iterator[str]:
        if self.partial_specificity or self.partial_sensitivity:
            yield "Partial areas were standardised by the method of McClish (1989)."
        if self.thresholds or self.sensitivity or self.specificity or self.best:
            yield "Rates at a cut-off have Wilson intervals, which take it as fixed in advance."
        if self.n_resamples:
            yield (
                f"Cut-offs were also chosen anew in {self.n_resamples:,} bootstrap resamples, and "
                "assessed on the rows that each left out."
            )
