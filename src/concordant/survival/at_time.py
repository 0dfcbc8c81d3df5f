"""What a dynamic AUC rests on: the cases and controls of a censored outcome at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from concordant.binary.scores import Scores, at_levels
from concordant.inference.design import Design
from concordant.inference.evidence import Evidence
from concordant.inference.precision import Precision
from concordant.inference.sampling import Sampling, too_few
from concordant.inputs.columns import Array
from concordant.inputs.labels import COMPETING, EVENT
from concordant.pairs.ordered.risk_sets import add_censoring_term
from concordant.pairs.sorting.ordering import Ranks
from concordant.pairs.two_classes.tally import Tally, add_by_level, read_by_level, unit_influence
from concordant.storage import lazy
from concordant.survival.timeline import Timeline, inverse_censoring


@dataclass(frozen=True)
class Cohort:
    """What all the times share. Arrays are in time order, and so are the rows of `ordered`."""

    line: Timeline
    weight: Array
    event_weight: Array
    """weight / G(T-) for a row with any event, and 0 for a censored one."""
    at_risk: Array | None
    """None if the censoring curve is held fixed."""
    ordered: Design


@dataclass(frozen=True, eq=False)
class TimeScores(Scores):
    """Cases and controls at one time. Influences allow for estimating the censoring weights."""

    cohort: Cohort
    ranks: Ranks
    keys: Array
    """These two are the risk's, in time order."""
    sampled: Design
    ended: int
    """How many rows have ended by this time."""
    survivor_weight: float

    @property
    def unit(self) -> float:  # type: ignore[override]
        return self.sampled.rows.unit

    @property
    def independent(self) -> bool:
        return False

    @property
    def rows(self) -> tuple[int, int]:
        controls, cases = map(np.count_nonzero, self._sides())
        return int(controls), int(cases)

    def _sides(self) -> tuple[Array, Array]:
        """Which rows are controls, and which cases."""
        status = self.cohort.line.status
        is_case, is_control = status == EVENT, status == COMPETING
        is_case[self.ended :], is_control[self.ended :] = False, True
        return is_control, is_case

    def _mass(self) -> Array:
        mass = self.cohort.event_weight.copy()
        np.multiply(self.cohort.weight[self.ended :], self.survivor_weight, out=mass[self.ended :])
        return mass

    def _with_censoring(self, influence: Array) -> Array:
        cohort, line = self.cohort, self.cohort.line
        if cohort.at_risk is not None:
            add_censoring_term(
                influence, self.ended, line.new_time, line.status, cohort.weight, cohort.at_risk
            )
        return influence

    def area(self) -> tuple[float, Array]:
        """The AUC, and the rows' influence in time order. It needs no tally of occupied levels."""
        mass, is_case = self._mass(), self._sides()[1]
        area, influence = unit_influence(
            add_by_level(self.ranks, is_case, mass), self.ranks, is_case
        )
        influence *= mass
        return area, self._with_censoring(influence)

    @lazy
    def measured(self) -> tuple[float, float | None, float | None]:
        """The AUC, its variance and its `row_variance`, so that no time need keep an array."""
        (area, influence), design = self.area(), self.cohort.ordered
        variance = design.variance(influence) if design.units() > 1 else None
        return area, variance, design.row_variance(influence)

    def share(self) -> float:
        return self.measured[0]

    def se(self) -> float:
        if self.measured[1] is None:
            raise too_few("clusters")
        return float(np.sqrt(self.measured[1]))

    def precision(self) -> Precision:
        return self.sampling().precision(self.share(), self.se() ** 2, self.measured[2])

    def sampling(self) -> Sampling:
        sides = zip(("controls", "cases"), self._sides(), strict=True)
        return self.cohort.ordered.sampling(dict(sides))

    def design(self) -> Design:
        return self.sampled

    def influence(self) -> Array:
        return self.cohort.line.in_row_order(self.area()[1])

    @lazy
    def _distinct(self) -> Array:
        distinct = np.empty(self.ranks.levels, self.keys.dtype)
        distinct[self.ranks.rank] = self.keys
        return distinct

    def count(self) -> Tally:
        mass, is_case = self._mass(), self._sides()[1]
        weight, squares = (add_by_level(self.ranks, is_case, each) for each in (mass, mass * mass))
        return Tally(self._distinct, weight, self.rows, squares).occupied()

    def _weighted(self, by_level: Array) -> Array:
        by_level = at_levels(by_level, self.tally.keys, self._distinct)
        return np.asarray(read_by_level(self.ranks, self._sides()[1], by_level) * self._mass())

    def row_influence(self, by_level: Array) -> Array:
        return self.cohort.line.in_row_order(self._with_censoring(self._weighted(by_level)))

    def variance(self, by_level: Array, *, pooled: bool) -> float:
        return self.cohort.ordered.variance(self._with_censoring(self._weighted(by_level)))

    def cluster_totals(self, by_level: Array) -> Array | None:
        if (cluster := self.cohort.ordered.cluster) is None:
            return None
        values = self._weighted(by_level)
        return np.array([np.bincount(cluster, values * side) for side in self._sides()])


@dataclass(frozen=True, eq=False)
class MeanOverTime(Evidence):
    """The mean of the AUCs at some times, weighted by the incidence that each time adds."""

    times: Sequence[TimeScores]

    @lazy
    def _weights(self) -> tuple[list[TimeScores], Array, Array]:
        """The times in order, each row's share of the incidence, and each time's."""
        ascending = sorted(self.times, key=lambda scores: scores.ended)
        cohort, ended = ascending[0].cohort, np.array([scores.ended for scores in ascending])
        counted = cohort.line.status == EVENT
        counted[ended[-1] :] = False
        curve = cohort.line.censoring_before(cohort.weight)  # these rows' own, in any case
        by_row = cohort.weight * inverse_censoring(curve, counted, "Choose earlier `times`.")
        by_row /= by_row.sum()
        return ascending, by_row, np.diff(np.cumsum(by_row)[ended - 1], prepend=0)

    def share(self) -> float:
        ascending, _, gains = self._weights
        return float(np.average([scores.share() for scores in ascending], weights=gains))

    @lazy
    def _in_time_order(self) -> Array:
        ascending, by_row, gains = self._weights
        cohort, ended = ascending[0].cohort, [scores.ended for scores in ascending]
        line, influence = cohort.line, by_row.copy()
        # An event also moves the weights, towards the time that counts it first.
        excess = [scores.share() - self.share() for scores in ascending]
        influence[: ended[-1]] *= np.repeat(excess, np.diff(ended, prepend=0))
        at_risk = line.at_risk(cohort.weight)
        add_censoring_term(influence, ended[-1], line.new_time, line.status, cohort.weight, at_risk)
        for scores, gain in zip(ascending, gains, strict=True):
            influence += gain * scores.area()[1]
        return influence

    def precision(self) -> Precision:
        ascending, _, gains = self._weights
        # The middle time's controls stand for all, and every case counts at some time.
        middle = ascending[int(np.cumsum(gains).searchsorted(0.5))].sampling()
        sampling = middle._replace(sides=(middle.sides[0], ascending[-1].sampling().sides[1]))
        design, influence = ascending[0].cohort.ordered, self._in_time_order
        variances = design.variance(influence), design.row_variance(influence)
        return sampling.precision(self.share(), *variances)

    def design(self) -> Design:
        return self.times[0].sampled

    def influence(self) -> Array:
        return self.times[0].cohort.line.in_row_order(self._in_time_order)
