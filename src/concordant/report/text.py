"""Users' names and labels as text that does nothing but show."""

from typing import Any


def visible(value: Any) -> str:
    """With control characters spelled out, so that they cannot drive a terminal."""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def group_name(group: Any) -> str:
    if isinstance(group, dict):
        group = tuple(group.values())
    labels = group if isinstance(group, tuple) else [group]
    return ", ".join("(missing)" if label is None else visible(label) for label in labels)


def number(value: Any) -> str:
    """A time or threshold in full, without a needless ".0"."""
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else visible(value)
