"""The pairs within each of many groups."""

import numpy as np

from concordant.inputs.columns import Array
from concordant.pairs.ordered.risk_sets import split_by_stratum
from concordant.pairs.runtime.compiling import kernel, unsigned
from concordant.pairs.sorting.ordering import order_rows
from concordant.pairs.two_classes.classes import count_group_pairs


def count_within(
    group: Array, groups: int, is_case: Array, keys: Array, mass: Array | None
) -> tuple[Array, Array]:
    """Each group's AUC times its pairs, and the weight of its controls and of its cases."""
    if mass is None:
        return count_group_pairs(group, groups, is_case, keys)
    starts = np.concatenate(([0], np.cumsum(np.bincount(group, minlength=groups))))
    rows, first = split_by_stratum(*order_rows(keys), group, starts)
    credit, weight = np.empty(groups), np.empty((groups, 2))
    _count_weighted(starts, first, is_case.take(rows), mass.take(rows), credit, weight)
    return credit, weight


@kernel
def _count_weighted(
    starts: Array, first: Array, is_case: Array, mass: Array, credit: Array, weight: Array
) -> None:
    """Rows come by group and then by score, and `first` marks each new score.

    At each row, `tied` holds the weight seen at this score and `controls` that of all seen.
    """
    for group in range(credit.size):
        won = controls = cases = tied_controls = tied_cases = 0.0
        for place in range(starts[group], starts[group + 1]):
            same = 1.0 - first[unsigned(place)]
            case = mass[unsigned(place)] * is_case[unsigned(place)]
            control = mass[unsigned(place)] - case
            tied_controls, tied_cases = tied_controls * same, tied_cases * same
            won += case * (controls - tied_controls / 2) + control * tied_cases / 2
            controls, cases = controls + control, cases + case
            tied_controls, tied_cases = tied_controls + control, tied_cases + case
        credit[group], weight[group, 0], weight[group, 1] = won, controls, cases
