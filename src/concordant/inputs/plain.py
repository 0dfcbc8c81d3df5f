"""Arrays that a kernel can read as they are, checking the values in the same pass."""

import numpy as np

from concordant.inputs.columns import Array, Column
from concordant.inputs.scales import KEY_DTYPES

FLAG_DTYPES = frozenset(map(np.dtype, ["?", "i1", "u1", "i4", "i8", "f4", "f8"]))
_KEY_DTYPES = frozenset(KEY_DTYPES)


def are_plain(flags: Array, keys: Array) -> bool:
    """Whether these can stand for 0/1 flags and keys of one length."""
    return (
        keys.ndim == 1
        and flags.shape == keys.shape
        and keys.dtype in _KEY_DTYPES
        and flags.dtype in FLAG_DTYPES
    )


def are_bare(*columns: Column) -> bool:
    """Whether the columns' values are all there is to them, and any indexes agree."""
    indexes = [column.index for column in columns if column.index is not None]
    return all(column.null is column.categories is None for column in columns) and all(
        index.equals(indexes[0]) for index in indexes[1:]
    )
