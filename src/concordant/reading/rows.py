"""Delimited text as blocks of cells. Arrow parses; a quote is never let swallow a row."""

import re
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import count, islice, takewhile
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from concordant.inputs.errors import InputError, quoted
from concordant.pairs.runtime.threads import cores, map_threads, one_ahead
from concordant.reading.batches import Origin
from concordant.reading.cells import TOTALS, Block, empty_rows
from concordant.reading.lines import (
    count_lines,
    in_pieces,
    patterns,
    split_row,
    unquoted,
    with_doubled_quotes,
)
from concordant.reading.numbers import are_exact
from concordant.reading.spelling import MISSING, is_numeral

_LONGEST_ROW = 2**26
_MOST_PIECES = 8


@dataclass
class RowParser:
    """Parses the rows below a header, a piece of the file at a time."""

    separator: str
    width: int
    header_width: int
    wanted: Sequence[int]
    numeric: Sequence[int]
    """The positions of the columns to read, and of those among them that hold numbers."""
    settled: Callable[[], tuple[str, set[int]]]
    """See `CellReader.settled`."""
    file: str | None
    next_row: int

    def blocks(self, stream: IO[bytes], piece_bytes: int) -> Generator[Block, None, None]:
        """Pieces are parsed side by side, on the guess that each line is an ordinary row.

        Where that fails, the piece is parsed again with care. `rest` is a row whose quote was
        still open at the end of the last piece, and voids the guess about the next.
        """
        pieces, rest = in_pieces(stream, piece_bytes, self._check_length), bytearray()
        at_once = min(2 * cores(), _MOST_PIECES)
        # The first piece goes alone, so that the others gain from what it shows.
        groups = (list(islice(pieces, at_once if number else 1)) for number in count())
        with closing(one_ahead(takewhile(bool, groups))) as ready:
            for group in ready:
                guesses = map_threads(self._wanted_columns, group, sum(map(len, group)))
                for piece, cells in zip(group, guesses, strict=True):
                    if cells is not None and not rest:
                        yield Block(cells, self._next_rows(len(cells[self.wanted[0]])))
                        continue
                    whole = with_doubled_quotes(rest + piece, self.separator)
                    end = self._whole_rows(whole) if b'"' in whole else len(whole)
                    if end:
                        yield self._all_columns(whole[:end])
                    rest = (rest + piece)[end:]
                    self._check_length(len(rest))
        if rest:
            raise self.swallowing(self.next_row)

    def is_data(self, line: str) -> bool:
        """Whether a line on its own, however its quotes are taken, would be a row."""
        ways = line, line.replace('\\"', "x"), line.replace('"', "")
        return any(
            is_numeral(cells[at]) or unquoted(cells[at]) in MISSING
            for cells, _ in (split_row(way, 0, self.separator) for way in ways)
            if len(cells) in (self.width, self.header_width)
            for at in self.numeric
            if at < len(cells)
        )

    def swallowing(self, row: int) -> InputError:
        return InputError(
            "A quote opened at {where} runs on over the rows after it. Close or remove it.",
            where=self._locate(row),
        )

    def _whole_rows(self, piece: bytearray) -> int:
        """Where the last whole row ends. A row of several lines must be beyond doubt."""
        rows, start, number = patterns(self.separator), 0, self.next_row
        while (run := rows.one_line_rows.match(piece, start)) and run.end() < len(piece):
            number += count_lines(run[0])
            if (row := rows.row.match(piece, run.end())) is None:
                return run.end()
            lines = (line.decode(errors="replace") for line in row[0].splitlines())
            if sum(map(self.is_data, lines)) > 1 or not rows.well_formed.fullmatch(row[0]):
                raise self.swallowing(number)
            start, number = row.end(), number + 1
        return len(piece)

    def _wanted_columns(self, piece: bytearray) -> dict[int, Any] | None:
        """The quick way. None if any row is out of the ordinary."""
        last = max(piece.rfind(b"\n", 0, -2), piece.rfind(b"\r", 0, -2)) + 1
        # A totals row is known by a cell that may be in any column.
        if re.search(TOTALS, piece[max(0, last - 1000) :].decode(errors="replace")):
            return None
        piece = with_doubled_quotes(piece, self.separator)
        decimal, plain = self.settled()
        types = {at: pa.float64() if at in plain else pa.binary() for at in self.wanted}
        try:
            cells = self._read(piece, types, decimal)
        except pa.ArrowInvalid:
            return None
        if b'"' in piece and not (
            len(cells[self.wanted[0]]) == count_lines(piece)
            and patterns(self.separator).row.fullmatch(piece, last)
        ):
            return None
        exact = all(are_exact(cells[at]) for at in plain)
        return cells if exact and not empty_rows(cells.values()).size else None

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
            cells = self._read(piece, types, ".", on_ragged)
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
        return Block(cells, self._next_rows(len(cells[0]), blank)).without_empty_rows()

    def _next_rows(self, rows: int, skipped: Sequence[int] = ()) -> Origin:
        numbers = range(self.next_row, self.next_row + rows + len(skipped))
        self.next_row = numbers.stop
        return Origin(np.delete(numbers, skipped) if skipped else numbers, self.file)

    def _check_length(self, row_bytes: int) -> None:
        if row_bytes > _LONGEST_ROW:
            raise InputError(
                "A row at or after {where} is longer than 64 MB. If a quote is left open there, "
                "remove it.",
                where=self._locate(self.next_row),
            )

    def _read(
        self,
        piece: bytearray,
        types: dict[int, Any],
        decimal: str,
        on_ragged: Callable[[Any], str] | None = None,
    ) -> dict[int, Any]:
        table = pa.csv.read_csv(
            pa.BufferReader(pa.py_buffer(piece)),
            pa.csv.ReadOptions(
                use_threads=False,
                block_size=len(piece) + 1,
                column_names=list(map(str, range(self.width))),
            ),
            pa.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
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
        columns = (c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns)
        return dict(zip(types, columns, strict=True))

    def _locate(self, row: int) -> str:
        return Origin(range(row, row + 1), self.file).locate(0)
