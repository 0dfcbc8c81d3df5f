"""How kernels are compiled.

A kernel takes clean arrays, and neither checks nor raises. Kernels that call each other share a
file, because Numba's cache misses edits in other files. For the same reason, delete the
cached kernels after editing the two intrinsics here.
"""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numba.extending import intrinsic

from concordant.inputs.columns import Array

Function = TypeVar("Function", bound=Callable[..., Any])

unsigned: Any = numba.uint64
"""Indexing with this type spares Numba's test for a negative index."""

AHEAD = 64
"""How many rows ahead a pass that writes at random asks for its target."""


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Numba's cache files, of which a damaged or unwritable one only means compiling again.

    Each kernel is stored with a checksum, since damaged machine code would run. It also names its
    source and signature, since Numba writes the index first: a full disk, or another process,
    can leave that pointing at another kernel's file.
    """

    def _load_index(self) -> Any:
        try:
            return dict(super()._load_index())
        except Exception:  # a damaged pickle can raise anything
            return {}

    def load(self, key: Any) -> Any:
        with suppress(Exception):
            checksum, payload = super().load(key)
            if checksum == zlib.crc32(payload):
                origin, compiled = pickle.loads(payload)
                return compiled if origin == (self._source_stamp, key) else None
        return None

    def save(self, key: Any, compiled: Any) -> None:
        payload = self._dump(((self._source_stamp, key), compiled))
        super().save(key, (zlib.crc32(payload), payload))


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Numba would also import all that compiling needs, in 0.2 s
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError, ValueError):  # a full disk, or a damaged name in the index
            super().save_overload(signature, compiled)


def _if_read_only(locator: Any) -> Any:
    """One of Numba's ways to find a cache folder, but for a filled one that cannot be written."""

    def ensure_cache_path(self: Any) -> None:
        try:
            locator.ensure_cache_path(self)
        except OSError:
            if any(Path(self.get_cache_path()).glob("*.nbi")):
                return
        raise OSError("not a filled, read-only folder")

    return type(locator.__name__, (locator,), {"ensure_cache_path": ensure_cache_path})


class _ReadOnlyCache(_Cache):
    """Numba passes over a folder that it cannot write to, such as one filled in an image."""

    class _impl_class(CompileResultCacheImpl):  # type: ignore[misc]  # noqa: N801
        _locator_classes = tuple(map(_if_read_only, CompileResultCacheImpl._locator_classes))


class _WritableCache(_Cache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        compiled = super().load_overload(signature, context)
        with suppress(RuntimeError):  # no such folder
            return compiled or _ReadOnlyCache(self._py_func).load_overload(signature, context)
        return None


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the result where a folder is writable."""
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    for cache in _WritableCache, _ReadOnlyCache:
        with suppress(RuntimeError):  # no such folder
            compiled._cache = cache(function)
            break
    return cast(Function, compiled)


def zeroed(shape: int | tuple[int, int], dtype: Any = np.float64) -> Array:
    """Zeros to add to. With `np.zeros` each page would fault twice: when read, and when written."""
    return np.full(shape, 0, dtype)


def interpreted(function: Function) -> Function:
    """A kernel as plain Python, which can then count in integers of any size."""
    return cast(Function, getattr(function, "py_func", function))


@intrinsic  # type: ignore[untyped-decorator]
def add_to_node(_: Any, tree: Any, node: Any, steps: Any, row: Any, weight: Any) -> Any:
    """tree[node:] += weight * steps[row:] over one cache line, which Numba would leave scalar."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes, number = 512 // tree.dtype.bitwidth, ir.IntType(32)
        vector = ir.VectorType(context.get_value_type(tree.dtype), lanes)
        target, step = (
            builder.bitcast(_address(context, builder, signature, args, at), vector.as_pointer())
            for at in (0, 2)
        )
        one = builder.insert_element(vector(ir.Undefined), args[4], number(0))
        weights = builder.shuffle_vector(one, one, ir.VectorType(number, lanes)(None))
        whole = isinstance(tree.dtype, numba.types.Integer)
        times, plus = (builder.mul, builder.add) if whole else (builder.fmul, builder.fadd)
        added = times(weights, builder.load(step, align=4))
        builder.store(plus(builder.load(target, align=4), added), target, align=4)

    return numba.void(tree, numba.int64, steps, numba.int64, tree.dtype), build


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start loading array[position] into the cache."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        byte, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, number, number, number])
        address = builder.bitcast(_address(context, builder, signature, args, 0), byte)
        function = builder.module.declare_intrinsic("llvm.prefetch", [byte], kind)
        builder.call(function, [address, number(1), number(3), number(1)])

    return numba.void(array, numba.int64), build


def _address(context: Any, builder: Any, signature: Any, args: Any, at: int) -> Any:
    array = context.make_array(signature.args[at])(context, builder, args[at])
    return builder.gep(array.data, [args[at + 1]])
