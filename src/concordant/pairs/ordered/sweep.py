"""One sweep for every ordered outcome.

Rows are walked in outcome order while a tree holds, by score rank, the weight of those passed.
Time weights, strata, entry and competing risks only change what is fed to this sweep.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from concordant.inputs.columns import Flags, Floats, Ints
from concordant.pairs.runtime.compiling import add_to_node, kernel, prefetch, unsigned

_FAN_BITS = 3
_FAN = 1 << _FAN_BITS
"""A node of the tree is one cache line of running totals, which one vector addition updates."""

_STEPS = np.triu(np.ones((_FAN + 1, _FAN))).ravel()
"""Row s is 1 from slot s on."""

_LOOKAHEAD = 16
NO_PLACES = np.empty(0, np.int32)
_NOTHING = np.empty(0)


Weights: TypeAlias = Floats | Flags
"""Flags weigh 0 or 1, in an eighth of the memory."""


class Side(NamedTuple):
    """The rows on one side of some pairs, stratum by stratum."""

    rank: Ints
    weight: Weights
    place: Ints = NO_PLACES
    """Where each row's totals belong, if not at its own position."""


class RowTotals(NamedTuple):
    """For each row, the weight of its pairs by how its score compares, and if it has any."""

    above: Floats = _NOTHING
    below: Floats = _NOTHING
    tied: Floats = _NOTHING
    partners: Ints = NO_PLACES


NO_TOTALS = RowTotals()


def sweep(
    starts: Ints,
    levels: Ints,
    asking: Side,
    asked: Side,
    reach: Ints,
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
    sides: Any = *asking, asked.rank, asked.weight, reach, backward, sign, *totals
    return _sweep(aligned, _STEPS, starts, levels, *sides)


@kernel
def _sweep(
    tree: Floats,
    steps: Floats,
    starts: Ints,
    levels: Ints,
    asking_rank: Ints,
    asking_weight: Weights,
    asking_place: Ints,
    asked_rank: Ints,
    asked_weight: Weights,
    reach: Ints,
    backward: bool,
    sign: int,
    row_above: Floats,
    row_below: Floats,
    row_tied: Floats,
    row_partners: Ints,
) -> tuple[float, float, float, int]:
    """The work of `sweep`, whose `Side` and `RowTotals` arrive field by field.

    When a row asks, `tree` holds by rank the weight of exactly the asked rows within its reach.
    `total` is their weight, `held` their number and `highest` their top rank, counting only rows
    with weight.

    `tree` is tiers of nodes of 8 slots, and tiers[d] is where tier d begins. In tier 0, slot r
    totals the ranks of its node up to and including r. In tier d, slot r >> 3d totals the ranks
    under the earlier slots of its node. So the weight below a rank is one slot from each tier, and
    adding a row adds a row of `steps` to one node in each.
    """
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
