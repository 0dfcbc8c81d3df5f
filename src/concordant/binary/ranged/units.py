"""Sums over the sampled units, which are the rows or else their clusters."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from concordant.binary.ranged.columns import CASE, COUNTS, UNIT, UNIT_TAIL, groups_of, units_of
from concordant.engines.stores import GROUP, Part, Piece, Ranges, Schema
from concordant.inputs.columns import Array, Column
from concordant.pairs.sorting.groups import group_codes

Key = TypeVar("Key")
Values: TypeAlias = Callable[[Piece], Iterable[Array]]
"""Gives some columns, with a value for one copy of each of a piece's rows."""


class ClusterSums(NamedTuple):
    clusters: Array
    """How many hold a control, a case, and either."""
    products: Array
    """[bundle, i, j]: the sum of products of two of a cluster's totals, by column and class."""


def squares_by_class(ranges: Ranges, values: Values) -> dict[int, Array]:
    """For each group, [column, class]: the sum of the rows' squares."""
    return _added(ranges.collect(partial(_square_rows, values)))


def _square_rows(values: Values, piece: Piece) -> dict[int, Array]:
    code, groups = groups_of(piece.rows)
    slot, counts = 2 * code + piece.rows[CASE], piece.rows.get(COUNTS, 1)
    sums = [
        np.bincount(slot, column * column * counts, 2 * groups.size) for column in values(piece)
    ]
    by_group = np.reshape(sums, (-1, groups.size, 2)).swapaxes(0, 1)
    return dict(zip(groups.tolist(), by_group, strict=True))


def cluster_products(
    ranges: Ranges, schema: Schema, values: Values, bundles: int, width: int = 1
) -> dict[int, ClusterSums]:
    """For each group. The columns come in so many bundles, of `width` each."""
    names = [f"value {number}" for number in range(bundles * width)]
    kept = {name: schema[name] for name in (CASE, GROUP, UNIT, UNIT_TAIL) if name in schema}
    totalled = kept | dict.fromkeys(names, np.dtype(np.float64))
    store = ranges.transform(partial(_valued, values, list(kept), names), totalled, UNIT)
    by_cluster = store.by_range(UNIT, list(totalled), 100 + 32 * len(names))
    pieces = list(by_cluster.collect(partial(_on_clusters, names, width)))
    sums, giants = _added(whole for whole, _ in pieces), _added(parts for _, parts in pieces)
    if giants:
        groups = np.array([group for group, _, _ in giants])
        sums = _added([sums, _products(groups, np.stack([*giants.values()], axis=-1), width)])
    shape = bundles, 2 * width, 2 * width
    return {group: ClusterSums(flat[:3], flat[3:].reshape(shape)) for group, flat in sums.items()}


def _valued(values: Values, kept: list[str], names: list[str], piece: Piece) -> Part:
    rows, counts = piece.rows, piece.rows.get(COUNTS)
    columns = (column if counts is None else column * counts for column in values(piece))
    return {name: rows[name] for name in kept} | dict(zip(names, columns, strict=True))


def _on_clusters(
    names: list[str], width: int, piece: Piece
) -> tuple[dict[int, Array], dict[tuple[int, ...], Array]]:
    """The sums over whole clusters, or the totals so far of one that fills several pieces."""
    code, units = units_of(piece.rows)
    slot = piece.rows[CASE] * len(units) + code
    totals = np.empty((1 + len(names), 2, len(units)))
    for total, column in zip(totals, [None, *map(piece.rows.get, names)], strict=True):
        total[:] = np.bincount(slot, column, total.size).reshape(2, -1)
    if piece.tied:
        return {}, {tuple(unit): totals[..., at] for at, unit in enumerate(units.tolist())}
    return _products(units[:, 0], totals, width), {}


def _products(group: Array, totals: Array, width: int) -> dict[int, Array]:
    """From totals[column, class, cluster], whose first column counts rows. Flat `ClusterSums`."""
    code, groups = group_codes(Column(GROUP, group))

    def terms() -> Iterator[Array | None]:
        yield from (totals[0, 0] > 0, totals[0, 1] > 0, None)
        for bundle in totals[1:].reshape(-1, 2 * width, code.size):
            yield from (first * second for first in bundle for second in bundle)

    if groups.size == 1:
        sums = np.array([[code.size if term is None else term.sum() for term in terms()]], float)
    else:
        sums = np.transpose([np.bincount(code, term) for term in terms()])
    return dict(zip(groups.tolist(), sums, strict=True))


def _added(parts: Iterable[dict[Key, Array]]) -> dict[Key, Array]:
    sums: dict[Key, Array] = {}
    for part in parts:
        sums |= {key: sums[key] + values if key in sums else values for key, values in part.items()}
    return sums
