"""Any container to NumPy arrays, without changing a value."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import Enum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from concordant.inputs.containers import (
    ArrayLike,
    ArrowArray,
    ArrowStream,
    ListLike,
    Spacing,
    Sparse,
    narrow_precision,
    sparse_values,
    tensor_values,
)
from concordant.inputs.errors import InputError, listed

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = NDArray[np.float64 | np.float32 | np.int64]
"""Values without NaN that order and tie exactly as the caller's scores or times do."""

EXACT_FLOATS = 2**53
"""Every integer below this is a float64."""

_NOT_IN_ARROW = ("Sparse", "Int128", "UInt128", "Object")
_WHOLE = (str, bytes, tuple, frozenset, Enum)
"""What has a length, and is one label all the same."""
_SPANS = ("period", "interval")
"""pandas' types that are not numbers, and yet have an order of their own."""


@dataclass(slots=True)
class Column:
    """One variable. Anything that NumPy cannot hold exactly is a code into `categories`."""

    name: str
    values: Array
    null: Array | None = None
    categories: Array | None = None
    ordered: bool = True
    index: Any = None
    precision: Spacing | None = None
    """Of the caller's floats, if NumPy lacks their type and `values` are wider."""
    zone: str | None = None
    """Of the caller's dates. `values` are in UTC."""
    literal: bool = False
    """Whether these are Python numbers, which take the type of the column that they cut."""

    def missing(self) -> Array | None:
        """Which rows are null, masked, NaN or NaT; None if none is."""
        values, kind = self.values, self.values.dtype.kind
        # One NaN makes the minimum NaN, which is quicker than a mask of every row.
        if kind in "fmM" and values.size and np.isnan(values.min()):
            return np.isnan(values) if self.null is None else np.isnan(values) | self.null
        return self.null if self.null is not None and self.null.any() else None

    def take(self, rows: Array | slice | None) -> "Column":
        if rows is None:
            return self
        null = None if self.null is None else self.null[rows]
        return replace(self, values=self.values[rows], null=null, index=None)

    def labels(self, values: Array) -> Array:
        """What these of the column's values stand for."""
        return values if self.categories is None else self.categories[values]

    def written(self, values: Array) -> Array:
        """The labels as the caller wrote them, with dates in their own time zone."""
        if self.zone is None:
            return self.labels(values)
        import pyarrow as pa

        unit = np.datetime_data(values.dtype)[0]
        dates = pa.array(values).cast(pa.timestamp(unit, self.zone))
        if unit == "ns":  # which Python's dates cannot hold
            exact = not (values.view(np.int64) % 1000).any()
            dates = dates.cast(pa.timestamp("us", self.zone) if exact else pa.string())
        return np.fromiter(dates.to_pylist(), object, values.size)


Data: TypeAlias = ListLike | ArrayLike | ArrowStream | ArrowArray | Sparse | Column
"""A list; a NumPy, JAX or sparse array; a tensor; or a pandas, Polars or Arrow column or table."""


def as_column(name: str, data: Data) -> Column:
    """One variable, from shape (n,) or (n, 1)."""
    columns, _ = as_columns(name, data)
    if len(columns) != 1:
        hint = " For class probabilities, pass the positive class's column, such as [:, 1]."
        raise InputError(
            f"`{name}` must be one column, but has {len(columns)}."
            + (hint if len(columns) == 2 and name == "y_score" else "")
        )
    return columns[0]


def by_position(name: str, data: Data) -> Column:
    """One variable, to be matched with others by position whatever its pandas index."""
    column = as_column(name, data)
    column.index = None
    return column


def as_columns(name: str, data: Any) -> tuple[list[Column], bool]:
    """The variables in `data`, and whether it is two-dimensional."""
    if isinstance(data, Column):
        return [replace(data, name=name)], False
    if isinstance(data, list) and data and isinstance(data[0], Column):
        return [replace(column, name=name) for column in data], True
    if not isinstance(data, np.ndarray):
        if hasattr(data, "columns") and hasattr(data, "shape"):
            return _table_columns(name, data), True
        if _is_library_column(data):
            return [_from_library(name, data)], False
    array, precision = as_array(name, data)
    if array.ndim not in (1, 2) or array.shape[1:] == (0,):
        shape = "a single value" if array.ndim == 0 else f"of shape {array.shape}"
        raise InputError(f"`{name}` must be an array with one value per row, not {shape}.")
    columns = [_from_numpy(name, part) for part in ([array] if array.ndim == 1 else array.T)]
    for column in columns:
        column.precision = precision
    return columns, array.ndim == 2


def as_array(name: str, data: Any) -> tuple[Array, Spacing | None]:
    """A list, tensor or array of any shape in NumPy, and its precision if it had to be widened."""
    if type(data) is np.ndarray and data.dtype.isbuiltin == 1:
        return data, None
    if hasattr(data, "detach"):
        return tensor_values(data), narrow_precision(data)
    if isinstance(data, list | tuple) and data and hasattr(data[0], "detach"):
        shared = all(getattr(item, "dtype", None) == data[0].dtype for item in data)
        values = [tensor_values(item) if hasattr(item, "detach") else item for item in data]
        return _list_values(name, values), narrow_precision(data[0]) if shared else None
    if isinstance(data, list | tuple | range):
        array = _list_values(name, data)
    elif hasattr(data, "toarray"):
        array = sparse_values(name, data)
    else:
        array = np.asarray(data) if isinstance(data, np.matrix) else np.asanyarray(data)
    if array.dtype.type.__module__ == "ml_dtypes":  # JAX's narrow types
        return array.astype(np.float32), narrow_precision(array)
    return array, None


def flattened(*arrays: Any) -> list[Any]:
    """Arrays or tensors of one shape as single columns, cell by cell. Others are left alone."""
    given = [data for data in arrays if data is not None]
    if all(getattr(data, "ndim", 1) == 1 for data in given):
        return list(arrays)
    if not all(isinstance(data, np.ndarray) or hasattr(data, "__dlpack__") for data in given):
        return list(arrays)
    shapes = [tuple(np.shape(data)) for data in given]
    if len({tuple(size for size in shape if size != 1) for shape in shapes}) > 1:
        raise InputError(f"The arrays of a batch must have one shape, but have {shapes}.")
    return [data.ravel() if hasattr(data, "ravel") else data for data in arrays]


def _is_library_column(data: Any) -> bool:
    arrow = hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")
    return (arrow or hasattr(data, "isna")) and getattr(data, "ndim", 1) == 1


def _list_values(name: str, items: Any) -> Array:
    try:
        values = np.asarray(items)
    except ValueError:
        raise InputError(f"`{name}` has rows of different lengths.") from None
    # NumPy spells a NaN among text as "nan", and rounds large integers among floats.
    kind = values.dtype.kind
    if kind in "US" or (kind == "f" and (np.abs(values) >= np.float64(EXACT_FLOATS)).any()):
        exact = np.array(items, dtype=object)
        if kind != "f" or any(isinstance(item, int | np.integer) for item in exact.flat):
            return exact
    return values


def _table_columns(name: str, table: Any) -> list[Column]:
    if hasattr(table, "iloc"):  # by position, since pandas allows one name twice
        return [_from_library(name, column) for _, column in table.items()]
    if hasattr(table, "get_columns"):
        return [_from_library(name, column) for column in table.get_columns()]
    return [
        _from_arrow(name, column, field.metadata)
        for column, field in zip(table.columns, table.schema, strict=True)
    ]


def _from_numpy(name: str, array: Array) -> Column:
    null = None
    if type(array) is not np.ndarray:
        if isinstance(array, np.ma.MaskedArray):
            null = np.ma.getmaskarray(array)
        array = np.asarray(array)
    kind = array.dtype.kind
    if kind in "biufmM":
        if not array.dtype.isnative:
            array = array.astype(array.dtype.newbyteorder("="))
        if kind == "b" and array.view(np.uint8).max(initial=0) > 1:  # as in Pillow's masks
            array = array.view(np.uint8) != 0
        return Column(name, array, null)
    if array.dtype.names:
        raise InputError(
            "`{name}` is a structured array with the fields {values}. Pass each field as an "
            "argument of its own.",
            name=name,
            values=listed(array.dtype.names),
        )
    if kind in "cV":
        raise InputError(f"`{name}` must hold real numbers or labels, not dtype {array.dtype}.")
    if null is not None or kind == "T":
        array = array.astype(object)
        if null is not None:
            array[null] = None
    return from_objects(name, array) if array.dtype.kind == "O" else _from_text(name, array)


def _from_text(name: str, array: Array) -> Column:
    import pyarrow as pa

    native = array.astype(array.dtype.newbyteorder("="), copy=False)
    return _from_arrow(name, pa.array(native))


def from_objects(name: str, array: Array) -> Column:
    import pyarrow as pa

    first = next((item for item in array if not is_missing(item)), None)
    if isinstance(first, str | bytes | date | timedelta | np.datetime64 | np.timedelta64):
        try:
            return _from_arrow(name, pa.array(array, from_pandas=True))
        except (pa.ArrowException, UnicodeError):
            raise _mixed_types(name) from None
    if any(
        hasattr(kind, "__len__") and not issubclass(kind, _WHOLE) for kind in {*map(type, array)}
    ):
        cells = (_only_value(name, cell, row) for row, cell in enumerate(array))
        return from_objects(name, np.fromiter(cells, object, array.size))
    # Python compares integers, floats, decimals and fractions exactly.
    null = np.fromiter(map(is_missing, array), bool, array.size)
    present = [item.item() if isinstance(item, np.generic) else item for item in array[~null]]
    try:
        distinct = sorted(set(present))
    except (TypeError, ValueError):
        raise _mixed_types(name) from None
    code = {item: position for position, item in enumerate(distinct)}
    codes = np.zeros(array.size, np.int64)
    codes[~null] = [code[item] for item in present]
    return _from_numbers(name, codes, null, distinct)


def _only_value(name: str, cell: Any, row: int) -> Any:
    """The value in a cell such as a model's prediction of shape (1,)."""
    if not hasattr(cell, "__len__") or isinstance(cell, _WHOLE):
        return cell
    values = as_array(name, cell)[0]
    if values.size != 1 or values.item() is cell:
        raise InputError(
            "`{name}` must hold one number or label per row, but has {value} at {position}.",
            row,
            name=name,
            value=listed([cell]),
        )
    return None if np.ma.is_masked(values) else values.flat[0]


def _from_numbers(name: str, codes: Array, null: Array | None, ascending: list[Any]) -> Column:
    """A plain numeric column if one dtype holds all these values exactly, or else their codes."""
    for kind, dtype in ((bool, np.bool_), (int, np.int64), (float, np.float64)):
        if all(isinstance(item, kind) for item in ascending):
            if kind is int and ascending and max(-ascending[0], ascending[-1]) >= 2**63:
                break
            return Column(name, np.array(ascending or [0], dtype)[codes], null)
    if all(isinstance(item, float) or _is_small_integer(item) for item in ascending):
        return Column(name, np.array(ascending, np.float64)[codes], null)
    ordered = all(hasattr(item, "as_integer_ratio") or is_span(item) for item in ascending)
    return Column(name, codes, null, np.fromiter(ascending, object, len(ascending)), ordered)


def _is_small_integer(item: object) -> bool:
    return isinstance(item, int) and abs(item) <= EXACT_FLOATS


def is_span(item: object) -> bool:
    return type(item).__name__.lower() in _SPANS


def is_missing(item: Any) -> bool:
    # pandas' NA and NumPy's masked constant compare as themselves, not as True or False.
    same = item == item
    return item is None or not (same is True or same is np.True_)


def _mixed_types(name: str) -> InputError:
    return InputError(
        f"`{name}` mixes kinds of value, such as text and numbers. Give it one dtype."
    )


def _from_library(name: str, data: Any) -> Column:
    """A pandas, Polars or Arrow column."""
    index = data.index if hasattr(data, "iloc") else None
    dtype = getattr(data, "dtype", None)
    if isinstance(dtype, np.dtype):
        column = _from_numpy(name, np.asarray(data))
    elif hasattr(data, "has_nulls") and _is_plain_polars(data):
        column = _from_numpy(name, data.to_numpy())
    elif str(dtype).startswith(_NOT_IN_ARROW):
        column = from_objects(name, np.fromiter(data, object, len(data)))
    elif str(getattr(getattr(dtype, "categories", None), "dtype", dtype)).startswith(_SPANS):
        column = _from_spans(name, data)
    else:
        import pyarrow as pa

        arrow = pa.array(data) if hasattr(data, "isna") else data
        column = _from_arrow(name, arrow)
        column.ordered |= type(dtype).__name__ == "Enum"  # Polars 1 does not tell Arrow
    column.index = index
    return column


def _from_spans(name: str, data: Any) -> Column:
    """pandas' periods or intervals, which Arrow would reduce to their numbers."""
    import pandas as pd

    coded = pd.Categorical(data)
    if not len(coded.categories):
        return Column(name, np.zeros(len(coded)), coded.codes < 0)
    categories = np.fromiter(coded.categories, object, len(coded.categories))
    ordered = coded.ordered or coded.categories.is_monotonic_increasing
    return Column(name, np.maximum(coded.codes, 0), coded.codes < 0, categories, ordered)


def _is_plain_polars(series: Any) -> bool:
    plain = series.dtype.is_float() or str(series.dtype) in ("Boolean", "Int32", "Int64")
    return bool(plain and not series.has_nulls())


def _from_arrow(name: str, data: Any, metadata: dict[bytes, bytes] | None = None) -> Column:
    import pyarrow as pa

    from concordant.inputs.arrow import from_arrow

    return from_arrow(name, pa.chunked_array(data), metadata)
