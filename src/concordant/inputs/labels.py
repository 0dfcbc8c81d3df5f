"""Class labels and event codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from concordant.inputs.columns import Array, Column, Flags
from concordant.inputs.errors import InputError, UndefinedError, listed, quoted
from concordant.inputs.options import check_single

CENSORED, EVENT, COMPETING = 0, 1, 2


@dataclass(frozen=True)
class LabelReader:
    """Reads labels batch by batch, so that a third one is caught whichever batch it is in."""

    pos_label: Any = None
    seen: tuple[Any, ...] = ()

    def __post_init__(self) -> None:
        check_single("pos_label", self.pos_label)

    def read(self, labels: Column) -> tuple[Array, "LabelReader"]:
        """Which rows are cases (either, for a missing label), and the next batch's reader."""
        if labels.values.dtype == np.bool_ and self.pos_label is None and {*self.seen} == {0, 1}:
            return labels.values, self
        codes = _two_classes(labels)
        found = labels.labels(codes).tolist()
        reader = self.including(labels.name, found)
        positive = 1 if self.pos_label is None else self.pos_label
        if positive not in found:
            return np.zeros(labels.values.size, np.bool_), reader
        return labels.values == codes[found.index(positive)], reader

    def including(self, name: str, found: Sequence[Any]) -> "LabelReader":
        seen = [*self.seen, *(label for label in found if label not in self.seen)]
        if len(seen) > 2:
            raise InputError(
                "`{name}` must be binary, but has more than two labels: {values}. Correct or "
                "remove the rows with other labels.",
                name=name,
                values=listed(seen),
            )
        _check_positive(name, seen, self.pos_label)
        return LabelReader(self.pos_label, tuple(seen))


def mark_cases(labels: Column, pos_label: Any) -> Array:
    if labels.values.dtype == np.bool_ and pos_label is None:
        return labels.values
    return LabelReader(pos_label).read(labels)[0]


def greater_label(labels: Column) -> Any:
    """scikit-learn's rule for the positive class."""
    return max(labels.labels(_two_classes(labels)).tolist(), default=None)


def _check_positive(name: str, found: list[Any], pos_label: Any) -> None:
    if pos_label is None:
        if set(found) <= {0, 1} or set(found) <= {-1, 1}:
            return
        if len(found) == 1:
            raise UndefinedError(
                "`{name}` has only one class, {value}. Both classes are needed, and `pos_label` "
                "to name the positive one.",
                name=name,
                value=quoted(found[0]),
            )
        raise InputError(
            "`{name}` holds {values}. Say which is the positive class with `pos_label`.",
            name=name,
            values=listed(sorted(found, key=str)),
        )
    if len(found) == 2 and pos_label not in found:
        raise InputError(
            "`pos_label` is {value}, but `{name}` holds {values}. Name one of those.",
            value=quoted(pos_label),
            name=name,
            values=listed(found),
        )


def _two_classes(labels: Column, remedy: str = "") -> Array:
    missing = labels.missing()
    values = labels.values if missing is None else labels.values[~missing]
    if not values.size:
        return values
    low, high = values.min(), values.max()
    if low == high:
        return values[:1]
    neighbours = values.dtype.kind in "biu" and int(high) - int(low) == 1
    if neighbours or np.count_nonzero((values == low) | (values == high)) == values.size:
        return np.array([low, high])
    distinct, counts = np.unique(values, return_counts=True)
    rarest = distinct[np.argmin(counts)]
    at_rarest = labels.values == rarest
    position = int(np.argmax(at_rarest if missing is None else at_rarest & ~missing))
    hint = (
        "Are outcome and score swapped?" if distinct.size > 10 or values.dtype.kind == "f" else ""
    )
    raise InputError(
        "`{name}` must be binary, but has {count:,} distinct labels ({values}), such as {rarest} "
        "at {position}. " + (remedy or hint or "Correct or remove the rows with other labels."),
        position,
        name=labels.name,
        count=distinct.size,
        values=listed(labels.labels(distinct[:7])),
        rarest=listed(labels.labels(np.array([rarest]))),
    )


def event_status(
    event: Column,
    cause: Any,
    *,
    pos_label: Any = None,
    censored: Any = None,
    must_occur: bool = True,
) -> NDArray[np.int8]:
    """CENSORED, EVENT or COMPETING for each row of a column without missing values.

    Without `must_occur`, the rows need not have the `cause` or the censored label.
    """
    if cause is pos_label is censored is None:
        return _zero_or_one(event).astype(np.int8)
    for name, label in ("cause", cause), ("pos_label", pos_label), ("censored", censored):
        check_single(name, label)
    if cause is None:
        return _one_of_two(event, pos_label, censored).astype(np.int8)
    if pos_label is not None:
        raise InputError("`cause` and `pos_label` both name the event. Give only `cause`.")
    if cause == (0 if censored is None else censored):
        raise InputError(
            "`cause` must be one code other than {value}, which stands for a censored row. If it "
            "does not, name the label that does with `censored`.",
            value=quoted(cause),
        )
    of_cause = has_label(event, cause)
    is_censored = has_label(event, 0 if censored is None else censored)
    if must_occur and not of_cause.any():
        raise UndefinedError(
            "No event has `cause` {value}: `{name}` holds {values}.",
            value=quoted(cause),
            name=event.name,
            values=_held(event),
        )
    # Without this check, R's coding of 1 for censored and 2 for dead would pass as two causes.
    if must_occur and censored != 0 and event.values.dtype != np.bool_ and not is_censored.any():
        raise InputError(
            "No row of `{name}` has the censored label {value}: it holds {values}. Name that "
            "label with `censored`, or set `censored` to 0 if no row is censored.",
            name=event.name,
            value=quoted(0 if censored is None else censored),
            values=_held(event),
        )
    status: NDArray[np.int8] = (~is_censored).astype(np.int8) * np.int8(COMPETING) - of_cause
    return status


def has_label(column: Column, label: Any) -> Flags:
    """Which rows hold this label."""
    if column.categories is None:
        return np.asarray(column.values == label)
    return np.array([item == label for item in column.categories], np.bool_)[column.values]


def _held(column: Column) -> str:
    return listed(column.labels(np.unique(column.values)[:7]))


def _zero_or_one(event: Column) -> Flags:
    if event.values.dtype == np.bool_:
        return event.values
    happened = has_label(event, 1)
    known = happened | has_label(event, 0)
    if not known.all():
        # The rarest label is the likeliest slip of the pen.
        _, first, counts = np.unique(event.values[~known], return_index=True, return_counts=True)
        position = int(np.flatnonzero(~known)[first[np.argmin(counts)]])
        raise InputError(
            "`{name}` must be 0 (censored) or 1 (event), but has {value} at {position}. For two "
            "other labels, such as 1/2, name the event with `pos_label` or the other with "
            "`censored`. For competing risks, name the event of interest with `cause`.",
            position,
            name=event.name,
            value=quoted(event.labels(event.values)[position]),
        )
    return happened


def _one_of_two(event: Column, pos_label: Any, censored: Any) -> Flags:
    named = {"pos_label": pos_label, "censored": censored}
    named = {name: label for name, label in named.items() if label is not None}
    if len(named) == 2 and pos_label == censored:
        raise InputError("`pos_label` and `censored` must name different labels.")
    found = _two_classes(event, "For competing risks, name the event of interest with `cause`.")
    held = event.labels(found).tolist()
    unnamed = [label for label in held if label not in named.values()]
    for name, label in named.items():
        if label not in held and len(unnamed) + len(named) > 2:
            raise InputError(
                "`{option}` is {value}, but `{name}` holds {values}. Name one of those.",
                option=name,
                value=quoted(label),
                name=event.name,
                values=listed(held),
            )
    return ~has_label(event, censored) if pos_label is None else has_label(event, pos_label)
