"""ROC, precision-recall and CAP curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from concordant.binary.roc_analysis import Roc
from concordant.inputs.errors import InputError
from concordant.inputs.options import Seed, check_flag
from concordant.report.style import (
    GUIDE,
    SQUARE,
    add_legend,
    axes_for,
    entry,
    next_series,
    stated,
    unit_square,
)

CELLS = 2000
"""A curve is thinned to within one part in this many, which is finer than a printed dot."""


def check_band(band: bool, rng: Seed) -> None:
    check_flag("band", band)
    if not band and not (isinstance(rng, int) and rng == 0):
        raise InputError("`rng` seeds the bootstrap band, so it needs `band=True`.")


def plot_roc(
    named: Sequence[tuple[Any, Roc]],
    ax: Axes | None = None,
    band: bool = False,
    rng: Seed = 0,
    interval: tuple[float, str] = (0.95, "score"),
) -> Axes:
    check_band(band, rng)
    bands = [
        result.band(rng=rng) if band and isinstance(result, Roc) else None for _, result in named
    ]
    ax = axes_for(ax, SQUARE)
    for (name, result), limits in zip(named, bands, strict=True):
        curve, style = result._evidence.outline, next_series(ax)
        points = curve.outline(CELLS)
        label = entry(name, f"AUC {stated(result, *interval)}")
        ax.plot(
            curve.fp[points] / curve.controls, curve.tp[points] / curve.cases, label=label, **style
        )
        if limits is not None:
            ax.fill_between(*limits, color=style["color"], alpha=0.18, linewidth=0)
    _guide(ax, [0, 1], [0, 1])
    unit_square(ax, "1 \N{MINUS SIGN} specificity", "Sensitivity")
    add_legend(ax, "lower right" if named[0][1].estimate >= 0.5 else "upper left")
    return ax


def plot_precision_recall(result: Roc, ax: Axes | None = None, name: Any = None) -> Axes:
    ax, curve = axes_for(ax, SQUARE), result._evidence.outline
    points = curve.outline(CELLS)
    # Precision swings widely among the first rows, so those are kept too.
    points = np.union1d(points, np.geomspace(1, points[-1], 2 * CELLS).astype(np.int64))[1:]
    precision = curve.tp[points] / (curve.tp[points] + curve.fp[points])
    ax.plot(
        np.append(0, curve.tp[points] / curve.cases),
        np.append(precision[0], precision),
        drawstyle="steps-pre",
        label=entry(name, f"Average precision {result.average_precision:.3f}"),
        **next_series(ax),
    )
    _guide(ax, [0, 1], [precision[-1]] * 2)
    unit_square(ax, "Recall (sensitivity)", "Precision (PPV)")
    add_legend(ax, "upper right" if result.average_precision < 0.4 else "lower left")
    return ax


def plot_cap(result: Roc, ax: Axes | None = None, name: Any = None) -> Axes:
    ax, curve = axes_for(ax, SQUARE), result._evidence.outline
    points, total = curve.outline(CELLS), curve.cases + curve.controls
    ax.plot(
        (curve.tp[points] + curve.fp[points]) / total,
        curve.tp[points] / curve.cases,
        label=entry(name, f"Gini {result.gini:.3f}"),
        **next_series(ax),
    )
    _guide(ax, [0, 1], [0, 1])
    _guide(ax, [0, curve.cases / total, 1], [0, 1, 1])
    unit_square(ax, "Share of all rows, strongest score first", "Share of cases found")
    add_legend(ax, "lower right")
    return ax


def _guide(ax: Axes, x: list[float], y: list[float]) -> None:
    if not any(np.array_equal(line.get_xydata(), np.column_stack([x, y])) for line in ax.lines):
        ax.plot(x, y, **GUIDE)
