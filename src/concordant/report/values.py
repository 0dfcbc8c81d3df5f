"""The plain values that figures are drawn from. Importing this does not load Matplotlib."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from concordant.inference.display import percent
from concordant.inference.estimate import Estimate
from concordant.inference.intervals import IntervalMethod
from concordant.inputs.columns import Array
from concordant.report.layout import interval, point

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SIZES = {"groups": "Groups", "n": "Rows", "cases": "Cases", "events": "Events"}


class Drawing(NamedTuple):
    """A figure that is yet to be drawn. Its size is in inches."""

    caption: str
    size: tuple[float, float]
    draw: Callable[["Axes | None"], "Axes"]


class Value(NamedTuple):
    """An estimate with its limits. What is undefined is NaN."""

    name: Any
    estimate: float
    low: float = math.nan
    high: float = math.nan
    sizes: Mapping[str, int] = {}
    """Counts to print beside it, by their heading."""
    overall: bool = False
    """Whether it sums up the others."""

    @classmethod
    def of_row(cls, name: Any, row: Mapping[str, Any], overall: bool = False) -> "Value":
        """From a report's row, or an estimate's `to_dict`."""
        numbers = (
            math.nan if row[key] is None else row[key] for key in ("estimate", "low", "high")
        )
        estimate, low, high = numbers
        sizes = {heading: row[key] for key, heading in _SIZES.items() if key in row}
        return cls(name, estimate, low, high, sizes, overall)

    @classmethod
    def of(
        cls, name: Any, result: Estimate, level: float = 0.95, method: IntervalMethod = "score"
    ) -> "Value":
        return cls.of_row(name, result.to_dict(level, method))

    def stated(self, level: float | None = None) -> str:
        """Such as "0.812 (0.770 to 0.848)". With a level, the brackets name it."""
        if math.isnan(self.low):
            return "undefined" if math.isnan(self.estimate) else f"{self.estimate:.3f}"
        row, kind = self._asdict(), "" if level is None else f"{percent(level)} CI "
        return f"{point('estimate')(row)} ({kind}{interval()(row)})"


class ValueAxis(NamedTuple):
    """What the values in a figure measure."""

    measure: str
    level: float = 0.95
    chance: float | None = 0.5
    null: float | None = None
    """A value that was tested against."""
    bounds: tuple[float, float] = (0, 1)

    @classmethod
    def of(cls, results: Iterable[Estimate], level: float = 0.95) -> "ValueAxis":
        """Chance is drawn only if it is the same for all."""
        measures = (result._measure for result in results)
        names, chances, lows, highs, _ = zip(*measures, strict=True)
        chance = chances[0] if math.isclose(min(chances), max(chances)) else None
        return cls(" or ".join(dict.fromkeys(names)), level, chance, None, (min(lows), max(highs)))

    @property
    def label(self) -> str:
        return f"{self.measure} with {percent(self.level)} interval"


class Series(NamedTuple):
    """Values along a line, at the places `x`."""

    name: Any
    x: Sequence[float]
    values: Sequence[Value]


class Mark(NamedTuple):
    """A cut-off's point on a ROC curve."""

    x: float
    y: float
    rule: str
    text: str


class Trace(NamedTuple):
    """A curve in the unit square."""

    name: Any
    summary: str
    """Its measure and value, for the legend."""
    x: Array
    y: Array
    band: tuple[Array, Array, Array] | None = None
    """x, low and high."""
    marks: Sequence[Mark] = ()


class Line(NamedTuple):
    """One case's row of the lattice of pairs, or one control's column."""

    start: float
    end: float
    score: str
    meets: float
    """Where along the other side its middle meets the curve."""

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


class Side(NamedTuple):
    """One class along the lattice, from 0 to 1."""

    label: str
    edges: Sequence[float]
    """Between its rows, if they are few enough to rule."""
    ticks: Mapping[float, str]


class Lattice(NamedTuple):
    """The pairs of a case and a control, with the ROC curve as a path through them."""

    path: Array
    shapes: Mapping[str, Array]
    """The corners of the regions "won", "tied" and "lost"."""
    sizes: Mapping[str, str]
    """How many pairs each region holds."""
    auc: float
    controls: Side
    cases: Side
