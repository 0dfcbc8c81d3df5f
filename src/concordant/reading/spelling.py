"""What a cell of text holds, once its padding is gone."""

import re
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from concordant.inputs.columns import Array

MISSING = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "."]

_NUMERAL = re.compile(r"(?i)[<>]?[-+\N{MINUS SIGN}]?([.,]?\d[\d.,]*(e[-+]?\d+)?|inf(inity)?) ?%?")


def is_numeral(cell: str) -> bool:
    """Whether a cell is meant as a number, be it readable or not."""
    return _NUMERAL.fullmatch(cell.strip().strip('"')) is not None


def _bounds(cells: Any) -> Array:
    return np.frombuffer(cells.buffers()[1], np.int32)[cells.offset :][: len(cells) + 1]


def raw_bytes(cells: Any) -> Array:
    """All the cells' bytes, whose least and greatest often rule out a cell-by-cell search."""
    return np.frombuffer(cells.buffers()[2] or b"", np.uint8)[slice(*_bounds(cells)[[0, -1]])]


def are_empty(cells: Any) -> Array:
    return np.equal(_bounds(cells)[1:], _bounds(cells)[:-1])


def trimmed(text: Any) -> Any:
    if raw_bytes(text).max(initial=0) > 127:
        text = pa.array(
            [unicodedata.normalize("NFC", cell) for cell in text.to_pylist()], pa.string()
        )
    # Quotes are still there if a space came between them and the separator.
    bare = pc.utf8_trim_whitespace(text)
    if pc.any(pc.starts_with(bare, '"')).as_py():
        unquoted = pc.replace_substring_regex(bare, r'^"\s*([^"]*?)\s*"$', r"\1")
        bare = pc.if_else(pc.starts_with(text, " "), unquoted, bare)
    return pc.if_else(pc.is_in(bare, pa.array(MISSING)), pa.scalar(None, pa.string()), bare)
