"""Rows on Spark, whose workers run the same functions on Arrow batches."""

import math
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from concordant.engines.stores import GROUP, Part, Piece, Result, Schema, length
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError
from concordant.pairs.sorting.dealing import Cuts

RANGE_ROWS = 2**20
_RANGE_BYTES = 2**28
_LEAST_RANGES = 8
_SAMPLE_PER_RANGE = 50
_CHUNK_BYTES = 2**22
_SQL_TYPES = {"b": "boolean", "f": "double", "i": "long"}


class Cluster:
    """One evaluation's use of a session."""

    def __init__(self, session: Any, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        large = session.conf.get("spark.sql.execution.arrow.useLargeVarTypes", "false")
        self.binary = pa.large_binary() if large.lower() == "true" else pa.binary()

    def pinned(self, frame: Any, *, eager: bool = False) -> Any:
        """The frame without its lineage, so that a lost copy fails the job and is not re-read."""
        frame = frame.localCheckpoint(eager=eager)
        if not _is_remote(frame):  # Spark Connect frees a checkpoint along with its frame
            # By its number, since the RDD's own method would log a warning each time.
            context, held = frame.sparkSession.sparkContext, frame._jdf.logicalPlan().rdd()
            self._cleanup.callback(context._jsc.sc().unpersistRDD, held.id(), False)
        return frame

    def collect(self, frame: Any, work: Callable[[Iterator[Any]], Result]) -> Iterator[Result]:
        """The small result of `work` on each partition's Arrow tables."""
        binary = self.binary

        def on_partition(batches: Iterable[Any]) -> Iterator[Any]:
            yield _pickled(work(_tables(batches)), binary)

        return _unpickled(frame.mapInArrow(on_partition, "result binary"))


@contextmanager
def cluster_of(frame: Any) -> Iterator[Cluster]:
    """Frees what was pinned when the work is done."""
    session = frame.sparkSession
    with ExitStack() as cleanup:
        context = None if _is_remote(frame) else session.sparkContext
        if context and "PYSPARK_PYTHON" not in os.environ and context.master.startswith("local"):
            # A local session's workers default to `python3`, which may not have this package.
            cleanup.callback(setattr, context, "pythonExec", context.pythonExec)
            context.pythonExec = sys.executable
        try:
            yield Cluster(session, cleanup)
        except Exception as error:
            if isinstance(error, InputError) or "spark.driver.maxResultSize" not in str(error):
                raise
            raise InputError(
                "What the workers must send to the driver exceeds spark.driver.maxResultSize. "
                "Raise that setting, or take a sample of the rows."
            ) from None


@dataclass
class SparkRows:
    cluster: Cluster
    frame: Any
    schema: Schema
    size: int
    read: Callable[[Iterator[Any]], Iterator[Part]]
    """Turns a partition's Arrow tables into parts, on a worker."""

    def by_range(self, key: str, columns: Sequence[str], row_bytes: int) -> "SparkRanges":
        record = np.dtype([(name, self.schema[name]) for name in columns])
        most = min(RANGE_ROWS, _RANGE_BYTES // (record.itemsize + row_bytes))
        ranges, grouped = max(_LEAST_RANGES, math.ceil(self.size / most)), GROUP in columns
        groups, keys = self._sample(key, min(1, _SAMPLE_PER_RANGE * ranges / max(1, self.size)))
        cuts = Cuts(groups if grouped else None, keys, ranges)
        read, binary = self.read, self.cluster.binary

        def deal(batches: Iterable[Any]) -> Iterator[Any]:
            from pyspark import TaskContext

            task, dealt = TaskContext.get().partitionId(), 0
            for part in filter(length, read(_tables(batches))):
                places, starts = cuts.deal(part[GROUP] if grouped else None, part[key])
                rows, held = np.empty(places.size, record), np.flatnonzero(np.diff(starts))
                for name in columns:
                    rows[name][places] = part[name]
                # A range's rows travel as one parcel of bytes, since Spark's cost is by the record.
                parcels = [rows[starts[at] : starts[at + 1]].tobytes() for at in held]
                # Rows of one common key are spread over tasks, in pieces of bounded size.
                piece = cuts.tied[held] * np.int64(task << 32 | dealt // most)
                dealt += places.size
                yield pa.record_batch(
                    {"range": held, "piece": piece, "rows": pa.array(parcels, binary)}
                )

        parcels = self.frame.mapInArrow(deal, "range long, piece long, rows binary")
        return SparkRanges(self.cluster, parcels.groupBy("range", "piece"), record, cuts.tied)

    def _sample(self, key: str, share: float) -> tuple[Array, Array]:
        read = self.read

        def pick(tables: Iterator[Any]) -> list[tuple[Array, Array]]:
            return [
                (part.get(GROUP, np.zeros(length(part), np.int64)), part[key])
                for part in filter(length, read(tables))
            ]

        found = self.cluster.collect(self.frame.sample(float(share), seed=0), pick)
        picked = [each for partition in found for each in partition]
        groups, keys = zip(
            *picked or [(np.zeros(1, np.int64), np.zeros(1, self.schema[key]))], strict=True
        )
        return np.concatenate(groups), np.concatenate(keys)


@dataclass
class SparkRanges:
    cluster: Cluster
    grouped: Any
    record: np.dtype[Any]
    tied: Array

    def collect(
        self, work: Callable[[Piece], Result], columns: Sequence[str] | None = None
    ) -> Iterator[Result]:
        binary = self.cluster.binary
        return _unpickled(self._apply(lambda piece: _pickled(work(piece), binary), "result binary"))

    def transform(
        self, work: Callable[[Piece], Part], schema: Schema, key: str | None = None
    ) -> SparkRows:
        def on_piece(piece: Piece) -> Any:
            rows = work(piece)
            return pa.record_batch({f"c{at}": rows[name] for at, name in enumerate(schema)})

        types = (f"c{at} {_SQL_TYPES[dtype.kind]}" for at, dtype in enumerate(schema.values()))
        frame = self.cluster.pinned(self._apply(on_piece, ", ".join(types)))
        return SparkRows(self.cluster, frame, schema, frame.count(), partial(_parts, list(schema)))

    def _apply(self, work: Callable[[Piece], Any], schema: str) -> Any:
        record, tied = self.record, self.tied

        def on_table(table):  # type: ignore[no-untyped-def]  # Spark would parse annotations
            where = table["range"][0].as_py()
            packed = np.frombuffer(b"".join(table["rows"].to_pylist()), record)
            rows = {name: packed[name].copy() for name in record.names or ()}
            return pa.Table.from_batches([work(Piece((where,), bool(tied[where]), rows))])

        return self.grouped.applyInArrow(on_table, schema)


def _is_remote(frame: Any) -> bool:
    return "connect" in type(frame).__module__


def _pickled(result: Any, binary: Any) -> Any:
    return pa.record_batch({"result": pa.array([pickle.dumps(result)], binary)})


def _unpickled(results: Any) -> Iterator[Any]:
    return (pickle.loads(row[0]) for row in results.collect())


def _tables(batches: Iterable[Any]) -> Iterator[Any]:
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


def _parts(names: list[str], tables: Iterator[Any]) -> Iterator[Part]:
    for table in tables:
        yield dict(zip(names, map(np.asarray, table.columns), strict=True))
