"""Times, periods, intervals and UUIDs, as their owner would write them."""

import json
import re
from collections.abc import Callable
from datetime import datetime, time, timedelta
from typing import Any
from uuid import UUID

import numpy as np

_DURATIONS = {
    "D": "day",
    "h": "hour",
    "m": "minute",
    "s": "second",
    "ms": "millisecond",
    "us": "microsecond",
    "ns": "nanosecond",
}
_PERIOD_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "min": "m", "T": "m", "s": "s", "S": "s"}
_PERIOD_UNITS |= {"ms": "ms", "L": "ms", "us": "us", "U": "us", "ns": "ns", "N": "ns"}
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")


def readable(value: Any) -> str:
    """A label or time for people to read.

    Examples
    --------
    >>> readable(np.timedelta64(345_600_000_000, "us")), readable(np.timedelta64(90, "m"))
    ('4 days', '90 minutes')
    >>> readable(np.datetime64("2024-01-01T00:00:00")), readable(np.float32(0.6))
    ('2024-01-01', '0.6')
    """
    if isinstance(value, timedelta):
        value = value.to_numpy() if hasattr(value, "to_numpy") else np.timedelta64(value)
    if isinstance(value, np.timedelta64) and np.datetime_data(value.dtype)[0] not in ("Y", "M"):
        for unit, word in _DURATIONS.items():
            if (whole := value.astype(f"m8[{unit}]")) == value:
                count = int(whole.astype(np.int64))
                return f"{count} {word}" + "s" * (abs(count) != 1)
    if isinstance(value, np.datetime64):
        whole_months = np.datetime_data(value.dtype)[0] in ("Y", "M")
        return str(np.datetime_as_string(value, None if whole_months else "auto"))
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return str(value.date())
    return str(value)


def extension_speller(extension: str, metadata: bytes) -> Callable[[Any], Any] | None:
    """How the stored values of an Arrow extension type become labels. It needs no pandas."""
    if extension == "arrow.uuid":
        return lambda stored: UUID(bytes=stored)
    if extension == "pandas.period":
        frequency = json.loads(metadata)["freq"]
        return lambda ordinal: _period(ordinal, frequency)
    if extension == "pandas.interval":
        closed = json.loads(metadata)["closed"]
        opening, closing = "(["[closed in ("left", "both")], ")]"[closed in ("right", "both")]
        return lambda ends: f"{opening}{ends['left']}, {ends['right']}{closing}"
    return None


def _period(ordinal: int, frequency: str) -> str:
    """pandas numbers periods from 1970 in the frequency's unit, whatever multiple it has."""
    unit, _, anchor = re.sub(r"^\d+", "", frequency).partition("-")
    if unit == "Q":
        return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
    if unit == "W":
        last = np.datetime64(7 * ordinal - 4 + _WEEKDAYS.index(anchor or "SUN"), "D")
        return f"{last - 6}/{last}"
    if unit == "B":
        return str(np.busday_offset(np.datetime64(0, "D"), ordinal))
    if unit in ("h", "H"):
        ordinal, unit = 60 * ordinal, "min"
    return str(np.array(ordinal, f"M8[{_PERIOD_UNITS[unit]}]")).replace("T", " ")
