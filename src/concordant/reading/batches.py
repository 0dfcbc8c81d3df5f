"""Rows on their way from a source, and where in it each came from."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from concordant.inputs.columns import Array, Column, as_column
from concordant.inputs.errors import quoted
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

    def columns(self) -> dict[str, Column]:
        return {key: self.column(key) for key in self.table.column_names}

    def column(self, key: str) -> Column:
        column = as_column(key, _plain(self.table[key]))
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

    def split(self, most_rows: int) -> Iterator["Batch"]:
        """A batch of one origin, in parts of at most so many rows and about `BATCH_BYTES`."""
        (origin,), step = self.origins, min(most_rows, _rows_that_fit(self.table))
        for start in range(0, self.table.num_rows, step):
            part = replace(origin, numbers=origin.numbers[start : start + step])
            yield replace(self, table=self.table.slice(start, step), origins=(part,))


def _rows_that_fit(table: Any) -> int:
    """Rows in each of the fewest equal parts that keep within `BATCH_BYTES`."""
    parts = table.nbytes // BATCH_BYTES + 1
    return int(table.num_rows // parts + 1)


def _in_parts(tables: Iterable[Any]) -> Iterator[Any]:
    for table in tables:
        step = _rows_that_fit(table)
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
    order = {position: at for at, position in enumerate(positions(roles))}
    kinds = {key: role.kind for key, role in roles.items()}
    for table, origin in numbered(_in_parts(tables), file):
        columns = {
            key: _compact(table.column(order[at]), table.field(order[at]).metadata or {})
            for key, (at, _) in roles.items()
        }
        yield Batch(pa.table(columns), (origin,), kinds=kinds)


def _compact(column: Any, metadata: Mapping[bytes, bytes]) -> Any:
    """Text as codes into its own distinct values, and pandas' types under their names."""
    if metadata.get(b"ARROW:extension:name") in (b"pandas.period", b"pandas.interval"):
        return _PandasType(column.type, metadata[b"ARROW:extension:metadata"]).wrap_array(column)
    unordered = isinstance(column, pa.DictionaryArray) and not column.type.ordered
    if unordered and is_text(column.type.value_type) and len(column.dictionary) > len(column):
        column = column.dictionary_decode()
    return column.dictionary_encode() if is_text(column.type) else column


class _PandasType(pa.ExtensionType):  # type: ignore[misc]
    """A period or an interval, which Arrow knows by name only once pandas has told it."""

    def __init__(self, storage: Any, details: bytes) -> None:
        self._details = details
        super().__init__(storage, "pandas.period" if b"freq" in details else "pandas.interval")

    def __arrow_ext_serialize__(self) -> bytes:
        return self._details

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and self._details == getattr(other, "_details", None)

    def __ne__(self, other: object) -> bool:
        return not self == other

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: Any, details: bytes) -> Any:
        return cls(storage, details)


def joined(batches: Sequence[Batch]) -> Batch:
    first = batches[0]
    from_text = any(batch.from_text for batch in batches)
    columns = {
        key: chained(key, [batch.table[key] for batch in batches], first.kinds.get(key), from_text)
        for key in first.table.column_names
    }
    origins = tuple(origin for batch in batches for origin in batch.origins)
    return replace(
        first, table=pa.table(columns), origins=origins, value_labels=batches[-1].value_labels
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
