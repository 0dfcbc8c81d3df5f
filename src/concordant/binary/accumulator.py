"""The exact AUC of rows that arrive in batches."""

from dataclasses import replace
from itertools import zip_longest
from typing import Any, Self

import numpy as np

from concordant.binary.roc_analysis import Roc, curve_of
from concordant.binary.sample import check_class_weights, checked_tally, one_class
from concordant.binary.scores import TalliedScores
from concordant.inputs.columns import Array, Column, Data, as_column, flattened
from concordant.inputs.errors import InputError, UndefinedError
from concordant.inputs.labels import LabelReader
from concordant.inputs.options import Direction, NanPolicy, check_choice
from concordant.inputs.rows import optional_column, usable_rows, weight_unit
from concordant.inputs.scales import Scale, as_keys, fits_floats
from concordant.pairs.sorting.ordering import sort_in_place
from concordant.pairs.two_classes.tally import Tally
from concordant.storage import Stored

_SMALL_BUFFER, _LEAST_ROOM = 2**16, 2**20
_ROWS_PER_LEVEL = 12
"""Room grows with the distinct scores, so each row pays for a bounded share of the merging."""


class _Buffer:
    """Rows that wait to be tallied, as columns: class, key and, once a row has one, weight."""

    def __init__(self) -> None:
        self.size = 0
        self._columns: list[Array] = []

    def add(self, batch: list[Array], room: int) -> None:
        start, stop = self.size, self.size + batch[0].size
        capacity = self._columns[0].size if self._columns else 0
        if stop > capacity or len(batch) > len(self._columns):
            capacity = _SMALL_BUFFER if stop <= _SMALL_BUFFER else max(room, stop) + batch[0].size
            held = self.columns()
            self._columns = [np.empty(capacity, part.dtype) for part in max(held, batch, key=len)]
            self._fill(slice(start), held)
        self._fill(slice(start, stop), batch)
        self.size = stop

    def columns(self) -> list[Array]:
        return [column[: self.size] for column in self._columns]

    def _fill(self, rows: slice, parts: list[Array]) -> None:
        for column, part in zip_longest(self._columns, parts, fillvalue=1):
            column[rows] = part  # type: ignore[index]


class Accumulator(Stored):
    """Collects batches for an exact AUC, in memory that follows the number of distinct scores.

    Examples
    --------
    >>> seen = Accumulator()
    >>> seen.update([0, 0], [1, 2])
    >>> seen.update([1, 1], [2, 3])
    >>> seen.result().auc
    0.875
    """

    def __init__(
        self,
        *,
        pos_label: Any = None,
        direction: Direction = "higher",
        nan_policy: NanPolicy = "raise",
    ) -> None:
        check_choice("direction", direction, ("higher", "lower"))
        check_choice("nan_policy", nan_policy, ("raise", "omit"))
        self._labels = LabelReader(pos_label)
        self._direction, self._nan_policy = direction, nan_policy
        self._scale: Scale | None = None
        self._tally: Tally | None = None
        self._waiting, self._room, self._dropped = _Buffer(), _LEAST_ROOM, 0
        self._heaviest, self._unit = 0.0, 1.0

    def update(self, y_true: Data, y_score: Data, sample_weight: Data | None = None) -> None:
        """Add a batch, which may hold one class. A bad batch is refused and changes nothing.

        Arrays of one shape, such as pixel masks, count cell by cell. Rows without a
        `sample_weight` weigh 1.
        """
        y_true, y_score, sample_weight = flattened(y_true, y_score, sample_weight)
        labels, scores = as_column("y_true", y_true), as_column("y_score", y_score)
        weights = optional_column("sample_weight", sample_weight)
        rows = usable_rows([labels, scores], weights, None, self._nan_policy, may_be_empty=True)
        is_case, reader = self._labels.read(labels)
        scores = scores.take(rows.kept)
        if scores.values.size:
            keys, scale = as_keys(scores, reverse_order=self._direction == "lower")
            keys = self._adopt_scale(keys, scale)
            batch, heaviest = [rows.select(is_case), keys], 1.0
            if rows.weight is not None:
                batch.append(rows.weight * rows.unit)
                heaviest = batch[-1].max()
            self._waiting.add(batch, self._room)
            self._heaviest = max(self._heaviest, heaviest)
        self._labels = reader
        self._dropped += rows.dropped
        if self._waiting.size > self._room:
            self._make_room()

    def merge(self, other: "Accumulator") -> Self:
        """Add all of another accumulator's rows to this one, and return this one."""
        if not isinstance(other, Accumulator):
            raise InputError(f"Only an Accumulator can be merged, not a {type(other).__name__}.")
        if (self._labels.pos_label, self._direction) != (other._labels.pos_label, other._direction):
            raise InputError("Accumulators with different `pos_label` or `direction` cannot merge.")
        reader = self._labels.including("y_true", other._labels.seen)
        other._flush()
        if other._tally is not None and other._scale is not None:
            tally = replace(other._tally, keys=self._adopt_scale(other._tally.keys, other._scale))
            self._heaviest = max(self._heaviest, other._heaviest)
            self._add(tally, other._unit)
        self._labels = reader
        self._dropped += other._dropped
        return self

    def result(self) -> Roc:
        """The curve so far. More batches may follow."""
        self._flush()
        if self._tally is None or self._scale is None:
            raise UndefinedError("The accumulator is empty: it has no rows yet.")
        if not all(self._tally.rows):
            raise one_class(self._tally.rows[1] > 0)
        if self._tally.squares is not None:
            check_class_weights(*self._tally.weight.sum(axis=0))
        scores, facts = (
            TalliedScores(self._tally, self._unit),
            ("sampling weights",) * (self._tally.squares is not None),
        )
        return curve_of(
            scores, self._scale, sum(scores.rows), self._dropped, self._labels.pos_label, facts
        )

    def _fields(self) -> dict[str, Any]:
        self._flush()
        return {name: value for name, value in vars(self).items() if name != "_waiting"}

    def _restore(self, fields: dict[str, Any]) -> None:
        super()._restore(fields | {"_waiting": _Buffer()})

    def _adopt_scale(self, keys: Array, scale: Scale) -> Array:
        """New keys on the scale of those held, widening both if that loses nothing."""
        held = self._scale
        if scale.categories is not None:
            raise InputError("`y_score` must be plain numbers or times of at most 64 bits here.")
        if held is None or held.dtype == scale.dtype:
            self._scale = scale
            return keys
        wide, reverse = Scale(np.dtype(np.float64), None, scale.reversed), scale.reversed

        def widened(keys: Array, scale: Scale) -> Array:
            values = scale.values(keys)
            if not fits_floats(values):
                raise InputError(
                    f"`y_score` has dtype {scale.dtype} in some batches but not in others, and no "
                    "one dtype holds them all exactly. Give every batch the same dtype."
                )
            return as_keys(Column("y_score", values.astype(np.float64)), reverse_order=reverse)[0]

        keys = widened(keys, scale)
        if held != wide:
            self._flush()
            assert self._tally is not None
            self._tally = replace(self._tally, keys=widened(self._tally.keys, held))
            self._scale = wide
        return keys

    def _make_room(self) -> None:
        if self._tally is None:  # rows that are mostly distinct take less space than their tally
            keys = self._waiting.columns()[1].copy()
            sort_in_place(keys)
            self._room = _ROWS_PER_LEVEL * (1 + int(np.count_nonzero(keys[1:] != keys[:-1])))
            if self._room >= 3 * keys.size:
                return
        self._flush()

    def _flush(self) -> None:
        if not self._waiting.size:
            return
        is_case, keys, *given = self._waiting.columns()
        unit = weight_unit(self._heaviest) if given else 1.0
        self._add(checked_tally(is_case, keys, given[0] / unit if given else None, None), unit)
        self._waiting = _Buffer()

    def _add(self, tally: Tally, unit: float) -> None:
        common = weight_unit(self._heaviest)
        tally = tally.scaled(unit / common)
        if self._tally is not None:
            tally = self._tally.scaled(self._unit / common).merged(tally)
        self._tally, self._unit = tally, common
        self._room = max(_LEAST_ROOM, _ROWS_PER_LEVEL * tally.keys.size)
