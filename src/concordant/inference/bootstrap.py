"""Resampling by redrawing counts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from concordant import limits
from concordant.inference.design import Design
from concordant.inference.display import Printed, with_interval
from concordant.inference.progress import progress
from concordant.inputs.columns import Array
from concordant.inputs.errors import UndefinedError
from concordant.inputs.options import Seed, generator, number_between, whole_number
from concordant.pairs.runtime.threads import map_threads

_BATCH_DRAWS = 2**17
_BATCH_RESAMPLES = 250
_MOST_REDRAWS = 100


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Printed):
    """A statistic on the data, and its values on the resamples."""

    estimate: float
    samples: Array

    @property
    def se(self) -> float:
        return float(self.samples.std(ddof=1))

    def ci(self, level: float = 0.95) -> tuple[float, float]:
        """The percentile interval."""
        low, high = np.quantile(self.samples, tails(level)).tolist()
        return low, high

    def to_dict(self, level: float = 0.95) -> dict[str, float]:
        low, high = self.ci(level)
        values = {"estimate": self.estimate, "se": self.se, "low": low, "high": high}
        return values | {"n_resamples": self.samples.size}

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        method = f"percentiles of {self.samples.size:,} resamples; standard error {self.se:.3g}"
        return with_interval(self.estimate, *self.ci()), [("Method", method)]


def tails(level: float) -> tuple[float, float]:
    level = number_between("level", level)
    return (1 - level) / 2, (1 + level) / 2


def resample(
    design: Design, measure: Callable[[Array], Array], n_resamples: int, rng: Seed, *, threads: bool
) -> Array:
    """`measure` of `n_resamples` draws. It gives NaN for one without pairs, which is drawn again.

    Each batch has its own random stream, so the answer does not depend on which thread runs it.
    A caller's own function runs without `threads`, since it may not be safe under them.
    """
    n_resamples = whole_number("n_resamples", n_resamples, 2, limits.RESAMPLES)
    entropy = generator(rng).integers(2**63, size=2).tolist()
    pools = design.pools()
    batch = max(1, min(_BATCH_RESAMPLES, _BATCH_DRAWS // design.size))

    with progress("Resampling", n_resamples) as advance:

        def run(start: int) -> Array:
            stream = np.random.Generator(np.random.SFC64([*entropy, start]))
            values = measure(design.draw(stream, pools, min(batch, n_resamples - start)))
            for _ in range(_MOST_REDRAWS):
                undefined = np.isnan(values).reshape(len(values), -1).any(axis=1)
                if not undefined.any():
                    advance(len(values))
                    return values
                values[undefined] = measure(design.draw(stream, pools, int(undefined.sum())))
            raise UndefinedError("Too few resamples hold a comparable pair. More data is needed.")

        work = design.size * n_resamples if threads else 0
        return np.concatenate(map_threads(run, range(0, n_resamples, batch), work))
