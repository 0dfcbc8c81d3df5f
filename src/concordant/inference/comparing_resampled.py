"""Comparing two results, or any statistic of them, by bootstrap."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from concordant.inference.bootstrap import Draws, narrowness, resample, with_resampled_error
from concordant.inference.comparison import Comparison
from concordant.inference.estimate import Estimate
from concordant.inference.pair_estimate import PairEstimate
from concordant.inference.precision import Share
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError, UndefinedError
from concordant.inputs.options import Alternative, Seed, generator


def compare_resampled(
    a: Estimate,
    b: Estimate,
    statistic: Callable[[Any], float] | None,
    n_resamples: int,
    rng: Seed,
    paired: bool,
    as_proc: bool,
    alternative: Alternative,
    margin: float,
) -> Comparison:
    if not (isinstance(a, PairEstimate) and isinstance(b, PairEstimate)):
        raise InputError(
            "Only results of `roc` and `concordance` can be compared by bootstrap. This one has "
            "a standard error without it."
        )
    cautious = statistic is not None and not as_proc

    def sample(results: list[PairEstimate], stream: Seed) -> Array:
        """[without and with strays, result, resample]"""
        design = results[0]._resampling(stratified=not cautious)
        measures = [result._resampler(statistic) for result in results]
        strays = results[0]._stray_classes() if cautious else None

        def measure(draws: Draws) -> Array:
            return np.stack([each(draws) for each in measures], axis=2)

        values = resample(design, measure, n_resamples, stream, strays, threads=statistic is None)
        return values.transpose(1, 2, 0)

    if paired:
        samples = sample([a, b], rng)
    else:
        stream = generator(rng)
        samples = np.concatenate([sample([a], stream), sample([b], stream)], axis=1)
    first, second = (side.estimate if statistic is None else statistic(side) for side in (a, b))
    if not (np.isfinite(samples).all() and math.isfinite(first - second)):
        raise UndefinedError(
            "`statistic` is infinite in some resamples, so a difference has no standard error. "
            "Compare a bounded function of it, such as x / (1 + x) for a likelihood ratio."
        )
    (covariance, se), (_, cautious_se) = (_moments(values, paired) for values in samples)
    plain = Comparison(
        float(first - second), 1, covariance, paired, "bootstrap", alternative, margin
    )
    if as_proc:
        return replace(plain, se=se, method="wald with the bootstrap's error")
    least = min(a._precision, b._precision, key=lambda precision: precision.test_df)
    if cautious:
        divisor = max(se, cautious_se) * narrowness(least)
        return replace(plain, se=se, df=least.test_df, _divisor=divisor)
    x, y = (
        Share(side.estimate, with_resampled_error(side._precision, side.estimate, error))
        for side, error in zip((a, b), np.sqrt(np.diag(covariance)).tolist(), strict=True)
    )
    return replace(plain, se=se, df=least.test_df if paired else None, _shares=(x, y))


def _moments(samples: Array, paired: bool) -> tuple[Array, float]:
    """The covariance of two rows of samples, and the standard error of their difference."""
    if paired:
        return np.cov(samples), float(np.std(samples[0] - samples[1], ddof=1))
    variances = samples.var(axis=1, ddof=1)
    return np.diag(variances), math.sqrt(variances.sum())
