"""Many columns of scores, dense or sparse, read a block at a time and never copied whole."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from concordant.inputs.columns import Array, Column, as_columns
from concordant.inputs.errors import InputError
from concordant.inputs.scales import as_keys, fits_floats


@dataclass(frozen=True)
class ScoreMatrix:
    """Scores of shape (rows, columns). Exactly one of `dense`, `sparse` and `table` is set.

    Every value of `dense` and `sparse` is exactly a float64, and NaN if it is missing.
    """

    name: str
    shape: tuple[int, int]
    dense: Array | None = None
    sparse: Any = None
    """A SciPy CSR or CSC array, whose entries may be unsorted, repeated or zero."""
    table: Sequence[Column] = ()
    names: Sequence[Any] | None = None
    index: Any = None
    many: bool = True
    """Whether the scores came with two dimensions."""

    def column(self, position: int) -> Column:
        """One column in full, under the name by which an error should call it."""
        name = f"{self.name}[:, {position}]" if self.shape[1] > 1 else self.name
        if self.table:
            column = self.table[position]
            return column if column.name == name else replace(column, name=name)
        return Column(name, self.block(slice(position, position + 1))[:, 0], index=self.index)

    def row_template(self) -> Column:
        """A column with these rows' number and index and no values, to check others against."""
        return Column(self.name, np.broadcast_to(0, self.shape[0]), index=self.index)

    def block(self, columns: slice) -> Array:
        """Some columns in full, as numbers that order as the scores do, with NaN for missing."""
        if self.sparse is not None:
            return np.asarray(self.sparse[:, columns].toarray())
        if self.dense is not None:
            return self.dense[:, columns]
        positions = range(self.shape[1])[columns]
        return np.array([_as_numbers(self.column(position)) for position in positions]).T


def _is_sparse(data: Any) -> bool:
    """Whether this is a SciPy sparse array or matrix, without waiting for SciPy to load."""
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data)


def as_matrix(name: str, data: Any) -> ScoreMatrix:
    """Any matrix or table of scores. A single column has shape (n, 1)."""
    if _is_sparse(data):
        return _from_sparse(name, data)
    if type(data) is np.ndarray and data.ndim == 2 and data.size and _is_readable(data):
        return ScoreMatrix(name, data.shape, dense=data)
    if _is_sparse_frame(data):
        matrix = _from_sparse(name, data.sparse.to_coo())
        return replace(matrix, names=list(data.columns), index=data.index)
    columns, many = as_columns(name, data)
    if not columns:
        raise InputError("`{name}` has no columns.", name=name)
    names = getattr(data, "column_names" if hasattr(data, "num_columns") else "columns", None)
    return ScoreMatrix(
        name,
        (columns[0].values.size, len(columns)),
        table=columns,
        names=list(names) if names is not None else None,
        index=columns[0].index,
        many=many,
    )


def _is_sparse_frame(data: Any) -> bool:
    """Whether this is a pandas frame of one sparse dtype, which leaves out zeros."""
    if not (hasattr(data, "iloc") and data.ndim == 2 and hasattr(data, "sparse")):
        return False
    kinds = set(data.dtypes)
    return len(kinds) == 1 and kinds.pop().fill_value in {0}


def _is_readable(values: Array) -> bool:
    """Whether a kernel can read these as they are."""
    if values.dtype == np.bool_:  # some libraries store True as 255
        return bool(values.view(np.uint8).max(initial=0) <= 1)
    return values.dtype.isbuiltin == 1 and values.dtype != np.float16 and fits_floats(values)


def _from_sparse(name: str, data: Any) -> ScoreMatrix:
    from scipy import sparse

    many = data.ndim > 1
    if not many:
        data = data.reshape((-1, 1))
    if data.ndim != 2 or not data.shape[1] or data.dtype.kind == "c":
        raise InputError(
            "`{name}` must be a matrix of real numbers, not of shape {shape} and dtype {dtype}.",
            name=name,
            shape=data.shape,
            dtype=data.dtype,
        )
    try:
        # A new object around the same arrays, so that SciPy's tidying cannot reach the caller's.
        matrix = sparse.csr_array(data) if data.format == "csr" else sparse.csc_array(data)
        if (np.diff(matrix.indptr) < 0).any():
            raise ValueError("indptr must not decrease")
    except ValueError as error:
        raise damaged_matrix(name, str(error)) from None
    if not _is_readable(matrix.data):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        ranks = _ranks(np.append(matrix.data, matrix.dtype.type(0)))
        matrix.data = ranks[:-1] - ranks[-1]
    return ScoreMatrix(name, matrix.shape, sparse=matrix, many=many)


def damaged_matrix(name: str, fault: str) -> InputError:
    return InputError("`{name}` is not a valid sparse matrix: {fault}.", name=name, fault=fault)


def _as_numbers(column: Column) -> Array:
    keys, missing = as_keys(column)[0], column.missing()
    numbers = keys if fits_floats(keys) else _ranks(keys)
    return numbers if missing is None else np.where(missing, np.nan, numbers)


def _ranks(values: Array) -> Array:
    """Floats that order as these values do, which floats cannot hold."""
    return np.where(values == values, np.unique(values, return_inverse=True)[1], np.nan)
