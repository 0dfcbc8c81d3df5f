"""`compare_many`: do several estimates differ, and which?"""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from concordant import limits
from concordant.inference.comparing import (
    check_comparable,
    compare_paired,
    compare_unpaired,
    paired_terms,
)
from concordant.inference.design import dot
from concordant.inference.display import Printed, p_equals, with_interval
from concordant.inference.estimate import Estimate
from concordant.inference.intervals import ROUNDING
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError, UndefinedError, listed, quoted
from concordant.inputs.options import check_choice, check_flag, check_limit

Adjustment: TypeAlias = Literal["holm", "bonferroni", "none"]
_SHOWN_CONTRASTS = 20


class Omnibus(NamedTuple):
    statistic: float
    df: int
    pvalue: float


@dataclass(frozen=True)
class Contrast:
    """a - b. The 95% interval and `pvalue` stand alone; `adjusted_pvalue` allows for the rest."""

    a: Hashable
    b: Hashable
    difference: float
    se: float
    low: float
    high: float
    statistic: float
    pvalue: float
    adjusted_pvalue: float


@dataclass(frozen=True, repr=False, eq=False)
class ManyComparison(Printed):
    """The chi-square test that all the estimates are equal, and the contrasts between them."""

    statistic: float
    df: int
    pvalue: float
    contrasts: list[Contrast]
    covariance: Array
    paired: bool
    adjust: Adjustment

    def to_dict(self) -> dict[str, Any]:
        omnibus = {"statistic": self.statistic, "df": self.df, "pvalue": self.pvalue}
        return omnibus | {"contrasts": [asdict(contrast) for contrast in self.contrasts]}

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        facts = [
            (
                f"{quoted(c.a)} - {quoted(c.b)}",
                f"{with_interval(c.difference, c.low, c.high)}, {p_equals(c.adjusted_pvalue)}",
            )
            for c in self.contrasts[:_SHOWN_CONTRASTS]
        ]
        if len(self.contrasts) > len(facts):
            facts.append(("Not shown", f"{len(self.contrasts) - len(facts):,} more contrasts"))
        method = f"{'paired' if self.paired else 'unpaired'}; adjustment of p-values: {self.adjust}"
        headline = f"Chi-square {self.statistic:.3f} on {self.df} df, {p_equals(self.pvalue)}"
        return headline, [*facts, ("Method", method)]


def compare_many(
    results: Sequence[Estimate] | Mapping[Any, Estimate],
    *,
    paired: bool,
    reference: Hashable | None = None,
    adjust: Adjustment = "holm",
) -> ManyComparison:
    """Test whether several results differ, and contrast every two, or each with `reference`.

    `results` is a list, or a dict by name; `reference` is a position or a name. Results that
    rank alike add no degree of freedom.
    """
    check_flag("paired", paired)
    check_choice("adjust", adjust, ("holm", "bonferroni", "none"))
    if not isinstance(results, Mapping | Sequence) or len(results) < 2:
        raise InputError("`results` must be a list or dict of at least two results.")
    check_limit("`results`", len(results), limits.COMPARED, "Compare fewer at a time.")
    named = dict(results) if isinstance(results, Mapping) else dict(enumerate(results))
    names, estimates = list(named), list(named.values())
    pairs = contrasted_pairs(names, reference)
    check_comparable(estimates, paired)
    if paired:
        terms = np.array(paired_terms(estimates))
        covariance = terms @ terms.T
        comparisons = [
            compare_paired(
                estimates[a],
                estimates[b],
                _paired_se(terms, covariance, a, b),
                covariance[np.ix_((a, b), (a, b))],
            )
            for a, b in pairs
        ]
        terms[1:] -= terms[0]
        shares = np.array([result.estimate for result in estimates])
        omnibus = paired_omnibus(shares[1:] - shares[0], terms[1:] @ terms[1:].T)
    else:
        covariance = np.diag([result.se**2 for result in estimates])
        comparisons = [compare_unpaired(estimates[a], estimates[b]) for a, b in pairs]
        omnibus = unpaired_omnibus([r.estimate for r in estimates], [r.spread for r in estimates])
    rows = [comparison.to_dict() for comparison in comparisons]
    adjusted = adjusted_pvalues([row["pvalue"] for row in rows], adjust)
    contrasts = [
        Contrast(names[a], names[b], **row, adjusted_pvalue=pvalue)
        for (a, b), row, pvalue in zip(pairs, rows, adjusted, strict=True)
    ]
    return ManyComparison(*omnibus, contrasts, covariance, paired, adjust)


def contrasted_pairs(
    names: Sequence[Hashable], reference: Hashable | None
) -> list[tuple[int, int]]:
    if reference is None:
        return list(combinations(range(len(names)), 2))
    try:
        base = {name: position for position, name in enumerate(names)}[reference]
    except (KeyError, TypeError):
        raise InputError(
            "`reference` must be one of {values}, not {value}.",
            values=listed(names),
            value=quoted(reference),
        ) from None
    return [(other, base) for other in range(len(names)) if other != base]


def _paired_se(terms: Array, covariance: Array, a: int, b: int) -> float:
    total = covariance[a, a] + covariance[b, b]
    variance = total - 2 * covariance[a, b]
    if variance < 1e-4 * total:  # the subtraction lost too many digits
        gap = terms[a] - terms[b]
        variance = dot(gap, gap)
    return math.sqrt(variance)


def paired_omnibus(differences: Array, covariance: Array) -> Omnibus:
    """Wald's chi-square, over the directions in which the differences vary at all."""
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
    return _chi_square(float((along[varies] ** 2 / variances[varies]).sum()), int(varies.sum()))


def unpaired_omnibus(estimates: Sequence[float], spreads: Sequence[float]) -> Omnibus:
    """The score test that separate samples share one value."""
    shares, sizes = np.array(estimates), 1 / np.array(spreads)
    if shares.min() == shares.max():
        return _chi_square(0.0, shares.size - 1)
    pooled = float(np.average(shares, weights=sizes))
    statistic = dot((shares - pooled) ** 2, sizes) / (pooled * (1 - pooled))
    return _chi_square(statistic, shares.size - 1)


def _chi_square(statistic: float, df: int) -> Omnibus:
    from scipy.special import chdtrc

    return Omnibus(statistic, df, float(chdtrc(df, statistic)) if df else 1.0)


def adjusted_pvalues(pvalues: Sequence[float], adjust: Adjustment = "holm") -> list[float]:
    adjusted = np.array(pvalues, np.float64)
    if adjust == "bonferroni":
        adjusted *= adjusted.size
    elif adjust == "holm":
        order = np.argsort(adjusted)
        adjusted[order] = np.maximum.accumulate(adjusted[order] * np.arange(adjusted.size, 0, -1))
    return list(np.minimum(adjusted, 1).tolist())
