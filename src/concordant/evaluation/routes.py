"""Where a task's rows are counted: in memory, dealt out on this machine, or on Spark."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from copy import deepcopy
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa

from concordant.engines import local
from concordant.engines.budget import Budget
from concordant.engines.shelves import Workspace
from concordant.engines.stores import Part
from concordant.evaluation.checking import check_rows, no_rows
from concordant.evaluation.encoding import RowEncoder
from concordant.evaluation.measured import Results
from concordant.evaluation.tasks.task import RangedTask, Task
from concordant.inference.progress import progress
from concordant.inputs.columns import Column
from concordant.inputs.errors import InputError
from concordant.reading.batches import Batch, joined
from concordant.reading.headers import column_positions
from concordant.reading.selection import Selection

_MANY_ROWS = 2**20
_FEW_RESULT_BYTES = 10**7
_TIGHT_BYTES = 10**9
"""Under a lower cap, Arrow is not let keep the memory of past batches."""


class Route:
    """One evaluation. `locate` names a row of whatever was read last."""

    def __init__(self, task: Task, budget: Budget) -> None:
        self.task, self.budget, self.selection = task, budget, Selection(task.roles())
        self.locate: Callable[[int], str] | None = None
        self.from_text = False
        self._row_bytes = task.row_bytes
        self._ranged = task if isinstance(task, RangedTask) and not task.needing_rows else None

    def table(self, data: Any) -> Results:
        from concordant.reading import frames

        if frames.is_query(data):
            return self.stream(frames.query_batches(data, self.selection))
        if frames.is_spark(data):
            return self._on_spark(data)
        self.budget.refuse_if_stated("a table that is already in memory")
        return self._in_memory(frames.frame_columns(data, self.selection))

    def stream(self, source: Generator[Batch, None, None]) -> Results:
        """Hold batches until it is clear whether all the rows should be in memory at once."""
        with closing(source), closing(_with_progress(source)) as batches:
            held: deque[Batch] = deque()
            rows, size, plain = 0, 0, None
            for batch in batches:
                held.append(batch)
                rows, size = rows + batch.table.num_rows, size + batch.table.nbytes
                plain = self._is_plain(batch) if plain is None else plain
                if not self._fits(rows, size) or (plain and rows > _MANY_ROWS):
                    del batch
                    return self._dealt(chain((held.popleft() for _ in range(len(held))), batches))
        if not rows:
            raise no_rows(0)
        columns = self._noted(joined(list(held))).columns()
        held.clear()
        return self._in_memory(columns, capped=True)

    def _is_plain(self, first: Batch) -> bool:
        """Other types of score may turn out to need a wider one, which only joining can give."""
        scores = self.task.variables.score_keys
        floats = all(pa.types.is_floating(first.table[key].type) for key in scores)
        return floats and self._ranged is not None and self._ranged.quicker_in_ranges

    def _in_memory(self, columns: dict[str, Column], capped: bool = False) -> Results:
        checked = check_rows(columns, self.task.variables)
        if not checked.size:
            raise no_rows(checked.rows.given)
        if capped and self.task.variables.by:
            self._admit_groups(len(checked.groups), checked.size)
        return self.task.measure_rows(checked)

    def _dealt(self, batches: Iterator[Batch]) -> Results:
        if (task := self._ranged) is None:
            raise self._too_large()
        encoder = task.new_encoder()

        def parts() -> Iterator[Part]:
            admitted = 0
            for batch in batches:
                yield encoder.encode_batch(self._noted(batch))
                if self.budget.total < _TIGHT_BYTES:
                    pa.default_memory_pool().release_unused()
                if task.variables.by:
                    self._admit_groups(len(encoder.groups), 2**18, admitted)
                    admitted = len(encoder.groups)

        with Workspace(self.budget) as space:
            store = local.store(space, parts(), task.first_key)
            encoder.check_not_empty()
            pa.default_memory_pool().release_unused()
            return task.measure_store(store, encoder)

    def _on_spark(self, frame: Any) -> Results:
        from concordant.engines.spark import SparkRows, cluster_of

        # Columns are renamed by position, so no name is ever parsed.
        keys, wanted = list(self.selection.roles), self.selection.roles.values()
        positions = column_positions(frame.columns, [role.column for role in wanted])
        renamed = frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))
        chosen = renamed.select(*(f"c{at}" for at in positions))
        with cluster_of(frame) as cluster:
            pinned = cluster.pinned(chosen.toDF(*(f"c{at}" for at in range(len(keys)))))
            if (task := self._ranged) is None:
                if not self._fits(pinned.count()):
                    raise self._too_large()
                return self._in_memory(
                    self._noted(Batch(pinned.toArrow().rename_columns(keys))).columns()
                )
            self.budget.refuse_if_stated("Spark, whose session sets its own")
            encoder = task.new_encoder()
            for seen in cluster.collect(pinned, partial(_survey, keys, encoder)):
                if isinstance(seen, InputError):
                    raise seen.reworded({}, lambda _: "some row")
                encoder.absorb(seen)
            encoder.check_not_empty()
            read = partial(_encode_again, keys, encoder)
            rows = SparkRows(cluster, pinned, encoder.schema, encoder.rows, read)
            return task.measure_store(rows, encoder)

    def _noted(self, batch: Batch) -> Batch:
        self.locate, self.from_text = batch.locator(), self.from_text or batch.from_text
        return batch

    def _fits(self, rows: int, size: int = 0) -> bool:
        return self.budget.holds(2 * size + rows * self._row_bytes)

    def _admit_groups(self, groups: int, rows: int, admitted: int = 0) -> None:
        """Rows in groups are counted group by group, which takes about half the space."""
        self.budget.set_aside((groups - admitted) * self.task.group_bytes)
        if groups * self.task.group_bytes > _FEW_RESULT_BYTES and not self._fits(rows // 2):
            raise InputError(
                f"The results of {groups:,} groups would not fit in {self.budget}. "
                "Raise `memory`, or take their mean with `within`."
            )

    def _too_large(self) -> InputError:
        return InputError(
            f"{self.task.needing_rows} needs all rows in memory, and they would not fit in "
            f"{self.budget}. Raise `memory`, or take a sample of the rows."
        )


def _with_progress(batches: Iterator[Batch]) -> Generator[Batch, None, None]:
    with progress("Reading rows", None) as advance:
        for batch in batches:
            advance(batch.table.num_rows)
            yield batch


def _encode(keys: list[str], encoder: RowEncoder, tables: Iterator[Any]) -> Iterator[Part]:
    return (encoder.encode_batch(Batch(table.rename_columns(keys))) for table in tables)


def _survey(keys: list[str], empty: RowEncoder, tables: Iterator[Any]) -> RowEncoder | InputError:
    """What one of Spark's partitions holds, or what is wrong with it."""
    encoder = deepcopy(empty)
    try:
        deque(_encode(keys, encoder, tables), 0)
    except InputError as error:
        return error
    return encoder


def _encode_again(keys: list[str], surveyed: RowEncoder, tables: Iterator[Any]) -> Iterator[Part]:
    encoder = deepcopy(surveyed)
    encoder.counted = 0
    return _encode(keys, encoder, tables)
