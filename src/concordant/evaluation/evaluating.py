"""`evaluate`: from its arguments to a task, and from the task's results to a report."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from concordant.binary.grouped import Average
from concordant.engines.budget import Budget
from concordant.evaluation import methods
from concordant.evaluation.grouping import arrange
from concordant.evaluation.measured import Results
from concordant.evaluation.options import Inference, Period, Variables, as_tuple, refuse_given
from concordant.evaluation.results import Report
from concordant.evaluation.routes import Route
from concordant.evaluation.tabulating import Tabulator
from concordant.evaluation.tasks.binary import BinaryTask
from concordant.evaluation.tasks.curve import CurveRequest
from concordant.evaluation.tasks.task import Task
from concordant.evaluation.tasks.within import WithinTask
from concordant.inference.intervals import IntervalMethod
from concordant.inputs.columns import Data
from concordant.inputs.errors import InputError
from concordant.inputs.options import Alternative, NanPolicy, Seed, check_flag
from concordant.pairs.runtime.threads import one_ahead
from concordant.reading.files import expand, read_files
from concordant.reading.selection import FileOptions
from concordant.report.about import About


def evaluate(
    data: Any,
    *,
    outcome: str,
    scores: str | Sequence[str],
    event: str | Literal[True] | None = None,
    ordered: bool = False,
    within: str | None = None,
    average: Average = "equal",
    by: str | Sequence[str] | None = None,
    period: Period | None = None,
    lower: str | Sequence[str] = (),
    grades: Mapping[str, Sequence[Any]] | None = None,
    pos_label: Any = None,
    sample_weight: str | None = None,
    counts: str | None = None,
    cluster: str | None = None,
    nan_policy: NanPolicy = "raise",
    weighting: Literal["harrell", "uno", "peto", "equal"] = "harrell",
    tau: Any = None,
    entry: str | None = None,
    strata: str | None = None,
    cause: Any = None,
    censored: Any = None,
    censoring: tuple[Data, Data] | None = None,
    times: Data | None = None,
    level: float = 0.95,
    interval: IntervalMethod = "score",
    reference: str | None = None,
    null: float | None = None,
    alternative: Alternative = "two-sided",
    average_precision: bool = False,
    ks: bool = False,
    threshold: Any = None,
    sensitivity: float | Sequence[float] | None = None,
    specificity: float | Sequence[float] | None = None,
    best: Literal["youden", "closest"] | None = None,
    cost: float | None = None,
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

    A binary outcome gets the AUC, and a time or measurement the C-index. A higher score points to
    a case, an earlier event or a higher measurement, and tied scores count half.

    Parameters
    ----------
    data : path, glob, list of paths, table or query
        A pandas, Polars or Arrow table, a dict of columns, a DuckDB relation, a Polars LazyFrame
        or a Spark DataFrame. Rows that do not fit in `memory` are spilled to temporary files.
    outcome : str
        The column with two classes, unless `event` or `ordered` says otherwise.
    scores : str or list of str
        The columns to evaluate.
    event : str or True, optional
        With it, `outcome` is a time and the scores are risks. True says that none is censored.
    ordered : bool
        Whether `outcome` is a measurement or grade that is not censored.
    within : str, optional
        Give the mean of the AUCs within the groups of this column, as `grouped_auc` does.
    average : {"equal", "rows", "positives", "pairs"}
        How those groups are weighed.
    by : str or list of str, optional
        Give a row for each group, the overall row, and a test of whether the groups differ.
    period : {"month", "quarter", "year"}, optional
        Cut the dates in the first column of `by` into these.
    lower : str or list of str
        The scores that run the other way.
    grades : dict, optional
        For a score or an ordered outcome, its grades from the lowest, as ``{"rating": [*"CBA"]}``.
    pos_label : optional
        The label of a case, or of an event.
    sample_weight, counts, cluster : str, optional
        Columns, which mean what they do in `roc`.
    nan_policy : {"raise", "omit"}
        Whether a row with a missing value is refused, or dropped and counted.
    weighting, tau, entry, strata, cause, censored, censoring : optional
        As in `concordance`, with `entry` and `strata` naming columns.
    times : list, optional
        Add the dynamic AUC at each.
    level : float
        Of the intervals.
    interval : {"score", "wald", "logit"}
        As `method` in `Estimate.ci`. "wald" makes the comparisons Wald's too.
    reference : str, optional
        Compare each score with this one. By default up to four scores are compared two by two,
        and more with the first.
    null : float, optional
        Test each estimate against this value.
    alternative : {"two-sided", "less", "greater"}
        The direction of that test.
    average_precision, ks : bool
        Add the average precision, or the Kolmogorov-Smirnov statistic.
    threshold : value or dict, optional
        A cut-off for all the scores, or one for each of some of them.
    sensitivity, specificity : float or list of float, optional
        Find the best cut-off that reaches each of these rates.
    best : {"youden", "closest"}, optional
        Find the best cut-off by this rule.
    cost : float, optional
        Of a false negative against a false positive. With it, `best` also weighs by `prevalence`.
    prevalence : float, optional
        The share of cases at which to give predictive values.
    n_resamples : int, optional
        Choose those cut-offs anew in so many resamples, and give their rates out of bag.
    rng : int or Generator, optional
        Makes the resamples repeatable.
    partial_specificity, partial_sensitivity : (low, high), optional
        Ranges for a partial AUC.
    memory : str or int, optional
        A cap such as "1GB" when reading files and queries. The default is half the machine's.
    sheet, separator, decimal, encoding : optional
        For a file that is ambiguous without them.

    Returns
    -------
    Report
        Rows of plain values, which print as tables and can be drawn or written as a page.

    Examples
    --------
    >>> table = {"ill": [0, 0, 1, 1], "marker": [1, 2, 2, 3]}
    >>> evaluate(table, outcome="ill", scores="marker").results[0]["estimate"]
    0.875
    """
    check_flag("ordered", ordered)
    variables = Variables(
        outcome=outcome,
        scores=as_tuple(scores),
        lower=as_tuple(lower),
        reference=reference,
        grades={} if grades is None else grades,
        by=as_tuple(by),
        period=period,
        sample_weight=sample_weight,
        counts=counts,
        cluster=cluster,
        nan_policy=nan_policy,
    )
    inference = Inference(level, interval, null, alternative)
    if not isinstance(threshold, Mapping):
        threshold = dict.fromkeys(variables.scores, threshold)
    variables.check_among_scores("threshold", tuple(threshold))
    curve = CurveRequest(
        average_precision=average_precision,
        ks=ks,
        thresholds={score: cut for score, cut in threshold.items() if cut is not None},
        sensitivity=as_tuple(sensitivity),
        specificity=as_tuple(specificity),
        best=best,
        cost=cost,
        prevalence=prevalence,
        n_resamples=n_resamples,
        rng=rng,
        partial_specificity=partial_specificity,
        partial_sensitivity=partial_sensitivity,
    )
    if event is None:
        refuse_given(
            "needs `event`",
            weighting=not (isinstance(weighting, str) and weighting == "harrell"),
            tau=tau is not None,
            entry=entry,
            cause=cause is not None,
            censored=censored is not None,
            censoring=censoring,
            times=times,
        )
    if within is None:
        refuse_given(
            "needs `within`", average=not (isinstance(average, str) and average == "equal")
        )
    task: Task
    if event is not None:
        from concordant.evaluation.tasks.survival import SurvivalTask

        refuse_given("cannot go with `event`", ordered=bool(ordered), within=within, **curve.given)
        task = SurvivalTask(
            variables,
            inference,
            event=event,
            pos_label=pos_label,
            censored=censored,
            cause=cause,
            weighting=weighting,
            tau=tau,
            entry=entry,
            strata=strata,
            censoring=censoring,
            times=as_tuple(times),
        )
    elif ordered:
        from concordant.evaluation.tasks.ordered import OrderedTask

        refuse_given(
            "cannot go with `ordered`",
            pos_label=pos_label is not None,
            within=within,
            **curve.given,
        )
        task = OrderedTask(variables, inference, strata)
    else:
        refuse_given("needs `event` or `ordered`", strata=strata)
        if within is None:
            task = BinaryTask(variables, inference, pos_label, curve)
        else:
            refuse_given("cannot go with `within`", **curve.given)
            task = WithinTask(variables, inference, pos_label, within, average)
    return _run(task, data, FileOptions(sheet, separator, decimal, encoding), Budget(memory))


def _run(task: Task, data: Any, options: FileOptions, budget: Budget) -> Report:
    route, sources = Route(task, budget), list[Path]()
    patterns = data if isinstance(data, list | tuple) else [data]
    try:
        if patterns and all(isinstance(item, str | os.PathLike) for item in patterns):
            sources = expand(patterns)
            results = route.stream(one_ahead(read_files(sources, route.selection, options)))
        else:
            options.allow_only("a table that is not a file")
            results = route.table(data)
        return _report(task, results, route.from_text, [path.absolute() for path in sources])
    except InputError as error:
        raise error.reworded(task.terms(), route.locate) from None


def _report(task: Task, results: Results, from_text: bool, sources: list[Path]) -> Report:
    by, rows = task.variables.by, Tabulator(task)
    period = arrange(results, from_text, task.variables.period is not None) if by else None
    tests = list(rows.group_tests(results)) if by else []
    dropped = (results.overall or results.groups)[0].sizes["dropped"]
    about = About(
        title=task.title(),
        summary=task.summary(),
        methods=methods.paragraph(task, dropped, tests),
        footer=methods.footer(task, tests),
        measure=task.measure,
        level=task.inference.level,
        interval=task.inference.interval,
        null=task.inference.null,
        by=list(by),
        period=None if period is None else by[period],
    )
    return Report(
        rows.estimates(results.groups),
        rows.comparisons(results.groups),
        tests,
        rows.estimates(results.overall),
        sources,
        about,
        [
            None if isinstance(estimate, InputError) else estimate
            for result in results.groups + results.overall
            for estimate in result.estimates
        ],
    )
