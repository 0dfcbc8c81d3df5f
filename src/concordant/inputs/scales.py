"""Scores and times as the three dtypes that kernels take, and back to the caller's values."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from concordant.inputs.columns import EXACT_FLOATS, Array, Column, as_column, is_span
from concordant.inputs.containers import Spacing, spacing_of
from concordant.inputs.errors import InputError, listed, quoted
from concordant.inputs.options import check_single, is_several

KEY_DTYPES = (np.dtype(np.float64), np.dtype(np.float32), np.dtype(np.int64))
_LITERALS = {int, float, Decimal, Fraction}
_TOP_BIT = np.uint64(2**63)


@dataclass(frozen=True, slots=True)
class Scale:
    """How keys, which order exactly as the scores do, relate to those scores."""

    dtype: np.dtype[Any]
    categories: Array | None = None
    reversed: bool = False
    precision: Spacing | None = None

    def values(self, keys: Array) -> Array:
        """The caller's own values for these keys."""
        keys = reverse(keys) if self.reversed else keys
        if self.categories is not None:
            return self.categories[keys]
        if self.dtype == np.uint64:
            return keys.view(np.uint64) ^ _TOP_BIT
        return keys.astype(self.dtype, copy=False)

    def thresholds(self, keys: Array) -> Array:
        """A marker for "no row", then the scores: floats where those lose nothing, or objects."""
        values = self.values(keys)
        marker = -math.inf if self.reversed else math.inf
        if fits_floats(values):
            return np.concatenate(([marker], values), dtype=np.float64)
        items = list(values) if values.dtype.kind in "mM" else values.tolist()
        return np.fromiter([marker, *items], object, len(items) + 1)

    def adopt(self, column: Column) -> Column:
        """Python numbers in this scale's own type, so that 0.7 equals a float32 or decimal 0.7."""
        if not column.literal:
            return column
        return as_column(
            column.name, list(map(self._nearest, column.labels(column.values).tolist()))
        )

    def _nearest(self, number: Any) -> Any:
        if self.categories is not None and self.precision is None:
            if not (isinstance(number, float) and isinstance(self.categories[-1], Decimal)):
                return number
            # A decimal that was made from this very float equals it already.
            at = bisect_left(self.categories, number, hi=self.categories.size - 1)
            return number if self.categories[at] == number else Decimal(repr(number))
        dtype = self.dtype if self.categories is None else np.dtype(np.float64)
        if dtype.kind != "f" or dtype.itemsize > 8:
            return number
        eps, tiny = self.precision or spacing_of(np.finfo(dtype))
        # Past the type's range a number stays itself, and is not taken for 0 or infinity.
        in_range = 0 < abs(number) < float(np.finfo(dtype).max)
        if not in_range or (isinstance(number, int) and eps <= math.ulp(1)):
            return number
        step = eps * max(math.ldexp(0.5, math.frexp(number)[1]), tiny)
        return round(float(number) / step) * step or number

    def count_below(self, keys: Array, threshold: Any) -> int:
        """How many of the ascending keys fall short of a threshold on the caller's scale."""
        if self.categories is not None and not _is_numeric(self.categories):
            names = self.categories.tolist()
            check_single("threshold", threshold)
            if hasattr(threshold, "closed") or hasattr(threshold, "freq"):
                # Arrow's intervals and periods are known by their text.
                threshold = threshold if threshold in names else str(threshold)
            if threshold not in (*names, math.inf, -math.inf):
                raise InputError(
                    "`threshold` must be one of the categories {values}.", values=listed(names)
                )
            code = names.index(threshold) if threshold in names else threshold
            return Scale(np.dtype(np.int64), None, self.reversed).count_below(keys, code)
        cut = _exact(self.adopt(one_value("threshold", threshold)))
        if cut in (math.inf, -math.inf) and self.dtype.kind in "mM":
            return keys.size if (cut > 0) != self.reversed else 0
        if isinstance(cut, np.generic) != (self.dtype.kind in "mM"):
            raise InputError(
                "`threshold` {value} is not of the scores' kind.", value=quoted(threshold)
            )

        def reaches(position: int) -> bool:
            score = _exact(Column("", self.values(keys[position : position + 1])))
            return bool(score <= cut if self.reversed else score >= cut)

        return bisect_left(range(keys.size), True, key=reaches)


def _exact(column: Column) -> Any:
    """The first value, as a type that Python compares without rounding."""
    value = column.labels(column.values[:1])[0]
    if isinstance(value, np.longdouble) and np.isfinite(value):
        return Fraction(*value.as_integer_ratio())
    timed = isinstance(value, np.datetime64 | np.timedelta64)
    return value if timed or not isinstance(value, np.generic) else value.item()


def _is_numeric(categories: Array) -> bool:
    """Whether these are numbers in ascending order, rather than ordered names."""
    numbers = all(hasattr(item, "as_integer_ratio") for item in categories)
    return numbers and bool(np.all(categories[1:] > categories[:-1]))


def holds_numbers(column: Column) -> bool:
    """Whether the column's values, or else its categories, are ordered as numbers or times are."""
    return column.categories is None or _is_numeric(column.categories)


def fits_floats(values: Array) -> bool:
    if values.dtype.kind in "iu" and values.itemsize == 8 and values.size:
        return max(-int(values.min()), int(values.max())) <= EXACT_FLOATS
    return values.dtype.kind in "biuf" and values.itemsize <= 8


def reverse(keys: Array) -> Array:
    """Keys in the opposite order. Negation would overflow at the lowest integer."""
    return -keys if keys.dtype.kind == "f" else ~keys


def as_keys(column: Column, *, reverse_order: bool = False) -> tuple[Array, Scale]:
    """Keys that order and tie exactly as the column does. They may share its memory."""
    _check_ordered(column)
    values, dtype, categories = column.values, column.values.dtype, column.categories
    if categories is not None:
        keys = values.astype(np.int64, copy=False)
    elif dtype in KEY_DTYPES:
        keys = values
    elif dtype.kind in "mM":
        keys = values.view(np.int64)
    elif dtype == np.uint64:
        keys = (values ^ _TOP_BIT).view(np.int64)
    elif dtype.itemsize > 8:
        categories, keys = np.unique(values, return_inverse=True)
    else:
        keys = values.astype(np.float32 if dtype.itemsize <= 2 else np.float64)
    return reverse(keys) if reverse_order else keys, Scale(
        dtype, categories, reverse_order, column.precision
    )


def _check_ordered(column: Column) -> None:
    if not column.ordered:
        raise InputError(
            "`{name}` must be numeric, but holds text or unordered categories such as {values}. "
            "Convert it to numbers or to an ordered categorical.",
            name=column.name,
            values=listed(column.labels(column.values[:1])),
        )


def as_floats(column: Column) -> Array:
    """A column of amounts, such as weights."""
    categories = column.categories
    if column.values.dtype.kind in "mM" or not (
        categories is None or all(hasattr(item, "as_integer_ratio") for item in categories)
    ):
        raise InputError(f"`{column.name}` must be numeric, not text, categories or times.")
    try:
        return column.labels(column.values).astype(np.float64, copy=False)
    except OverflowError:
        raise InputError(f"`{column.name}` has a value too large for a float.") from None


def one_value(name: str, value: Any) -> Column:
    """A single number or time, as a column of one row."""
    if isinstance(value, date | timedelta) and getattr(value, "tzinfo", None) is None:
        value = value.to_numpy() if hasattr(value, "to_numpy") else value  # keeps nanoseconds
    column = as_column(name, [value])
    if column.missing() is not None or not column.ordered or is_several(value):
        raise InputError(
            "`{name}` must be one number or time, not {value}.", name=name, value=quoted(value)
        )
    column.literal = type(value) in _LITERALS
    return column


def some_values(name: str, values: Any) -> Column:
    """One or more numbers or times at which another column is cut, such as `times`."""
    if not is_several(values):
        return one_value(name, values)
    column = as_column(name, values)
    column.literal = isinstance(values, list | tuple) and {*map(type, values)} <= _LITERALS
    return column


def on_one_scale(*columns: Column) -> list[Array]:
    """Keys that compare exactly across several columns, such as entry and exit times.

    Python numbers from `one_value` and `some_values` are read in the first column's type.
    """
    first = columns[0]
    if len(columns) == 1:
        return [as_keys(first)[0]]
    if any(column.ordered and not holds_numbers(column) for column in columns):
        return _on_shared_categories(columns)
    for column in columns:
        _check_ordered(column)
    scale = Scale(first.values.dtype, first.categories, precision=first.precision)
    columns = tuple(map(scale.adopt, columns))
    arrays = [column.labels(column.values) for column in columns]
    kinds = [array.dtype.kind if array.dtype.kind in "mM" else "number" for array in arrays]
    for column, kind in zip(columns, kinds, strict=True):
        if kind != kinds[0]:
            raise InputError(
                f"`{columns[0].name}` and `{column.name}` must both be numbers, both durations "
                "or both dates."
            )
    if kinds[0] != "number":
        return [_in_finest_unit(column, arrays) for column in columns]
    if all(array.dtype == np.int64 for array in arrays):
        return arrays
    if all(map(fits_floats, arrays)):
        return [array.astype(np.float64, copy=False) for array in arrays]
    joined = as_column(columns[0].name, np.concatenate([array.astype(object) for array in arrays]))
    return np.split(as_keys(joined)[0], np.cumsum([array.size for array in arrays[:-1]]))


def _on_shared_categories(columns: tuple[Column, ...]) -> list[Array]:
    """Positions among the longest list of ordered categories, with which all must agree."""
    lists = [
        column.categories
        for column in columns
        if column.ordered and column.categories is not None and not holds_numbers(column)
    ]
    names, joined = max(lists, key=len), np.concatenate(lists)
    if all(map(is_span, joined)) and all(own.tolist() == sorted(own) for own in lists):
        spans = as_column(columns[0].name, joined)  # their own order joins any two lists
        names = spans.labels(np.unique(spans.values))
    position = {name: at for at, name in enumerate(names)}
    keys = []
    for column in columns:
        used, code = np.unique(column.values, return_inverse=True)
        places = np.array(
            [position.get(label, -1) for label in column.labels(used).tolist()], np.int64
        )
        has_order = column.ordered and column.categories is not None
        if (places < 0).any() or (has_order and (np.diff(places) < 0).any()):
            raise InputError(
                "`{name}` does not fit the ordered categories {values}. Give each column the "
                "same categories, or convert them to numbers.",
                name=column.name,
                values=listed(names),
            )
        keys.append(places[code])
    return keys


def _in_finest_unit(column: Column, arrays: list[Array]) -> Array:
    try:
        converted = column.values.astype(np.result_type(*arrays))
        exact = np.array_equal(converted.astype(column.values.dtype), column.values)
    except (TypeError, OverflowError):
        exact = False
    if not exact:
        raise InputError(f"`{column.name}` does not fit the others' time unit. Use one unit.")
    return as_keys(replace(column, values=converted))[0]
