"""The lattice of case-control pairs, with the ROC curve as a path through it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon, Rectangle

from concordant.binary.curve import Curve
from concordant.binary.lattice import cell_edges, pair_cell
from concordant.binary.roc_analysis import Roc
from concordant.binary.scores import SketchedScores
from concordant.inputs.columns import Array
from concordant.report.curves import CELLS
from concordant.report.style import axes_for, literal

SIZE = (5.6, 5.9)
_MOST_RULED, _MOST_NAMED = 60, 12
# Dark, middle and light, so that they differ in grey too.
_FILLS: dict[str, dict[str, Any]] = {
    "won": {"facecolor": "#4E9ACF"},
    "tied": {"facecolor": "#F6C85F"},
    "lost": {"facecolor": "#E6E6E6"},
}
_MARK = "#A63D00"


def plot_lattice(
    result: Roc, ax: Axes | None = None, highlight: tuple[int, int] | None = None
) -> Axes:
    marked = (
        pair_cell(result, highlight) if highlight is not None and isinstance(result, Roc) else None
    )
    ax, curve, pairs = axes_for(ax, SIZE), result._evidence.outline, result.pairs
    points = curve.outline(CELLS)
    path = np.column_stack([curve.fp[points] / curve.controls, curve.tp[points] / curve.cases])
    lower, upper = (_staircase(path, np.diff(points) == 1, side) for side in (0, 1))
    shapes = {"won": [*lower, (1, 0)], "tied": [*lower, *upper[::-1]], "lost": [*upper, (0, 1)]}
    counts = pairs.concordant, pairs.tied_score, pairs.discordant
    shares = np.array(pairs.scaled[:3], np.float64)[[0, 2, 1]]
    for (kind, shape), count, share in zip(
        shapes.items(), counts, shares / shares.sum(), strict=True
    ):
        size = f"{count:,}" if isinstance(count, int) and sum(counts) < 10**6 else f"{share:.1%}"
        label = f"{kind.capitalize()}: {size}"
        # Not add_patch, which walks every corner in Python to find the limits.
        ax.add_artist(Polygon(np.array(shape), linewidth=0, gid=kind, label=label, **_FILLS[kind]))
    ax.plot(*path.T, color="black", linewidth=2, label="ROC curve", clip_on=False, zorder=3)
    ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
    order = "lowest" if isinstance(result, Roc) and result.lower else "highest"
    ax.set_xlabel(f"{result.controls:,} controls, {order} score first")
    ax.set_ylabel(f"{result.cases:,} cases, {order} score first")
    if not isinstance(result._evidence, SketchedScores):
        _rule(ax, result)
    if marked is not None:
        _mark(ax, curve, *marked)
    ax.set_title(f"AUC = (won + tied / 2) / all pairs = {result.estimate:.3f}", fontsize=11)
    ax.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, -0.12),
        ncols=4,
        frameon=False,
        fontsize=8.5,
        handlelength=1.2,
        columnspacing=1.2,
    )
    return ax


def _staircase(path: Array, one_level: Array, upper: int) -> Array:
    """The path with each tied block's corner put in. Steps merged by thinning stay straight."""
    ends = path[1:], path[:-1]
    corners = np.column_stack([ends[upper][:, 0], ends[1 - upper][:, 1]])
    stairs = np.repeat(path, 2, axis=0)[:-1]
    stairs[1::2][one_level] = corners[one_level]
    return stairs


def _rule(ax: Axes, result: Roc) -> None:
    """Lines between the cells if there are few, and ticks that give the scores."""
    curve = result._evidence.outline
    few = max(result.cases, result.controls) <= _MOST_RULED
    for is_case, axis, reached, draw in (
        (False, ax.xaxis, curve.fp, ax.vlines),
        (True, ax.yaxis, curve.tp, ax.hlines),
    ):
        edges = cell_edges(result, is_case) if few else None
        if edges is not None:
            draw(
                edges[1:-1], 0, 1, color="white", linewidth=1 if edges.size < 25 else 0.4, zorder=2
            )
        if edges is not None and edges.size <= _MOST_NAMED + 1 and np.diff(edges).min() > 0.07:
            places = (edges[1:] + edges[:-1]) / 2
        else:
            places = np.linspace(0.1, 0.9, 5)
        scores = [
            result._threshold_at(point)
            for point in reached.searchsorted(places * reached[-1]).tolist()
        ]
        axis.set_ticks(places, [_score(score) for score in scores], fontsize=8.5)


def _score(score: Any) -> str:
    if not isinstance(score, float):
        return literal(score, 10)
    return f"{score:z.3g}" if abs(score) < 1000 else f"{score:.5g}"


def _mark(
    ax: Axes, curve: Curve, case: tuple[float, float, Any], control: tuple[float, float, Any]
) -> None:
    (bottom, top, case_score), (left, right, control_score) = case, control
    x, y = (left + right) / 2, (bottom + top) / 2
    ax.add_patch(
        Rectangle(
            (left, bottom),
            right - left,
            top - bottom,
            fill=False,
            edgecolor=_MARK,
            linewidth=2,
            zorder=4,
            gid="pair",
        )
    )
    meets = {
        f"case: {_score(case_score)}": (
            float(np.interp(y * curve.cases, curve.tp, curve.fp)) / curve.controls,
            y,
        ),
        f"control: {_score(control_score)}": (x, float(curve.sensitivity_at(np.array(x)))),
    }
    ax.axhline(y, color=_MARK, linewidth=1.1, linestyle="--", zorder=4)
    ax.axvline(x, color=_MARK, linewidth=1.1, linestyle="--", zorder=4)
    rises = (-1, 1) if y <= curve.sensitivity_at(np.array(x)) else (1, -1)  # away from each other
    for (text, spot), rise in zip(meets.items(), rises, strict=True):
        ax.plot(
            *spot, "o", color=_MARK, markeredgecolor="white", markersize=8, zorder=5, clip_on=False
        )
        side = -1 if spot[0] > 0.7 else 1
        rise = -1 if spot[1] > 0.93 else 1 if spot[1] < 0.07 else rise
        ax.annotate(
            text,
            spot,
            (8 * side, 8 * rise),
            textcoords="offset points",
            fontsize=8.5,
            zorder=6,
            ha="left" if side > 0 else "right",
            va="bottom" if rise > 0 else "top",
            bbox={"boxstyle": "round,pad=0.25", "facecolor": "white", "edgecolor": _MARK},
        )
