"""What is drawn anew from resampled curves: a band around the curve, and a cut-off."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from concordant.binary.operating_point import OperatingPoint
from concordant.binary.scores import RowScores
from concordant.inference import bootstrap
from concordant.inference.design import dot
from concordant.inference.display import Printed
from concordant.inference.precision import Precision
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError, UndefinedError, quoted
from concordant.inputs.options import Seed, check_choice
from concordant.storage import Stored

_THREADED_ROWS = 5000
_FEW_ROWS = 10


@dataclass(frozen=True, repr=False, eq=False)
class ThresholdBootstrap(Stored, Printed):
    """How a cut-off varies, and how it does on unseen rows. Made by `Roc.bootstrap_threshold`.

    Attributes
    ----------
    point : OperatingPoint
        The cut-off chosen on all the rows, whose own rates are flattering.
    samples : ndarray
        The cut-off of each resample, from the most lenient to the strictest.
    sensitivity, specificity : float
        The rates on the rows that each resample left out.
    """

    point: OperatingPoint
    samples: Array
    sensitivity: float
    specificity: float
    _precision: Precision | None = None
    _lenient: Array | None = None
    """Like `samples`, from the other end of the gap between scores in which each cut-off lies."""

    def ci(
        self, level: float = 0.95, method: bootstrap.ResampledMethod = "auto"
    ) -> tuple[Any, Any]:
        """Give the interval of the cut-off.

        Parameters
        ----------
        level : float
            The share of samples in which it should hold the best cut-off.
        method : {"auto", "percentile"}
            "auto" widens the percentiles for small samples, and for the gaps between scores.

        Returns
        -------
        low, high
            Both are observed scores.
        """
        check_choice("method", method, ("auto", "percentile"))
        beyond = bootstrap.tail(level, self._precision if method == "auto" else None)
        places = np.rint(np.multiply([beyond, 1 - beyond], self.samples.size - 1)).astype(np.int64)
        lenient = self.samples if method != "auto" or self._lenient is None else self._lenient
        ends = np.append(lenient[places[:1]], self.samples[places[1:]]).tolist()
        low, high = ends[::-1] if self.point.lower else ends
        return low, high

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        low, high = map(quoted, self.ci())
        point = self.point
        return f"Cut-off {quoted(point.threshold)} (95% CI {low} to {high})", [
            ("Sensitivity", f"{self.sensitivity:.3f} out of bag, {point.sensitivity:.3f} apparent"),
            ("Specificity", f"{self.specificity:.3f} out of bag, {point.specificity:.3f} apparent"),
            ("Method", f"chosen anew in each of {self.samples.size:,} resamples"),
        ]


def band(
    result: Any, level: float, n_resamples: int, rng: Seed, method: str
) -> tuple[Array, Array, Array]:
    check_choice("method", method, ("auto", "percentile"))
    fpr, design = np.linspace(0, 1, 101), result._resampling(True)
    beyond = bootstrap.tail(level, result._precision if method == "auto" else None)

    def measure(draws: bootstrap.Draws) -> Any:
        return result._resampled_values(
            lambda again: again._evidence.curve.sensitivity_at(fpr), draws, fpr.size
        )[:, 0]

    threads = design.size > _THREADED_ROWS
    curves = bootstrap.resample(design, measure, n_resamples, rng, threads=threads)
    low, high = bootstrap.percentiles(curves, beyond)
    if method == "percentile":
        return fpr, low, high
    # Resampling cannot reach past the most extreme rows, so near an edge the score interval serves.
    tpr = result._evidence.curve.sensitivity_at(fpr)
    rows = np.min([fpr, 1 - fpr, tpr, 1 - tpr], axis=0) * result._precision.size
    for at in np.flatnonzero(rows[:-1] < _FEW_ROWS):
        low[at], high[at] = result.estimate_sensitivity(specificity=1 - fpr[at]).ci(level)
    return fpr, np.minimum.accumulate(low[::-1])[::-1], np.maximum.accumulate(high)


def bootstrap_threshold(
    result: Any, rule: Callable[[Any], OperatingPoint], n_resamples: int, rng: Seed, *, own: bool
) -> ThresholdBootstrap:
    """`own` says that the rule is the package's, which is safe under threads."""
    design, point = result._resampling(True), rule(result) if callable(rule) else None
    if not isinstance(point, OperatingPoint):
        raise InputError("`choose` must map a result to a point, as lambda r: r.best_threshold().")
    scores: RowScores = result._evidence
    (ranks, keys), is_case = scores.ranked, scores.is_case
    tied = np.bincount(ranks.rank, design.rows.counts) > 1

    def try_out(again: Any) -> list[float]:
        position, drawn = rule(again)._position, again._evidence
        cut = keys.searchsorted(drawn.tally.keys[-position]) if position else keys.size
        unseen, called = design.left_out(drawn.design()), ranks.rank >= cut
        cells = is_case & called, is_case, ~(is_case | called), ~is_case
        lenient, negatives = cut, drawn.tally.keys[: drawn.tally.keys.size - position]
        if negatives.size:  # a tied score is a step of the scale, with no gap above it
            lenient = keys.searchsorted(negatives[-1])
            lenient += tied[lenient]
        return [cut, lenient, *(dot(unseen, cell) for cell in cells)]

    def measure(draws: bootstrap.Draws) -> Any:
        return result._resampled_values(try_out, draws, 6)[:, 0]

    threads = own and design.size > _THREADED_ROWS
    tried = bootstrap.resample(design, measure, n_resamples, rng, threads=threads)
    found, cases, cleared, controls = tried[:, 2:].sum(axis=0).tolist()
    if not (cases and controls):
        raise UndefinedError("No resample left out rows of both classes. Raise `n_resamples`.")
    samples, lenient = result.thresholds[keys.size - np.sort(tried[:, :2].T).astype(np.int64)]
    rates = found / cases, cleared / controls
    return ThresholdBootstrap(point, samples, *rates, result._precision, lenient)
