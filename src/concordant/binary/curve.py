"""The points of a ROC curve, and what can be read off them."""

from collections.abc import Sequence

import numpy as np

from concordant.inputs.columns import Array
from concordant.inputs.options import check_choice, number_between, positive_number
from concordant.pairs.two_classes.levels import CASE, CONTROL
from concordant.pairs.two_classes.tally import Tally, accumulate_from_top


class Curve:
    """Point p calls the p highest distinct scores positive. `fp` and `tp` are their weights.

    It may be one range of a longer curve. Then `above` is the controls' and the cases' weight at
    higher scores, and `below` that at lower ones. A class with nothing below then reaches its
    total exactly, which a rate of 1 relies on.
    """

    def __init__(
        self,
        tally: Tally,
        above: Sequence[float] = (0.0, 0.0),
        below: Sequence[float] = (0.0, 0.0),
    ) -> None:
        self.tally = tally
        self.reached = accumulate_from_top(tally.weight, above)
        self.fp, self.tp = self.reached
        self.totals: list[float] = (self.reached[:, -1] + below).tolist()
        self.controls: float = self.totals[CONTROL]
        self.cases: float = self.totals[CASE]
        # Equal shares can differ in their last digits, and by more where weights were summed.
        self.rounding = 1e-15 if tally.squares is None else 1e-12

    @property
    def steps(self) -> Array:
        """[class, p]: the weight that lies between the points p and p + 1."""
        return self.tally.weight[::-1].T

    def fpr(self) -> Array:
        return np.asarray(self.fp / self.controls)

    def tpr(self) -> Array:
        return np.asarray(self.tp / self.cases)

    def precision(self) -> Array:
        """From point 1 on, since it is undefined where no row is positive."""
        called = self.tp[1:] + self.fp[1:]
        precision: Array = np.divide(self.tp[1:], called, out=called)
        return precision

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

    def point_at(self, fixed: int, rate: float) -> int:
        """The best point at which the `fixed` class has at least this rate of right calls."""
        name = "specificity" if fixed == CONTROL else "sensitivity"
        bound = self.target(fixed, number_between(name, rate, closed=True))[1]
        if fixed == CASE:
            return self._most_sensitive(int(self.tp.searchsorted(bound)))
        return int(self.tp.searchsorted(self.tp[self.fp.searchsorted(bound, "right") - 1]))

    def attainable_at(self, fixed: int, rate: float) -> float:
        """The other class's rate of right calls at that point."""
        called = float(self.reached[1 - fixed, self.point_at(fixed, rate)]) / self.totals[1 - fixed]
        return called if fixed == CONTROL else 1 - called

    def _most_sensitive(self, point: int) -> int:
        """The last point with no more false positives than this one."""
        return int(self.fp.searchsorted(self.fp[point], "right")) - 1

    def confusion(self, point: int, weight: Array | None = None) -> Array:
        """[[tn, fn], [fp, tp]] at a point, summed afresh so that small cells keep their digits."""
        weight = self.tally.weight if weight is None else weight
        parts = np.split(weight, [len(weight) - point])
        return np.array([[part[:, side].sum() for side in (CONTROL, CASE)] for part in parts])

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

    def sensitivity_at(self, fpr: Array | float) -> Array:
        """Along straight segments, and at the top of an upright one."""
        slack = np.where(np.asarray(fpr) > 0, self.rounding, 0)
        return np.asarray(np.interp((fpr + slack) * self.controls, self.fp, self.tp) / self.cases)

    def rate_at(self, fixed: int, rate: float) -> float:
        """One class's rate of right calls where that of the `fixed` class is `rate`.

        It lies along straight segments, and is the best where several points have that rate.
        """
        own, other = self.reached[fixed], self.reached[1 - fixed]
        target, upright = self.target(fixed, rate)
        after = int(own.searchsorted(upright, "right" if fixed == CONTROL else "left"))
        around = slice(max(after - 1, 0), after + 1)
        called = float(np.interp(target, own[around], other[around])) / self.totals[1 - fixed]
        return called if fixed == CONTROL else 1 - called

    def target(self, fixed: int, rate: float) -> tuple[float, float]:
        """The `fixed` class's weight called positive at this rate, without and with slack."""
        total, slack = self.totals[fixed], self.rounding * (rate < 1)
        if fixed == CONTROL:
            return total * (1 - rate), total * (1 - rate + slack)
        return total * rate, total * (rate - slack)
