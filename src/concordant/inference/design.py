"""How the rows were sampled, which turns their influences into variances and guides resampling."""

import math
from dataclasses import dataclass, replace

import numpy as np

from concordant.inputs.columns import Array, Column
from concordant.inputs.errors import InputError, UndefinedError
from concordant.inputs.rows import Rows
from concordant.pairs.resampling import draw_counts
from concordant.pairs.sorting.groups import group_codes, is_nested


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

    def terms(self, influence: Array) -> Array:
        """Numbers whose sum of squares is the variance, and sums of products covariances."""
        if self.is_case is None:
            units = self.units()
            if units < 2:
                raise self._too_few("rows")
            factor = units / (units - 1) if self.unbiased else 1
            return self._by_unit(influence) * math.sqrt(factor)
        sides = ~self.is_case, self.is_case
        controls, cases = (self.units(side) for side in sides)
        if min(controls, cases) < 2:
            raise self._too_few("cases" if cases < 2 else "controls")
        factors = np.array([controls / (controls - 1), cases / (cases - 1)])
        if self.cluster is None:
            terms: Array = np.sqrt(factors).take(self.is_case.view(np.uint8))
            terms *= self._by_unit(influence)
            return terms
        # Obuchowski's variance, with its cross term folded into a square.
        shared = self.units() / (self.units() - 1)
        a, b = (self._by_unit(influence * side) for side in sides)
        own = np.sqrt(factors - shared)
        return np.concatenate([(a + b) * shared**0.5, a * own[0], b * own[1]])

    def se(self, influence: Array) -> float:
        terms = self.terms(influence)
        return float(np.sqrt(dot(terms, terms)))

    def units(self, among: Array | None = None) -> int:
        """How many units hold one of the rows marked `among`."""
        counts = self.rows.counts
        if self.cluster is not None:
            held = self._by_unit(np.ones(self.size) if among is None else among) > 0
            return int(np.count_nonzero(held) if self.copies is None else dot(self.copies, held))
        if among is None:
            return self.n
        return int(np.count_nonzero(among) if counts is None else dot(counts, among))

    def effective_size(self, among: Array) -> float:
        """Kish's number of equal units that would carry the same information as these rows."""
        weight = self.rows.weight
        if weight is None and self.cluster is None:
            return self.units(among)
        held = among.astype(np.float64) if weight is None else weight * among
        held /= held.max()
        total = held.sum() if self.rows.counts is None else dot(held, self.rows.counts)
        by_unit = self._by_unit(held)
        return float(total * total / dot(by_unit, by_unit))

    def _by_unit(self, values: Array) -> Array:
        """Unit totals, scaled so that their squares count once for each copy of the unit."""
        counts = self.rows.counts
        if self.cluster is None:
            return values if counts is None else values * np.sqrt(counts)
        totals = np.bincount(self.cluster, values if counts is None else values * counts)
        return totals if self.copies is None else totals / np.sqrt(np.maximum(self.copies, 1))

    def _too_few(self, what: str) -> UndefinedError:
        if self.cluster is not None:
            what = "clusters" if what == "rows" else f"clusters with {what}"
        return too_few(what)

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

    def check_paired(self, other: "Design") -> None:
        a, b = self.rows, other.rows
        indexed = a.index is not None and b.index is not None
        same = {
            "rows": a.given == b.given and _equal(a.kept, b.kept),
            "pandas indexes": not indexed or a.index.equals(b.index),
            "outcomes": len(self.outcome) == len(other.outcome)
            and all(map(_equal, self.outcome, other.outcome)),
            "weights": _proportional(a.weight, b.weight),
            "counts": _equal(a.counts, b.counts),
            "clusters": _same_partition(self.cluster, other.cluster),
        }
        for what, agrees in same.items():
            if not agrees:
                raise InputError(
                    f"Paired results must come from the same rows, but their {what} differ. "
                    "Compute both on the same rows, or pass `paired=False` for separate samples."
                )

    def facts(self) -> list[str]:
        """What a reader must know of the sampling."""
        rows = self.rows
        facts = ["sampling weights"] * (rows.weight is not None)
        facts += [f"counts in {self.size:,} table rows"] * (rows.counts is not None)
        weightless = rows.given - self.size - rows.dropped
        if weightless and rows.weight is not None and rows.counts is None:
            facts.append(f"{weightless:,} rows of weight 0 left out")
        return facts + ([] if self.cluster is None else [f"{self.units():,} clusters"])


def too_few(what: str) -> UndefinedError:
    return UndefinedError(
        f"A standard error or interval needs at least two {what}; there is only one."
    )


def _equal(a: Array | None, b: Array | None) -> bool:
    return a is b or (a is not None and b is not None and np.array_equal(a, b))


def _proportional(a: Array | None, b: Array | None) -> bool:
    if a is None or b is None or a.shape != b.shape:
        return a is b
    return _equal(a, b) or np.allclose(a / a.max(), b / b.max(), rtol=1e-14, atol=0)


def _same_partition(a: Array | None, b: Array | None) -> bool:
    if a is None or b is None or a.shape != b.shape or a.max() != b.max():
        return a is b
    return is_nested(a, b)
