"""CSV and its kin. The wanted names show where the header is, and what separates its cells."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import IO

import charset_normalizer

from concordant.inputs.errors import InputError, quoted
from concordant.limits import HEADER_ROWS
from concordant.reading.batches import Batch, positions
from concordant.reading.cells import CellReader
from concordant.reading.dialect import Dialect, split_row, unquoted
from concordant.reading.formats import HEAD_BYTES, Source
from concordant.reading.headers import find_header
from concordant.reading.rows import RowParser, in_pieces, open_quote
from concordant.reading.selection import FileOptions, Role, Selection
from concordant.reading.spelling import MISSING, is_numeral

_BLOCK_BYTES = 3 * 2**20
_COLUMNS_PER_BLOCK = 200
"""Each column costs a fixed time in each block, so wider selections get larger blocks."""
_SAMPLE_ROWS = 50
_SEPARATORS = ",;\t|"


def read_delimited(source: Source, selection: Selection, options: FileOptions) -> Iterator[Batch]:
    options.allow_only("a text file", "separator", "decimal", "encoding")
    stream = source.closing.enter_context(_as_text(source, options.encoding))
    head = next(in_pieces(stream, HEAD_BYTES), "").removeprefix("\ufeff")
    if "\0" in head[:100]:
        raise _not_text()
    (start, end, separator), header = find_header(
        _top_rows(head, options.separator), selection.columns
    )
    roles = selection.placed(header)
    shift, width = _layout(head, start, separator, roles)
    roles = {key: Role(at + shift, kind) for key, (at, kind) in roles.items()}
    numeric = [at for at, kind in roles.values() if kind not in ("label", "name")]
    dialect, row = Dialect(separator, width, numeric), head.count("\n", 0, start) + 1
    if dialect.rows_within(head[start:end].partition("\n")[2]):
        raise open_quote(row, source.name)
    size = _BLOCK_BYTES * (1 + len(roles) // _COLUMNS_PER_BLOCK)
    pieces = chain(in_pieces(io.StringIO(head[end:]), size), in_pieces(stream, size))
    with closing(RowParser(dialect, positions(roles), source.name, row + 1).blocks(pieces)) as rows:
        yield from CellReader(roles, options.decimal, separator).batches(rows)


def _as_text(source: Source, encoding: str | None) -> IO[str]:
    """Every line then ends in a line feed."""
    if encoding is None:
        head = source.head()
        if len(head) == HEAD_BYTES:  # the cut must not halve a character
            head = head.rstrip(bytes(range(128, 256)))
            head += b" " * (len(head) % 2)
        known = ["utf_8", "utf_16", "cp1252"]
        found = charset_normalizer.from_bytes(head, cp_isolation=known, threshold=10).best()
        if found is None:
            raise _not_text()
        encoding = found.encoding
    try:
        return io.TextIOWrapper(source.stream, encoding, "backslashreplace")
    except LookupError:
        raise InputError(
            "`encoding` {value} is not a known encoding.", value=quoted(encoding)
        ) from None


def _not_text() -> InputError:
    return InputError("The file is in no format that can be read. If it is text, name `encoding`.")


def _top_rows(head: str, stated: str | None) -> Iterator[tuple[tuple[int, int, str], list[str]]]:
    """Each of the first lines as each separator would split it, with its start and end."""
    lines, marks = list(islice(re.finditer(".*\n", head), HEADER_ROWS)), stated or _SEPARATORS
    # After an odd quote, a name may go on in the next line.
    tries = [(at, mark) for at in lines for mark in marks if mark in at[0] or at[0].count('"') % 2]
    # Spaces come last, as they also split a title. Runs of them would hide empty cells.
    for line in lines:
        if not set(marks).intersection(bare := re.sub('"[^"]*"', "x", line[0])):
            tries.append((line, stated or ("," if "  " in bare else " ")))
    for line, mark in tries:
        cells, end = split_row(head, line.start(), mark)
        yield (line.start(), end, mark), list(map(unquoted, cells) if '"' in line[0] else cells)


def _filled_rows(head: str, start: int, separator: str) -> Iterator[Sequence[str]]:
    while start < len(head):
        cells, start = split_row(head, start, separator)
        if any(map(unquoted, cells)):
            yield cells


def _layout(head: str, start: int, separator: str, roles: Mapping[str, Role]) -> tuple[int, int]:
    """How far the cells are shifted from their headers, and how many a row has."""
    below = _filled_rows(head, start, separator)
    header = next(below)
    names, first = len(header), next(below, header)
    if len(first) == names + 1:
        rows = [first, *(row for row in islice(below, _SAMPLE_ROWS) if len(row) == len(first))]
        if _has_row_names(header, rows, roles, separator):
            return 1, names + 1
        return 0, names + (not any(unquoted(row[-1]) for row in rows))
    return 0, names - (len(first) == names - 1 and not unquoted(header[-1]))


def _has_row_names(
    header: Sequence[str], rows: list[Sequence[str]], roles: Mapping[str, Role], separator: str
) -> bool:
    """Whether the cell without a header is the first, as R writes it, and not the last."""

    def fits(shift: int, checked: list[Role]) -> bool:
        for at, kind in checked:
            cells = [cell for row in rows if (cell := unquoted(row[at + shift])) not in MISSING]
            if kind in ("number", "amount") and 2 * sum(map(is_numeral, cells)) < len(cells):
                return False
            if kind == "label" and len(set(cells)) > max(2, len(cells) // 2):
                return False
        return True

    names, wanted = [row[0] for row in rows], sorted(r for r in roles.values() if r.kind != "name")
    # R leaves a date and its time unquoted, so that a space makes two cells of them.
    has_time = separator == " " and any(re.match(r"\d\d:\d\d", cell) for cell in rows[0])
    if has_time or len(set(names)) < len(names):
        return False
    # R quotes every header and row name, and no number.
    quotes = all(cell.startswith('"') for cell in (*header, *names))
    if quotes and any(is_numeral(cell) and '"' not in cell for row in rows for cell in row):
        return fits(1, wanted) or not fits(0, wanted)
    # A decimal comma would also add a cell, but would leave the first wanted column in place.
    return fits(1, wanted) and not fits(0, wanted[:1] if separator == "," else wanted)
