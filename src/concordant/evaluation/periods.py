"""Dates cut into months, quarters or years, and periods that were typed as text."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np

from concordant.evaluation.options import Period
from concordant.inputs.columns import Array, Column
from concordant.inputs.errors import InputError, quoted

_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_ISO_DATE = re.compile(r"(\d{4})[-/](0[1-9]|1[0-2])($|[-/]\d\d($|[T ]))")
_QUARTER = re.compile(r"Q([1-4])(?!\d)", re.IGNORECASE)
_FORMS = [
    *("%Y %m", "%Y %m %d", "%m %Y", "%d %b %Y", "%d %b %y", "%d %B %Y"),
    *(form.replace("M", month) for month in ("%b", "%B") for form in ("M %y", "M %Y", "%Y M", "M")),
]
"""With a quarter written as its first month, and a space between the parts."""


def cut_dates(column: Column, period: Period) -> Column:
    """Labels such as 2026-01, 2026-Q1 and 2026. A date with a zone is cut in that zone."""
    missing = column.missing()
    if missing is not None and missing.all():
        return column
    if column.values.dtype.kind == "M":
        months = _local_times(column).astype("M8[M]").view(np.int64) + 1970 * 12
    else:
        present = column.values if missing is None else column.values[~missing]
        distinct = np.unique(present)
        found = [_month(column, value) for value in distinct[:, None]]
        months = np.array(found, np.int64).take(distinct.searchsorted(column.values), mode="clip")
    if missing is not None:
        months[missing] = months[np.argmin(missing)]
    first = int(months.min()) // _MONTHS[period] if months.size else 0
    codes = months // _MONTHS[period] - first
    labels = [_label(first + code, period) for code in range(codes.max(initial=0) + 1)]
    return Column(column.name, codes, missing, np.array(labels, object), False, column.index)


def _local_times(column: Column) -> Array:
    if column.zone is None:
        return column.values
    import pyarrow as pa
    import pyarrow.compute as pc

    zoned = pa.timestamp(np.datetime_data(column.values.dtype)[0], column.zone)
    return np.asarray(pc.local_timestamp(pa.array(column.values).cast(zoned)))


def _month(column: Column, value: Array) -> int:
    label = column.labels(value)[0]
    if not (found := _ISO_DATE.match(str(label))):
        raise InputError(
            "`period` cuts the first column of `by`, which must hold dates such as 2026-01-31, "
            "but `{name}` has {value} at {position}.",
            int(np.argmax(column.values == value[0])),
            name=column.name,
            value=quoted(label),
        )
    return int(found[1]) * 12 + int(found[2]) - 1


def _label(number: int, period: Period) -> str:
    year, within = divmod(number, 12 // _MONTHS[period])
    endings = {"month": f"-{within + 1:02}", "quarter": f"-Q{within + 1}", "year": ""}
    return f"{year:04}{endings[period]}"


def period_starts(labels: Sequence[Any]) -> dict[Any, datetime] | None:
    """When each label begins, if all are periods in one form, such as Jan-26 or 2026Q1."""
    for form in [None, *_FORMS] if labels else ():
        try:
            return {label: _start(str(label), form) for label in labels}
        except ValueError:
            continue
    return None


def _start(text: str, form: str | None) -> datetime:
    if form is None:
        if "-" not in text:
            raise ValueError("Eight digits are more often a code than a date.")
        return datetime.fromisoformat(text).replace(tzinfo=None)
    text = _QUARTER.sub(lambda found: " " + ["Jan", "Apr", "Jul", "Oct"][int(found[1]) - 1], text)
    return datetime.strptime(" ".join(re.findall(r"\d+|[^\d\s./'-]+", text)), form)
