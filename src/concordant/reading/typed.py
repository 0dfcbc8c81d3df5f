"""Formats whose columns have types: Parquet, Arrow, SPSS, Stata and SAS."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from typing import Any

import pyarrow as pa

from concordant.inputs.columns import as_column
from concordant.inputs.errors import InputError
from concordant.reading.batches import BATCH_BYTES, Batch, positions, typed_batches
from concordant.reading.formats import Source
from concordant.reading.merging import is_coded, is_text
from concordant.reading.selection import FileOptions, Selection

_FEWEST_ROWS = 2**10
_OPEN_COLUMNS = 24


def read_parquet(source: Source, selection: Selection, options: FileOptions) -> Iterator[Batch]:
    import pyarrow.parquet as pq

    options.allow_only("a Parquet file")
    file = source.for_arrow()
    whole = pq.ParquetFile(file)
    schema, metadata = whole.schema_arrow, whole.metadata
    roles = selection.placed(schema.names)
    fields = [schema.field(at) for at in positions(roles)]
    wanted = [field.name for field in fields]
    text = [field.name for field in fields if is_text(field.type)]
    reader = pq.ParquetFile(
        file,
        metadata=metadata,
        read_dictionary=text,
        pre_buffer=False,
        buffer_size=max(2**14, 2**21 // len(wanted)),
    )
    # Text that repeats is held once. Text that does not takes about what it takes on disk.
    row_bytes = 8 * len(wanted) + _text_bytes(metadata, set(text))
    rows = max(_FEWEST_ROWS, BATCH_BYTES // row_bytes)
    few_open = selection.all_but is None and len(wanted) > _OPEN_COLUMNS
    parts = (
        _few_columns_at_a_time(reader, wanted, rows)
        if few_open and metadata.num_rows > 4 * rows
        else reader.iter_batches(rows, columns=wanted)
    )
    yield from typed_batches((part.select(wanted) for part in parts), roles, source.name)


def _few_columns_at_a_time(reader: Any, names: list[str], rows: int) -> Iterator[Any]:
    """Each open column takes megabytes, so sets of them go in turn to files without a name."""
    sets = [names[start : start + _OPEN_COLUMNS] for start in range(0, len(names), _OPEN_COLUMNS)]
    for group in range(reader.num_row_groups):
        if not reader.metadata.row_group(group).num_rows:
            continue
        with ExitStack() as files:
            streams = []
            for some in sets:
                file = files.enter_context(tempfile.TemporaryFile())
                parts = reader.iter_batches(rows, [group], some, use_threads=False)
                first = next(parts).select(some)
                with pa.ipc.new_stream(file, first.schema) as writer:
                    for part in chain([first], parts):
                        writer.write_batch(part.select(some))
                file.seek(0)
                streams.append(pa.ipc.open_stream(file))
            yield from _side_by_side(streams)


def _side_by_side(streams: list[Any]) -> Iterator[Any]:
    """Batches with the columns of all the streams, whose own batches need not line up."""
    schema = pa.schema([field for stream in streams for field in stream.schema])
    held: list[Any] = [None] * len(streams)
    while all(held := [part or next(it, None) for part, it in zip(held, streams, strict=True)]):
        rows = min(map(len, held))
        yield pa.record_batch([c for part in held for c in part[:rows].columns], schema=schema)
        held = [part[rows:] for part in held]


def _text_bytes(metadata: Any, names: set[str]) -> int:
    """What these columns take for each row, in the row group where that is most."""
    columns = [at for at in range(metadata.num_columns) if metadata.schema.column(at).path in names]
    groups = map(metadata.row_group, range(metadata.num_row_groups if columns else 0))
    sizes = (
        sum(group.column(at).total_uncompressed_size for at in columns) // max(group.num_rows, 1)
        for group in groups
    )
    return max(sizes, default=0)


def read_arrow(source: Source, selection: Selection, options: FileOptions) -> Iterator[Batch]:
    options.allow_only("an Arrow file")
    streamed = source.head().startswith(b"\xff")
    open_as, file = pa.ipc.open_stream if streamed else pa.ipc.open_file, source.for_arrow()
    try:
        names = open_as(file).schema.names
    except TypeError as error:  # pandas, once imported, fails on its own categories of intervals
        raise OSError(error) from None
    roles = selection.placed(names)
    file.seek(0)
    reader = open_as(file, options=pa.ipc.IpcReadOptions(included_fields=positions(roles)))
    parts = reader if streamed else map(reader.get_batch, range(reader.num_record_batches))
    yield from typed_batches(map(_with_named_levels, parts), roles, source.name)


def _with_named_levels(part: Any) -> Any:
    """Categories of a pandas type, such as the bands of `pd.cut`, as their names."""
    for at, (field, column) in enumerate(zip(part.schema, part.columns, strict=True)):
        if is_coded(column) and b"ARROW:extension:name" in (field.metadata or {}):
            schema = pa.schema([field.with_type(column.dictionary.type)])
            levels = as_column(field.name, pa.table([column.dictionary], schema=schema))
            names = pa.array(map(str, levels.labels(levels.values)), pa.string())
            named = pa.DictionaryArray.from_arrays(
                column.indices, names, ordered=field.type.ordered
            )
            part = part.set_column(at, field.name, named)
    return part


def read_stats(source: Source, selection: Selection, options: FileOptions) -> Iterator[Batch]:
    options.allow_only("an SPSS, Stata or SAS file")
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            "SPSS, Stata and SAS files need the extra stats-files, or: pip install pyreadstat"
        ) from None
    read, file = getattr(pyreadstat, f"read_{source.format}"), source.seekable()
    try:
        names = read(file, metadataonly=True, output_format="dict")[1].column_names
        roles = selection.placed(names)
        wanted = [names[at] for at in positions(roles)]
        file.seek(0)
        data, metadata = read(file, usecols=wanted, output_format="dict")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise OSError(error) from None
    # These formats write a missing text value as an empty one.
    columns = [
        pa.array([None if cell == "" else cell for cell in data[name]], from_pandas=True)
        for name in wanted
    ]
    value_labels = {}
    for key, role in roles.items():
        words = metadata.variable_value_labels.get(names[role.column])
        if words and role.kind in ("label", "name"):
            value_labels[key] = {code: str(word).strip() for code, word in words.items()}
    for batch in typed_batches([pa.table(columns, wanted)], roles, source.name):
        table = batch.table
        for at, (key, role) in enumerate(roles.items()):
            if role.kind == "name" and key in value_labels:
                table = table.set_column(at, key, named_codes(table[key], value_labels[key]))
        yield replace(batch, table=table, value_labels=value_labels)


def named_codes(codes: Any, words: Mapping[Any, str]) -> Any:
    """Codes as their value labels, in the order of the codes. No two codes get one name."""
    cells = codes.to_pylist()
    held = sorted(set(cells) - {None})
    plain = {code: str(code).removesuffix(".0") for code in held}
    uses = Counter((plain | dict(words)).values())
    names = [words.get(code, plain[code]) for code in held]
    names = [
        name if uses[name] == 1 else f"{name} ({plain[code]})"
        for code, name in zip(held, names, strict=True)
    ]
    place = {code: at for at, code in enumerate(held)}
    indices = pa.array(list(map(place.get, cells)), pa.int32())
    return pa.DictionaryArray.from_arrays(indices, pa.array(names, pa.string()), ordered=True)
