"""How kernels are compiled.

A kernel takes clean arrays, and neither checks nor raises. Kernels that call each other share a
file, because Numba's cache misses edits in other files.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

unsigned: Any = numba.uint64
"""Indexing with this type spares Numba's test for a negative index."""


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the result where a folder is writable."""
    try:
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy", cache=True))
    except RuntimeError:
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy"))


def interpreted(function: Function) -> Function:
    """A kernel as plain Python, which can then count in integers of any size."""
    return cast(Function, getattr(function, "py_func", function))
