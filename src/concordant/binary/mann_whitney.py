"""Mann-Whitney's test, whose statistic is the number of pairs won."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from concordant import limits
from concordant.inference.design import dot
from concordant.inference.display import Printed, p_equals
from concordant.inference.intervals import normal_tail, sided_pvalue
from concordant.inputs.columns import Array, Data, as_column
from concordant.inputs.errors import InputError
from concordant.inputs.options import Alternative, NanPolicy, check_alternative, check_choice
from concordant.inputs.rows import usable_rows
from concordant.inputs.scales import on_one_scale
from concordant.pairs.counts import share_won
from concordant.pairs.sorting.merging import count_sorted_pairs, tie_sizes
from concordant.pairs.sorting.ordering import sort_in_place
from concordant.pairs.two_classes.levels import CASE, CONTROL
from concordant.pairs.two_classes.permutation import exact_cost, lower_tail
from concordant.pairs.two_classes.tally import Tally

MannWhitneyMethod: TypeAlias = Literal["auto", "exact", "asymptotic"]

_QUICK_STEPS = 2e8
"""A few hundredths of a second."""


@dataclass(frozen=True, repr=False)
class MannWhitney(Printed):
    """`statistic` is U: the pairs that the first sample wins, with a tie as half."""

    statistic: float
    pvalue: float
    auc: float
    alternative: Alternative
    method: Literal["exact", "asymptotic"]

    def to_dict(self) -> dict[str, Any]:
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
    """Test whether two samples come from one distribution; "greater" means that x is higher.

    "exact" uses every relabelling of the values as they are, ties included. "asymptotic" corrects
    for ties and continuity. "auto" is exact wherever that is quick.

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


def _test(
    cases: int,
    controls: int,
    won: int,
    lost: int,
    ties: Array | None,
    alternative: Alternative,
    method: MannWhitneyMethod,
) -> MannWhitney:
    """`ties` has the rows at each distinct score, and may be None if all scores differ."""
    check_alternative(alternative)
    check_choice("method", method, ("auto", "exact", "asymptotic"))
    tied = cases * controls - won - lost
    tails = None if method == "asymptotic" else _exact(ties, cases, controls, won, lost, method)
    upper, lower = tails or _asymptotic(ties, cases, controls, (won - lost) / 2)
    return MannWhitney(
        (2 * won + tied) / 2,
        sided_pvalue(upper, lower, alternative),
        share_won(won, lost, tied),
        alternative,
        "exact" if tails else "asymptotic",
    )


def _asymptotic(
    ties: Array | None, cases: int, controls: int, excess: float
) -> tuple[float, float]:
    rows = float(cases + controls)
    # N^3 - sum(t^3), term by term, so that one huge tie cannot cancel the digits away.
    untied = rows**3 - rows if ties is None else dot(ties * (rows - ties), rows + ties)
    sd = math.sqrt(cases * controls / 12 * untied / (rows * (rows - 1)))
    if sd == 0:
        return 1.0, 1.0
    return normal_tail((excess - 0.5) / sd), normal_tail((-excess - 0.5) / sd)


def _exact(
    ties: Array | None, cases: int, controls: int, won: int, lost: int, method: str
) -> tuple[float, float] | None:
    """Both tails, or None if "auto" would take too long."""
    if won == lost == 0:
        return 1.0, 1.0
    # Work in the nearer tail, drawing the smaller class: both shrink the table.
    drawn, top = min(cases, controls), cases * controls - abs(won - lost)
    ties = np.broadcast_to(1.0, cases + controls) if ties is None else ties
    steps, cells = exact_cost(ties, drawn, top)
    if method == "auto" and (steps > _QUICK_STEPS or cells > _QUICK_STEPS / 50):
        return None
    if steps > limits.EXACT_TEST_STEPS or cells > limits.EXACT_TEST_CELLS:
        raise InputError(
            f"The exact test of {cases:,} against {controls:,} rows is too large: it needs "
            f"{steps:.1e} steps and {cells:.1e} cells, and the limit is "
            f"{limits.EXACT_TEST_STEPS:.0e} steps and {limits.EXACT_TEST_CELLS:.0e} cells. "
            'Use `method="asymptotic"`.'
        )
    cases_low = won <= lost
    near, equal = lower_tail(ties if cases_low == (drawn == cases) else ties[::-1], drawn, top)
    far = 1 - near + equal
    return (far, near) if cases_low else (near, far)
