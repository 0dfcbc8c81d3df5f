"""`auc`: the number alone, for one score or many."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from concordant.binary.sample import binary_sample, check_classes, checked_auc, plain_auc
from concordant.inputs.columns import Column, Data, as_columns
from concordant.inputs.errors import InputError
from concordant.inputs.labels import mark_cases
from concordant.inputs.options import Direction, NanPolicy
from concordant.inputs.plain import are_bare
from concordant.inputs.rows import optional_column
from concordant.pairs.runtime.threads import map_threads


class _Options(TypedDict, total=False):
    pos_label: Any
    sample_weight: Data | None
    counts: Data | None
    direction: Direction
    nan_policy: NanPolicy


class _Table(Protocol):
    @property
    def columns(self) -> Any: ...

    @property
    def shape(self) -> tuple[int, int]: ...


@overload
def auc(
    y_true: Data,
    y_score: Sequence[float] | np.ndarray[tuple[int], Any],
    **options: Unpack[_Options],
) -> float: ...


@overload
def auc(
    y_true: Data,
    y_score: Sequence[Sequence[float]] | np.ndarray[tuple[int, int], Any] | _Table,
    **options: Unpack[_Options],
) -> NDArray[np.float64]: ...


@overload
def auc(y_true: Data, y_score: object, **options: Unpack[_Options]) -> float: ...


def auc(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
) -> float | NDArray[np.float64]:
    """Chance that a random case scores above a random control; a tie counts half.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        Two labels. Booleans, {0, 1} and {-1, 1} need no `pos_label`.
    y_score : array-like of shape (n,) or (n, k)
        With k columns the result is an array of k, each as if computed alone.
    sample_weight : array-like of shape (n,), optional
        Sampling weights. A pair counts as the product of its two weights.
    counts : array-like of shape (n,), optional
        How many identical rows each row stands for.
    direction : {"higher", "lower"}
        Which scores point to a case. It is never guessed, so a bad score stays below 0.5.
    nan_policy : {"raise", "omit"}
        Whether a row with a missing value is an error or is left out.

    Examples
    --------
    >>> auc([0, 0, 1, 1], [1, 2, 2, 3])  # three pairs won, one tied
    0.875
    """
    plain = (
        pos_label is sample_weight is counts is None
        and isinstance(direction, str)
        and isinstance(nan_policy, str)
        and direction == "higher"
        and nan_policy in ("raise", "omit")
    )
    if plain and type(y_true) is type(y_score) is np.ndarray:
        area = plain_auc(y_true, y_score)
        if area is not None:
            return area
    outcomes, _ = as_columns("y_true", y_true)
    scores, many = as_columns("y_score", y_score)
    if len(outcomes) not in (1, len(scores)):
        raise InputError(
            f"`y_true` has {len(outcomes)} columns but `y_score` has {len(scores)}. "
            "Give one outcome, or one for each score."
        )
    weights = optional_column("sample_weight", sample_weight)
    repeats = optional_column("counts", counts)
    if len(outcomes) < len(scores):  # read the labels once, not once for each score
        shared = outcomes[0]
        marked = Column(
            shared.name, mark_cases(shared, pos_label), shared.missing(), index=shared.index
        )
        outcomes, pos_label = [marked] * len(scores), None

    def one(position: int) -> float:
        labels, score = outcomes[position], scores[position]
        if plain and are_bare(labels, score):
            area = plain_auc(labels.values, score.values)
            if area is not None:
                return area
        sample = binary_sample(
            labels,
            replace(score, name=f"y_score[:, {position}]") if len(scores) > 1 else score,
            pos_label=pos_label,
            sample_weight=weights,
            counts=repeats,
            direction=direction,
            nan_policy=nan_policy,
        )
        check_classes(sample.is_case, sample.rows)
        return checked_auc(sample.is_case, sample.keys, sample.rows.mass())

    if not many:
        return one(0)
    rows = scores[0].values.size
    return np.array(map_threads(one, range(len(scores)), rows * len(scores) if rows > 2000 else 0))
