"""The ROC curve of a censored outcome at one time."""

from dataclasses import dataclass

import numpy as np

from concordant.binary.roc_analysis import Roc
from concordant.inference.design import Design, too_few
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError
from concordant.inputs.labels import COMPETING, EVENT
from concordant.inputs.scales import Scale
from concordant.pairs.ordered.risk_sets import add_censoring_term
from concordant.pairs.sorting.ordering import Ranks
from concordant.pairs.two_classes.tally import Tally, add_by_level, unit_influence
from concordant.storage import lazy
from concordant.survival.timeline import Timeline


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


@dataclass(frozen=True)
class RankedRisk:
    ranks: Ranks
    keys: Array
    scale: Scale


class TimeRoc(Roc):
    """The ROC curve at one time, with censoring weights. Its error allows for estimating them."""

    measure = "Dynamic AUC"

    def __init__(
        self,
        cohort: Cohort,
        risk: RankedRisk,
        design: Design,
        ended: int,
        survivor_weight: float,
        options: tuple[str, ...],
    ) -> None:
        self._cohort, self._risk, self._design = cohort, risk, design
        self._ended, self._survivor_weight = ended, survivor_weight
        self._scale, self._options, self._unit = risk.scale, options, design.rows.unit
        self.n, self.dropped, self.se_method = design.n, design.rows.dropped, "influence-function"

    def _sides(self) -> tuple[Array, Array]:
        """Which rows are cases, and which controls."""
        status = self._cohort.line.status
        is_case, is_control = status == EVENT, status == COMPETING
        is_case[self._ended :], is_control[self._ended :] = False, True
        return is_case, is_control

    def _mass(self) -> Array:
        mass = self._cohort.event_weight.copy()
        np.multiply(
            self._cohort.weight[self._ended :], self._survivor_weight, out=mass[self._ended :]
        )
        return mass

    def _measure(self) -> tuple[float, Array]:
        """The AUC, and the rows' influence in time order."""
        cohort, ranks = self._cohort, self._risk.ranks
        mass, is_case = self._mass(), self._sides()[0]
        area, influence = unit_influence(add_by_level(ranks, is_case, mass), ranks, is_case)
        influence *= mass
        if cohort.at_risk is not None:
            line = cohort.line
            add_censoring_term(
                influence, self._ended, line.new_time, line.status, cohort.weight, cohort.at_risk
            )
        return area, influence

    @lazy
    def _measured(self) -> tuple[float, float | None]:
        area, influence = self._measure()
        enough = self._cohort.ordered.units() > 1
        return area, self._cohort.ordered.se(influence) if enough else None

    def _estimate(self) -> float:
        return self._measured[0]

    def _se(self) -> float:
        if self._measured[1] is None:
            raise too_few("clusters")
        return self._measured[1]

    def _size(self) -> float:
        design, sides = self._cohort.ordered, self._sides()
        for side, name in zip(sides, ("cases", "controls"), strict=True):
            if design.units(side) < 2:
                raise too_few(name if design.cluster is None else f"clusters with {name}")
        return min(map(design.effective_size, sides))

    def _influence(self) -> Array:
        return self._cohort.line.in_row_order(self._measure()[1])

    def _count(self) -> Tally:
        ranks, mass, (is_case, is_control) = self._risk.ranks, self._mass(), self._sides()
        weight, squares = (add_by_level(ranks, is_case, amounts) for amounts in (mass, mass * mass))
        rows = int(np.count_nonzero(is_control)), int(np.count_nonzero(is_case))
        distinct = np.empty(ranks.levels, self._risk.keys.dtype)
        distinct[ranks.rank] = self._risk.keys
        return Tally(distinct, weight, rows, squares).occupied()

    @property
    def cases(self) -> int:
        return int(np.count_nonzero(self._sides()[0]))

    @property
    def controls(self) -> int:
        return int(np.count_nonzero(self._sides()[1]))

    def _rate_sizes(self, point: int, cells: Array) -> None:
        return None

    def _check_resampling(self) -> None:
        raise InputError(
            "A dynamic AUC cannot be bootstrapped, since its censoring weights would be held "
            "fixed. Use .ci(), which allows for them."
        )

    def _lattice_rows(self) -> None:
        return None
