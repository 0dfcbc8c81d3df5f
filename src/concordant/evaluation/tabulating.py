"""Results as the plain rows of a report. Errors become text here, once."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import product
from typing import Any, TypeGuard

import numpy as np

from concordant.evaluation.measured import (
    GroupResult,
    Results,
    Row,
    attempt,
    comparison_values,
    estimate_values,
)
from concordant.evaluation.tasks.task import Task
from concordant.inference.estimate import Estimate
from concordant.inference.omnibus import Omnibus, unpaired_score, unpaired_wald
from concordant.inputs.errors import InputError, UndefinedError

_MISSING_GROUP = "These rows have no group, and were dropped."
_TOO_FEW_GROUPS = "Fewer than two groups have an interval."
_SHARED_CLUSTERS = "Clusters, such as users, span the groups, so those are not separate samples."

_callers_terms: ContextVar[Mapping[str, str] | None] = ContextVar("terms", default=None)


@contextmanager
def reasons_worded(terms: Mapping[str, str]) -> Iterator[None]:
    """Within this, a report's reasons use these words for arguments, such as a command's flags."""
    token = _callers_terms.set(terms)
    try:
        yield
    finally:
        _callers_terms.reset(token)


class Tabulator:
    def __init__(self, task: Task) -> None:
        self._variables, self._inference = task.variables, task.inference
        self._pairs, self._has_gini = task.variables.pairs, task.measure == "AUC"
        own = {'method="score"': '`interval="score"`'}
        self._terms = own | {**(_callers_terms.get() or {}), **task.terms()}
        self._reasons: dict[Any, str] = {}

    def estimates(self, groups: list[GroupResult]) -> list[Row]:
        rows = []
        for result in groups:
            for number, score in enumerate(self._variables.scores):
                row = {"score": score, **self._where(result)}
                row |= {"estimate": None, "se": None, "low": None, "high": None, **result.sizes}
                row |= self._estimate(result.estimates[number])
                row |= result.details[number] if result.details else {}
                rows.append(self._worded(row, result))
        return rows

    def _estimate(self, result: Estimate | UndefinedError) -> Row:
        row, inference = estimate_values(result, self._inference), self._inference
        if isinstance(result, UndefinedError):
            return row
        if self._has_gini:
            row["gini"] = result.somers_d
            if row["low"] is not None:
                row |= {"gini_low": 2 * row["low"] - 1, "gini_high": 2 * row["high"] - 1}
        if inference.null is not None and "reason" not in row:
            test = attempt(result.test, inference.null, inference.alternative, inference.interval)
            if isinstance(test, UndefinedError):
                return row | {"reason": test}
            row |= {"null": test.null, "statistic": test.statistic, "pvalue": test.pvalue}
        return row

    def comparisons(self, groups: list[GroupResult]) -> list[Row]:
        rows, scores = [], self._variables.scores
        for result in groups if self._pairs else ():
            values = comparison_values(result.comparisons, self._inference)
            for number, (a, b) in enumerate(self._pairs):
                row = {"a": scores[a], "b": scores[b], **self._where(result), **values[number]}
                row |= result.compared_details[number] if result.compared_details else {}
                rows.append(self._worded(row, result))
        return rows

    def group_tests(self, results: Results) -> Iterator[Row]:
        """For each score and time, whether the groups that have an interval differ."""
        times = list(dict.fromkeys(result.time for result in results.groups))
        for (number, score), time in product(enumerate(self._variables.scores), times):
            found = (result.estimates[number] for result in results.groups if result.time == time)
            usable = list(filter(_has_interval, found))
            row: Row = {"score": score, **({} if time is None else {"time": time})}
            row["groups"] = len(usable)
            if results.separate and len(usable) > 1:
                test = attempt(self._omnibus, usable)
                if not isinstance(test, UndefinedError):
                    yield row | {
                        key: value for key, value in test._asdict().items() if value is not None
                    }
                    continue
                reason = str(test.reworded(self._terms))
            else:
                reason = _TOO_FEW_GROUPS if results.separate else _SHARED_CLUSTERS
            yield row | {"statistic": None, "df": None, "pvalue": None, "reason": reason}

    def _omnibus(self, estimates: list[Estimate]) -> Omnibus:
        if self._inference.comparison == "wald":
            return unpaired_wald(*np.array([(each.estimate, each.se) for each in estimates]).T)
        return unpaired_score([each._share for each in estimates])

    def _where(self, result: GroupResult) -> Row:
        by, where = self._variables.by, {}
        if labels := result.labels:
            where["group"] = labels[0] if len(by) == 1 else dict(zip(by, labels, strict=True))
        return where if result.time is None else where | {"time": result.time}

    def _worded(self, row: Row, result: GroupResult) -> Row:
        if isinstance(error := row.get("reason"), InputError):
            row["reason"] = self._reason(error, result)
        if result.details or result.compared_details:
            for nested in row.values():
                for item in nested if isinstance(nested, list) else ():
                    self._worded(item, result)
        return row

    def _reason(self, error: InputError, result: GroupResult) -> str:
        if None in result.labels:
            return _MISSING_GROUP
        if not (result.sizes["n"] or result.sizes.get("skipped")):
            return "No rows are left in this group."
        if error.args not in self._reasons:
            self._reasons[error.args] = str(error.reworded(self._terms))
        return self._reasons[error.args]


def _has_interval(result: Estimate | UndefinedError) -> TypeGuard[Estimate]:
    try:
        return not isinstance(result, UndefinedError) and result._precision.q > 0
    except UndefinedError:
        return False
