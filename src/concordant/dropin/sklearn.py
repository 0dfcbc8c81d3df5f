"""In place of `roc_auc_score`, `roc_curve` and `average_precision_score` of `sklearn.metrics`."""

import warnings
from collections.abc import Callable
from typing import Any, Literal, TypeAlias, overload

import numpy as np

from concordant.binary.auc import auc
from concordant.binary.multiclass import multiclass_auc
from concordant.binary.roc_analysis import roc
from concordant.binary.sample import binary_sample, plain_auc
from concordant.dropin.arguments import by_value
from concordant.inputs.columns import Array, Column, Data, Floats, Ints, as_columns, by_position
from concordant.inputs.errors import InputError, UndefinedError, listed
from concordant.inputs.labels import greater_label, has_label, mark_cases
from concordant.inputs.options import check_choice, check_flag, check_single, number_between
from concordant.inputs.plain import are_bare
from concordant.inputs.rows import usable_rows
from concordant.inputs.scales import as_floats, on_one_scale
from concordant.pairs.sorting.groups import group_codes

Average: TypeAlias = Literal["micro", "macro", "samples", "weighted"]
_Metric: TypeAlias = Callable[[Column, Column, Column | None], float]


@overload
def roc_auc_score(
    y_true: Data,
    y_score: Data,
    *,
    average: Average = "macro",
    sample_weight: Data | None = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Data | None = None,
) -> float: ...


@overload
def roc_auc_score(
    y_true: Data,
    y_score: Data,
    *,
    average: None,
    sample_weight: Data | None = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Data | None = None,
) -> float | Floats: ...


def roc_auc_score(
    y_true: Data,
    y_score: Data,
    *,
    average: Average | None = "macro",
    sample_weight: Data | None = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Data | None = None,
) -> float | Floats:
    """The AUC for a binary, multiclass or multilabel target. The greater label is the positive.

    A higher score points to the positive class, and tied scores count half.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n,) or (n, k)
        Labels or 0/1 indicators, and a score for each class or indicator.
    average : {"macro", "weighted", "micro", "samples", None}
        How the AUCs of several columns are combined. None gives each.
    sample_weight : array-like of shape (n,), optional
        Each row's weight.
    max_fpr : float, optional
        Gives the standardised area up to this false-positive rate.
    multi_class : {"raise", "ovr", "ovo"}
        Each class against the rest, or against each other one.
    labels : array-like of shape (k,), optional
        The class of each column, by default the sorted labels. `y_true` need not have them all.

    Returns
    -------
    float or ndarray of shape (k,)
        In an array, an undefined AUC is NaN, with a warning.

    Examples
    --------
    >>> roc_auc_score(["no", "no", "yes", "yes"], [1, 2, 2, 3])
    0.875
    """
    check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
    targets, scores, weight = _columns(y_true, y_score, sample_weight, average)
    low = 0 if max_fpr is None else 1 - number_between("max_fpr", max_fpr, closed=True)
    if low == 1:
        raise InputError("`max_fpr` must be above 0.")
    partial = low > 0
    if len(targets) == 1 and len(scores) > 1:
        if multi_class == "raise" or partial or len(scores) == 2:
            raise InputError(
                "A binary `y_true` needs the greater label's column of `y_score` alone. "
                'A multiclass one needs `multi_class` "ovr" or "ovo", and no `max_fpr`.'
            )
        usable_rows([*targets, *scores], weight, nan_policy=None)
        code = _column_codes(targets[0], labels, len(scores))
        present = np.flatnonzero(np.bincount(code, None if weight is None else as_floats(weight)))
        if multi_class == "ovo" or (present.size == len(scores) and average != "samples"):
            options: Any = {"method": multi_class, "average": average, "sample_weight": weight}
            mean: float | Floats = multiclass_auc(code, [scores[own] for own in present], **options)
            return mean
        targets = [Column("y_true", code == own) for own in range(len(scores))]

    def binary(target: Column, score: Column, weight: Column | None) -> float:
        plain = weight is None and not partial and are_bare(target, score)
        if plain and (area := plain_auc(target.values, score.values)) is not None:
            return area
        options: dict[str, Any] = {"pos_label": greater_label(target), "sample_weight": weight}
        if not partial:
            return auc(target, score, **options)
        return roc(target, score, **options).partial_auc(specificity=(low, 1), standardize=True)

    return _averaged(binary, targets, scores, weight, average)


def roc_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Any = None,
    sample_weight: Data | None = None,
    drop_intermediate: bool = True,
) -> tuple[Floats, Floats, Array]:
    """The ROC curve. A row is called positive at or above the threshold.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n,)
        Labels and scores.
    pos_label : optional
        The positive label, if it is not 1. All other labels are then negative.
    sample_weight : array-like of shape (n,), optional
        Each row's weight.
    drop_intermediate : bool
        Whether to leave out points that lie halfway between their neighbours.

    Returns
    -------
    fpr, tpr, thresholds : ndarray
        From the strictest threshold down.

    Examples
    --------
    >>> roc_curve([0, 1, 1], [1, 1, 2])
    (array([0., 0., 1.]), array([0. , 0.5, 1. ]), array([inf,  2.,  1.]))
    """
    check_flag("drop_intermediate", drop_intermediate)
    target = by_position("y_true", y_true)
    weight = None if sample_weight is None else by_position("sample_weight", sample_weight)
    check_single("pos_label", pos_label)
    score = by_value(by_position("y_score", y_score))
    usable_rows([target, score, weight], nan_policy=None)
    is_case = target if pos_label is None else has_label(target, pos_label)
    result = roc(is_case, score, sample_weight=weight)
    kept = np.ones(result.fpr.size, np.bool_)
    if drop_intermediate:
        kept[2:-1] = (np.diff(result._evidence.curve.fp[1:], 2) != 0) | (
            np.diff(result._evidence.curve.tp[1:], 2) != 0
        )
    points = np.flatnonzero(kept)
    return result.fpr[points], result.tpr[points], result.thresholds[points]


@overload
def average_precision_score(
    y_true: Data,
    y_score: Data,
    *,
    average: Average = "macro",
    pos_label: Any = 1,
    sample_weight: Data | None = None,
) -> float: ...


@overload
def average_precision_score(
    y_true: Data,
    y_score: Data,
    *,
    average: None,
    pos_label: Any = 1,
    sample_weight: Data | None = None,
) -> float | Floats: ...


def average_precision_score(
    y_true: Data,
    y_score: Data,
    *,
    average: Average | None = "macro",
    pos_label: Any = 1,
    sample_weight: Data | None = None,
) -> float | Floats:
    """The mean precision at each positive row's score. A higher score points to a positive.

    Rows with tied scores are called positive together.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n,) or (n, k)
        Labels or 0/1 indicators, and a score for each sorted class or indicator.
    average : {"macro", "weighted", "micro", "samples", None}
        How the values of several columns are combined. None gives each.
    pos_label : optional
        The positive label of a binary target.
    sample_weight : array-like of shape (n,), optional
        Each row's weight.

    Returns
    -------
    float or ndarray of shape (k,)
        0, with a warning, where no row is positive.

    Examples
    --------
    >>> round(average_precision_score([0, 1, 0, 1], [1, 2, 2, 3]), 3)
    0.833
    """
    targets, scores, weight = _columns(y_true, y_score, sample_weight, average)
    check_single("pos_label", pos_label)
    if len(scores) > 1 and pos_label != 1:
        raise InputError("`pos_label` must be 1 for a multiclass or multilabel target.")
    if len(targets) == 1 and len(scores) > 2:
        usable_rows(targets, nan_policy=None)
        code = _column_codes(targets[0], None, len(scores))
        targets = [Column("y_true", code == own) for own in range(len(scores))]

    def binary(target: Column, score: Column, weight: Column | None) -> float:
        sample = binary_sample(
            target, score, pos_label=pos_label, sample_weight=weight, nan_policy=None
        )
        if sample.is_case.all():  # precision is defined without controls
            return 1.0
        if not sample.is_case.any():
            warnings.warn("`y_true` has no positive row, so the precision is 0.", stacklevel=2)
            return 0.0
        return roc(sample.is_case, sample.keys, sample_weight=sample.rows.weight).average_precision

    return _averaged(binary, targets, scores, weight, average)


def _columns(
    y_true: Data, y_score: Data, weight: Data | None, average: Any
) -> tuple[list[Column], list[Column], Column | None]:
    check_choice("average", average, (None, "micro", "macro", "samples", "weighted"))
    targets, scores = as_columns("y_true", y_true)[0], as_columns("y_score", y_score)[0]
    for column in targets:
        column.index = None  # scikit-learn matches rows by position
    weights = None if weight is None else by_value(by_position("sample_weight", weight))
    return targets, list(map(by_value, scores)), weights


def _column_codes(target: Column, labels: Data | None, columns: int) -> Ints:
    """Each row's column of scores. Classes sort by their labels, also in an ordered categorical."""
    code, found = group_codes(target)
    classes = sorted(found.tolist())
    if labels is not None:
        given = by_position("labels", labels)
        usable_rows([given], nan_policy=None)
        classes = given.written(given.values).tolist()
    position = {label: at for at, label in enumerate(classes)}
    if not (len(classes) == len(position) == columns and position.keys() >= set(found.tolist())):
        raise InputError(
            "`y_score` has {columns:,} columns, which do not match the classes {values}. `labels` "
            "must name each column's class once, and every class of `y_true`.",
            columns=columns,
            values=listed(found),
        )
    return np.array([position[label] for label in found.tolist()], np.int32)[code]


def _averaged(
    metric: _Metric,
    targets: list[Column],
    scores: list[Column],
    weight: Column | None,
    average: str | None,
) -> float | Floats:
    if len(targets) != len(scores):
        raise InputError(f"`y_score` must have {len(targets)} column(s), but has {len(scores)}.")
    if len(targets) == 1:
        return metric(targets[0], scores[0], weight)
    usable_rows([*targets, *scores], weight, nan_policy=None)
    is_case = np.array([mark_cases(target, None) for target in targets])
    keys = np.array(on_one_scale(*scores))
    amounts = np.ones(keys.shape[1]) if weight is None else as_floats(weight)

    def each(marks: Array, values: Array, weights: Array | None) -> float:
        amounts = None if weight is None or weights is None else Column("sample_weight", weights)
        try:
            return metric(Column("y_true", marks), Column("y_score", values), amounts)
        except UndefinedError:
            if average is not None:
                raise
            warnings.warn("A column of `y_true` has one class, so its AUC is NaN.", stacklevel=2)
            return np.nan

    if average == "micro":
        return each(is_case.ravel(), keys.ravel(), np.tile(amounts, len(keys)))
    if average == "samples":
        rows = np.flatnonzero(amounts)
        by_row = [each(is_case[:, row], keys[:, row], None) for row in rows]
        return float(np.average(by_row, weights=amounts[rows]))
    shares = is_case @ amounts if average == "weighted" else np.ones(len(keys))
    used = np.flatnonzero(shares)
    if not used.size:  # no row is positive
        return 0.0
    values = np.array([each(is_case[label], keys[label], amounts) for label in used])
    return values if average is None else float(np.average(values, weights=shares[used]))
