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
                f"`{name}` must be binary, but has more than two labels: {listed(seen)}. "
                "Correct or remove the rows with other labels."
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
                f"`{name}` has only one class, {quoted(found[0])}. Both classes are needed, and "
                "`pos_label` to name the positive one."
            )
        raise InputError(
            f"`{name}` holds {listed(sorted(found, key=str))}. "
            "Say which is the positive class with `pos_label`."
        )
    if len(found) == 2 and pos_label not in found:
        raise InputError(
            f"`pos_label` is {quoted(pos_label)}, but `{name}` holds {listed(found)}. "
            "Name one of those."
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
        f"`{labels.name}` must be binary, but has {distinct.size:,} distinct labels "
        f"({listed(labels.labels(distinct[:7]))}), such as "
        f"{listed(labels.labels(np.array([rarest])))} at position {position}. "
        + (hint or "Correct or remove the rows with other labels."),
        position,
    )


def event_status(event: Column, cause: Any, *, must_occur: bool = True) -> Array:
    """CENSORED, EVENT or COMPETING for each row of a column without missing values."""
    if cause is None and event.values.dtype == np.bool_:
        return event.values.astype(np.int8)
    check_single("cause", cause)
    if cause == 0:
        raise InputError(f"`cause` must be one code other than 0 (censored), not {quoted(cause)}.")
    if (
        event.values.size
        and event.categories is not None
        and not all(hasattr(code, "as_integer_ratio") for code in event.categories)
    ):
        counts = np.bincount(event.values)
        position = int(np.argmin(counts[event.values]))
        raise InputError(
            f"`{event.name}` must hold numeric codes with 0 for a censored row, but has "
            f"{quoted(event.categories[event.values[position]])} at position {position}. "
            "Recode it.",
            position,
        )
    codes = event.labels(event.values)
    happened, of_cause = codes != 0, codes == (1 if cause is None else cause)
    if cause is None and np.count_nonzero(happened) != np.count_nonzero(of_cause):
        position = int(np.argmax(happened & ~of_cause))
        raise InputError(
            f"`{event.name}` must be 0 (censored) or 1 (event), but has {quoted(codes[position])} "
            f"at position {position}. If it is coded 1/2 for censored/event, recode it to 0/1. "
            "For competing risks, name the event of interest with `cause`.",
            position,
        )
    if cause is not None and must_occur and not of_cause.any():
        raise UndefinedError(
            f"No event has `cause` {quoted(cause)}: `{event.name}` holds "
            f"{listed(np.unique(codes))}."
        )
    status: Array = happened.astype(np.int8) * np.int8(COMPETING) - of_cause
    return status
