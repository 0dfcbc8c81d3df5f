"""In place of `roc_auc_score`, `roc_curve` and `average_precision_score` of `sklearn.metrics`."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from concordant.binary.auc import auc
from concordant.binary.multiclass import multiclass_auc
from concordant.binary.roc_analysis import roc
from concordant.binary.sample import binary_sample, plain_auc
from concordant.inputs.columns import Array, Column, Data, as_columns, by_position
from concordant.inputs.errors import InputError
from concordant.inputs.labels import greater_label, mark_cases
from concordant.inputs.options import check_choice, check_flag, check_single, number_between
from concordant.inputs.plain import are_bare
from concordant.inputs.rows import usable_rows
from concordant.inputs.scales import as_floats, on_one_scale
from concordant.pairs.sorting.groups import group_codes

Average: TypeAlias = Literal["micro", "macro", "samples", "weighted"]
Floats: TypeAlias = NDArray[np.float64]
_Metric: TypeAlias = Callable[[Data, Data, Data], float]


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
        options: dict[str, Any] = {"method": multi_class, "average": average}
        return multiclass_auc(targets[0], scores, labels=labels, sample_weight=weight, **options)  # type: ignore[no-any-return]

    def binary(target: Column, score: Column, weight: Data) -> float:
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
    """(fpr, tpr, thresholds). With `pos_label`, all other labels are negative."""
    check_flag("drop_intermediate", drop_intermediate)
    target = by_position("y_true", y_true)
    weight = None if sample_weight is None else by_position("sample_weight", sample_weight)
    is_case = target if pos_label is None else _is_label(target, pos_label)
    result = roc(is_case, by_position("y_score", y_score), sample_weight=weight)
    kept = np.ones(result.fpr.size, np.bool_)
    if drop_intermediate:
        kept[2:-1] = (np.diff(result.curve.fp[1:], 2) != 0) | (np.diff(result.curve.tp[1:], 2) != 0)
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
    """Average precision for a binary, multiclass or multilabel target."""
    targets, scores, weight = _columns(y_true, y_score, sample_weight, average)
    check_single("pos_label", pos_label)
    if len(scores) > 1 and pos_label != 1:
        raise InputError("`pos_label` must be 1 for a multiclass or multilabel target.")
    if len(targets) == 1 and len(scores) > 2:
        usable_rows(targets, nan_policy=None)
        code, classes = group_codes(targets[0])
        targets = [Column("y_true", code == own) for own in range(classes.size)]

    def binary(target: Column, score: Column, weight: Data) -> float:
        sample = binary_sample(
            target, score, pos_label=pos_label, sample_weight=weight, nan_policy=None
        )
        if sample.is_case.all():  # precision is defined without controls
            return 1.0
        return roc(sample.is_case, sample.keys, sample_weight=sample.rows.weight).average_precision

    return _averaged(binary, targets, scores, weight, average)


def _columns(
    y_true: Data, y_score: Data, weight: Data, average: Any
) -> tuple[list[Column], list[Column], Column | None]:
    check_choice("average", average, (None, "micro", "macro", "samples", "weighted"))
    targets, scores = as_columns("y_true", y_true)[0], as_columns("y_score", y_score)[0]
    for column in *targets, *scores:
        column.index = None  # scikit-learn matches rows by position
    return targets, scores, None if weight is None else by_position("sample_weight", weight)


def _is_label(target: Column, label: Any) -> Array:
    check_single("pos_label", label)
    usable_rows([target], nan_policy=None)
    matches: Array = (
        target.values == label
        if target.categories is None
        else (target.categories == label)[target.values]
    )
    return matches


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
        return metric(
            Column("y_true", marks), Column("y_score", values), None if weight is None else weights
        )

    if average == "micro":
        return each(is_case.ravel(), keys.ravel(), np.tile(amounts, len(keys)))
    if average == "samples":
        rows = np.flatnonzero(amounts)
        by_row = [each(is_case[:, row], keys[:, row], None) for row in rows]
        return float(np.average(by_row, weights=amounts[rows]))
    shares = is_case @ amounts if average == "weighted" else np.ones(len(keys))
    used = np.flatnonzero(shares) if shares.any() else range(len(keys))
    values = np.array([each(is_case[label], keys[label], amounts) for label in used])
    return values if average is None else float(np.average(values, weights=shares[used]))
