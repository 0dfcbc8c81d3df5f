"""Results from an `Accumulator`'s piles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from concordant.binary.multiclass import MulticlassRoc, mean_sampling
from concordant.binary.piles import Pile, Tallies
from concordant.binary.roc_analysis import curve_of
from concordant.binary.sample import check_class_weights, one_class
from concordant.binary.scores import TalliedScores
from concordant.inference.design import dot
from concordant.inference.estimate import Estimate
from concordant.inference.evidence import Evidence
from concordant.inference.precision import Precision
from concordant.inference.sampling import unbiased
from concordant.inputs.errors import UndefinedError
from concordant.inputs.scales import Scale
from concordant.pairs.two_classes.tally import level_influence


def tallied_scores(piles: Sequence[Tallies], clustered: bool) -> TalliedScores:
    (scores,) = _by_column(piles)
    if not all(scores.rows):
        raise one_class(scores.rows[1] > 0)
    return _checked(scores, clustered)


def class_result(
    piles: Sequence[Tallies],
    clustered: bool,
    labels: list[Any],
    scale: Scale,
    dropped: int,
    facts: list[str],
) -> MulticlassRoc:
    columns = dict(zip(labels, _by_column(piles), strict=True))
    usable = {label: scores for label, scores in columns.items() if all(scores.rows)}
    if not usable:
        raise UndefinedError("`y_true` has only one class. An AUC needs at least two.")
    by_class: dict[Any, Estimate] = {
        label: curve_of(_checked(scores, clustered), scale, sum(scores.rows), dropped, None, facts)
        for label, scores in usable.items()
    }
    return MulticlassRoc(
        MeanOfTallies(tuple(usable.values()), clustered),
        max(each.n for each in by_class.values()),
        dropped,
        tuple(facts),
        method="ovr",
        average="macro",
        by_class=by_class,
        skipped=[label for label in columns if label not in usable],
    )


def _by_column(piles: Sequence[Tallies]) -> list[TalliedScores]:
    everything, unit = Pile(0), max(pile.unit for pile in piles)
    piles = [pile.in_unit(unit) for pile in piles]
    for pile in piles:
        everything.add(pile)
    return [
        TalliedScores(tally, unit, tuple(pile.columns[at] for pile in piles))
        for at, tally in enumerate(everything.total().columns)
    ]


def _checked(scores: TalliedScores, clustered: bool) -> TalliedScores:
    if scores.tallied.squares is not None:
        check_class_weights(*scores.tallied.weight.sum(axis=0))
    return scores if clustered else TalliedScores(scores.tallied, scores.unit)


@dataclass(frozen=True, eq=False)
class MeanOfTallies(Evidence):
    """The mean of several columns' AUCs, whose variance comes from the piles that they share."""

    columns: tuple[TalliedScores, ...]
    clustered: bool

    def share(self) -> float:
        return float(np.mean([scores.share() for scores in self.columns]))

    def precision(self) -> Precision:
        totals: Any = 0
        for scores in self.columns:
            totals = totals + scores.cluster_totals(level_influence(scores.tally.weight)[1])
        by_pile = totals.sum(axis=0) / len(self.columns)
        samplings = [_checked(scores, self.clustered).sampling() for scores in self.columns]
        sampling = mean_sampling(samplings, np.ones(len(samplings)))
        sampling.check()
        variance = unbiased(by_pile.size) * dot(by_pile, by_pile)
        by_rows = sum(sum(scores.summary.squared_influence()) for scores in self.columns)
        precision = sampling.precision(self.share(), variance, by_rows / len(self.columns) ** 2)
        df = by_pile.size - 1
        return precision._replace(df=min(precision.df, df), test_df=min(precision.test_df, df))
