"""Where single rows lie in the lattice of pairs, whose sides run from 0 to 1."""

from typing import Any

import numpy as np

from concordant.binary.roc_analysis import Roc
from concordant.binary.scores import RowScores
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError


def _rows(result: Roc) -> tuple[Array, Array, Array] | None:
    """Each row's key, class and weight, if there are rows."""
    if not isinstance(scores := result._evidence, RowScores):
        return None
    mass = scores.sampled.rows.mass()
    return scores.keys, scores.is_case, np.ones(scores.keys.size) if mass is None else mass


def cell_edges(result: Roc, of_cases: bool) -> Array | None:
    """Where one class's rows begin and end along its side, if the result holds rows."""
    if (rows := _rows(result)) is None:
        return None
    keys, is_case, mass = rows
    own = is_case == of_cases
    strongest_first = np.argsort(keys[own], kind="stable")[::-1]
    edges: Array = np.append(0, np.cumsum(mass[own][strongest_first]))
    return edges / float(edges[-1])


def pair_cell(result: Roc, pair: tuple[int, int]) -> list[tuple[float, float, Any]]:
    """For a case and a control, by position: where each begins and ends, and its score."""
    if (rows := _rows(result)) is None:
        raise InputError("`highlight` needs a result of `roc`, which holds its rows.")
    (keys, is_case, mass), levels = rows, result._evidence.tally.keys
    given = result._evidence.design().rows
    positions = given.select(np.arange(given.given))
    found = [np.flatnonzero(positions == row) for row in np.ravel(pair)]
    if [is_case[row].tolist() for row in found] != [[True], [False]]:
        raise InputError("`highlight` must be the positions of a case and then a control.")
    cell = []
    for (row,) in found:
        own, later = mass * (is_case == is_case[row]), slice(row + 1, None)
        before = own[keys > keys[row]].sum() + own[later][keys[later] == keys[row]].sum()
        score = result._threshold_at(levels.size - int(levels.searchsorted(keys[row])))
        cell.append((before / own.sum(), (before + own[row]) / own.sum(), score))
    return cell
