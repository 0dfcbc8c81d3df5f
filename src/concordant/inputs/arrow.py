"""Arrow's arrays as columns. This loads late, since NumPy's numbers have no need of Arrow."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from concordant.inputs.columns import Column, from_objects
from concordant.inputs.containers import spacing_of
from concordant.inputs.errors import InputError
from concordant.inputs.spelling import extension_speller


def from_arrow(name: str, array: Any, metadata: dict[bytes, bytes] | None = None) -> Column:
    """`metadata` is the field's, where Arrow leaves an extension type that it does not know."""
    kind, types = array.type, pa.types
    if isinstance(kind, pa.BaseExtensionType):
        stored = pa.chunked_array([chunk.storage for chunk in array.chunks], kind.storage_type)
        details = getattr(kind, "__arrow_ext_serialize__", bytes)()
        return _from_extension(name, stored, kind.extension_name, details)
    if metadata and (extension := metadata.get(b"ARROW:extension:name")):
        details = metadata.get(b"ARROW:extension:metadata", b"")
        return _from_extension(name, array, extension.decode(), details)
    if types.is_nested(kind):
        raise InputError(
            "`{name}` must hold one number or label per row, not {kind}.", name=name, kind=kind
        )
    null = array.is_null().to_numpy() if array.null_count else None
    if types.is_null(kind) or array.null_count == len(array):
        return Column(name, np.zeros(len(array)), null)
    if types.is_decimal(kind) or types.is_time(kind):
        return from_objects(name, array.to_numpy())
    if types.is_floating(kind) or (types.is_temporal(kind) and not types.is_interval(kind)):
        return Column(name, array.to_numpy(), null, zone=getattr(kind, "tz", None))
    if types.is_integer(kind) or types.is_boolean(kind):
        filled = array if null is None else array.fill_null(pa.scalar(False).cast(kind))
        return Column(name, filled.to_numpy(), null)
    encoded = (array if types.is_dictionary(kind) else array.dictionary_encode()).combine_chunks()
    codes = (encoded.indices if null is None else encoded.indices.fill_null(0)).to_numpy()
    if encoded.dictionary.null_count:
        return from_objects(name, np.array(array.to_pylist(), object))
    if isinstance(encoded.type.value_type, pa.BaseExtensionType):
        levels = from_arrow(name, pa.chunked_array(encoded.dictionary))
        if not encoded.type.ordered:
            return replace(levels, values=levels.values[codes], null=null)
        return Column(name, codes, null, levels.labels(levels.values))
    categories = np.fromiter(encoded.dictionary.to_pylist(), object, len(encoded.dictionary))
    column = Column(name, codes, null, categories, bool(encoded.type.ordered))
    if types.is_floating(encoded.type.value_type):
        column.precision = spacing_of(np.finfo(f"f{encoded.type.value_type.byte_width}"))
    return column


def _from_extension(name: str, stored: Any, extension: str, details: bytes) -> Column:
    """Codes in the order of the stored values, which for an interval are its two ends."""
    spell = extension_speller(extension, details)
    if spell is None:
        return from_arrow(name, stored)
    import pyarrow.compute as pc  # slow to load

    null, code = stored.is_null().to_numpy(), np.zeros(len(stored), np.int64)
    for part in stored.flatten():  # a struct's fields, or else the array itself
        rank = pc.rank(part, tiebreaker="dense").to_numpy().astype(np.int64)
        code = code * (len(stored) + 1) + rank
    present = np.flatnonzero(~null)
    _, first, code[present] = np.unique(code[present], return_index=True, return_inverse=True)
    labels = np.fromiter(map(spell, stored.take(present[first]).to_pylist()), object, first.size)
    if not labels.size:
        return Column(name, np.zeros(null.size), null)
    return Column(name, code * ~null, null, labels, ordered=extension != "arrow.uuid")
