"""Several scores on the same rows. Each takes a turn, with the rows dealt out by it.

A score's influences travel with the rows until its partners have had their turn, so a paired
comparison needs no join.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from concordant.binary.ranged.columns import CASE, COUNTS, UNIT, UNIT_TAIL, WEIGHT, present
from concordant.binary.ranged.influence import RowInfluence
from concordant.binary.ranged.placing import Placing
from concordant.binary.ranged.score import DealtScore, GroupScore, Score, row_weights
from concordant.binary.ranged.units import ClusterSums, cluster_products, squares_by_class
from concordant.binary.scores import summary_sampling
from concordant.engines.stores import Part, Piece, Store
from concordant.inputs.columns import Array

Gap = tuple[int, str]
"""An earlier score, and the name of a statistic that both have."""


@dataclass(slots=True)
class GroupScores:
    scores: list[GroupScore]
    gaps: dict[tuple[frozenset[int], str], list[float]]
    """For two scores and a statistic, the sums of squares of their influences' difference."""

    def difference_se(self, a: int, b: int, name: str) -> float:
        return self.scores[a].standard_error(name, self.gaps[frozenset((a, b)), name])


def measure_scores(
    store: Store,
    scores: Sequence[Score],
    pairs: Sequence[tuple[int, int]],
    weight_unit: float,
    *,
    grouped: bool,
    sketched: bool,
) -> dict[int, GroupScores]:
    """By group, or under 0 for all the rows. `sketched` says whether curves will be drawn."""
    basic = present(store, CASE, WEIGHT, COUNTS, grouped=grouped)
    shared = basic + present(store, UNIT, UNIT_TAIL, grouped=False)
    clustered = UNIT in shared
    order = sorted(range(len(scores)), key=lambda number: -sum(number in pair for pair in pairs))
    found: dict[int, dict[int, GroupScore]] = {}
    gaps: dict[int, dict[tuple[frozenset[int], str], list[float]]] = {}
    carried: list[Gap] = []
    for turn, number in enumerate(order):
        score = scores[number]
        partners = {other for pair in pairs if number in pair for other in pair} - {number}
        earlier = [gap for gap in carried if gap[0] in partners and gap[1] in score.names]
        carries = bool(partners - found.keys())
        passed_on = [scores[other].key for other in order[turn + 1 :] if carries]
        travelling = list(map(_column, carried if carries else earlier))
        columns = [*shared, score.key, *passed_on, *travelling]
        schema = {name: store.schema[name] for name in columns}
        plain = shared == [CASE] and not (partners or score.reads_curve)
        row_bytes = 40 if plain else 130 + 80 * score.reads_curve + 16 * len(score.names + earlier)
        ranges = store.by_range(score.key, columns, row_bytes)
        placing = Placing(score.key, [*basic, score.key], weight_unit)
        dealt = DealtScore(score, placing, ranges, schema)
        dealt.measure(store.size, sketched=sketched)
        found[number] = dealt.groups
        if not (partners or clustered):
            continue
        influence = dealt.influence()
        values = partial(_values, placing if clustered else None, influence, score.names, earlier)
        squares: dict[int, list[list[float]]] = {}
        if clustered:
            sums = cluster_products(ranges, schema, values, 1 + len(score.names) + len(earlier))
            squares = {g: _in_clusters(dealt.groups[g], score.names, sums[g]) for g in sums}
        elif earlier:
            squares = {g: each.tolist() for g, each in squares_by_class(ranges, values).items()}
        keys = [(frozenset((number, other)), name) for other, name in earlier]
        for group, each in squares.items():
            gaps.setdefault(group, {}).update(zip(keys, each, strict=True))
        if carries:
            own = [(number, name) for name in score.names]
            del schema[score.key]
            carry = partial(_carry, list(schema), list(map(_column, own)), influence)
            schema |= dict.fromkeys(map(_column, own), np.dtype(np.float64))
            store = ranges.transform(carry, schema, passed_on[0] if not passed_on[1:] else None)
            carried += own
        del ranges, dealt  # frees their space before the next score takes its own
    return {
        group: GroupScores([found[n][group] for n in range(len(scores))], gaps.get(group, {}))
        for group in found[0]
    }


def _column(gap: Gap) -> str:
    return "influence {} {}".format(*gap)


def _values(
    placing: Placing | None,
    influence: RowInfluence,
    names: list[str],
    earlier: list[Gap],
    piece: Piece,
) -> Iterator[Array]:
    """The differences from earlier scores, after the weights and influences if `placing`."""
    own = dict(zip(names, influence(piece), strict=True))
    if placing is not None:
        yield from (row_weights(placing, piece), *own.values())
    yield from (own[gap[1]] - piece.rows[_column(gap)] for gap in earlier)


def _in_clusters(found: GroupScore, names: list[str], sums: ClusterSums) -> list[list[float]]:
    """Complete a score from the sums of its `_values`, and return those of the differences."""
    *holding, clusters = sums.clusters.tolist()
    sides = zip(
        (found.summary.controls, found.summary.cases), sums.products[0].diagonal(), strict=True
    )
    effective = [float(side.weight**2 / square) if square else 0.0 for side, square in sides]
    found.clustered = summary_sampling(found.summary).in_clusters(clusters, holding, effective)
    squares = [
        [a, b, max(0.0, a + 2 * both + b)] for (a, both), (_, b) in sums.products[1:].tolist()
    ]
    found.squares = dict(zip(names, squares, strict=False))
    return squares[len(names) :]


def _carry(kept: list[str], added: list[str], influence: RowInfluence, piece: Piece) -> Part:
    rows = {name: piece.rows[name] for name in kept}
    return rows | dict(zip(added, influence(piece), strict=True))
