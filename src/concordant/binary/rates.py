"""The precision of the rates in a 2 by 2 table, under weights and clusters."""

import math
from typing import Literal, NamedTuple

import numpy as np

from concordant.inference.intervals import Z_95
from concordant.inference.precision import Precision
from concordant.inference.sampling import Extent, Sampling, too_few, unbiased
from concordant.inputs.columns import Array

TN, FN, FP, TP = range(4)
RATES = {
    "sensitivity": ([TP], [FN]),
    "specificity": ([TN], [FP]),
    "ppv": ([TP], [FP]),
    "npv": ([TN], [FN]),
    "accuracy": ([TP, TN], [FP, FN]),
}
"""Each rate's right and wrong cells."""

CLASS_RATES: tuple[Literal["specificity"], Literal["sensitivity"]] = "specificity", "sensitivity"
"""The rate of right calls among controls, and among cases."""

_FEW_ROWS = 10
_WORST_TAIL = 0.035


class Cells(NamedTuple):
    """The four cells at a cut-off, in the order TN, FN, FP, TP. All parts add up over rows."""

    weight: list[float]
    squares: list[float]
    between: Array | None = None
    """The sum over clusters of the outer product of a cluster's own four weights."""

    def share(self, rate: str) -> float:
        right, wrong = (sum(self.weight[cell] for cell in cells) for cells in RATES[rate])
        return right / (right + wrong)

    def precision(self, rate: str) -> Precision:
        """Wilson's, at the effective number of rows. The rate must have some."""
        (right, wrong), share = RATES[rate], self.share(rate)
        total = sum(self.weight[cell] for cell in right + wrong)
        hits, misses = (sum(self.squares[cell] for cell in cells) for cells in (right, wrong))
        rows = total * total / (hits + misses)
        variance = (hits * (1 - share) ** 2 + misses * share**2) / total**2
        # Weights that go with being right or wrong cost more than Kish's number allows for.
        q = max(1 / rows, variance / (share * (1 - share)) if 0 < share < 1 else 0)
        if self.between is None:
            return Precision(math.sqrt(variance), q, rows, test_df=max(1, rows - 1))
        held, slope = self._vectors(rate)
        clusters = total * total / float(held @ self.between @ held)
        if clusters < 1 + 1e-9:
            raise too_few(f"clusters for the {rate}")
        units = max(2.0, clusters)
        between = unbiased(units) * max(0.0, float(slope @ self.between @ slope))
        sampling = Sampling((Extent(rate, units, rows, clusters),), units, max(rows, units))
        precision = sampling.precision(share, between, variance)
        # A sample without the rare, extreme clusters lies too near the edge and seems too even.
        q = max(q, precision.q)
        inner = max(1, 1 / (precision.size * q)) ** min(1, 3 * abs(2 * share - 1))
        return precision._replace(q=q, lean=(inner, 1.0) if share > 0.5 else (1.0, inner))

    def correlation(self) -> float:
        """Of sensitivity and specificity, which only clusters that hold both classes can have."""
        if self.between is None:
            return 0.0
        slopes = np.array([self._vectors(rate)[1] for rate in CLASS_RATES])
        (first, shared), (_, second) = (slopes @ self.between @ slopes.T).tolist()
        return (
            max(-1.0, min(1.0, shared / math.sqrt(first * second))) if first * second > 0 else 0.0
        )

    def _vectors(self, rate: str) -> tuple[Array, Array]:
        """Which cells the rate holds, and its derivative in each."""
        (right, wrong), held, hit = RATES[rate], np.zeros(4), np.zeros(4)
        held[right + wrong], hit[right] = 1, 1
        return held, (hit - self.share(rate) * held) / (held @ self.weight)


def with_few_rows(share: float, precision: Precision) -> Precision:
    """Widened where few rows are right or few wrong, and Wilson's interval can cover 84%.

    No 95% limit there is then inside Clopper and Pearson's 93% limit.
    """
    hits, misses = share / precision.q, (1 - share) / precision.q
    if min(hits, misses) > _FEW_ROWS - 1e-9:
        return precision
    from scipy.special import betaincinv

    low, high = precision.limits(share, Z_95)
    low = min(low, float(betaincinv(hits, misses + 1, _WORST_TAIL))) if hits else 0
    high = max(high, 1 - float(betaincinv(misses, hits + 1, _WORST_TAIL))) if misses else 1
    return precision.reaching(share, low, high)


def ratio_limits(
    top: tuple[float, float, float], bottom: tuple[float, float, float], correlation: float
) -> tuple[float, float]:
    """Donner and Zou's interval for a ratio, from each part's (value, low, high)."""

    def lowest(top: tuple[float, float, float], bottom: tuple[float, float, float]) -> float:
        (a, low, _), (b, _, high) = top, bottom
        middle, constant = a * b - correlation * (a - low) * (high - b), low * (2 * a - low)
        root = math.sqrt(max(0, middle * middle - constant * high * (2 * b - high)))
        if constant > 0 > middle and high > 2 * b:  # the same root, without cancellation
            return (middle - root) / (high * (2 * b - high))
        return constant / (middle + root) if constant > 0 < middle + root else 0.0

    inverse = lowest(bottom, top)
    return lowest(top, bottom), 1 / inverse if inverse else math.inf
