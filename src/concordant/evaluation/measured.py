"""What a task measured, before it is put into rows. An error stands in for what is undefined."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

from concordant.inference.comparison import Comparison
from concordant.inference.estimate import Estimate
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
