"""Resampling by redrawing counts, and the intervals that follow from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from concordant import limits
from concordant.inference import intervals
from concordant.inference.design import Design
from concordant.inference.display import Printed, with_interval
from concordant.inference.precision import Precision
from concordant.inference.progress import progress
from concordant.inference.sampling import unbiased
from concordant.inputs.columns import Array
from concordant.inputs.errors import UndefinedError
from concordant.inputs.options import Seed, check_choice, generator, whole_number
from concordant.pairs.runtime.threads import map_threads
from concordant.storage import Stored

ResampledMethod: TypeAlias = Literal["auto", "percentile"]

_BATCH_DRAWS = 2**17
_BATCH_RESAMPLES = 250
_MOST_REDRAWS = 100
_STRAYS = 0.5
"""Strays in each class of a resample, on average: the weight of Jeffreys's prior."""


class Draws(NamedTuple):
    """Some resamples.

    A stray is a row that is added once more, to the other class. Plain resamples cannot show a
    case that scores like a control unless the sample has one, which makes them overconfident.
    """

    counts: Array
    """[resample, unit]: how often it was drawn."""
    strays: list[list[int]]


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Stored, Printed):
    """A statistic on the data, and its values on the resamples. Made by `Roc.bootstrap`.

    Attributes
    ----------
    estimate : float
        The statistic on the data.
    samples : ndarray
        Its value on each resample.
    """

    estimate: float
    samples: Array
    _precision: Precision | None = None
    """That of the resampled result, for its sizes."""
    _cautious: Array | None = None
    """The samples with their strays. None if the statistic is the estimate itself."""

    @property
    def se(self) -> float:
        """The samples' standard deviation, which is infinite if one of them is."""
        return float(self.samples.std(ddof=1)) if np.isfinite(self.samples).all() else math.inf

    def ci(self, level: float = 0.95, method: ResampledMethod = "auto") -> tuple[float, float]:
        """Give the confidence interval.

        Parameters
        ----------
        level : float
            The share of samples in which it should hold the truth.
        method : {"auto", "percentile"}
            For the estimate itself "auto" is the score interval with the bootstrap's error, and
            for a `statistic` percentiles that are widened for small samples. "percentile" is
            pROC's, which is too narrow there.

        Returns
        -------
        low, high : float

        References
        ----------
        Hesterberg (2015), The American Statistician 69, 371-386.
        """
        check_choice("method", method, ("auto", "percentile"))
        if method == "percentile" or self._precision is None:
            low, high = percentiles(self.samples, tail(level))
        elif self._cautious is None:
            precision = with_resampled_error(self._precision, self.estimate, self.se)
            low, high = precision.limits(self.estimate, intervals.critical_z(level))
        else:
            low, high = widened_percentiles(self.samples, self._cautious, level, self._precision)
        return float(low), float(high)

    def to_dict(self, level: float = 0.95) -> dict[str, float]:
        """Give plain values for JSON.

        Parameters
        ----------
        level : float
            As in `ci`.

        Returns
        -------
        dict
        """
        low, high = self.ci(level)
        values = {"estimate": self.estimate, "se": self.se, "low": low, "high": high}
        return values | {"n_resamples": self.samples.size}

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        kind = "score interval from" if self._cautious is None else "widened percentiles of"
        kind = "percentiles of" if self._precision is None else kind
        method = f"{kind} {self.samples.size:,} resamples; standard error {self.se:.3g}"
        return with_interval(self.estimate, *self.ci()), [("Method", method)]


def tail(level: float, precision: Precision | None = None) -> float:
    """The share of samples beyond each limit. With a precision it is Hesterberg's expanded one."""
    z = intervals.critical_z(level)
    if precision is not None:
        z = intervals.student(z, precision.test_df) * narrowness(precision)
    return intervals.normal_tail(z)


def narrowness(precision: Precision) -> float:
    """Resampling divides a variance by the number of units, where one less would be unbiased."""
    return math.sqrt(unbiased(precision.test_df / 2 + 1))


def with_resampled_error(precision: Precision, share: float, se: float) -> Precision:
    return precision._replace(
        se=se, q=intervals.score_q(share, se * narrowness(precision), precision.size)
    )


def percentiles(samples: Array, beyond: float) -> Array:
    """(low, high) along the first axis. Infinite samples cannot be interpolated between."""
    method: Literal["linear", "nearest"] = "linear" if np.isfinite(samples).all() else "nearest"
    return np.asarray(np.quantile(samples, [beyond, 1 - beyond], axis=0, method=method))


def widened_percentiles(
    plain: Array, cautious: Array, level: float, precision: Precision
) -> tuple[Array, Array]:
    """The outer limits of the samples without and with their strays."""
    low, high = np.swapaxes(
        [percentiles(samples, tail(level, precision)) for samples in (plain, cautious)], 0, 1
    )
    return low.min(axis=0), high.max(axis=0)


def resample(
    design: Design,
    measure: Callable[[Draws], Array],
    n_resamples: int,
    rng: Seed,
    stray_classes: Array | None = None,
    *,
    threads: bool,
) -> Array:
    """`measure` of `n_resamples` draws. It gives NaN for one without pairs, which is drawn again.

    Each batch has its own random stream, so the answer does not depend on which thread runs it.
    A caller's own function runs without `threads`, since it may not be safe under them.
    """
    n_resamples = whole_number("n_resamples", n_resamples, 2, limits.RESAMPLES)
    entropy = generator(rng).integers(2**63, size=2).tolist()
    pools, draw_strays = design.pools(), _stray_drawer(design, stray_classes)
    batch = max(1, min(_BATCH_RESAMPLES, _BATCH_DRAWS // design.size))

    with progress("Resampling", n_resamples) as advance:

        def run(start: int) -> Array:
            stream = np.random.Generator(np.random.SFC64([*entropy, start]))

            def measured(count: int) -> Array:
                return measure(Draws(design.draw(stream, pools, count), draw_strays(stream, count)))

            values = measured(min(batch, n_resamples - start))
            for _ in range(_MOST_REDRAWS):
                undefined = np.isnan(values).reshape(len(values), -1).any(axis=1)
                if not undefined.any():
                    advance(len(values))
                    return values
                values[undefined] = measured(int(undefined.sum()))
            raise UndefinedError(
                "Too few resamples hold a comparable pair, or give the statistic a value. More "
                "data is needed."
            )

        work = design.size * n_resamples if threads else 0
        return np.concatenate(map_threads(run, range(0, n_resamples, batch), work))


def _stray_drawer(
    design: Design, is_case: Array | None
) -> Callable[[np.random.Generator, int], list[list[int]]]:
    if is_case is None:
        return lambda _, count: [[]] * count
    mass = design.rows.mass()
    mass = np.ones(design.size) if mass is None else mass
    # Each class holds half of the chance, and shares it out by weight.
    upto = np.cumsum(mass / np.bincount(is_case, mass).take(is_case.view(np.uint8)))

    def draw(stream: np.random.Generator, count: int) -> list[list[int]]:
        sizes = stream.poisson(2 * _STRAYS, count)
        rows = upto.searchsorted(stream.random(sizes.sum()) * upto[-1])
        return [part.tolist() for part in np.split(rows, np.cumsum(sizes)[:-1])]

    return draw
