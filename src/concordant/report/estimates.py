"""Estimates with their intervals: side by side, and over time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from concordant.inference.display import percent
from concordant.inference.estimate import Estimate
from concordant.inputs.columns import Array
from concordant.inputs.errors import UndefinedError
from concordant.report.style import GUIDE, WIDE, add_legend, axes_for, literal, next_series, stated

Interval = tuple[float, Any]


def forest_size(names: Sequence[Any]) -> tuple[float, float]:
    lines = max(literal(name, 32).count("\n") for name in names)
    return 7.2, 1.0 + len(names) * (0.3 + 0.14 * lines)


def draw_forest(
    named: Sequence[tuple[Any, Estimate]], ax: Axes | None, interval: Interval = (0.95, "score")
) -> Axes:
    names, results = zip(*named, strict=True)
    ax, rows = axes_for(ax, forest_size(names)), np.arange(len(named))
    ax.plot(
        [result.estimate for result in results],
        rows,
        "s",
        color="#0072B2",
        markersize=6,
        zorder=3,
        clip_on=False,
    )
    ax.hlines(rows, *_limits(results, interval), color="#0072B2", linewidth=1.6)
    ax.axvline(0.5, **GUIDE)
    ax.set_yticks(rows, [literal(name, 32) for name in names], fontsize=9, usetex=False)
    ax.set_ylim(len(named) - 0.5, -0.5)
    ax.set_xlim(max(0, ax.get_xlim()[0]), min(1, ax.get_xlim()[1]))
    measures = " or ".join(dict.fromkeys(result.measure for result in results))
    ax.set_xlabel(f"{measures} with {percent(interval[0])} interval")
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    for row, result in enumerate(results):
        text = stated(result, *interval).replace(f"{percent(interval[0])} CI ", "")
        ax.annotate(
            text,
            (1, row),
            (10, 0),
            ("axes fraction", "data"),
            "offset points",
            va="center",
            fontsize=9,
        )
    return ax


def plot_over_time(
    named: Sequence[tuple[Any, Any, Sequence[Estimate]]],
    ax: Axes | None,
    interval: Interval = (0.95, "score"),
) -> Axes:
    ax, unit = axes_for(ax, WIDE), ""
    for name, given, results in named:
        times = np.asarray(given)
        if times.dtype.kind == "m" or hasattr(times[0], "total_seconds"):
            times, unit = times.astype("m8[us]") / np.timedelta64(1, "D"), " in days"
        order, style = np.argsort(times), next_series(ax)
        estimates, (low, high) = (
            np.array([result.estimate for result in results]),
            _limits(results, interval),
        )
        ax.plot(
            times[order],
            estimates[order],
            marker="o" * (times.size < 40),
            markersize=4,
            label=name and literal(name),
            **style,
        )
        ax.fill_between(
            times[order], low[order], high[order], color=style["color"], alpha=0.15, linewidth=0
        )
        if times.size < 3:  # too few for a band to show
            ax.vlines(times, low, high, color=style["color"], linewidth=1.2)
    ax.axhline(0.5, **GUIDE)
    ax.set(xlabel="Time" + unit, ylabel=f"Dynamic AUC with {percent(interval[0])} interval")
    ax.set_ylim(max(0, ax.get_ylim()[0]), 1)
    if any(name for name, _, _ in named):
        add_legend(ax, "best")
    return ax


def _limits(results: Sequence[Estimate], interval: Interval) -> Array:
    limits = np.full((2, len(results)), np.nan)
    for position, result in enumerate(results):
        try:
            limits[:, position] = result.ci(*interval)
        except UndefinedError:
            continue
    return limits
