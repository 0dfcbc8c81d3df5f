"""Tests that several estimates have one true value."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from concordant.inference.design import dot
from concordant.inference.intervals import ROUNDING
from concordant.inference.joint import Joint
from concordant.inference.paired_score import null_covariance
from concordant.inference.precision import Share
from concordant.inputs.columns import Array
from concordant.inputs.errors import UndefinedError

MANY_GROUPS = 20
"""From here on, small biases in each group's variance would add up to decide a chi-square test."""


class Omnibus(NamedTuple):
    """The statistic is a chi-square on `df`, or an F if there is an `error_df`."""

    statistic: float
    df: float
    pvalue: float
    method: str
    error_df: float | None = None


def paired_wald(joint: Joint) -> Omnibus:
    """Wald's chi-square, over the directions in which the differences vary at all."""
    values = np.array([result.estimate for result in joint.estimates])
    differences, covariance = values[1:] - values[0], joint.against_first()
    errors = np.sqrt(np.diag(covariance))
    scale = np.where(errors > ROUNDING, errors, np.inf)
    variances, directions = np.linalg.eigh(covariance / np.outer(scale, scale))
    along, varies = directions.T @ (differences / scale), variances > 1e-11
    fixed = np.abs(differences[errors <= ROUNDING]) > 10 * ROUNDING
    if fixed.any() or (np.abs(along[~varies]) > 1e-4).any():
        raise UndefinedError(
            "The omnibus test is undefined: some mix of the results differs but has a standard "
            "error of 0. Compare fewer results, or use more rows."
        )
    statistic = float((along[varies] ** 2 / variances[varies]).sum())
    return _chi_square(statistic, int(varies.sum()), "wald")


def paired_score(joint: Joint) -> Omnibus:
    """Hotelling's test, with the covariance that the estimates would have under the null."""
    kept = _distinct(joint)
    shares = [joint.estimates[position]._share for position in kept]
    values, df = np.array([share.value for share in shares]), len(kept) - 1
    if np.ptp(values) <= 10 * ROUNDING:
        return _chi_square(0.0, df, "score")
    span = joint.estimates[0]._measure.span
    moved = null_covariance(shares, joint.covariance[np.ix_(kept, kept)] / span**2)
    against_first = moved[1:, 1:] - moved[:1, 1:] - moved[1:, :1] + moved[0, 0]
    differences = values[1:] - values[0]
    square = float(differences @ np.linalg.lstsq(against_first, differences)[0])
    known = min(share.precision.test_df for share in shares)
    error_df = max(1.0, known - df + 1)
    return f_test(square / df * error_df / (error_df + df - 1), df, error_df, "score")


def _distinct(joint: Joint) -> list[int]:
    """The estimates that do not repeat an earlier one."""
    values, kept = [result.estimate for result in joint.estimates], list[int]()
    for position, value in enumerate(values):
        alike = (other for other in kept if abs(values[other] - value) <= 10 * ROUNDING)
        if all(joint.difference_se(position, other) > ROUNDING for other in alike):
            kept.append(position)
    return kept


def unpaired_wald(values: Array, errors: Array) -> Omnibus:
    """Cochran's chi-square."""
    if errors.min() <= ROUNDING:
        raise UndefinedError(
            'The omnibus test is undefined, because a standard error is 0. Use `method="score"`.'
        )
    weights = 1 / errors**2
    statistic = dot((values - np.average(values, weights=weights)) ** 2, weights)
    return _chi_square(statistic, values.size - 1, "wald")


def unpaired_score(shares: Sequence[Share]) -> Omnibus:
    """The test that separate samples share one value."""
    values, se, q, size, df, test_df = np.array(
        [(value, *precision[:5]) for value, precision in shares]
    ).T
    if np.ptp(values) <= 10 * ROUNDING:
        return _chi_square(0.0, values.size - 1, "score")
    if values.size >= MANY_GROUPS and se.max() > ROUNDING:
        return _anova_type(values, se * se, size, test_df)
    weights, groups = 1 / q, values.size
    common = float(np.average(values, weights=weights))
    statistic = dot((values - common) ** 2, weights) / max(common * (1 - common), ROUNDING)
    doubt = dot((1 - weights / weights.sum()) ** 2, 1 / df) / (groups * groups - 1)
    # Welch's correction, for weights that come from few clusters.
    ratio = statistic / (groups - 1) / (1 + 2 * (groups - 2) * doubt)
    return f_test(ratio, groups - 1, 1 / (3 * doubt) if doubt else math.inf, "score")


def _anova_type(values: Array, variances: Array, size: Array, df: Array) -> Omnibus:
    """The scatter of the groups over the scatter that their own variances predict.

    Weights come from sizes alone, so that no group is divided by its own noisy variance.
    """
    share = size / size.sum()
    common = dot(share, values)
    seen = dot(share, (values - common) ** 2)
    parts = share * (1 - share) * variances
    expected, squares = float(parts.sum()), parts * parts
    # A variance's square is biased upward. And a small group near 0 or 1 has a heavy tail.
    tails = 1 + 0.4 / np.maximum(size * common * (1 - common), 1)
    between_df = expected**2 / dot(squares, tails * df / (df + 2))
    error_df = expected**2 / dot(squares, 1 / df)
    return f_test(seen / expected, min(between_df, values.size - 1), error_df, "anova-type")


def _chi_square(statistic: float, df: float, method: str) -> Omnibus:
    from scipy.special import chdtrc

    return Omnibus(statistic, df, float(chdtrc(df, statistic)) if df else 1.0, method)


def f_test(ratio: float, df: float, error_df: float, method: str) -> Omnibus:
    from scipy.special import fdtrc

    if math.isinf(error_df):
        return _chi_square(ratio * df, df, method)
    return Omnibus(ratio, df, float(fdtrc(df, error_df, ratio)), method, error_df)
