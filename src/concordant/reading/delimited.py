"""CSV and its kin. Libraries find the encoding and the separator, and do the parsing."""

import codecs
import csv
import io
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from concordant.inputs.errors import InputError, quoted
from concordant.limits import HEADER_ROWS
from concordant.pairs.runtime.threads import one_ahead
from concordant.reading.batches import Batch, Origin
from concordant.reading.cells import raw_bytes, text_batches, without_empty_rows
from concordant.reading.headers import find_header
from concordant.reading.selection import FileOptions, Selection

_HEAD_BYTES = 2**22
_BLOCK_BYTES = 2**21
_SAMPLE_ROWS = 50


def read_delimited(
    path: Path,
    compression: str | None,
    selection: Selection,
    options: FileOptions,
    name: str | None,
) -> Iterator[Batch]:
    if options.separator is not None and (
        len(options.separator.encode()) != 1 or options.separator in '"\r\n'
    ):
        raise InputError(
            "`separator` must be one character, not {value}.", value=quoted(options.separator)
        )
    with pa.input_stream(str(path), compression) as stream:
        encoding, text = _decode(stream.read(_HEAD_BYTES), options.encoding)
    lines = list(islice(io.StringIO(text, newline=""), HEADER_ROWS + _SAMPLE_ROWS))
    records: list[tuple[Any, list[str]]] = []

    def rows() -> Iterator[list[str]]:
        for start, line in enumerate(lines):
            separator = options.separator or _separator(line, selection.columns)
            reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
            records.append((reader, next(reader, [])))
            yield records[-1][1]

    start, found = find_header(rows(), selection.columns)
    reader, header = records[start]
    separator, skipped = reader.dialect.delimiter, start + reader.line_num
    sample = [row for row in islice(reader, _SAMPLE_ROWS) if any(map(str.strip, row))]
    shift, width = _layout(header, sample, separator, next(filter(str.strip, lines[skipped:]), ""))
    if not sample and len(lines) < HEADER_ROWS + _SAMPLE_ROWS:
        return
    positions = {
        column: position + shift for column, position in zip(selection.columns, found, strict=True)
    }
    with (
        pa.input_stream(str(path), compression) as stream,
        closing(one_ahead(_blocks(stream, encoding, separator, skipped, width, name))) as blocks,
    ):
        yield from text_batches(
            blocks, positions, selection.roles, options.decimal, separator == ";"
        )


def _decode(head: bytes, stated: str | None) -> tuple[str, str]:
    if len(head) == _HEAD_BYTES:  # end on a line, at an even byte for UTF-16's sake
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1 & ~1]
    try:
        known = ["utf_8", "utf_16", "cp1252"] if stated is None else [codecs.lookup(stated).name]
    except LookupError:
        raise InputError(
            "`encoding` {value} is not a known encoding.", value=quoted(stated)
        ) from None
    match = charset_normalizer.from_bytes(head, cp_isolation=known, threshold=10).best()
    if match is None:
        raise InputError(f"The file is not text in {' or '.join(known)}. Name its `encoding`.")
    return match.encoding, str(match)


def _separator(line: str, wanted: Sequence[Any]) -> str:
    """DuckDB's verdict on one line. Marks inside the wanted names must not sway it."""
    for column in sorted(map(str, wanted), key=len, reverse=True):
        line = re.sub(re.escape(column), "x", line, flags=re.IGNORECASE)
    with tempfile.TemporaryDirectory(prefix="concordant-") as folder:
        sample = Path(folder, "line.csv")
        sample.write_text(line.strip(" \r\n") + "\n", encoding="utf-8")
        literal = str(sample).replace("'", "''")
        sniff = (
            f"sniff_csv('{literal}', header=false, all_varchar=true, comment='', strict_mode=false)"
        )
        try:
            with duckdb.connect(config={"threads": 1}) as connection:
                return str(connection.sql(f"SELECT Delimiter FROM {sniff}").fetchall()[0][0])
        except duckdb.InvalidInputException:
            return ","  # prose, such as a title, which is not the header in any case


def _layout(
    header: list[str], rows: list[list[str]], separator: str, first_line: str
) -> tuple[int, int]:
    """How far the cells are shifted from their headers, and how many a row has."""
    widths = {len(row) for row in rows}
    if widths == {len(header) + 1}:
        if not any(row[-1].strip() for row in rows):
            return 0, len(header) + 1
        # R leaves its row names without a header. A decimal comma would also add a cell.
        named = len({row[0] for row in rows}) == len(rows)
        if named and (separator != "," or first_line.startswith('"')):
            return 1, len(header) + 1
    return 0, len(header) - (widths == {len(header) - 1} and not header[-1].strip())


def _blocks(
    stream: Any, encoding: str, separator: str, skipped: int, width: int, name: str | None
) -> Iterator[tuple[Sequence[Any], Origin]]:
    blank: list[int] = []
    ragged: list[Any] = []

    def on_ragged(row: Any) -> str:
        if row.text.replace(separator, "").replace('"', "").strip(" \t\x1a"):
            ragged.append(row)
            return "error"
        blank.append(row.number)
        return "skip"

    names = [str(position) for position in range(width)]
    try:
        reader = pa.csv.open_csv(
            stream,
            pa.csv.ReadOptions(
                use_threads=False,
                block_size=_BLOCK_BYTES,
                skip_rows=skipped,
                column_names=names,
                encoding="utf8" if encoding in ("utf_8", "ascii") else encoding,
            ),
            pa.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.binary())),
        )
        first = skipped + 1
        for block in reader:
            numbers: Any = range(first, first + block.num_rows)
            if blank:
                lines = np.arange(first, numbers.stop + len(blank))
                numbers = np.setdiff1d(lines, blank)[: block.num_rows]
            if block.num_rows:
                first = int(numbers[-1]) + 1
                blank[:] = [number for number in blank if number >= first]
                _refuse_open_quote(block.columns[-1], separator, width, Origin(numbers, name))
                yield without_empty_rows(block.columns, Origin(numbers, name))
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[0]
        raise InputError(
            "{where} has {actual_columns} cells where the header has {width}: {value}. Correct "
            "it, or remove it if it is a note or a totals row.",
            where=Origin(range(row.number, row.number + 1), name).locate(0).capitalize(),
            actual_columns=row.actual_columns,
            width=width,
            value=quoted(row.text),
        ) from None


def _refuse_open_quote(last_cells: Any, separator: str, width: int, origin: Origin) -> None:
    """A quote that is never closed would swallow the rows after it into one cell."""
    if raw_bytes(last_cells).min(initial=255) > ord("\r"):
        return
    whole_row = rf"[\r\n]([^\r\n]*\x{ord(separator):02x}){{{min(width - 1, 900)}}}"
    if (row := pc.index(pc.match_substring_regex(last_cells, whole_row), True).as_py()) >= 0:
        raise InputError(
            f"A quote opened at {origin.locate(row)} runs on over the rows after it. "
            "Close or remove it."
        )
