"""The exact law of Mann-Whitney's U over all relabellings of tied scores."""

import math

import numpy as np

from concordant.inputs.columns import Floats, Ints
from concordant.pairs.runtime.compiling import kernel, unsigned

_SETUP = 60
"""What starting on a row of the table costs, in additions."""


def exact_cost(ties: Floats, drawn: int, top: int) -> tuple[float, float]:
    """Upper bounds on the additions and the table cells that `lower_tail` needs."""
    if ties.size * (drawn + 1.0) > 1e8:  # spare a large input the passes below
        return 2.0 * ties.size * (drawn + 1) * (top + _SETUP), (drawn + 1.0) * (top + 1)
    seen = np.cumsum(ties)
    total = seen[-1]
    counts = np.minimum(np.minimum(seen, total - seen + ties), drawn) + 1
    widths = np.minimum(top, 2 * np.minimum(seen * seen / 4, drawn * seen)) + 1
    steps = (np.minimum(ties, drawn) + 1) * (counts * (widths / _grain(ties) + _SETUP) + 10 * drawn)
    return float(steps.sum()), (drawn + 1.0) * (top // _grain(ties) + 1)


def lower_tail(ties: Floats, drawn: int, top: int) -> tuple[float, float]:
    """P(2U <= top) and P(2U = top), when `drawn` rows are cases and scores tie in these groups."""
    grain, total = _grain(ties), int(ties.sum())
    chance = drawn / total
    table = np.zeros((drawn + 1, top // grain + 1))
    _relabel(ties.astype(np.int64), chance, grain, table)
    law = table[drawn] / _binomial(total, drawn, chance)
    return float(law.sum()), float(law[-1])


def _grain(ties: Floats) -> int:
    """U is whole unless a tie group of even size can be split oddly."""
    return 2 if (ties % 2).all() else 1


@kernel
def _binomial(size: int, hits: int, chance: float) -> float:
    """The chance of exactly `hits` among `size` tosses."""
    # A product, because differences of log-gammas lose digits for very large groups.
    logarithm = hits * math.log(chance) + (size - hits) * math.log1p(-chance)
    for step in range(min(hits, size - hits)):
        logarithm += math.log((size - step) / (step + 1))
    return math.exp(logarithm)


@kernel
def _relabel(ties: Ints, chance: float, grain: int, table: Floats) -> None:
    """table[k, u]: the chance of k cases and 2U = u * grain, if each row is a case by coin toss.

    Fixing k then gives the permutation law, and no entry can overflow as counts would. Ties are
    taken from the lowest score up, and the table covers the `seen` rows so far. It is updated in
    place from the most cases down, so each line is read before it changes. A line that can no
    longer reach `drawn` cases is left stale, and chances beyond the table's width are dropped.
    """
    drawn, width = table.shape[0] - 1, table.shape[1]
    table[0, 0] = 1.0
    seen, left = 0, ties.sum()
    odds = np.empty(drawn + 1)
    for size in ties:
        left -= size
        for hits in range(min(size, drawn) + 1):
            odds[hits] = _binomial(size, hits, chance)
        for cases in range(min(drawn, seen + size), max(0, drawn - left) - 1, -1):
            for hits in range(min(size, cases) + 1):
                before = cases - hits
                controls = seen - before
                if controls < 0:
                    continue
                shift = hits * (2 * controls + size - hits) // grain
                filled = min(width - shift, 2 * before * controls // grain + 1)
                source, target = table[before], table[cases, min(shift, width) :]
                factor = odds[hits]
                if hits:
                    for cell in range(filled):
                        target[unsigned(cell)] += factor * source[unsigned(cell)]
                else:
                    for cell in range(filled):
                        target[unsigned(cell)] *= factor
        seen += size
