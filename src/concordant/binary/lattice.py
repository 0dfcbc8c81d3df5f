"""Where single rows lie in the lattice of pairs, whose sides run from 0 to 1."""

from typing import Any

import numpy as np

from concordant.binary.roc_analysis import Roc
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError


def cell_edges(result: Roc, of_cases: bool) -> Array | None:
    """Where one class's rows begin and end along its side, if the result holds rows."""
    if (rows := result._lattice_rows()) is None:
        return None
    keys, is_case, mass = rows
    own = is_case == of_cases
    strongest_first = np.argsort(keys[own], kind="stable")[::-1]
    edges: Array = np.append(0, np.cumsum(mass[own][strongest_first]))
    return edges / float(edges[-1])


def pair_cell(result: Roc, pair: tuple[int, int]) -> list[tuple[float, float, Any]]:
    """For a case and a control, by position: where each begins and ends, and its score."""
    if (rows := result._lattice_rows()) is None:
        raise InputError("`highlight` needs a result of `roc`, which holds its rows.")
    (keys, is_case, mass), levels = rows, result.tally.keys
    positions = result.design.rows.select(np.arange(result.design.rows.given))
    found = [np.flatnonzero(positions == row) for row in np.ravel(pair)]
    if [is_case[row].tolist() for row in found] != [[True], [False]]:
        raise InputError("`highlight` must be the positions of a case and then a control.")
    cell = []
    for (row,) in found:
        own, later = mass * (is_case == is_case[row]), slice(row + 1, None)
        before = own[keys > keys[row]].sum() + own[later][keys[later] == keys[row]].sum()
        score = result.threshold_at(levels.size - int(levels.searchsorted(keys[row])))
        cell.append((before / own.sum(), (before + own[row]) / own.sum(), score))
    return cell
