"""Rows on Spark. Its workers run the same checks and summaries on Arrow batches."""

import math
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from concordant.binary.ranges import Piece, Result
from concordant.evaluation.encoding import Intake, Part, from_arrow, to_arrow
from concordant.evaluation.options import Request
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError
from concordant.pairs.sorting.ordering import order_by_group
from concordant.pairs.two_classes.segments import Cuts
from concordant.reading.batches import Batch
from concordant.reading.headers import column_positions

RANGE_ROWS = 2**20
_RANGE_BYTES = 2**28
_LEAST_RANGES = 8
_SAMPLE_PER_RANGE = 50
_CHUNK_BYTES = 2**22
_SQL_TYPES = {"b": "boolean", "f": "double", "i": "long"}


def chosen_columns(frame: Any, request: Request) -> Any:
    """A column for each role. They are renamed by position, so no name is ever parsed."""
    positions = column_positions(frame.columns, [role.column for role in request.roles.values()])
    renamed = frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))
    return renamed.select(*(f"c{at}" for at in positions)).toDF(*map(_sql_name, request.roles))


@contextmanager
def spark_store(frame: Any, request: Request) -> Iterator[tuple["SparkRows", Intake]]:
    # Cutting the lineage pins the rows: a lost copy then fails the job instead of being re-read.
    with _own_python(frame.sparkSession):
        pinned = chosen_columns(frame, request).localCheckpoint(eager=False)
        intake = Intake(request)
        for seen in _collect(pinned, partial(_survey, request)):
            if isinstance(seen, InputError):
                raise seen.reworded({}, lambda _: "some row")
            intake.absorb(seen)
        intake.check_not_empty()
        yield (
            SparkRows(pinned, intake.columns, intake.rows, partial(_checked_parts, intake)),
            intake,
        )


def spark_batch(frame: Any, request: Request, fits: Callable[[int], bool]) -> Batch | None:
    """The needed columns on the driver, or None if they would not fit."""
    pinned = chosen_columns(frame, request).localCheckpoint(eager=False)
    return (
        Batch(pinned.toArrow().rename_columns(list(request.roles)))
        if fits(pinned.count())
        else None
    )


@contextmanager
def _own_python(session: Any) -> Iterator[None]:
    """A local session's workers default to `python3`, which may not have this package."""
    context = None if "connect" in type(session).__module__ else session.sparkContext
    if context is None or "PYSPARK_PYTHON" in os.environ or not context.master.startswith("local"):
        yield
        return
    before, context.pythonExec = context.pythonExec, sys.executable
    try:
        yield
    finally:
        context.pythonExec = before


def _sql_name(name: str) -> str:
    return name.replace("[", "_").replace("]", "")


def _schema(columns: dict[str, Any]) -> str:
    return ", ".join(
        f"`{_sql_name(name)}` {_SQL_TYPES[dtype.kind]}" for name, dtype in columns.items()
    )


def _pickled(result: Any) -> Any:
    return pa.record_batch({"result": pa.array([pickle.dumps(result)], pa.binary())})


def _unpickled(results: Any) -> Iterator[Any]:
    return (pickle.loads(row[0]) for row in results.collect())


def _collect(frame: Any, work: Callable[[Iterable[Any]], Any]) -> Iterator[Any]:
    return _unpickled(
        frame.mapInArrow(lambda batches: iter([_pickled(work(batches))]), "result binary")
    )


def _chunks(batches: Iterable[Any]) -> Iterator[Any]:
    """Spark's small batches joined, so that Python's overhead is paid less often."""
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        size += batch.nbytes
        if size >= _CHUNK_BYTES:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if any(batch.num_rows for batch in held):
        yield pa.Table.from_batches(held)


def _checked_parts(intake: Intake, batches: Iterable[Any], copy: bool = True) -> Iterator[Part]:
    intake = deepcopy(intake) if copy else intake
    intake.counted = 0
    for table in _chunks(batches):
        yield intake.take(Batch(table.rename_columns(list(intake.request.roles))).columns())


def _survey(request: Request, batches: Iterable[Any]) -> Intake | InputError:
    intake = Intake(request)
    try:
        for _ in _checked_parts(intake, batches, copy=False):
            pass
    except InputError as error:
        return error
    return intake


def _stored_parts(names: list[str], batches: Iterable[Any]) -> Iterator[Part]:
    return (from_arrow(table.rename_columns(names)) for table in _chunks(batches))


def _batch(part: Part) -> Any:
    return to_arrow({_sql_name(name): values for name, values in part.items()})


def _parcels(part: Part, record: np.dtype[Any], where: Array, ranges: int) -> tuple[Array, Any]:
    """The ranges that hold rows, and each one's rows as bytes: Spark's cost is by the record."""
    order, starts = order_by_group(where, ranges)
    rows = np.empty(order.size, record)
    for name in record.names or ():
        rows[name] = part[name].take(order)
    held = np.flatnonzero(np.diff(starts))
    return held, pa.array([rows[starts[at] : starts[at + 1]].tobytes() for at in held], pa.binary())


@dataclass
class SparkRows:
    frame: Any
    columns: dict[str, Any]
    rows: int
    read: Callable[[Iterable[Any]], Iterator[Part]]

    def by_range(self, score: str, columns: list[str]) -> "SparkRanges":
        record = np.dtype([(name, self.columns[name]) for name in columns])
        most, read = min(RANGE_ROWS, _RANGE_BYTES // record.itemsize), self.read
        ranges = max(_LEAST_RANGES, math.ceil(self.rows / most))
        cuts = Cuts(*self._sample(score, min(1.0, _SAMPLE_PER_RANGE * ranges / self.rows)), ranges)

        def deal(batches: Iterable[Any]) -> Iterator[Any]:
            from pyspark import TaskContext

            task, dealt = TaskContext.get().partitionId(), 0
            for part in read(batches):
                where = cuts.assign(part.get("group"), part[score])
                held, parcels = _parcels(part, record, where, cuts.tied.size)
                # Rows of one common score are spread over tasks, in pieces of bounded size.
                piece = cuts.tied[held] * np.int64(task << 32 | dealt // most)
                dealt += where.size
                yield pa.record_batch({"range": held, "piece": piece, "rows": parcels})

        parcels = self.frame.mapInArrow(deal, "range long, piece long, rows binary")
        return SparkRanges(parcels.groupBy("range", "piece"), record, self.rows, cuts.tied)

    def _sample(self, score: str, share: float) -> tuple[Array, Array]:
        read, dtype = self.read, self.columns[score]

        def pick(batches: Iterable[Any]) -> list[tuple[Array, Array]]:
            return [
                (part.get("group", np.zeros(part[score].size, np.int64)), part[score])
                for part in read(batches)
            ]

        picked = [
            each for found in _collect(self.frame.sample(share, seed=0), pick) for each in found
        ]
        groups, keys = zip(
            *[each for each in picked if each[0].size]
            or [(np.zeros(1, np.int64), np.zeros(1, dtype))],
            strict=True,
        )
        return np.concatenate(groups), np.concatenate(keys)


@dataclass
class SparkRanges:
    grouped: Any
    record: np.dtype[Any]
    rows: int
    tied: Array

    def _apply(self, work: Callable[[Piece], Any], schema: str) -> Any:
        record, tied = self.record, self.tied

        def on_table(table):  # type: ignore[no-untyped-def]  # Spark would parse annotations
            where = table["range"][0].as_py()
            packed = np.frombuffer(b"".join(table["rows"].to_pylist()), record)
            rows = {name: packed[name].copy() for name in record.names or ()}
            return pa.Table.from_batches([work(Piece((where,), bool(tied[where]), rows))])

        return self.grouped.applyInArrow(on_table, schema)

    def collect(self, work: Callable[[Piece], Result]) -> Iterator[Result]:
        return _unpickled(self._apply(lambda piece: _pickled(work(piece)), "result binary"))

    def extend(self, name: str, work: Callable[[Piece], Array]) -> SparkRows:
        columns = {held: self.record[held] for held in self.record.names or ()}
        columns[name] = np.dtype(np.float64)
        frame = self._apply(
            lambda piece: _batch(piece.rows | {name: work(piece)}), _schema(columns)
        )
        return SparkRows(
            frame.localCheckpoint(), columns, self.rows, partial(_stored_parts, list(columns))
        )

    def discard(self) -> None:
        """Spark's cleaner removes shuffle files once nothing refers to them."""
