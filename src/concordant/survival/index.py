"""`Concordance`: a C-index with its jackknife error."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from concordant.inference.design import Design
from concordant.inference.estimate import Measure
from concordant.inference.evidence import Evidence
from concordant.inference.pair_estimate import PairEstimate
from concordant.inference.precision import Precision
from concordant.inputs.columns import Array
from concordant.inputs.labels import EVENT
from concordant.inputs.rows import Rows
from concordant.pairs.counts import PairCounts, share_won
from concordant.pairs.sorting.gathering import gathered
from concordant.storage import lazy
from concordant.survival.counting import PairRule, RowInfluence, WeightedPairs

C_INDEX = Measure("C-index")


def weigh(rule: PairRule, rows: Rows) -> WeightedPairs:
    mass = rows.mass()
    return WeightedPairs(rule, None if mass is None else gathered(mass, rule.line.rows))


@dataclass(frozen=True, eq=False)
class Jackknife(Evidence):
    """The comparable pairs of some rows, whose influence is the infinitesimal jackknife's."""

    rule: PairRule
    sampled: Design

    @lazy
    def counts(self) -> tuple[float, float, float]:
        return weigh(self.rule, self.sampled.rows).count()

    @lazy
    def by_row(self) -> RowInfluence:
        vars(self)["counts"], in_time_order = weigh(
            self.rule, self.sampled.rows
        ).count_with_influence()
        influence, leads, follows = map(self.rule.line.in_row_order, in_time_order)
        if self.sampled.rows.counts is not None:
            influence /= np.maximum(self.sampled.rows.counts, 1)
        return RowInfluence(influence, leads, follows)

    @lazy
    def variance(self) -> float:
        return self.sampled.variance(self.influence())

    def share(self) -> float:
        return share_won(*self.counts)

    def design(self) -> Design:
        return self.sampled

    def influence(self) -> Array:
        return self.by_row.influence

    def se(self) -> float:
        return float(np.sqrt(self.variance))

    def precision(self) -> Precision:
        sides = {
            "rows that follow in a comparable pair": self.by_row.follows,
            "rows that lead a comparable pair": self.by_row.leads,
        }
        variances = self.variance, self.sampled.row_variance(self.influence())
        return self.sampled.sampling(sides).precision(self.share(), *variances)


class Concordance(PairEstimate):
    """A C-index, which is an `Estimate`. Made by `concordance`."""

    _evidence: Jackknife

    @property
    def events(self) -> int:
        """How many rows have an event of the cause, up to `tau`."""
        rule, counts = self._evidence.rule, self._evidence.sampled.rows.counts
        if counts is None:
            return int(np.count_nonzero(rule.leads))
        return int(counts[rule.line.rows[rule.leads]].sum())

    def _pairs(self) -> PairCounts:
        rule, rows = self._evidence.rule, self._evidence.sampled.rows
        weighted = weigh(rule, rows)
        squares = None if rows.weight is None else weighted.mass * rows.weight.take(rule.line.rows)
        five: Any = weighted.five_counts(self._evidence.counts, squares)
        # Equal time weights divide by the weight at risk, which cancels one power of the unit.
        return PairCounts(five, rows.unit**0.5 if rule.weighting == "equal" else rows.unit)

    def _redrawn(self, drawn: Array, strays: Sequence[int]) -> Evidence:
        evidence = replace(self._evidence, sampled=self._evidence.sampled.redrawn(drawn))
        evidence.share()  # raises if the resample has no pair
        return evidence

    def _resampling(self, stratified: bool) -> Design:
        """A binary outcome has classes to keep, as for `roc`."""
        design = super()._resampling(stratified)
        status, time, *entry = design.outcome
        high = time == time.max()
        binary = not entry and (status == EVENT).all() and (high | (time == time.min())).all()
        return replace(design, is_case=high) if binary and stratified else design

    def _extras(self) -> dict[str, Any]:
        return super()._extras() | {"events": self.events}

    def _facts(self) -> list[tuple[str, str]]:
        return [("Rows", f"{self.n:,} used ({self.events:,} events), {self.dropped:,} dropped")]
