"""What a `Roc` rests on: a tally of two classes' scores, and what is known of how it came about."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from concordant.binary.curve import Curve
from concordant.binary.measuring import Measured, Statistic, influence_by_level, measure
from concordant.binary.rates import Cells
from concordant.binary.sample import checked_tally
from concordant.inference.design import Design, dot, three_totals
from concordant.inference.evidence import Evidence, NoRowsError, no_rows
from concordant.inference.precision import Precision
from concordant.inference.sampling import Sampling
from concordant.inputs.columns import Array
from concordant.inputs.errors import UndefinedError
from concordant.pairs.sorting.ordering import Ranks, order_rows, ranks_from
from concordant.pairs.two_classes.summary import Summary
from concordant.pairs.two_classes.tally import (
    Tally,
    level_influence,
    rank_runs,
    read_by_level,
    tally_ranked,
)
from concordant.storage import lazy


class Scores(Evidence, ABC):
    """The evidence for the AUC, from which any other statistic of the curve can be had too."""

    unit: float = 1.0
    """The caller's weights are the tally's times this."""

    @abstractmethod
    def count(self) -> Tally: ...

    @lazy
    def tally(self) -> Tally:
        return self.count()

    @lazy
    def curve(self) -> Curve:
        return Curve(self.tally)

    @lazy
    def summary(self) -> Summary:
        return self.tally.summary()

    @property
    def outline(self) -> Curve:
        """The curve to draw."""
        return self.curve

    @property
    def drawable(self) -> bool:
        return True

    @property
    def rows(self) -> tuple[int, int]:
        """How many controls and cases there are."""
        return self.tally.rows

    @property
    def independent(self) -> bool:
        """Whether the tally alone gives the variance."""
        return True

    def share(self) -> float:
        return self.summary.auc

    def precision(self) -> Precision:
        if self.independent:
            return summary_precision(self.summary)
        variance = self.variance(level_influence(self.tally.weight)[1], pooled=False)
        return self.sampling().precision(
            self.share(), variance, sum(self.summary.squared_influence())
        )

    def welch_df(self) -> float:
        return sum(self.rows) - 1 if self.independent else self.wald_df

    def influence(self) -> Array:
        return self.row_influence(level_influence(self.tally.weight)[1])

    def row_influence(self, by_level: Array) -> Array:
        """From the influence of a unit of weight at each level and class of the tally."""
        raise no_rows()

    def sampling(self) -> Sampling:
        return summary_sampling(self.summary)

    def cluster_totals(self, by_level: Array) -> Array | None:
        """[class, cluster]: the rows' weights times their values. None if there are no clusters."""
        return None

    def variance(self, by_level: Array, *, pooled: bool) -> float:
        """Of a statistic with this influence, where the rows are not `independent`."""
        sampling, totals = self.sampling(), self.cluster_totals(by_level)
        assert totals is not None
        return sampling.variance([dot(row, row) for row in three_totals(totals)], pooled=pooled)

    def cells(self, point: int) -> Cells:
        curve, squares, between = self.curve, self.tally.squares, None
        weight = curve.confusion(point).ravel().tolist()
        if not self.independent:
            called = np.zeros_like(self.tally.weight)
            called[len(called) - point :] = 1
            if (positive := self.cluster_totals(called)) is not None:
                by_cluster = np.vstack([self.cluster_totals(1 - called), positive])  # type: ignore[list-item]
                between = np.einsum("ic,jc->ij", by_cluster, by_cluster)
        if squares is None:
            return Cells(weight, weight, between)
        return Cells(weight, curve.confusion(point, squares).ravel().tolist(), between)


def summary_sampling(summary: Summary) -> Sampling:
    rows, weight, squares, *_ = zip(summary.controls, summary.cases, strict=True)
    return Sampling.of_classes(rows, weight, squares)


def summary_precision(summary: Summary) -> Precision:
    """DeLong's, with no array for each row."""
    sampling = summary_sampling(summary)
    return sampling.precision(summary.auc, sampling.variance(summary.squared_influence()))


@dataclass(frozen=True, eq=False)
class RowScores(Scores):
    """Rows in memory."""

    keys: Array
    sampled: Design

    @property
    def unit(self) -> float:  # type: ignore[override]
        return self.sampled.rows.unit

    @property
    def is_case(self) -> Array:
        return self.sampled.outcome[0]

    @property
    def independent(self) -> bool:
        return self.sampled.cluster is None

    @lazy
    def ranked(self) -> tuple[Ranks, Array]:
        """Each row's level, and each level's key. In a resample some levels hold no weight."""
        order = order_rows(self.keys)
        return ranks_from(order), order.distinct(self.keys)

    @lazy
    def runs(self) -> Ranks:
        return rank_runs(self.ranked[0], self.is_case)

    def design(self) -> Design:
        return self.sampled

    def count(self) -> Tally:
        rows = self.sampled.rows
        # Ranking each row is wasted work, unless that is done already or will be needed.
        if self.independent and "ranked" not in vars(self):
            return checked_tally(self.is_case, self.keys, rows.weight, rows.counts)
        tally = tally_ranked(*self.ranked, self.is_case, rows.weight, rows.counts)
        return tally if rows.counts is None else tally.occupied()

    def influence(self) -> Array:
        self.ranked  # noqa: B018  first, so that the tally comes from the same sort
        return super().influence()

    def row_influence(self, by_level: Array) -> Array:
        (ranks, keys), weight = self.ranked, self.sampled.rows.weight
        influence = read_by_level(ranks, self.is_case, at_levels(by_level, self.tally.keys, keys))
        return influence if weight is None else influence * weight

    def sampling(self) -> Sampling:
        return super().sampling() if self.independent else self.sampled.class_sampling

    def cluster_totals(self, by_level: Array) -> Array | None:
        return None if self.independent else self.sampled.class_totals(self.row_influence(by_level))

    def redrawn(self, drawn: Array, strays: Sequence[int]) -> "RowScores":
        design, keys, (ranks, distinct) = self.sampled.redrawn(drawn), self.keys, self.ranked
        if len(strays):
            again = np.append(np.arange(keys.size), strays)
            keys, ranks = keys[again], ranks._replace(rank=ranks.rank[again])
            design = _with_strays(design, again)
        scores = RowScores(keys, design)
        vars(scores)["ranked"] = ranks, distinct
        if not all(scores.rows):
            raise UndefinedError("The resample has only one class.")
        return scores


def _with_strays(design: Design, again: Array) -> Design:
    """The rows `again`, of which those past the design's own join the other class."""
    rows, size, is_case = design.rows, design.size, design.outcome[0][again]
    is_case[size:] ^= True
    assert rows.counts is not None
    counts, weight = rows.counts[again], None if rows.weight is None else rows.weight[again]
    counts[size:] = 1
    if weight is not None:  # a stray weighs what a row of its new class does
        sides = is_case[:size].view(np.uint8)
        typical = np.bincount(sides, weight[:size] ** 2) / np.bincount(sides, weight[:size])
        weight[size:] = typical.take(is_case[size:].view(np.uint8))
    rows = replace(rows, given=again.size, kept=None, counts=counts, weight=weight)
    return Design(rows, (is_case,), None, is_case)


def at_levels(by_level: Array, keys: Array, wanted: Array) -> Array:
    """Values at the levels `keys`, laid out for other levels. One not among them gets any."""
    if keys.size == wanted.size:
        return by_level
    return by_level.take(keys.searchsorted(wanted), axis=0, mode="clip")


@dataclass(frozen=True, eq=False)
class TalliedScores(Scores):
    """A tally without rows, and perhaps one for each of the clusters that it is the sum of."""

    tallied: Tally
    unit: float = 1.0
    clusters: tuple[Tally, ...] = ()

    @property
    def independent(self) -> bool:
        return not self.clusters

    def count(self) -> Tally:
        return self.tallied

    def cluster_totals(self, by_level: Array) -> Array | None:
        keys = self.tallied.keys
        totals = [
            np.einsum("lc,lc->c", part.weight, at_levels(by_level, keys, part.keys))
            for part in self.clusters
        ]
        return np.transpose(totals) if totals else None

    def sampling(self) -> Sampling:
        if not self.clusters:
            return super().sampling()
        if len(self.clusters) == 1:
            raise UndefinedError(
                "An interval needs at least two images, since the cells of one are not "
                "independent. If they are, pass them as flat arrays."
            )
        weight = np.array([part.weight.sum(axis=0) for part in self.clusters])
        effective = weight.sum(axis=0) ** 2 / (weight * weight).sum(axis=0)
        holding = np.count_nonzero(weight, axis=0)
        return super().sampling().in_clusters(len(weight), holding.tolist(), effective.tolist())


@dataclass(frozen=True, eq=False)
class SketchedScores(Scores):
    """An exact summary with a coarse tally, which is fit to draw but not to read cut-offs from."""

    exact: Summary
    sketch: Tally | None = None
    unit: float = 1.0
    clustered: Precision | str | None = None
    """The precision under clusters, or the reason that there is none."""

    @lazy
    def summary(self) -> Summary:
        return self.exact

    @lazy
    def outline(self) -> Curve:
        return Curve(self.count() if self.sketch is None else self.sketch)

    @property
    def drawable(self) -> bool:
        return self.sketch is not None

    @property
    def rows(self) -> tuple[int, int]:
        return self.exact.controls.rows, self.exact.cases.rows

    @property
    def independent(self) -> bool:
        return self.clustered is None

    def count(self) -> Tally:
        raise NoRowsError("This result comes from an engine, and holds no rows and no exact curve.")

    def precision(self) -> Precision:
        if isinstance(self.clustered, str):
            raise UndefinedError(self.clustered)
        return self.clustered or super().precision()


@dataclass(frozen=True, eq=False)
class CurveEvidence(Evidence):
    """Any statistic of the curve of some scores."""

    scores: Scores
    statistic: Statistic

    @lazy
    def measured(self) -> Measured:
        return measure(self.statistic, self.scores.tally)

    def share(self) -> float:
        return self.measured.share

    def precision(self) -> Precision:
        scores, measured, pooled = self.scores, self.measured, self.statistic.pooled
        if scores.independent:
            sampling = Sampling.of_classes(scores.rows, measured.weight, measured.squares)
            variance = sampling.variance(measured.squared_influence, pooled=pooled)
        else:
            sampling, variance = scores.sampling(), scores.variance(self._by_level(), pooled=pooled)
        return self.statistic.precision(sampling, measured, variance)

    def design(self) -> Design:
        design = self.scores.design()
        return design.pooled() if self.statistic.pooled else design

    def influence(self) -> Array:
        return self.scores.row_influence(self._by_level())

    def _by_level(self) -> Array:
        return influence_by_level(self.statistic, self.scores.tally, self.measured)
