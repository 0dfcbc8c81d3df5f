"""One outcome and every numeric column of a file, for screening."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from concordant.inputs.columns import Array, Column
from concordant.inputs.errors import InputError, listed, quoted
from concordant.reading.batches import Batch, joined
from concordant.reading.cells import Block, CellReader
from concordant.reading.files import read_files
from concordant.reading.merging import is_coded, is_numeric, is_text
from concordant.reading.numbers import are_exact
from concordant.reading.selection import FileOptions, Role, Selection, other_key
from concordant.reading.typed import named_codes

_PREFIX = other_key("")


@dataclass(frozen=True)
class NumericTable:
    outcome: Column
    names: list[str]
    scores: Array
    """A column for each name, each contiguous, with NaN for a missing value."""
    left_out: list[str]
    """The columns that hold something other than numbers, or nothing."""
    locate: Callable[[int], str]


def read_numeric(
    paths: Sequence[Path],
    outcome: str,
    exclude: Sequence[str] = (),
    options: FileOptions | None = None,
) -> NumericTable:
    """Read the outcome and all numeric columns but `exclude`. `paths` is what `expand` gave.

    A column of which at least half the cells are numbers is numeric, and its other cells are
    errors. Columns without a name, and pandas' unnamed index, are row names and are not read.
    """
    selection = Selection({"outcome": Role(outcome, "label")}, tuple(exclude))
    try:
        batches = list(read_files(paths, selection, options or FileOptions()))
        if not batches:
            raise InputError("There are no rows to rank: the table is empty.")
        return _gathered(batches)
    except InputError as error:
        raise error.reworded(_Terms(outcome=f"column {quoted(outcome)}")) from None


def _gathered(batches: list[Batch]) -> NumericTable:
    keys = _other_keys(batches[0])
    for batch in batches:
        if odd := sorted(key.removeprefix(_PREFIX) for key in {*keys} ^ {*_other_keys(batch)}):
            raise InputError("Only some of the files have {values}.", values=listed(odd))
    numeric = {key: parts for key in keys if (parts := _numbers(key, batches))}
    single = all(part.type == pa.float32() for parts in numeric.values() for part in parts)
    rows = sum(batch.table.num_rows for batch in batches)
    scores = np.empty((rows, len(numeric)), np.float32 if single else np.float64, order="F")
    for column, parts in zip(scores.T, numeric.values(), strict=True):
        np.concatenate([part.to_numpy(zero_copy_only=False) for part in parts], out=column)
    labels = joined([replace(batch, table=batch.table.select(["outcome"])) for batch in batches])
    if words := labels.value_labels.get("outcome"):
        named = named_codes(labels.table["outcome"], words)
        labels = replace(labels, table=pa.table({"outcome": named}))
    return NumericTable(
        labels.column("outcome"),
        [key.removeprefix(_PREFIX) for key in numeric],
        scores,
        [key.removeprefix(_PREFIX) for key in keys if key not in numeric],
        labels.locator(),
    )


def _other_keys(batch: Batch) -> list[str]:
    return [key for key in batch.kinds if key != "outcome" and "__index_level_" not in key]


def _numbers(key: str, batches: list[Batch]) -> list[Any]:
    """A column's parts as floats, or none if it is not numeric."""
    parts, words = [], []
    reader = CellReader({key: Role(0, "other")}, None, ",")
    for batch in batches:
        part = batch.table[key]
        if is_coded(part) and is_text(part.type.value_type) and not batch.from_text:
            cells = part.cast(pa.string()).fill_null("").combine_chunks()
            part = reader.read(key, Block({0: cells}, batch.origins[0]))
        if part.null_count == len(part):
            parts.append(pa.nulls(len(part), pa.float32()))
        elif (floats := _as_floats(key, part)) is not None:
            parts.append(floats)
        else:
            row = part.is_valid().to_numpy(zero_copy_only=False).argmax()
            words.append(f"{quoted(part[row].as_py())} at {batch.locator()(row)}")
    reader.finish()
    if all(part.null_count == len(part) for part in parts):
        return []
    if words:
        raise InputError("`{key}` has {cell}, which is not a number.", key=key, cell=words[0])
    return parts


def _as_floats(key: str, part: Any) -> Any:
    kind = part.type
    if pa.types.is_floating(kind):
        return part
    if not (is_numeric(kind) or pa.types.is_boolean(kind) or pa.types.is_decimal(kind)):
        return None
    if not are_exact(floats := part.cast(pa.float64(), safe=False)):
        raise InputError("`{key}` has integers too long to rank as floats. Exclude it.", key=key)
    return floats


class _Terms(dict[str, str]):
    """What messages call the columns, whose names are not known beforehand."""

    def __contains__(self, key: object) -> bool:
        return key == "outcome" or str(key).startswith(_PREFIX)

    def __missing__(self, key: str) -> str:
        return f"column {quoted(key.removeprefix(_PREFIX))}"
