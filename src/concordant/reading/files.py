"""Paths and globs, read by whichever library suits the extension."""

import csv
import glob
import os
import shutil
import sys
import tempfile
from collections.abc import Generator, Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa

from concordant.inputs.errors import InputError, listed, quoted
from concordant.reading.batches import Batch, Origin, numbered
from concordant.reading.cells import text_batches, without_empty_rows
from concordant.reading.headers import MissingColumnError, column_positions, find_header
from concordant.reading.selection import FileOptions, Selection

BATCH_ROWS = 2**19
_BATCH_CELLS = 2**21
_STATS_READERS = {
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}


def expand(patterns: Sequence[str | os.PathLike[str]]) -> list[Path]:
    """The files meant. A name that exists is never taken for a glob."""
    paths: list[Path] = []
    for pattern in map(os.path.expanduser, patterns):
        if os.path.isdir(pattern):
            pattern = os.path.join(glob.escape(pattern), "**", "*.parquet")
        if pattern == "-" or os.path.exists(pattern):
            found = [pattern]
        else:
            found = sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)))
        if not found:
            raise InputError("There is no file {pattern}.", pattern=repr(pattern))
        paths += map(Path, found)
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("One file is named twice, which would count its rows twice.")
    return paths


def read_files(
    paths: Sequence[Path], selection: Selection, options: FileOptions
) -> Generator[Batch, None, None]:
    for path in paths:
        name = path.name if len(paths) > 1 else None
        try:
            yield from _read(path, selection, options, name)
        except MissingColumnError as error:
            raise (
                MissingColumnError("{value}: {error}", value=quoted(name), error=error)
                if name
                else error
            ) from None
        except (OSError, UnicodeError, csv.Error, pa.ArrowException) as error:
            raise unreadable(path, error) from None


def unreadable(path: Path, error: Exception) -> InputError:
    return InputError(
        "{value} cannot be read: {detail:.300}",
        value=quoted(path.name),
        detail=repr(str(error).partition(chr(10))[0]),
    )


def batch_rows(selection: Selection) -> int:
    return min(BATCH_ROWS, _BATCH_CELLS // len(selection.roles))


def typed_batches(
    tables: Iterable[Any], selection: Selection, name: str | None = None
) -> Iterator[Batch]:
    """Batches from Arrow tables that hold `selection.columns`, in that order."""
    order = [selection.columns.index(role.column) for role in selection.roles.values()]
    for table, origin in numbered(tables, name):
        yield Batch(pa.table([table.column(at) for at in order], list(selection.roles)), (origin,))


def _read(
    path: Path, selection: Selection, options: FileOptions, name: str | None
) -> Iterator[Batch]:
    if str(path) == "-" or not path.is_file():  # a pipe can be read only once
        with tempfile.TemporaryDirectory(prefix="concordant-") as folder:
            copy = Path(folder, "input" + "".join(path.suffixes))
            with (
                copy.open("wb") as target,
                open(sys.stdin.fileno() if str(path) == "-" else path, "rb") as pipe,
            ):
                shutil.copyfileobj(pipe, target)
            yield from _read(copy, selection, options, name)
        return
    with path.open("rb") as file:
        compression = "gzip" if file.read(2) == b"\x1f\x8b" else None
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".parquet", ".pq"):
        options.allow_only("a Parquet file")
        yield from _read_parquet(path, selection, name)
    elif suffix in (".jsonl", ".ndjson"):
        options.allow_only("a JSON Lines file")
        yield from _read_json_lines(path, compression, selection, name)
    elif suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        options.allow_only("a workbook", "sheet", "decimal")
        yield from _read_workbook(path, selection, options, name)
    elif suffix in _STATS_READERS:
        options.allow_only("an SPSS, Stata or SAS file")
        yield from _read_stats(path, _STATS_READERS[suffix], selection, name)
    else:
        from concordant.reading.delimited import read_delimited

        options.allow_only("a text file", "separator", "decimal", "encoding")
        yield from read_delimited(path, compression, selection, options, name)


def _read_parquet(path: Path, selection: Selection, name: str | None) -> Iterator[Batch]:
    import pyarrow.parquet as pq

    with pq.ParquetFile(pa.OSFile(str(path)), pre_buffer=False, buffer_size=2**20) as file:
        names = file.schema_arrow.names
        wanted = [names[position] for position in column_positions(names, selection.columns)]
        parts = file.iter_batches(batch_rows(selection), columns=list(dict.fromkeys(wanted)))
        yield from typed_batches((part.select(wanted) for part in parts), selection, name)


def _read_json_lines(
    path: Path, compression: str | None, selection: Selection, name: str | None
) -> Iterator[Batch]:
    import duckdb

    with duckdb.connect(config={"memory_limit": "256MB", "threads": 1}) as connection:
        how: dict[str, Any] = {
            "format": "newline_delimited",
            "compression": compression or "uncompressed",
        }
        literal = glob.escape(str(path.resolve()))
        try:
            names = connection.read_json(
                literal, maximum_depth=1, map_inference_threshold=-1, **how
            ).columns
            wanted = [names[position] for position in column_positions(names, selection.columns)]
            # As text, since a column's first values do not tell whether all are integers.
            rows = connection.read_json(literal, columns=dict.fromkeys(wanted, "VARCHAR"), **how)
            blocks = (
                ([part.column(key).fill_null("NA").cast(pa.binary()) for key in wanted], origin)
                for part, origin in numbered(pa.RecordBatchReader.from_stream(rows), name)
            )
            positions = {column: position for position, column in enumerate(selection.columns)}
            yield from text_batches(blocks, positions, selection.roles, None)
        except duckdb.Error as error:
            raise unreadable(path, error) from None


def _read_workbook(
    path: Path, selection: Selection, options: FileOptions, name: str | None
) -> Iterator[Batch]:
    from python_calamine import CalamineError, CalamineWorkbook

    found, problems = {}, []
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        for sheet in _chosen_sheets(book.sheet_names, options.sheet):
            grid = book.get_sheet_by_name(sheet, load_merged_cells=False)
            rows = grid.to_python(skip_empty_area=False)
            texts = (list(map(_cell_text, row)) for row in rows)
            try:
                found[sheet] = rows, *find_header(texts, selection.columns)
            except MissingColumnError as error:
                problems.append(f"Sheet {quoted(sheet)}: {error}")
    except CalamineError as error:
        raise unreadable(path, error) from None
    if not found:
        raise MissingColumnError("{problems}", problems=" ".join(problems[:3]))
    if len(found) > 1:
        raise InputError(
            "The sheets {values} all hold these columns. Pick one with `sheet`.",
            values=listed(found),
        )
    rows, header, positions = next(iter(found.values()))
    cells = [
        pa.array([_cell_text(cell, options.decimal) for cell in column], pa.binary())
        for column in zip(*rows[header + 1 :], strict=True)
    ]
    if cells:
        block = without_empty_rows(cells, Origin(range(header + 2, len(rows) + 1), name))
        places = dict(zip(selection.columns, positions, strict=True))
        yield from text_batches([block], places, selection.roles, options.decimal)


def _chosen_sheets(names: list[str], sheet: str | int | None) -> list[str]:
    if sheet is None:
        return names
    chosen = [name for name in names if name.casefold() == str(sheet).casefold()]
    if not chosen and str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return [names[int(sheet) - 1]]
    if not chosen:
        raise InputError(
            "`sheet` {value} is not in the workbook, which has {values}.",
            value=quoted(sheet),
            values=listed(names),
        )
    return chosen


def _cell_text(cell: Any, decimal: str | None = None) -> str:
    """A true number is spelled with the stated mark, so that it is not read as thousands."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal or ".")
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def _read_stats(path: Path, kind: str, selection: Selection, name: str | None) -> Iterator[Batch]:
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            "SPSS, Stata and SAS files need the extra stats-files, or: pip install pyreadstat"
        ) from None
    read = getattr(pyreadstat, f"read_{kind}")
    try:
        names = read(str(path), metadataonly=True, output_format="dict")[1].column_names
        wanted = [names[position] for position in column_positions(names, selection.columns)]
        data, _ = read(str(path), usecols=wanted, output_format="dict")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise unreadable(path, error) from None
    # These formats write a missing text value as an empty one.
    columns = [
        pa.array([None if cell == "" else cell for cell in data[key]], from_pandas=True)
        for key in wanted
    ]
    yield from typed_batches([pa.table(columns, wanted)], selection, name)
