"""`cv_auc`: the mean AUC over the folds of a cross-validation."""

from typing import Any

import numpy as np

from concordant.binary.grouped import GroupedAuc, grouped_sample
from concordant.inference.design import Design, cluster_codes
from concordant.inference.evidence import Influences
from concordant.inputs.columns import Data, as_column
from concordant.inputs.errors import InputError, UndefinedError, listed
from concordant.inputs.options import Direction, NanPolicy
from concordant.inputs.rows import optional_column
from concordant.pairs.sorting.groups import is_nested
from concordant.pairs.sorting.ordering import order_by_group, rank_rows
from concordant.pairs.two_classes.tally import add_by_level, unit_influence


class CrossValidatedAuc(GroupedAuc):
    """The mean AUC over folds, whose error takes rows as the sample. Made by `cv_auc`."""


def cv_auc(
    y_true: Data,
    y_score: Data,
    fold: Data,
    *,
    cluster: Data | None = None,
    pos_label: Any = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
) -> CrossValidatedAuc:
    """Give the mean AUC of out-of-fold scores. Two models on the same rows can be paired.

    Parameters
    ----------
    y_true, y_score, fold : array-like of shape (n,)
        Two labels, the score, and each row's fold. Every fold needs both classes.
    cluster : array-like of shape (n,), optional
        Rows that share it may be dependent, and must lie within one fold.
    pos_label, direction, nan_policy
        As in `auc`.

    Returns
    -------
    CrossValidatedAuc

    References
    ----------
    LeDell, Petersen and van der Laan (2015), Electronic Journal of Statistics 9, 1583-1607.

    Examples
    --------
    >>> cv_auc([0, 1, 0, 1], [1, 2, 4, 3], fold=[1, 1, 2, 2]).values.tolist()
    [1.0, 0.0]
    """
    clusters = optional_column("cluster", cluster)
    sample, folds = grouped_sample(
        y_true, y_score, as_column("fold", fold), pos_label, direction, nan_policy, clusters
    )
    is_case, size = sample.is_case, sample.is_case.size
    unit = cluster_codes(clusters, sample.rows)
    if unit is not None and not is_nested(unit, folds.code):
        raise InputError(
            "A `cluster` has rows in more than one `fold`, which leaks between training and "
            "testing. Split the folds by cluster."
        )
    gathered, starts = order_by_group(folds.code, folds.labels.size)
    class_share = np.bincount(is_case) / size
    count = folds.labels.size
    values, influence, units = np.empty(count), np.empty(size), np.empty(count)
    replicated = False
    for code, rows in enumerate(np.split(gathered, starts[1:-1])):
        cases, ranks = is_case[rows], rank_rows(sample.keys[rows])
        sizes = np.bincount(cases, minlength=2)
        if not sizes.all():
            raise UndefinedError(
                "`fold` {values} has only one class. Use stratified folds.",
                values=listed(folds.labels[[code]]),
            )
        values[code], within = unit_influence(add_by_level(ranks, cases, None), ranks, cases)
        influence[rows] = within * (sizes / class_share).take(cases.view(np.uint8))
        units[code], held = rows.size, sizes.tolist()
        if unit is not None:
            units[code] = np.unique(unit[rows]).size
            held = [np.unique(unit[rows][side]).size for side in (cases, ~cases)]
        replicated |= min(held) > 1
    # LeDell's variance is the mean over folds of their units' mean square, over all the units.
    influence *= np.sqrt(units.sum() / (count * units)).take(folds.code) / size
    design = Design(sample.rows, (is_case.copy(),), unit)
    sampling = design.sampling({"controls": ~is_case, "cases": is_case})
    mean = float(values.mean())
    # Each fold's own mean costs a degree of freedom, which that variance does not allow for.
    lacking = None if replicated else "cases and two controls (or clusters with them) in some fold"
    evidence = Influences(mean, influence, design, sampling, sampling.inflation(count), lacking)
    return CrossValidatedAuc(
        evidence,
        "LeDell",
        size,
        sample.rows.dropped,
        tuple(design.facts()),
        groups=folds.labels,
        values=values,
        weights=np.full(count, 1 / count),
    )
