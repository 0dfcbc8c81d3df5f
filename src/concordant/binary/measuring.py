"""From a statistic's function to its value, influence and precision, range by range.

Ranges are measured apart and their few numbers combined, here on threads and by engines anywhere.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from concordant.binary.curve import Curve
from concordant.binary.sizing import SIZINGS
from concordant.binary.statistics import FUNCTIONS, Part
from concordant.inference.intervals import ROUNDING
from concordant.inference.precision import Precision
from concordant.inference.sampling import Sampling
from concordant.inputs.columns import Array
from concordant.pairs.runtime.threads import map_threads
from concordant.pairs.two_classes.levels import CASE, count_binary_pairs, measure_influence
from concordant.pairs.two_classes.tally import Tally


class Statistic(NamedTuple):
    """One of `FUNCTIONS` with its arguments, and what its interval must allow for."""

    function: str
    arguments: tuple[Any, ...] = ()
    pooled: bool = False
    """Whether it depends on the prevalence."""
    grain: float = 0.0
    """As in `Precision`."""
    known: Precision | None = None
    """Its precision, if that does not follow from the influence."""
    limits: tuple[float, float] | None = None
    """Its 95% limits, likewise."""

    def part(self, curve: Curve) -> Part:
        return FUNCTIONS[self.function](curve, *self.arguments)

    def precision(self, sampling: Sampling, measured: "Measured", variance: float) -> Precision:
        share, variances = measured.share, (variance, sum(measured.squared_influence))
        sampling.check()
        size = SIZINGS.get(self.function)
        if size is None:
            precision = sampling.precision(share, *variances)
        else:
            precision = size(sampling, share, variances, *self.arguments)
        if self.known is not None:
            precision = self.known._replace(se=precision.se)
        if self.limits is not None:
            precision = precision.reaching(share, *self.limits)
        return precision._replace(grain=self.grain)


class RangeSums(NamedTuple):
    """A `Part` without its array: `moments[class]` is as `measure_influence` fills it."""

    value: float
    carry: tuple[float, float]
    moments: Array


class Measured(NamedTuple):
    """A statistic of the whole curve. The lists have an entry for each class."""

    share: float
    squared_influence: list[float]
    weight: list[float]
    squares: list[float]
    offsets: Array
    """[range, class]: what turns a range's `Part.influence` into the influence on the whole."""

    @property
    def varies(self) -> Array:
        """[class, 1]: 0 where a class's influences are only rounding, and otherwise 1."""
        return np.sign(self.squared_influence)[:, None]


def measure_range(statistic: Statistic, curve: Curve) -> RangeSums:
    part, tally, moments = statistic.part(curve), curve.tally, np.empty((2, 5))
    squares = tally.weight if tally.squares is None else tally.squares
    measure_influence(tally.weight, squares, part.influence, moments)
    return RangeSums(part.value, part.carry, moments)


def combine_ranges(statistic: Statistic, ascending: Sequence[RangeSums]) -> Measured:
    values, carries, moments = map(np.array, zip(*ascending, strict=True))
    weight, total, squares, mean, scatter = np.moveaxis(moments, 2, 0)
    offsets = np.cumsum(carries, axis=0) - carries
    # Scaling all weights changes nothing, so influences sum to 0: within each class, unless
    # the statistic depends on the prevalence.
    sums, weights = (total + weight * offsets).sum(axis=0), weight.sum(axis=0)
    if statistic.pooled:
        offsets[:, CASE] -= sums.sum() / weights[CASE]
    else:
        offsets -= sums / weights
    squared = (scatter + squares * (mean + offsets) ** 2).sum(axis=0)
    squared[squared < ROUNDING**2] = 0
    share = min(1.0, max(0.0, float(values.sum())))
    return Measured(
        share, squared.tolist(), weights.tolist(), squares.sum(axis=0).tolist(), offsets
    )


def measure(statistic: Statistic, tally: Tally) -> Measured:
    ranges = tally.ranges()
    if len(ranges) == 1:
        return combine_ranges(statistic, [measure_range(statistic, Curve(tally))])
    curve_of = _range_curves(tally)
    sums = map_threads(
        lambda at: measure_range(statistic, curve_of(at)), range(len(ranges)), tally.keys.size
    )
    return combine_ranges(statistic, sums)


def influence_by_level(statistic: Statistic, tally: Tally, measured: Measured) -> Array:
    """The influence of a unit of weight, shaped like `tally.weight`."""
    by_level, ranges, curve_of = np.empty_like(tally.weight), tally.ranges(), _range_curves(tally)

    def fill(at: int) -> None:
        influence = statistic.part(curve_of(at)).influence + measured.offsets[at, :, None]
        by_level[ranges[at]] = (influence * measured.varies).T[::-1]

    map_threads(fill, range(len(ranges)), tally.keys.size)
    return by_level


def _range_curves(tally: Tally) -> Callable[[int], Curve]:
    ranges = tally.ranges()
    weights = np.array([count_binary_pairs(tally.weight[levels])[3:] for levels in ranges])
    from_top = [*np.cumsum(weights[::-1], axis=0)[::-1].tolist(), [0.0, 0.0]]
    below = [[0.0, 0.0], *np.cumsum(weights, axis=0).tolist()]
    return lambda at: Curve(tally.within(ranges[at]), from_top[at + 1], below[at])
