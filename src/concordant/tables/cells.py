"""Cells of text as numbers, labels and names. What is in doubt is refused."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from concordant.inputs.columns import EXACT_FLOATS, Array
from concordant.inputs.errors import InputError, quoted
from concordant.tables.batches import Batch, Origin
from concordant.tables.headers import folded
from concordant.tables.request import Role

_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "."]
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)$"
_TYPED_NAMES = 200
"""More distinct names than this are identifiers, in which case may matter."""
_TOTALS = re.compile(r"(grand |sub-?)?(totals?|sum|mean|average)\b", re.IGNORECASE)


def label_value(text: str) -> Any:
    """TRUE and FALSE as 1 and 0, a number as that number, and other text as it is."""
    if text.lower() in ("true", "false"):
        return int(text.lower() == "true")
    if re.fullmatch(r"[+-]?\d{1,15}([.,]\d{1,17})?", text):
        number = float(text.replace(",", "."))
        return int(number) if number.is_integer() else number
    return text


def text_batches(
    blocks: Iterable[tuple[Sequence[Any], Origin]],
    positions: dict[Any, int],
    roles: dict[str, Role],
    decimal: str | None,
    semicolons: bool = False,
) -> Iterator[Batch]:
    """Batches from blocks of all a file's columns as bytes."""
    numbers = {key: _Numbers(key, decimal, semicolons) for key in roles}
    spellings: dict[str, dict[str, str]] = {key: {} for key in roles}
    last: tuple[Sequence[Any], Origin] | None = None
    for cells, origin in blocks:
        if not len(origin.numbers):
            continue
        last, columns = (cells, origin), {}
        for key, (column, kind) in roles.items():
            text = _decoded(key, cells[positions[column]], origin)
            if kind == "number":
                columns[key] = numbers[key].read(text, origin)
            elif kind == "label":
                columns[key] = _labels(text)
            else:
                columns[key] = _trimmed(text)
                _refuse_respellings(key, columns[key], origin, spellings[key])
        yield Batch(pa.table(columns), (origin,), from_text=True)
    for reader in numbers.values():
        reader.finish()
    if last is not None:
        _refuse_totals(*last)


def raw_bytes(cells: Any) -> Array:
    """All the cells' bytes, whose least and greatest often rule out a cell-by-cell search."""
    return np.frombuffer(cells.buffers()[2] or b"", np.uint8)


def _shortest(cells: Any) -> int:
    return int(pc.binary_length(cells).to_numpy().min()) if len(cells) else 0


def without_empty_rows(cells: Sequence[Any], origin: Origin) -> tuple[Sequence[Any], Origin]:
    if _shortest(cells[0]) and raw_bytes(cells[0]).min() > ord(" "):
        return cells, origin
    empty = np.arange(0)
    for number, column in enumerate(cells):
        text = (column.take(pa.array(empty)) if number else column).view(pa.string())
        blank = pc.indices_nonzero(pc.equal(pc.binary_length(pc.ascii_trim_whitespace(text)), 0))
        if not len(blank):
            return cells, origin
        empty = empty[blank.to_numpy()] if number else blank.to_numpy()
    kept = np.delete(np.arange(len(origin.numbers)), empty)
    numbers = np.asarray(origin.numbers)[kept]
    return [column.take(pa.array(kept)) for column in cells], Origin(numbers, origin.file)


def _decoded(key: str, cells: Any, origin: Origin) -> Any:
    if raw_bytes(cells).max(initial=0) < 128:
        return cells.view(pa.string())
    try:
        return cells.cast(pa.string())
    except pa.ArrowInvalid:
        texts = [cell.decode(errors="replace") for cell in cells.to_pylist()]
        row = next(row for row, text in enumerate(texts) if "\ufffd" in text)
        raise InputError(
            f"`{key}` has {quoted(texts[row])} at {origin.locate(row)}, which is not in the "
            "encoding of the file's first part. Name the right one with `encoding`."
        ) from None


def _trimmed(text: Any) -> Any:
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pa.array(
            [unicodedata.normalize("NFC", cell) for cell in text.to_pylist()], pa.string()
        )
    # Quotes are still there if a space came between them and the separator.
    trimmed = pc.utf8_trim_whitespace(text)
    if pc.any(pc.starts_with(trimmed, '"')).as_py():
        unquoted = pc.replace_substring_regex(trimmed, r'^"\s*([^"]*?)\s*"$', r"\1")
        trimmed = pc.if_else(pc.starts_with(text, " "), unquoted, trimmed)
    return pc.if_else(pc.is_in(trimmed, pa.array(_MISSING)), pa.scalar(None, pa.string()), trimmed)


def _labels(text: Any) -> Any:
    digits = raw_bytes(text) - np.uint8(ord("0"))
    if digits.size == len(text) and _shortest(text) == 1 and digits.max() <= 1:
        return pa.array(digits.view(np.int8))
    encoded = text.dictionary_encode()
    distinct = _trimmed(encoded.dictionary)
    values = [None if label is None else label_value(label) for label in distinct.to_pylist()]
    if not any(isinstance(value, str) for value in values):
        small = all(value in (None, -1, 0, 1) for value in values)
        return pa.array(values, pa.int8() if small else None).take(encoded.indices)
    merged = distinct.dictionary_encode()
    return pa.DictionaryArray.from_arrays(merged.indices.take(encoded.indices), merged.dictionary)


def _refuse_respellings(key: str, names: Any, origin: Origin, seen: dict[str, str]) -> None:
    """One group typed in two ways would silently become two. Codes such as Aa and aa may differ."""
    distinct = pc.unique(names).drop_null()
    for name in distinct.to_pylist() if len(distinct) <= _TYPED_NAMES else ():
        first = seen.setdefault(folded(name).rstrip(".") if len(name) > 2 else name, name)
        if first != name:
            where = origin.locate(pc.index(names, name).as_py())
            raise InputError(
                f"`{key}` has both {quoted(first)} and, at {where}, {quoted(name)}. "
                "If they are one name, spell it one way. If not, make them differ by more than "
                "case or a full stop."
            )


def _refuse_totals(cells: Sequence[Any], origin: Origin) -> None:
    """Sums can pass for data, but the word beside them gives the last row away."""
    for column in cells:
        if word := column[-1].as_py().decode(errors="replace").strip():
            alike = pc.starts_with(pc.ascii_lower(column.view(pa.string())), word[:3].lower())
            if _TOTALS.match(word) and pc.sum(alike).as_py() <= 1:
                raise InputError(
                    f"The last row, {origin.locate(len(column) - 1)}, begins with {quoted(word)} "
                    "and looks like a totals row. Remove it."
                )
            return


@dataclass
class _Numbers:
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
        cells = pc.replace_substring(_trimmed(text), "\N{MINUS SIGN}", "-")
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
                f"`{self.key}` has {quoted(text[row].as_py())} at {origin.locate(row)}, which is "
                "not a number. Correct it, or empty the cell to make it a missing value."
                + (hint if only_marks else "")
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
            f"`{self.key}` has {cells}, so a mark may separate either decimals or thousands. "
            "State the decimal mark with `decimal`."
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
