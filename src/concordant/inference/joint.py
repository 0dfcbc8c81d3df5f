"""Several estimates from the same rows, with their covariance."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from concordant.inference.design import dot
from concordant.inference.estimate import Estimate
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError
from concordant.pairs.runtime.threads import map_threads

_FEW = 4
"""Up to here the products are taken one by one, which rounds alike on any number of threads."""


class Joint:
    """Scores, times, classes or readers side by side. The estimates must have been paired."""

    def __init__(self, estimates: Sequence[Estimate]) -> None:
        def scaled(result: Estimate) -> Array:
            evidence, span = result._evidence, result._measure.span
            influence = evidence.design().scaled(evidence.influence())
            result.estimate  # noqa: B018  from the ranks just made, and on this thread
            return influence if span == 1 else influence * span

        self.estimates = estimates
        # Ranking rows is mostly serial, so the estimates go side by side.
        self._scaled = map_threads(scaled, estimates, estimates[0]._evidence.design().size)
        self.covariance = _products(self._scaled)

    def difference_se(self, a: int, b: int) -> float:
        total = self.covariance[a, a] + self.covariance[b, b]
        variance = total - 2 * self.covariance[a, b]
        if variance < 1e-4 * total:  # the subtraction lost too many digits
            gap = self._scaled[a] - self._scaled[b]
            variance = dot(gap, gap)
        return math.sqrt(variance)

    def against_first(self) -> Array:
        """The covariance of each later estimate minus the first."""
        return _products([scaled - self._scaled[0] for scaled in self._scaled[1:]])


def _products(rows: list[Array]) -> Array:
    if len(rows) > _FEW:
        stacked = np.array(rows)
        return np.asarray(stacked @ stacked.T)
    products = np.empty((len(rows), len(rows)))
    for a, row in enumerate(rows):
        products[a, a:] = products[a:, a] = [dot(row, other) for other in rows[a:]]
    return products


def check_comparable(results: Sequence[Any], paired: bool) -> None:
    """Refuse results of different kinds, and paired ones from different rows."""
    first = results[0]
    for result in results:
        if not isinstance(result, Estimate):
            raise InputError(
                "Only estimates of one kind can be taken together, such as two from `roc` or two "
                "from `concordance`, not a {kind}.",
                kind=type(result).__name__,
            )
        if result.measure != first.measure:
            raise InputError(
                "Results of different kinds cannot be mixed: one is {first} and one {other}. "
                "Compute both in the same way.",
                first=first.measure,
                other=result.measure,
            )
        if paired and result is not first:
            first._evidence.check_paired(result._evidence)
