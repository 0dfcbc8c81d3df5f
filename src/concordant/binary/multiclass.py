"""`multiclass_auc`: one binary AUC for each class's column."""

from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from concordant import limits
from concordant.binary.sample import check_class_weights, checked_auc
from concordant.inputs.columns import Array, Data, as_column, as_columns
from concordant.inputs.errors import InputError, UndefinedError, listed
from concordant.inputs.options import NanPolicy, check_choice, check_limit
from concordant.inputs.rows import usable_rows
from concordant.inputs.scales import as_keys, on_one_scale
from concordant.pairs.runtime.threads import map_threads
from concordant.pairs.sorting.groups import group_codes


@overload
def multiclass_auc(
    y_true: Data,
    y_score: Data,
    *,
    labels: Sequence[Any] | Array | None = None,
    method: Literal["ovo", "ovr"] = "ovo",
    average: Literal["macro", "weighted", "micro"] = "macro",
    sample_weight: Data | None = None,
    nan_policy: NanPolicy = "raise",
) -> float: ...


@overload
def multiclass_auc(
    y_true: Data,
    y_score: Data,
    *,
    labels: Sequence[Any] | Array | None = None,
    method: Literal["ovr"],
    average: None,
    sample_weight: Data | None = None,
    nan_policy: NanPolicy = "raise",
) -> NDArray[np.float64]: ...


def multiclass_auc(
    y_true: Data,
    y_score: Data,
    *,
    labels: Sequence[Any] | Array | None = None,
    method: str = "ovo",
    average: str | None = "macro",
    sample_weight: Data | None = None,
    nan_policy: NanPolicy = "raise",
) -> float | NDArray[np.float64]:
    """The AUC of a score for each class. The columns follow `labels`, or the sorted labels.

    Parameters
    ----------
    method : {"ovo", "ovr"}
        Each class against each other one (Hand and Till), or against all the rest together.
    average : {"macro", "weighted", "micro", None}
        Equal weights, or weights by size. "ovr" can also stack all columns into one ("micro"),
        or give each class's AUC (None).

    Examples
    --------
    >>> multiclass_auc(["a", "b", "c"], [[0.8, 0.1, 0.1], [0.3, 0.4, 0.3], [0.1, 0.5, 0.4]])
    0.8333333333333334
    """
    check_choice("method", method, ("ovo", "ovr"))
    check_choice("average", average, ("macro", "weighted", "micro", None))
    if method == "ovo" and average in ("micro", None):
        raise InputError('`average` {average} needs `method="ovr"`.', average=repr(average))
    outcome, (scores, _) = as_column("y_true", y_true), as_columns("y_score", y_score)
    check_limit("classes", len(scores), limits.CLASSES, "Merge the rare ones.")
    rows = usable_rows([outcome, *scores], sample_weight, None, nan_policy)
    code, found = group_codes(outcome.take(rows.kept))
    columns = _column_codes(found.tolist(), labels, len(scores), y_score)
    scores, weight = [score.take(rows.kept) for score in scores], rows.weight
    sizes = np.bincount(code, weight)
    check_class_weights(float(sizes.min()), float(sizes.max()))
    if average == "micro":
        is_case = np.concatenate([code == own for own in columns])
        stacked = None if weight is None else np.tile(weight, len(columns))
        return checked_auc(is_case, np.concatenate(on_one_scale(*scores)), stacked)

    def one_column(position: int) -> tuple[float, float]:
        own, keys = columns[position], as_keys(scores[position])[0]
        if method == "ovr":
            share = sizes[own] if average == "weighted" else 1
            return checked_auc(code == own, keys, weight), share
        # Weighting each rival class to its share turns the mean of its AUCs into one AUC.
        shares = sizes + sizes[own] if average == "weighted" else np.ones(sizes.size)
        mass = (shares / sizes).take(code)
        area = checked_auc(code == own, keys, mass if weight is None else mass * weight)
        return area, shares.sum() - shares[own]

    areas, shares = np.array(map_threads(one_column, range(len(columns)), code.size)).T
    return areas if average is None else float(np.average(areas, weights=shares))


def _column_codes(found: list[Any], labels: Any, columns: int, y_score: Data) -> list[int]:
    """The class code that each column of scores stands for."""
    if len(found) < 2:
        raise UndefinedError("`y_true` has only one class. An AUC needs at least two.")
    order = found
    if labels is not None:
        given = as_column("labels", labels)
        usable_rows([given], nan_policy=None)
        order = given.labels(given.values).tolist()
    code = {label: position for position, label in enumerate(found)}
    if len(set(order)) < len(order):
        raise InputError("`labels` names a class twice.")
    if unknown := [label for label in order if label not in code]:
        raise UndefinedError(
            "`labels` names {values}, which no row of `y_true` has.", values=listed(unknown)
        )
    if len(order) < len(found):
        raise InputError(
            "`y_true` has {values}, which `labels` lacks.", values=listed(set(found) - set(order))
        )
    if len(order) != columns:
        raise InputError(
            "`y_score` has {columns:,} columns but there are {count:,} classes ({values}). Give "
            "one column for each class.",
            columns=columns,
            count=len(order),
            values=listed(order),
        )
    names = list(getattr(y_score, "column_names", getattr(y_score, "columns", ())))
    if labels is None and names != order and set(names) == set(order):
        raise InputError(
            "`y_score`'s columns are named {values}, which is not the sorted order of the "
            "classes. State their order with `labels`.",
            values=listed(names),
        )
    return [code[label] for label in order]
