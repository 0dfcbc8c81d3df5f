"""The parts of a request that every kind of outcome shares, checked before any row is read."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from concordant import limits
from concordant.inference.intervals import IntervalMethod
from concordant.inputs.errors import InputError, listed
from concordant.inputs.options import (
    Alternative,
    NanPolicy,
    check_alternative,
    check_choice,
    check_limit,
    is_several,
    number_between,
)
from concordant.reading.selection import Kind, Role

Name: TypeAlias = str | int
"""Of a column."""
Period: TypeAlias = Literal["month", "quarter", "year"]

_ALL_PAIRS_UP_TO = 4
"""More scores than this are each compared with one reference."""


@dataclass(frozen=True)
class Variables:
    """Which column holds what. Layers below know a column by its key, such as "scores[0]"."""

    outcome: Name
    scores: tuple[Name, ...]
    lower: tuple[Name, ...]
    reference: Name | None
    grades: Mapping[Any, Any]
    """For some of the columns, their values from the lowest to the highest."""
    by: tuple[Name, ...]
    period: Period | None
    sample_weight: Name | None
    counts: Name | None
    cluster: Name | None
    nan_policy: NanPolicy

    def __post_init__(self) -> None:
        if not self.scores:
            raise InputError("`scores` must name at least one column.")
        check_limit("`scores`", len(self.scores), limits.COMPARED, "Evaluate fewer at a time.")
        check_names("outcome", self.outcome)
        for name in "reference", "sample_weight", "counts", "cluster":
            check_names(name, *as_tuple(getattr(self, name), whole=True))
        for name, columns in ("scores", self.scores), ("by", self.by):
            check_names(name, *columns)
            if len(set(columns)) < len(columns):
                raise InputError(f"`{name}` names one column twice.")
        check_names("lower", *self.lower)
        self.check_among_scores("lower", self.lower)
        self.check_among_scores("reference", as_tuple(self.reference))
        if not isinstance(self.grades, Mapping):
            raise InputError("`grades` must be a dict from a column to its grades, lowest first.")
        for grades in self.grades.values():
            in_order = is_several(grades) and not isinstance(grades, Set | Mapping)
            if not in_order or len({str(g) for g in grades if not is_several(g)}) != len(grades):
                raise InputError("`grades` must list each of a column's grades once, lowest first.")
        check_choice("nan_policy", self.nan_policy, ("raise", "omit"))
        check_choice("period", self.period, (None, "month", "quarter", "year"))
        if self.period is not None and not self.by:
            raise InputError("`period` needs `by` to name a column of dates.")
        if self.reference is not None and len(self.scores) < 2:
            raise InputError("`reference` needs at least two `scores`.")

    def check_among_scores(self, name: str, columns: tuple[Name, ...]) -> None:
        if strangers := [column for column in columns if column not in self.scores]:
            raise InputError(
                "`{name}` names {values}, which is not among `scores` ({other}).",
                name=name,
                values=listed(strangers),
                other=listed(self.scores),
            )

    @property
    def score_keys(self) -> list[str]:
        return [f"scores[{number}]" for number in range(len(self.scores))]

    @property
    def by_keys(self) -> list[str]:
        return [f"by[{number}]" for number in range(len(self.by))]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The scores to compare, as positions (a, b)."""
        count = len(self.scores)
        if self.reference is None and count <= _ALL_PAIRS_UP_TO:
            return [(a, b) for a in range(count) for b in range(a + 1, count)]
        base = 0 if self.reference is None else self.scores.index(self.reference)
        return [(a, base) for a in range(count) if a != base]

    def roles(self, outcome: Kind, score: Kind = "number") -> dict[str, Role]:
        """How each column is read. Grades are text."""
        roles = {"outcome": Role(self.outcome, outcome)}
        for key, name in zip(self.score_keys, self.scores, strict=True):
            roles[key] = Role(name, "name" if name in self.grades else score)
        for key, name in zip(self.by_keys, self.by, strict=True):
            roles[key] = Role(name, "name")
        amounts = optional_roles("amount", sample_weight=self.sample_weight, counts=self.counts)
        return roles | amounts | optional_roles("name", cluster=self.cluster)


@dataclass(frozen=True)
class Inference:
    """Which intervals and tests the estimates get."""

    level: float
    interval: IntervalMethod
    null: float | None
    alternative: Alternative

    def __post_init__(self) -> None:
        object.__setattr__(self, "level", number_between("level", self.level))
        if self.null is not None:
            object.__setattr__(self, "null", number_between("null", self.null))
        check_choice("interval", self.interval, ("score", "wald", "logit"))
        check_alternative(self.alternative)
        if self.alternative != "two-sided" and self.null is None:
            raise InputError("`alternative` needs `null`.")

    @property
    def comparison(self) -> Literal["score", "wald"]:
        return "wald" if self.interval == "wald" else "score"


def optional_roles(kind: Kind, **columns: Name | None) -> dict[str, Role]:
    return {key: Role(name, kind) for key, name in columns.items() if name is not None}


def check_names(argument: str, *columns: object) -> None:
    for column in columns:
        if not isinstance(column, str | int) or isinstance(column, bool):
            raise InputError(f"`{argument}` must name a column, not be a {type(column).__name__}.")


def refuse_given(why: str, **options: object) -> None:
    """No option is ignored. `why` completes the sentence that starts with the option's name."""
    for name, value in options.items():
        if not (value is None or value is False or (isinstance(value, tuple) and not value)):
            raise InputError(f"`{name}` {why}.")


def as_tuple(values: Any, *, whole: bool = False) -> tuple[Any, ...]:
    """None, one value or (unless taken `whole`) several, with NumPy's numbers as Python's."""
    if values is None:
        return ()
    several = not whole and (is_several(values) or isinstance(values, Iterator))
    return tuple(
        item.item() if _is_numpy_number(item) else item
        for item in (values if several else [values])
    )


def _is_numpy_number(value: Any) -> bool:
    return (
        isinstance(value, np.generic | np.ndarray)
        and not value.ndim
        and value.dtype.kind not in "mM"
    )
