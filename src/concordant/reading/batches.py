"""Rows on their way from a source, and where in it each came from."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from concordant.inputs.columns import Array, Column, as_column
from concordant.inputs.errors import InputError, quoted
from concordant.reading.merging import chained, is_text
from concordant.reading.selection import Kind, Role

BATCH_BYTES = 2**24
_FLOAT_DIGITS = 15


@dataclass(frozen=True)
class Origin:
    """The row numbers, as a spreadsheet would show them, of one batch."""

    numbers: range | Array
    file: str | None = None

    def locate(self, position: int) -> str:
        return f"row {self.numbers[position]}" + (f" of {quoted(self.file)}" if self.file else "")


@dataclass(slots=True)
class LabelledColumn(Column):
    """Codes, with the words that an SPSS or Stata file shows for them."""

    value_labels: Mapping[Any, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Batch:
    """An Arrow table with a column for each role of the selection."""

    table: Any
    origins: tuple[Origin, ...] = ()
    from_text: bool = False
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    value_labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    in_percent: Mapping[str, bool] = field(default_factory=dict)
    """For each column that had numbers as text, whether they were percentages."""

    def columns(self) -> dict[str, Column]:
        return {key: self.column(key) for key in self.table.column_names}

    def column(self, key: str) -> Column:
        typed = _extension(self.table.field(key))
        column = as_column(key, self.table.select([key]) if typed else _plain(self.table[key]))
        if key not in self.value_labels:
            return column
        parts = {name: getattr(column, name) for name in Column.__match_args__}
        return LabelledColumn(**parts, value_labels=self.value_labels[key])

    def locator(self) -> Callable[[int], str]:
        origins = self.origins

        def locate(position: int) -> str:
            for origin in origins:
                if position < len(origin.numbers):
                    return origin.locate(position)
                position -= len(origin.numbers)
            return "some row"

        return locate

    def split(self, rows: int) -> Iterator["Batch"]:
        """A batch of one origin, in parts of at most so many rows."""
        (origin,) = self.origins
        for start in range(0, self.table.num_rows, rows):
            part = replace(origin, numbers=origin.numbers[start : start + rows])
            yield replace(self, table=self.table.slice(start, rows), origins=(part,))


def _without_views(kind: Any) -> Any:
    """Polars writes text as views, which few of Arrow's functions take."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type), kind.ordered)
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _in_parts(tables: Iterable[Any]) -> Iterator[Any]:
    """Each table in the fewest equal parts that keep within `BATCH_BYTES`."""
    for table in tables:
        for at, column in enumerate(table.columns):
            if (kind := _without_views(column.type)) != column.type:
                table = table.set_column(at, table.field(at).with_type(kind), column.cast(kind))
        step = table.num_rows // (table.nbytes // BATCH_BYTES + 1) + 1
        yield from (table.slice(start, step) for start in range(0, table.num_rows, step))


def numbered(tables: Iterable[Any], file: str | None = None) -> Iterator[tuple[Any, Origin]]:
    """Consecutive tables, each with its rows counted from 1."""
    start = 1
    for table in tables:
        yield table, Origin(range(start, start + table.num_rows), file)
        start += table.num_rows


def positions(roles: Mapping[str, Role]) -> list[int]:
    """The columns that these placed roles need, in the table's order."""
    return sorted({role.column for role in roles.values()})


def typed_batches(
    tables: Iterable[Any], roles: Mapping[str, Role], file: str | None = None
) -> Iterator[Batch]:
    """Batches from Arrow tables that hold the columns at `positions(roles)`."""
    place = {position: at for at, position in enumerate(positions(roles))}
    order = [place[role.column] for role in roles.values()]
    kinds = {key: role.kind for key, role in roles.items()}
    for table, origin in numbered(_in_parts(tables), file):
        columns = [_compact(table.column(at)) for at in order]
        # The metadata names types that Arrow does not know, such as pandas' periods.
        fields = [
            pa.field(key, column.type, metadata=table.field(at).metadata)
            for key, at, column in zip(roles, order, columns, strict=True)
        ]
        yield Batch(pa.table(columns, schema=pa.schema(fields)), (origin,), kinds=kinds)


def _compact(column: Any) -> Any:
    """Text as codes into its own distinct values."""
    unordered = isinstance(column, pa.DictionaryArray) and not column.type.ordered
    if unordered and is_text(column.type.value_type) and len(column.dictionary) > len(column):
        column = column.dictionary_decode()
    return column.dictionary_encode() if is_text(column.type) else column


def _extension(field: Any) -> dict[bytes, bytes]:
    return {key: value for key, value in (field.metadata or {}).items() if b":extension:" in key}


def joined(batches: Sequence[Batch]) -> Batch:
    first, columns, fields = batches[0], [], []
    from_text = any(batch.from_text for batch in batches)
    for key in first.table.column_names:
        extension = _extension(first.table.field(key))
        if any(_extension(batch.table.field(key)) != extension for batch in batches):
            raise InputError("`{key}` has different types in different files.", key=key)
        parts = [batch.table[key] for batch in batches]
        columns.append(chained(key, parts, first.kinds.get(key), from_text))
        fields.append(pa.field(key, columns[-1].type, metadata=extension))
    return replace(
        batches[-1],
        table=pa.table(columns, schema=pa.schema(fields)),
        origins=tuple(origin for batch in batches for origin in batch.origins),
        from_text=first.from_text,
    )


def _plain(column: Any) -> Any:
    """Decimals as floats, where those keep every digit."""
    if not pa.types.is_decimal(column.type):
        return column
    import pyarrow.compute as pc

    text = column.cast(pa.string())
    digits = pc.utf8_trim(pc.replace_substring_regex(text, r"E.*|\D", ""), "0")
    return (
        column
        if (pc.max(pc.binary_length(digits)).as_py() or 0) > _FLOAT_DIGITS
        else text.cast(pa.float64())
    )
