"""Everything about one score, from a few looks at its ranges."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from concordant.binary.measuring import (
    Measured,
    RangeSums,
    Statistic,
    combine_ranges,
    measure_range,
)
from concordant.binary.ranged.columns import UNIT, amounts, groups_of
from concordant.binary.ranged.influence import Centred, RowInfluence
from concordant.binary.ranged.landmarks import Landmarks, ThinnedScores
from concordant.binary.ranged.placing import Around, Placing, class_weights
from concordant.binary.ranged.units import cluster_products
from concordant.binary.roc_analysis import Roc, curve_of
from concordant.binary.sample import check_class_weights
from concordant.binary.scores import CurveEvidence, SketchedScores, summary_sampling
from concordant.engines.stores import Piece, Ranges, Schema, length
from concordant.inference.estimate import Estimate, Measure
from concordant.inference.evidence import Summarised
from concordant.inference.precision import Precision
from concordant.inference.sampling import Sampling
from concordant.inputs.columns import Array
from concordant.inputs.errors import UndefinedError
from concordant.inputs.scales import Scale
from concordant.pairs.two_classes.segments import chained
from concordant.pairs.two_classes.summary import Summary
from concordant.pairs.two_classes.tally import Tally

AUC = "AUC"
_DRAWN_CELLS, _FEW_CELLS = 2000, 16
"""The levels of a curve that will be drawn, and of one that is only a stand-in."""


class Score(NamedTuple):
    """A column of keys, and what is wanted of it beside the AUC."""

    key: str
    scale: Scale
    landmarks: Landmarks = Landmarks()
    questions: Mapping[str, Callable[[Roc], Estimate]] = {}
    """By name, such as `Roc.estimate_average_precision`."""

    @property
    def names(self) -> list[str]:
        return [AUC, *self.questions]

    @property
    def reads_curve(self) -> bool:
        return bool(self.questions or self.landmarks.cutoffs or self.landmarks.ks)


class _Answer(NamedTuple):
    measure: Measure
    statistic: Statistic
    measured: Measured


@dataclass(slots=True)
class GroupScore:
    """What was found of one score in one group."""

    scale: Scale
    weight_unit: float
    summary: Summary
    sketch: Tally | None
    drawn: bool
    thinned: Tally | None = None
    between: Mapping[Any, Array] | None = None
    """These two are as in `ThinnedScores`."""
    answers: dict[str, _Answer] = field(default_factory=dict)
    clustered: Sampling | None = None
    squares: dict[str, list[float]] = field(default_factory=dict)
    """With clusters, each statistic's sums of squares as `Sampling.variance` takes them."""

    @property
    def rows(self) -> tuple[int, int]:
        return self.summary.controls.rows, self.summary.cases.rows

    @property
    def sampling(self) -> Sampling:
        return self.clustered or summary_sampling(self.summary)

    def scores(self) -> ThinnedScores:
        tally = self.sketch if self.thinned is None else self.thinned
        assert tally is not None
        return ThinnedScores(tally, self.between or {}, self.weight_unit)

    def exact_curve(self) -> Roc:
        """Exact at the score's landmarks, and to be asked nothing else."""
        return curve_of(self.scores(), self.scale, sum(self.rows), 0)

    def standard_error(self, name: str, squares: list[float]) -> float:
        """Of this statistic, or of its difference between two scores."""
        if name == AUC:
            return float(self.sampling.variance(squares) ** 0.5)
        measure, statistic, _ = self.answers[name]
        return float(measure.span * self.sampling.variance(squares, pooled=statistic.pooled) ** 0.5)

    def estimates(self, dropped: int) -> dict[str, Estimate]:
        """The `Roc`, and the answer to each question."""
        clustered = None if self.clustered is None else self._precision(AUC)
        scores = SketchedScores(
            self.summary, self.sketch if self.drawn else None, self.weight_unit, clustered
        )
        found: dict[str, Estimate] = {AUC: curve_of(scores, self.scale, sum(self.rows), dropped)}
        for name, (measure, _, measured) in self.answers.items():
            evidence = Summarised(measured.share, self._precision(name))
            found[name] = Estimate(measure, evidence, "influence-function", sum(self.rows), dropped)
        return found

    def _precision(self, name: str) -> Precision | str:
        sampling = self.sampling
        try:
            if name == AUC:
                variance, by_rows = (
                    sampling.variance(self.squares[name]),
                    self.summary.squared_influence(),
                )
                return sampling.precision(self.summary.auc, variance, sum(by_rows))
            _, statistic, measured = self.answers[name]
            squares = self.squares.get(name, measured.squared_influence)
            variance = sampling.variance(squares, pooled=statistic.pooled)
            return statistic.precision(sampling, measured, variance)
        except UndefinedError as error:
            return str(error)


class DealtScore:
    """One score whose rows have been dealt out. `schema` is that of the ranges."""

    def __init__(self, score: Score, placing: Placing, ranges: Ranges, schema: Schema) -> None:
        self._score, self._placing, self._ranges, self._schema = score, placing, ranges, schema
        self.groups: dict[int, GroupScore] = {}
        self._usable: dict[int, GroupScore] = {}
        self._centred: list[dict[int, Centred]] = [{} for _ in score.questions]

    def measure(self, rows: int, *, sketched: bool) -> None:
        """Fill in `groups`, but for what needs each row's influence."""
        score, unit = self._score, self._placing.weight_unit
        cells = _DRAWN_CELLS if sketched else _FEW_CELLS * score.reads_curve
        summaries, sketches = self._placing.survey(self._ranges, rows, cells)
        for group, summary in summaries.items():
            found = GroupScore(score.scale, unit, summary, sketches.get(group), sketched)
            self.groups[group] = found
            if all(found.rows):
                check_class_weights(*class_weights(summary))
                self._usable[group] = found
        if score.reads_curve and self._usable:
            if score.landmarks.cutoffs or score.landmarks.ks:
                self._find_landmarks()
            if score.questions:
                self._answer()

    def influence(self) -> RowInfluence:
        summaries = {group: found.summary for group, found in self.groups.items()}
        return RowInfluence(self._placing, summaries, self._centred)

    def _find_landmarks(self) -> None:
        landmarks, usable = self._score.landmarks, self._usable
        self._cut_keys(next(iter(usable.values())))  # refuses a threshold here, and not on a worker
        self._thin(dict.fromkeys(usable, landmarks))
        if landmarks.cutoffs and UNIT in self._schema:
            cuts = {group: self._cut_keys(found) for group, found in usable.items()}
            values = partial(_either_side, self._placing, cuts)
            sums = cluster_products(self._ranges, self._schema, values, landmarks.cutoffs, width=2)
            for group, found in usable.items():
                found.between = dict(zip(cuts[group], sums[group].products, strict=True))
        if landmarks.rates:
            self._thin({group: landmarks.with_windows(usable[group].scores()) for group in usable})

    def _thin(self, landmarks: dict[int, Landmarks]) -> None:
        work = partial(_thin, landmarks, self._score.scale)
        for group, by_range in self._placing.map_tallies(self._ranges, landmarks, work).items():
            self.groups[group].thinned = chained([*by_range.values()])

    def _cut_keys(self, found: GroupScore) -> list[Any]:
        scores = found.scores()
        points = self._score.landmarks.cut_points(scores.curve, found.scale, scores.tally.keys)
        return list(map(scores.lowest_positive, points))

    def _answer(self) -> None:
        """The ordinary methods pose each question on the thinned curve, and the ranges answer."""
        posed, statistics = {}, {}
        for group, found in self._usable.items():
            curve = found.exact_curve()
            posed[group] = [ask(curve) for ask in self._score.questions.values()]
            statistics[group] = list(map(_statistic_of, posed[group]))
        work = partial(_measure, statistics)
        for group, by_range in self._placing.map_tallies(self._ranges, posed, work).items():
            for number, name in enumerate(self._score.questions):
                statistic = statistics[group][number]
                measured = combine_ranges(statistic, [sums[number] for sums in by_range.values()])
                answer = _Answer(posed[group][number]._measure, statistic, measured)
                self.groups[group].answers[name] = answer
                offsets = dict(zip(by_range, measured.offsets, strict=True))
                self._centred[number][group] = Centred(statistic, offsets, measured.varies)


def _statistic_of(posed: Estimate) -> Statistic:
    assert isinstance(posed._evidence, CurveEvidence)
    return posed._evidence.statistic


def _thin(
    landmarks: dict[int, Landmarks], scale: Scale, group: int, tally: Tally, around: Around
) -> Tally:
    return landmarks[group].thinned(tally, around, scale)


def _measure(
    statistics: dict[int, list[Statistic]],
    group: int,
    tally: Tally,
    around: Around,
) -> list[RangeSums]:
    curve = around.curve(tally)
    return [measure_range(statistic, curve) for statistic in statistics[group]]


def row_weights(placing: Placing, piece: Piece) -> Array:
    weight = amounts(piece.rows, placing.weight_unit)[0]
    return np.ones(length(piece.rows)) if weight is None else weight


def _either_side(placing: Placing, cuts: dict[int, list[Any]], piece: Piece) -> Iterator[Array]:
    """At each cut-off, the weights of the rows called negative and of those called positive."""
    (code, groups), keys = groups_of(piece.rows), piece.rows[placing.key]
    weight, none = row_weights(placing, piece), [None] * len(next(iter(cuts.values())))
    for by_group in zip(*(cuts.get(group, none) for group in groups.tolist()), strict=True):
        lowest = np.array([0 if key is None else key for key in by_group], keys.dtype)
        calls_any = np.array([key is not None for key in by_group])
        called = calls_any.take(code) & (keys >= lowest.take(code))
        yield from (weight * ~called, weight * called)
