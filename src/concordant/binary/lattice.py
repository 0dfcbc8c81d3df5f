"""A ROC curve as the lattice of its pairs, whose sides run from 0 to 1, in plain values."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from concordant.binary.scores import RowScores
from concordant.binary.thresholds import brief, score_at
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError
from concordant.pairs.two_classes.levels import CASE, CONTROL
from concordant.report.values import Lattice, Line, Side

if TYPE_CHECKING:
    from concordant.binary.roc_analysis import Roc

_MOST_RULED, _MOST_NAMED = 60, 12


def lattice_of(result: "Roc", cells: int) -> Lattice:
    """With the curve thinned to within 1 / `cells`."""
    curve, pairs = result._evidence.outline, result.pairs
    points = curve.outline(cells)
    path = curve.reached[:, points].T / curve.totals
    lower, upper = (_staircase(path, np.diff(points) == 1, side) for side in (0, 1))
    shapes = {
        "won": np.vstack([lower, (1, 0)]),
        "tied": np.vstack([lower, upper[::-1]]),
        "lost": np.vstack([upper, (0, 1)]),
    }
    counts = pairs.concordant, pairs.tied_score, pairs.discordant
    shares = np.array(pairs._scaled[:3], np.float64)[[0, 2, 1]]
    sizes = {
        kind: f"{count:,}" if isinstance(count, int) and sum(counts) < 10**6 else f"{share:.1%}"
        for kind, count, share in zip(shapes, counts, shares / shares.sum(), strict=True)
    }
    return Lattice(
        path, shapes, sizes, result.estimate, _side(result, CONTROL), _side(result, CASE)
    )


def _staircase(path: Array, one_level: Array, upper: int) -> Array:
    """The path with each tied block's corner put in. Steps merged by thinning stay straight."""
    ends = path[1:], path[:-1]
    corners = np.column_stack([ends[upper][:, 0], ends[1 - upper][:, 1]])
    stairs = np.repeat(path, 2, axis=0)[:-1]
    stairs[1::2][one_level] = corners[one_level]
    return stairs


def _side(result: "Roc", side: int) -> Side:
    """Ticks give the scores: of every row if there are few, or else of five."""
    edges = cell_edges(result, side)
    if edges is None or edges.size > _MOST_NAMED + 1 or np.diff(edges).min() <= 0.07:
        places = np.linspace(0.1, 0.9, 5).tolist()
    else:
        places = [(start + end) / 2 for start, end in pairwise(edges.tolist())]
    ticks = {place: brief(score_at(result, point_of(result, side, place))) for place in places}
    order, rows = "lowest" if result.lower else "highest", result._evidence.rows[side]
    label = f"{rows:,} {'case' if side == CASE else 'control'}{'s' * (rows != 1)}"
    inner = [] if edges is None else edges[1:-1].tolist()
    return Side(f"{label}, {order} score first", inner, ticks)


def point_of(result: "Roc", side: int, place: float) -> int:
    """The curve's first point that calls positive the row at this place along its class's side."""
    curve = result._evidence.outline
    reached: Array = curve.reached[side]
    return max(1, int(reached.searchsorted(place * curve.totals[side])))


def line_at(result: "Roc", side: int, start: float, end: float) -> Line:
    """The row that lies midway between two places along its class's side."""
    curve, middle = result._evidence.outline, (start + end) / 2
    point = point_of(result, side, middle)
    step = curve.reached[:, point - 1 : point + 1].T / curve.totals
    meets = float(np.interp(middle, step[:, side], step[:, 1 - side]))
    return Line(start, end, brief(score_at(result, point)), meets)


def _rows(result: "Roc") -> tuple[Array, Array, Array] | None:
    """Each row's key, class and weight, if there are rows."""
    if not isinstance(scores := result._evidence, RowScores):
        return None
    mass = scores.sampled.rows.mass()
    return scores.keys, scores.is_case, np.ones(scores.keys.size) if mass is None else mass


def cell_edges(result: "Roc", side: int) -> Array | None:
    """Where one class's rows begin and end along its side, if the result holds few enough."""
    if result._evidence.rows[side] > _MOST_RULED or (rows := _rows(result)) is None:
        return None
    keys, is_case, mass = rows
    own = (is_case == (side == CASE)) & (mass > 0)
    strongest_first = np.argsort(keys[own], kind="stable")[::-1]
    edges: Array = np.append(0, np.cumsum(mass[own][strongest_first]))
    return edges / float(edges[-1])


def pair_lines(result: "Roc", pair: tuple[int, int]) -> tuple[Line, Line]:
    """Those of a case and a control, given by their positions in the caller's data."""
    if (rows := _rows(result)) is None:
        raise InputError("`highlight` needs a result of `roc`, which holds its rows.")
    keys, is_case, mass = rows
    given = result._evidence.design().rows
    positions = given.select(np.arange(given.given))
    found = [np.flatnonzero(positions == row) for row in np.ravel(pair)]
    if [is_case[row].tolist() for row in found] != [[True], [False]]:
        raise InputError("`highlight` must be the positions of a case and then a control.")
    lines = []
    for side, (row,) in zip((CASE, CONTROL), found, strict=True):
        own, later = mass * (is_case == is_case[row]), slice(row + 1, None)
        before = own[keys > keys[row]].sum() + own[later][keys[later] == keys[row]].sum()
        lines.append(line_at(result, side, before / own.sum(), (before + own[row]) / own.sum()))
    return lines[0], lines[1]
