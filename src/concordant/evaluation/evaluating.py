"""`evaluate`: read the rows once, and pick where they are counted."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import Any, Literal

from concordant.binary.ranges import evaluate_store
from concordant.engines.budget import Budget, group_bytes, row_bytes
from concordant.evaluation.checking import check_rows
from concordant.evaluation.encoding import Intake, no_rows
from concordant.evaluation.in_memory import evaluate_columns
from concordant.evaluation.measured import Finding
from concordant.evaluation.options import Request
from concordant.evaluation.results import Report
from concordant.evaluation.tabulating import Tabulator, in_group_order
from concordant.inference.intervals import IntervalMethod
from concordant.inference.progress import progress
from concordant.inputs.columns import Column, Data
from concordant.inputs.errors import InputError
from concordant.inputs.options import Alternative, NanPolicy, Seed
from concordant.reading.batches import Batch, joined
from concordant.reading.files import expand, read_files
from concordant.reading.selection import FileOptions
from concordant.survival.concordance import Weighting

_FEW_RESULT_BYTES = 10**7


def evaluate(
    data: Data,
    *,
    outcome: str,
    scores: str | Sequence[str],
    event: str | Literal[True] | None = None,
    by: str | Sequence[str] | None = None,
    lower: str | Sequence[str] = (),
    pos_label: Any = None,
    sample_weight: str | None = None,
    counts: str | None = None,
    cluster: str | None = None,
    nan_policy: NanPolicy = "raise",
    weighting: Weighting = "harrell",
    tau: Any = None,
    entry: str | None = None,
    strata: str | None = None,
    cause: Any = None,
    censoring: tuple[Data, Data] | None = None,
    times: Data | None = None,
    level: float = 0.95,
    interval: IntervalMethod = "score",
    reference: str | None = None,
    null: float | None = None,
    alternative: Alternative = "two-sided",
    threshold: Any = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    best: Literal["youden", "closest"] | None = None,
    cost: float = 1,
    prevalence: float | None = None,
    n_resamples: int | None = None,
    rng: Seed = None,
    partial_specificity: tuple[float, float] | None = None,
    partial_sensitivity: tuple[float, float] | None = None,
    memory: str | int | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
) -> Report:
    """Evaluate and compare the scores in a table, by group if asked.

    Options named as in `roc`, `concordance` and `dynamic_auc` mean the same, but name columns.

    Parameters
    ----------
    data : path, glob, list of paths, table or query
        A pandas, Polars or Arrow table, a dict of columns, a DuckDB relation, a Polars LazyFrame
        or a Spark DataFrame. Rows that do not fit in `memory` are spilled to temporary files.
    event : str or True, optional
        With it, `outcome` is a time and the scores are risks. `times` adds dynamic AUCs.
    lower : str or list of str
        The scores that run the other way.
    reference : str, optional
        Compare each score with this one. By default up to four scores are compared two by two,
        and more with the first.
    null : float, optional
        Test each estimate against this value, in the direction of `alternative`.
    threshold, sensitivity, specificity, best, cost, prevalence
        Cut-offs, as in `Roc.at` and `Roc.best_threshold`. `n_resamples` adds out-of-bag rates.
    partial_specificity, partial_sensitivity : (low, high), optional
        Ranges for a partial AUC.
    memory : str or int, optional
        A cap such as "1GB" when reading files and queries. The default is half the machine's.
    sheet, separator, decimal, encoding
        For a file that is ambiguous without them.

    Examples
    --------
    >>> table = {"ill": [0, 0, 1, 1], "marker": [1, 2, 2, 3]}
    >>> evaluate(table, outcome="ill", scores="marker").results[0]["estimate"]
    0.875
    """
    arguments = dict(locals())
    options = FileOptions(sheet, separator, decimal, encoding)
    request = Request(**{name: arguments[name] for name in Request.__match_args__})
    run = _Run(request, Budget(memory))
    listed = (
        isinstance(data, list | tuple)
        and data
        and all(isinstance(item, str | os.PathLike) for item in data)
    )
    try:
        if listed or isinstance(data, str | os.PathLike):
            sources = expand(data if listed else [data])
            run.stream(read_files(sources, request.selection, options))
        else:
            sources = []
            options.allow_only("a table that is not a file")
            run.table(data)
        findings = in_group_order(run.findings, run.from_text, run.presorted)
        rows = Tabulator(request)
        return Report(
            [row for finding in findings for row in rows.results(finding)],
            [
                row
                for finding in findings
                if finding.comparisons
                for row in rows.comparisons(finding)
            ],
            list(rows.group_tests(findings, run.separate)) if request.by else [],
            request,
            findings,
            [path.absolute() for path in sources],
        )
    except InputError as error:
        raise error.reworded(request.terms(), run.locate) from None


class _Run:
    """One evaluation. `locate` names a row of whatever was read last."""

    def __init__(self, request: Request, budget: Budget) -> None:
        self.request, self.budget = request, budget
        self.findings: list[Finding] = []
        self.locate: Callable[[int], str] | None = None
        self.from_text = self.presorted = False
        self.separate = True

    def table(self, data: Data) -> None:
        from concordant.reading import frames

        if frames.is_query(data):
            self.stream(frames.query_batches(data, self.request.selection))
        elif not frames.is_spark(data):
            self.budget.refuse_if_stated("a table that is already in memory")
            self._in_memory(frames.frame_columns(data, self.request.selection))
        elif self.request.needing_rows:
            from concordant.engines.spark import spark_batch

            batch = spark_batch(data, self.request, self._fits)
            if batch is None:
                raise self._too_large()
            self._in_memory(self._open(batch))
        else:
            from concordant.engines.spark import spark_store

            self.budget.refuse_if_stated("Spark, whose session sets its own")
            with spark_store(data, self.request) as (store, intake):
                self.findings = evaluate_store(store, intake)

    def stream(self, source: Generator[Batch, None, None]) -> None:
        with closing(source), closing(_with_progress(source)) as batches:
            held: deque[Batch] = deque()
            rows = size = 0
            for batch in batches:
                held.append(batch)
                rows, size = rows + batch.table.num_rows, size + batch.table.nbytes
                if not self._fits(rows, size):
                    self._spill(chain((held.popleft() for _ in range(len(held))), batches))
                    return
        if not rows:
            raise no_rows(0)
        columns = self._open(joined(list(held)))
        held.clear()
        self._in_memory(columns, streamed=True)

    def _spill(self, batches: Iterator[Batch]) -> None:
        from concordant.engines.local import workspace

        if self.request.needing_rows:
            raise self._too_large()
        intake = Intake(self.request)
        with workspace(self.budget) as space:
            store = space.store(intake.take(self._open(batch)) for batch in batches)
            intake.check_not_empty()
            if self.request.by:
                self._admit_groups(len(intake.labels))
            self.findings = evaluate_store(store, intake)

    def _fits(self, rows: int, size: int = 0) -> bool:
        return self.budget.holds(size + rows * row_bytes(self.request))

    def _admit_groups(self, groups: int, rows: int = 10**6) -> None:
        """Rows in groups are counted group by group, which takes about half the space."""
        self.budget.set_aside(size := groups * group_bytes(self.request))
        if size > _FEW_RESULT_BYTES and not self._fits(rows // 2):
            raise InputError(
                f"The results of {groups:,} groups would not fit in "
                f"{self.budget.total / 1e9:.3g}GB. Raise `memory`, or use `grouped_auc`."
            )

    def _open(self, batch: Batch) -> dict[str, Column]:
        self.locate, self.from_text = batch.locator(), batch.from_text
        return batch.columns()

    def _in_memory(self, columns: dict[str, Column], streamed: bool = False) -> None:
        checked = check_rows(columns, self.request)
        if self.request.by and streamed:
            self._admit_groups(len(checked.groups), checked.rows.given)
        self.findings, self.separate = evaluate_columns(columns, checked, self.request)
        self.presorted = True

    def _too_large(self) -> InputError:
        return InputError(
            f"{self.request.needing_rows} needs all rows in memory, and they would not fit in "
            f"{self.budget.total / 1e9:.3g}GB. Raise `memory`, or take a sample of the rows."
        )


def _with_progress(batches: Iterator[Batch]) -> Generator[Batch, None, None]:
    with progress("Reading rows", None) as advance:
        for batch in batches:
            advance(batch.table.num_rows)
            yield batch
