"""Class labels and event codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from concordant.inputs.columns import Array, Column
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


def _two_classes(labels: Column) -> Array:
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
        "at {position}. " + (hint or "Correct or remove the rows with other labels."),
        position,
        name=labels.name,
        count=distinct.size,
        values=listed(labels.labels(distinct[:7])),
        rarest=listed(labels.labels(np.array([rarest]))),
    )


def event_status(event: Column, cause: Any, *, must_occur: bool = True) -> Array:
    """CENSORED, EVENT or COMPETING for each row of a column without missing values."""
    if cause is None and event.values.dtype == np.bool_:
        return event.values.astype(np.int8)
    check_single("cause", cause)
    if cause == 0:
        raise InputError(
            "`cause` must be one code other than 0 (censored), not {value}.", value=quoted(cause)
        )
    if (
        event.values.size
        and event.categories is not None
        and not all(hasattr(code, "as_integer_ratio") for code in event.categories)
    ):
        counts = np.bincount(event.values)
        position = int(np.argmin(counts[event.values]))
        raise InputError(
            "`{name}` must hold numeric codes with 0 for a censored row, but has {value} at "
            "{position}. Recode it.",
            position,
            name=event.name,
            value=quoted(event.categories[event.values[position]]),
        )
    codes = event.labels(event.values)
    happened, of_cause = codes != 0, codes == (1 if cause is None else cause)
    if cause is None and np.count_nonzero(happened) != np.count_nonzero(of_cause):
        position = int(np.argmax(happened & ~of_cause))
        raise InputError(
            "`{name}` must be 0 (censored) or 1 (event), but has {value} at {position}. If it is "
            "coded 1/2 for censored/event, recode it to 0/1. For competing risks, name the event "
            "of interest with `cause`.",
            position,
            name=event.name,
            value=quoted(codes[position]),
        )
    if cause is not None and must_occur and not of_cause.any():
        raise UndefinedError(
            "No event has `cause` {value}: `{name}` holds {values}.",
            value=quoted(cause),
            name=event.name,
            values=listed(np.unique(codes)),
        )
    status: Array = happened.astype(np.int8) * np.int8(COMPETING) - of_cause
    return status
