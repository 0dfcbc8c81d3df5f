"""The one stored format: a result pickles as a kind, a version, and arrays and primitives.

A pickle names only `restore`, so classes can move. Changing a kind's fields needs a new FORMAT.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Generic, Self, TypeVar

from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError

Value = TypeVar("Value")

FORMAT = 2

_HOMES = {
    "binary.accumulated": "MeanOfTallies",
    "binary.piles": "Tallies",
    "binary.measuring": "Statistic",
    "binary.scores": "CurveEvidence RowScores SketchedScores TalliedScores",
    "inference.design": "Design",
    "inference.estimate": "Measure",
    "inference.evidence": "Influences Summarised",
    "inference.precision": "Precision Share",
    "inference.sampling": "Extent Sampling",
    "inputs.labels": "LabelReader",
    "inputs.rows": "Rows",
    "inputs.scales": "Scale",
    "pairs.ordered.windows": "Windows",
    "pairs.sorting.ordering": "Ranks",
    "pairs.two_classes.summary": "ClassSummary Summary",
    "pairs.two_classes.tally": "Tally",
    "studies.pooling": "Heterogeneity",
    "survival.at_time": "Cohort MeanOverTime TimeScores",
    "survival.counting": "PairRule",
    "survival.index": "Jackknife",
    "survival.timeline": "Entries Timeline",
}
"""Where the kinds live that are parts of results. All other kinds are public names."""

_MODULES = {kind: f"concordant.{home}" for home, kinds in _HOMES.items() for kind in kinds.split()}


class lazy(Generic[Value]):  # noqa: N801
    """`cached_property` without Python 3.11's shared lock, which a fork can strand.

    What it has worked out is neither stored nor copied.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value


class Stored:
    """A result that later releases can open."""

    def _fields(self) -> dict[str, Any]:
        return _fields_of(self)

    def _restore(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced(self, self._fields())

    def __copy__(self) -> Self:
        result = object.__new__(type(self))
        result._restore(self._fields())
        return result

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Only format 1 has a state."""
        self._restore(import_module("concordant.migration.format1").upgraded(self, state))


def restore(kind: str, version: int, fields: dict[str, Any]) -> Any:
    if version > FORMAT:
        raise InputError("This was stored by a later release of concordant. Upgrade to open it.")
    made = getattr(import_module(_MODULES.get(kind, "concordant")), kind)
    if not issubclass(made, Stored):
        return made(**fields)
    result = object.__new__(made)
    result._restore(fields)
    return result


def reduced(value: object, fields: dict[str, Any]) -> tuple[Any, ...]:
    return restore, (type(value).__name__, FORMAT, _packed(fields))


class _Part:
    """Stands in for a part of a result while it is pickled."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced(self.value, _fields_of(self.value))


def _packed(value: Any) -> Any:
    kind = type(value)
    if kind in (list, tuple):
        return kind(map(_packed, value))
    if kind is dict:
        return {key: _packed(item) for key, item in value.items()}
    if _MODULES.get(kind.__name__) == kind.__module__:
        return _Part(value)
    is_index = kind.__module__.startswith("pandas") and kind.__name__.endswith("Index")
    return value.to_numpy() if is_index else value  # a stored result must open without pandas


def _fields_of(value: Any) -> dict[str, Any]:
    kind = type(value)
    if not isinstance(value, Stored):
        return {name: getattr(value, name) for name in kind.__match_args__}
    return {k: v for k, v in vars(value).items() if not isinstance(getattr(kind, k, None), lazy)}


def frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array
