"""ROC, precision-recall and CAP curves."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from concordant.report.style import (
    GUIDE,
    SQUARE,
    add_legend,
    axes_for,
    entry,
    is_long,
    literal,
    next_series,
    unit_square,
)
from concordant.report.values import Trace

_MOST_LABELLED_MARKS = 4


def roc_size(traces: Sequence[Trace]) -> tuple[float, float]:
    """Wider if the legend stands beside the axes."""
    rules = {mark.rule for trace in traces for mark in trace.marks}
    legend = [entry(trace.name, trace.summary) for trace in traces] + [*map(literal, rules)]
    return (8.6, 5.0) if is_long(legend) else SQUARE


def draw_roc(traces: Sequence[Trace], ax: Axes | None) -> Axes:
    ax = axes_for(ax, roc_size(traces))
    colours = [_draw(ax, trace) for trace in traces]
    _mark_cutoffs(ax, traces, colours)
    _guide(ax, [0, 1], [0, 1])
    unit_square(ax, "1 \N{MINUS SIGN} specificity", "Sensitivity")
    add_legend(ax, "lower right" if _area(traces[0]) >= 0.5 else "upper left")
    return ax


def draw_precision_recall(trace: Trace, ax: Axes | None) -> Axes:
    ax = axes_for(ax, SQUARE)
    _draw(ax, trace, drawstyle="steps-pre")
    _guide(ax, [0, 1], [trace.y[-1]] * 2)
    unit_square(ax, "Recall (sensitivity)", "Precision (PPV)")
    add_legend(ax, "upper right" if _area(trace) < 0.4 else "lower left")
    return ax


def draw_cap(trace: Trace, prevalence: float, ax: Axes | None) -> Axes:
    ax = axes_for(ax, SQUARE)
    _draw(ax, trace)
    _guide(ax, [0, 1], [0, 1])
    _guide(ax, [0, prevalence, 1], [0, 1, 1])
    unit_square(ax, "Share of all rows, strongest score first", "Share of cases found")
    add_legend(ax, "lower right")
    return ax


def _area(trace: Trace) -> float:
    return float(np.trapezoid(trace.y, trace.x))


def _draw(ax: Axes, trace: Trace, **options: Any) -> str:
    """Returns the colour."""
    style = next_series(ax)
    ax.plot(trace.x, trace.y, label=entry(trace.name, trace.summary), **style, **options)
    if trace.band is not None:
        ax.fill_between(*trace.band, color=style["color"], alpha=0.18, linewidth=0)
    return str(style["color"])


def _mark_cutoffs(ax: Axes, traces: Sequence[Trace], colours: Sequence[str]) -> None:
    """A shape for each rule, in its curve's colour. A few also get their thresholds."""
    marks = [(mark, c) for trace, c in zip(traces, colours, strict=True) for mark in trace.marks]
    shapes = dict(zip(dict.fromkeys(mark.rule for mark, _ in marks), cycle("osD^vP")))
    for rule, shape in shapes.items():
        if rule:
            ax.plot([], [], shape, color="#555555", label=literal(rule))
    ceiling = np.inf
    for mark, colour in sorted(marks, key=lambda marked: -marked[0].y):
        look: dict[str, Any] = {"markersize": 8, "markeredgecolor": "white", "clip_on": False}
        ax.plot(mark.x, mark.y, shapes[mark.rule], color=colour, zorder=4, gid="cut-off", **look)
        if len(marks) <= _MOST_LABELLED_MARKS:
            ceiling = min(mark.y - 0.06, ceiling - 0.06)  # each label lies below the last
            ax.annotate(
                literal(mark.text, 24),
                (mark.x, mark.y),
                (min(mark.x + 0.07, 0.8), max(ceiling, 0.02)),
                color=colour,
                fontsize=8.5,
                usetex=False,
                bbox={"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": "none"},
                arrowprops={"arrowstyle": "-", "color": colour, "lw": 0.7, "relpos": (0, 0.5)},
            )


def _guide(ax: Axes, x: list[float], y: list[float]) -> None:
    if not any(np.array_equal(line.get_xydata(), np.column_stack([x, y])) for line in ax.lines):
        ax.plot(x, y, **GUIDE)
