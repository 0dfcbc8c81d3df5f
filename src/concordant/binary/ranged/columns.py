"""The columns that an engine holds for a binary outcome, beside each score's keys."""

import numpy as np

from concordant.engines.stores import GROUP, Part, Store
from concordant.inputs.columns import Array, Column
from concordant.pairs.sorting.groups import Groups, group_codes, is_nested, joint_groups

CASE, WEIGHT, COUNTS = "case", "weight", "counts"
UNIT, UNIT_TAIL = "unit", "unit tail"
"""Two integers that together name a row's cluster, or the group that its pairs stay within."""


def present(store: Store, *names: str, grouped: bool) -> list[str]:
    return [name for name in names if name in store.schema] + [GROUP] * grouped


def amounts(rows: Part, weight_unit: float) -> tuple[Array | None, Array | None]:
    """The weights, rescaled so that their powers cannot overflow, and the counts."""
    weight = rows.get(WEIGHT)
    return weight if weight is None or weight_unit == 1 else weight / weight_unit, rows.get(COUNTS)


def groups_of(rows: Part) -> Groups:
    """Rows without groups are all in group 0."""
    if GROUP in rows:
        return group_codes(Column(GROUP, rows[GROUP]))
    return Groups(np.zeros(rows[CASE].size, np.int32), np.zeros(1, np.int64))


def units_of(rows: Part) -> tuple[Array, Array]:
    """Each row's code, and for each code its [group, unit, tail]. A unit is cut at its groups."""
    names = [GROUP] * (GROUP in rows) + [UNIT]
    code, labels = joint_groups([Column(name, rows[name]) for name in names])
    tails = np.zeros(labels[0].size, np.int64)
    if UNIT_TAIL in rows and rows[UNIT_TAIL].any():
        if is_nested(code, rows[UNIT_TAIL]):
            tails[code] = rows[UNIT_TAIL]
        else:
            code, labels = joint_groups([Column(name, rows[name]) for name in (*names, UNIT_TAIL)])
            tails = labels.pop()
    return code, np.array(
        [labels[0] if GROUP in rows else 0 * tails, labels[-1], tails], np.int64
    ).T
