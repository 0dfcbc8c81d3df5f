"""Checked rows with an ordered outcome."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from concordant.inputs.columns import Array, Column, Ints, Keys, as_column
from concordant.inputs.errors import InputError
from concordant.inputs.labels import EVENT, event_status
from concordant.inputs.rows import Rows, usable_rows
from concordant.inputs.scales import holds_numbers, on_one_scale
from concordant.inputs.spelling import readable


@dataclass(slots=True)
class Followup:
    """Times and what happened at them. All times here are keys on one scale."""

    time: Keys
    status: Ints
    entry: Keys | None = None
    horizons: Array | None = None
    """`tau`, or the times of a dynamic AUC."""
    training: "Followup | None" = None
    """Other rows, from which the censoring curve comes."""


def event_column(event: Any) -> Column | None:
    """None means that every row is an event."""
    if event is False or event is np.False_:
        raise InputError("`event` is False, so all rows are censored and no pair is comparable.")
    if event is None or event is True or event is np.True_:
        return None
    return as_column("event", event)


def given_score(risk: Any, predicted: Any) -> tuple[str, Any]:
    """Whichever of the two was given, by name."""
    if (risk is None) == (predicted is None):
        raise InputError(
            "Give exactly one of `risk` (higher means an earlier event) and `predicted` "
            "(higher means a larger outcome)."
        )
    return ("predicted", predicted) if risk is None else ("risk", risk)


def follow_up(
    rows: Rows,
    time: Column,
    event: Column | None,
    *,
    cause: Any = None,
    pos_label: Any = None,
    censored: Any = None,
    entry: Column | None = None,
    horizons: Column | None = None,
    censoring: Any = None,
) -> Followup:
    """The kept rows' outcomes. `event` is None for a measurement, which may be negative."""
    labels = {"cause": cause, "pos_label": pos_label, "censored": censored}
    for name, label in labels.items():
        if label is not None and event is None:
            raise InputError(f"`{name}` needs `event` to hold each row's code.")
    time = time.take(rows.kept)
    try:
        if event is None:
            status = np.full(time.values.size, EVENT, np.int8)
        else:
            status = event_status(event.take(rows.kept), **labels)
            if entry is None:
                _check_not_negative(time)
    except InputError as error:
        raise rows.located(error) from None
    other_time, other_status = (
        (None, None) if censoring is None else _training_rows(censoring, labels)
    )
    entry = None if entry is None else entry.take(rows.kept)
    given = [column for column in (time, entry, horizons, other_time) if column is not None]
    keys = dict(zip((column.name for column in given), on_one_scale(*given), strict=True))
    followup = Followup(keys[time.name], status, keys.get("entry"))
    if horizons is not None:
        followup.horizons = keys[horizons.name]
    if other_time is not None and other_status is not None:
        followup.training = Followup(keys[other_time.name], other_status)
    if entry is not None and (late := keys["entry"] >= followup.time).any():
        row = int(np.argmax(late))
        raise rows.located(
            InputError(
                "`entry` must come before `{name}`, but at {position} it is {value} and the exit "
                "is {other}. Correct or remove such rows.",
                row,
                name=time.name,
                value=readable(entry.labels(entry.values)[row]),
                other=readable(time.labels(time.values)[row]),
            )
        )
    return followup


def _check_not_negative(time: Column) -> None:
    values = time.labels(time.values) if holds_numbers(time) else time.values
    if values.dtype.kind == "M" or not values.size or values.min() >= 0:
        return
    position = int(np.argmax(values < 0))
    raise InputError(
        "`{name}` has the negative follow-up time {value} at {position}. Times count from 0, "
        "unless each row has an `entry`. If the sign marks censored rows, drop the sign.",
        position,
        name=time.name,
        value=readable(values[position]),
    )


def _training_rows(censoring: Any, labels: dict[str, Any]) -> tuple[Column, Array]:
    if not isinstance(censoring, tuple | list) or len(censoring) != 2:
        raise InputError("`censoring` must be a pair (time, event) of other rows.")
    time, event = as_column("censoring[0]", censoring[0]), as_column("censoring[1]", censoring[1])
    usable_rows([time, event], nan_policy=None)
    _check_not_negative(time)
    return time, event_status(event, **labels, must_occur=False)
