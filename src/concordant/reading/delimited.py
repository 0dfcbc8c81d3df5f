"""CSV and its kin. The wanted names show where the header is, and what separates its cells."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import islice
from typing import IO

import pyarrow as pa

from concordant.inputs.errors import InputError, quoted
from concordant.limits import HEADER_ROWS
from concordant.reading.batches import Batch, positions
from concordant.reading.cells import CellReader
from concordant.reading.formats import Source, head_of, peekable
from concordant.reading.headers import find_header
from concordant.reading.lines import split_row, unquoted, with_doubled_quotes
from concordant.reading.rows import RowParser
from concordant.reading.selection import FileOptions, Role, Selection
from concordant.reading.spelling import MISSING, is_numeral

_BLOCK_BYTES = 2**21
_COLUMNS_PER_BLOCK = 150
"""Each column costs a fixed time in each block, so wider selections get larger blocks."""
_SAMPLE_BYTES = 2**16
_SAMPLE_ROWS = 50
_SEPARATORS = ",;\t|"


def read_delimited(source: Source, selection: Selection, options: FileOptions) -> Iterator[Batch]:
    options.allow_only("a text file", "separator", "decimal", "encoding")
    stream = _as_utf8(source.stream, options.encoding)
    head = head_of(stream).decode(errors="surrogateescape")
    (start, end, separator), header = find_header(
        _top_rows(head, options.separator), selection.columns
    )
    roles = selection.placed(header)
    as_written = split_row(head, start, separator)[0]
    shift, width = _layout(as_written, _sample(head[end:], separator), roles, separator)
    roles = {key: Role(at + shift, kind) for key, (at, kind) in roles.items()}
    cells = CellReader(roles, options.decimal, separator)
    above = len(re.findall(r"\r\n|\n|\r", head[:start]))
    numeric = [at for at, kind in roles.values() if kind not in ("label", "name")]
    parser = RowParser(
        separator,
        width,
        len(header),
        positions(roles),
        numeric,
        cells.settled,
        source.name,
        above + 2,
    )
    if any(map(parser.is_data, head[start:end].splitlines()[1:])):
        raise parser.swallowing(above + 1)
    stream.read(len(head[:end].encode(errors="surrogateescape")))
    piece_bytes = _BLOCK_BYTES * (1 + len(roles) // _COLUMNS_PER_BLOCK)
    with closing(parser.blocks(stream, piece_bytes)) as blocks:
        yield from cells.batches(blocks)


def _as_utf8(stream: IO[bytes], stated: str | None) -> IO[bytes]:
    encoding = stated or _encoding(head_of(stream))
    try:
        "a".encode(encoding)
    except LookupError:
        raise InputError(
            "`encoding` {value} is not a known encoding.", value=quoted(stated)
        ) from None
    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
        stream = peekable(pa.transcoding_input_stream(pa.PythonFile(stream, "r"), encoding, "utf8"))
    if head_of(stream).startswith(codecs.BOM_UTF8):
        stream.read(len(codecs.BOM_UTF8))
    return stream


def _encoding(head: bytes) -> str:
    """The detector is slow, so it sees only some lines from the first that is not ASCII."""
    wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not wide and re.match(rb"[^\r\n]{0,1000}\0", head):
        raise InputError("The file is in no known format. If it is text, name its `encoding`.")
    if head.isascii():
        return "utf_8"
    import charset_normalizer

    first = len(head) - len(head.lstrip(bytes(range(128))))
    sample = head[max(0, first - 1000) :][:_SAMPLE_BYTES]
    if len(sample) == _SAMPLE_BYTES:  # end on a whole character, at an even byte for UTF-16
        end = max(map(sample.rfind, b"\n\r ,;\t"))
        sample = sample[: end & ~1 if wide else end]
    known = ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(sample, cp_isolation=known, threshold=10).best()
    if match is None:
        raise InputError("The file is not in UTF-8, UTF-16 or Windows-1252. Name its `encoding`.")
    return match.encoding


def _top_rows(head: str, stated: str | None) -> Iterator[tuple[tuple[int, int, str], list[str]]]:
    """Each of the first lines as each separator would split it, with its start and end."""
    lines = list(islice(re.finditer(r"[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+", head), HEADER_ROWS))
    tries = [
        (line, mark)
        for line in lines
        for mark in stated or _SEPARATORS
        if mark in line[0] or line[0].count('"') % 2  # a name may go on in the next line
    ]
    # Spaces come last, as they also split a title. Runs of them would hide empty cells.
    for line in lines:
        bare = re.sub('"[^"]*"', "x", line[0])
        if not re.search(f"[{re.escape(stated or _SEPARATORS)}]", bare):
            tries.append((line, stated or ("," if re.search("^ |  ", bare) else " ")))
    for line, mark in tries:
        cells, end = split_row(head, line.start(), mark)
        yield (line.start(), end, mark), list(map(unquoted, cells)) if '"' in line[0] else cells


def _sample(below: str, separator: str) -> list[list[str]]:
    """The first rows of the commonest width."""
    rows: list[list[str]] = []
    text = with_doubled_quotes(bytearray(below.encode(errors="replace")), separator).decode()
    start = 0
    while start < len(text) and len(rows) < _SAMPLE_ROWS:
        cells, start = split_row(text, start, separator)
        rows += [cells] if any(map(unquoted, cells)) else []
    common = [width for width, _ in Counter(map(len, rows)).most_common(1)]
    return [row for row in rows if len(row) in common]


def _layout(
    header: list[str], rows: list[list[str]], roles: Mapping[str, Role], separator: str
) -> tuple[int, int]:
    """How far the cells are shifted from their headers, and how many a row has.

    The header and the rows still have their quotes.
    """
    names, width = len(header), len(rows[0] if rows else header)
    if width == names + 1 and _has_row_names(header, rows, roles, separator):
        return 1, width
    if width == names + 1 and not any(unquoted(row[-1]) for row in rows):
        return 0, width
    return 0, names - (width == names - 1 and not unquoted(header[-1]))


def _has_row_names(
    header: list[str], rows: list[list[str]], roles: Mapping[str, Role], separator: str
) -> bool:
    """Whether the cell without a header is the first, as R writes it, and not the last."""

    def fits(shift: int) -> bool:
        for at, kind in roles.values():
            cells = [cell for row in rows if (cell := unquoted(row[at + shift])) not in MISSING]
            if kind in ("number", "amount") and 2 * sum(map(is_numeral, cells)) < len(cells):
                return False
            if kind == "label" and len(set(cells)) > max(2, len(cells) // 2):
                return False
        return True

    names = [row[0] for row in rows]
    if len(set(names)) < len(names):
        return False
    # R quotes every header and row name, and no number.
    if all(cell.startswith('"') for cell in header + names):
        bare_numbers = any(is_numeral(cell) and '"' not in cell for row in rows for cell in row)
        return (fits(1) or not fits(0)) if bare_numbers else (fits(1) and not fits(0))
    # Among commas, a decimal comma would also add a cell.
    return separator != "," and len(rows) > 2 and fits(1) and not fits(0)
