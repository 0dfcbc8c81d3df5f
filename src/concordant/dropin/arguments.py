"""Arguments as the original libraries read them: by position and by value."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from concordant.inputs.columns import Column, Data, as_columns, by_position
from concordant.inputs.errors import InputError
from concordant.inputs.rows import usable_rows
from concordant.inputs.scales import as_keys, holds_numbers
from concordant.pairs.sorting.ordering import rank_rows


def by_value(column: Column) -> Column:
    """Categories or text that stand for numbers as those numbers, whatever their stated order."""
    if column.categories is not None and not (column.ordered and holds_numbers(column)):
        with suppress(TypeError, ValueError):
            values = column.categories.astype(np.float64)[column.values]
            return Column(column.name, values, column.null)
    return column if column.index is None else replace(column, index=None)


def numbers(name: str, data: Data) -> Column:
    """One column of numbers, which may also lie along a single row."""
    if getattr(data, "ndim", 2) == 2:
        columns, _ = as_columns(name, data)
        if len(columns) > 1 and columns[0].values.size == 1:
            data = [None if c.missing() is not None else c.labels(c.values)[0] for c in columns]
        else:
            data = columns
    return by_value(by_position(name, data))


def from_zero(time: Column) -> Column:
    """Times in the same order, none of them negative. The originals rank any numbers."""
    usable_rows([time], nan_policy=None)
    keys = as_keys(time)[0]
    plain = time.categories is None and keys.min() >= 0
    return time if plain else Column(time.name, rank_rows(keys).rank.astype(np.int64))


@contextmanager
def named(**names: str) -> Iterator[None]:
    """Errors call each of our arguments by the original's name for it."""
    try:
        yield
    except InputError as error:
        raise error.renamed(names) from None
