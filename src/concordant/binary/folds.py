"""`cv_auc`: the mean AUC over the folds of a cross-validation."""

import math
from typing import Any

import numpy as np

from concordant.binary.grouped import GroupedAuc, grouped_sample
from concordant.inference.design import cluster_codes, too_few
from concordant.inference.intervals import score_q
from concordant.inputs.columns import Array, Data, as_column
from concordant.inputs.errors import InputError, UndefinedError, listed
from concordant.inputs.options import Direction, NanPolicy
from concordant.inputs.rows import optional_column
from concordant.pairs.sorting.groups import is_nested
from concordant.pairs.sorting.ordering import order_by_group, rank_rows
from concordant.pairs.two_classes.tally import add_by_level, unit_influence
from concordant.storage import lazy


class CrossValidatedAuc(GroupedAuc):
    """The mean AUC over folds, whose error takes rows or clusters as the sampled units."""

    def __init__(
        self, folds: Array, values: Array, se: float, size: float, n: int, dropped: int
    ) -> None:
        super().__init__(folds, values, np.ones(values.size), 0, n, dropped, "equal")
        self._error, self._smaller_class, self.se_method = se, size, "LeDell"

    def _se(self) -> float:
        if math.isnan(self._error):
            raise too_few("cases and two controls (or clusters with them) in some fold")
        return self._error

    def _size(self) -> float:
        return self._smaller_class

    @lazy
    def spread(self) -> float:
        # Each fold's own mean costs a degree of freedom, which LeDell's error does not allow for.
        size = self._size()
        widened = self.se * math.sqrt(size / max(size - self.values.size, 1))
        return score_q(self.estimate, widened, size)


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
    """The mean AUC of out-of-fold scores, with the error of LeDell, Petersen and van der Laan.

    Every fold needs both classes, and a `cluster` must lie within one fold.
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
    values, pulls, units = np.empty(folds.labels.size), np.empty(size), np.empty(folds.labels.size)
    replicated = False
    for code, rows in enumerate(np.split(gathered, starts[1:-1])):
        cases, ranks = is_case[rows], rank_rows(sample.keys[rows])
        sizes = np.bincount(cases, minlength=2)
        if not sizes.all():
            raise UndefinedError(
                "`fold` {values} has only one class. Use stratified folds.",
                values=listed(folds.labels[[code]]),
            )
        values[code], influence = unit_influence(add_by_level(ranks, cases, None), ranks, cases)
        pulls[rows] = influence * (sizes / class_share).take(cases.view(np.uint8))
        units[code], held = rows.size, sizes.tolist()
        if unit is not None:
            units[code] = np.unique(unit[rows]).size
            held = [np.unique(unit[rows][side]).size for side in (cases, ~cases)]
        replicated |= min(held) > 1
    unit_fold, sides = folds.code, [is_case, ~is_case]
    if unit is not None:
        pulls = np.bincount(unit, pulls) * units.sum() / size
        sides = [np.bincount(unit, side) for side in sides]
        unit_fold = np.empty(pulls.size, np.int32)
        unit_fold[unit] = folds.code
    variance = float(np.mean(np.bincount(unit_fold, pulls * pulls) / units)) / pulls.size
    smaller = min(float(side.sum()) ** 2 / float((side * side).sum()) for side in sides)
    se = math.sqrt(variance) if replicated else math.nan
    return CrossValidatedAuc(folds.labels, values, se, smaller, size, sample.rows.dropped)
