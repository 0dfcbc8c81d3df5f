"""A score matrix of any layout as blocks of columns, each a list of its non-zero entries."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from concordant.inputs.columns import Array, Ints
from concordant.inputs.matrix import ScoreMatrix, damaged_matrix
from concordant.pairs.runtime.compiling import kernel, unsigned
from concordant.pairs.runtime.threads import even_slices, map_threads, threads_for

_BLOCK = 2**18
"""Entries in a block: enough to hide Python's share of the work, and few enough to stay cached."""

_TILE = 128
"""Rows of a dense block read together, whose cache lines then serve the next columns too."""


class Entries(NamedTuple):
    """Column j has `values[starts[j]:stops[j]]`, at those `rows`, each once. All else is zero."""

    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    rows: Ints
    values: Array


def column_blocks(
    matrix: ScoreMatrix, extra: int
) -> tuple[list[slice], Callable[[slice], Entries]]:
    """Runs of columns, and how to read one. Each column costs `extra` entries beside its own."""
    rows, columns = matrix.shape
    if matrix.sparse is None:
        costs = np.full(columns, rows + extra)
        # Neighbours share cache lines, so even long columns are read several at a time.
        blocks = _cut(costs, max(4 * _BLOCK, 8 * rows))
        return blocks, lambda block: _dense_entries(matrix.block(block))
    compressed = by_column(matrix)
    starts = compressed.indptr.astype(np.int64)
    return _cut(np.diff(starts) + extra, _BLOCK), lambda block: Entries(
        starts[:-1][block], starts[1:][block], compressed.indices, compressed.data
    )


def _cut(costs: NDArray[np.int64], most: int) -> list[slice]:
    """Runs that cost up to about `most`, and so little that all threads' work is a small share."""
    total = int(costs.sum())
    size = min(most, max(2**14, total // (16 * threads_for(total))))
    cuts = np.flatnonzero(np.diff((np.cumsum(costs) - costs) // size)) + 1
    return [slice(*ends) for ends in pairwise([0, *cuts.tolist(), costs.size])]


def by_column(matrix: ScoreMatrix) -> Any:
    """A sparse matrix as a CSC array with no entry repeated. It may share the caller's arrays."""
    given = matrix.sparse
    is_csr = given.format == "csr"
    parts = even_slices(given.indptr.size - 1, threads_for(given.nnz))
    checks = map_threads(
        lambda part: _check(given.indptr[part.start : part.stop + 1], given.indices),
        parts,
        given.nnz,
    )
    if given.nnz and max(highest for highest, _ in checks) >= given.shape[is_csr]:
        raise damaged_matrix(matrix.name, "an index lies outside its shape")
    compressed = _transposed(given) if is_csr else given
    if not all(ascending for _, ascending in checks):
        compressed = compressed if is_csr else compressed.copy()
        compressed.sum_duplicates()
    return compressed


def _transposed(csr: Any) -> Any:
    """SciPy's `tocsc`, on all threads."""
    from scipy.sparse import csc_array

    (rows, columns), size, indptr = csr.shape, csr.nnz, csr.indptr
    threads = max(1, min(threads_for(size), size // (8 * columns)))
    cuts = [0, *indptr.searchsorted(np.arange(1, threads) * size // threads).tolist(), rows]
    counts = np.zeros((threads, columns), np.int64)

    def count(part: int) -> None:
        _count_columns(csr.indices[indptr[cuts[part]] : indptr[cuts[part + 1]]], counts[part])

    map_threads(count, range(threads), size)
    starts = np.append(0, np.cumsum(counts.sum(axis=0)))
    cursors = starts[:-1] + np.cumsum(counts, axis=0) - counts
    index = np.int32 if max(rows, columns, size) < 2**31 else np.int64
    dealt = np.empty(size, csr.dtype), np.empty(size, index)

    def deal(part: int) -> None:
        _deal(indptr, csr.indices, csr.data, cuts[part], cuts[part + 1], cursors[part], *dealt)

    map_threads(deal, range(threads), size)
    return csc_array((*dealt, starts.astype(index)), shape=csr.shape)


def _dense_entries(block: Array) -> Entries:
    starts = np.arange(block.shape[1]) * len(block)
    rows, values = np.empty(block.size, np.int32), np.empty(block.size, block.dtype)
    entries = Entries(starts, starts.copy(), rows, values)
    _compress(block, entries.stops, rows, values)
    return entries


@kernel
def _check(indptr: Ints, indices: Ints) -> tuple[int, bool]:
    """The highest index, with a negative one as huge, and whether each line's indices ascend."""
    highest, descents = unsigned(0), 0
    for line in range(indptr.size - 1):
        own = indices[indptr[line] : indptr[line + 1]]
        for at in range(own.size):
            highest = max(highest, unsigned(np.int64(own[at])))
        for at in range(own.size - 1):
            descents += own[unsigned(at + 1)] <= own[at]
    return highest, descents == 0


@kernel
def _count_columns(indices: Ints, counts: NDArray[np.int64]) -> None:
    for at in range(indices.size):
        counts[unsigned(indices[at])] += 1


@kernel
def _deal(
    indptr: Ints,
    indices: Ints,
    data: Array,
    first_row: int,
    last_row: int,
    cursors: NDArray[np.int64],
    values: Array,
    rows: Ints,
) -> None:
    """Copy some rows of a CSR matrix. `cursors[j]` is where column j's next entry goes."""
    for row in range(first_row, last_row):
        for at in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
            column = unsigned(indices[at])
            slot = cursors[column]
            values[unsigned(slot)], rows[unsigned(slot)] = data[at], row
            cursors[column] = slot + 1


@kernel
def _compress(
    block: Array, stops: NDArray[np.int64], rows: NDArray[np.int32], values: Array
) -> None:
    """Append column j's non-zeros at `stops[j]`. A zero is written too, and then overwritten."""
    for top in range(0, len(block), _TILE):
        for column in range(block.shape[1]):
            stop = stops[column]
            for row in range(top, min(top + _TILE, len(block))):
                value = block[unsigned(row), column]
                values[unsigned(stop)], rows[unsigned(stop)] = value, row
                stop += value != 0
            stops[column] = stop
