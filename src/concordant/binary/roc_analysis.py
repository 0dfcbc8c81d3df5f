"""`roc`: the AUC with its curve, error and cut-offs."""

from collections.abc import Callable
from copy import copy
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from concordant.binary.area import Area
from concordant.binary.curve import Curve
from concordant.binary.mann_whitney import MannWhitney, MannWhitneyMethod, rank_sum_test
from concordant.binary.operating import (
    OperatingPoint,
    ThresholdBootstrap,
    clustered_sizes,
    effective_sizes,
)
from concordant.binary.sample import binary_sample, check_classes, checked_tally
from concordant.inference.bootstrap import resample, tails
from concordant.inference.design import Design, cluster_codes, dot
from concordant.inputs.columns import Array, Data, as_column
from concordant.inputs.errors import InputError, UndefinedError, quoted
from concordant.inputs.options import Alternative, Direction, NanPolicy, Seed, check_flag
from concordant.inputs.rows import optional_column
from concordant.inputs.scales import Scale
from concordant.pairs.sorting.ordering import Ranks, order_rows, ranks_from
from concordant.pairs.two_classes.summary import Summary
from concordant.pairs.two_classes.tally import (
    Tally,
    rank_runs,
    resampled_aucs,
    tally_ranked,
    unit_influence,
)
from concordant.storage import frozen, lazy

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    """The ROC curve of one score, with its AUC, interval and cut-offs.

    The options are those of `auc`. Rows that share a `cluster`, such as one patient's lesions,
    may be dependent; the standard error is then Obuchowski's.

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
    return Roc(sample.keys.copy(), sample.scale, design, pos_label)


class Roc(Area):
    """A ROC curve and its area. Made by `roc`, or by an `Accumulator`."""

    def __init__(self, keys: Array, scale: Scale, design: Design, pos_label: Any = None) -> None:
        self._keys, self._design = keys, design
        self.n, self.dropped, self._unit = design.n, design.rows.dropped, design.rows.unit
        self.se_method = "DeLong" if design.cluster is None else "Obuchowski"
        self._set_scale(scale, pos_label)

    def _set_scale(self, scale: Scale, pos_label: Any) -> None:
        self._scale = scale
        positive = () if pos_label is None else (f"cases are {quoted(pos_label)}",)
        self._options = (
            *positive,
            f"{'lower' if scale.reversed else 'higher'} scores point to cases",
        )

    # Counting

    @lazy
    def _ranked(self) -> tuple[Ranks, Array]:
        order = order_rows(self._keys)
        return ranks_from(order), order.distinct(self._keys)

    def _count(self) -> Tally:
        is_case, rows = self.design.outcome[0], self.design.rows
        # Ranking each row is wasted work, unless that is done already or will be needed.
        if self.design.cluster is None and "_ranked" not in vars(self):
            return checked_tally(is_case, self._keys, rows.weight, rows.counts)
        tally = tally_ranked(*self._ranked, is_case, rows.weight, rows.counts)
        return tally if rows.counts is None else tally.occupied()

    @lazy
    def tally(self) -> Tally:
        return self._count()

    @lazy
    def curve(self) -> Curve:
        return Curve(self.tally)

    def _summarise(self) -> Summary:
        return self.tally.summary()

    def _influence(self) -> Array:
        is_case, rows = self.design.outcome[0], self.design.rows
        ranks, keys = self._ranked
        tally = self.tally
        if tally.keys.size < keys.size:
            tally = tally_ranked(ranks, keys, is_case, rows.weight, rows.counts)
        influence = unit_influence(tally.weight, ranks, is_case)[1]
        return influence if rows.weight is None else influence * rows.weight

    def _se(self) -> float:
        return super()._se() if self.se_method == "DeLong" else self.design.se(self._influence())

    def _size(self) -> float:
        if self.se_method == "DeLong":
            return super()._size()
        is_case = self.design.outcome[0]
        return min(self.design.effective_size(is_case), self.design.effective_size(~is_case))

    def _resampled(self, drawn: Array) -> Self:
        ranked = self._ranked
        result = copy(self)
        result._design = self.design.redrawn(drawn)
        result.n = result._design.n
        vars(result)["_ranked"] = ranked
        if not all(result.tally.rows):
            raise UndefinedError("The resample has only one class.")
        return result

    @lazy
    def _runs(self) -> Ranks:
        return rank_runs(self._ranked[0], self.design.outcome[0])

    def _resampled_estimates(self, drawn: Array) -> Array:
        design = self.design
        counts = design.row_counts(drawn)
        return resampled_aucs(self._runs, design.outcome[0], design.rows.weight, counts)

    # The curve

    @lazy
    def fpr(self) -> Array:
        """1 - specificity at each of `thresholds`."""
        return frozen(self.curve.fpr())

    @lazy
    def tpr(self) -> Array:
        """Sensitivity at each of `thresholds`."""
        return frozen(self.curve.tpr())

    @lazy
    def thresholds(self) -> Array:
        """An infinite marker for "no row is positive", then the scores, strictest first."""
        return frozen(self._scale.thresholds(self.tally.keys[::-1]))

    @lazy
    def average_precision(self) -> float:
        """Precision summed over the steps in recall, without interpolation."""
        return self.curve.average_precision()

    @property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic, the largest |tpr - fpr|."""
        return float(np.abs(self.tpr - self.fpr).max())

    @property
    def ks_threshold(self) -> Any:
        """The strictest threshold at which `ks` is reached."""
        return self.threshold_at(self.curve.ks_point())

    def precision_recall(self) -> tuple[Array, Array]:
        """(precision, recall) at `thresholds[1:]`."""
        return self.curve.precision(), self.tpr[1:]

    def cap(self) -> tuple[Array, Array]:
        """The cumulative accuracy profile: shares of all rows and of cases at `thresholds`."""
        called = self.curve.tp + self.curve.fp
        return called / called[-1], self.tpr

    def partial_auc(
        self,
        *,
        specificity: tuple[float, float] | None = None,
        sensitivity: tuple[float, float] | None = None,
        standardize: bool = False,
    ) -> float:
        """The area over a range of one axis. Standardised, chance is 0.5 and perfection 1."""
        check_flag("standardize", standardize)
        return self.curve.partial_auc(specificity, sensitivity, standardize)

    def band(
        self, level: float = 0.95, *, n_resamples: int = 2000, rng: Seed = None
    ) -> tuple[Array, Array, Array]:
        """(fpr, low, high): sensitivity's pointwise bootstrap interval at 101 values of fpr."""
        fpr, ends = np.linspace(0, 1, 101), tails(level)
        curves = self._resample_curves(
            lambda again: again.curve.sensitivity_at(fpr), fpr.size, n_resamples, rng
        )
        low, high = np.quantile(curves, ends, axis=0)
        return fpr, low, high

    def _resample_curves(
        self,
        measure: Callable[[Self], Any],
        width: int,
        n_resamples: int,
        rng: Seed,
        threads: bool = True,
    ) -> Array:
        design = self.design
        self._check_resampling()

        def measure_all(drawn: Array) -> Array:
            return self._resampled_values(measure, drawn, width)

        return resample(
            design, measure_all, n_resamples, rng, threads=threads and design.size > 5000
        )

    def mann_whitney(
        self, alternative: Alternative = "two-sided", method: MannWhitneyMethod = "auto"
    ) -> MannWhitney:
        """Mann-Whitney's test that cases and controls score alike. See `mann_whitney`."""
        if self.tally.squares is not None or self.se_method != "DeLong":
            raise InputError(
                "Mann-Whitney's test assumes exchangeable rows, so it cannot take `sample_weight`, "
                "`cluster` or censoring weights. Use .test() instead."
            )
        return rank_sum_test(self.tally, alternative, method)

    # Cut-offs

    def at(
        self,
        *,
        threshold: Any = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
    ) -> OperatingPoint:
        """The point at a threshold, or the best attainable one with at least the given rate."""
        if sum(bound is not None for bound in (threshold, sensitivity, specificity)) != 1:
            raise InputError("Give exactly one of `threshold`, `sensitivity` and `specificity`.")
        if sensitivity is not None:
            return self._point(self.curve.point_at_sensitivity(sensitivity))
        if specificity is not None:
            return self._point(self.curve.point_at_specificity(specificity))
        keys = self.tally.keys
        return self._point(keys.size - self._scale.count_below(keys, threshold), threshold)

    def best_threshold(
        self,
        method: Literal["youden", "closest"] = "youden",
        cost: float = 1,
        prevalence: float = 0.5,
    ) -> OperatingPoint:
        """The cut-off with the highest Youden index, or closest to the top left corner.

        `cost` is that of a false negative relative to a false positive. Of equal optima the most
        specific is given. Its rates flatter it; `bootstrap_threshold` gives fair ones.
        """
        return self._point(self.curve.best_point(method, cost, prevalence))

    def bootstrap_threshold(
        self,
        choose: Callable[["Roc"], OperatingPoint] | None = None,
        *,
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> ThresholdBootstrap:
        """Choose a cut-off anew in each resample, and try it on the rows that were left out.

        `choose` maps a result to its cut-off, such as ``lambda r: r.at(sensitivity=0.9)``.
        The default is `best_threshold`.
        """
        rule, design = Roc.best_threshold if choose is None else choose, self.design
        point = rule(self) if callable(rule) else None
        if not isinstance(point, OperatingPoint):
            raise InputError(
                "`choose` must map a result to a point, as lambda r: r.best_threshold()."
            )
        (ranks, keys), is_case = self._ranked, design.outcome[0]

        def try_out(again: Roc) -> list[float]:
            chosen = rule(again)
            marker = chosen.position == 0
            cut = keys.size if marker else keys.searchsorted(again.tally.keys[-chosen.position])
            unseen, called = design.left_out(again.design), ranks.rank >= cut
            cells = is_case & called, is_case, ~(is_case | called), ~is_case
            return [cut, *(dot(unseen, cell) for cell in cells)]

        tried = self._resample_curves(try_out, 5, n_resamples, rng, threads=choose is None)
        found, cases, cleared, controls = tried[:, 1:].sum(axis=0).tolist()
        if not (cases and controls):
            raise UndefinedError("No resample left out rows of both classes. Raise `n_resamples`.")
        samples = self.thresholds[keys.size - np.sort(tried[:, 0]).astype(np.int64)]
        return ThresholdBootstrap(point, samples, found / cases, cleared / controls)

    def threshold_at(self, point: int) -> Any:
        """`thresholds[point]`, in the scores' own type."""
        keys = self.tally.keys
        if not point:
            return -np.inf if self._scale.reversed else np.inf
        value = self._scale.values(keys[keys.size - point :][:1])[0]
        is_number = isinstance(value, np.generic) and value.dtype.kind not in "mM"
        return value.item() if is_number else value

    def _point(self, point: int, threshold: Any = None) -> OperatingPoint:
        cells, weighted = self.curve.confusion(point), self.tally.squares is not None
        (tn, fn), (fp, tp) = (cells * self._unit if weighted else cells.astype(np.int64)).tolist()
        threshold = self.threshold_at(point) if threshold is None else threshold
        sizes = self._rate_sizes(point, cells)
        return OperatingPoint(threshold, tp, fp, tn, fn, self._scale.reversed, sizes, point)

    def _rate_sizes(self, point: int, cells: Array) -> dict[str, float] | None:
        squares = self.tally.squares
        sizes = effective_sizes(
            cells, cells if squares is None else self.curve.confusion(point, squares)
        )
        if self.se_method == "DeLong":
            return sizes
        called = (
            self._keys >= self.tally.keys[-point] if point else np.zeros(self._keys.size, np.bool_)
        )
        return clustered_sizes(sizes, self.design, called)

    # Figures

    @property
    def lower(self) -> bool:
        """Whether low scores point to a case."""
        return self._scale.reversed

    def _lattice_rows(self) -> tuple[Array, Array, Array] | None:
        """Each row's key, class and weight, if there are rows."""
        mass = self.design.rows.mass()
        return (
            self._keys,
            self.design.outcome[0],
            np.ones(self._keys.size) if mass is None else mass,
        )

    def plot(
        self,
        ax: "Axes | None" = None,
        band: bool = False,
        *,
        label: str | None = None,
        rng: Seed = 0,
    ) -> "Axes":
        """Draw the curve, with `band` its pointwise 95% bootstrap band, and return the axes."""
        from concordant.report.curves import plot_roc

        return plot_roc([(label, self)], ax, band, rng)

    def plot_precision_recall(
        self, ax: "Axes | None" = None, *, label: str | None = None
    ) -> "Axes":
        from concordant.report.curves import plot_precision_recall

        return plot_precision_recall(self, ax, label)

    def plot_cap(self, ax: "Axes | None" = None, *, label: str | None = None) -> "Axes":
        from concordant.report.curves import plot_cap

        return plot_cap(self, ax, label)

    def plot_lattice(
        self, ax: "Axes | None" = None, *, highlight: tuple[int, int] | None = None
    ) -> "Axes":
        """Draw every case-control pair as a cell that is won, lost or tied, under the ROC path.

        `highlight` marks one pair, given as the positions of a case and a control in the data.
        """
        from concordant.report.lattice import plot_lattice

        return plot_lattice(self, ax, highlight)


class TalliedRoc(Roc):
    """A curve that holds its tally and no rows."""

    def __init__(
        self,
        tally: Tally,
        scale: Scale,
        *,
        dropped: int = 0,
        unit: float = 1,
        pos_label: Any = None,
    ) -> None:
        self._tallied, self._unit = tally, unit
        self.n, self.dropped = sum(tally.rows), dropped
        self._set_scale(scale, pos_label)
        self._options += ("sampling weights",) * (tally.squares is not None)

    def _count(self) -> Tally:
        return self._tallied

    def _lattice_rows(self) -> None:
        return None
