"""What a comparison of several estimates gives: one test of all, and contrasts between them."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from concordant.inference.adjusting import adjust_families
from concordant.inference.comparison import Comparison
from concordant.inference.display import Printed, p_equals, with_interval
from concordant.inputs.columns import Array
from concordant.inputs.errors import quoted
from concordant.storage import Stored

Adjustment: TypeAlias = Literal["holm", "bonferroni", "none"]
_SHOWN_CONTRASTS = 20


@dataclass(frozen=True)
class Contrast(Stored):
    """One difference among several.

    Attributes
    ----------
    a, b
        The names or positions of the two results.
    difference, se, statistic : float
        a - b, with its standard error and test statistic.
    low, high, pvalue : float
        The 95% interval and the p-value, as if this were the only contrast.
    adjusted_pvalue : float
        The p-value that allows for the other contrasts.
    """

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
class ManyComparison(Stored, Printed):
    """The test that all the estimates are equal, and their contrasts. Made by `compare_many`.

    Attributes
    ----------
    statistic, df, pvalue : float
        A chi-square on `df` degrees of freedom, or an F if there is an `error_df`.
    error_df : float or None
        The F test's second degrees of freedom.
    contrasts : list of Contrast
    covariance : ndarray of shape (k, k)
        The covariance of the estimates.
    paired, adjust
        As they were asked for.
    method : str
        The name of the test of all.
    """

    statistic: float
    df: float
    pvalue: float
    method: str
    error_df: float | None
    contrasts: list[Contrast]
    covariance: Array
    paired: bool
    adjust: Adjustment

    def to_dict(self) -> dict[str, Any]:
        """Give plain values for JSON.

        Returns
        -------
        dict
        """
        keys = "statistic", "df", "error_df", "pvalue", "method"
        omnibus = {key: getattr(self, key) for key in keys}
        return omnibus | {"contrasts": [asdict(contrast) for contrast in self.contrasts]}

    def _headline(self) -> str:
        law = f"Chi-square {self.statistic:.3f} on {self.df:.0f} df"
        if self.error_df is not None:
            law = f"F {self.statistic:.3f} on {round(self.df, 1):g} and {self.error_df:.1f} df"
        return f"{law}, {p_equals(self.pvalue)}"

    def _test(self) -> str:
        return f"{'paired' if self.paired else 'unpaired'}, {self.method}"

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        adjusted = self.adjust != "none" and len(self.contrasts) > 1
        facts = [
            (
                f"{quoted(c.a)} - {quoted(c.b)}",
                f"{with_interval(c.difference, c.low, c.high)}, {p_equals(c.pvalue)}"
                + f", adjusted {p_equals(c.adjusted_pvalue)}" * adjusted,
            )
            for c in self.contrasts[:_SHOWN_CONTRASTS]
        ]
        if len(self.contrasts) > len(facts):
            facts.append(("Not shown", f"{len(self.contrasts) - len(facts):,} more contrasts"))
        note = f"; {self.adjust.capitalize()}'s adjustment; intervals are not adjusted" * adjusted
        return self._headline(), [*facts, ("Method", self._test() + note)]


def contrasts_from(
    names: Sequence[Hashable],
    pairs: Sequence[tuple[int, int]],
    comparisons: Sequence[Comparison],
    adjust: Adjustment,
) -> list[Contrast]:
    rows = [comparison.to_dict() for comparison in comparisons]
    adjusted = adjusted_pvalues([row["pvalue"] for row in rows], adjust)
    return [
        Contrast(names[a], names[b], **row, adjusted_pvalue=pvalue)
        for (a, b), row, pvalue in zip(pairs, rows, adjusted, strict=True)
    ]


def adjusted_pvalues(pvalues: Sequence[float], adjust: Adjustment = "holm") -> list[float]:
    if len(pvalues) < 2:
        return list(pvalues)
    return list(adjust_families(np.array([pvalues], np.float64), adjust)[0].tolist())
