"""Every number that the page can show of a ROC curve: at its cut-offs, and in its lattice.

The page gets a few hundred cut-offs and a few dozen rows of each class, however many there are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

import numpy as np

from concordant.binary.histogram import Histogram
from concordant.binary.lattice import cell_edges, lattice_of, line_at, point_of
from concordant.binary.operating_point import chance_of_case, operating_point
from concordant.binary.roc_analysis import Roc
from concordant.binary.scores import RowScores, Scores, TalliedScores
from concordant.binary.thresholds import (
    Cutoff,
    condition,
    is_coarse,
    point_of_cutoff,
    rule_name,
    shortest,
)
from concordant.inference.display import amount, percent
from concordant.inputs.columns import Array
from concordant.pairs.two_classes.levels import CASE, CONTROL
from concordant.report.explorer import Explored, Pairs, Stop
from concordant.report.values import Line, Value

_PREVALENCES = (0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
_RATES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "positive_likelihood_ratio": "LR+",
    "negative_likelihood_ratio": "LR\N{MINUS SIGN}",
}
_ENDS = ("", "_low", "_high")
_CELLS, _SAMPLED_ROWS, _MOST_MARKED = 120, 50, 12
_MOST_CLUSTERED_ROWS = 100_000
"""With clusters, each cut-off's intervals take a pass over the rows."""


def explore(
    result: Roc,
    value: Value,
    cutoffs: Sequence[Cutoff],
    most_stops: int,
    level: float,
    method: Literal["score", "wilson"],
) -> Explored:
    """`value` is its AUC. A report's `cutoffs` become stops, with the intervals that they have."""
    curve, histogram = result._evidence.outline, Histogram(result)
    own = curve.cases / (curve.cases + curve.controls)
    stated = [cutoff["prevalence"] for cutoff in cutoffs if "prevalence" in cutoff]
    prevalences = sorted({*_PREVALENCES, *stated, own})
    marked = [(point_of_cutoff(result, cutoff), cutoff) for cutoff in cutoffs[:_MOST_MARKED]]
    points = _spread_points(result, histogram, most_stops - len(marked))
    plain = zip(points.tolist(), _cutoffs_at(result, points, level, method), strict=True)
    found = marked + [pair for pair in plain if pair[0] not in dict(marked)]
    found.sort(key=lambda pair: pair[1]["tp"] + pair[1]["fp"], reverse=not result.lower)
    cuts = histogram.cut_at(np.array([point for point, _ in found])).tolist()
    stops = [
        Stop(
            f"Positive when score {condition(result, point, cutoff['threshold'])}"
            if point
            else "No row is positive",
            rule_name(cutoff),
            1 - cutoff["specificity"],
            cutoff["sensitivity"],
            cut,
            {cell: amount(cutoff[cell]) for cell in ("tp", "fp", "fn", "tn")},
            {
                name: _stated(*(cutoff[rate + end] for end in _ENDS))
                for rate, name in _RATES.items()
            },
            [_predictive_values(cutoff, p if p != own else None) for p in prevalences],
        )
        for (point, cutoff), cut in zip(found, cuts, strict=True)
    ]
    return Explored(
        value.name,
        value.stated(level),
        percent(level),
        result.lower,
        histogram.bars(),
        stops,
        [f"{100 * p:.4g}%" + " (sample)" * (p == own) for p in prevalences],
        prevalences.index(stated[0] if stated else own),
        _notes(result),
        lattice_of(result, _CELLS),
        _pairs(result),
    )


def _notes(result: Roc) -> list[str]:
    scores, notes = result._evidence, []
    if scores.outline.tally.squares is not None:
        notes.append("The table holds sums of weights.")
    if not _has_intervals(scores):
        notes.append(
            "With so many clustered rows, only a cut-off that was asked for has intervals."
        )
    return notes


def _has_intervals(scores: Scores) -> bool:
    few = isinstance(scores, RowScores) and scores.keys.size <= _MOST_CLUSTERED_ROWS
    return scores.independent or few


def _spread_points(result: Roc, histogram: Histogram, most: int) -> Array:
    """Points of the curve, both ends among them, in even steps along it and the scores' axis."""
    curve = result._evidence.outline
    if curve.tp.size <= most:
        return np.arange(curve.tp.size)
    points = curve.outline(10 * most)
    cuts = histogram.cut_at(points)
    way = (curve.reached[:, points].T / curve.totals).sum(axis=1) + abs(cuts - cuts[0]) / 2
    after = way.searchsorted(np.linspace(0, way[-1], most)[1:-1])
    return np.unique([0, *points[after], points[-1]])


def _cutoffs_at(
    result: Roc, points: Array, level: float, method: Literal["score", "wilson"]
) -> Iterator[Cutoff]:
    """Levels between the points are merged first, so that each table is a short sum."""
    scores, tally = result._evidence, result._evidence.outline.tally
    starts = tally.keys.size - points[:0:-1]
    squares = None if tally.squares is None else np.add.reduceat(tally.squares, starts)
    weight = np.add.reduceat(tally.weight, starts)
    merged = TalliedScores(replace(tally, keys=tally.keys[starts], weight=weight, squares=squares))
    unit, has_intervals = None if squares is None else scores.unit, _has_intervals(scores)
    for step, point in enumerate(points.tolist()):
        clustered = has_intervals and not scores.independent
        cells = scores.cells(point) if clustered else merged.cells(step)
        found = operating_point(None, cells, lower=result.lower, unit=unit, rule="stated")
        yield {
            key: None if not has_intervals and key.endswith(_ENDS[1:]) else number
            for key, number in found.to_dict(level, method).items()
        }


def _predictive_values(cutoff: Cutoff, prevalence: float | None) -> tuple[str, str]:
    """At the data's own prevalence if none is given."""
    if prevalence is None:
        ppv, npv = ([cutoff[rate + end] for end in _ENDS] for rate in ("ppv", "npv"))
        return _stated(*ppv), _stated(*npv)
    ppv, missed = (
        [None if ratio is None else chance_of_case(ratio, prevalence) for ratio in ratios]
        for ratios in (
            [cutoff[f"{sign}_likelihood_ratio{end}"] for end in _ENDS]
            for sign in ("positive", "negative")
        )
    )
    value, high, low = (None if chance is None else 1 - chance for chance in missed)
    return _stated(*ppv), _stated(value, low, high)


def _stated(value: float | None, low: float | None, high: float | None) -> str:
    if value is None:
        return "undefined"
    if low is None or high is None:
        return f"{value:.3f}".replace("inf", "\N{INFINITY}")
    digits = 4 if high - low < 0.002 else 3 if value < 10 else 1
    return f"{value:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})".replace(
        "inf", "\N{INFINITY}"
    )


def _pairs(result: Roc) -> Pairs:
    """Every row of a small class, or rows at even steps through a large one."""
    lines: dict[int, list[Line]] = {CASE: [], CONTROL: []}
    points: dict[int, list[int]] = {CASE: [], CONTROL: []}
    complete = True
    for side in CASE, CONTROL:
        if (edges := cell_edges(result, side)) is None:
            edges, complete = np.linspace(0, 1, _SAMPLED_ROWS + 1), False
        for start, end in pairwise(edges.tolist()):
            line = line_at(result, side, start, end)
            points[side].append(point := point_of(result, side, line.middle))
            score = f"about {line.score}" if is_coarse(result) else shortest(result, point)
            lines[side].append(line._replace(score=score))
    # The sooner a cut-off reaches a row, the stronger its score.
    outcomes = np.sign(np.subtract.outer(points[CASE], points[CONTROL]))
    return Pairs(lines[CASE], lines[CONTROL], -outcomes, complete, is_coarse(result))
