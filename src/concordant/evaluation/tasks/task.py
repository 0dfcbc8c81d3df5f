"""What `evaluate` needs of a kind of outcome."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np

from concordant.engines.stores import Store
from concordant.evaluation.checking import CheckedRows
from concordant.evaluation.encoding import RowEncoder
from concordant.evaluation.measured import GroupResult, Labels, Results, Value, attempt
from concordant.evaluation.options import Inference, Variables
from concordant.inference.comparing import compare, compare_paired
from concordant.inference.comparison import Comparison
from concordant.inference.estimate import Estimate
from concordant.inference.progress import progress
from concordant.inputs.columns import Array, Column
from concordant.inputs.errors import InputError, UndefinedError, listed, quoted
from concordant.pairs.sorting.groups import group_codes, is_nested
from concordant.pairs.sorting.ordering import order_by_group
from concordant.reading.selection import Role
from concordant.report.text import visible

Columns: TypeAlias = dict[str, Column]


@dataclass(frozen=True)
class Task(ABC):
    """One request. Its options are checked when it is made."""

    variables: Variables
    inference: Inference

    measure: ClassVar[str]

    # Checks

    @abstractmethod
    def roles(self) -> dict[str, Role]:
        """The columns to read, by the keys that the layers below use in their messages."""

    def terms(self) -> dict[str, str]:
        """How those messages should name this table's columns."""
        terms = {key: f"column {quoted(role.column)}" for key, role in self.roles().items()}
        return terms | {"y_true": terms["outcome"], "time": terms["outcome"]}

    def _check_grades(self) -> None:
        self.variables.check_among_scores("grades", tuple(self.variables.grades))

    # Computation

    @property
    @abstractmethod
    def needing_rows(self) -> str | None:
        """What, if anything, rules out working on ranges of the rows."""

    @property
    @abstractmethod
    def row_bytes(self) -> int:
        """What measuring one row in memory takes, beyond the row itself."""

    @property
    def group_bytes(self) -> int:
        """What one group's results take until they are printed."""
        return 6000 * len(self.variables.scores)

    @abstractmethod
    def measure_rows(self, checked: CheckedRows) -> Results:
        """From rows in memory, by the functions that a user would call."""

    def _by_group(
        self,
        checked: CheckedRows,
        columns: Columns,
        measure: Callable[[Labels, Columns, int], list[GroupResult]],
    ) -> Results:
        """`measure` of each group's labels, columns and dropped rows, and of all together."""
        if checked.group is None:
            return Results(measure((), columns, checked.rows.dropped))
        gathered, starts = order_by_group(checked.group, len(checked.groups))
        groups: list[GroupResult] = []
        with progress("Evaluating groups", len(checked.groups)) as advance:
            for labels, dropped, members in zip(
                checked.groups, checked.dropped, np.split(gathered, starts[1:-1]), strict=True
            ):
                part = {key: column.take(members) for key, column in columns.items()}
                groups += measure(labels, part, dropped)
                advance(1)
        clusters = columns.get("cluster")
        separate = clusters is None or is_nested(group_codes(clusters).code, checked.group)
        return Results(groups, measure((), columns, checked.rows.dropped), separate, checked.levels)

    def _each_score(
        self, columns: Columns, measure: Callable[[Column, bool], Value]
    ) -> list[Value | UndefinedError]:
        """`measure` of each score and whether it is `lower`. Only groups may lack a result."""
        variables, results = self.variables, []
        for key, name in zip(variables.score_keys, variables.scores, strict=True):
            results.append(result := attempt(measure, columns[key], name in variables.lower))
            if isinstance(result, UndefinedError) and not variables.by:
                raise result
        return results

    def _pairs(self, grouped: bool) -> list[tuple[int, int]]:
        """With `by`, scores are compared in each group and not overall."""
        return self.variables.pairs if grouped or not self.variables.by else []

    def _compare(self, a: Estimate, b: Estimate) -> Comparison:
        return compare(a, b, paired=True, method=self.inference.comparison)

    def _result(
        self, labels: Labels, sizes: dict[str, int], estimates: list[Any], time: Any = None
    ) -> GroupResult:
        for estimate in estimates:
            if not isinstance(estimate, InputError):
                estimate.dropped = sizes["dropped"]
        pairs = self._pairs(bool(labels))
        comparisons = [attempt(self._compare, estimates[a], estimates[b]) for a, b in pairs]
        return GroupResult(labels, sizes, estimates, comparisons, time)

    # Wording

    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def summary(self) -> str:
        """What the measure is, for a reader who has not met it."""

    @abstractmethod
    def error_method(self) -> str:
        """Completes "Standard errors were estimated by"."""

    @abstractmethod
    def definition(self) -> Iterator[str]:
        """The first sentences of the methods paragraph."""

    def further_methods(self) -> Iterator[str]:
        """Sentences on what else was measured."""
        return iter(())

    @abstractmethod
    def footnotes(self) -> Iterator[str]:
        """What a reader of the printed table must know, in a few words each."""

    def _scores_in_words(self) -> str:
        *first, last = map(visible, self.variables.scores)
        if len(first) > 2:
            return f"{len(first) + 1} scores"
        return f"{', '.join(first)} and {last}" if first else last

    def _direction(self, target: str) -> str:
        lower = self.variables.lower
        others = f", except for {listed(lower, 50)}" if lower else ""
        return (
            f"Tied scores counted as half, and higher scores were taken to point to {target}"
            f"{others}."
        )


@dataclass(frozen=True)
class RangedTask(Task):
    """A binary outcome, which an engine can measure range by range."""

    pos_label: Any

    @property
    def needing_rows(self) -> str | None:
        return None

    @property
    @abstractmethod
    def first_key(self) -> str | None:
        """What the rows are first dealt out by, if that is best done as they are read."""

    @property
    def quicker_in_ranges(self) -> bool:
        """Whether many rows are best dealt out even where they would fit in memory."""
        return False

    def new_encoder(self) -> RowEncoder:
        return RowEncoder(self.variables, self.pos_label)

    def measure_store(self, store: Store, encoder: RowEncoder) -> Results:
        groups, clusters = self._measure_ranges(store, encoder, encoder.groups)
        if not self.variables.by:
            return Results(groups)
        overall, distinct = self._measure_ranges(store, encoder, {(): 0})
        return Results(groups, overall, clusters == distinct, encoder.levels)

    @abstractmethod
    def _measure_ranges(
        self, store: Store, encoder: RowEncoder, groups: dict[Labels, int]
    ) -> tuple[list[GroupResult], int]:
        """The result of each of these groups, and the sum of their numbers of clusters."""

    def _from_se(self, a: Estimate, b: Estimate, se: float) -> Comparison:
        return compare_paired(a, b, se, self.inference.comparison)

    def _undefined(self, labels: Labels, sizes: dict[str, int], error: Any) -> GroupResult:
        if not self.variables.by:
            raise error
        scores, pairs = self.variables.scores, self._pairs(bool(labels))
        return GroupResult(labels, sizes, [error] * len(scores), [error] * len(pairs))

    def _cases_in_words(self) -> str:
        return quoted(1 if self.pos_label is None else self.pos_label)

    def _who_are_cases(self) -> Iterator[str]:
        outcome = quoted(self.variables.outcome)
        yield f"Cases were the rows with {outcome} equal to {self._cases_in_words()}."
        yield self._direction("a case")


def count_rows(columns: Columns, marked: Array | None = None) -> int:
    """How many rows these are, or how many of them are marked, with `counts` expanded."""
    if (counts := columns.get("counts")) is None:
        return columns["outcome"].values.size if marked is None else int(np.count_nonzero(marked))
    amounts = counts.labels(counts.values if marked is None else counts.values[marked])
    return int(amounts.sum(dtype=np.float64))
