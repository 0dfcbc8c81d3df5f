"""Exact cut-offs from a few levels.

Each range keeps only the points that a question could pick, if the rest of the curve were two
straight steps. The true answer is among those, so the ordinary methods find it on what is kept.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from concordant.binary.asking import rate_window
from concordant.binary.curve import Curve
from concordant.binary.ranged.placing import Around
from concordant.binary.rates import CLASS_RATES, Cells
from concordant.binary.scores import Scores
from concordant.inputs.columns import Array
from concordant.inputs.errors import UndefinedError
from concordant.inputs.scales import Scale
from concordant.pairs.two_classes.levels import CONTROL
from concordant.pairs.two_classes.segments import merged_runs
from concordant.pairs.two_classes.tally import Tally


class Landmarks(NamedTuple):
    """The points of a curve that will be asked for."""

    threshold: Any = None
    rates: tuple[tuple[int, float], ...] = ()
    """Each is a class and its rate of right calls."""
    best: tuple[str, float, float] | None = None
    """The arguments of `Curve.best_point`."""
    ks: bool = False

    @property
    def cutoffs(self) -> int:
        return (self.threshold is not None) + len(self.rates) + (self.best is not None)

    def cut_points(self, curve: Curve, scale: Scale, keys: Array, first: int = 0) -> list[int]:
        """The point of each cut-off, where the curve's steps from point `first` on have `keys`."""
        points = [curve.point_at(*rate) for rate in self.rates]
        if self.threshold is not None:
            points.append(first + keys.size - scale.count_below(keys, self.threshold))
        return points if self.best is None else [*points, curve.best_point(*self.best)]

    def thinned(self, tally: Tally, around: Around, scale: Scale) -> Tally:
        """One range's tally, with the levels between its candidates merged."""
        weight = np.vstack([around.below, tally.weight, around.above])
        curve = Curve(Tally(tally.keys, weight, tally.rows, tally.squares))
        points = self.cut_points(curve, scale, tally.keys, 1) + [curve.ks_point()] * self.ks
        for fixed, rate in self.rates:  # both ends of the step that crosses the rate
            side: Any = "right" if fixed == CONTROL else "left"
            after = int(curve.reached[fixed].searchsorted(curve.target(fixed, rate)[1], side))
            points += [after - 1, after]
        starts = tally.keys.size + 1 - np.array(points, np.int64)
        return merged_runs(tally, np.union1d(0, starts[(starts > 0) & (starts < tally.keys.size)]))

    def with_windows(self, scores: Scores) -> "Landmarks":
        """With the further rates that an interval at each target rate reads."""
        windows = []
        for fixed, rate in self.rates:
            try:
                held = scores.cells(scores.curve.point_at(fixed, rate)).precision(
                    CLASS_RATES[fixed]
                )
            except UndefinedError:
                continue
            windows += [(fixed, end) for end in rate_window(rate, held)]
        return self._replace(rates=(*self.rates, *windows))


@dataclass(frozen=True, eq=False)
class ThinnedScores(Scores):
    """A curve that is exact at its landmarks, and must be asked nothing else."""

    thinned: Tally
    between: Mapping[Any, Array]
    """With clusters, `Cells.between` at each cut-off, by `lowest_positive`."""
    unit: float = 1.0

    def count(self) -> Tally:
        return self.thinned

    def lowest_positive(self, point: int) -> Any:
        return self.thinned.keys[-point] if point else None

    def cells(self, point: int) -> Cells:
        between = self.between[self.lowest_positive(point)] if self.between else None
        return super().cells(point)._replace(between=between)
