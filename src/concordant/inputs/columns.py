"""Any container to NumPy arrays, without changing a value."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from concordant.inputs.errors import InputError

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = NDArray[np.float64 | np.float32 | np.int64]
"""Values without NaN that order and tie exactly as the caller's scores or times do."""

Data: TypeAlias = Any
"""A list, NumPy array, pandas, Polars or Arrow column or table, or PyTorch tensor."""

EXACT_FLOATS = 2**53
"""Every integer below this is a float64."""

_NOT_IN_ARROW = ("Sparse", "Int128", "UInt128", "Object")


@dataclass(slots=True)
class Column:
    """One variable. Anything that NumPy cannot hold exactly is a code into `categories`."""

    name: str
    values: Array
    null: Array | None = None
    categories: Array | None = None
    ordered: bool = True
    index: Any = None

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
        """What the caller wrote for these of the column's values."""
        return values if self.categories is None else self.categories[values]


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


def as_columns(name: str, data: Data) -> tuple[list[Column], bool]:
    """The variables in `data`, and whether it is two-dimensional."""
    if isinstance(data, Column):
        return [replace(data, name=name)], False
    if isinstance(data, list) and data and isinstance(data[0], Column):
        return [replace(column, name=name) for column in data], True
    if hasattr(data, "detach"):
        data = _tensor_values(data)
    if isinstance(data, list | tuple | range):
        data = _list_values(name, data)
    if not isinstance(data, np.ndarray):
        if hasattr(data, "columns") and hasattr(data, "shape"):
            return [_from_library(name, column) for column in _table_columns(data)], True
        if _is_library_column(data):
            return [_from_library(name, data)], False
        data = np.asanyarray(data)
    if isinstance(data, np.matrix):
        data = np.asarray(data)
    if data.ndim == 1:
        return [_from_numpy(name, data)], False
    if data.ndim != 2 or data.shape[1] == 0:
        shape = "a single value" if data.ndim == 0 else f"of shape {data.shape}"
        raise InputError(f"`{name}` must be an array with one value per row, not {shape}.")
    return [_from_numpy(name, column) for column in data.T], True


def flattened(*arrays: Data) -> list[Data]:
    """Arrays or tensors of one shape as single columns, cell by cell. Others are left alone."""
    arrays = tuple(_tensor_values(data) if hasattr(data, "detach") else data for data in arrays)
    given = [data for data in arrays if data is not None]
    if all(getattr(data, "ndim", 1) == 1 for data in given):
        return list(arrays)
    if not all(isinstance(data, np.ndarray) for data in given):
        return list(arrays)
    shapes = [data.shape for data in given]
    if len({tuple(size for size in shape if size != 1) for shape in shapes}) > 1:
        raise InputError(f"The arrays of a batch must have one shape, but have {shapes}.")
    return [None if data is None else data.ravel() for data in arrays]


def _is_library_column(data: Data) -> bool:
    arrow = hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")
    return (arrow or hasattr(data, "isna")) and getattr(data, "ndim", 1) == 1


def _tensor_values(tensor: Data) -> Data:
    tensor = tensor.detach().cpu()
    # NumPy has no bfloat16; float32 holds every narrower float exactly.
    narrow = tensor.is_floating_point() and tensor.element_size() < 4
    return (tensor.float() if narrow else tensor).numpy()


def _list_values(name: str, items: Data) -> Array:
    if len(items) and hasattr(items[0], "detach"):
        items = [_tensor_values(item) for item in items]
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


def _table_columns(table: Data) -> list[Data]:
    if hasattr(table, "iloc"):  # by position, since pandas allows one name twice
        return [column for _, column in table.items()]
    return list(table.get_columns() if hasattr(table, "get_columns") else table.columns)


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
    if kind in "cV":
        raise InputError(f"`{name}` must hold real numbers or labels, not dtype {array.dtype}.")
    if null is not None or kind == "T":
        array = array.astype(object)
        if null is not None:
            array[null] = None
    return _from_objects(name, array) if array.dtype.kind == "O" else _from_text(name, array)


def _from_text(name: str, array: Array) -> Column:
    import pyarrow as pa

    native = array.astype(array.dtype.newbyteorder("="), copy=False)
    return _from_arrow(name, pa.chunked_array(pa.array(native)))


def _from_objects(name: str, array: Array) -> Column:
    import pyarrow as pa

    first = next((item for item in array if not is_missing(item)), None)
    if isinstance(first, str | bytes | date | timedelta | np.datetime64 | np.timedelta64):
        try:
            return _from_arrow(name, pa.chunked_array(pa.array(array, from_pandas=True)))
        except (pa.ArrowException, UnicodeError):
            raise _mixed_types(name) from None
    # Python compares integers, floats, decimals and fractions exactly.
    null = np.fromiter(map(is_missing, array), bool, array.size)
    present = [item.item() if isinstance(item, np.generic) else item for item in array[~null]]
    try:
        distinct = sorted(set(present))
    except TypeError:
        raise _mixed_types(name) from None
    code = {item: position for position, item in enumerate(distinct)}
    codes = np.zeros(array.size, np.int64)
    codes[~null] = [code[item] for item in present]
    return _from_numbers(name, codes, null, distinct)


def _from_numbers(name: str, codes: Array, null: Array | None, ascending: list[Any]) -> Column:
    """A plain numeric column if one dtype holds all these values exactly, or else their codes."""
    for kind, dtype in ((bool, np.bool_), (int, np.int64), (float, np.float64)):
        if all(isinstance(item, kind) for item in ascending):
            if kind is int and ascending and max(-ascending[0], ascending[-1]) >= 2**63:
                break
            return Column(name, np.array(ascending or [0], dtype)[codes], null)
    if all(isinstance(item, float) or _is_small_integer(item) for item in ascending):
        return Column(name, np.array(ascending, np.float64)[codes], null)
    ordered = all(hasattr(item, "as_integer_ratio") for item in ascending)
    return Column(name, codes, null, np.fromiter(ascending, object, len(ascending)), ordered)


def _is_small_integer(item: object) -> bool:
    return isinstance(item, int) and abs(item) <= EXACT_FLOATS


def is_missing(item: Any) -> bool:
    # pandas' NA and NumPy's masked constant compare as themselves, not as True or False.
    same = item == item
    return item is None or not (same is True or same is np.True_)


def _mixed_types(name: str) -> InputError:
    return InputError(
        f"`{name}` mixes kinds of value, such as text and numbers. Give it one dtype."
    )


def _from_library(name: str, data: Data) -> Column:
    """A pandas, Polars or Arrow column."""
    index = data.index if hasattr(data, "iloc") else None
    dtype = getattr(data, "dtype", None)
    if isinstance(dtype, np.dtype):
        column = _from_numpy(name, np.asarray(data))
    elif hasattr(data, "has_nulls") and _is_plain_polars(data):
        column = _from_numpy(name, data.to_numpy())
    elif str(dtype).startswith(_NOT_IN_ARROW):
        column = _from_objects(name, np.fromiter(data, object, len(data)))
    else:
        import pyarrow as pa

        arrow = pa.array(data) if hasattr(data, "isna") else data
        column = _from_arrow(name, pa.chunked_array(arrow))
        column.ordered |= type(dtype).__name__ == "Enum"  # Polars 1 does not tell Arrow
    column.index = index
    return column


def _is_plain_polars(series: Data) -> bool:
    plain = series.dtype.is_float() or str(series.dtype) in ("Boolean", "Int32", "Int64")
    return bool(plain and not series.has_nulls())


def _from_arrow(name: str, array: Data) -> Column:
    import pyarrow as pa

    kind, types = array.type, pa.types
    if types.is_nested(kind):
        raise InputError(f"`{name}` must hold one number or label per row, not {kind}.")
    null = array.is_null().to_numpy() if array.null_count else None
    if types.is_null(kind) or array.null_count == len(array):
        return Column(name, np.zeros(len(array)), null)
    if types.is_decimal(kind) or types.is_time(kind):
        return _from_objects(name, array.to_numpy())
    if types.is_floating(kind) or types.is_temporal(kind):
        return Column(name, array.to_numpy(), null)
    if types.is_integer(kind) or types.is_boolean(kind):
        filled = array if null is None else array.fill_null(pa.scalar(False).cast(kind))
        return Column(name, filled.to_numpy(), null)
    encoded = (array if types.is_dictionary(kind) else array.dictionary_encode()).combine_chunks()
    codes = (encoded.indices if null is None else encoded.indices.fill_null(0)).to_numpy()
    if encoded.dictionary.null_count:
        return _from_objects(name, np.array(array.to_pylist(), object))
    categories = np.fromiter(encoded.dictionary.to_pylist(), object, len(encoded.dictionary))
    return Column(name, codes, null, categories, bool(encoded.type.ordered))
