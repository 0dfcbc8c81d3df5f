"""Rows beyond memory on one machine. Embedded DuckDB deals them out to files by score range."""

import math
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from concordant.binary.ranges import Piece, Range, Result
from concordant.engines.budget import Budget
from concordant.evaluation.encoding import Part, from_arrow, to_arrow
from concordant.inference.progress import progress
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError
from concordant.pairs.runtime.threads import cores
from concordant.pairs.two_classes.segments import Cuts

_MOST_RANGES = 16
"""Cut at one time. Each open file takes memory, so larger ranges are cut again."""
_SAMPLE = 2**14
_BATCH_BYTES = 2**22
_MOST_RANGE_ROWS = 2**24


def _batch_rows(columns: int) -> int:
    return max(1024, _BATCH_BYTES // (8 * columns))


class Workspace:
    """A temporary folder, and the memory that may be used beside it."""

    def __init__(self, folder: Path, budget: Budget) -> None:
        self.budget, self._folder, self._numbers = budget, folder, count()

    def new_path(self) -> Path:
        return self._folder / str(next(self._numbers))

    def store(self, parts: Iterable[Part]) -> "Spilled":
        """Write rows to one Arrow stream, as they come."""
        path, writer, rows = self.new_path(), None, 0
        with pa.OSFile(str(path), "wb") as file:
            for part in parts:
                table = pa.table(to_arrow(part))
                if table.num_rows:
                    writer = writer or pa.ipc.new_stream(file, table.schema)
                    writer.write_table(table, _batch_rows(table.num_columns))
                    rows += table.num_rows
        return Spilled(self, [path], rows)

    def partition(self, parts: Iterator[Part], target: Path) -> None:
        """Write rows to one folder for each value of their column "part"."""
        first, stopped = to_arrow(next(parts)), list[BaseException]()

        def batches() -> Iterator[Any]:
            yield first
            try:
                yield from map(to_arrow, parts)
            except (KeyboardInterrupt, SystemExit, OSError) as error:  # DuckDB would rename these
                stopped.append(error)

        stream = pa.RecordBatchReader.from_batches(first.schema, batches())
        config: Any = {
            "memory_limit": f"{self.budget.for_rows}B",
            "threads": max(1, min(cores(), self.budget.for_rows // (250 * 10**6))),
            "temp_directory": str(self.new_path()),
            "preserve_insertion_order": False,
        }
        # A connection for each use, because closing it gives its memory back.
        with duckdb.connect(config=config) as connection:
            connection.execute("SET enable_progress_bar = false")
            connection.register("batches", stream.__arrow_c_stream__())
            literal = str(target).replace("'", "''")
            connection.execute(
                f"COPY batches TO '{literal}' (FORMAT parquet, PARTITION_BY part, "
                "COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 0, ROW_GROUP_SIZE 32768)"
            )
        if stopped:
            raise stopped[0]


@contextmanager
def workspace(budget: Budget) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="concordant-") as folder:
        try:
            yield Workspace(Path(folder), budget)
        except duckdb.OutOfMemoryException:
            raise InputError("`memory` is too small for this many columns. Raise it.") from None
        except (OSError, duckdb.IOException) as error:
            raise InputError(
                "The rows do not fit in memory, and cannot be spilled to {folder}: {error}. Point "
                "TMPDIR to a disk with room, or raise `memory`.",
                folder=repr(folder),
                error=error,
            ) from None
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # how DuckDB reports a signal
                raise KeyboardInterrupt from None
            raise


@dataclass
class Spilled:
    """Rows in files."""

    space: Workspace
    files: list[Path]
    rows: int

    def parts(self, columns: list[str]) -> Iterator[Part]:
        for path in self.files:
            with pa.OSFile(str(path)) as file:
                if path.suffix == ".parquet":  # as DuckDB wrote it
                    reader = pq.ParquetFile(file, pre_buffer=False)
                    batches = reader.iter_batches(
                        _batch_rows(len(columns)), columns=columns, use_threads=False
                    )
                else:
                    batches = (batch.select(columns) for batch in pa.ipc.open_stream(file))
                yield from map(from_arrow, batches)

    def whole(self, columns: list[str]) -> Part:
        whole: Part = {}
        start = 0
        for part in self.parts(columns):
            whole = whole or {name: np.empty(self.rows, part[name].dtype) for name in columns}
            for name, values in part.items():
                whole[name][start : start + values.size] = values
            start += part["case"].size
        return whole

    def by_range(self, score: str, columns: list[str]) -> "SpilledRanges":
        simple = len(columns) == 2  # class and score: the classes are sorted, and no row ranked
        row_bytes = 48 if simple else 90 + 10 * len(columns) + 30 * ("group" in columns)
        most = min(_MOST_RANGE_ROWS, self.space.budget.for_rows // row_bytes)
        folder = self.space.new_path()
        folder.mkdir()
        with progress("Dealing rows out by score", None) as advance:
            return SpilledRanges(
                list(self._cut((), score, columns, most, folder, advance)), columns, folder
            )

    def _cut(
        self,
        where: Range,
        score: str,
        columns: list[str],
        most: int,
        folder: Path,
        advance: Callable[[int], None],
    ) -> Iterator[tuple[Range, bool, "Spilled"]]:
        if self.rows <= most:
            yield where, False, self
            return
        cuts = Cuts(
            *self._sample(score, "group" in columns),
            min(_MOST_RANGES, math.ceil(1.1 * self.rows / most)),
        )

        def dealt(part: Part) -> Part:
            advance(part[score].size)
            return part | {"part": cuts.assign(part.get("group"), part[score])}

        target = folder / "-".join(map(str, ("cut", *where)))
        self.space.partition(map(dealt, self.parts(columns)), target)
        for path in self.files if where else ():
            path.unlink()
        for number in range(cuts.tied.size):
            files = sorted((target / f"part={number}").glob("*.parquet"))
            inner = Spilled(
                self.space, files, sum(pq.read_metadata(file).num_rows for file in files)
            )
            if inner.rows and cuts.tied[number]:
                yield (*where, number), True, inner
            elif inner.rows:
                yield from inner._cut((*where, number), score, columns, most, folder, advance)

    def _sample(self, score: str, grouped: bool) -> tuple[Array, Array]:
        rng, groups, keys = np.random.default_rng(0), [], []
        for part in self.parts([score, *["group"] * grouped]):
            size = part[score].size
            picks = rng.integers(size, size=math.ceil(size * _SAMPLE / self.rows))
            keys.append(part[score][picks])
            groups.append(part["group"][picks] if grouped else np.zeros(picks.size, np.int64))
        return np.concatenate(groups), np.concatenate(keys)


@dataclass
class SpilledRanges:
    ranges: list[tuple[Range, bool, Spilled]]
    columns: list[str]
    folder: Path

    def collect(self, work: Callable[[Piece], Result]) -> Iterator[Result]:
        with progress(
            "Counting pairs", sum(spilled.rows for _, _, spilled in self.ranges)
        ) as advance:
            for where, tied, spilled in self.ranges:
                if tied:
                    yield from (
                        work(Piece(where, True, part)) for part in spilled.parts(self.columns)
                    )
                else:
                    yield work(Piece(where, False, spilled.whole(self.columns)))
                advance(spilled.rows)

    def extend(self, name: str, work: Callable[[Piece], Array]) -> Spilled:
        return self.ranges[0][2].space.store(
            self.collect(lambda piece: piece.rows | {name: work(piece)})
        )

    def discard(self) -> None:
        shutil.rmtree(self.folder)
