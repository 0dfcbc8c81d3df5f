"""`adjusted_auc`: how well a score ranks cases above controls that have the same covariates."""

from typing import Any

import numpy as np

from concordant import limits
from concordant.binary.sample import BinarySample, binary_sample, check_classes, checked_auc
from concordant.inference.design import Design, cluster_codes, dot
from concordant.inference.estimate import Estimate, Measure
from concordant.inference.evidence import Influences
from concordant.inference.sampling import Sampling
from concordant.inputs.columns import Array, Column, Data, as_column, as_columns
from concordant.inputs.errors import InputError, UndefinedError, listed
from concordant.inputs.options import Direction, NanPolicy, check_limit
from concordant.inputs.rows import optional_column
from concordant.inputs.scales import as_floats, holds_numbers
from concordant.pairs.sorting.groups import Groups, group_codes
from concordant.pairs.sorting.ordering import rank_rows
from concordant.pairs.two_classes.levels import CONTROL
from concordant.pairs.two_classes.tally import add_by_level, unit_influence

_ADJUSTED_AUC = Measure("Adjusted AUC")
_SECANT_ERRORS = 1.5
"""The AUC is a step function of the slopes, so its derivative is taken over this many errors."""


def adjusted_auc(
    y_true: Data,
    y_score: Data,
    *,
    strata: Data | None = None,
    covariates: Data | None = None,
    cluster: Data | None = None,
    sample_weight: Data | None = None,
    pos_label: Any = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
) -> Estimate:
    """Give the chance that a case scores above a control with the same covariates.

    A tie counts half. It leaves out what the score owes to covariates, such as centre or age,
    that differ between cases and controls.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n,)
        Two labels, and the score.
    strata : array-like of shape (n,), optional
        Set each case against the controls of its stratum.
    covariates : array-like of shape (n,) or (n, k), optional
        Instead, regress the score on these among the controls, and rank the residuals. Text and
        categories get a term for each level. The error allows for the regression.
    cluster : array-like of shape (n,), optional
        Rows that share it may be dependent.
    sample_weight, pos_label, direction, nan_policy
        As in `auc`.

    Returns
    -------
    Estimate

    References
    ----------
    Janes and Pepe (2009), Biometrika 96, 371-382.

    Examples
    --------
    >>> adjusted_auc([0, 1, 0, 1], [1, 2, 5, 6], strata=["young", "young", "old", "old"]).estimate
    1.0
    """
    if (strata is None) == (covariates is None):
        raise InputError("Give exactly one of `strata` and `covariates`.")
    terms = (
        as_columns("covariates", covariates)[0] if strata is None else [as_column("strata", strata)]
    )
    clusters, score = optional_column("cluster", cluster), as_column("y_score", y_score)
    sample = binary_sample(
        as_column("y_true", y_true),
        score,
        pos_label=pos_label,
        sample_weight=sample_weight,
        direction=direction,
        nan_policy=nan_policy,
        others=(*terms, clusters),
    )
    check_classes(sample.is_case, sample.rows)
    is_case, rows = sample.is_case.copy(), sample.rows.owned()
    design = Design(rows, (is_case,), cluster_codes(clusters, rows), is_case)
    mass = np.ones(is_case.size) if rows.weight is None else rows.weight
    terms, sampling = [term.take(rows.kept) for term in terms], design.class_sampling
    if covariates is None:
        groups = group_codes(terms[0])
        area, influence, inflation = _within_strata(sample, groups, mass)
        sampling, coarse = _against_few(sampling, is_case, groups.code)
        inflation *= coarse
        how = f"within {groups.labels.size:,} strata"
    else:
        values = _finite(score.take(rows.kept)) * (-1 if direction == "lower" else 1)
        basis = _basis(terms, is_case, mass)
        area, influence = _by_regression(values, basis, is_case, mass)
        # A slope narrows the controls' residuals, and widens the cases' by as much.
        inflation = sampling.inflation(2 * len(basis), CONTROL)
        how = f"regression on {len(basis):,} term{'s' * (len(basis) != 1)} among the controls"
    evidence = Influences(area, influence, design, sampling, inflation)
    options = (how, f"{direction} scores point to cases", *design.facts())
    return Estimate(_ADJUSTED_AUC, evidence, "influence-function", design.n, rows.dropped, options)


def _within_strata(sample: BinarySample, strata: Groups, mass: Array) -> tuple[float, Array, float]:
    """The AUC, the rows' influence, and the factor by which small strata shrink its variance."""
    is_case, code, count = sample.is_case, strata.code, strata.labels.size
    controls, cases = (np.bincount(code, mass * side, count) for side in (~is_case, is_case))
    if (alone := (cases > 0) & (controls == 0)).any():
        raise UndefinedError(
            "`strata` {names} has cases but no control to set them against. Merge it with "
            "another, or use `covariates`.",
            names=listed(strata.labels[alone]),
        )
    # Give each stratum's controls the weight of its cases, and lay the strata end to end. A row's
    # placement among all rows is then that within its stratum, plus the strata below.
    scale = np.divide(cases, controls, out=np.zeros(count), where=controls > 0)
    balanced, by_score = np.where(is_case, mass, mass * scale.take(code)), rank_rows(sample.keys)
    ranks = rank_rows(code.astype(np.int64) * by_score.levels + by_score.rank)
    weight = add_by_level(ranks, is_case, balanced)
    places = np.cumsum(weight, axis=0) - weight / 2
    below = (np.cumsum(cases) - cases).take(code)
    other = places[ranks.rank, 1 - is_case.view(np.int8)] - below
    placement = np.clip(other / np.where(cases > 0, cases, 1).take(code), 0, 1)
    won = np.bincount(code, mass * placement * is_case, count)
    area = min(1.0, float(won.sum() / cases.sum()))
    own = np.divide(won, cases, out=np.zeros(count), where=cases > 0).take(code)
    influence = np.where(is_case, placement - area, 1 - placement - own) * balanced / cases.sum()
    # Few controls that serve many cases show too little of their scatter.
    n, m = (np.bincount(code, side, count) for side in (~is_case, is_case))
    unseen = np.maximum((m - 1) * n / np.maximum(m * (n - 1), 1) - 1, 0).take(code) * ~is_case
    squares = influence * influence
    return area, influence, 1 + dot(squares, unseen) / (squares.sum() or 1)


def _against_few(sampling: Sampling, is_case: Array, stratum: Array) -> tuple[Sampling, float]:
    """A case with few controls has a coarse placement: fewer rows, and a factor of the variance."""
    controls, cases = sampling.sides
    coarseness = float(np.mean(1 / np.bincount(stratum, ~is_case)[stratum[is_case]]))
    rows = max(cases.clusters or 1, cases.rows / (1 + coarseness / 2))
    return sampling._replace(sides=(controls, cases._replace(rows=rows))), 1 + 2 * coarseness / rows


def _finite(column: Column) -> Array:
    """Scaled by a power of two, which is exact, so that no square overflows or vanishes."""
    if column.values.dtype.kind in "mM":
        raise InputError(f"`{column.name}` holds times. Turn them into numbers, such as years.")
    values = as_floats(column)
    if not np.isfinite(values).all():
        raise InputError(f"`{column.name}` must be finite for a regression.")
    return np.asarray(np.ldexp(values, -np.frexp(np.abs(values).max())[1]))


def _basis(terms: list[Column], is_case: Array, mass: Array) -> Array:
    """[term, row]: the covariates made uncorrelated, with mean 0 and variance 1 among controls."""
    levels = [None if holds_numbers(term) else group_codes(term) for term in terms]
    count = sum(1 if groups is None else groups.labels.size - 1 for groups in levels)
    check_limit("terms in `covariates`", count, limits.COVARIATES, "Use `strata`, or fewer.")
    share, columns = mass * ~is_case / dot(mass, ~is_case), list[Array]()
    for term, groups in zip(terms, levels, strict=True):
        if groups is None:
            columns.append(_finite(term))
        else:
            columns += [1.0 * (groups.code == code) for code in range(1, groups.labels.size)]
    basis: list[Array] = []
    for column in columns:  # Gram and Schmidt's way treats equal rows alike, so they stay tied
        size, rest = np.abs(column).max(), column - dot(share, column)
        for earlier in (*basis, *basis):
            rest = rest - dot(share * rest, earlier) * earlier
        if (sd := np.sqrt(dot(share * rest, rest))) > 1e-11 * size:
            basis.append(rest / sd)
        elif np.abs(rest).max() > 1e-9 * size:
            raise UndefinedError(
                "Among the controls, one of `covariates` is constant or follows from the others, "
                "but not among the cases. No control is like those cases."
            )
    if np.count_nonzero(~is_case) <= len(basis) + 1:
        raise UndefinedError(f"There are too few controls for {len(basis)} terms of `covariates`.")
    return np.array(basis).reshape(len(basis), mass.size)


def _by_regression(score: Array, basis: Array, is_case: Array, mass: Array) -> tuple[float, Array]:
    share = mass * ~is_case / dot(mass, ~is_case)
    residual = score
    for term in basis:
        residual = residual - dot(share * residual, term) * term
    if np.ptp(residual) < 1e-10 * np.ptp(score):
        raise UndefinedError(
            "`y_score` follows from `covariates`, so that nothing of it is left to rank."
        )
    ranks = rank_rows(residual)
    area, influence = unit_influence(add_by_level(ranks, is_case, mass), ranks, is_case)
    influence *= mass
    centred, weight = residual - dot(share, residual), None if np.ptp(mass) == 0 else mass
    for term in basis:
        on_slope = share * centred * term
        if step := _SECANT_ERRORS * float(np.sqrt(dot(on_slope, on_slope))):
            up, down = (checked_auc(is_case, residual - h * term, weight) for h in (step, -step))
            influence += (up - down) / (2 * step) * on_slope
    return area, influence
