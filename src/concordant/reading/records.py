"""JSON Lines, and JSON that is a list of records."""

import codecs
import glob
import os
from collections.abc import Iterator
from typing import Any

import duckdb

from concordant.reading.batches import Batch, numbered, positions
from concordant.reading.cells import Block, CellReader
from concordant.reading.formats import Source
from concordant.reading.frames import relation_tables
from concordant.reading.headers import MissingColumnError
from concordant.reading.selection import FileOptions, Selection

_EVERY_ROW = 2**31 - 1


def read_json(source: Source, selection: Selection, options: FileOptions) -> Iterator[Batch]:
    options.allow_only("a JSON file")
    if source.head().startswith(codecs.BOM_UTF8):
        source.stream.read(len(codecs.BOM_UTF8))
        source.path = None
    if source.path is not None:
        path = str(source.path.resolve())
    else:
        copy = source.seekable()
        path = f"/dev/fd/{copy.fileno()}" if os.name == "posix" else copy.name
    with duckdb.connect(config={"memory_limit": "256MB", "threads": 1}) as connection:

        def read(**how: Any) -> Any:
            how |= {"compression": "uncompressed", "hive_partitioning": False}
            return connection.read_json(glob.escape(path), **how)

        def keys(rows: int) -> list[str]:
            how = {"maximum_depth": 1, "map_inference_threshold": -1}
            return list(read(sample_size=rows, **how).columns)

        try:
            try:
                names = keys(_EVERY_ROW if selection.all_but is not None else 2000)
                roles = selection.placed(names)
            except MissingColumnError:  # a key need not be in the first rows
                roles = selection.placed(names := keys(_EVERY_ROW))
            wanted = positions(roles)
            # As text, since a column's first values do not tell whether all are integers.
            rows = read(columns={names[at]: "VARCHAR" for at in wanted}, records="true")
            blocks = (
                Block({at: part[names[at]].fill_null("") for at in wanted}, origin)
                for part, origin in numbered(relation_tables(rows, roles), source.name)
            )
            yield from CellReader(roles, None, ",").batches(blocks)
        except duckdb.Error as error:
            raise OSError(error) from None
