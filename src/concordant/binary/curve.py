"""The points of a ROC curve, and what can be read off them."""

from typing import Any

import numpy as np

from concordant.inference.design import dot
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError, quoted
from concordant.inputs.options import check_choice, is_several, number_between, positive_number
from concordant.pairs.two_classes.levels import CASE, CONTROL
from concordant.pairs.two_classes.tally import Tally, accumulate_from_top


class Curve:
    """Point p calls the p highest distinct scores positive."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.fp, self.tp = accumulate_from_top(tally.weight)
        self.controls, self.cases = float(self.fp[-1]), float(self.tp[-1])
        # Equal shares can differ in their last digits, and by more where weights were summed.
        self.rounding = 1e-15 if tally.squares is None else 1e-12

    def fpr(self) -> Array:
        return np.asarray(self.fp / self.controls)

    def tpr(self) -> Array:
        return np.asarray(self.tp / self.cases)

    def precision(self) -> Array:
        """From point 1 on, since it is undefined where no row is positive."""
        called = self.tp[1:] + self.fp[1:]
        precision: Array = np.divide(self.tp[1:], called, out=called)
        return precision

    def average_precision(self) -> float:
        return min(1.0, dot(self.tally.weight[::-1, CASE], self.precision()) / self.cases)

    def ks_point(self) -> int:
        return self._first_best(np.abs(self.tpr() - self.fpr()))

    def best_point(self, method: str, cost: float, prevalence: float) -> int:
        check_choice("method", method, ("youden", "closest"))
        prevalence = number_between("prevalence", prevalence)
        sensitive = positive_number("cost", cost) * prevalence
        sensitive /= sensitive + (1 - prevalence)
        missed, alarms = 1 - self.tpr(), self.fpr()
        if method == "closest":
            missed, alarms = missed * missed, alarms * alarms
        loss = sensitive * missed + (1 - sensitive) * alarms
        return self._most_sensitive(
            self._first_best(-(np.sqrt(loss) if method == "closest" else loss))
        )

    def _first_best(self, merit: Array) -> int:
        return int(np.argmax(merit >= merit.max() - self.rounding))

    def point_at_sensitivity(self, bound: float) -> int:
        bound = number_between("sensitivity", bound, closed=True)
        needed = self.cases * (bound if bound == 1 else bound - self.rounding)
        return self._most_sensitive(int(self.tp.searchsorted(needed)))

    def point_at_specificity(self, bound: float) -> int:
        bound = number_between("specificity", bound, closed=True)
        allowed = self.controls * (0 if bound == 1 else 1 - bound + self.rounding)
        return int(self.tp.searchsorted(self.tp[self.fp.searchsorted(allowed, "right") - 1]))

    def _most_sensitive(self, point: int) -> int:
        """The last point with no more false positives than this one."""
        return int(self.fp.searchsorted(self.fp[point], "right")) - 1

    def confusion(self, point: int, weight: Array | None = None) -> Array:
        """[[tn, fn], [fp, tp]] at a point, summed afresh so that small cells keep their digits."""
        weight = self.tally.weight if weight is None else weight
        parts = np.split(weight, [len(weight) - point])
        return np.array([[part[:, side].sum() for side in (CONTROL, CASE)] for part in parts])

    def partial_auc(self, specificity: Any, sensitivity: Any, standardize: bool) -> float:
        if (specificity is None) == (sensitivity is None):
            raise InputError("Give one range, either `specificity` or `sensitivity`.")
        if sensitivity is None:
            low, high = _checked_range("specificity", specificity)
            ends = (1 - high) * self.controls, (1 - low) * self.controls
            area = _integral(self.fp, self.tp, *ends) / self.cases / self.controls
        else:
            low, high = _checked_range("sensitivity", sensitivity)
            alarms = _integral(self.tp, self.fp, low * self.cases, high * self.cases)
            area = max(0.0, high - low - alarms / self.cases / self.controls)
        if not standardize:
            return area
        # McClish: the chance line's area becomes 1/2 and the whole strip's 1.
        return 1 - (1 - area / (high - low)) / (low + high)

    def outline(self, cells: int) -> Array:
        """Points whose path stays within 1 / `cells` of the curve, long steps exactly."""
        if self.tp.size <= 2 * cells:
            return np.arange(self.tp.size)
        grid = np.linspace(0, 1, cells + 1)
        after = [
            side.searchsorted(grid * side[-1], end)
            for side in (self.fp, self.tp)
            for end in ("left", "right")
        ]
        return np.unique(np.clip([*after, *(points - 1 for points in after)], 0, self.tp.size - 1))

    def sensitivity_at(self, fpr: Array) -> Array:
        """Along straight segments, and at the top of an upright one."""
        return np.asarray(np.interp(fpr * self.controls, self.fp, self.tp) / self.cases)


def _checked_range(name: str, bounds: Any) -> tuple[float, float]:
    if is_several(bounds) and len(bounds) == 2:
        low, high = (number_between(name, bound, closed=True) for bound in bounds)
        if low < high:
            return low, high
    raise InputError(
        "`{name}` must be a range (low, high) with low < high, not {value}.",
        name=name,
        value=quoted(bounds),
    )


def _integral(x: Array, y: Array, start: float, stop: float) -> float:
    """The area under straight segments through points with ascending x, from start to stop."""
    if start >= stop:
        return 0.0
    first, last = x.searchsorted(start, "right") - 1, x.searchsorted(stop, "left")
    x, y = x[first : last + 1].copy(), y[first : last + 1].copy()
    y[0], y[-1] = np.interp(start, x[:2], y[:2]), np.interp(stop, x[-2:], y[-2:])
    x[0], x[-1] = start, stop
    return dot(np.diff(x), y[1:] + y[:-1]) / 2
