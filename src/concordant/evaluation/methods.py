"""A report's methods: a paragraph that can go into a paper, and a footer for the terminal."""

from collections.abc import Iterator

from concordant import __version__
from concordant.evaluation.measured import Row
from concordant.evaluation.tasks.task import Task
from concordant.inference.display import percent
from concordant.inputs.errors import listed, quoted

_INTERVALS = {
    "score": "score intervals (Wilson's interval at the effective sample size that the standard "
    "error implies, with a small-sample adjustment)",
    "wald": "Wald intervals",
    "logit": "Wald intervals on the logit scale",
}
_COMPARISONS = {
    "score": "paired score tests (concordant's own, which apply Wilson's principle to the "
    "estimates' covariance)",
    "wald": "paired Wald tests",
}
_GROUP_TESTS = {
    ("score", False): "a chi-square score test",
    ("score", True): "a score test with Welch's F correction",
    ("anova-type", True): "an ANOVA-type F test",
    ("wald", False): "Cochran's chi-square test",
}
"""By their method, and whether they have an F statistic."""
_SAMPLING = {
    "sample_weight": "Rows had the sampling weights in {}.",
    "counts": "Each row stood for the number of subjects in {}.",
    "cluster": "Rows with the same {} were treated as one cluster.",
}


def footer(task: Task, group_tests: list[Row]) -> str:
    """What a reader of the printed table must know."""
    variables, inference = task.variables, task.inference
    parts = [f"{inference.interval.capitalize()} intervals", f"errors by {task.error_method()}"]
    if variables.pairs:
        parts.append(f"paired {inference.comparison.replace('wald', 'Wald')} tests")
    if tests := _tests_of_groups(group_tests):
        parts.append(f"groups compared by {tests}")
    parts += task.footnotes()
    if variables.lower:
        parts.append(f"reversed: {listed(variables.lower)}")
    if inference.alternative != "two-sided":
        parts.append(f"alternative: {inference.alternative}")
    parts += (f"{name.removeprefix('sample_')}: {value}" for name, value in _sampling(task))
    return "; ".join(parts) + "."


def paragraph(task: Task, dropped: int, group_tests: list[Row]) -> str:
    missing = f"Rows with a missing value ({dropped:,}) were left out."
    sentences = [
        *task.definition(),
        *(
            f"The grades of {quoted(name)} were, from the lowest, {listed(grades, 50)}."
            for name, grades in task.variables.grades.items()
        ),
        *(_SAMPLING[name].format(value) for name, value in _sampling(task)),
        *_inference(task, group_tests),
        *task.further_methods(),
        missing if dropped else "No row had a missing value.",
        f"Analyses used concordant {__version__}.",
    ]
    return " ".join(sentences)


def _sampling(task: Task) -> list[tuple[str, str]]:
    columns = ((name, getattr(task.variables, name)) for name in _SAMPLING)
    return [(name, quoted(column)) for name, column in columns if column is not None]


def _inference(task: Task, group_tests: list[Row]) -> Iterator[str]:
    variables, inference = task.variables, task.inference
    yield f"Standard errors were estimated by {task.error_method()}."
    level = percent(inference.level)
    yield f"The {level} confidence intervals are {_INTERVALS[inference.interval]}."
    if inference.null is not None:
        against = f"{inference.null} ({inference.alternative})"
        yield f"The matching test set each estimate against {against}."
    if variables.pairs:
        yield f"Scores were compared by two-sided {_COMPARISONS[inference.comparison]}."
    if variables.pairs[1:]:
        yield "Their p-values were also adjusted by Holm's method; their intervals were not."
    if variables.period:
        yield f"The dates in {quoted(variables.by[0])} were grouped by {variables.period}."
    if tests := _tests_of_groups(group_tests):
        yield f"Groups of {listed(variables.by, 50)} were compared by {tests}."


def _tests_of_groups(rows: list[Row]) -> str:
    used = dict.fromkeys((row["method"], "error_df" in row) for row in rows if "method" in row)
    return " or ".join(_GROUP_TESTS[test] for test in used)
