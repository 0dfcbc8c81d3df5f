"""Tables that are already objects: in memory, or a query that streams."""

from collections.abc import Generator, Mapping
from typing import Any

import narwhals as nw
import pyarrow as pa

from concordant.inputs.columns import Column, as_column
from concordant.inputs.errors import InputError
from concordant.reading.batches import Batch
from concordant.reading.files import batch_rows, typed_batches
from concordant.reading.headers import column_positions
from concordant.reading.selection import Selection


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
    positions = column_positions(names, [role.column for role in selection.roles.values()])
    return {
        key: as_column(key, get(names[at]))
        for key, at in zip(selection.roles, positions, strict=True)
    }


def query_batches(query: Any, selection: Selection) -> Generator[Batch, None, None]:
    """Run the query once. Columns are picked by position, so no name is ever parsed."""
    if nw.dependencies.is_duckdb_relation(query):
        positions = column_positions(query.columns, selection.columns)
        chosen = query.project(", ".join(f"#{at + 1} AS c{n}" for n, at in enumerate(positions)))
        tables = iter(pa.RecordBatchReader.from_stream(chosen))
    else:
        polars = nw.dependencies.get_polars()
        positions = column_positions(query.collect_schema().names(), selection.columns)
        chosen = query.select(polars.nth(at).alias(f"c{n}") for n, at in enumerate(positions))
        tables = (
            part.to_arrow() for part in chosen.collect_batches(chunk_size=batch_rows(selection))
        )
    yield from typed_batches(tables, selection)
