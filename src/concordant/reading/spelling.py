"""What a cell of text holds, once its padding is gone."""

import unicodedata
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "."]


def trimmed(text: Any) -> Any:
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pa.array(
            [unicodedata.normalize("NFC", cell) for cell in text.to_pylist()], pa.string()
        )
    # Quotes are still there if a space came between them and the separator.
    bare = pc.utf8_trim_whitespace(text)
    if pc.any(pc.starts_with(bare, '"')).as_py():
        unquoted = pc.replace_substring_regex(bare, r'^"\s*([^"]*?)\s*"$', r"\1")
        bare = pc.if_else(pc.starts_with(text, " "), unquoted, bare)
    return pc.if_else(pc.is_in(bare, pa.array(_MISSING)), pa.scalar(None, pa.string()), bare)
