"""Checked rows as plain numbers for an engine, and what must be remembered across batches."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from concordant.binary.ranged.columns import CASE, COUNTS, UNIT, UNIT_TAIL, WEIGHT
from concordant.engines.stores import GROUP, Part, Schema
from concordant.evaluation.checking import CheckedRows, check_rows, no_rows
from concordant.evaluation.grouping import check_group_count
from concordant.evaluation.identifiers import identifier_column, identify
from concordant.evaluation.measured import Labels
from concordant.evaluation.options import Variables
from concordant.inputs.columns import Array, Column
from concordant.inputs.errors import InputError
from concordant.inputs.labels import LabelReader
from concordant.inputs.rows import check_total_count, weight_unit
from concordant.inputs.scales import Scale, as_keys, fits_floats
from concordant.pairs.sorting.groups import group_codes
from concordant.reading.batches import Batch
from concordant.reading.labels import resolve_label

_UNIT_KEYS = ("cluster", "within")


class RowEncoder:
    """For a binary outcome. Equal values get equal numbers, whichever batch they are in."""

    def __init__(self, variables: Variables, pos_label: Any) -> None:
        self.variables, self.pos_label = variables, pos_label
        self.reader = LabelReader(pos_label)
        self.groups: dict[Labels, int] = {}
        self.levels: list[list[Any] | None] = []
        self.dropped: Counter[int] = Counter()
        self.schema: Schema = {}
        self.scales: dict[str, Scale] = {}
        self.given = self.rows = 0
        self.heaviest = self.counted = 0.0
        self._units_are_text: bool | None = None

    @property
    def weight_unit(self) -> float:
        return weight_unit(self.heaviest)

    def mark_cases(self, checked: CheckedRows) -> Array:
        labels = checked.given["outcome"]
        if not self.reader.seen:
            self.reader = LabelReader(resolve_label(self.pos_label, labels))
        is_case, self.reader = self.reader.read(labels)
        return checked.rows.select(is_case)

    def encode_batch(self, batch: Batch) -> Part:
        columns = {
            key: identifier_column(batch, key) if key in _UNIT_KEYS else batch.column(key)
            for key in batch.table.column_names
        }
        return self.encode(check_rows(columns, self.variables), alone=False)

    def encode(self, checked: CheckedRows, *, alone: bool) -> Part:
        """Rows that come `alone` need no numbers that other batches could share."""
        rows, part = checked.rows, {CASE: self.mark_cases(checked)}
        codes = [self._code(labels) for labels in checked.groups]
        check_group_count(len(self.groups))
        self.given, self.rows = self.given + rows.given, self.rows + checked.size
        if rows.dropped:
            self.dropped.update(dict(zip(codes, checked.dropped, strict=True)))
        if not checked.size:
            return part
        self.levels = self.levels or checked.levels
        if checked.group is not None:
            part[GROUP] = np.array(codes, np.int64).take(checked.group)
        if rows.weight is not None:
            part[WEIGHT] = rows.weight if rows.unit == 1 else rows.weight * rows.unit
            self.heaviest = max(self.heaviest, part[WEIGHT].max())
        if rows.counts is not None:
            part[COUNTS] = rows.counts
            self._count(rows.counts.sum())
        for units in filter(None, map(checked.kept.get, _UNIT_KEYS)):
            unsorted = replace(units, ordered=True)  # any order will do
            part |= {UNIT: group_codes(unsorted).code} if alone else self._identify(units)
        for key, name in zip(self.variables.score_keys, self.variables.scores, strict=True):
            column = checked.kept[key]
            part[key], scale = as_keys(
                column if alone else self._shareable(column),
                reverse_order=name in self.variables.lower,
            )
            narrow = column.values.dtype.kind in "biuf" and column.values.dtype != np.uint64
            self._widen(key, replace(scale, dtype=column.values.dtype) if narrow else scale)
        self.schema = {name: values.dtype for name, values in part.items()}
        return part

    def absorb(self, other: "RowEncoder") -> None:
        """Add what another worker saw of other rows."""
        reader = self.reader if self.reader.seen else LabelReader(other.reader.pos_label)
        self.reader = reader.including("outcome", other.reader.seen)
        for labels, code in other.groups.items():
            self.dropped[self._code(labels)] += other.dropped[code]
        check_group_count(len(self.groups))
        self.schema, self.levels = self.schema or other.schema, self.levels or other.levels
        for key, scale in other.scales.items():
            self._widen(key, scale)
        self.given, self.rows = self.given + other.given, self.rows + other.rows
        self.heaviest = max(self.heaviest, other.heaviest)
        self._count(other.counted)

    def dropped_in(self, labels: Labels) -> int:
        return self.dropped[self.groups[labels]] if labels else self.dropped.total()

    def check_not_empty(self) -> None:
        if not self.rows:
            raise no_rows(self.given)

    def _code(self, labels: Labels) -> int:
        return self.groups.setdefault(labels, len(self.groups))

    def _count(self, rows: float) -> None:
        self.counted += rows
        check_total_count(self.counted)

    def _widen(self, key: str, scale: Scale) -> None:
        """Keys are 64 bits wide, but a threshold is read in the narrowest type of all batches."""
        held = self.scales.setdefault(key, scale)
        if held.dtype != scale.dtype and held.categories is None:
            self.scales[key] = replace(held, dtype=np.promote_types(held.dtype, scale.dtype))

    def _identify(self, units: Column) -> Part:
        is_text = units.categories is not None
        if self._units_are_text not in (None, is_text):
            raise InputError(f"`{units.name}` has different types in different files.")
        self._units_are_text = is_text
        return dict(zip((UNIT, UNIT_TAIL), identify(units), strict=True))

    def _shareable(self, column: Column) -> Column:
        """The scores in the dtype that earlier batches had."""
        values, held = column.values, self.schema.get(column.name)
        before = self.scales[column.name].categories if held is not None else column.categories
        if column.categories is not None or before is not None:
            if column.categories is None or before is None or [*before] != [*column.categories]:
                raise InputError(
                    f"`{column.name}` holds very long decimals, or categories that differ from "
                    "batch to batch. Cast it to integers or floats, or state its `grades`."
                )
            return column
        if values.dtype.kind in "mM":
            return replace(column, values=_in_nanoseconds(column))
        if values.dtype.kind in "iu" and values.itemsize == 8 and (held is None or held == "i8"):
            exact = values.dtype.kind == "i" or values.max() < 2**63
            values = values.astype(np.int64, copy=False)
        elif held == np.int64:
            exact = bool((np.abs(values) < 2.0**63).all() and (values == np.floor(values)).all())
            values = values.astype(np.int64) if exact else values
        else:
            exact, values = fits_floats(values), values.astype(np.float64, copy=False)
        if not exact:
            raise _inexact(column)
        return replace(column, values=values)


def _in_nanoseconds(column: Column) -> Array:
    """Files may differ in unit."""
    values = column.values.astype(column.values.dtype.kind + "8[ns]")
    if not np.array_equal(values.astype(column.values.dtype), column.values):
        raise _inexact(column)
    return values


def _inexact(column: Column) -> InputError:
    return InputError(
        f"`{column.name}` has values that no one 64-bit type holds exactly. Give it one type."
    )
