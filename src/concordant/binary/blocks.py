"""Running the block kernel over a score matrix, for `screen` and for `auc` on many columns."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from concordant import limits
from concordant.inference.progress import progress
from concordant.inputs.columns import Column
from concordant.inputs.matrix import ScoreMatrix
from concordant.inputs.options import check_limit
from concordant.inputs.rows import missing_rows
from concordant.pairs.runtime.threads import map_threads
from concordant.pairs.two_classes.cells import count_cells
from concordant.pairs.two_classes.entries import column_blocks


def for_each_block(
    matrix: ScoreMatrix,
    codes: NDArray[np.int32],
    use: Callable[[slice, NDArray[np.void]], None],
    *,
    reference: bool = False,
    nan_policy: str,
) -> None:
    """Call `use`, on any thread, with each run of columns and its cells from `count_cells`."""
    rows, columns = matrix.shape
    check_limit("rows", rows, limits.RANKED_ROWS, "Use a sample of them.")
    sizes = np.bincount(codes + 1)[1:]

    def count(block: slice) -> None:
        cells = count_cells(read(block), codes, sizes, reference)
        if nan_policy != "omit":
            for short in np.flatnonzero(cells["cases"].sum(axis=1) < sizes.sum())[:1]:
                _refuse_missing(matrix.column(block.start + int(short)), codes)
        use(block, cells)
        advance(len(cells))

    with progress("Ranking columns", columns) as advance:
        blocks, read = column_blocks(matrix, sizes.size)
        map_threads(count, blocks, rows * columns)


def _refuse_missing(column: Column, codes: NDArray[np.int32]) -> None:
    missing = column.missing()
    assert missing is not None
    missing_rows([Column(column.name, codes, missing & (codes >= 0))], "raise")
