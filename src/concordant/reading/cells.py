"""Cells of text as numbers, labels and names. What is in doubt is refused."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError, quoted
from concordant.reading.batches import Batch, Origin
from concordant.reading.headers import folded
from concordant.reading.numbers import NumberReader
from concordant.reading.selection import Role
from concordant.reading.spelling import trimmed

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
    numbers = {key: NumberReader(key, decimal, semicolons) for key in roles}
    spellings: dict[str, dict[str, str]] = {key: {} for key in roles}
    last: tuple[Sequence[Any], Origin] | None = None
    for cells, origin in blocks:
        if not len(origin.numbers):
            continue
        last, columns = (cells, origin), {}
        for key, (column, kind) in roles.items():
            text = _decoded(key, cells[positions[column]], origin)
            if kind in ("number", "amount"):
                columns[key] = numbers[key].read(text, origin)
            elif kind == "label":
                columns[key] = _labels(text)
            else:
                columns[key] = trimmed(text)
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
            "`{key}` has {value} at {where}, which is not in the encoding of the file's first "
            "part. Name the right one with `encoding`.",
            key=key,
            value=quoted(texts[row]),
            where=origin.locate(row),
        ) from None


def _labels(text: Any) -> Any:
    digits = raw_bytes(text) - np.uint8(ord("0"))
    if digits.size == len(text) and _shortest(text) == 1 and digits.max() <= 1:
        return pa.array(digits.view(np.int8))
    encoded = text.dictionary_encode()
    distinct = trimmed(encoded.dictionary)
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
                "`{key}` has both {value} and, at {where}, {other}. If they are one name, spell "
                "it one way. If not, make them differ by more than case or a full stop.",
                key=key,
                value=quoted(first),
                where=where,
                other=quoted(name),
            )


def _refuse_totals(cells: Sequence[Any], origin: Origin) -> None:
    """Sums can pass for data, but the word beside them gives the last row away."""
    for column in cells:
        if word := column[-1].as_py().decode(errors="replace").strip():
            alike = pc.starts_with(pc.ascii_lower(column.view(pa.string())), word[:3].lower())
            if _TOTALS.match(word) and pc.sum(alike).as_py() <= 1:
                raise InputError(
                    "The last row, {where}, begins with {value} and looks like a totals row. "
                    "Remove it.",
                    where=origin.locate(len(column) - 1),
                    value=quoted(word),
                )
            return
