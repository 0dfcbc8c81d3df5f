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
from concordant.inference.pair_estimate import PairEstimate
from concordant.inference.precision import Precision
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError, UndefinedError, quoted
from concordant.inputs.options import Seed, check_choice
from concordant.storage import Stored

_THREADED_ROWS = 5000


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

    def ci(
        self, level: float = 0.95, method: bootstrap.ResampledMethod = "auto"
    ) -> tuple[Any, Any]:
        """Give the interval of the cut-off.

        Parameters
        ----------
        level : float
            The share of samples in which it should hold the best cut-off.
        method : {"auto", "percentile"}
            "auto" widens the percentiles for small samples.

        Returns
        -------
        low, high
            Both are observed scores.
        """
        check_choice("method", method, ("auto", "percentile"))
        beyond = bootstrap.tail(level, self._precision if method == "auto" else None)
        places = np.rint(np.multiply([beyond, 1 - beyond], self.samples.size - 1)).astype(np.int64)
        low, high = self.samples[places[::-1] if self.point.lower else places].tolist()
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
    result: PairEstimate, level: float, n_resamples: int, rng: Seed, method: str
) -> tuple[Array, Array, Array]:
    check_choice("method", method, ("auto", "percentile"))
    fpr, beyond, design = np.linspace(0, 1, 101), bootstrap.tail(level), result._resampling(True)

    def measure(draws: bootstrap.Draws) -> Array:
        return result._resampled_values(
            lambda again: again._evidence.curve.sensitivity_at(fpr),  # type: ignore[attr-defined]
            draws,
            fpr.size,
        )

    strays = result._stray_classes() if method == "auto" else None
    threads = design.size > _THREADED_ROWS
    curves = bootstrap.resample(design, measure, n_resamples, rng, strays, threads=threads)
    if method == "percentile":
        low, high = bootstrap.percentiles(curves[:, 0], beyond)
    else:
        plain, cautious = curves.swapaxes(0, 1)
        low, high = bootstrap.widened_percentiles(plain, cautious, level, result._precision)
        low[0] = 0  # no sample shows that every control lies below a case
    return fpr, low, high


def bootstrap_threshold(
    result: Any, rule: Callable[[Any], OperatingPoint], n_resamples: int, rng: Seed, *, own: bool
) -> ThresholdBootstrap:
    """`own` says that the rule is the package's, which is safe under threads."""
    design, point = result._resampling(True), rule(result) if callable(rule) else None
    if not isinstance(point, OperatingPoint):
        raise InputError("`choose` must map a result to a point, as lambda r: r.best_threshold().")
    scores: RowScores = result._evidence
    (ranks, keys), is_case = scores.ranked, scores.is_case

    def try_out(again: Any) -> list[float]:
        position, drawn = rule(again)._position, again._evidence
        cut = keys.searchsorted(drawn.tally.keys[-position]) if position else keys.size
        unseen, called = design.left_out(drawn.design()), ranks.rank >= cut
        cells = is_case & called, is_case, ~(is_case | called), ~is_case
        return [cut, *(dot(unseen, cell) for cell in cells)]

    def measure(draws: bootstrap.Draws) -> Any:
        return result._resampled_values(try_out, draws, 5)[:, 0]

    threads = own and design.size > _THREADED_ROWS
    tried = bootstrap.resample(design, measure, n_resamples, rng, threads=threads)
    found, cases, cleared, controls = tried[:, 1:].sum(axis=0).tolist()
    if not (cases and controls):
        raise UndefinedError("No resample left out rows of both classes. Raise `n_resamples`.")
    samples = result.thresholds[keys.size - np.sort(tried[:, 0]).astype(np.int64)]
    return ThresholdBootstrap(point, samples, found / cases, cleared / controls, result._precision)
