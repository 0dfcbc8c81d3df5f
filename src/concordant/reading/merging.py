"""The parts of a column, from several files or row groups, as one."""

from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

import pyarrow as pa

from concordant.inputs.errors import InputError, listed
from concordant.reading.selection import Kind


def is_coded(column: Any) -> bool:
    return bool(pa.types.is_dictionary(column.type))


def is_text(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def is_numeric(kind: Any) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def chained(key: str, parts: list[Any], kind: Kind | None, from_text: bool = False) -> Any:
    """The parts of a column, in one type that holds them all."""
    held = [part for part in parts if part.null_count < len(part)] or parts[:1]
    chunks = [chunk for part in parts for chunk in part.chunks]
    types = [part.type for part in held]
    if all(is_coded(part) and part.type.ordered for part in held):
        levels = _merged_levels([chunk for chunk in chunks if is_coded(chunk)])
        if levels is not None:
            return pa.chunked_array([_recoded(chunk, levels) for chunk in chunks])
        if kind in ("number", "amount"):
            orders = dict.fromkeys(listed(c.dictionary.to_pylist()) for c in chunks if is_coded(c))
            raise InputError(
                "The parts of `{key}` do not settle one order of its levels: {orders}. Give "
                "every part the same categories.",
                key=key,
                orders="; ".join(list(orders)[:3]),
            )
    common = types[0]
    if any(each != common for each in types) or getattr(common, "ordered", False):
        common = _common_type(key, types, from_text)
    # Whole numbers that were read as floats may meet some that are too long for floats.
    for each in [common, pa.int64()] if common == pa.float64() else [common]:
        with suppress(pa.ArrowException):
            return pa.chunked_array([_cast(chunk, each) for chunk in chunks], each)
    raise InputError(
        "`{key}` has values that no one type holds exactly. Give it one type.", key=key
    )


def _common_type(key: str, types: list[Any], from_text: bool) -> Any:
    types = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in types]
    if all(map(is_text, types)) or (from_text and not all(map(is_numeric, types))):
        return pa.dictionary(pa.int32(), pa.string())
    try:  # such as integers and floats, or times in two units
        schemas = [pa.schema({key: kind}) for kind in types]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        raise InputError("`{key}` has different types in different files.", key=key) from None


def _cast(chunk: Any, kind: Any) -> Any:
    if chunk.type == kind:
        return chunk
    if chunk.null_count == len(chunk):
        return pa.nulls(len(chunk), kind)
    if pa.types.is_dictionary(kind) and not is_coded(chunk):
        chunk = chunk.cast(kind.value_type).dictionary_encode()
    return chunk.cast(kind)


def _merged_levels(chunks: list[Any]) -> Any:
    """The one order that agrees with each chunk's own. None if there are none or several."""
    first = chunks[0].dictionary if chunks else None
    if all(chunk.dictionary.equals(first) for chunk in chunks):
        return first
    order: TopologicalSorter[Any] = TopologicalSorter()
    steps: set[tuple[Any, Any]] = set()
    for chunk in chunks:
        levels = chunk.dictionary.to_pylist()
        steps.update(pairwise(levels))
        for at, level in enumerate(levels):
            order.add(level, *levels[max(at - 1, 0) : at])
    try:
        merged = list(order.static_order())
    except (CycleError, TypeError):
        return None
    return pa.array(merged) if steps.issuperset(pairwise(merged)) else None


def _recoded(chunk: Any, levels: Any) -> Any:
    if chunk.null_count == len(chunk):
        codes = pa.nulls(len(chunk), pa.int32())
    elif chunk.dictionary.equals(levels):
        codes = chunk.indices.cast(pa.int32())
    else:
        code = {level: at for at, level in enumerate(levels.to_pylist())}
        codes = pa.array([code[level] for level in chunk.dictionary.to_pylist()], pa.int32())
        codes = codes.take(chunk.indices)
    return pa.DictionaryArray.from_arrays(codes, levels, ordered=True)
