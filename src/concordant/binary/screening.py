"""`screen`: every group's AUC and Mann-Whitney test in each of many columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from concordant import limits
from concordant.binary.blocks import for_each_block
from concordant.binary.mann_whitney import MannWhitneyMethod, check_test
from concordant.binary.screening_exact import exact_tests
from concordant.binary.screening_result import Screen
from concordant.inference.adjusting import ADJUSTMENTS, FamilyAdjustment, adjust_families
from concordant.inference.sampling import unbiased
from concordant.inputs.columns import Array, Column, Data, Floats, as_column
from concordant.inputs.errors import InputError, UndefinedError, listed, quoted
from concordant.inputs.matrix import ScoreMatrix, as_matrix
from concordant.inputs.options import (
    Alternative,
    NanPolicy,
    check_choice,
    check_limit,
    check_single,
    has_length,
)
from concordant.inputs.rows import usable_rows
from concordant.pairs.sorting.groups import group_codes
from concordant.pairs.two_classes.tails import SIDES, cell_pvalues


def screen(
    labels: Data,
    scores: Data,
    *,
    pos_label: Any = None,
    reference: Any = None,
    names: Data | None = None,
    alternative: Alternative = "two-sided",
    method: MannWhitneyMethod = "auto",
    adjust: FamilyAdjustment = "fdr",
    nan_policy: NanPolicy = "raise",
) -> Screen:
    """The AUC with its error, and Mann-Whitney's test, for each group in each of many columns.

    A group's AUC is the chance that one of its rows scores above one of the rest, or above one of
    the `reference`. A tie counts half. Below 0.5, the group scores lower.

    Parameters
    ----------
    labels : array-like of shape (n,)
        Each row's group. Booleans, {0, 1} and {-1, 1} give the one group True or 1.
    scores : matrix, table or SciPy sparse array of shape (n, k)
        A sparse array is never made dense. What it does not store is a score of 0.
    pos_label : label, optional
        The only group to screen.
    reference : label, optional
        The group that each other group stands against, in place of the rest.
    names : sequence of length k, optional
        The columns' names. By default a table's own, or else positions.
    alternative : {"two-sided", "greater", "less"}
        "greater" means that the group scores higher.
    method : {"auto", "exact", "skew-corrected", "asymptotic"}
        As in `mann_whitney`. "auto" is that function's default if the whole screen is then quick,
        and otherwise skew-corrected. "asymptotic" is SciPy's, which fails on sparse columns.
    adjust : {"fdr", "holm", "bonferroni", "none"}
        How p-values are adjusted over the columns, within each group. "fdr" is Benjamini and
        Hochberg's false discovery rate.
    nan_policy : {"raise", "omit"}
        With "omit", a missing score leaves its row out of that column alone, and a missing label
        leaves it out of all.

    Returns
    -------
    Screen
        Arrays of shape (groups, k).

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated
    receiver operating characteristic curves: a nonparametric approach. Biometrics 44, 837-845.

    Benjamini and Hochberg (1995). Controlling the false discovery rate: a practical and powerful
    approach to multiple testing. Journal of the Royal Statistical Society B 57, 289-300.

    Examples
    --------
    >>> counts = [[0, 5], [0, 3], [2, 0], [1, 0], [0, 0], [0, 4]]
    >>> result = screen(list("aabbcc"), counts, names=["CD3", "CD19"])
    >>> result.auc
    array([[0.25 , 0.875],
           [1.   , 0.125],
           [0.25 , 0.5  ]])
    >>> [(row["group"], row["name"]) for row in result.top(1)]
    [('a', 'CD19'), ('b', 'CD3'), ('c', 'CD3')]
    """
    check_test(alternative, method)
    check_choice("adjust", adjust, ADJUSTMENTS)
    check_choice("nan_policy", nan_policy, ("raise", "omit"))
    outcome, matrix = as_column("labels", labels), as_matrix("scores", scores)
    rows = usable_rows([outcome, matrix.row_template()], nan_policy=nan_policy)
    codes = np.full(rows.given, -1, np.int32)
    kept = slice(None) if rows.kept is None else rows.kept
    codes[kept], groups, reference = _code_groups(outcome.take(rows.kept), pos_label, reference)
    shape = groups.size, matrix.shape[1]
    check_limit(
        "groups times columns",
        shape[0] * shape[1],
        limits.SCREEN_CELLS,
        "Check that the labels are groups, or screen some of the columns at a time.",
    )
    names = _checked_names(names, matrix)
    auc, se, won, pvalue = np.empty((4, *shape))
    # Unless scores can be missing, one column of class sizes serves for all.
    varies = nan_policy == "omit"
    sizes = np.empty((2, groups.size, shape[1] if varies else 1), np.int64)

    def keep(block: slice, cells: NDArray[np.void]) -> None:
        cells = cells[:, -groups.size :]
        pvalue[:, block] = cell_pvalues(cells, SIDES[alternative], method != "asymptotic").T
        won[:, block], auc[:, block], se[:, block] = _estimates(cells.T)
        if varies or block.start == 0:
            sized = cells if varies else cells[:1]
            sizes[:, :, block] = sized["cases"].T, sized["controls"].T

    for_each_block(matrix, codes, keep, reference=reference is not None, nan_policy=nan_policy)
    cases, controls = np.broadcast_to(sizes, (2, *shape))
    tests = exact_tests(matrix, codes, reference is not None, (cases, controls, won), method)
    exact = np.zeros(shape, np.bool_)
    for cell, test in tests.items():
        pvalue[cell], exact[cell] = test.pvalue(alternative), True
    return Screen(
        groups=groups,
        names=names,
        reference=reference,
        auc=auc,
        se=se,
        statistic=won,
        pvalue=pvalue,
        adjusted_pvalue=adjust_families(pvalue, adjust),
        alternative=alternative,
        adjust=adjust,
        _sizes=sizes,
        _exact=exact,
        _approximation="asymptotic" if method == "asymptotic" else "skew-corrected",
    )


def _code_groups(labels: Column, pos_label: Any, reference: Any) -> tuple[Array, Array, Any]:
    """Each row's code, the labels of the groups to screen, and the reference's own label.

    The screened groups have the last codes. Code 0 is the reference, or all rows outside a single
    screened group. A row that takes no part has -1.
    """
    code, held = group_codes(labels)
    if held.size < 2:
        raise UndefinedError(
            "`labels` has only one class, {value}. A screen needs two or more groups.",
            value=quoted(held[0]),
        )
    base = None if reference is None else _position("reference", reference, held)
    if pos_label is not None:
        chosen = [_position("pos_label", pos_label, held)]
    elif base is None and held.size == 2 and set(held.tolist()) in ({0, 1}, {-1, 1}):
        chosen = [held.tolist().index(1)]
    else:
        chosen = [position for position in range(held.size) if position != base]
    if chosen == [base]:
        raise InputError("`pos_label` and `reference` must name different groups.")
    if len(chosen) == held.size:
        return code, held, None
    recode = np.full(held.size, 0 if base is None else -1, np.int32)
    recode[chosen] = np.arange(1, len(chosen) + 1)
    if base is not None:
        recode[base] = 0
        reference = held[base] if held.dtype.kind in "mM" else held.item(base)
    return recode[code], held[chosen], reference


def _position(name: str, label: Any, held: Array) -> int:
    check_single(name, label)
    for position, item in enumerate(held):
        if item == label:
            return position
    raise InputError(
        "`{name}` is {value}, but `labels` holds {values}. Name one of those.",
        name=name,
        value=quoted(label),
        values=listed(held),
    )


def _checked_names(names: Any, matrix: ScoreMatrix) -> Array:
    names, columns = matrix.names if names is None else names, matrix.shape[1]
    if names is None:
        return np.arange(columns)
    if not has_length(names, columns) or isinstance(names, set | frozenset):
        raise InputError(f"`names` must be a sequence of {columns:,} names, one for each column.")
    plain = names.to_pylist() if hasattr(names, "to_pylist") else names
    return np.fromiter(plain.tolist() if hasattr(plain, "tolist") else plain, object, columns)


def _estimates(cells: NDArray[np.void]) -> tuple[Floats, Floats, Floats]:
    """U, the AUC and DeLong's error. They are NaN where a class has too few rows."""
    cases, controls = cells["cases"].copy(), cells["controls"].copy()
    pairs = cases * controls
    won = np.where(pairs > 0, cells["won"], np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        # The squared gaps between n places are n times their squares about the mean.
        variance = unbiased(cases) * cells["case_gaps"] / cases
        variance += unbiased(controls) * cells["control_gaps"] / controls
        return won, won / pairs, np.sqrt(variance) / pairs
