"""`grouped_auc`: the mean of the AUCs within groups."""

import math
from typing import Any, Literal

import numpy as np

from concordant.binary.sample import BinarySample, binary_sample, check_classes
from concordant.inference.design import dot, too_few
from concordant.inference.estimate import Estimate
from concordant.inference.intervals import IntervalMethod
from concordant.inputs.columns import Array, Column, Data, as_column
from concordant.inputs.errors import UndefinedError
from concordant.inputs.options import Direction, NanPolicy, check_choice
from concordant.pairs.sorting.groups import Groups, group_codes
from concordant.pairs.two_classes.classes import count_group_pairs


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
    sample, groups = grouped_sample(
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


def grouped_sample(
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
