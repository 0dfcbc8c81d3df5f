"""Moving values into an order and back. Each move waits on memory, so threads share them."""

import numpy as np

from concordant.inputs.columns import Array, Ints
from concordant.pairs.runtime.compiling import AHEAD, kernel, prefetch, unsigned
from concordant.pairs.runtime.threads import map_slices


def gathered(values: Array, rows: Ints) -> Array:
    """`values[rows]`."""
    moved = np.empty(rows.size, values.dtype)
    map_slices(lambda part: _gather(values, rows[part], moved[part]), rows.size)
    return moved


def scattered(values: Array, rows: Ints) -> Array:
    """The inverse of `gathered`, for `rows` that name every row once."""
    moved = np.empty(rows.size, values.dtype)
    map_slices(lambda part: _scatter(values[part], rows[part], moved), rows.size)
    return moved


@kernel
def _gather(values: Array, rows: Ints, moved: Array) -> None:
    """moved[k] = values[rows[k]]."""
    for place in range(rows.size):
        prefetch(values, rows[unsigned(min(place + AHEAD, rows.size - 1))])
        moved[place] = values[unsigned(rows[place])]


@kernel
def _scatter(values: Array, rows: Ints, moved: Array) -> None:
    """moved[rows[k]] = values[k]."""
    for place in range(rows.size):
        prefetch(moved, rows[unsigned(min(place + AHEAD, rows.size - 1))])
        moved[unsigned(rows[place])] = values[place]
