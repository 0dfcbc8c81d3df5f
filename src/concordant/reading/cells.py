"""Cells of text as numbers, labels and names. What is in doubt is refused."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from concordant.inputs.errors import InputError, quoted
from concordant.reading.batches import Batch, Origin
from concordant.reading.headers import folded
from concordant.reading.labels import label_value
from concordant.reading.numbers import NumberReader
from concordant.reading.selection import Role
from concordant.reading.spelling import MISSING, are_empty, is_numeral, raw_bytes, trimmed

TOTALS = r"(?i)\b(?:grand |sub-?)?(?:(?P<sum>totals?|sum)|mean|average)\b"
_TYPED_NAMES = 200
"""More distinct names than this are identifiers, in which case may matter."""


def empty_rows(columns: Iterable[Any]) -> Any:
    """The rows that are blank in all these columns."""
    rows = None
    for column in columns:
        cells = column if rows is None else column.take(rows)
        if raw_bytes(cells).min(initial=255) <= ord(" "):
            cells = pc.ascii_trim_whitespace(cells)
        found = np.flatnonzero(are_empty(cells))
        rows = found if rows is None else rows[found]
        if not rows.size:
            break
    return rows


class Block(NamedTuple):
    """Some columns of consecutive rows by position, as text without nulls."""

    cells: Mapping[int, Any]
    origin: Origin

    def without_empty_rows(self) -> "Block":
        if not (empty := empty_rows(self.cells.values())).size:
            return self
        kept = np.delete(np.arange(len(self.origin.numbers)), empty)
        origin = Origin(np.asarray(self.origin.numbers)[kept], self.origin.file)
        return Block({at: column.take(kept) for at, column in self.cells.items()}, origin)


class CellReader:
    """Turns the blocks of one file into batches."""

    def __init__(
        self, roles: Mapping[str, Role], decimal: str | None, separator: str | None = None
    ) -> None:
        self._roles = roles
        self._numbers = {
            key: NumberReader(key, decimal, separator, kind == "amount")
            for key, (_, kind) in roles.items()
            if kind not in ("label", "name")
        }

    def batches(self, blocks: Iterable[Block]) -> Iterator[Batch]:
        kinds = {key: role.kind for key, role in self._roles.items()}
        totals = _Totals([key for key, kind in kinds.items() if kind in ("number", "amount")])
        for block in blocks:
            if len(block.origin.numbers):
                table = pa.table({key: self.read(key, block) for key in self._roles})
                totals.add(block, table)
                signs = {k: r.percent for k, r in self._numbers.items() if r.percent is not None}
                yield Batch(table, (block.origin,), True, kinds, in_percent=signs)
        totals.refuse_if_last()
        self.finish()

    def finish(self) -> None:
        for reader in self._numbers.values():
            reader.finish()

    def read(self, key: str, block: Block) -> Any:
        position, kind = self._roles[key]
        text = block.cells[position]
        if kind == "name":
            return _names(text)
        if kind == "label" or (
            kind == "other" and self._numbers[key].percent is None and not _mostly_numerals(text)
        ):
            return _labels(text)
        return self._numbers[key].read(text, block.origin)


def _mostly_numerals(text: Any) -> bool:
    some = [cell for cell in text[:20].to_pylist() if cell.strip() not in MISSING]
    if len(some) < 20 or not all(map(is_numeral, some)):
        some = trimmed(text).drop_null()[:1000].to_pylist()
    return 2 * sum(map(is_numeral, some)) >= len(some)


def _names(text: Any) -> Any:
    encoded = text.dictionary_encode()
    distinct = trimmed(encoded.dictionary)
    if distinct.equals(encoded.dictionary):
        return encoded
    merged = distinct.dictionary_encode()
    return pa.DictionaryArray.from_arrays(merged.indices.take(encoded.indices), merged.dictionary)


def _labels(text: Any) -> Any:
    digits = raw_bytes(text) - np.uint8(ord("0"))
    if digits.size == len(text) and digits.max() <= 1 and not are_empty(text).any():
        return pa.array(digits.view(np.int8))
    names = _names(text)
    values = []
    for label in names.dictionary:
        values.append(label_value(label.as_py()))
        if isinstance(values[-1], str):
            return names
    small = all(value in (-1, 0, 1) for value in values)
    return pa.array(values, pa.int8() if small else None).take(names.indices)


def refuse_respellings(batch: Batch, seen: dict[tuple[str, str], str]) -> None:
    """One group typed in two ways would silently become two. Codes such as Aa and aa may differ."""
    for key in (key for key, kind in batch.kinds.items() if kind == "name"):
        names = batch.table[key].chunk(0)
        for name in names.dictionary.to_pylist() if len(names.dictionary) <= _TYPED_NAMES else ():
            loose = re.sub(r"\.0?$", "", folded(name)) if len(name) > 2 else name
            first = seen.setdefault((key, loose), name)
            if first != name:
                raise InputError(
                    "`{key}` has both {value} and, at {where}, {other}. If they are one name, "
                    "spell it one way. If not, make them differ by more than case or ending.",
                    key=key,
                    value=quoted(first),
                    where=batch.locator()(names.to_pylist().index(name)),
                    other=quoted(name),
                )


class _Totals:
    """Sums can pass for data, but the word beside them gives the last row away."""

    def __init__(self, keys: list[str]) -> None:
        self._sums = dict.fromkeys(keys, 0.0)
        self._rows = 0
        self._last: tuple[Block, Any] | None = None

    def add(self, block: Block, table: Any) -> None:
        self._last, self._rows = (block, table), self._rows + table.num_rows
        for key in self._sums:
            self._sums[key] += float(pc.sum(table[key]).as_py() or 0)

    def refuse_if_last(self) -> None:
        if self._last is None:
            return
        block, table = self._last
        filled = (cells for _, cells in sorted(block.cells.items()) if cells[-1].as_py().strip())
        for before, column in enumerate(filled):
            text = column[-1].as_py().strip()
            word = re.match(TOTALS, text)
            if not word or pc.sum(pc.equal(column, column[-1])).as_py() > 1:
                continue
            # A leading "Total" heads sums, and "Total knee replacement" only if the figures agree.
            alone = re.fullmatch(r"\W*((\(|[nN]\s*=).*)?", text[word.end() :])
            if (alone and not before) or self._adds_up(table, bool(word["sum"])):
                raise InputError(
                    "The last row, {where}, has {value} and looks like a totals row. Remove it.",
                    where=block.origin.locate(len(column) - 1),
                    value=quoted(text),
                )

    def _adds_up(self, table: Any, as_sum: bool) -> bool:
        for key, total in self._sums.items():
            if (cell := table[key][-1].as_py()) is not None:
                above = (total - float(cell)) / (1 if as_sum else max(self._rows - 1, 1))
                if math.isclose(cell, above, rel_tol=0.005 if as_sum else 0.05):
                    return True
        return False
