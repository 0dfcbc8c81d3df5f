"""Cells of text as numbers. A mark that could mean decimals or thousands is refused."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from concordant.inputs.columns import EXACT_FLOATS
from concordant.inputs.errors import InputError, quoted
from concordant.reading.batches import Origin
from concordant.reading.spelling import raw_bytes, trimmed

EITHER_WAY = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)$"
_SPACES = "[ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}]"


@dataclass
class NumberReader:
    """Reads one column of one file. Its first cells show how all must be spelled."""

    key: str
    stated: str | None
    separator: str | None
    is_amount: bool = False

    def __post_init__(self) -> None:
        self.percent: bool | None = None  # until a cell is filled
        self._decimal, self._has_thousands = self.stated, self.stated is not None
        self._doubtful: str | None = None  # the cell that the mark was guessed from, until proved
        self._any_unmarked = self._any_padded = self._has_company = False

    def read(self, text: Any, origin: Origin) -> Any:
        numbers = self._if_plain(text)
        cells = trimmed(text) if numbers is None else text
        if self.percent is None and len(filled := cells.drop_null()):
            self.percent = filled[0].as_py().endswith("%")
        if self._decimal is None or self._doubtful:
            self._learn_mark(cells, origin)
        numbers = self._if_plain(cells) if numbers is None else numbers
        if numbers is None and (numbers := _cast(spelled := self._respelled(cells))) is None:
            row = max(0, _first(spelled, _NUMBER, False))
            hint = " If it has thousands separators, state the mark with `decimal`."
            raise InputError(
                "`{key}` has {cell}, which is not a number like the others. Correct it, or empty "
                "the cell to make it a missing value."
                + (hint if re.fullmatch(r"[-+\d.,]+", cells[row].as_py()) else ""),
                key=self.key,
                cell=_cell(cells, row, origin),
            )
        return numbers

    def _if_plain(self, cells: Any) -> Any:
        return None if self.percent else _cast(self._with_points(cells))

    def _with_points(self, cells: Any) -> Any:
        """Where the decimal mark is a comma, points and commas change places."""
        if self._decimal != ",":
            return cells
        *layout, data = cells.buffers()
        data = pa.py_buffer(bytes(data or b"").translate(bytes.maketrans(b".,", b",.")))
        return pa.Array.from_buffers(cells.type, len(cells), [*layout, data], offset=cells.offset)

    def _learn_mark(self, cells: Any, origin: Origin) -> None:
        """A cell's last mark is the decimal one, unless it repeats, as in 1.000.000."""
        if any((raw_bytes(cells) == mark).any() for mark in b".,"):
            for some in cells[:100], cells:  # the first few nearly always settle it
                marked = some.filter(pc.match_substring_regex(some, r"[.,]\d"))
                if (row := _first(marked, EITHER_WAY, False)) >= 0:
                    *others, last = re.findall("[.,]", marked[row].as_py())
                    shown = ".,".replace(last, "") if last in others else last
                    if self._decimal in (None, shown):  # otherwise that cell is refused
                        self._decimal, self._doubtful = shown, None
                    return
            if len(marked) and self._decimal is None:
                self._decimal = "." if "." in marked[0].as_py() else ","
                self._doubtful = _cell(cells, _first(cells, EITHER_WAY), origin)
                self._has_company = origin.file is not None
            self._any_padded |= _first(marked, "0$") >= 0
        self._any_unmarked = self._any_unmarked or _first(cells, "[.,]|^0$", False) >= 0

    def _respelled(self, cells: Any) -> Any:
        """The cells as Arrow reads numbers. One that is spelled otherwise stays unreadable."""
        cells = pc.replace_substring(self._with_points(cells), "\N{MINUS SIGN}", "-")
        if self.percent:
            bare = pc.replace_substring_regex(cells, f"{_SPACES}?%$", "")
            cells = pc.if_else(pc.ends_with(cells, "%"), bare, "?")
        # Beside 0.5, a lone 1,234 may be a slip. It takes 1,142.35 or 1,000,000 to show thousands.
        self._has_thousands |= _first(cells, r",\d{3}[.,]") >= 0
        thousands = f",|{_SPACES}" if self._has_thousands else _SPACES
        pattern = rf"^[+-]?[1-9]\d{{0,2}}(({thousands})\d{{3}})+(\.\d*)?$"
        grouped = pc.match_substring_regex(cells, pattern)
        if grouped.true_count:
            cells = pc.if_else(grouped, pc.replace_substring_regex(cells, thousands, ""), cells)
        return pc.binary_join_element_wise(cells, "e-2", "") if self.percent else cells

    def finish(self) -> None:
        """Refuse a mark that, as in 1.200, always stood where thousands would be marked."""
        if (self._decimal, self.separator) == (".", ","):  # as nearly every program writes
            doubt = self.is_amount and self._any_unmarked and self._any_padded
        else:  # if every cell of the only file has the mark, both readings rank alike
            unusual = self._decimal == "," and self.separator != ";"
            doubt = self.is_amount or self._any_unmarked or self._has_company or unusual
        if self._doubtful and doubt:
            raise InputError(
                "`{key}` has {cell}, so a mark may separate either decimals or thousands. State "
                "the decimal mark with `decimal`.",
                key=self.key,
                cell=self._doubtful,
            )


def _cell(cells: Any, row: int, origin: Origin) -> str:
    return f"{quoted(cells[row].as_py())} at {origin.locate(row)}"


def _first(cells: Any, pattern: str, matching: bool = True) -> int:
    """The first cell that matches, or that does not. -1 if there is none."""
    return int(pc.index(pc.match_substring_regex(cells, pattern), matching).as_py())


def are_exact(floats: Any) -> bool:
    """Whether no two integers can have become one of these floats."""
    values = floats.to_numpy(zero_copy_only=False)
    low, high = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
    return bool(max(-low, high) < EXACT_FLOATS)


def _cast(text: Any) -> Any:
    """Floats, or integers where floats would merge them. None if a cell is not a number."""
    try:
        text[:100].cast(pa.float64())  # a cast goes on to the end, however early it fails
        floats = text.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    if are_exact(floats) or _first(text, r"^[+-]?\d{1,38}$", False) >= 0:
        return floats
    whole, ends = text.cast(pa.decimal128(38)), pc.min_max(floats).as_py()
    return whole.cast(pa.int64()) if max(-ends["min"], ends["max"]) < 2**63 else whole
