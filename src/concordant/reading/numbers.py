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
from concordant.reading.spelling import trimmed

_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)$"


@dataclass
class NumberReader:
    """Reads one column, and remembers what its cells have shown of the decimal mark."""

    key: str
    decimal: str | None
    semicolons: bool
    marked: dict[str, str] = field(default_factory=dict)
    """For each mark, the first cell that has it, and where."""
    surely_decimal: bool = False
    any_unmarked: bool = False

    def read(self, text: Any, origin: Origin) -> Any:
        if self.decimal is None and (numbers := _cast(text)) is not None:
            self._note(".", text, origin)
            return numbers
        cells = pc.replace_substring(trimmed(text), "\N{MINUS SIGN}", "-")
        if self.decimal is None:
            plain = pc.replace_substring(cells, ",", ".")
        else:
            thousands = "," if self.decimal == "." else "."
            pattern = rf"^[+-]?\d{{1,3}}(\{thousands}\d{{3}})+(\{self.decimal}\d*)?$"
            stray = pc.replace_substring(cells, thousands, "?")
            plain = pc.if_else(
                pc.match_substring_regex(cells, pattern),
                pc.replace_substring(cells, thousands, ""),
                stray,
            )
            plain = pc.replace_substring(plain, ",", ".")
        if (numbers := _cast(plain)) is None:
            row = max(0, pc.index(pc.match_substring_regex(plain, _NUMBER), False).as_py())
            hint = " If it has thousands separators, state the mark with `decimal`."
            only_marks = re.fullmatch(r"[-+\d.,]+", cells[row].as_py() or "")
            raise InputError(
                "`{key}` has {value} at {where}, which is not a number. Correct it, or empty the "
                "cell to make it a missing value." + (hint if only_marks else ""),
                key=self.key,
                value=quoted(text[row].as_py()),
                where=origin.locate(row),
            )
        if self.decimal is None:
            self._note(".", cells, origin)
            self._note(",", cells, origin)
        return numbers

    def _note(self, mark: str, cells: Any, origin: Origin) -> None:
        if mark in self.marked and (self.surely_decimal or not self._suspect(mark)):
            return
        has_mark = pc.match_substring(cells, mark)
        bare = (
            pc.invert(pc.match_substring_regex(cells, r"[.,]|^0$")) if self._suspect(mark) else None
        )
        self.any_unmarked |= bare is not None and bool(pc.any(bare).as_py())
        if (row := pc.index(has_mark, True).as_py()) < 0:
            return
        self.marked.setdefault(mark, f"{quoted(cells[row].as_py())} at {origin.locate(row)}")
        if len(self.marked) > 1:
            raise self._doubt(f"both {self.marked['.']} and {self.marked[',']}")
        if self._suspect(mark):
            grouped = pc.match_substring_regex(
                cells.filter(has_mark), r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
            )
            self.surely_decimal = not pc.all(grouped).as_py()

    def _suspect(self, mark: str) -> bool:
        """Whether this mark could be a thousands separator in this kind of file."""
        return mark == "," or self.semicolons

    def finish(self) -> None:
        for mark, cell in self.marked.items():
            # If every cell has the mark, both readings rank alike and the file's custom decides.
            if (
                self._suspect(mark)
                and not self.surely_decimal
                and (self.any_unmarked or not self.semicolons)
            ):
                raise self._doubt(cell)

    def _doubt(self, cells: str) -> InputError:
        return InputError(
            "`{key}` has {cells}, so a mark may separate either decimals or thousands. State the "
            "decimal mark with `decimal`.",
            key=self.key,
            cells=cells,
        )


def _cast(text: Any) -> Any:
    """Floats, or integers where floats would merge them. None if a cell is not a number."""
    try:
        floats = text.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    if np.abs(floats.to_numpy(zero_copy_only=False)).max(initial=0) < EXACT_FLOATS:
        return floats
    ends = pc.min_max(floats).as_py()  # slower, but passes over missing values
    if max(-(ends["min"] or 0), ends["max"] or 0) < EXACT_FLOATS:
        return floats
    if not pc.all(pc.match_substring_regex(text, r"^[+-]?\d{1,38}$")).as_py():
        return floats
    whole = text.cast(pa.decimal128(38))
    return whole.cast(pa.int64()) if max(-ends["min"], ends["max"]) < 2**63 else whole
