"""How kernels are compiled.

A kernel takes clean arrays, and neither checks nor raises. Kernels that call each other share a
file, because Numba's cache misses edits in other files. For the same reason, delete the
cached kernels after editing the two intrinsics here.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from concordant.inputs.columns import Array

Function = TypeVar("Function", bound=Callable[..., Any])

unsigned: Any = numba.uint64
"""Indexing with this type spares Numba's test for a negative index."""

AHEAD = 64
"""How many rows ahead a pass that writes at random asks for its target."""


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the result where a folder is writable."""
    try:
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy", cache=True))
    except RuntimeError:
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy"))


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
