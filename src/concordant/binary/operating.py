"""One cut-off, and how it classifies."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from concordant.inference import intervals
from concordant.inference.bootstrap import tails
from concordant.inference.design import Design
from concordant.inference.display import Printed, amount, with_interval
from concordant.inputs.columns import Array
from concordant.inputs.errors import UndefinedError, quoted
from concordant.inputs.options import check_choice, number_between

Rate: TypeAlias = Literal["sensitivity", "specificity", "ppv", "npv"]

# Each rate's right and wrong cell, as (called positive, is a case).
_CELLS = {
    "sensitivity": ((1, 1), (0, 1)),
    "specificity": ((0, 0), (1, 0)),
    "ppv": ((1, 1), (1, 0)),
    "npv": ((0, 0), (0, 1)),
}
_NAMES = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}


@dataclass(frozen=True, repr=False)
class OperatingPoint(Printed):
    """Rows at or beyond `threshold` are called positive. Counts are sums of weights if weighted."""

    threshold: Any
    tp: float
    fp: float
    tn: float
    fn: float
    lower: bool
    """Whether it is the low scores that are called positive."""
    sizes: dict[str, float] | None = field(compare=False)
    """Each rate's effective number of rows, or None where a binomial interval would mislead."""
    position: int = field(compare=False)
    """The point's index in the curve's arrays."""

    @property
    def sensitivity(self) -> float:
        return self.tp / (self.tp + self.fn)

    @property
    def specificity(self) -> float:
        return self.tn / (self.tn + self.fp)

    @property
    def ppv(self) -> float:
        """The share of cases among rows called positive, at the sample's own prevalence."""
        return _ratio("ppv", self.tp, self.tp + self.fp, "positive")

    @property
    def npv(self) -> float:
        return _ratio("npv", self.tn, self.tn + self.fn, "negative")

    @property
    def positive_likelihood_ratio(self) -> float:
        """Infinite if no control is called positive."""
        alarms = self.fp / (self.fp + self.tn)
        return _ratio("The likelihood ratio", self.sensitivity, alarms, "positive")

    @property
    def negative_likelihood_ratio(self) -> float:
        missed = self.fn / (self.fn + self.tp)
        return _ratio("The likelihood ratio", missed, self.specificity, "negative")

    def predictive_values(self, prevalence: float) -> tuple[float, float]:
        """(PPV, NPV) in a population with this share of cases."""
        ill = number_between("prevalence", prevalence)
        found, cleared = self.sensitivity * ill, self.specificity * (1 - ill)
        return (
            _ratio("ppv", found, found + (1 - self.specificity) * (1 - ill), "positive"),
            _ratio("npv", cleared, cleared + (1 - self.sensitivity) * ill, "negative"),
        )

    def ci(self, rate: Rate, level: float = 0.95) -> tuple[float, float]:
        """Wilson's interval for a rate. It takes the threshold as fixed in advance."""
        check_choice("rate", rate, tuple(_CELLS))
        share = getattr(self, rate)
        if self.sizes is None:
            raise UndefinedError("Wilson's interval does not allow for censoring weights.")
        return intervals.wilson(share, 1 / self.sizes[rate], intervals.critical_z(level))

    def to_dict(self, level: float = 0.95) -> dict[str, Any]:
        """Plain values, with None for any that is undefined."""
        values = {name: getattr(self, name) for name in ("threshold", "tp", "fp", "tn", "fn")}
        for name in (*_CELLS, "positive_likelihood_ratio", "negative_likelihood_ratio"):
            ends = (f"{name}_low", f"{name}_high") if name in _CELLS else ()
            values |= dict.fromkeys((name, *ends))
            try:
                values[name] = getattr(self, name)
                if ends:
                    values |= zip(ends, self.ci(name, level), strict=True)  # type: ignore[arg-type]
            except UndefinedError:
                continue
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
        return rule, [*facts, ("Counts", counts)]


def _ratio(name: str, part: float, whole: float, call: str) -> float:
    if part == whole == 0:
        raise UndefinedError(f"{name} is undefined, because no row is called {call}.")
    return part / whole if whole else math.inf


def effective_sizes(weight: Array, squares: Array) -> dict[str, float]:
    """Kish's size behind each rate, from 2 by 2 tables of weights and of their squares."""
    sizes = {}
    for rate, (right, wrong) in _CELLS.items():
        square = squares[right] + squares[wrong]
        sizes[rate] = float((weight[right] + weight[wrong]) ** 2 / square) if square else 1.0
    return sizes


def clustered_sizes(sizes: dict[str, float], design: Design, called: Array) -> dict[str, float]:
    """Those sizes, cut to what each rate's variance between clusters implies."""
    is_case, mass = design.outcome[0], design.rows.mass()
    weight = np.ones(design.size) if design.rows.weight is None else design.rows.weight
    unstratified = Design(design.rows, design.outcome, design.cluster, None, True, design.copies)
    reduced = dict(sizes)
    for rate, cells in _CELLS.items():
        right, wrong = ((called == call) & (is_case == case) for call, case in cells)
        hits, misses = (
            float((side if mass is None else side * mass).sum()) for side in (right, wrong)
        )
        if hits and misses and design.units(right | wrong) > 1:
            share = hits / (hits + misses)
            se = unstratified.se(weight * (right * (1 - share) - wrong * share) / (hits + misses))
            reduced[rate] = min(sizes[rate], share * (1 - share) / se**2 if se else math.inf)
        elif hits or misses:
            reduced[rate] = design.effective_size(right | wrong)
    return reduced


@dataclass(frozen=True, repr=False, eq=False)
class ThresholdBootstrap(Printed):
    """How a cut-off varies when chosen anew in each resample, and how it does on unseen rows."""

    point: OperatingPoint
    """The cut-off chosen on all the rows, whose own rates are flattering."""
    samples: Array
    """The cut-off of each resample, from the most lenient to the strictest."""
    sensitivity: float
    """On the rows that each resample left out; so is `specificity`."""
    specificity: float

    def ci(self, level: float = 0.95) -> tuple[Any, Any]:
        """The percentile interval of the cut-off. Both ends are observed scores."""
        places = np.rint(np.multiply(tails(level), self.samples.size - 1)).astype(np.int64)
        low, high = self.samples[places[::-1] if self.point.lower else places].tolist()
        return low, high

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        low, high = map(quoted, self.ci())
        point = self.point
        return f"Cut-off {quoted(point.threshold)} (95% CI {low} to {high})", [
            ("Sensitivity", f"{self.sensitivity:.3f} out of bag, {point.sensitivity:.3f} apparent"),
            ("Specificity", f"{self.specificity:.3f} out of bag, {point.specificity:.3f} apparent"),
            ("Method", f"chosen anew in each of {self.samples.size:,} resamples"),
        ]
