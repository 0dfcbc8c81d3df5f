"""The look that all figures share. Nothing here touches Matplotlib's global settings."""

import textwrap
from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes

from concordant.inputs.errors import InputError
from concordant.report.text import visible

# Okabe and Ito's colours. Each curve also has its own dashes, which survive printing in grey.
BLUE, RED = "#0072B2", "#D55E00"
_COLOURS = (BLUE, RED, "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9", "#777777")
_DASHES = (
    "-",
    (0, (5, 1.5)),
    (0, (1, 1.2)),
    (0, (6, 1.5, 1, 1.5)),
    (0, (3, 3)),
    (0, (3, 1, 1, 1, 1, 1)),
)
GUIDE: dict[str, Any] = {
    "color": "#999999",
    "linewidth": 0.8,
    "linestyle": (0, (2, 2)),
    "zorder": 1,
}
SQUARE, WIDE = (5.2, 5.2), (6.4, 4.2)
_SERIES = "series"


def axes_for(ax: Axes | None, size: tuple[float, float]) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="compressed")[1]
    if not isinstance(ax, Axes):
        raise InputError(f"`ax` must be Matplotlib axes, not a {type(ax).__name__}.")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def unit_square(ax: Axes, xlabel: str, ylabel: str) -> None:
    ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), xlabel=xlabel, ylabel=ylabel, aspect="equal")


def next_series(ax: Axes) -> dict[str, Any]:
    """The style of the next curve on these axes."""
    drawn = sum(line.get_gid() == _SERIES for line in ax.lines)
    colour, dashes = _COLOURS[drawn % len(_COLOURS)], _DASHES[drawn % len(_DASHES)]
    return {"color": colour, "linestyle": dashes, "linewidth": 1.8, "gid": _SERIES}


def literal(text: Any, width: int = 40) -> str:
    """Wrapped, and safe from being read as mathematics or as a label to hide."""
    lines = textwrap.wrap(visible(text), width)
    wrapped = "\n".join(lines[:3]) + "\N{HORIZONTAL ELLIPSIS}" * (len(lines) > 3)
    return " " * wrapped.startswith("_") + wrapped.replace("$", r"\$")


def entry(name: Any, value: str) -> str:
    if name is None:
        return value
    shown = literal(name)
    return shown + (": " if len(shown) + len(value) < 48 else "\n") + value


def add_legend(ax: Axes, corner: Any, **place: Any) -> None:
    """In a corner, unless there is none or it would hide the curves: then outside the axes."""
    place["loc"] = corner
    if corner is None or is_long(ax.get_legend_handles_labels()[1]):
        beside = ax.figure.bbox.width > 1.3 * ax.figure.bbox.height
        anchor = (1.02, 0.5) if beside else (0.5, -0.14)
        place = {"loc": "center left" if beside else "upper center", "bbox_to_anchor": anchor}
    for text in ax.legend(
        fontsize=8.5, edgecolor="none", framealpha=0.9, handlelength=2.8, **place
    ).get_texts():
        text.set_usetex(False)


def is_long(legend: Iterable[str]) -> bool:
    return sum(label.count("\n") + 1 for label in legend) > 5
