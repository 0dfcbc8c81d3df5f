"""The checks that a table's rows get, the same in memory and on every engine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from concordant.evaluation.grouping import find_groups, stated_levels
from concordant.evaluation.measured import Labels
from concordant.evaluation.options import Variables
from concordant.evaluation.periods import cut_dates
from concordant.inputs.columns import Array, Column
from concordant.inputs.errors import InputError, UndefinedError, listed, quoted
from concordant.inputs.rows import Rows, dropped_counts, missing_rows, usable_rows
from concordant.inputs.scales import as_keys

_AMOUNTS = ("sample_weight", "counts")


@dataclass
class CheckedRows:
    given: dict[str, Column]
    """All the rows, by which a fault is located."""
    rows: Rows
    kept: dict[str, Column]
    group: Array | None
    """A code into `groups` for each kept row, or None without `by`."""
    groups: list[Labels]
    """Also those whose rows were all dropped."""
    dropped: list[int]
    levels: list[list[Any] | None]

    @property
    def size(self) -> int:
        return self.kept["outcome"].values.size


def check_rows(columns: dict[str, Column], variables: Variables) -> CheckedRows:
    columns = _as_stated(columns, variables)
    weights, counts = map(columns.get, _AMOUNTS)
    others = [column for key, column in columns.items() if key not in _AMOUNTS]
    rows = usable_rows(others, weights, counts, variables.nan_policy, may_be_empty=True)
    kept = {
        key: replace(column.take(rows.kept), null=None, index=None)
        for key, column in columns.items()
    }
    for key in variables.score_keys if kept["outcome"].values.size else ():
        as_keys(kept[key].take(slice(1)))  # refuses text now, under the column's own name
    if not variables.by:
        return CheckedRows(columns, rows, kept, None, [()], [rows.dropped], [])
    by = [columns[key] for key in variables.by_keys]
    group, groups = find_groups(by)
    dropped = [0] * len(groups)
    if rows.dropped and (lost := missing_rows(list(columns.values()), "omit")) is not None:
        by_group = np.bincount(group[lost], dropped_counts(counts, lost), len(groups))
        dropped = by_group.astype(np.int64).tolist()
    levels = list(map(stated_levels, by))
    return CheckedRows(columns, rows, kept, rows.select(group), groups, dropped, levels)


def no_rows(given: int) -> UndefinedError:
    why = "each has a missing value, or a weight or count of 0" if given else "the table is empty"
    return UndefinedError(f"There are no rows to rank: {why}.")


def _as_stated(columns: dict[str, Column], variables: Variables) -> dict[str, Column]:
    """With grades in their order, and dates cut into periods."""
    columns = dict(columns)
    keys, names = ["outcome", *variables.score_keys], [variables.outcome, *variables.scores]
    for key, name in zip(keys, names, strict=True):
        if name in variables.grades:
            columns[key] = _graded(columns[key], list(variables.grades[name]))
    if variables.period is not None:
        columns["by[0]"] = cut_dates(columns["by[0]"], variables.period)
    return columns


def _graded(column: Column, grades: list[Any]) -> Column:
    """Grades match by value or else as text, since the command line has only that."""
    missing = column.missing()
    distinct = np.unique(column.values if missing is None else column.values[~missing])
    ranks = {form: rank for rank, grade in enumerate(grades) for form in (str(grade), grade)}
    found = []
    for value, label in zip(distinct, column.labels(distinct).tolist(), strict=True):
        found.append(ranks.get(label, ranks.get(str(label).removesuffix(".0"))))
        if found[-1] is None:
            rows = column.values == value
            raise InputError(
                "`{name}` has {value} at {position}, which is not among its `grades` ({values}).",
                int(np.argmax(rows if missing is None else rows & ~missing)),
                name=column.name,
                value=quoted(label),
                values=listed(grades, 30),
            )
    codes = np.array(found or [0]).take(distinct.searchsorted(column.values), mode="clip")
    return Column(column.name, codes, missing, np.array(grades, object), True, column.index)
