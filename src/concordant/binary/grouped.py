"""AUCs within groups: their mean, the mean over folds, and the pairs between groups."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from concordant import limits
from concordant.binary.sample import BinarySample, binary_sample, check_classes
from concordant.inference.design import cluster_codes, dot, too_few
from concordant.inference.display import Printed
from concordant.inference.estimate import Estimate
from concordant.inference.intervals import IntervalMethod, score_spread
from concordant.inference.stored import lazy
from concordant.inputs.columns import Array, Column, Data, as_column
from concordant.inputs.errors import InputError, UndefinedError, listed
from concordant.inputs.options import Direction, NanPolicy, check_choice, check_limit
from concordant.inputs.rows import optional_column
from concordant.pairs.classes import count_group_pairs
from concordant.pairs.groups import Groups, count_between_groups, group_codes, is_nested
from concordant.pairs.ordering import order_by_group, order_rows, rank_rows
from concordant.pairs.tally import add_by_level, unit_influence


class GroupedAuc(Estimate):
    """A mean of AUCs. `values[i]` is the AUC of `groups[i]`; `skipped` groups lack a class."""

    measure = "Mean AUC"

    def __init__(
        self,
        groups: Array,
        values: Array,
        weights: Array,
        skipped: int,
        n: int,
        dropped: int,
        average: str,
    ) -> None:
        self.groups, self.values, self.weights = groups, values, weights / weights.sum()
        self.skipped, self.n, self.dropped, self.average = skipped, n, dropped, average
        self.se_method = "between-groups"

    def _estimate(self) -> float:
        return min(1.0, float(np.average(self.values, weights=self.weights)))

    def _se(self) -> float:
        count = self.values.size
        if count < 2:
            raise too_few("groups with both classes")
        pulls = self.weights * (self.values - self.estimate)
        return math.sqrt(count / (count - 1) * dot(pulls, pulls))

    def _size(self) -> float:
        return 1 / dot(self.weights, self.weights)

    def to_dict(self, level: float = 0.95, method: IntervalMethod = "score") -> dict[str, Any]:
        return super().to_dict(level, method) | {
            "groups": self.values.size,
            "skipped": self.skipped,
        }

    def _facts(self) -> list[tuple[str, str]]:
        return [
            ("Groups", f"{self.values.size:,} used, {self.skipped:,} skipped for having one class"),
            ("Rows", f"{self.n:,} used, {self.dropped:,} dropped"),
            ("Options", f"average: {self.average}"),
        ]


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
        return score_spread(self.estimate, widened, size)


@dataclass(frozen=True, repr=False, eq=False)
class Breakdown(Printed):
    """`auc[g, h]` sets the cases of `groups[g]` against the controls of `groups[h]`.

    `share` is each cell's part of all pairs, so ``(auc * share).sum()`` is the overall AUC.
    Cells without pairs have a share of 0, and are masked in `auc`.
    """

    groups: Array
    auc: Array
    share: Array

    @property
    def estimate(self) -> float:
        return float((self.auc * self.share).sum())

    @property
    def lost(self) -> Array:
        """Each cell's part of 1 - AUC."""
        lost: Array = np.ma.filled((1 - self.auc) * self.share, 0)
        return lost

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        lost = self.lost
        worst = np.unravel_index(np.argsort(-lost, axis=None, kind="stable")[:8], lost.shape)
        return f"AUC {self.estimate:.3f}, by where it loses most pairs", [
            (
                f"Cases {listed(self.groups[[g]])}, controls {listed(self.groups[[h]])}",
                f"AUC {self.auc[g, h]:.3f} on {self.share[g, h]:.1%} of pairs, "
                f"losing {lost[g, h]:.3f}",
            )
            for g, h in zip(*worst, strict=True)
            if self.share[g, h]
        ]


def grouped_auc(
    y_true: Data,
    y_score: Data,
    group: Data,
    *,
    average: Literal["equal", "rows", "positives", "pairs"] = "equal",
    pos_label: Any = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
) -> GroupedAuc:
    """The mean of the AUCs within groups, such as users. Groups with one class are skipped.

    `average` weighs groups equally, or by their rows, cases or pairs. The standard error takes
    the groups as the sampled units.

    Examples
    --------
    >>> result = grouped_auc([0, 1, 1, 0, 1], [1, 2, 3, 4, 5], ["a", "a", "b", "b", "c"])
    >>> result.estimate, result.values.tolist(), result.skipped
    (0.5, [1.0, 0.0], 1)
    """
    check_choice("average", average, ("equal", "rows", "positives", "pairs"))
    sample, groups = _grouped(
        y_true, y_score, as_column("group", group), pos_label, direction, nan_policy
    )
    credit, sizes = count_group_pairs(groups.code, groups.labels.size, sample.is_case, sample.keys)
    pairs = sizes[:, 0] * sizes[:, 1]
    used = np.flatnonzero(pairs)
    if not used.size:
        raise UndefinedError("No `group` holds both classes, so there is no pair within a group.")
    controls, cases = sizes.take(used, axis=0).T
    rows, pairs = controls + cases, pairs[used]
    weights = {"equal": np.ones(used.size), "rows": rows, "positives": cases, "pairs": pairs}
    return GroupedAuc(
        groups.labels[used],
        credit[used] / pairs,
        weights[average],
        groups.labels.size - used.size,
        int(rows.sum()),
        sample.rows.dropped,
        average,
    )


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
    sample, folds = _grouped(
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
                f"`fold` {listed(folds.labels[[code]])} has only one class. Use stratified folds."
            )
        values[code], influence = unit_influence(add_by_level(ranks, cases, None), ranks, cases)
        pulls[rows] = influence * (sizes / class_share).take(cases.view(np.uint8))
        units[code], held = rows.size, list(sizes)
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


def auc_breakdown(
    y_true: Data,
    y_score: Data,
    group: Data,
    *,
    pos_label: Any = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
) -> Breakdown:
    """Split the overall AUC by the case's group and the control's group."""
    sample, groups = _grouped(
        y_true, y_score, as_column("group", group), pos_label, direction, nan_policy
    )
    count = groups.labels.size
    check_limit("groups", count, limits.BREAKDOWN_GROUPS, "Merge some, or use `grouped_auc`.")
    credit = count_between_groups(order_rows(sample.keys, sample.is_case), groups, sample.is_case)
    sizes = np.bincount(2 * groups.code + sample.is_case, minlength=2 * count).reshape(count, 2)
    pairs = np.outer(sizes[:, 1], sizes[:, 0])
    areas = np.divide(credit, pairs, out=np.full(pairs.shape, np.nan), where=pairs > 0)
    return Breakdown(groups.labels, np.ma.masked_invalid(areas), pairs / pairs.sum())


def _grouped(
    y_true: Data,
    y_score: Data,
    group: Column,
    pos_label: Any,
    direction: Direction,
    nan_policy: NanPolicy,
    cluster: Column | None = None,
) -> tuple[BinarySample, Groups]:
    sample = binary_sample(
        as_column("y_true", y_true),
        as_column("y_score", y_score),
        pos_label=pos_label,
        direction=direction,
        nan_policy=nan_policy,
        others=(group, cluster),
    )
    check_classes(sample.is_case, sample.rows)
    return sample, group_codes(group.take(sample.rows.kept))
