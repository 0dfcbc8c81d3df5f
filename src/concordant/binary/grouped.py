"""`grouped_auc`: the mean of the AUCs within groups."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from concordant.binary.sample import BinarySample, binary_sample, check_classes
from concordant.inference.design import Design, dot
from concordant.inference.estimate import Estimate, Measure
from concordant.inference.evidence import Evidence, Influences
from concordant.inference.sampling import Extent, Sampling
from concordant.inputs.columns import Array, Column, Data, as_column
from concordant.inputs.errors import UndefinedError
from concordant.inputs.options import Direction, NanPolicy, check_choice
from concordant.inputs.rows import Rows
from concordant.pairs.sorting.groups import Groups, group_codes
from concordant.pairs.two_classes.within import count_within

Average: TypeAlias = Literal["equal", "rows", "positives", "pairs"]
AVERAGES = "equal", "rows", "positives", "pairs"
MEAN_AUC = Measure("Mean AUC")


class GroupedAuc(Estimate):
    """A mean of AUCs, which is an `Estimate`. Made by `grouped_auc`.

    Attributes
    ----------
    groups, values, weights : ndarray
        Each group that holds both classes, its AUC, and its share of the mean.
    skipped, skipped_rows : int
        The groups that lack a class, and their rows, which `n` does not count.
    average : str
        How the groups were weighed.
    """

    def __init__(
        self,
        evidence: Evidence,
        se_method: str,
        n: int,
        dropped: int,
        options: tuple[str, ...],
        *,
        groups: Array,
        values: Array,
        weights: Array,
        average: str = "equal",
        skipped: int = 0,
        skipped_rows: int = 0,
    ) -> None:
        super().__init__(
            MEAN_AUC, evidence, se_method, n, dropped, (f"average: {average}", *options)
        )
        self.groups, self.values, self.weights, self.average = groups, values, weights, average
        self.skipped, self.skipped_rows = skipped, skipped_rows

    def _extras(self) -> dict[str, Any]:
        skipped = {"skipped": self.skipped, "skipped_rows": self.skipped_rows}
        return {"groups": self.values.size, **skipped}

    def _facts(self) -> list[tuple[str, str]]:
        unused = f", {self.skipped_rows:,} in skipped groups" * bool(self.skipped_rows)
        return [
            ("Groups", f"{self.values.size:,} used, {self.skipped:,} skipped for having one class"),
            ("Rows", f"{self.n:,} used{unused}, {self.dropped:,} dropped"),
        ]


def grouped_auc(
    y_true: Data,
    y_score: Data,
    group: Data,
    *,
    average: Average = "equal",
    sample_weight: Data | None = None,
    pos_label: Any = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
) -> GroupedAuc:
    """Give the mean of the AUCs within groups, such as users. Groups with one class are skipped.

    The groups are the sampled units, so two scores on the same rows are paired over groups.

    Parameters
    ----------
    y_true, y_score, group : array-like of shape (n,)
        Two labels, the score, and each row's group.
    average : {"equal", "rows", "positives", "pairs"}
        Weigh the groups equally, or by their rows, cases or pairs.
    sample_weight : array-like of shape (n,), optional
        Weighs the rows within each group, and in the totals that `average` uses.
    pos_label, direction, nan_policy
        As in `auc`.

    Returns
    -------
    GroupedAuc

    Examples
    --------
    >>> result = grouped_auc([0, 1, 1, 0, 1], [1, 2, 3, 4, 5], ["a", "a", "b", "b", "c"])
    >>> result.estimate, result.values.tolist(), result.skipped
    (0.5, [1.0, 0.0], 1)
    """
    check_choice("average", average, AVERAGES)
    sample, groups = grouped_sample(
        y_true,
        y_score,
        as_column("group", group),
        pos_label,
        direction,
        nan_policy,
        sample_weight=sample_weight,
    )
    rows, count = sample.rows, groups.labels.size
    credit, weight = count_within(groups.code, count, sample.is_case, sample.keys, rows.weight)
    sizes = weight
    if rows.weight is not None:
        sizes = np.bincount(2 * groups.code + sample.is_case, minlength=2 * count).reshape(-1, 2)
    used = np.flatnonzero(weight[:, 0] * weight[:, 1])
    if not used.size:
        raise UndefinedError("No `group` holds both classes, so there is no pair within a group.")
    weight, sizes, labels = weight.take(used, axis=0), sizes.take(used, axis=0), groups.labels[used]
    values, shares = (
        np.minimum(credit[used] / (weight[:, 0] * weight[:, 1]), 1),
        weigh(weight, average),
    )
    shares = shares / shares.sum()
    mean, classes = min(1.0, dot(shares, values)), [int(sizes[:, side].sum()) for side in (0, 1)]
    units = Rows(used.size, weight=shares, dropped=rows.dropped)
    evidence = Influences(
        mean,
        shares * (values - mean),
        Design(units, (labels, sizes), unbiased=True),
        group_sampling(used.size, 1 / dot(shares, shares), classes),
        source=Rows(rows.given, rows.kept, rows.dropped, index=rows.index),
    )
    return GroupedAuc(
        evidence,
        "between-groups",
        sum(classes),
        rows.dropped,
        ("sampling weights",) * (rows.weight is not None),
        groups=labels,
        values=values,
        weights=shares,
        average=average,
        skipped=count - used.size,
        skipped_rows=sample.keys.size - sum(classes),
    )


def weigh(weight: Array, average: str) -> Array:
    """Each group's weight in the mean, from that of its controls and of its cases."""
    controls, cases = weight.T
    if average == "equal":
        return np.ones(len(weight))
    return np.asarray({"rows": controls + cases, "positives": cases}.get(average, controls * cases))


def group_sampling(groups: int, effective: float, class_rows: Sequence[int]) -> Sampling:
    """Groups are clusters, of which each holds both classes."""
    rows = min(class_rows) * effective / groups
    return Sampling((Extent("groups", groups, rows, effective),), groups, sum(class_rows))


def grouped_sample(
    y_true: Data,
    y_score: Data,
    group: Column,
    pos_label: Any,
    direction: Direction,
    nan_policy: NanPolicy,
    cluster: Column | None = None,
    sample_weight: Data | None = None,
) -> tuple[BinarySample, Groups]:
    sample = binary_sample(
        as_column("y_true", y_true),
        as_column("y_score", y_score),
        pos_label=pos_label,
        sample_weight=sample_weight,
        direction=direction,
        nan_policy=nan_policy,
        others=(group, cluster),
    )
    check_classes(sample.is_case, sample.rows)
    return sample, group_codes(group.take(sample.rows.kept))
