"""The groups of `by`: which rows each has, the order they come in, and how they are written."""

import re
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np

from concordant import limits
from concordant.evaluation.measured import Labels, Results
from concordant.evaluation.periods import period_starts
from concordant.inputs.columns import Array, Column
from concordant.inputs.errors import InputError
from concordant.inputs.options import check_limit
from concordant.inputs.rows import missing_rows
from concordant.inputs.spelling import readable
from concordant.pairs.sorting.groups import joint_groups

_WHOLE_NUMBER = re.compile(r"0|-?[1-9]\d{0,17}")


def find_groups(by: list[Column]) -> tuple[Array, list[Labels]]:
    """Each row's code, and each code's labels. Rows that lack a label make the last group."""
    missing = missing_rows(by, "omit")
    present = None if missing is None else ~missing
    group, groups = np.empty(by[0].values.size, np.int32), []
    if group.size and (present is None or present.any()):
        code, labels = joint_groups([replace(column.take(present), null=None) for column in by])
        check_group_count(labels[0].size)
        group[slice(None) if present is None else present] = code
        groups = list(zip(*map(_as_objects, labels), strict=True))
    if present is not None:
        group[~present] = len(groups)
        groups.append((None,) * len(by))
    return group, groups


def check_group_count(groups: int) -> None:
    check_limit("groups or more in `by`", groups, limits.TABLE_GROUPS, "`within` gives their mean.")


def stated_levels(column: Column) -> list[Any] | None:
    return list(column.categories) if column.ordered and column.categories is not None else None


def _as_objects(labels: Array) -> list[Any]:
    if labels.dtype.kind == "M":
        return list(np.datetime_as_string(labels, "auto").tolist())
    return list(labels if labels.dtype.kind == "m" else labels.tolist())


def arrange(results: Results, from_text: bool, cut: bool) -> int | None:
    """Sort the groups and give them plain labels. Returns the first column of periods, if any.

    Whole numbers `from_text` become integers, but for the years that dates were `cut` into.
    """
    columns = zip(*(result.labels for result in results.groups), strict=True)
    ranks, written, period = [], [], 0 if cut else None
    for number, (column, levels) in enumerate(zip(columns, results.levels, strict=True)):
        labels = [label for label in dict.fromkeys(column) if label is not None]
        if len({isinstance(label, str) for label in labels}) > 1:
            raise InputError(f"`by[{number}]` has different types in different files.")
        typed = from_text and not (cut and number == 0)
        whole = typed and all(_WHOLE_NUMBER.fullmatch(str(label)) for label in labels)
        plain = {label: int(label) if whole else _plain(label) for label in labels}
        starts = None if whole else period_starts(labels)
        if starts and period is None:
            period = number
        stated = {level: position for position, level in enumerate(levels or ())}
        order = stated if stated.keys() >= plain.keys() else starts or (plain if whole else None)
        ascending = sorted(labels, key=order.get if order else None)  # type: ignore[arg-type]
        ranks.append({label: rank for rank, label in enumerate([*ascending, None])})
        written.append(plain | {None: None})
    results.groups.sort(key=lambda result: tuple(map(dict.get, ranks, result.labels)))
    for result in results.groups:
        result.labels = tuple(map(dict.get, written, result.labels))
    return period


def _plain(label: Any) -> Any:
    kept = isinstance(label, str | bytes | Number) and not isinstance(label, np.timedelta64)
    return label if kept else readable(label)
