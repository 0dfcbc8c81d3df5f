"""The exact test in the cells of a screen that is small enough for it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from concordant.binary.mann_whitney import (
    QUICK_CELLS,
    QUICK_STEPS,
    ExactTest,
    check_exact_cost,
    is_quick,
)
from concordant.inputs.columns import Floats, Ints
from concordant.inputs.matrix import ScoreMatrix

_QUICK_SCREEN = 10 * QUICK_STEPS

# What it costs to set a test up, in additions: about 0.1 ms, and a sort of the column.
_SETUP, _SETUP_PER_ROW = 5e5, 100


def exact_tests(
    matrix: ScoreMatrix,
    codes: NDArray[np.int32],
    reference: bool,
    counts: tuple[Ints, Ints, Floats],
    method: str,
) -> dict[tuple[int, int], ExactTest]:
    """The tests to make, by group and column. `counts` are the cells' cases, controls and U.

    For "auto" they are those that `mann_whitney` would make, or none if together they take long.
    """
    cases, controls, won = counts
    total = won.size * (_SETUP + _SETUP_PER_ROW * matrix.shape[0])
    if method == "exact":
        check_exact_cost("this screen", total, 0)
    elif method != "auto" or total > _QUICK_SCREEN:
        return {}
    wanted = won == won
    if method == "auto":  # pass over the cells whose table is too large whatever their ties
        nearer_tail = np.minimum(won, cases * controls - won)
        all_tied = 2 * won == cases * controls
        wanted &= (np.minimum(cases, controls) * nearer_tail <= QUICK_CELLS) | all_tied
    if not wanted.any():
        return {}
    tests = {}
    for cell, ties in _ties(matrix, codes, reference, wanted):
        m, n = int(cases[cell]), int(controls[cell])
        test = ExactTest(ties, m, n, int(2 * won[cell]) - m * n)
        steps, cells = test.cost()
        if method == "exact" or is_quick(steps, cells):
            tests[cell], total = test, total + steps
        if method == "exact":
            check_exact_cost("this screen", total, cells)
        elif total > _QUICK_SCREEN:
            return {}
    return tests


def _ties(
    matrix: ScoreMatrix, codes: NDArray[np.int32], reference: bool, wanted: NDArray[np.bool_]
) -> Iterator[tuple[tuple[int, int], Floats]]:
    """For each wanted cell, its rows at each ascending score. Group g has the code g + 1."""
    if matrix.sparse is not None:
        matrix = replace(matrix, sparse=matrix.sparse.tocsc())
    for column in np.flatnonzero(wanted.any(axis=0)).tolist():
        scores = matrix.block(slice(column, column + 1))[:, 0]
        for group in np.flatnonzero(wanted[:, column]).tolist():
            taken = (codes == 0) | (codes == group + 1) if reference else codes >= 0
            ties = np.unique(scores[taken & (scores == scores)], return_counts=True)[1]
            yield (group, column), ties.astype(np.float64)
