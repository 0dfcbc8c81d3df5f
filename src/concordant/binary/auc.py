"""`auc`: the number alone, for one score or many."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from concordant.binary.blocks import for_each_block
from concordant.binary.sample import (
    binary_sample,
    check_classes,
    checked_auc,
    one_class,
    plain_auc,
    suits_blocks,
)
from concordant.inputs.columns import Column, Data, Floats, as_columns
from concordant.inputs.containers import ArrayLike, Sparse
from concordant.inputs.errors import InputError
from concordant.inputs.labels import mark_cases
from concordant.inputs.matrix import ScoreMatrix, as_matrix
from concordant.inputs.options import Direction, NanPolicy, check_choice
from concordant.inputs.plain import are_bare
from concordant.inputs.rows import optional_column, usable_rows
from concordant.pairs.runtime.threads import map_threads
from concordant.pairs.two_classes.entries import by_column


class _Options(TypedDict, total=False):
    pos_label: Any
    sample_weight: Data | None
    counts: Data | None
    direction: Direction
    nan_policy: NanPolicy


class _Table(ArrayLike, Protocol):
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
def auc(  # type: ignore[overload-overlap]
    y_true: Data,
    y_score: Sequence[Sequence[float]] | np.ndarray[tuple[int, int], Any] | _Table | Sparse,
    **options: Unpack[_Options],
) -> NDArray[np.float64]: ...


@overload
def auc(y_true: Data, y_score: Data, **options: Unpack[_Options]) -> float: ...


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
        With k columns the result is an array of k, each as if computed alone. In a SciPy sparse
        array, what is not stored is a score of 0.
    pos_label : label, optional
        The label of the cases.
    sample_weight : array-like of shape (n,), optional
        Sampling weights. A pair counts as the product of its two weights.
    counts : array-like of shape (n,), optional
        How many identical rows each row stands for.
    direction : {"higher", "lower"}
        Which scores point to a case. It is never guessed, so a bad score stays below 0.5.
    nan_policy : {"raise", "omit"}
        Whether a row with a missing value is an error or is left out.

    Returns
    -------
    float, or ndarray of shape (k,)
        For an interval, use `roc`, or `screen` for many columns.

    References
    ----------
    Hanley and McNeil (1982). The meaning and use of the area under a receiver operating
    characteristic (ROC) curve. Radiology 143, 29-36.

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
    matrix = as_matrix("y_score", y_score)
    rows, columns = matrix.shape
    if len(outcomes) not in (1, columns):
        raise InputError(
            f"`y_true` has {len(outcomes)} columns but `y_score` has {columns}. "
            "Give one outcome, or one for each score."
        )
    weights = optional_column("sample_weight", sample_weight)
    repeats = optional_column("counts", counts)
    is_shared = len(outcomes) < columns
    if is_shared:  # read the labels once, not once for each score
        shared = outcomes[0]
        marked = Column(
            shared.name, mark_cases(shared, pos_label), shared.missing(), index=shared.index
        )
        outcomes, pos_label = [marked] * columns, None

    def one(position: int) -> float:
        labels, score = outcomes[position], matrix.column(position)
        if plain and are_bare(labels, score):
            area = plain_auc(labels.values, score.values)
            if area is not None:
                return area
        sample = binary_sample(
            labels,
            score,
            pos_label=pos_label,
            sample_weight=weights,
            counts=repeats,
            direction=direction,
            nan_policy=nan_policy,
        )
        check_classes(sample.is_case, sample.rows)
        return checked_auc(sample.is_case, sample.keys, sample.rows.mass())

    if not matrix.many:
        return one(0)
    if is_shared and weights is repeats is None and suits_blocks(matrix):
        return _by_blocks(marked, matrix, direction, nan_policy)
    if matrix.sparse is not None:  # each column is spread over all rows in its turn
        matrix = replace(matrix, sparse=by_column(matrix))
    return np.array(map_threads(one, range(columns), rows * columns if rows > 2000 else 0))


def _by_blocks(
    is_case: Column, matrix: ScoreMatrix, direction: Direction, nan_policy: NanPolicy
) -> Floats:
    check_choice("direction", direction, ("higher", "lower"))
    rows = usable_rows([is_case, matrix.row_template()], nan_policy=nan_policy)
    check_classes(rows.select(is_case.values), rows)
    codes = rows.among_all(rows.select(is_case.values) + 1).astype(np.int32) - 1
    areas = np.empty(matrix.shape[1])

    def keep(block: slice, cells: NDArray[np.void]) -> None:
        cases, won = cells["cases"][:, 1], cells["won"][:, 1]
        pairs = cases * cells["controls"][:, 1]
        if not pairs.all():
            raise one_class(cases[pairs.argmin()] > 0, rows_left_out=True)
        areas[block] = (won if direction == "higher" else pairs - won) / pairs

    for_each_block(matrix, codes, keep, nan_policy=nan_policy)
    return areas
