"""A screen's best columns as a figure, from the rows that `Screen.top` gives."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from concordant.inference.display import percent
from concordant.report.style import BLUE, GUIDE, axes_for, literal

Rows = Sequence[Mapping[str, Any]]


def screen_size(rows: Rows) -> tuple[float, float]:
    lines = max(literal(row["name"], 32).count("\n") for row in rows)
    return 7.2, 1.3 + len(rows) * (0.22 + 0.14 * lines)


def draw_screen(rows: Rows, title: str, level: float, ax: Axes | None) -> Axes:
    """A line for each row, in bands by group. A point is filled if its adjusted p is 5% or less."""
    ax, lines = axes_for(ax, screen_size(rows)), np.arange(len(rows))
    auc, low, high, pvalue = (
        np.array([row[key] for row in rows], float)
        for key in ("auc", "low", "high", "adjusted_pvalue")
    )
    ax.hlines(lines, low, high, color=BLUE, linewidth=1.6)
    fill = np.where(pvalue <= 0.05, BLUE, "white")
    ax.scatter(auc, lines, 26, fill, edgecolors=BLUE, zorder=3, clip_on=False)
    ax.axvline(0.5, **GUIDE)
    ax.set_yticks(lines, [literal(row["name"], 32) for row in rows], fontsize=9, usetex=False)
    ax.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5))
    ax.set_xlabel(f"AUC with {percent(level)} interval; filled if adjusted p is at most 0.05")
    ax.set_title(literal(title, 70), fontsize=10, usetex=False)
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    top = -0.5
    for band, (group, members) in enumerate(groupby(rows, itemgetter("group"))):
        bottom = top + len(list(members))
        if band % 2:
            ax.axhspan(top, bottom, color="#F0F0F0", linewidth=0, zorder=0)
        ax.annotate(
            literal(group, 24),
            (1, (top + bottom) / 2),
            (8, 0),
            ("axes fraction", "data"),
            "offset points",
            va="center",
            fontsize=9,
            fontweight="bold",
            usetex=False,
        )
        top = bottom
    return ax
