"""Batches as plain numeric rows for an engine, and what must be remembered across batches."""

from collections import Counter
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from concordant.evaluation.checking import CheckedRows, check_group_count, check_rows
from concordant.evaluation.options import Request
from concordant.inputs.columns import Array, Column
from concordant.inputs.errors import InputError, UndefinedError
from concordant.inputs.labels import LabelReader
from concordant.inputs.rows import check_total_count, weight_unit
from concordant.inputs.scales import as_keys, fits_floats

Part: TypeAlias = dict[str, Array]
"""Rows as "case", "group", "weight" and "counts", and each score's keys under its role."""


class Intake:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.reader = LabelReader(request.pos_label)
        self.labels: dict[int, tuple[Any, ...]] = {}
        self.dropped: Counter[int] = Counter()
        self.columns: dict[str, np.dtype[Any]] = {}
        self.given = self.rows = 0
        self.heaviest = self.counted = 0.0
        self._codes: dict[tuple[Any, ...], int] = {}

    @property
    def unit(self) -> float:
        return weight_unit(self.heaviest)

    def take(self, columns: dict[str, Column]) -> Part:
        """Check one batch of a stream. Its keys will be comparable with those of the others."""
        checked = check_rows(columns, self.request, self.reader)
        scores = {key: columns[key].take(checked.rows.kept) for key in self.request.score_keys}
        return self.take_checked(
            checked, {key: self._shareable(column) for key, column in scores.items()}
        )

    def take_checked(self, checked: CheckedRows, scores: dict[str, Column]) -> Part:
        request, rows = self.request, checked.rows
        assert checked.is_case is not None
        self.reader, part = checked.reader, {"case": checked.is_case}
        codes = [self.code(group) for group in checked.groups]
        check_group_count(len(self.labels))
        if rows.dropped:
            self.dropped.update(dict(zip(codes, checked.dropped, strict=True)))
        if checked.group is not None:
            part["group"] = np.array(codes, np.int64).take(checked.group)
        if rows.weight is not None:
            part["weight"] = rows.weight if rows.unit == 1 else rows.weight * rows.unit
            self.heaviest = max(self.heaviest, part["weight"].max(initial=0))
        if rows.counts is not None:
            part["counts"] = rows.counts
            self.counted += rows.counts.sum()
            check_total_count(self.counted)
        for key, name in zip(request.score_keys, request.scores, strict=True):
            part[key] = as_keys(scores[key], reverse_order=name in request.lower)[0]
        self.given, self.rows = self.given + rows.given, self.rows + part["case"].size
        if part["case"].size:
            self.columns = {name: values.dtype for name, values in part.items()}
        return part

    def code(self, group: tuple[Any, ...]) -> int:
        code = self._codes.setdefault(group, len(self._codes))
        self.labels[code] = group
        return code

    def absorb(self, other: "Intake") -> None:
        """Add what another worker saw of other rows."""
        reader = self.reader if self.reader.seen else LabelReader(other.reader.pos_label)
        self.reader = reader.including("outcome", other.reader.seen)
        for code, group in other.labels.items():
            self.dropped[self.code(group)] += other.dropped[code]
        check_group_count(len(self.labels))
        self.columns = self.columns or other.columns
        self.given, self.rows = self.given + other.given, self.rows + other.rows
        self.heaviest = max(self.heaviest, other.heaviest)
        self.counted += other.counted
        check_total_count(self.counted)

    def check_not_empty(self) -> None:
        if not self.rows:
            raise no_rows(self.given)

    def _shareable(self, column: Column) -> Column:
        """The scores in the dtype that earlier batches had."""
        as_keys(column.take(slice(1)))
        values, held = column.values, self.columns.get(column.name)
        if column.categories is not None and values.size:
            raise InputError(
                f"`{column.name}` holds categories or very long decimals, which cannot be ranked "
                "in batches. Cast it to integers or floats."
            )
        if values.dtype.kind in "mM":  # files may differ in unit
            values = values.astype(values.dtype.kind + "8[ns]")
            exact = np.array_equal(values.astype(column.values.dtype), column.values)
        elif (
            values.dtype.kind in "iu"
            and values.itemsize == 8
            and (held is None or held == np.int64)
        ):
            exact = values.dtype.kind == "i" or values.max(initial=0) < 2**63
            values = values.astype(np.int64, copy=False)
        elif held == np.int64:
            exact = bool((np.abs(values) < 2.0**63).all() and (values == np.floor(values)).all())
            values = values.astype(np.int64) if exact else values
        else:
            exact, values = fits_floats(values), values.astype(np.float64, copy=False)
        if not exact:
            raise InputError(
                f"`{column.name}` has values that no one 64-bit type holds exactly. "
                "Give it one type."
            )
        return Column(column.name, values)


def no_rows(given: int) -> UndefinedError:
    why = "each has a missing value, or a weight or count of 0" if given else "the table is empty"
    return UndefinedError(f"There are no rows to rank: {why}.")


def to_arrow(part: Part) -> Any:
    return pa.record_batch({name: pa.array(values) for name, values in part.items()})


def from_arrow(table: Any) -> Part:
    return {name: np.asarray(table[name]) for name in table.column_names}
