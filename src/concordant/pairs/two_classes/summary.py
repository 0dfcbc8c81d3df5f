"""What a range of scores contributes to the AUC and its variance.

Summaries of disjoint ranges combine exactly. That gives threads, files beyond memory and Spark.
"""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from concordant.pairs.counts import PairCounts, share_won


class ClassSummary(NamedTuple):
    """One class in a range. A row's place is the other class's weight below it, ties as half."""

    rows: int = 0
    weight: float = 0
    squares: float = 0
    """The sum of squared weights. The next two are weighted by those squares."""
    mean_place: float = 0.0
    scatter: float = 0.0
    """The sum of squared distances from `mean_place`."""

    def then(self, above: "ClassSummary", offset: float) -> "ClassSummary":
        """Joined with a higher range, whose places rise by the other class's weight in this one."""
        squares = self.squares + above.squares
        gap = above.mean_place + offset - self.mean_place
        share = above.squares / squares if squares else 0.0
        return ClassSummary(
            self.rows + above.rows,
            self.weight + above.weight,
            squares,
            self.mean_place + gap * share,
            self.scatter + above.scatter + gap * gap * self.squares * share,
        )


class Summary(NamedTuple):
    """Unweighted totals are Python integers, so that they stay exact at any size."""

    cases: ClassSummary = ClassSummary()
    controls: ClassSummary = ClassSummary()
    concordant: float = 0
    discordant: float = 0
    tied: float = 0
    tied_both: float = 0

    def then(self, above: "Summary") -> "Summary":
        """This range joined with one whose scores are all higher."""
        return Summary(
            self.cases.then(above.cases, self.controls.weight),
            self.controls.then(above.controls, self.cases.weight),
            self.concordant + above.concordant + above.cases.weight * self.controls.weight,
            self.discordant + above.discordant + above.controls.weight * self.cases.weight,
            self.tied + above.tied,
            self.tied_both + above.tied_both,
        )

    def beside(self, other: "Summary") -> "Summary":
        """Joined with more rows, where all rows of both have one and the same score."""
        cases, controls = self.cases.then(other.cases, 0), self.controls.then(other.controls, 0)
        same_class = (
            self.cases.weight * other.cases.weight + self.controls.weight * other.controls.weight
        )
        return Summary(
            cases._replace(mean_place=controls.weight / 2, scatter=0.0),
            controls._replace(mean_place=cases.weight / 2, scatter=0.0),
            self.concordant,
            self.discordant,
            cases.weight * controls.weight,
            self.tied_both + other.tied_both + same_class,
        )

    @property
    def all_alike(self) -> bool:
        """Whether all pairs are won, all lost or all tied, so that no row has influence."""
        return [self.concordant, self.discordant, self.tied].count(0) >= 2

    @property
    def auc(self) -> float:
        return share_won(self.concordant, self.discordant, self.tied)

    def pair_counts(self, unit: float = 1) -> PairCounts:
        twice = sum(
            side.weight * side.weight - side.squares for side in (self.cases, self.controls)
        )
        same_class = twice // 2 if isinstance(twice, int) else twice / 2
        tied_outcome = max(same_class - self.tied_both, 0 * same_class)
        return PairCounts(
            (self.concordant, self.discordant, self.tied, tied_outcome, self.tied_both), unit
        )

    def squared_influence(self) -> tuple[float, float]:
        """The controls' and the cases' sums of squared influences on the AUC."""
        if self.all_alike:
            return 0.0, 0.0  # exactly, which rounding would spoil

        def squares(own: ClassSummary, other: ClassSummary, share: float) -> float:
            scatter = own.scatter + own.squares * (own.mean_place - share * other.weight) ** 2
            return scatter / own.weight**2 / other.weight**2

        lost = share_won(self.discordant, self.concordant, self.tied)
        return squares(self.controls, self.cases, lost), squares(
            self.cases, self.controls, self.auc
        )


def combine(ascending: Iterable[Summary]) -> Summary:
    return reduce(Summary.then, ascending, Summary())
