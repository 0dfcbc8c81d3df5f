"""`roc`: the AUC with its curve, error and cut-offs."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from concordant.binary import asking, resampled_curves
from concordant.binary.mann_whitney import MannWhitney, MannWhitneyMethod, rank_sum_test
from concordant.binary.operating_point import OperatingPoint, Rule, operating_point
from concordant.binary.rates import CLASS_RATES
from concordant.binary.resampled_curves import ThresholdBootstrap
from concordant.binary.sample import binary_sample, check_classes
from concordant.binary.scores import CurveEvidence, RowScores, Scores
from concordant.inference.bootstrap import Draws, ResampledMethod
from concordant.inference.design import Design, cluster_codes
from concordant.inference.estimate import Estimate, Measure
from concordant.inference.evidence import Evidence
from concordant.inference.intervals import IntervalMethod
from concordant.inference.pair_estimate import PairEstimate
from concordant.inputs.columns import Array, Data, as_column
from concordant.inputs.errors import InputError, quoted
from concordant.inputs.options import Alternative, Direction, NanPolicy, Seed
from concordant.inputs.rows import optional_column
from concordant.inputs.scales import Scale
from concordant.pairs.counts import PairCounts
from concordant.pairs.two_classes.levels import CASE, CONTROL
from concordant.pairs.two_classes.tally import resampled_aucs
from concordant.storage import frozen, lazy

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AUC = Measure("AUC")


def roc(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
    cluster: Data | None = None,
) -> "Roc":
    """Give the ROC curve of one score, with its AUC, interval and cut-offs.

    The AUC is the chance that a random case scores above a random control. A tie counts half.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n,)
        Two labels, and the score.
    pos_label, sample_weight, counts, direction, nan_policy
        As in `auc`.
    cluster : array-like of shape (n,), optional
        Rows that share it, such as one patient's lesions, may be dependent.

    Returns
    -------
    Roc

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44, 837-845.
    Obuchowski (1997), Biometrics 53, 567-578.

    Examples
    --------
    >>> roc([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6])
    AUC 0.889 (95% CI 0.422 to 0.989)
      Method:  score interval; DeLong standard error 0.157
      Rows:    6 used (3 cases, 3 controls), 0 dropped
      Options: higher scores point to cases
    """
    clusters = optional_column("cluster", cluster)
    sample = binary_sample(
        as_column("y_true", y_true),
        as_column("y_score", y_score),
        pos_label=pos_label,
        sample_weight=sample_weight,
        counts=counts,
        direction=direction,
        nan_policy=nan_policy,
        others=(clusters,),
    )
    check_classes(sample.is_case, sample.rows)
    is_case, rows = sample.is_case.copy(), sample.rows.owned()
    design = Design(rows, (is_case,), cluster_codes(clusters, rows), is_case)
    scores = RowScores(sample.keys.copy(), design)
    return curve_of(scores, sample.scale, design.n, rows.dropped, pos_label, design.facts())


def curve_of(
    scores: Scores,
    scale: Scale,
    n: int,
    dropped: int,
    pos_label: Any = None,
    facts: Sequence[str] = (),
) -> "Roc":
    """The result for scores from any source."""
    positive = () if pos_label is None else (f"cases are {quoted(pos_label)}",)
    direction = f"{'lower' if scale.reversed else 'higher'} scores point to cases"
    se_method = "DeLong" if scores.independent else "Obuchowski"
    return Roc(AUC, scores, scale, se_method, n, dropped, (*positive, direction, *facts))


class Roc(PairEstimate):
    """A ROC curve and its area, which is an `Estimate`. Made by `roc` or by an `Accumulator`."""

    _evidence: Scores

    def __init__(
        self,
        measure: Measure,
        scores: Scores,
        scale: Scale,
        se_method: str,
        n: int,
        dropped: int,
        options: tuple[str, ...],
    ) -> None:
        super().__init__(measure, scores, se_method, n, dropped, options)
        self._scale = scale

    # The area

    @property
    def auc(self) -> float:
        """The area under the curve, the same as `estimate`."""
        return self.estimate

    @property
    def gini(self) -> float:
        """2 AUC - 1, also called the accuracy ratio or Somers' D."""
        return self.somers_d

    @property
    def cases(self) -> int:
        """How many cases there are."""
        return self._evidence.rows[CASE]

    @property
    def controls(self) -> int:
        """How many controls there are."""
        return self._evidence.rows[CONTROL]

    @property
    def lower(self) -> bool:
        """Whether low scores point to a case."""
        return self._scale.reversed

    def gini_ci(self, level: float = 0.95, method: IntervalMethod = "score") -> tuple[float, float]:
        """Give the confidence interval of `gini`.

        Parameters
        ----------
        level, method
            As in `ci`.

        Returns
        -------
        low, high : float
        """
        low, high = self.ci(level, method)
        return 2 * low - 1, 2 * high - 1

    def mann_whitney(
        self, alternative: Alternative = "two-sided", method: MannWhitneyMethod = "auto"
    ) -> MannWhitney:
        """Test whether cases and controls score alike.

        Parameters
        ----------
        alternative, method
            As in the function `mann_whitney`, with the cases as its first sample.

        Returns
        -------
        MannWhitney
        """
        if self._evidence.tally.squares is not None or not self._evidence.independent:
            raise InputError(
                "Mann-Whitney's test assumes exchangeable rows, so it cannot take `sample_weight`, "
                "`cluster`, images or censoring weights. Use .test() instead."
            )
        return rank_sum_test(self._evidence.tally, alternative, method)

    # The curve

    @lazy
    def fpr(self) -> Array:
        """1 - specificity at each of `thresholds`."""
        return frozen(self._evidence.curve.fpr())

    @lazy
    def tpr(self) -> Array:
        """Sensitivity at each of `thresholds`."""
        return frozen(self._evidence.curve.tpr())

    @lazy
    def thresholds(self) -> Array:
        """An infinite marker for "no row is positive", then the scores, strictest first."""
        return frozen(self._scale.thresholds(self._evidence.tally.keys[::-1]))

    @lazy
    def average_precision(self) -> float:
        """Precision summed over the steps in recall, without interpolation."""
        return CurveEvidence(self._evidence, asking.average_precision(0.5).statistic).share()

    @property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic, the largest gap between `tpr` and `fpr`."""
        return float(np.abs(self.tpr - self.fpr).max())

    @property
    def ks_threshold(self) -> Any:
        """The strictest threshold at which `ks` is reached."""
        return self._threshold_at(self._evidence.curve.ks_point())

    def precision_recall(self) -> tuple[Array, Array]:
        """Give the precision-recall curve.

        Returns
        -------
        precision, recall : ndarray
            At each of ``thresholds[1:]``.
        """
        return self._evidence.curve.precision(), self.tpr[1:]

    def cap(self) -> tuple[Array, Array]:
        """Give the cumulative accuracy profile.

        Returns
        -------
        called, found : ndarray
            The shares of all rows and of cases that are positive at each of `thresholds`.
        """
        called = self._evidence.curve.reached.sum(axis=0)
        return called / called[-1], self.tpr

    def partial_auc(
        self,
        *,
        specificity: tuple[float, float] | None = None,
        sensitivity: tuple[float, float] | None = None,
        standardize: bool = False,
    ) -> float:
        """Give the area over a range of one axis, as a number alone.

        Parameters
        ----------
        specificity, sensitivity, standardize
            As in `estimate_partial_auc`.

        Returns
        -------
        float
        """
        return self._answer(asking.partial_auc(specificity, sensitivity, standardize)).estimate

    def band(
        self,
        level: float = 0.95,
        *,
        n_resamples: int = 2000,
        rng: Seed = None,
        method: ResampledMethod = "auto",
    ) -> tuple[Array, Array, Array]:
        """Give a pointwise bootstrap interval for the sensitivity along the curve.

        Parameters
        ----------
        level, method
            As in `Bootstrap.ci`.
        n_resamples, rng
            As in `bootstrap`.

        Returns
        -------
        fpr, low, high : ndarray
            At 101 false-positive rates from 0 to 1.
        """
        return resampled_curves.band(self, level, n_resamples, rng, method)

    # Other statistics as estimates

    def estimate_partial_auc(
        self,
        *,
        specificity: tuple[float, float] | None = None,
        sensitivity: tuple[float, float] | None = None,
        standardize: bool = False,
    ) -> Estimate:
        """Estimate the area over a range of one axis, along the curve's straight segments.

        Parameters
        ----------
        specificity, sensitivity : (low, high)
            Give one range.
        standardize : bool
            Rescale so that chance gives 0.5 and a perfect score 1.

        Returns
        -------
        Estimate

        References
        ----------
        McClish (1989), Medical Decision Making 9, 190-195.

        Examples
        --------
        >>> roc([0, 0, 1, 1], [1, 3, 2, 4]).estimate_partial_auc(specificity=(0.5, 1)).estimate
        0.25
        """
        return self._answer(asking.partial_auc(specificity, sensitivity, standardize))

    def estimate_average_precision(self) -> Estimate:
        """Estimate `average_precision`. It depends on the prevalence, which its error allows for.

        Returns
        -------
        Estimate

        Examples
        --------
        >>> roc([0, 1, 0, 1], [2, 1, 3, 4]).estimate_average_precision().estimate
        0.75
        """
        evidence = CurveEvidence(self._evidence, asking.average_precision(0.5).statistic)
        controls, cases = evidence.measured.weight
        return self._derived(asking.average_precision(cases / (cases + controls)).measure, evidence)

    def estimate_sensitivity(
        self, *, threshold: Any = None, specificity: float | None = None
    ) -> Estimate:
        """Estimate the share of cases that are called positive.

        Parameters
        ----------
        threshold : optional
            A cut-off that was fixed in advance.
        specificity : float, optional
            Instead, read the curve here, along its straight segments. The error allows for the
            cut-off being estimated.

        Returns
        -------
        Estimate

        Examples
        --------
        >>> roc([0, 0, 1, 1], [1, 3, 2, 4]).estimate_sensitivity(threshold=3).estimate
        0.5
        """
        return self._estimate_rate(CASE, threshold, specificity)

    def estimate_specificity(
        self, *, threshold: Any = None, sensitivity: float | None = None
    ) -> Estimate:
        """Estimate the share of controls that are called negative.

        Parameters
        ----------
        threshold : optional
            A cut-off that was fixed in advance.
        sensitivity : float, optional
            Instead, read the curve here, as in `estimate_sensitivity`.

        Returns
        -------
        Estimate

        Examples
        --------
        >>> roc([0, 0, 1, 1], [1, 3, 2, 4]).estimate_specificity(sensitivity=1).estimate
        0.5
        """
        return self._estimate_rate(CONTROL, threshold, sensitivity)

    def _estimate_rate(self, side: int, threshold: Any, rate: float | None) -> Estimate:
        scores, fixed = self._evidence, 1 - side
        if (threshold is None) == (rate is None):
            raise InputError(f"Give exactly one of `threshold` and `{CLASS_RATES[fixed]}`.")
        if rate is not None:
            cells = scores.cells(scores.curve.point_at(fixed, rate))
            question = asking.rate_at_rate(
                fixed, float(rate), cells, lambda at: scores.curve.rate_at(fixed, at)
            )
            return self._answer(question, f"at {CLASS_RATES[fixed]} {float(rate):g}")
        point = self._point_of(threshold)
        lowest = scores.tally.keys[-point] if point else None
        question = asking.rate_at_cut(side, lowest, scores.cells(point))
        return self._answer(question, f"at threshold {quoted(threshold)}")

    def _answer(self, question: asking.Question, *where: str) -> Estimate:
        evidence = CurveEvidence(self._evidence, question.statistic)
        return self._derived(question.measure, evidence, *where)

    def _derived(self, measure: Measure, evidence: Evidence, *where: str) -> Estimate:
        options = (*where, *self._options)
        return Estimate(measure, evidence, "influence-function", self.n, self.dropped, options)

    # Cut-offs

    def at(
        self,
        *,
        threshold: Any = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
    ) -> OperatingPoint:
        """Give the point at a threshold, or the best attainable one with at least a given rate.

        Parameters
        ----------
        threshold : optional
            A cut-off that was fixed in advance. Rows at or beyond it are positive.
        sensitivity, specificity : float, optional
            Instead, the least rate to accept.

        Returns
        -------
        OperatingPoint

        Examples
        --------
        >>> roc([0, 0, 1, 1], [1, 3, 2, 4]).at(sensitivity=0.9).threshold
        2
        """
        if sum(bound is not None for bound in (threshold, sensitivity, specificity)) != 1:
            raise InputError("Give exactly one of `threshold`, `sensitivity` and `specificity`.")
        if threshold is not None:
            return self._point(self._point_of(threshold), "stated", threshold)
        fixed, rate = (CONTROL, specificity) if sensitivity is None else (CASE, sensitivity)
        assert rate is not None
        return self._point(
            self._evidence.curve.point_at(fixed, rate), CLASS_RATES[fixed], rate=rate
        )

    def best_threshold(
        self,
        method: Literal["youden", "closest"] = "youden",
        cost: float = 1,
        prevalence: float = 0.5,
    ) -> OperatingPoint:
        """Give the best cut-off. Of equal optima it is the most specific.

        Its rates flatter it. Their intervals allow for that, and `bootstrap_threshold` gives
        fair rates.

        Parameters
        ----------
        method : {"youden", "closest"}
            The highest sensitivity plus specificity, or the point closest to the top left corner.
        cost : float
            That of a false negative relative to a false positive.
        prevalence : float
            The share of cases by which the two kinds of error are weighed.

        Returns
        -------
        OperatingPoint

        References
        ----------
        Youden (1950), Cancer 3, 32-35.
        Perkins and Schisterman (2006), American Journal of Epidemiology 163, 670-675.
        """
        return self._point(self._evidence.curve.best_point(method, cost, prevalence), "best")

    def bootstrap_threshold(
        self,
        choose: Callable[["Roc"], OperatingPoint] | None = None,
        *,
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> ThresholdBootstrap:
        """Choose a cut-off anew in each resample, and try it on the rows that were left out.

        Parameters
        ----------
        choose : callable, optional
            Maps a result to its cut-off, such as ``lambda r: r.at(sensitivity=0.9)``. The default
            is `best_threshold`.
        n_resamples, rng
            As in `bootstrap`.

        Returns
        -------
        ThresholdBootstrap
        """
        rule = Roc.best_threshold if choose is None else choose
        return resampled_curves.bootstrap_threshold(
            self, rule, n_resamples, rng, own=choose is None
        )

    def _point_of(self, threshold: Any) -> int:
        keys = self._evidence.tally.keys
        return keys.size - self._scale.count_below(keys, threshold)

    def _threshold_at(self, point: int) -> Any:
        """`thresholds[point]`, in the scores' own type."""
        keys = self._evidence.tally.keys
        if not point:
            return -np.inf if self._scale.reversed else np.inf
        value = self._scale.values(keys[keys.size - point :][:1])[0]
        is_number = isinstance(value, np.generic) and value.dtype.kind not in "mM"
        return value.item() if is_number else value

    def _point(
        self, point: int, rule: Rule, threshold: Any = None, rate: float | None = None
    ) -> OperatingPoint:
        scores, limits = self._evidence, None
        curve, cells = scores.curve, scores.cells(point)
        if rate is not None:
            fixed = CONTROL if rule == "specificity" else CASE
            question = asking.rate_at_rate(
                fixed, float(rate), cells, lambda at: curve.attainable_at(fixed, at)
            )
            limits = question.statistic.limits
        return operating_point(
            self._threshold_at(point) if threshold is None else threshold,
            cells,
            lower=self.lower,
            unit=None if scores.tally.squares is None else scores.unit,
            rule=rule,
            position=point,
            limits=limits,
        )

    # Figures

    def plot(
        self,
        ax: "Axes | None" = None,
        band: bool = False,
        *,
        label: str | None = None,
        cutoffs: OperatingPoint | Sequence[OperatingPoint] = (),
        rng: Seed = 0,
    ) -> "Axes":
        """Draw the curve. Tied cases and controls make a diagonal step.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            By default a new figure's.
        band : bool
            Add the pointwise 95% bootstrap band.
        label : str, optional
            A name for the legend.
        cutoffs : OperatingPoint or sequence of them
            Points to mark, from `at` or `best_threshold`.
        rng : int or numpy.random.Generator
            The seed for `band`.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> result = roc([0, 0, 1, 1], [1, 3, 2, 4])
        >>> ax = result.plot(cutoffs=result.best_threshold())
        """
        from concordant.binary.plotting import banded_trace
        from concordant.report.curves import draw_roc

        points = cutoffs if isinstance(cutoffs, Sequence) else [cutoffs]
        if not all(isinstance(point, OperatingPoint) for point in points):
            raise InputError("`cutoffs` must be points, such as that of .at(threshold=0.5).")
        marked = [point.to_dict() for point in points]
        return draw_roc([banded_trace(label, self, band, rng, marked)], ax)

    def plot_precision_recall(
        self, ax: "Axes | None" = None, *, label: str | None = None
    ) -> "Axes":
        """Draw precision against recall, in steps that enclose `average_precision`.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            By default a new figure's.
        label : str, optional
            A name for the legend.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> ax = roc([0, 0, 1, 1], [1, 3, 2, 4]).plot_precision_recall()
        """
        from concordant.binary.plotting import precision_recall_trace
        from concordant.report.curves import draw_precision_recall

        return draw_precision_recall(precision_recall_trace(label, self), ax)

    def plot_cap(self, ax: "Axes | None" = None, *, label: str | None = None) -> "Axes":
        """Draw the cumulative accuracy profile, between those of chance and a perfect score.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            By default a new figure's.
        label : str, optional
            A name for the legend.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> ax = roc([0, 0, 1, 1], [1, 3, 2, 4]).plot_cap()
        """
        from concordant.binary.plotting import cap_trace
        from concordant.report.curves import draw_cap

        return draw_cap(*cap_trace(label, self), ax)

    def plot_lattice(
        self, ax: "Axes | None" = None, *, highlight: tuple[int, int] | None = None
    ) -> "Axes":
        """Draw every case-control pair as a cell that is won, lost or tied, under the ROC path.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            By default a new figure's.
        highlight : (int, int), optional
            A pair to point out: the positions in the data of a case and of a control.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> ax = roc([0, 0, 1, 1], [1, 3, 2, 4]).plot_lattice(highlight=(2, 1))
        """
        from concordant.binary.lattice import lattice_of, pair_lines
        from concordant.binary.plotting import CELLS
        from concordant.report.lattice import draw_lattice

        pair = None if highlight is None else pair_lines(self, highlight)
        return draw_lattice(lattice_of(self, CELLS), pair, ax)

    # What the shared classes ask for

    def _pairs(self) -> PairCounts:
        return self._evidence.summary.pair_counts(self._evidence.unit)

    def _extras(self) -> dict[str, Any]:
        classes = {"cases": self.cases, "controls": self.controls, "gini": self.gini}
        return super()._extras() | classes

    def _facts(self) -> list[tuple[str, str]]:
        classes = f"{self.cases:,} cases, {self.controls:,} controls"
        return [("Rows", f"{self.n:,} used ({classes}), {self.dropped:,} dropped")]

    def _row_scores(self) -> RowScores:
        self._evidence.design()
        if not isinstance(self._evidence, RowScores):
            raise InputError(
                "A dynamic AUC cannot be bootstrapped, since its censoring weights would be held "
                "fixed. Use .ci(), which allows for them."
            )
        return self._evidence

    def _resampling(self, stratified: bool) -> Design:
        self._row_scores()
        return super()._resampling(stratified)

    def _stray_classes(self) -> Array:
        return self._row_scores().is_case

    def _redrawn(self, drawn: Array, strays: Sequence[int]) -> Evidence:
        return self._row_scores().redrawn(drawn, strays)

    def _resampled_estimates(self, draws: Draws) -> Array:
        scores = self._row_scores()
        counts, weight = scores.sampled.row_counts(draws.counts), scores.sampled.rows.weight
        return np.repeat(resampled_aucs(scores.runs, scores.is_case, weight, counts)[:, None], 2, 1)
