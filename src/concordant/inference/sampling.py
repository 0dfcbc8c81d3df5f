"""A design in plain numbers: the one place for the variance's factors and degrees of freedom.

A `Design` has rows. Summaries, engines and screens do not, and come here with sums of their own.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from concordant.inference.intervals import Number, score_q
from concordant.inference.precision import Precision
from concordant.inputs.errors import UndefinedError


class Extent(NamedTuple):
    """How much data one side of the pairs has. Effective numbers are Kish's."""

    name: str
    units: float
    """How many sampled units hold some of it: clusters if there are any, and otherwise rows."""
    rows: float
    """The effective number of its rows."""
    clusters: float | None = None
    """The effective number of its clusters."""


class Sampling(NamedTuple):
    """The sides of the pairs (for two classes: controls, then cases), and all units and rows."""

    sides: tuple[Extent, ...]
    units: float
    rows: float

    @classmethod
    def of_classes(
        cls, rows: Sequence[float], weight: Sequence[float], squares: Sequence[float]
    ) -> "Sampling":
        """Independent rows, from each class's number of rows, weight and squared weights."""
        sides = zip(("controls", "cases"), rows, weight, squares, strict=True)
        extents = (Extent(name, n, w * w / s if s else 0) for name, n, w, s in sides)
        return cls(tuple(extents), sum(rows), sum(rows))

    def in_clusters(
        self, units: float, holding: Sequence[float], effective: Sequence[float]
    ) -> "Sampling":
        """The same rows in `units` clusters, of which so many hold each side."""
        sides = zip(self.sides, holding, effective, strict=True)
        extents = (side._replace(units=held, clusters=kish) for side, held, kish in sides)
        return Sampling(tuple(extents), units, self.rows)

    def check(self) -> None:
        for side in reversed(self.sides):
            if side.units < 2:
                plain = side.clusters is None or side.name == "groups"
                raise too_few(side.name if plain else f"clusters with {side.name}")

    def class_factors(self) -> tuple[float, float]:
        """What the controls' and the cases' squared influences count in DeLong's variance."""
        self.check()
        return unbiased(self.sides[0].units), unbiased(self.sides[1].units)

    def cluster_factors(self) -> tuple[float, float, float]:
        """The same for clusters' totals over controls, over cases, and over both.

        This is Obuchowski's variance, with its cross term folded into the square of the sum.
        """
        (controls, cases), shared = self.class_factors(), unbiased(self.units)
        return controls - shared, cases - shared, shared

    def variance(self, squares: Sequence[float], *, pooled: bool = False) -> float:
        """From sums of squared influences: of each class's rows, or of clusters' three totals.

        A `pooled` statistic depends on the prevalence, so its rows are one sample and not two.
        """
        if pooled:
            self.check()
            return unbiased(self.units) * (squares[2] if len(squares) == 3 else sum(squares))
        factors = self.cluster_factors() if len(squares) == 3 else self.class_factors()
        return sum(factor * square for factor, square in zip(factors, squares, strict=True))

    def precision(
        self, share: float, variance: float, *, bearing: float = 1, inflation: float = 1
    ) -> Precision:
        """`bearing` scales the size, for a statistic that leans on part of the rows.

        `inflation` scales the variance in intervals and tests, where it is known to fall short.
        """
        self.check()
        rows = [side.rows for side in self.sides]
        clusters = [side.clusters for side in self.sides if side.clusters is not None]
        size, df = min(rows), math.inf
        test_df = min(_welch(clusters or rows), _welch(rows), max(1, self.units - 1))
        if clusters:
            # A cluster is worth between one row and all of its rows.
            size = math.sqrt(min(a * b for a, b in zip(rows, clusters, strict=True)))
            rows_df = min(_welch(rows), self.rows - 1)
            # The score interval already allows for few rows, so only the rest is added.
            df = 1 / (1 / test_df - 1 / rows_df) if test_df < rows_df * (1 - 1e-9) else math.inf
        q = score_q(share, math.sqrt(variance * inflation), size * bearing)
        return Precision(math.sqrt(variance), q, size * bearing, df, test_df)

    def inflation(self, fitted: int, side: int | None = None) -> float:
        """For having fitted so many means or slopes to one side, by default the smaller."""
        sizes = [each.clusters or each.rows for each in self.sides]
        size = min(sizes) if side is None else sizes[side]
        return size / max(size - fitted, 1)


def unbiased(units: Number) -> Number:
    """Bessel's factor."""
    factor: Number = units / (units - 1)
    return factor


def _welch(sizes: Sequence[float]) -> float:
    """Satterthwaite's degrees of freedom for a sum of means whose terms vary alike."""
    spread = sum(1 / (size * size * max(size - 1, 1)) for size in sizes)
    return sum(1 / size for size in sizes) ** 2 / spread


def too_few(what: str) -> UndefinedError:
    return UndefinedError(
        f"A standard error or interval needs at least two {what}; there is only one."
    )
