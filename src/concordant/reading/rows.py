"""Delimited text as blocks of cells. Arrow parses; a quote is never let swallow a row."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from concordant.inputs.errors import InputError, quoted
from concordant.reading.batches import Origin
from concordant.reading.cells import TOTALS, Block
from concordant.reading.numbers import are_exact
from concordant.reading.spelling import MISSING, is_numeral

_LONGEST_ROW = 2**26
_LEAST_TASK = 2**17
"""Fewer bytes than this are not worth another thread."""
_LINE_END = r"(?:\r\n|\n|\r)"


def split_row(text: str, start: int, separator: str) -> tuple[list[str], int]:
    """The cells of the row at `start`, still quoted, and its end. A stray quote is plain text."""
    line = _patterns(separator).line.match(text, start)
    assert line is not None
    if '"' not in line[1]:
        return line[1].split(separator), line.end()
    cells = []
    for cell in _patterns(separator).cell.finditer(text, start):
        cells.append(cell[1])
        if cell[2] != separator:
            break
    return cells, cell.end()


def unquoted(cell: str) -> str:
    bare = cell.strip()
    return bare[1:-1].replace('""', '"') if len(bare) > 1 and bare[0] == bare[-1] == '"' else bare


class _Patterns:
    def __init__(self, separator: str) -> None:
        mark, pad = re.escape(separator), "" if separator == " " else " *"
        self.line = re.compile(rf"([^\r\n]*){_LINE_END}?")
        self.cell = re.compile(
            rf'({pad}"(?:[^"]++|"")*+"{pad}|[^{mark}\r\n]*)({mark}|{_LINE_END}|\Z)'
        )

        def row(within: str) -> bytes:
            """A row as Arrow reads it: a quote counts only at the start of a cell."""
            cell = rf'(?:"(?:{within}++|"")*+"|(?!"))[^{mark}\r\n]*+'
            return rf"{cell}(?:{mark}{cell})*+{_LINE_END}".encode()

        self.one_line_rows = re.compile(b"(?:" + row(r'[^"\r\n]') + b")*+")
        self.row = re.compile(row('[^"]'))
        clean = rf'(?:"(?:[^"]++|"")*+"|(?!")[^{mark}\r\n]*+)[{mark}\r\n]'
        self.well_formed = re.compile(f"(?:{clean})*+".encode())


_patterns = cache(_Patterns)


@dataclass
class RowParser:
    """Parses the rows below a header, a piece of the file at a time."""

    separator: str
    width: int
    header_width: int
    wanted: Sequence[int]
    numeric: Sequence[int]
    settled: Callable[[], tuple[str, set[int]]]
    file: str | None
    next_row: int

    def blocks(self, stream: IO[bytes], piece_bytes: int) -> Iterator[Block]:
        rest, ended = b"", False
        size = piece_bytes // 8  # a small first piece soon shows which columns are plain
        while not ended:
            piece = bytearray(len(rest) + max(size, len(rest)))
            piece[: len(rest)] = rest
            got = stream.readinto(memoryview(piece)[len(rest) :])  # type: ignore[attr-defined]
            ended, size = len(rest) + got < len(piece), piece_bytes
            del piece[len(rest) + got :]
            if ended and piece and not piece.endswith(b"\n"):
                piece += b"\n"
            # The last byte may be the first half of a Windows line end.
            cut = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
            rest = bytes(piece[cut:])
            del piece[cut:]
            block, used = self._parse(self._with_doubled_quotes(piece), ended)
            rest = bytes(piece[used:]) + rest
            if len(rest) > _LONGEST_ROW:
                raise InputError(
                    "{where} is longer than 64 MB. If a quote is left open there, remove it.",
                    where=self._locate(self.next_row).capitalize(),
                )
            if block is not None:
                yield block

    def is_data(self, line: str) -> bool:
        """Whether a line, on its own, would be a row of this table."""
        cells = split_row(line, 0, self.separator)[0]
        return len(cells) in (self.width, self.header_width) and any(
            is_numeral(cells[at]) or unquoted(cells[at]) in MISSING
            for at in self.numeric
            if at < len(cells)
        )

    def swallowing(self, row: int) -> InputError:
        return InputError(
            "A quote opened at {where} runs on over the rows after it. Close or remove it.",
            where=self._locate(row),
        )

    def _with_doubled_quotes(self, piece: bytearray) -> bytearray:
        """Spark and R's write.table escape a quote by a backslash. Take what reads further."""
        if b'"' not in piece or b"\\" not in piece:
            return piece
        well_formed = _patterns(self.separator).well_formed.match
        ways = piece, piece.replace(b'\\"', b'""')
        return max(ways, key=lambda way: found.end() if (found := well_formed(way)) else 0)

    def _parse(self, piece: bytearray, ended: bool) -> tuple[Block | None, int]:
        """The block of the piece's whole rows, and how many bytes those take."""
        if not piece:
            return None, 0
        has_quotes, block = b'"' in piece, None
        end = max(piece.rfind(b"\n", 0, -2), piece.rfind(b"\r", 0, -2)) + 1
        # A totals row is known by a cell that may be in any column.
        last = piece[max(0, end - 1000) :].decode(errors="replace")
        if not re.search(TOTALS, last) and _patterns(self.separator).row.fullmatch(piece, end):
            block = self._wanted_columns(piece)
        if has_quotes and (block is None or len(block.origin.numbers) != _count_lines(piece)):
            block, piece = None, piece[: self._whole_rows(piece, ended)]
        if block is not None:
            self.next_row += len(block.origin.numbers)
        elif piece:
            block = self._all_columns(piece)
        return block, len(piece)

    def _whole_rows(self, piece: bytearray, ended: bool) -> int:
        """Where the last whole row ends. A row of several lines must not look like several rows."""
        patterns, start, number = _patterns(self.separator), 0, self.next_row
        while (run := patterns.one_line_rows.match(piece, start)) and run.end() < len(piece):
            number += _count_lines(run[0])
            if (row := patterns.row.match(piece, run.end())) is None:
                if ended:
                    raise self.swallowing(number)
                return run.end()
            lines = (line.decode(errors="replace") for line in row[0].splitlines())
            if sum(map(self.is_data, lines)) > 1:
                raise self.swallowing(number)
            start, number = row.end(), number + 1
        return len(piece)

    def _wanted_columns(self, piece: bytearray) -> Block | None:
        """The quick way, on all cores. None if any row is out of the ordinary."""
        decimal, plain = self.settled()
        types = {at: pa.float64() if at in plain else pa.binary() for at in self.wanted}
        try:
            cells = self._read(piece, types, max(_LEAST_TASK, len(piece) // 16), decimal)
        except pa.ArrowInvalid:
            return None
        rows = len(cells[self.wanted[0]])
        block = Block(cells, Origin(range(self.next_row, self.next_row + rows), self.file))
        ordinary = all(are_exact(cells[at]) for at in plain) and not block.empty_rows().size
        return block if ordinary else None

    def _all_columns(self, piece: bytearray) -> Block:
        """The careful way, which passes over empty rows and can name a ragged one."""
        blank: list[int] = []
        ragged: list[Any] = []

        def on_ragged(row: Any) -> str:
            if row.text.replace(self.separator, "").replace('"', "").strip(" \t\x1a"):
                ragged.append(row)
                return "error"
            blank.append(row.number - 1)
            return "skip"

        types = dict.fromkeys(range(self.width), pa.binary())
        try:
            cells = self._read(piece, types, len(piece) + 1, ".", on_ragged)
        except pa.ArrowInvalid:
            if not ragged:
                raise
            where = self._locate(self.next_row + ragged[0].number - 1)
            raise InputError(
                "R{where} has {cells} cells where the header has {width}: {value}. Correct "
                "it, give every column a header, or remove it if it is a note or a totals row.",
                where=where[1:],
                cells=ragged[0].actual_columns,
                width=self.width,
                value=quoted(ragged[0].text),
            ) from None
        first, self.next_row = self.next_row, self.next_row + len(cells[0]) + len(blank)
        numbers = range(first, self.next_row)
        origin = Origin(np.delete(numbers, blank) if blank else numbers, self.file)
        return Block(cells, origin).without_empty_rows()

    def _read(
        self,
        piece: bytearray,
        types: dict[int, Any],
        block_bytes: int,
        decimal: str,
        on_ragged: Callable[[Any], str] | None = None,
    ) -> dict[int, Any]:
        table = pa.csv.read_csv(
            pa.BufferReader(pa.py_buffer(piece)),
            pa.csv.ReadOptions(
                use_threads=block_bytes < len(piece),
                block_size=block_bytes,
                column_names=list(map(str, range(self.width))),
            ),
            pa.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=on_ragged is not None,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            pa.csv.ConvertOptions(
                column_types={str(at): kind for at, kind in types.items()},
                include_columns=list(map(str, types)),
                null_values=MISSING,
                decimal_point=decimal,
            ),
        )
        return {at: cells.combine_chunks() for at, cells in zip(types, table.columns, strict=True)}

    def _locate(self, row: int) -> str:
        return Origin(range(row, row + 1), self.file).locate(0)


def _count_lines(text: bytes | bytearray) -> int:
    codes = np.frombuffer(text, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in text:
        returns = codes == ord("\r")
        returns[:-1] &= ~ends[1:]
        ends |= returns
    return int(np.count_nonzero(ends))
