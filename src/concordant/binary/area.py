"""The AUC with DeLong's error, from a summary alone."""

from typing import Any

import numpy as np

from concordant.binary.curve import Curve
from concordant.inference.design import Design, too_few
from concordant.inference.estimate import PairEstimate
from concordant.inference.intervals import IntervalMethod
from concordant.inputs.columns import Array
from concordant.pairs.counts import PairCounts
from concordant.pairs.two_classes.summary import Summary
from concordant.pairs.two_classes.tally import Tally
from concordant.storage import lazy


class Area(PairEstimate):
    """An AUC without its curve, which is all that comes back from an engine."""

    se_method = "DeLong"
    _design: Design | None = None
    _options: tuple[str, ...] = ()
    _unit = 1.0

    def __init__(self, summary: Summary, dropped: int = 0) -> None:
        self._given = summary
        self.n, self.dropped = summary.cases.rows + summary.controls.rows, dropped

    def _summarise(self) -> Summary:
        return self._given

    @lazy
    def summary(self) -> Summary:
        return self._summarise()

    @property
    def auc(self) -> float:
        return self.estimate

    @property
    def gini(self) -> float:
        """2 AUC - 1, also called the accuracy ratio or Somers' D."""
        return self.somers_d

    @property
    def cases(self) -> int:
        return self.summary.cases.rows

    @property
    def controls(self) -> int:
        return self.summary.controls.rows

    def gini_ci(self, level: float = 0.95, method: IntervalMethod = "score") -> tuple[float, float]:
        low, high = self.ci(level, method)
        return 2 * low - 1, 2 * high - 1

    def to_dict(self, level: float = 0.95, method: IntervalMethod = "score") -> dict[str, Any]:
        classes = {"cases": self.cases, "controls": self.controls, "gini": self.gini}
        return super().to_dict(level, method) | classes

    def _estimate(self) -> float:
        return self.summary.auc

    def _pairs(self) -> PairCounts:
        return self.summary.pair_counts(self._unit)

    def _se(self) -> float:
        if min(self.cases, self.controls) < 2:
            raise too_few("cases" if self.cases < 2 else "controls")
        return self.summary.delong_se()

    def _size(self) -> float:
        return min(self.summary.cases.effective_size, self.summary.controls.effective_size)

    def _facts(self) -> list[tuple[str, str]]:
        classes = f"{self.cases:,} cases, {self.controls:,} controls"
        options = [*self._options, *(self._design.facts() if self._design else ())]
        facts = [("Rows", f"{self.n:,} used ({classes}), {self.dropped:,} dropped")]
        return facts + [("Options", "; ".join(options))] * bool(options)


class SketchedArea(Area):
    """An exact AUC with a coarse curve, which is fit to draw but not to read cut-offs from."""

    def __init__(self, summary: Summary, dropped: int, outline: Array) -> None:
        super().__init__(summary, dropped)
        rows = summary.controls.rows, summary.cases.rows
        self.curve = Curve(Tally(np.arange(len(outline)), outline, rows))
