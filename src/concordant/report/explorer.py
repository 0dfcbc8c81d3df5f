"""The part of the page that a reader can move, laid out from plain values.

All that changes is a `Field`: an array with an axis for each slider that it depends on. The
template writes each field's first value, and the script looks up the others. It computes none.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from concordant.inputs.columns import Array
from concordant.report.text import visible
from concordant.report.values import Lattice, Line

SIDE = 300
"""The side of the square plots, in the units of their SVG."""
_BARS_WIDTH, _BARS_HEIGHT = 360, 128
_LETTER = 6.2


class Bars(NamedTuple):
    """The share of each class in bars of equal width, along an axis from 0 to 1."""

    label: str
    ticks: Mapping[float, str]
    cases: Array
    controls: Array
    beyond: bool
    """Whether the end bars also hold scores that lie off the axis."""


class Stop(NamedTuple):
    """A cut-off at which the slider stops."""

    text: str
    rule: str
    """By which the report chose it, or nothing."""
    x: float
    y: float
    cut: float
    """Its place on the axis of the `Bars`."""
    counts: Mapping[str, str]
    """By "tp", "fp", "fn" and "tn"."""
    rates: Mapping[str, str]
    predictive: Sequence[tuple[str, str]]
    """The PPV and NPV at each prevalence."""


class Pairs(NamedTuple):
    """The rows and columns of the lattice that can be pointed at."""

    cases: Sequence[Line]
    controls: Sequence[Line]
    outcomes: Array
    """[case, control]: 1 if the pair is won, 0 if tied and -1 if lost."""
    complete: bool
    """Whether these are all the rows."""
    coarse: bool
    """Whether scores that are merely close count as tied here."""


class Explored(NamedTuple):
    """One ROC curve. Its stops come in the order of their scores, from the lowest."""

    name: str
    auc: str
    level: str
    lower: bool
    bars: Bars
    stops: Sequence[Stop]
    prevalences: Sequence[str]
    first_prevalence: int
    notes: Sequence[str]
    lattice: Lattice
    pairs: Pairs


class Field(NamedTuple):
    sliders: tuple[str, ...]
    values: Sequence[Any]


class Panel:
    """What the template needs of one curve."""

    def __init__(self, curve: Explored) -> None:
        self.curve, stops, pairs, lattice = curve, curve.stops, curve.pairs, curve.lattice
        self.marked = [(at, stop) for at, stop in enumerate(stops) if stop.rule]
        balanced = min(range(len(stops)), key=lambda at: abs(stops[at].x + stops[at].y - 1))
        self.sliders = {
            "stop": (self.marked[0][0] if self.marked else balanced, len(stops)),
            "prevalence": (curve.first_prevalence, len(curve.prevalences)),
            "case": (len(pairs.cases) * 2 // 5, len(pairs.cases)),
            "control": (len(pairs.controls) * 3 // 5, len(pairs.controls)),
        }
        """Each one's first position, and how many it has."""
        self.fields = _cutoff_fields(curve) | _pair_fields(pairs)
        shapes = {"curve": lattice.path, **{k: lattice.shapes[k] for k in ("won", "lost")}}
        self.paths = {name: _path(shape) for name, shape in shapes.items()}
        self.paths["rules"] = "".join(
            [f"M{_x(edge)} 0v{SIDE}" for edge in lattice.controls.edges]
            + [f"M0 {_y(edge)}h{SIDE}" for edge in lattice.cases.edges]
        )
        tallest = max(curve.bars.cases.max(), curve.bars.controls.max())
        self.paths["cases"] = _bars(-curve.bars.cases / tallest)
        self.paths["controls"] = _bars(curve.bars.controls / tallest)
        self.ticks = {
            "bars": _ticks(curve.bars.ticks, _BARS_WIDTH),
            "controls": _ticks(lattice.controls.ticks, SIDE),
            "cases": [(_y(place), _cut(text)) for place, text in lattice.cases.ticks.items()],
        }

    def first(self, name: str) -> Any:
        sliders, value = self.fields[name]
        for slider in sliders:
            value = value[self.sliders[slider][0]]
        return value


def _cutoff_fields(curve: Explored) -> dict[str, Field]:
    stops = curve.stops
    columns: dict[str, list[Any]] = {
        "stop": [visible(stop.text) for stop in stops],
        "rule": [stop.rule for stop in stops],
        "x": [_x(stop.x) for stop in stops],
        "y": [_y(stop.y) for stop in stops],
        "cut": [round(stop.cut * _BARS_WIDTH, 1) for stop in stops],
    }
    columns |= {cell: [stop.counts[cell] for stop in stops] for cell in stops[0].counts}
    columns |= {rate: [stop.rates[rate] for stop in stops] for rate in stops[0].rates}
    fields = {name: Field(("stop",), values) for name, values in columns.items()}
    for at, name in enumerate(("PPV", "NPV")):
        values = [[pair[at] for pair in stop.predictive] for stop in stops]
        fields[name] = Field(("stop", "prevalence"), values)
    return fields | {"prevalence": Field(("prevalence",), curve.prevalences)}


def _pair_fields(pairs: Pairs) -> dict[str, Field]:
    letters = ["".join("ltw"[outcome + 1] for outcome in row) for row in pairs.outcomes.tolist()]
    fields = {"outcome": Field(("case", "control"), letters)}
    for side, lines, along, across in (
        ("case", pairs.cases, _y, _x),
        ("control", pairs.controls, _x, _y),
    ):
        columns: dict[str, list[Any]] = {
            "": [visible(line.score) for line in lines],
            "-start": [min(along(line.start), along(line.end)) for line in lines],
            "-size": [_x(line.end - line.start) for line in lines],
            "-middle": [along(line.middle) for line in lines],
            "-meets": [across(line.meets) for line in lines],
            "-share": [f"{line.meets:.3f}" for line in lines],
        }
        fields |= {side + key: Field((side,), values) for key, values in columns.items()}
    return fields


def _x(share: float) -> float:
    return round(share * SIDE, 1)


def _y(share: float) -> float:
    return _x(1 - share)


def _path(corners: Array) -> str:
    """In tenths of a unit, and as steps, which are the shortest to write."""
    x, y = np.rint(corners.T * SIDE * 10).astype(np.int64)
    steps = zip(np.diff(x).tolist(), (-np.diff(y)).tolist(), strict=True)
    moves = (f"l{a} {b}" if a and b else f"h{a}" if a else f"v{b}" for a, b in steps if a or b)
    return f"M{x[0]} {SIDE * 10 - y[0]}" + "".join(moves)


def _bars(heights: Array) -> str:
    """A class that has any row in a bar shows there."""
    width = _BARS_WIDTH / heights.size
    gap = min(6, width / 8)
    return "".join(
        f"M{at * width + gap / 2:.1f} 0v{np.copysign(max(0.7, abs(height)), height):.1f}"
        f"h{width - gap:.1f}V0z"
        for at, height in enumerate((heights * _BARS_HEIGHT).tolist())
        if abs(height) > 1e-9
    )


def _cut(text: str) -> str:
    text = visible(text)
    return text if len(text) <= 11 else text[:10] + "\N{HORIZONTAL ELLIPSIS}"


def _ticks(ticks: Mapping[float, str], length: float) -> list[tuple[float, str]]:
    """Those of a level axis that have room for their labels."""
    kept, free = [], -np.inf
    for place, text in sorted(ticks.items()):
        reach = _LETTER * len(label := _cut(text)) / 2 + 3
        if place * length - reach >= free:
            kept.append((round(place * length, 1), label))
            free = place * length + reach
    return kept
