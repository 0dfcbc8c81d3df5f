"""Group labels as consecutive codes, and the pairs between groups."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from concordant import limits
from concordant.inputs.columns import Array, Column, Flags, Floats, Ints
from concordant.inputs.scales import as_keys
from concordant.pairs.runtime.compiling import kernel, unsigned
from concordant.pairs.runtime.threads import map_slices
from concordant.pairs.sorting.gathering import gathered
from concordant.pairs.sorting.ordering import Order, order_rows, ranks_from


class Groups(NamedTuple):
    """Each row's code, and the label of each code in ascending order. Every code occurs."""

    code: Ints
    labels: Array


def group_codes(column: Column) -> Groups:
    values = column.values
    if column.categories is not None:
        code, used = _dense_codes(values, 0, len(column.categories))
        labels = column.categories[used]
        if column.ordered:
            return Groups(code, labels)
        ascending = np.array(sorted(range(labels.size), key=labels.tolist().__getitem__))
        return Groups(np.argsort(ascending).astype(np.int32)[code], labels[ascending])
    if values.dtype.kind in "biu" and values.dtype != np.uint64:
        ends = map_slices(lambda part: (values[part].min(), values[part].max()), values.size)
        low, high = int(np.min(ends)), int(np.max(ends))
        if high - low <= min(2 * values.size, limits.RANKED_ROWS):
            code, used = _dense_codes(values, low, high - low + 1)
            return Groups(code, (used + low).astype(values.dtype))
    order = order_rows(as_keys(column)[0])
    return Groups(ranks_from(order).rank, column.written(order.distinct(values)))


def joint_groups(columns: Sequence[Column]) -> tuple[Array, list[Array]]:
    """Codes for the combinations that occur, and each column's label for each code."""
    code, first = group_codes(columns[0])
    labels = [first]
    for column in columns[1:]:
        inner = group_codes(column)
        combined = code.astype(np.int64) * inner.labels.size + inner.code
        code, pairs = group_codes(Column("", combined))
        outer, last = np.divmod(pairs, inner.labels.size)
        labels = [*(part[outer] for part in labels), inner.labels[last]]
    return code, labels


def is_nested(inner: Ints, outer: Ints) -> bool:
    """Whether rows that share an `inner` code always share their `outer` one."""
    outer_of = np.empty(inner.max() + 1, outer.dtype)
    outer_of[inner] = outer
    return bool(np.array_equal(outer_of[inner], outer))


def _dense_codes(values: Array, low: int, span: int) -> tuple[Array, Array]:
    """Codes for integers from `low` on, and the offsets from it that occur."""
    offsets, occurs = np.empty(values.size, np.int32), np.zeros(span, np.bool_)
    map_slices(lambda part: _mark_offsets(values[part], low, offsets[part], occurs), values.size)
    used = np.flatnonzero(occurs)
    if used.size == span:
        return offsets, used
    return gathered(np.cumsum(occurs, dtype=np.int32) - 1, offsets), used


@kernel
def _mark_offsets(values: Array, low: int, offsets: Ints, occurs: Flags) -> None:
    """Write each value's offset from `low`, and set occurs[offset]."""
    for row in range(values.size):
        offsets[row] = offset = values[row] - low
        if not occurs[unsigned(offset)]:  # threads that only read do not contend for the line
            occurs[unsigned(offset)] = True


def count_between_groups(order: Order, groups: Groups, is_case: Flags) -> Array:
    """Pairs won, ties as half, by the case's and the control's group. Cases end each tie."""
    credit = np.zeros((groups.labels.size, groups.labels.size))
    _count_between(groups.code[order.rows], is_case[order.rows], order.first, credit)
    return credit


@kernel
def _count_between(group: Ints, is_case: Flags, first: Flags, credit: Floats) -> None:
    """Add to credit[case's group, control's group]. Rows ascend by score, and cases end each tie.

    beaten[g] is the credit that a case at this score earns against group g: 1 for each control at a
    lower score, and a half for each at this one.
    """
    beaten = np.zeros(len(credit))
    tied_from = 0
    for place in range(group.size):
        if first[place]:
            for earlier in range(tied_from, place):
                beaten[unsigned(group[earlier])] += 0.5 * (1 - is_case[earlier])
            tied_from = place
        if is_case[place]:
            row = credit[unsigned(group[place])]
            for rival in range(beaten.size):
                row[rival] += beaten[rival]
        else:
            beaten[unsigned(group[place])] += 0.5
