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


def raw_bytes(cells: Any) -> Array:
    """All the cells' bytes, whose least and greatest often rule out a cell-by-cell search."""
    _, offsets, data = cells.buffers()
    ends = np.frombuffer(offsets, np.int32)[[cells.offset, cells.offset + len(cells)]]
    return np.frombuffer(data or b"", np.uint8)[ends[0] : ends[1]]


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
