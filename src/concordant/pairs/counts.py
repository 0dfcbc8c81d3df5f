"""The five kinds of pair, and the rank measures that follow from them."""

import math
from dataclasses import dataclass

import numpy as np

from concordant.inputs.columns import Array
from concordant.inputs.errors import UndefinedError
from concordant.storage import Stored

KINDS = ("concordant", "discordant", "tied_score", "tied_outcome", "tied_both")


def share_won(concordant: float, discordant: float, tied: float) -> float:
    """The AUC or C-index. Python divides whole counts of any size with a single rounding."""
    return (2 * concordant + tied) / (2 * (concordant + discordant + tied))


def as_integers(counts: Array) -> Array:
    """Whole floats as Python integers, whose products stay exact past 2**53."""
    return counts.astype(np.int64).astype(object)


@dataclass(frozen=True, repr=False)
class PairCounts(Stored):
    """How many pairs of each kind there are: exact integers, or sums of weights.

    `concordant`, `discordant` and `tied_score` are the comparable pairs.
    """

    _scaled: tuple[float, float, float, float, float]
    """The five counts with each row's weight divided by `_unit`, so that no ratio overflows."""
    _unit: float = 1

    def _count(self, kind: int) -> float:
        return (
            self._scaled[kind] if self._unit == 1 else self._scaled[kind] * self._unit * self._unit
        )

    @property
    def concordant(self) -> float:
        """Pairs that the score puts in the right order."""
        return self._count(0)

    @property
    def discordant(self) -> float:
        """Pairs that the score puts in the wrong order."""
        return self._count(1)

    @property
    def tied_score(self) -> float:
        """Comparable pairs with one score, which count half."""
        return self._count(2)

    @property
    def tied_outcome(self) -> float:
        """Pairs with one outcome and two scores, which are not compared."""
        return self._count(3)

    @property
    def tied_both(self) -> float:
        """Pairs with one outcome and one score, which are not compared."""
        return self._count(4)

    @property
    def gamma(self) -> float:
        """Goodman and Kruskal's gamma, which leaves out all tied pairs."""
        concordant, discordant, *_ = self._scaled
        return self._margin_over("gamma", concordant + discordant)

    @property
    def tau_a(self) -> float:
        """Kendall's tau-a, which counts all tied pairs."""
        return self._margin_over("tau_a", sum(self._scaled))

    @property
    def tau_b(self) -> float:
        """Kendall's tau-b, which allows for ties on either side."""
        concordant, discordant, tied_score, tied_outcome, _ = self._scaled
        untied = concordant + discordant
        return self._margin_over(
            "tau_b", math.sqrt(untied + tied_score) * math.sqrt(untied + tied_outcome)
        )

    def _margin_over(self, name: str, pairs: float) -> float:
        if not pairs:
            raise UndefinedError(f"{name} is undefined, because every pair has tied scores.")
        return max(-1.0, min(1.0, (self._scaled[0] - self._scaled[1]) / pairs))

    def to_dict(self) -> dict[str, float]:
        """Give the five counts by name."""
        return {name: self._count(kind) for kind, name in enumerate(KINDS)}

    def __repr__(self) -> str:
        return f"PairCounts({', '.join(f'{k}={v}' for k, v in self.to_dict().items())})"
