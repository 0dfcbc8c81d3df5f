"""Where the cells and rows of delimited text end. A quote is never let swallow a row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from concordant.reading.spelling import MISSING, is_numeral

_DOUBLED = r'"(?:[^"]++|"")*+"'
_ESCAPED = r'"(?:[^"\\]++|\\.)*+"'
"""Spark and R's write.table put a backslash before a quote, where others double it."""


def split_row(
    text: str, start: int, separator: str, escapes: bool = True
) -> tuple[tuple[str, ...], int]:
    """The cells of the row at `start`, quoted by doubling, and its end. A stray quote is text."""
    end = text.index("\n", start)
    if '"' not in text[start:end]:
        return tuple(text[start:end].split(separator)), end + 1
    mark, pad = re.escape(separator), "" if separator == " " else " *"
    escaped = _ESCAPED if escapes else "(?!)"
    pattern = rf"(?s)(?:{pad}(?:({escaped})|({_DOUBLED})){pad}|([^{mark}\n]*))([{mark}\n])"
    cells = []
    for cell in re.compile(pattern).finditer(text, start):
        cells.append(_with_doubled_quotes(cell[1]) if cell[1] else cell[2] or cell[3])
        if cell[4] == "\n":
            break
    return tuple(cells), cell.end()


def _with_doubled_quotes(cell: str) -> str:
    return "\\\\".join(part.replace('\\"', '""') for part in cell.split("\\\\"))


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch(_DOUBLED, cell) else cell.strip()


@dataclass(frozen=True)
class Dialect:
    """What a row of one file looks like."""

    separator: str
    width: int
    numeric: Sequence[int]
    """The positions of the wanted columns that hold numbers."""

    def whole_rows(self, text: str) -> tuple[str, str]:
        """The rows up to the first that is unfinished or in doubt, fit for Arrow, and the rest."""
        mark = re.escape(self.separator)
        cell = rf'(?:"(?:[^"\n]++|"")*+(?<!\\)"|(?!"))[^{mark}\n]*+'
        ordinary = re.compile(rf'(?:[^"\n]*+\n|(?!.*\\"){cell}(?:{mark}{cell})*+\n)*+')
        rows, start = [], 0
        while run := ordinary.match(text, start):
            rows.append(run[0])
            start = run.end()
            if start == len(text) or len(ways := self._readings(text, start)) != 1:
                break
            cells, start = ways.pop()
            rows.append(self.separator.join(cells) + "\n")
        return "".join(rows), text[start:]

    def _readings(self, text: str, start: int) -> set[tuple[tuple[str, ...], int]]:
        """The sound ways to read a row, with and without backslashes as escapes."""
        sound = {
            (cells, end)
            for cells, end in {split_row(text, start, self.separator, way) for way in (True, False)}
            if len(cells) == self.width
            and all(re.fullmatch(_DOUBLED, cell) for cell in cells if cell.startswith('"'))
            and (text.count("\n", start, end) == 1 or self.rows_within(text[start:end]) < 2)
        }
        # No program leaves a quote in an unquoted cell, though a person may.
        tidy = {way for way in sound if all(cell.find('"') < 1 for cell in way[0])}
        return tidy or sound

    def rows_within(self, text: str) -> int:
        """How many lines would each be a row of data, in any way of taking their quotes."""
        return sum(self._is_data(line + "\n") for line in text.split("\n")[:-1])

    def _is_data(self, line: str) -> bool:
        if line.count(self.separator) < self.width - 1:
            return False
        ways = (line, True), (line, False), (line.replace('"', ""), False)
        return any(
            not self.numeric
            or any(is_numeral(cells[at]) or unquoted(cells[at]) in MISSING for at in self.numeric)
            for cells, _ in (split_row(way, 0, self.separator, escapes) for way, escapes in ways)
            if len(cells) == self.width
        )
