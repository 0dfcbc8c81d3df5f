"""The lattice of case-control pairs, with the ROC curve as a path through it."""

from matplotlib.axes import Axes
from matplotlib.patches import Polygon, Rectangle

from concordant.report.style import axes_for, literal
from concordant.report.values import Lattice, Line

SIZE = (5.6, 5.9)
# Dark, middle and light, so that they differ in grey too.
_FILLS = {"won": "#4E9ACF", "tied": "#F6C85F", "lost": "#E6E6E6"}
_ROW_OF_LETTERS = 66
_MARK = "#A63D00"


def draw_lattice(lattice: Lattice, pair: tuple[Line, Line] | None, ax: Axes | None) -> Axes:
    """`pair` is a case and a control to point out."""
    ax = axes_for(ax, SIZE)
    for kind, shape in lattice.shapes.items():
        label = f"{kind.capitalize()}: {lattice.sizes[kind]}"
        # Not add_patch, which walks every corner in Python to find the limits.
        ax.add_artist(Polygon(shape, linewidth=0, gid=kind, label=label, facecolor=_FILLS[kind]))
    ax.plot(*lattice.path.T, color="black", linewidth=2, label="ROC curve", clip_on=False, zorder=3)
    for side, axis, rule in (
        (lattice.controls, ax.xaxis, ax.vlines),
        (lattice.cases, ax.yaxis, ax.hlines),
    ):
        rule(
            side.edges, 0, 1, color="white", linewidth=1 if len(side.edges) < 23 else 0.4, zorder=2
        )
        scores = [literal(score, 10) for score in side.ticks.values()]
        axis.set_ticks(list(side.ticks), scores, fontsize=8.5, usetex=False)
        axis.set_label_text(side.label)
    turned = sum(len(score) + 1 for score in lattice.controls.ticks.values()) > _ROW_OF_LETTERS
    if turned:
        ax.tick_params(axis="x", labelrotation=90)
    ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
    if pair is not None:
        _mark(ax, *pair)
    ax.set_title(f"AUC = (won + tied / 2) / all pairs = {lattice.auc:.3f}", fontsize=11)
    ax.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, -0.28 if turned else -0.12),
        ncols=4,
        frameon=False,
        fontsize=8.5,
        handlelength=1.2,
        columnspacing=1.2,
    )
    return ax


def _mark(ax: Axes, case: Line, control: Line) -> None:
    corner, size = (control.start, case.start), (control.end - control.start, case.end - case.start)
    ax.add_patch(
        Rectangle(corner, *size, fill=False, edgecolor=_MARK, linewidth=2, zorder=4, gid="pair")
    )
    meets = {
        f"case: {literal(case.score, 10)}": (case.meets, case.middle),
        f"control: {literal(control.score, 10)}": (control.middle, control.meets),
    }
    ax.axhline(case.middle, color=_MARK, linewidth=1.1, linestyle="--", zorder=4)
    ax.axvline(control.middle, color=_MARK, linewidth=1.1, linestyle="--", zorder=4)
    rises = (-1, 1) if case.middle <= control.meets else (1, -1)  # away from each other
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
