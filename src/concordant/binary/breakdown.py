"""`auc_breakdown`: between which groups a score wins and loses its pairs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from concordant import limits
from concordant.binary.grouped import grouped_sample
from concordant.inference.display import Printed
from concordant.inputs.columns import Array, Data, as_column
from concordant.inputs.errors import quoted
from concordant.inputs.options import Direction, NanPolicy, check_limit
from concordant.inputs.spelling import readable
from concordant.pairs.sorting.groups import count_between_groups
from concordant.pairs.sorting.ordering import order_rows
from concordant.storage import Stored


@dataclass(frozen=True, repr=False, eq=False)
class Breakdown(Stored, Printed):
    """The AUC of each group's cases against each group's controls. Made by `auc_breakdown`.

    Attributes
    ----------
    groups : ndarray of shape (k,)
        The sorted labels.
    auc : masked array of shape (k, k)
        ``auc[g, h]`` sets the cases of ``groups[g]`` against the controls of ``groups[h]``.
        Cells without pairs are masked.
    share : ndarray of shape (k, k)
        Each cell's part of all pairs, so ``(auc * share).sum()`` is the overall AUC.
    """

    groups: Array
    auc: Array
    share: Array

    @property
    def estimate(self) -> float:
        """The overall AUC."""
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
                f"Cases {_label(self.groups[g])}, controls {_label(self.groups[h])}",
                f"AUC {self.auc[g, h]:.3f} on {self.share[g, h]:.1%} of pairs, "
                f"losing {lost[g, h]:.3f}",
            )
            for g, h in zip(*worst, strict=True)
            if self.share[g, h]
        ]


def _label(group: Any) -> str:
    is_number = isinstance(group, int | float) or np.asarray(group).dtype.kind in "biuf"
    return readable(group) if is_number else quoted(readable(group))


def auc_breakdown(
    y_true: Data,
    y_score: Data,
    group: Data,
    *,
    pos_label: Any = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
) -> Breakdown:
    """Split the overall AUC by the case's group and the control's group.

    A score can rank well within each group and badly between them. A tie counts half.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n,)
        Two labels, and a score that is higher for cases.
    group : array-like of shape (n,)
        Each row's group, such as a device or a region.
    pos_label, direction, nan_policy
        As in `auc`.

    Returns
    -------
    Breakdown
        It prints the cells that lose most pairs.

    Examples
    --------
    >>> parts = auc_breakdown([0, 1, 0, 1], [1, 2, 3, 4], ["a", "a", "b", "b"])
    >>> parts.auc.tolist(), parts.estimate  # a's case loses to b's control
    ([[1.0, 0.0], [1.0, 1.0]], 0.75)
    """
    sample, groups = grouped_sample(
        y_true, y_score, as_column("group", group), pos_label, direction, nan_policy
    )
    count = groups.labels.size
    check_limit("groups", count, limits.BREAKDOWN_GROUPS, "Merge some, or use `grouped_auc`.")
    credit = count_between_groups(order_rows(sample.keys, sample.is_case), groups, sample.is_case)
    sizes = np.bincount(2 * groups.code + sample.is_case, minlength=2 * count).reshape(count, 2)
    pairs = np.outer(sizes[:, 1], sizes[:, 0])
    areas = np.divide(credit, pairs, out=np.full(pairs.shape, np.nan), where=pairs > 0)
    return Breakdown(groups.labels, np.ma.masked_invalid(areas), pairs / pairs.sum())
