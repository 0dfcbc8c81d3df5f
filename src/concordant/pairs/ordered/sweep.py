"""One sweep for every ordered outcome.

Rows are walked in outcome order while a tree holds, by score rank, the weight of those passed.
Time weights, strata, entry and competing risks only change what is fed to this sweep.
"""

from typing import NamedTuple

import numpy as np

from concordant.inputs.columns import Array
from concordant.pairs.runtime.compiling import add_to_node, kernel, prefetch, unsigned

_FAN_BITS = 3
_FAN = 1 << _FAN_BITS
"""A node of the tree is one cache line of running totals, which one vector addition updates."""

_STEPS = np.triu(np.ones((_FAN + 1, _FAN))).ravel()
"""Row s is 1 from slot s on."""

_LOOKAHEAD = 16
NO_PLACES = np.empty(0, np.int32)
_NOTHING = np.empty(0)


class Side(NamedTuple):
    """The rows on one side of some pairs, stratum by stratum."""

    rank: Array
    weight: Array
    place: Array = NO_PLACES
    """Where each row's totals belong, if not at its own position."""


class RowTotals(NamedTuple):
    """For each row, the weight of its pairs by how its score compares, and if it has any."""

    above: Array = _NOTHING
    below: Array = _NOTHING
    tied: Array = _NOTHING
    partners: Array = NO_PLACES


NO_TOTALS = RowTotals()


def sweep(
    starts: Array,
    levels: Array,
    asking: Side,
    asked: Side,
    reach: Array,
    *,
    backward: bool,
    sign: int = 1,
    totals: RowTotals = NO_TOTALS,
) -> tuple[float, float, float, int]:
    """Pair each asking row with its stratum's asked rows before `reach`, or from it on if backward.

    Returns the weight of the pairs in which the asking row scores above, below and the same, and
    their number. Each row's part of these, times `sign`, is added to `totals`.
    """
    tree = np.empty(int(levels.max()) * _FAN // (_FAN - 1) + 16 * _FAN)
    aligned = tree[-tree.ctypes.data // 8 % _FAN :] if tree.size > 2**12 else tree
    return _sweep(
        aligned, _STEPS, starts, levels, *asking, *asked[:2], reach, backward, sign, *totals
    )


@kernel
def _sweep(
    tree: Array,
    steps: Array,
    starts: Array,
    levels: Array,
    asking_rank: Array,
    asking_weight: Array,
    asking_place: Array,
    asked_rank: Array,
    asked_weight: Array,
    reach: Array,
    backward: bool,
    sign: int,
    row_above: Array,
    row_below: Array,
    row_tied: Array,
    row_partners: Array,
) -> tuple[float, float, float, int]:
    # A leaf's slot totals the ranks up to its own; a higher node's slot totals those before it.
    all_above = all_below = all_tied = 0.0
    pairs = 0
    stride = -1 if backward else 1
    tiers = np.empty(12, np.int64)
    for stratum in range(levels.size):
        start, stop = starts[stratum], starts[stratum + 1]
        depth = used = 0
        nodes = levels[stratum]
        while depth == 0 or nodes > 1:
            nodes = (nodes + _FAN - 1) >> _FAN_BITS
            tiers[depth] = used
            used += nodes * _FAN
            depth += 1
        for slot in range(used):
            tree[slot] = 0.0
        total, held, highest = 0.0, 0, -1
        asking = asked = stop - 1 if backward else start
        for _ in range(stop - start):
            while asked != reach[unsigned(asking)] - backward:
                rank, weight = np.int64(asked_rank[unsigned(asked)]), asked_weight[unsigned(asked)]
                total += weight
                held += weight > 0
                highest = max(highest, (rank + 1) * (weight > 0) - 1)
                add_to_node(tree, rank & -_FAN, steps, (rank & _FAN - 1) * _FAN, weight)
                for tier in range(1, depth):
                    rank >>= _FAN_BITS
                    row = ((rank & _FAN - 1) + 1) * _FAN
                    add_to_node(tree, tiers[tier] + (rank & -_FAN), steps, row, weight)
                asked += stride
                if depth > 5 and start <= asked + stride * _LOOKAHEAD < stop:
                    coming = asked_rank[unsigned(asked + stride * _LOOKAHEAD)]
                    prefetch(tree, coming)
                    prefetch(tree, tiers[1] + (coming >> _FAN_BITS))
            if depth > 5 and start <= asking + stride * _LOOKAHEAD < stop:
                coming = asking_rank[unsigned(asking + stride * _LOOKAHEAD)]
                prefetch(tree, coming)
                prefetch(tree, tiers[1] + (coming >> _FAN_BITS))
            rank, weight = np.int64(asking_rank[unsigned(asking)]), asking_weight[unsigned(asking)]
            inside = rank & _FAN - 1 > 0
            above = tree[unsigned(rank - inside)] * inside
            tied = tree[unsigned(rank)] - above
            outscored = rank < highest  # else none is higher, whatever the subtraction leaves
            for tier in range(1, depth):
                rank >>= _FAN_BITS
                above += tree[unsigned(tiers[tier] + rank)]
            below = (total - above - tied) * outscored * weight
            above *= weight
            tied *= weight
            all_above += above
            all_below += below
            all_tied += tied
            pairs += held * (weight > 0)
            if row_above.size:
                if asking_place.size and start <= asking + stride * _LOOKAHEAD < stop:
                    coming = asking_place[unsigned(asking + stride * _LOOKAHEAD)]
                    prefetch(row_above, coming)
                    prefetch(row_below, coming)
                    prefetch(row_tied, coming)
                    prefetch(row_partners, coming)
                place = unsigned(asking_place[unsigned(asking)] if asking_place.size else asking)
                row_above[place] += sign * above
                row_below[place] += sign * below
                row_tied[place] += sign * tied
                row_partners[place] += sign * held * (weight > 0)
            asking += stride
    return all_above, all_below, all_tied, pairs
