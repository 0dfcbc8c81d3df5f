"""Where the lines, rows and cells of delimited text end."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

_LINE_END = r"(?:\r\n|\n|\r)"


def split_row(text: str, start: int, separator: str) -> tuple[list[str], int]:
    """The cells of the row at `start`, still quoted, and its end. A stray quote is plain text."""
    line = patterns(separator).line.match(text, start)
    assert line is not None
    if '"' not in line[1]:
        return line[1].split(separator), line.end()
    cells = []
    for cell in patterns(separator).cell.finditer(text, start):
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


patterns = cache(_Patterns)


def with_doubled_quotes(piece: bytearray, separator: str) -> bytearray:
    """Spark and R's write.table escape a quote by a backslash. Take what reads further."""
    if b"\\" not in piece or b'\\"' not in piece:  # one byte is found much faster
        return piece
    doubled = re.sub(rb'(\\\\)|\\"', lambda escape: escape[1] or b'""', piece)
    rows = patterns(separator)

    def reach(way: bytearray) -> list[int]:
        found = rows.well_formed.match(way), rows.one_line_rows.match(way)
        return [match.end() for match in found if match]

    return max(piece, bytearray(doubled), key=reach)


def in_pieces(stream: Any, size: int, check_length: Callable[[int], None]) -> Iterator[bytearray]:
    """The stream in pieces of whole lines. The first is small."""
    rest, wanted, ended = bytearray(), size // 8, False
    while not ended:
        piece = bytearray(len(rest) + max(wanted, len(rest)))
        piece[: len(rest)] = rest
        filled = len(rest) + stream.readinto(memoryview(piece)[len(rest) :])
        wanted, ended = size, filled < len(piece)
        del piece[filled:]
        if ended and piece and not piece.endswith(b"\n"):
            piece += b"\n"
        # The last byte may be the first half of a Windows line end.
        cut = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
        rest = piece[cut:]
        check_length(len(rest))
        del piece[cut:]
        if piece:
            yield piece


def count_lines(text: bytes | bytearray) -> int:
    codes = np.frombuffer(text, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in text:
        returns = codes == ord("\r")
        returns[:-1] &= ~ends[1:]
        ends |= returns
    return int(np.count_nonzero(ends))
