"""Users and clusters as two integers that every batch agrees on, with no list of them kept."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from concordant.inputs.columns import Array, Column
from concordant.pairs.sorting.fingerprints import FINGERPRINT, fingerprints
from concordant.pairs.sorting.groups import group_codes
from concordant.reading.batches import Batch
from concordant.reading.merging import is_coded, is_text


def identifier_column(batch: Batch, key: str) -> Column:
    """Names become their fingerprints at once, since as Python's strings they would take much."""
    cells: Any = batch.table[key]
    if not is_text(cells.type.value_type if is_coded(cells) else cells.type):
        return batch.column(key)
    coded = (cells if is_coded(cells) else cells.dictionary_encode()).combine_chunks()
    if coded.dictionary.null_count or not len(coded.dictionary):
        return batch.column(key)
    missing = np.asarray(coded.is_null()) if coded.null_count else None
    codes = np.asarray(coded.indices if missing is None else coded.indices.fill_null(0))
    return Column(key, codes, missing, fingerprints(coded.dictionary.cast(pa.large_string())))


def identify(column: Column) -> tuple[Array, Array]:
    """A number stands for itself, and any other label for the fingerprint of its text."""
    values = column.values
    if column.categories is not None:
        prints = column.categories
        if prints.dtype != FINGERPRINT:
            values, labels = group_codes(replace(column, ordered=True))
            prints = fingerprints(pa.array(map(str, labels), pa.large_string()))
        return prints["head"].take(values), prints["tail"].take(values)
    if values.dtype.kind == "f":  # whole numbers come as floats from a file that lacks some
        values = values.astype(np.float64)
        whole = (values == np.floor(values)) & (np.abs(values) < 2.0**63)
        head = np.where(whole, np.where(whole, values, 0).astype(np.int64), values.view(np.int64))
        return head, (~whole).astype(np.int64)
    if values.dtype.kind in "mM":  # files may differ in unit
        seconds = values.astype(f"{values.dtype.kind}8[s]")
        return seconds.view(np.int64), (values - seconds).astype("m8[ns]").view(np.int64)
    return values.astype(np.int64, copy=False), np.zeros(values.size, np.int64)
