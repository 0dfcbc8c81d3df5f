"""Mann-Whitney's test, whose statistic is the number of pairs won."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from concordant import limits
from concordant.inference.display import Printed, p_equals
from concordant.inference.intervals import sided_pvalue
from concordant.inputs.columns import Data, Floats, as_column
from concordant.inputs.errors import InputError
from concordant.inputs.options import Alternative, NanPolicy, check_alternative, check_choice
from concordant.inputs.rows import usable_rows
from concordant.inputs.scales import on_one_scale
from concordant.pairs.counts import share_won
from concordant.pairs.sorting.merging import count_sorted_pairs, tie_sizes
from concordant.pairs.sorting.ordering import sort_in_place
from concordant.pairs.two_classes.levels import CASE, CONTROL
from concordant.pairs.two_classes.permutation import exact_cost, lower_tail
from concordant.pairs.two_classes.tails import SIDES, rank_powers, rank_sum_pvalue
from concordant.pairs.two_classes.tally import Tally
from concordant.storage import Stored

MannWhitneyMethod: TypeAlias = Literal["auto", "exact", "skew-corrected", "asymptotic"]

QUICK_STEPS = 2e8
"""Additions in an exact test that takes a few hundredths of a second."""

QUICK_CELLS = 4e6
"""Cells in the table of such a test."""


@dataclass(frozen=True, repr=False)
class MannWhitney(Stored, Printed):
    """The result of `mann_whitney`.

    Attributes
    ----------
    statistic : float
        U: the pairs that the first sample wins, with a tie as half.
    pvalue : float
    auc : float
        U as a share of all pairs.
    alternative : {"two-sided", "greater", "less"}
    method : {"exact", "skew-corrected", "asymptotic"}
        How the p-value was found.

    Examples
    --------
    >>> mann_whitney([3, 5, 6], [1, 2, 4])
    Mann-Whitney U = 8, p = 0.200
      Test: exact, two-sided
      AUC:  0.889
    """

    statistic: float
    pvalue: float
    auc: float
    alternative: Alternative
    method: Literal["exact", "skew-corrected", "asymptotic"]

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain values."""
        return asdict(self)

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        u = f"{self.statistic:,.1f}".removesuffix(".0")
        facts = [("Test", f"{self.method}, {self.alternative}"), ("AUC", f"{self.auc:.3f}")]
        return f"Mann-Whitney U = {u}, {p_equals(self.pvalue)}", facts


def mann_whitney(
    x: Data,
    y: Data,
    *,
    alternative: Alternative = "two-sided",
    method: MannWhitneyMethod = "auto",
    nan_policy: NanPolicy = "raise",
) -> MannWhitney:
    """Test whether two samples come from one distribution, by the pairs that `x` wins.

    A pair is won by the higher value, and a tie counts half.

    Parameters
    ----------
    x, y : array-like
        The two samples, which may differ in length.
    alternative : {"two-sided", "greater", "less"}
        "greater" means that `x` is higher. Two-sided doubles the smaller tail.
    method : {"auto", "exact", "skew-corrected", "asymptotic"}
        "exact" uses every relabelling of the values as they are, ties included. "asymptotic" is
        SciPy's normal law, corrected for ties and continuity; its p-values are far too small when
        most values tie. "skew-corrected" allows for that, and is the same without ties. "auto" is
        exact wherever that is quick, and otherwise skew-corrected.
    nan_policy : {"raise", "omit"}
        Whether a missing value is an error or is left out.

    Returns
    -------
    MannWhitney
        U, the p-value, the AUC and the method that was used.

    References
    ----------
    Mann and Whitney (1947). On a test of whether one of two random variables is stochastically
    larger than the other. Annals of Mathematical Statistics 18, 50-60.

    Examples
    --------
    >>> result = mann_whitney([2, 3, 3, 3], [1, 1, 2, 2], alternative="greater")
    >>> result.statistic, round(result.pvalue * 70)  # 3 of the 70 relabellings
    (15.0, 3)
    """
    columns = as_column("x", x), as_column("y", y)
    present = [column.take(usable_rows([column], nan_policy=nan_policy).kept) for column in columns]
    cases, controls = (keys.copy() for keys in on_one_scale(*present))
    sort_in_place(cases, controls)
    won, lost = count_sorted_pairs(cases, controls)
    ties = tie_sizes(cases, controls)
    return _test(cases.size, controls.size, won, lost, ties, alternative, method)


def rank_sum_test(tally: Tally, alternative: Alternative, method: MannWhitneyMethod) -> MannWhitney:
    controls, cases = tally.rows
    won, lost, _ = map(int, tally.count_pairs())
    ties = tally.weight[:, CONTROL] + tally.weight[:, CASE]
    return _test(cases, controls, won, lost, ties, alternative, method)


def check_test(alternative: Alternative, method: MannWhitneyMethod) -> None:
    check_alternative(alternative)
    check_choice("method", method, get_args(MannWhitneyMethod))


class ExactTest(NamedTuple):
    """What the exact test needs. `ties` has the rows at each ascending score."""

    ties: Floats
    cases: int
    controls: int
    margin: int
    """Pairs won less pairs lost."""

    def cost(self) -> tuple[float, float]:
        """Its additions, and the cells of its table."""
        return exact_cost(self.ties, *self._table()) if self.ties.size > 1 else (0, 0)

    def pvalue(self, alternative: Alternative) -> float:
        if self.ties.size == 1:
            return 1.0
        drawn, top = self._table()
        cases_low = self.margin <= 0
        ties = self.ties if cases_low == (drawn == self.cases) else self.ties[::-1]
        near, equal = lower_tail(ties, drawn, top)
        far = 1 - near + equal
        return sided_pvalue(*((far, near) if cases_low else (near, far)), alternative)

    def _table(self) -> tuple[int, int]:
        # Work in the nearer tail, drawing the smaller class: both shrink the table.
        return min(self.cases, self.controls), self.cases * self.controls - abs(self.margin)


def is_quick(steps: float, cells: float) -> bool:
    return steps <= QUICK_STEPS and cells <= QUICK_CELLS


def check_exact_cost(what: str, steps: float, cells: float) -> None:
    if steps > limits.EXACT_TEST_STEPS or cells > limits.EXACT_TEST_CELLS:
        raise InputError(
            f"The exact test of {what} is too large: it needs at least {steps:.1e} steps and "
            f"{cells:.1e} cells, and the limit is {limits.EXACT_TEST_STEPS:.0e} steps and "
            f"{limits.EXACT_TEST_CELLS:.0e} cells. Leave `method` at its default."
        )


def _test(
    cases: int,
    controls: int,
    won: int,
    lost: int,
    ties: Floats | None,
    alternative: Alternative,
    method: MannWhitneyMethod,
) -> MannWhitney:
    """`ties` has the rows at each distinct score, and may be None if all scores differ."""
    check_test(alternative, method)
    tied = cases * controls - won - lost
    ties = np.broadcast_to(1.0, cases + controls) if ties is None else ties
    exact = ExactTest(ties, cases, controls, won - lost)
    if method == "auto":
        method = "exact" if is_quick(*exact.cost()) else "skew-corrected"
    elif method == "exact":
        check_exact_cost(f"{cases:,} against {controls:,} rows", *exact.cost())
    if method == "exact":
        pvalue = exact.pvalue(alternative)
    else:
        sizes, corrected = (float(cases), float(controls)), method == "skew-corrected"
        powers = rank_powers(ties, sum(sizes))
        pvalue = rank_sum_pvalue(*sizes, (won - lost) / 2, powers, SIDES[alternative], corrected)
    return MannWhitney(
        (2 * won + tied) / 2, pvalue, share_won(won, lost, tied), alternative, method
    )
