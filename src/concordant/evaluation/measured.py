"""What a task measured, before it is put into rows. An error stands in for what is undefined."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

from concordant.evaluation.options import Inference
from concordant.inference.comparison import Comparison
from concordant.inference.estimate import Estimate
from concordant.inference.several import adjusted_pvalues
from concordant.inputs.errors import UndefinedError

Row: TypeAlias = dict[str, Any]
Labels: TypeAlias = tuple[Any, ...]
"""A group's value in each column of `by`. Empty for all the rows together."""
Value = TypeVar("Value")


@dataclass(slots=True)
class GroupResult:
    """One measure of every score in one group."""

    labels: Labels
    sizes: dict[str, int]
    """Rows used and dropped, and the task's own counts, such as cases."""
    estimates: list[Estimate | UndefinedError]
    """One for each score."""
    comparisons: list[Comparison | UndefinedError] = field(default_factory=list)
    """One for each pair of scores."""
    time: Any = None
    """Set for a dynamic AUC."""
    details: list[Row] | None = None
    """Further values for each score's row, such as its cut-offs."""
    compared_details: list[Row] | None = None
    """The same for each pair's row."""


@dataclass
class Results:
    groups: list[GroupResult]
    overall: list[GroupResult] = field(default_factory=list)
    """With `by`, the same for all the rows together."""
    separate: bool = True
    """Whether the groups are separate samples, which clusters that span them prevent."""
    levels: list[list[Any] | None] = field(default_factory=list)
    """For each column of `by`, its categories if they have a stated order."""


def attempt(work: Callable[..., Value], *arguments: Any, **options: Any) -> Value | UndefinedError:
    """One group's lack of data must not stop the others. Neither must an argument's."""
    for argument in arguments:
        if isinstance(argument, UndefinedError):
            return argument
    try:
        return work(*arguments, **options)
    except UndefinedError as error:
        error.__context__ = None
        return error.with_traceback(None)  # which would keep the group's rows alive


def estimate_values(result: Estimate | UndefinedError, inference: Inference) -> Row:
    """The estimate with its error and interval, or as much of that as is defined."""
    row: Row = dict.fromkeys(("estimate", "se", "low", "high"))
    if isinstance(result, UndefinedError):
        return row | {"reason": result}
    try:
        row["estimate"] = result.estimate
        row["se"] = result.se
        row["low"], row["high"] = result.ci(inference.level, inference.interval)
    except UndefinedError as error:
        row["reason"] = error
    return row


def comparison_values(found: list[Comparison | UndefinedError], inference: Inference) -> list[Row]:
    """One family of comparisons, within which p-values are adjusted."""
    blank: Row = dict.fromkeys(("difference", "se", "low", "high", "statistic", "pvalue"))
    rows: list[Row] = [
        blank | {"adjusted_pvalue": None, "reason": comparison}
        if isinstance(comparison, UndefinedError)
        else comparison.to_dict(inference.level)
        for comparison in found
    ]
    tested = [row for row in rows if row["pvalue"] is not None]
    pvalues = [row["pvalue"] for row in tested]
    adjusted = adjusted_pvalues(pvalues) if len(pvalues) > 1 else pvalues
    for row, pvalue in zip(tested, adjusted, strict=True):
        row["adjusted_pvalue"] = pvalue
    return rows
