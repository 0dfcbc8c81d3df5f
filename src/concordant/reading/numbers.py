"""Cells of text as numbers. A mark that could mean decimals or thousands is refused."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from concordant.inputs.columns import EXACT_FLOATS
from concordant.inputs.errors import InputError, quoted
from concordant.reading.batches import Origin
from concordant.reading.spelling import raw_bytes, trimmed

_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)$"
_EITHER_WAY = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_SPACES = "[ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}]"
_OTHER_MARK = {".": ",", ",": "."}


@dataclass
class NumberReader:
    """Reads one column of one file, and remembers what its cells have shown of their spelling."""

    key: str
    decimal: str | None
    separator: str | None
    is_amount: bool = False
    shown: dict[str, str] = field(default_factory=dict)
    """The first cell, and where, with each decimal mark, with "%", and ("") without "%"."""
    surely_decimal: bool = False
    any_unmarked: bool = False
    any_padded: bool = False

    def read(self, text: Any, origin: Origin) -> Any:
        numbers = _cast(text) if self.decimal != "," else None
        cells = text if numbers is not None else trimmed(text)
        if numbers is None and self.decimal != ",":
            numbers = _cast(cells)
        if numbers is not None:
            if "" not in self.shown:
                self._without_percent(cells, origin)
        else:
            cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
            cells, exponent = self._without_percent(cells, origin)
            cells = self._without_thousands(cells)
            spelled = pc.replace_substring(cells, ",", ".")
            if exponent:
                spelled = pc.binary_join_element_wise(spelled, exponent, "")
            if (numbers := _cast(spelled)) is None:
                raise self._not_a_number(text, spelled, origin)
        if self.decimal is None:
            self._note_marks(cells, origin)
        return numbers

    @property
    def settled_mark(self) -> str | None:
        """The decimal mark, once there is nothing left to learn from cells that parse with it."""
        if "" not in self.shown or not (self.decimal or self.surely_decimal):
            return None
        return self.decimal or ("," if "," in self.shown else ".")

    def _without_percent(self, cells: Any, origin: Origin) -> tuple[Any, str]:
        """The cells less their sign, and the exponent that it stands for."""
        percent = pc.ends_with(cells, "%")
        for sign in "%", "":
            if (row := pc.index(percent, bool(sign)).as_py()) >= 0:
                self.shown.setdefault(sign, _cell(cells, row, origin))
        if "%" not in self.shown:
            return cells, ""
        if "" in self.shown:
            raise InputError(
                "`{key}` has both {percent} and {plain}. Write all as percentages, or none.",
                key=self.key,
                percent=self.shown["%"],
                plain=self.shown[""],
            )
        return pc.replace_substring_regex(cells, f"{_SPACES}?%$", ""), "e-2"

    def _without_thousands(self, cells: Any) -> Any:
        """A cell with two marks, as 1,142.35 or 1.000.000, settles the decimal mark."""
        cells = _ungrouped(cells, _SPACES, "[.,]")
        if self.decimal is None and _any(cells, r"[.,]\d*[.,]"):
            for decimal, mark in _OTHER_MARK.items():
                two_marks = rf"^[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{mark}\d{{3}}|\{decimal}\d+)$"
                if mark not in self.shown and _any(cells, two_marks):
                    self.decimal, self.surely_decimal = decimal, True
        if self.decimal is None:
            return cells
        mark = _OTHER_MARK[self.decimal]
        return pc.replace_substring(_ungrouped(cells, f"[{mark}]", f"[{self.decimal}]"), mark, "?")

    def _note_marks(self, cells: Any, origin: Origin) -> None:
        marks = [mark for mark in ".," if _has(cells, mark)]
        for mark in marks:
            if mark not in self.shown:
                row = pc.index(pc.match_substring(cells, mark), True).as_py()
                self.shown |= {mark: _cell(cells, row, origin)} if row >= 0 else {}
        if "." in self.shown and "," in self.shown:
            raise self._doubt(f"both {self.shown['.']} and {self.shown[',']}")
        for some in cells[:100], cells:  # the first few nearly always settle it
            if marks and not self.surely_decimal:
                marked = some.filter(pc.match_substring(some, marks[0]))
                self.surely_decimal = _any(marked, _EITHER_WAY, False)
                self.any_padded |= _any(marked, "0$")
            if not (self.surely_decimal or self.any_unmarked):
                self.any_unmarked = _any(some, r"[.,]|^0$", False)

    def finish(self, decimal_commas: bool) -> None:
        """Refuse a mark that, as in 1.200, always stood where thousands would be marked.

        `decimal_commas` says whether any column of the file has shown that it uses them.
        """
        mark = next((mark for mark in ".," if mark in self.shown), None)
        if mark is None or self.surely_decimal:
            return
        # If every cell has the mark, both readings rank alike, so only an amount can go wrong.
        if self.separator == ";" or decimal_commas:
            doubt = self.any_unmarked or (self.is_amount and (mark == "." or self.any_padded))
        else:  # a point is a decimal one, unless nearly everything speaks against it
            signs = self.any_padded, self.any_unmarked, self.is_amount, self.separator != ","
            doubt = mark == "," or sum(signs) > 2
        if doubt:
            raise self._doubt(self.shown[mark])

    def _doubt(self, cells: str) -> InputError:
        return InputError(
            "`{key}` has {cells}, so a mark may separate either decimals or thousands. State the "
            "decimal mark with `decimal`.",
            key=self.key,
            cells=cells,
        )

    def _not_a_number(self, text: Any, spelled: Any, origin: Origin) -> InputError:
        row = max(0, pc.index(pc.match_substring_regex(spelled, _NUMBER), False).as_py())
        hint = " If it has thousands separators, state the mark with `decimal`."
        only_marks = re.fullmatch(r"\s*[-+\d.,]+\s*", text[row].as_py())
        return InputError(
            "`{key}` has {cell}, which is not a number. Correct it, or empty the cell to make it "
            "a missing value." + (hint if only_marks else ""),
            key=self.key,
            cell=_cell(text, row, origin),
        )


def _cell(cells: Any, row: int, origin: Origin) -> str:
    return f"{quoted(cells[row].as_py())} at {origin.locate(row)}"


def _has(cells: Any, mark: str) -> bool:
    return bool((raw_bytes(cells) == ord(mark)).any())


def _any(cells: Any, pattern: str, matching: bool = True) -> bool:
    return bool(pc.index(pc.match_substring_regex(cells, pattern), matching).as_py() >= 0)


def _ungrouped(cells: Any, mark: str, decimal: str) -> Any:
    grouped = rf"^[+-]?[1-9]\d{{0,2}}({mark}\d{{3}})+({decimal}\d*)?$"
    if not pc.any(found := pc.match_substring_regex(cells, grouped)).as_py():
        return cells
    return pc.if_else(found, pc.replace_substring_regex(cells, mark, ""), cells)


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
    if are_exact(floats) or _any(text, r"^[+-]?\d{1,38}$", False):
        return floats
    whole, ends = text.cast(pa.decimal128(38)), pc.min_max(floats).as_py()
    return whole.cast(pa.int64()) if max(-ends["min"], ends["max"]) < 2**63 else whole
