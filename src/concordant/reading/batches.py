"""Rows on their way from a source, and where in it each came from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from concordant.inputs.columns import Array, Column, as_column
from concordant.inputs.errors import InputError, quoted

_FLOAT_DIGITS = 15


@dataclass(frozen=True)
class Origin:
    """The row numbers, as a spreadsheet would show them, of one batch."""

    numbers: range | Array
    file: str | None = None

    def locate(self, position: int) -> str:
        return f"row {self.numbers[position]}" + (f" of {quoted(self.file)}" if self.file else "")


@dataclass(frozen=True)
class Batch:
    """An Arrow table with a column for each role of the selection."""

    table: Any
    origins: tuple[Origin, ...] = ()
    from_text: bool = False

    def columns(self) -> dict[str, Column]:
        return {key: as_column(key, _plain(self.table[key])) for key in self.table.column_names}

    def locator(self) -> Callable[[int], str]:
        origins = self.origins

        def locate(position: int) -> str:
            for origin in origins:
                if position < len(origin.numbers):
                    return origin.locate(position)
                position -= len(origin.numbers)
            return "some row"

        return locate


def joined(batches: Sequence[Batch]) -> Batch:
    columns = {
        key: _chained(key, [batch.table[key] for batch in batches], batches[0].from_text)
        for key in batches[0].table.column_names
    }
    origins = tuple(origin for batch in batches for origin in batch.origins)
    return Batch(pa.table(columns), origins, batches[0].from_text)


def _chained(key: str, parts: list[Any], from_text: bool) -> Any:
    held = [part for part in parts if part.null_count < len(part)] or parts[:1]
    kinds = {part.type for part in held}
    kind = held[0].type
    if len(kinds) > 1:
        numeric = [pa.types.is_integer(each) or pa.types.is_floating(each) for each in kinds]
        if any(numeric) and not all(numeric) and not from_text:
            raise InputError(f"`{key}` has different types in different files.")
        whole = all(map(pa.types.is_integer, kinds))
        kind = pa.int64() if whole else pa.float64() if all(numeric) else pa.string()
    try:
        parts = [
            pa.chunked_array([pa.nulls(len(p), kind)]) if p.null_count == len(p) else p.cast(kind)
            for p in parts
        ]
    except pa.ArrowException:
        raise InputError(
            f"`{key}` has values that no one type holds exactly. Give it one type."
        ) from None
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], kind)


def _plain(column: Any) -> Any:
    """Decimals as floats, where those keep every digit."""
    if not pa.types.is_decimal(column.type):
        return column
    text = column.cast(pa.string())
    digits = pc.utf8_trim(pc.replace_substring_regex(text, r"E.*|\D", ""), "0")
    return (
        column
        if (pc.max(pc.binary_length(digits)).as_py() or 0) > _FLOAT_DIGITS
        else text.cast(pa.float64())
    )


def numbered(tables: Iterable[Any], file: str | None = None) -> Iterable[tuple[Any, Origin]]:
    """Consecutive tables, each with its rows counted from 1."""
    start = 1
    for table in tables:
        yield table, Origin(range(start, start + table.num_rows), file)
        start += table.num_rows
