"""Tables that are already objects: in memory, or a query that streams."""

from collections.abc import Generator, Iterator, Mapping
from typing import Any

import narwhals as nw
import pyarrow as pa

from concordant.inputs.columns import Column, as_column
from concordant.inputs.errors import InputError
from concordant.reading.batches import BATCH_BYTES, Batch, positions, typed_batches
from concordant.reading.merging import chained, is_coded
from concordant.reading.selection import Role, Selection

_NAME_BYTES = 256


def is_query(data: Any) -> bool:
    return bool(
        nw.dependencies.is_duckdb_relation(data) or nw.dependencies.is_polars_lazyframe(data)
    )


def is_spark(data: Any) -> bool:
    return hasattr(type(data), "mapInArrow")


def frame_columns(data: Any, selection: Selection) -> dict[str, Column]:
    """A column for each role, from a dict or any table that Narwhals knows."""
    if isinstance(data, Mapping):
        names, get = list(data), data.__getitem__
    else:
        try:
            frame = nw.from_native(
                pa.table(data) if isinstance(data, pa.RecordBatch) else data, eager_only=True
            )
        except nw.exceptions.DuplicateError as error:
            raise InputError("`data` has duplicate column names. {error}", error=error) from None
        except TypeError:
            raise InputError(
                "`data` must be a path, a pandas, Polars or Arrow table, a DuckDB relation or a "
                f"Spark DataFrame, not a {type(data).__name__}."
            ) from None
        names, get = frame.columns, lambda name: frame.get_column(name).to_native()
    columns = {}
    for key, (at, kind) in selection.placed(names).items():
        column = get(names[at])
        if isinstance(column, pa.ChunkedArray) and is_coded(column) and column.num_chunks > 1:
            column = chained(key, [column], kind)
        columns[key] = as_column(key, column)
    return columns


def query_batches(query: Any, selection: Selection) -> Generator[Batch, None, None]:
    """Run the query once. Columns are picked by position, so no name is ever parsed."""
    if nw.dependencies.is_duckdb_relation(query):
        roles = selection.placed(query.columns)
        chosen = query.project(", ".join(f"#{at + 1} AS c{at}" for at in positions(roles)))
        tables = relation_tables(chosen, roles)
    else:
        polars = nw.dependencies.get_polars()
        roles = selection.placed(query.collect_schema().names())
        chosen = query.select(polars.nth(at).alias(f"c{at}") for at in positions(roles))
        tables = (part.to_arrow() for part in chosen.collect_batches(chunk_size=_rows(roles)))
    yield from typed_batches(tables, roles)


def relation_tables(relation: Any, roles: Mapping[str, Role]) -> Iterator[Any]:
    read = getattr(relation, "to_arrow_reader", None) or relation.fetch_arrow_reader  # DuckDB 1.4
    yield from read(_rows(roles))


def _rows(roles: Mapping[str, Role]) -> int:
    """A query cannot say beforehand how long its names are, so they are taken to be long."""
    row_bytes = sum(_NAME_BYTES if kind == "name" else 16 for _, kind in roles.values())
    return max(1, BATCH_BYTES // row_bytes)
