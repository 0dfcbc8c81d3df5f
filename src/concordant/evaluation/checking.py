"""The checks that a table's rows get, the same in memory and on every engine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from concordant import limits
from concordant.evaluation.options import Request
from concordant.inputs.columns import Array, Column
from concordant.inputs.labels import LabelReader
from concordant.inputs.options import check_limit
from concordant.inputs.rows import Rows, dropped_counts, missing_rows, usable_rows
from concordant.pairs.sorting.groups import joint_groups
from concordant.reading.cells import label_value


@dataclass
class CheckedRows:
    rows: Rows
    is_case: Array | None
    """For the kept rows, as is `group`."""
    group: Array | None
    groups: list[tuple[Any, ...]]
    """Ascending, also those whose rows were all dropped. Rows without a group come last."""
    dropped: list[int]
    reader: LabelReader


def check_rows(
    columns: dict[str, Column], request: Request, reader: LabelReader | None = None
) -> CheckedRows:
    amounts = columns.get("sample_weight"), columns.get("counts")
    variables = [
        column for key, column in columns.items() if key not in ("sample_weight", "counts")
    ]
    rows = usable_rows(variables, *amounts, request.nan_policy, may_be_empty=True)
    is_case, reader = None, reader or LabelReader(request.pos_label)
    if not request.survival:
        labels = columns["outcome"]
        if isinstance(reader.pos_label, str) and labels.categories is None and not reader.seen:
            typed = label_value(reader.pos_label.strip())  # as from the command line
            reader = reader if labels.null is not None and labels.null.all() else LabelReader(typed)
        is_case, reader = reader.read(labels)
        is_case = rows.select(is_case)
    if not request.by:
        return CheckedRows(rows, is_case, None, [()], [rows.dropped], reader)
    group, groups = _groups([columns[key] for key in request.by_keys])
    dropped = [0] * len(groups)
    if (lost := missing_rows(list(columns.values()), "omit") if rows.dropped else None) is not None:
        by_group = np.bincount(group[lost], dropped_counts(amounts[1], lost), len(groups))
        dropped = by_group.astype(np.int64).tolist()
    return CheckedRows(rows, is_case, rows.select(group), groups, dropped, reader)


def check_group_count(groups: int) -> None:
    check_limit(
        "groups or more in `by`", groups, limits.TABLE_GROUPS, "Use `grouped_auc` for their mean."
    )


def _groups(by: list[Column]) -> tuple[Array, list[tuple[Any, ...]]]:
    missing = missing_rows(by, "omit")
    present = None if missing is None else ~missing
    group, groups = np.empty(by[0].values.size, np.int32), []
    if group.size and (present is None or present.any()):
        code, labels = joint_groups([replace(column.take(present), null=None) for column in by])
        check_group_count(labels[0].size)
        group[slice(None) if present is None else present] = code
        groups = list(zip(*map(_plain_labels, labels), strict=True))
    if present is not None:
        group[~present] = len(groups)
        groups.append((None,) * len(by))
    return group, groups


def _plain_labels(labels: Array) -> list[Any]:
    if labels.dtype.kind == "M":
        return list(np.datetime_as_string(labels, "auto").tolist())
    return [str(label) for label in labels] if labels.dtype.kind == "m" else list(labels.tolist())
