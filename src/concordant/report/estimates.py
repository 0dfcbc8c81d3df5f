"""Estimates with their intervals: one above another, along time, and by reader."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from concordant.inference.display import percent
from concordant.inputs.columns import Array
from concordant.report.style import (
    BLUE,
    GUIDE,
    RED,
    WIDE,
    add_legend,
    axes_for,
    literal,
    next_series,
)
from concordant.report.values import Series, Value, ValueAxis

_DIGIT_POINTS = 5.8
_MOST_DOTS, _MOST_BARS, _MOST_TICKS = 40, 200, 8


def forest_size(rows: Sequence[Value | str]) -> tuple[float, float]:
    lines = max(_row_name(row).count("\n") for row in rows)
    return 8.6, 0.9 + len(rows) * (0.27 + 0.14 * lines)


def draw_forest(rows: Sequence[Value | str], axis: ValueAxis, ax: Axes | None) -> Axes:
    """A line for each value, with its sizes and numbers beside it. A text is a heading."""
    ax = axes_for(ax, forest_size(rows))
    values = {line: row for line, row in enumerate(rows) if isinstance(row, Value)}
    estimate, low, high = _numbers(list(values.values()))
    lines, overall = np.array(list(values)), np.array([row.overall for row in values.values()])
    for these, shape, colour in (~overall, "s", BLUE), (overall, "D", "black"):
        if np.isfinite(estimate[these]).any():  # an empty, unclipped line upsets the layout
            ax.plot(estimate[these], lines[these], shape, color=colour, zorder=3, clip_on=False)
    ax.hlines(lines, low, high, colors=np.where(overall, "black", BLUE).tolist(), linewidth=1.6)
    ax.set_yticks(range(len(rows)), list(map(_row_name, rows)), fontsize=9, usetex=False)
    for line, label in enumerate(ax.get_yticklabels()):
        if line not in values:
            label.set_fontweight("bold")
            ax.axhspan(line - 0.5, line + 0.5, color="#F0F0F0", linewidth=0, zorder=0)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    _value_axis(ax, axis, upright=False)
    if axis.null is not None:
        add_legend(ax, "lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    _print_columns(ax, values, f"Estimate ({percent(axis.level)} CI)")
    return ax


def _row_name(row: Value | str) -> str:
    return literal(row if isinstance(row, str) else row.name, 32)


def _print_columns(ax: Axes, values: Mapping[int, Value], heading: str) -> None:
    """To the right of the axes, each column as wide as its longest text."""
    columns = {heading: {line: value.stated() for line, value in values.items()}}
    for line, value in values.items():
        for name, size in value.sizes.items():
            columns.setdefault(name, {})[line] = f"{size:,}"
    right, style = 0.0, dict[str, Any](textcoords="offset points", fontsize=9, ha="right")
    for name, cells in columns.items():
        right += 10 + _DIGIT_POINTS * max(len(name) + 1, *map(len, cells.values()))
        ax.annotate(name, (1, 1), (right, 4), "axes fraction", fontweight="bold", **style)
        for line, text in cells.items():
            ax.annotate(text, (1, line), (right, 0), ax.get_yaxis_transform(), va="center", **style)


def series_size(series: Sequence[Series]) -> tuple[float, float]:
    return (8.6, 4.2) if len(series) > 1 else WIDE


def draw_series(
    series: Sequence[Series],
    axis: ValueAxis,
    xlabel: str,
    ax: Axes | None,
    ticks: Mapping[float, Any] | None = None,
) -> Axes:
    """A line for each series, with its intervals. An undefined value leaves a gap."""
    ax = axes_for(ax, series_size(series))
    # More than two bands hide each other, so while there is room, bars stand side by side.
    all_places = np.unique(np.concatenate([each.x for each in series]))
    barred = len(series) > 2 and len(series) * all_places.size <= _MOST_BARS
    gap = np.diff(all_places).min() if all_places.size > 1 else 1
    apart = min(gap / 2 / len(series), max(gap, np.ptp(all_places)) / 100) * barred
    for number, (name, places, values) in enumerate(series):
        order, style = np.argsort(places), next_series(ax)
        x = np.asarray(places)[order] + apart * (number - (len(series) - 1) / 2)
        estimate, low, high = _numbers(values)[:, order]
        label, colour = None if name is None else literal(name, 28), style["color"]
        dots = np.full(x.size, x.size <= _MOST_DOTS) | _alone(estimate)
        ax.plot(x, estimate, marker="o", markevery=dots, markersize=4, label=label, **style)
        if not barred:
            shade = 0.16 if len(series) < 3 else 0.07
            ax.fill_between(x, low, high, color=colour, alpha=shade, linewidth=0)
        bars = _alone(low) | (barred or x.size < 3)  # also where a band would not show
        ax.vlines(x[bars], low[bars], high[bars], color=colour, linewidth=1, alpha=0.6)
    if ticks:
        shown = _spread_out(sorted(ticks))
        names = [literal(ticks[place], 10) for place in shown]
        ax.set_xticks(shown, names, fontsize=8.5, usetex=False)
    ax.set_xlabel(literal(xlabel, 70), usetex=False)
    _value_axis(ax, axis, upright=True)
    if ax.get_legend_handles_labels()[1]:
        add_legend(ax, None if len(series) > 1 else "best")
    return ax


def _alone(values: Array) -> Array:
    """Which values are defined, while neither neighbour is."""
    defined = np.pad(np.isfinite(values), 1)
    return np.asarray(defined[1:-1] & ~defined[:-2] & ~defined[2:])


def _spread_out(places: Sequence[float]) -> list[float]:
    """Those that leave room for their labels."""
    kept = [places[0]]
    for place in places[1:]:
        if place - kept[-1] >= (places[-1] - places[0]) / _MOST_TICKS:
            kept.append(place)
    return kept


def readers_size(modalities: int) -> tuple[float, float]:
    return min(max(WIDE[0], 2.6 + 1.4 * modalities), 24), WIDE[1]


def draw_readers(
    auc: Array,
    means: Sequence[Value],
    standalone: Sequence[Value],
    ax: Axes | None,
    level: float = 0.95,
) -> Axes:
    """Each reader's AUC, joined across modalities, beside the readers' mean with its interval.

    `auc` is laid out [modality, reader], and `means` are named by their modality. `standalone`
    is empty, or has one value for all modalities, or one for each.
    """
    ax, places = axes_for(ax, readers_size(len(means))), np.arange(len(means))
    # Readers stand a little apart, so that equal AUCs do not hide each other.
    x = places[:, None] + np.linspace(-0.07, 0.07, auc.shape[1] + 2)[1:-1]
    readers = ax.plot(x, auc, "o-", color="#8C8C8C", markersize=4, linewidth=0.7, alpha=0.8)
    readers[0].set_label(f"Each of {auc.shape[1]:,} readers")
    estimate, low, high = _numbers(means)
    beside = places + np.where(places < (len(means) - 1) / 2, -0.2, 0.2)
    ax.vlines(beside, low, high, color=BLUE, linewidth=2, zorder=3)
    ax.plot(beside, estimate, "D", color=BLUE, markersize=7, zorder=3, label="Readers' mean")
    if len(standalone) == 1:
        (alone,) = standalone
        name = f"{literal(alone.name, 24)} alone\n{alone.stated()}"
        ax.axhline(alone.estimate, color=RED, linestyle="--", linewidth=1.4, label=name)
        if np.isfinite(alone.low):
            ax.axhspan(alone.low, alone.high, color=RED, alpha=0.1, linewidth=0)
    elif standalone:
        (estimate, low, high), outside = _numbers(standalone), places + 1.6 * (beside - places)
        ax.vlines(outside, low, high, color=RED, linewidth=2)
        ax.plot(outside, estimate, "s", color=RED, label=f"{literal(standalone[0].name, 24)} alone")
    names = [f"{literal(mean.name, 16)}\n{mean.stated()}" for mean in means]
    if len(means) > 2:
        names = [name.replace(" (", "\n(") for name in names]
    ax.set_xticks(places, names, fontsize=9, usetex=False)
    ax.set_xlim(-0.5, len(means) - 0.5)
    _value_axis(ax, ValueAxis("AUC", level, chance=None), upright=True)
    add_legend(ax, None)
    return ax


def _numbers(values: Sequence[Value]) -> Array:
    """[estimate, low or high; value]"""
    return np.array([(value.estimate, value.low, value.high) for value in values], np.float64).T


def _value_axis(ax: Axes, axis: ValueAxis, *, upright: bool) -> None:
    """Label it, draw chance and the null, and keep it to the values that can occur."""
    rule, side = (ax.axhline, "y") if upright else (ax.axvline, "x")
    if axis.chance is not None:
        rule(axis.chance, gid="chance", **GUIDE)
    if axis.null is not None:
        rule(axis.null, color="#333333", linewidth=1, gid="null", label=f"Null: {axis.null:g}")
    ax.autoscale(axis=side)  # type: ignore[arg-type]
    low, high = ax.get_ylim() if upright else ax.get_xlim()
    limits = max(axis.bounds[0], low), min(axis.bounds[1], high)
    ax.set(**{f"{side}lim": limits, f"{side}label": literal(axis.label, 48 if upright else 64)})
