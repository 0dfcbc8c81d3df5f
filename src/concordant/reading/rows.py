"""Delimited text as blocks of cells. Arrow parses pieces of it side by side."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from concordant.inputs.errors import InputError, quoted
from concordant.pairs.runtime.threads import map_threads, one_ahead
from concordant.reading.batches import Origin
from concordant.reading.cells import TOTALS, Block, empty_rows
from concordant.reading.dialect import Dialect

_LONGEST_ROW = 2**26
_PIECES_AT_ONCE = 2
"""More would only wait, in memory, for the one thread that turns their cells into numbers."""


def in_pieces(stream: IO[str], size: int) -> Iterator[str]:
    """The text in pieces of whole lines."""
    while piece := stream.read(size):
        if len(end := stream.readline(_LONGEST_ROW)) == _LONGEST_ROW:
            raise InputError("The file has a line of more than 64 million characters.")
        piece += end
        yield piece if piece.endswith("\n") else piece + "\n"


@dataclass
class RowParser:
    """Parses the rows below a header, and counts them."""

    dialect: Dialect
    wanted: Sequence[int]
    file: str | None
    next_row: int

    def blocks(self, pieces: Iterator[str]) -> Generator[Block, None, None]:
        """`rest` is a row that the last piece left open, and voids the guess about the next."""
        rest = ""
        with closing(one_ahead(self._guesses(map(str.encode, pieces)))) as guesses:
            for piece, cells in chain.from_iterable(guesses):
                if cells and not rest:
                    yield Block(cells, self._next_rows(len(cells[self.wanted[0]])))
                    continue
                rows, rest = self.dialect.whole_rows(rest + piece.decode())
                if rows:
                    yield self._all_columns(rows.encode())
                if len(rest) > _LONGEST_ROW:
                    break
        if rest:
            raise open_quote(self.next_row, self.file)

    def _guesses(self, pieces: Iterator[bytes]) -> Iterator[Iterable[tuple[bytes, Any]]]:
        while group := list(islice(pieces, _PIECES_AT_ONCE)):
            cells = map_threads(self._wanted_columns, group, sum(map(len, group)))
            yield zip(group, cells, strict=True)

    def _wanted_columns(self, piece: bytes) -> dict[int, Any] | None:
        """The quick way, which guesses that each line is a row of data. None if one may not be."""
        last_line = piece[piece.rfind(b"\n", 0, -1) + 1 :].decode()
        escapes = b"\\" in piece and b'\\"' in piece  # one byte is ruled out much sooner
        if escapes or re.search(TOTALS, last_line):
            return None
        has_quotes = b'"' in piece
        try:  # a quote that is left open swallows the added line
            cells = self._read(piece + b"\n" * has_quotes, self.wanted)
        except pa.ArrowInvalid:
            return None
        rows = np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")) if has_quotes else None
        if rows and len(cells[self.wanted[0]]) != rows + 1:
            return None
        cells = {at: column[:rows] for at, column in cells.items()}
        return None if empty_rows(cells.values()).size else cells

    def _all_columns(self, rows: bytes) -> Block:
        """The careful way, which passes over empty rows and can name a ragged one."""
        blank: list[int] = []
        ragged: list[Any] = []

        def on_ragged(row: Any) -> str:
            if row.text.strip(self.dialect.separator + '" \t\x1a'):
                ragged.append(row)
                return "error"
            blank.append(row.number - 1)
            return "skip"

        try:
            cells = self._read(rows, range(self.dialect.width), on_ragged)
        except pa.ArrowInvalid:
            if not ragged:
                raise
            raise InputError(
                "R{where} has {cells} cells where the header has {width}: {value}. Correct "
                "it, give every column a header, or remove it if it is a note or a totals row.",
                where=_locate(self.next_row + ragged[0].number - 1, self.file)[1:],
                cells=ragged[0].actual_columns,
                width=self.dialect.width,
                value=quoted(ragged[0].text),
            ) from None
        return Block(cells, self._next_rows(len(cells[0]), blank)).without_empty_rows()

    def _next_rows(self, rows: int, skipped: Sequence[int] = ()) -> Origin:
        numbers = range(self.next_row, self.next_row + rows + len(skipped))
        self.next_row = numbers.stop
        return Origin(np.delete(numbers, skipped) if skipped else numbers, self.file)

    def _read(
        self, data: bytes, wanted: Sequence[int], on_ragged: Callable[[Any], str] | None = None
    ) -> dict[int, Any]:
        names = list(map(str, wanted))
        table = pa.csv.read_csv(
            pa.BufferReader(data),
            pa.csv.ReadOptions(
                use_threads=False,
                block_size=len(data) + 1,
                column_names=list(map(str, range(self.dialect.width))),
            ),
            pa.csv.ParseOptions(
                delimiter=self.dialect.separator,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            pa.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=names,
                check_utf8=False,
            ),
        )
        chunks = (chunk for column in table.columns for chunk in column.chunks)  # one in each
        return dict(zip(wanted, chunks, strict=True))


def _locate(row: int, file: str | None) -> str:
    return Origin(range(row, row + 1), file).locate(0)


def open_quote(row: int, file: str | None) -> InputError:
    return InputError(
        "A quote opened at {where} has no sure end, and may swallow the rows after it. Close or "
        "remove it, and write a quote within a cell as two.",
        where=_locate(row, file),
    )
