"""Checked rows with several classes or labels, and a score for each."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from concordant import limits
from concordant.binary.sample import check_class_weights
from concordant.inputs.columns import Array, Column, Data, as_column, as_columns
from concordant.inputs.errors import InputError, UndefinedError, listed
from concordant.inputs.labels import mark_cases
from concordant.inputs.options import check_limit
from concordant.inputs.rows import Rows, usable_rows
from concordant.pairs.sorting.groups import group_codes


@dataclass(slots=True)
class ClassSample:
    """The kept rows. `labels`, `scores` and `sizes` have an entry for each column of scores."""

    labels: list[Any]
    scores: list[Column]
    rows: Rows
    sizes: Array
    """The weight of each column's cases."""
    code: Array | None
    """Each row's column, if each has exactly one label."""
    marks: list[Array] | None = None
    """Otherwise, each column's cases."""

    def is_case(self, column: int) -> Array:
        return np.asarray(self.code == column) if self.marks is None else self.marks[column]

    def usable(self) -> list[int]:
        """The columns that have both cases and controls."""
        held = np.flatnonzero(self.sizes).tolist()
        if self.marks is not None:
            held = [column for column in held if not self.marks[column].all()]
        if len(held) < (1 if self.code is None else 2):
            raise UndefinedError("`y_true` has only one class. An AUC needs at least two.")
        check_class_weights(float(self.sizes[held].min()), float(self.sizes.max()))
        return held


def class_sample(
    y_true: Data,
    y_score: Data,
    labels: Data | None,
    sample_weight: Data | None,
    nan_policy: str,
    cluster: Column | None = None,
) -> ClassSample:
    outcomes, scores = as_columns("y_true", y_true)[0], as_columns("y_score", y_score)[0]
    check_limit("classes", len(scores), limits.CLASSES, "Merge the rare ones.")
    rows = usable_rows([*outcomes, *scores, cluster], sample_weight, None, nan_policy)
    order = None if labels is None else checked_labels("labels", labels)
    scores, marks, code = [score.take(rows.kept) for score in scores], None, None
    if len(outcomes) == 1:
        code, order = class_codes(outcomes[0].take(rows.kept), order)
        if len(order) < 2:
            raise UndefinedError("`y_true` has only one class. An AUC needs at least two.")
    else:
        marks = [rows.select(mark_cases(outcome, None)) for outcome in outcomes]
        order = order or _names(y_true) or list(range(len(marks)))
        if len(order) != len(marks):
            raise InputError(f"`labels` must name each of the {len(marks):,} columns of `y_true`.")
        if (sum(marks, np.int32(0)) == 1).all():  # one-hot
            code, marks = np.argmax(marks, axis=0), None
    _check_columns(order, len(scores), [] if labels is not None else _names(y_score))
    if marks is None:
        assert code is not None
        sizes = np.bincount(code, rows.weight, len(order))
    else:
        sizes = np.array([np.bincount(mark, rows.weight, 2)[1] for mark in marks])
    return ClassSample(order, scores, rows, sizes, code, marks)


def checked_labels(name: str, labels: Data) -> list[Any]:
    given = as_column(name, labels)
    usable_rows([given], nan_policy=None)
    order: list[Any] = given.labels(given.values).tolist()
    if len(set(order)) < len(order):
        raise InputError(f"`{name}` names a class twice.")
    return order


def class_codes(
    outcome: Column, order: list[Any] | None, name: str = "labels"
) -> tuple[Array, Any]:
    """Each row's position in `order`. That is by default the sorted labels, as models sort them."""
    code, present = group_codes(outcome)
    found = present.tolist()
    try:
        order = sorted(found) if order is None else order
    except TypeError:
        raise InputError(
            "`y_true`'s classes cannot be sorted. State their order with `labels`."
        ) from None
    position = {label: column for column, label in enumerate(order)}
    if unknown := [label for label in found if label not in position]:
        raise InputError(
            "`y_true` has {found}, which `{name}` lacks.", found=listed(unknown), name=name
        )
    columns = [position[label] for label in found]
    return code if columns == list(range(len(found))) else np.array(columns, np.int32).take(
        code
    ), order


def _names(table: Any) -> list[Any]:
    names = list(getattr(table, "column_names", getattr(table, "columns", ())))
    return names if len(set(names)) == len(names) else []


def _check_columns(order: list[Any], columns: int, names: list[Any]) -> None:
    if len(order) != columns:
        raise InputError(
            "`y_score` has {columns:,} columns but there are {count:,} classes ({classes}). Give "
            "one column for each class, and name them with `labels` if some class has no row.",
            columns=columns,
            count=len(order),
            classes=listed(order),
        )
    if names != order and set(names) == set(order):
        raise InputError(
            "`y_score`'s columns are named {names}, which is not the order of the classes "
            "({classes}). State their order with `labels`.",
            names=listed(names),
            classes=listed(order),
        )
