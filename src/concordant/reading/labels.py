"""Class labels and event codes, as a file spells them and as a user types them."""

import re
import unicodedata
from typing import Any

from concordant.inputs.columns import Column
from concordant.inputs.errors import InputError, listed, quoted
from concordant.reading.batches import LabelledColumn


def label_value(text: str) -> Any:
    """TRUE and FALSE as 1 and 0, a number as that number, and other text as it is."""
    if text.lower() in ("true", "false"):
        return int(text.lower() == "true")
    if re.fullmatch(r"[+-]?\d{1,15}([.,]\d{1,17})?", text):
        number = float(text.replace(",", "."))
        return int(number) if number.is_integer() else number
    return text


def resolve_label(typed: Any, column: Column) -> Any:
    """The value that a column uses for a label that was typed, as on the command line.

    The text may be the label itself, a number, TRUE or FALSE, or an SPSS or Stata value label or
    its code. Anything else comes back as it is, for the caller to refuse.
    """
    if not isinstance(typed, str):
        return typed
    text = unicodedata.normalize("NFC", typed.strip())
    value = label_value(text)
    held = [] if column.categories is None else column.categories.tolist()
    words = column.value_labels if isinstance(column, LabelledColumn) else {}
    if typed in held:
        return typed
    codes = [code for code, word in words.items() if word == text]
    if len(codes) > 1 or (codes and value in words and value not in codes):
        raise InputError(
            "{value} stands for more than one code of `{name}`. Give the code with a decimal "
            "point, such as {code}.",
            value=quoted(typed),
            name=column.name,
            code=quoted(float(codes[0]) if isinstance(codes[0], int) else codes[0]),
        )
    if column.categories is None and words and not codes and isinstance(value, str):
        raise InputError(
            "{value} is not a value label of `{name}`, which has {labels}.",
            value=quoted(typed),
            name=column.name,
            labels=listed(words.values()),
        )
    if column.categories is None:
        nothing_held = column.null is not None and column.null.all()
        return typed if nothing_held else codes[0] if codes else value
    meant = [value, *codes, words.get(value, value)]
    return next((label for label in held if label_value(str(label)) in meant), typed)
