"""What `evaluate` was asked for, checked before any row is read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from concordant import limits
from concordant.inputs.errors import InputError, listed, quoted
from concordant.inputs.options import (
    check_alternative,
    check_choice,
    check_limit,
    check_single,
    is_several,
    number_between,
    positive_number,
)
from concordant.reading.selection import Kind, Role, Selection
from concordant.survival.counting import WEIGHTINGS

_ALL_PAIRS_UP_TO = 4
"""More scores than this are each compared with one reference."""

_BINARY_ONLY = (
    "pos_label",
    "threshold",
    "sensitivity",
    "specificity",
    "best",
    "partial_specificity",
    "partial_sensitivity",
)
_SURVIVAL_ONLY = ("tau", "entry", "strata", "cause", "censoring", "times")

_OPTIONAL_ROLES: dict[str, Kind] = {
    "sample_weight": "amount",
    "counts": "amount",
    "entry": "amount",
    "cluster": "name",
    "strata": "name",
    "event": "label",
}


@dataclass
class Request:
    """The arguments of `evaluate`, under the same names."""

    outcome: Any
    scores: list[Any]
    event: Any
    by: list[Any]
    lower: list[Any]
    pos_label: Any
    sample_weight: Any
    counts: Any
    cluster: Any
    nan_policy: Any
    weighting: Any
    tau: Any
    entry: Any
    strata: Any
    cause: Any
    censoring: Any
    times: Any
    level: float
    interval: Any
    reference: Any
    null: float | None
    alternative: Any
    threshold: Any
    sensitivity: float | None
    specificity: float | None
    best: Any
    cost: float
    prevalence: float | None
    n_resamples: int | None
    rng: Any
    partial_specificity: Any
    partial_sensitivity: Any
    roles: dict[str, Role] = field(init=False)
    """By the name that the checks below this layer use in their messages."""

    def __post_init__(self) -> None:
        self.scores, self.by, self.lower = map(_as_list, (self.scores, self.by, self.lower))
        self.times = None if self.times is None else _as_list(self.times)
        self._check_columns()
        self._check_options()
        self.roles = {"outcome": Role(self.outcome, "amount" if self.survival else "label")}
        self.roles |= {
            key: Role(name, "number")
            for key, name in zip(self.score_keys, self.scores, strict=True)
        }
        self.roles |= {
            key: Role(name, "name") for key, name in zip(self.by_keys, self.by, strict=True)
        }
        for key, kind in _OPTIONAL_ROLES.items():
            if (column := getattr(self, key)) is not None and column is not True:
                self.roles[key] = Role(column, kind)

    @property
    def survival(self) -> bool:
        return self.event is not None

    @property
    def score_keys(self) -> list[str]:
        return [f"scores[{number}]" for number in range(len(self.scores))]

    @property
    def by_keys(self) -> list[str]:
        return [f"by[{number}]" for number in range(len(self.by))]

    @property
    def selection(self) -> Selection:
        return Selection(self.roles)

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The scores to compare, as positions (a, b)."""
        count = len(self.scores)
        if self.reference is None and count <= _ALL_PAIRS_UP_TO:
            return [(a, b) for a in range(count) for b in range(a + 1, count)]
        base = 0 if self.reference is None else self.scores.index(self.reference)
        return [(a, base) for a in range(count) if a != base]

    @property
    def needing_rows(self) -> str | None:
        """What, if anything, rules out working from summaries of score ranges."""
        if self.survival:
            return "A survival outcome"
        given = [name for name in ("cluster", *_BINARY_ONLY[1:]) if getattr(self, name) is not None]
        return f"`{given[0]}`" if given else None

    def terms(self) -> dict[str, str]:
        """How messages from the layers below should name this table's columns."""
        terms = {key: f"column {quoted(role.column)}" for key, role in self.roles.items()}
        return terms | {"y_true": terms["outcome"], "time": terms["outcome"]}

    def _check_columns(self) -> None:
        if not self.scores:
            raise InputError("`scores` must name at least one column.")
        check_limit("`scores`", len(self.scores), limits.COMPARED, "Evaluate fewer at a time.")
        single = ("outcome", "reference", *_OPTIONAL_ROLES)
        named = [(name, getattr(self, name)) for name in single if getattr(self, name) is not None]
        named += [
            (name, column) for name in ("scores", "by", "lower") for column in getattr(self, name)
        ]
        for name, column in named:
            if not isinstance(column, str | int) or column is False:
                raise InputError(f"`{name}` must name a column, not be a {type(column).__name__}.")
        for name in "scores", "by":
            if len(set(getattr(self, name))) < len(getattr(self, name)):
                raise InputError(f"`{name}` names one column twice.")
        for name, columns in ("lower", self.lower), ("reference", _as_list(self.reference)):
            if strangers := [column for column in columns if column not in self.scores]:
                raise InputError(
                    "`{name}` names {values}, which is not among `scores` ({other}).",
                    name=name,
                    values=listed(strangers),
                    other=listed(self.scores),
                )

    def _check_options(self) -> None:
        check_choice("nan_policy", self.nan_policy, ("raise", "omit"))
        check_choice("interval", self.interval, ("score", "wald", "logit"))
        check_choice("best", self.best, (None, "youden", "closest"))
        check_alternative(self.alternative)
        check_choice("weighting", self.weighting, WEIGHTINGS)
        for time in self.times or ():
            check_single("times", time)
        self.level, self.cost = (
            number_between("level", self.level),
            positive_number("cost", self.cost),
        )
        for name in "null", "prevalence":
            if getattr(self, name) is not None:
                setattr(self, name, number_between(name, getattr(self, name)))
        for name in _BINARY_ONLY if self.survival else _SURVIVAL_ONLY:
            if getattr(self, name) is not None:
                raise InputError(
                    f"`{name}` {'cannot go with' if self.survival else 'needs'} `event`."
                )
        chosen = any(rule is not None for rule in (self.best, self.sensitivity, self.specificity))
        needs = {
            "`weighting` needs `event`": self.weighting != "harrell" and not self.survival,
            "`alternative` needs `null`": self.alternative != "two-sided" and self.null is None,
            "`reference` needs at least two `scores`": self.reference is not None
            and len(self.scores) < 2,
            "`cost` needs `best`": self.cost != 1 and self.best is None,
            "`prevalence` needs a cut-off, such as `best`": self.prevalence is not None
            and not (chosen or self.threshold is not None),
            "`n_resamples` needs a cut-off chosen by `best`, `sensitivity` or `specificity`": (
                self.n_resamples is not None and not chosen
            ),
            "`rng` needs `n_resamples`": self.rng is not None and self.n_resamples is None,
        }
        if self.times is not None:
            needs |= {
                f"`times` cannot go with `{name}`": getattr(self, name) is not None
                for name in ("entry", "strata", "counts")
            }
        for message, violated in needs.items():
            if violated:
                raise InputError(message + ".")


def _as_list(values: Any) -> list[Any]:
    if values is None:
        return []
    several = is_several(values) or isinstance(values, Iterator)
    return [
        item.item() if _is_numpy_number(item) else item
        for item in (values if several else [values])
    ]


def _is_numpy_number(value: Any) -> bool:
    return (
        isinstance(value, np.generic | np.ndarray)
        and not value.ndim
        and value.dtype.kind not in "mM"
    )
