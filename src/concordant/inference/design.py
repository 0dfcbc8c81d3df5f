"""How the rows were sampled, which turns their influences into variances and guides resampling."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from concordant.inference.sampling import Extent, Sampling, too_few, unbiased
from concordant.inputs.columns import Array, Column
from concordant.inputs.rows import Rows
from concordant.pairs.resampling import draw_counts
from concordant.pairs.sorting.groups import group_codes
from concordant.storage import lazy


def dot(a: Array, b: Array) -> float:
    """Not BLAS, whose rounding depends on its number of threads."""
    return float(np.einsum("i,i", a, b))


def cluster_codes(cluster: Column | None, rows: Rows) -> Array | None:
    return None if cluster is None else group_codes(cluster.take(rows.kept)).code


@dataclass(frozen=True)
class Design:
    """The sampled units are the clusters if there are any, and otherwise the rows."""

    rows: Rows
    outcome: tuple[Array, ...]
    cluster: Array | None = None
    is_case: Array | None = None
    """Set where each class counts as a sample of its own, as for DeLong."""
    unbiased: bool = False
    """Whether to scale the variance by units / (units - 1)."""
    copies: Array | None = None
    """In a resample, how often each cluster was drawn. `rows.counts` includes that."""

    @property
    def size(self) -> int:
        return self.outcome[0].size

    @property
    def n(self) -> int:
        return self.size if self.rows.counts is None else int(self.rows.counts.sum())

    def pooled(self) -> "Design":
        """The same rows as one sample, for a statistic that depends on the prevalence."""
        return replace(self, is_case=None, unbiased=True)

    def scaled(self, influence: Array) -> Array:
        """Influences as numbers whose squares sum to the variance, and products to covariances."""
        if self.is_case is None:
            if (units := self.units()) < 2:
                raise too_few("rows" if self.cluster is None else "clusters")
            return self._by_unit(influence) * math.sqrt(unbiased(units) if self.unbiased else 1)
        sampling = self.class_sampling
        if self.cluster is None:
            scaled: Array = np.sqrt(sampling.class_factors()).take(self.is_case.view(np.uint8))
            scaled *= self._by_unit(influence)
            return scaled
        factors = np.sqrt(sampling.cluster_factors())
        return (factors[:, None] * three_totals(self.class_totals(influence))).ravel()

    def variance(self, influence: Array) -> float:
        scaled = self.scaled(influence)
        return dot(scaled, scaled)

    def row_variance(self, influence: Array) -> float | None:
        """Under clusters, about what the variance would be without them."""
        if self.cluster is None:
            return None
        return dot(
            influence, influence if self.rows.counts is None else influence * self.rows.counts
        )

    def class_totals(self, values: Array) -> Array:
        """[class, cluster] totals of the rows' values."""
        assert self.is_case is not None
        return np.array([self._by_unit(values * side) for side in (~self.is_case, self.is_case)])

    @lazy
    def class_sampling(self) -> Sampling:
        assert self.is_case is not None
        return self.sampling({"controls": ~self.is_case, "cases": self.is_case})

    def sampling(self, sides: Mapping[str, Array]) -> Sampling:
        """From the rows that each side of the pairs marks, by its name in messages."""
        extents = tuple(self._extent(*side) for side in sides.items())
        return Sampling(extents, self.units(), self.n)

    def units(self, among: Array | None = None) -> int:
        """How many units hold one of the rows marked `among`."""
        counts = self.rows.counts
        if self.cluster is not None:
            held = self._by_unit(np.ones(self.size) if among is None else among) > 0
            return int(np.count_nonzero(held) if self.copies is None else dot(self.copies, held))
        if among is None:
            return self.n
        return int(np.count_nonzero(among) if counts is None else dot(counts, among))

    def _extent(self, name: str, among: Array) -> Extent:
        weight, counts, units = self.rows.weight, self.rows.counts, self.units(among)
        if not units or (weight is None and self.cluster is None):
            return Extent(name, units, units)
        held = among.astype(np.float64) if weight is None else weight * among
        held /= held.max()
        mass = held if counts is None else held * counts
        square = float(mass.sum()) ** 2
        if self.cluster is None:
            return Extent(name, units, square / dot(held, mass))
        totals = self._by_unit(held)
        return Extent(name, units, square / dot(held, mass), square / dot(totals, totals))

    def _by_unit(self, values: Array) -> Array:
        """Unit totals, scaled so that their squares count once for each copy of the unit."""
        counts = self.rows.counts
        if self.cluster is None:
            return values if counts is None else values * np.sqrt(counts)
        totals = np.bincount(self.cluster, values if counts is None else values * counts)
        return totals if self.copies is None else totals / np.sqrt(np.maximum(self.copies, 1))

    def pools(self) -> list[Array]:
        """The sets of units that are resampled apart: the classes, unless a unit holds both."""
        if self.is_case is None:
            return [np.arange(self.size if self.cluster is None else self.cluster.max() + 1)]
        sides = [self.is_case, ~self.is_case]
        if self.cluster is not None:
            sides = [np.bincount(self.cluster, side) > 0 for side in sides]
        if (sides[0] & sides[1]).any():
            return [np.arange(sides[0].size)]
        return [np.flatnonzero(side) for side in sides]

    def draw(self, rng: np.random.Generator, pools: list[Array], resamples: int) -> Array:
        """How often each unit is drawn in each resample."""
        units = sum(pool.size for pool in pools)
        stock = self.rows.counts if self.cluster is None else self.copies
        if stock is None:
            return draw_counts(rng, pools, units, resamples)
        drawn = np.empty((resamples, units))
        for pool in pools:
            total = stock[pool].sum()
            drawn[:, pool] = rng.multinomial(int(total), stock[pool] / total, resamples)
        return drawn

    def row_counts(self, drawn: Array) -> Array:
        if self.cluster is None:
            return drawn
        if self.copies is not None:
            drawn = drawn / np.maximum(self.copies, 1)
        counts = drawn.take(self.cluster, axis=-1)
        return counts if self.rows.counts is None else np.rint(counts * self.rows.counts)

    def redrawn(self, drawn: Array) -> "Design":
        rows = replace(self.rows, counts=self.row_counts(drawn))
        return replace(self, rows=rows, copies=None if self.cluster is None else drawn)

    def left_out(self, resample: "Design") -> Array:
        """Each row's weight among the rows that a resample did not draw."""
        counts = 1.0 if self.rows.counts is None else self.rows.counts
        drawn = resample.rows.counts
        assert drawn is not None
        # Of a row's identical copies, this share is expected to escape that many draws.
        share = drawn == 0 if self.cluster is not None else (1 - 1 / np.maximum(counts, 1)) ** drawn
        unseen: Array = share * counts * (1.0 if self.rows.weight is None else self.rows.weight)
        return unseen

    def facts(self) -> list[str]:
        """What a reader must know of the sampling."""
        rows = self.rows
        facts = ["sampling weights"] * (rows.weight is not None)
        facts += [f"counts in {self.size:,} table rows"] * (rows.counts is not None)
        weightless = rows.given - self.size - rows.dropped
        if weightless and rows.weight is not None and rows.counts is None:
            facts.append(f"{weightless:,} rows of weight 0 left out")
        return facts + ([] if self.cluster is None else [f"{self.units():,} clusters"])


def three_totals(by_class: Array) -> Array:
    """Clusters' totals over controls, over cases, and over both."""
    return np.vstack([by_class, by_class[0] + by_class[1]])
