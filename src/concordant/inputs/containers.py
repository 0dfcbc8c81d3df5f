"""What a column may come in, for type checkers, and the containers that NumPy cannot open."""

import math
import sys
from collections.abc import Iterator
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from concordant import limits
from concordant.inputs.errors import InputError


class ListLike(Protocol):
    """A sequence other than text, whose own `__contains__` takes only text."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Any]: ...
    def __contains__(self, value: object, /) -> bool: ...
    def index(self, value: Any, /) -> int: ...


class ArrayLike(Protocol):
    """An array, tensor, series or frame. A NumPy scalar has no length."""

    def __len__(self) -> int: ...
    def __array__(self) -> Any: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> Any: ...


class ArrowArray(Protocol):
    def __arrow_c_array__(self) -> Any: ...


class Sparse(Protocol):
    def toarray(self) -> Any: ...


Spacing: TypeAlias = tuple[float, float]
"""A float type, by its step just above 1 and the size below which its steps stop shrinking."""


def spacing_of(finfo: Any) -> Spacing:
    return float(finfo.eps), float(finfo.tiny)


def narrow_precision(data: Any) -> Spacing | None:
    """For a tensor or array of a float type that NumPy lacks, such as bfloat16."""
    dtype = getattr(data, "dtype", None)
    if hasattr(data, "detach"):
        narrow = data.is_floating_point() and data.element_size() < 4
        return spacing_of(sys.modules["torch"].finfo(dtype)) if narrow else None
    if isinstance(dtype, np.dtype) and dtype.type.__module__ == "ml_dtypes":
        return spacing_of(sys.modules["ml_dtypes"].finfo(dtype)) if "float" in dtype.name else None
    return None


def tensor_values(tensor: Any) -> Any:
    tensor = tensor.detach().cpu()
    # NumPy has no bfloat16; float32 holds every narrower float exactly.
    return (tensor.float() if narrow_precision(tensor) else tensor).numpy()


def sparse_values(name: str, matrix: Any) -> NDArray[Any]:
    if matrix.ndim == 2 and matrix.shape[1] > 1 and math.prod(matrix.shape) > limits.DENSE_CELLS:
        raise InputError(
            f"`{name}` is a sparse matrix of shape {matrix.shape}, over the limit of "
            f"{limits.DENSE_CELLS:,} cells that are made dense. cd.screen keeps it sparse."
        )
    return np.asarray(matrix.toarray())
