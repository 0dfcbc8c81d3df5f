"""A `Roc`'s curves as the plain values that figures are drawn from."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from concordant.binary.thresholds import Cutoff, condition, point_of_cutoff, rule_name
from concordant.inputs.errors import InputError
from concordant.inputs.options import Seed, check_flag
from concordant.report.values import Mark, Trace, Value

if TYPE_CHECKING:
    from concordant.binary.roc_analysis import Roc

CELLS = 2000
"""A curve is thinned to within one part in this many, which is finer than a printed dot."""

_LONGEST_LABEL = 16


def check_band(band: bool, rng: Seed) -> None:
    check_flag("band", band)
    if not band and not (isinstance(rng, int) and rng == 0):
        raise InputError("`rng` seeds the bootstrap band, so it needs `band=True`.")


def roc_trace(
    result: "Roc",
    value: Value,
    level: float = 0.95,
    cutoffs: Sequence[Cutoff] = (),
    cells: int = CELLS,
) -> Trace:
    """`value` is its AUC."""
    curve = result._evidence.outline
    x, y = (curve.reached[:, curve.outline(cells)].T / curve.totals).T
    marks = [
        Mark(
            1 - cutoff["specificity"],
            cutoff["sensitivity"],
            rule_name(cutoff),
            _label(result, cutoff),
        )
        for cutoff in cutoffs
    ]
    return Trace(value.name, f"AUC {value.stated(level)}", x, y, marks=marks)


def _label(result: "Roc", cutoff: Cutoff) -> str:
    threshold = cutoff["threshold"]
    text = condition(result, point_of_cutoff(result, cutoff), threshold)
    rounded = isinstance(threshold, float) and len(text) > _LONGEST_LABEL
    return f"{text[0]} about {threshold:.6g}" if rounded else text


def banded_trace(
    name: Any, result: "Roc", band: bool, rng: Seed, cutoffs: Sequence[Cutoff] = ()
) -> Trace:
    check_band(band, rng)
    trace = roc_trace(result, Value.of(name, result), cutoffs=cutoffs)
    return trace._replace(band=result.band(rng=rng)) if band else trace


def precision_recall_trace(name: Any, result: "Roc") -> Trace:
    curve = result._evidence.outline
    points = curve.outline(CELLS)
    # Precision swings widely among the first rows, so those are kept too.
    points = np.union1d(points, np.geomspace(1, points[-1], 2 * CELLS).astype(np.int64))[1:]
    precision = curve.tp[points] / (curve.tp[points] + curve.fp[points])
    recall = np.append(0, curve.tp[points] / curve.cases)
    summary = f"Average precision {result.average_precision:.3f}"
    return Trace(name, summary, recall, np.append(precision[0], precision))


def cap_trace(name: Any, result: "Roc") -> tuple[Trace, float]:
    """With the share of cases, at which a perfect score's profile turns."""
    curve = result._evidence.outline
    points, total = curve.outline(CELLS), curve.cases + curve.controls
    called, found = (curve.tp[points] + curve.fp[points]) / total, curve.tp[points] / curve.cases
    return Trace(name, f"Gini {result.gini:.3f}", called, found), curve.cases / total
