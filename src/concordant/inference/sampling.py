"""A design in plain numbers: the one place for the variance's factors and degrees of freedom.

A `Design` has rows. Summaries, engines and screens do not, and come here with sums of their own.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from concordant.inference.intervals import Z_95, Number, score_q, student
from concordant.inference.precision import Precision
from concordant.inputs.errors import UndefinedError

# These three were found by simulation. The manual's Methods page gives their formulas.
_ALIKE, _CAUTION, _LOPSIDED = 0.3, 1.5, 0.6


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
        controls = Extent("controls", rows[0], weight[0] * weight[0] / (squares[0] or math.inf))
        cases = Extent("cases", rows[1], weight[1] * weight[1] / (squares[1] or math.inf))
        return cls((controls, cases), rows[0] + rows[1], rows[0] + rows[1])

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

    def sizes(self, variance: float, row_variance: float) -> list[float]:
        """Each side's effective size. A cluster is worth between one row and all of its rows.

        `row_variance` is what the variance would be if the rows were independent. The design
        effect that it shows is raised, since few clusters often hide how alike their rows are.
        """
        sizes = []
        for side in self.sides:
            rows = max(1, side.rows / (side.clusters or side.rows))
            seen = variance / row_variance - 1 if row_variance else _ALIKE * (rows - 1)
            effect = 1 + _ALIKE * (math.sqrt(rows) - 1) + _CAUTION * max(seen, 0)
            sizes.append(side.rows / min(effect, rows))
        return sizes

    def precision(
        self,
        share: float,
        variance: float,
        row_variance: float | None = None,
        *,
        size: float | None = None,
        inflation: float = 1,
    ) -> Precision:
        """`size` is by default the smaller of `sizes`.

        `inflation` scales the variance in intervals and tests, where it is known to fall short.
        """
        self.check()
        rows = [side.rows for side in self.sides]
        clusters = [side.clusters for side in self.sides if side.clusters is not None]
        if row_variance is None:  # as for a mean over groups: take what an AUC usually has
            row_variance = share * (1 - share) / (3 * min(rows))
        size = size or min(self.sizes(variance, row_variance) if clusters else rows)
        se, widened = math.sqrt(variance), math.sqrt(variance * inflation)
        q, rows_df = score_q(share, widened, size), max(1, min(_welch(rows), self.rows - 1))
        if not clusters:  # uneven weights make the variance itself noisier
            evenness = min(1, *(side.rows / side.units for side in self.sides))
            return Precision(se, q, size, test_df=max(1, rows_df * evenness))
        # One side may hold most of the variance, and then has only its own degrees of freedom.
        lopsided = 1 - sum(clusters) / sum(rows)
        fewest, even = max(1, min(clusters) - 1), max(1, min(_welch(clusters), self.units - 1))
        test_df = min(rows_df, 1 / (1 / even + _LOPSIDED * lopsided * (1 / fewest - 1 / even)))
        if test_df >= rows_df * (1 - 1e-9):
            return Precision(se, q, size, test_df=rows_df)
        # The score interval already allows for few rows, so only the rest is added. And only the
        # standard error was estimated, so Student's t must not widen the steadying term too.
        df = 1 / (1 / test_df - 1 / rows_df)
        stretch = student(Z_95, df) / Z_95
        lean = score_q(share, widened * stretch, size) / (q * stretch * stretch)
        return Precision(se, q, size, df, test_df, (lean, lean))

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
