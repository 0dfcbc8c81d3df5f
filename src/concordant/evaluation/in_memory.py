"""Evaluation of rows that fit in memory, by the same functions that a user would call."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from concordant.binary.ranges import HeldRows, evaluate_store
from concordant.binary.roc_analysis import Roc, roc
from concordant.evaluation.checking import CheckedRows
from concordant.evaluation.encoding import Intake, no_rows
from concordant.evaluation.measured import Finding
from concordant.evaluation.options import Request
from concordant.inference.comparing import compare
from concordant.inference.estimate import Estimate
from concordant.inference.progress import progress
from concordant.inputs.columns import Array, Column
from concordant.inputs.errors import UndefinedError
from concordant.inputs.labels import EVENT
from concordant.inputs.scales import as_keys
from concordant.pairs.sorting.groups import group_codes, is_nested
from concordant.pairs.sorting.ordering import order_by_group
from concordant.survival.concordance import concordance
from concordant.survival.dynamic import dynamic_auc
from concordant.survival.sample import follow_up

Value = TypeVar("Value")

_GROUPS_WITH_CURVES = 50
"""Past this many groups no one draws each curve, and summarising all at once is far quicker."""


def evaluate_columns(
    columns: dict[str, Column], checked: CheckedRows, request: Request
) -> tuple[list[Finding], bool]:
    """The findings, and whether groups are separate samples, which shared clusters prevent."""
    rows = checked.rows
    if not rows.given or (rows.kept is not None and not rows.kept.any()):
        raise no_rows(rows.given)
    kept = {
        key: replace(column.take(rows.kept), null=None, index=None)
        for key, column in columns.items()
    }
    for key in request.score_keys:
        as_keys(kept[key].take(slice(1)))  # refuses text now, under the column's own name
    if len(checked.groups) > _GROUPS_WITH_CURVES and request.needing_rows is None:
        intake = Intake(request)
        return evaluate_store(HeldRows(intake.take_checked(checked, kept)), intake), True
    marks = checked.is_case
    if marks is None:
        time, event, entry = columns["outcome"], columns.get("event"), columns.get("entry")
        marks = follow_up(rows, time, event, cause=request.cause, entry=entry).status == EVENT
    findings: list[Finding] = []
    with progress("Evaluating groups", len(checked.groups)) as advance:
        for group, dropped, members in zip(
            checked.groups, checked.dropped, _members(checked), strict=True
        ):
            part = {key: column.take(members) for key, column in kept.items()}
            counts = None if rows.counts is None else rows.counts[members]
            sizes = _sizes(marks[members], counts, dropped, request)
            findings += _evaluate_group(group, sizes, part, marks[members], request)
            advance(1)
    if "cluster" in kept and checked.group is not None:
        return findings, is_nested(group_codes(kept["cluster"]).code, checked.group)
    return findings, True


def _members(checked: CheckedRows) -> Iterator[Any]:
    if checked.group is None:
        return iter([slice(None)])
    gathered, starts = order_by_group(checked.group, len(checked.groups))
    return iter(np.split(gathered, starts[1:-1]))


def _sizes(marks: Array, counts: Array | None, dropped: int, request: Request) -> dict[str, int]:
    n = marks.size if counts is None else int(counts.sum())
    marked = int(np.count_nonzero(marks) if counts is None else counts[marks].sum())
    classes = {"events": marked} if request.survival else {"cases": marked, "controls": n - marked}
    return {"n": n, "dropped": dropped, **classes}


def _evaluate_group(
    group: tuple[Any, ...],
    sizes: dict[str, int],
    part: dict[str, Column],
    marks: Array,
    request: Request,
) -> Iterator[Finding]:
    def each_score(measure: Callable[[Column, bool], Value]) -> list[Value | str]:
        scores = zip(request.score_keys, request.scores, strict=True)
        return [
            _attempt(request, measure, part[key], name in request.lower) for key, name in scores
        ]

    def finding(estimates: list[Any], time: Any = None) -> Finding:
        for result in estimates:
            if isinstance(result, Estimate):
                result.dropped = sizes["dropped"]
        comparisons = [_compared(estimates[a], estimates[b]) for a, b in request.pairs]
        return Finding(group, sizes, estimates, comparisons, time)

    shared: dict[str, Any] = {key: part.get(key) for key in ("sample_weight", "cluster")}
    outcome, event, counts = part["outcome"], part.get("event", True), part.get("counts")

    def area(score: Column, lower: bool) -> Roc:
        return roc(marks, score, counts=counts, direction="lower" if lower else "higher", **shared)

    def index(score: Column, lower: bool) -> Estimate:
        only_for_times = request.times is not None and request.weighting != "uno"
        return concordance(
            outcome,
            event,
            risk=None if lower else score,
            predicted=score if lower else None,
            weighting=request.weighting,
            tau=request.tau,
            entry=part.get("entry"),
            strata=part.get("strata"),
            cause=request.cause,
            counts=counts,
            censoring=None if only_for_times else request.censoring,
            **shared,
        )

    def at_times(times: Any) -> list[Any]:
        def curves(score: Column, lower: bool) -> Sequence[Roc]:
            risk = as_keys(score, reverse_order=lower)[0]
            options = {"cause": request.cause, "censoring": request.censoring, **shared}
            return dynamic_auc(outcome, event, risk=risk, times=times, **options).by_time

        return each_score(curves)

    yield finding(each_score(index if request.survival else area))
    if request.times is not None:
        together = at_times(request.times)
        for number, time in enumerate(request.times):
            # In a group, one time may lack cases while the others are fine.
            apart = isinstance(together[0], str)
            curves = at_times([time]) if apart else together
            yield finding(
                [c if isinstance(c, str) else c[0 if apart else number] for c in curves], time
            )


def _attempt(request: Request, measure: Callable[..., Value], *arguments: Any) -> Value | str:
    """One group's lack of data must not stop the others."""
    try:
        return measure(*arguments)
    except UndefinedError as error:
        if not request.by:
            raise
        return str(error)


def _compared(a: Estimate | str, b: Estimate | str) -> Any:
    if isinstance(a, str) or isinstance(b, str):
        return a if isinstance(a, str) else b
    try:
        return compare(a, b, paired=True)
    except UndefinedError as error:
        return str(error)
