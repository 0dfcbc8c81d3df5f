"""Comparisons of dynamic AUCs: one at each time, with their numbers as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

import numpy as np

from concordant.inference.comparison import Comparison
from concordant.inference.display import Printed
from concordant.inference.estimate import Estimate
from concordant.inference.several import ManyComparison
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError
from concordant.inputs.spelling import readable
from concordant.storage import Stored

Tested = TypeVar("Tested", Comparison, ManyComparison)


@runtime_checkable
class OverTime(Protocol):
    """An estimate at each of several times."""

    @property
    def times(self) -> Array: ...

    @property
    def by_time(self) -> Sequence[Estimate]: ...


def at_each_time(results: Sequence[OverTime]) -> list[tuple[Estimate, ...]]:
    if not all(np.array_equal(result.times, results[0].times) for result in results):
        raise InputError("The results' `times` differ. Give all the same times, in one order.")
    return list(zip(*(result.by_time for result in results), strict=True))


@dataclass(frozen=True, repr=False, eq=False)
class _TestedOverTime(Stored, Printed, Generic[Tested]):
    times: Array
    by_time: tuple[Tested, ...]

    def _each(self, name: str) -> Array:
        return np.array([getattr(comparison, name) for comparison in self.by_time])

    @property
    def statistic(self) -> Array:
        """The test's statistic at each time."""
        return self._each("statistic")

    @property
    def pvalue(self) -> Array:
        """The p-value at each time, not adjusted for the other times."""
        return self._each("pvalue")

    @property
    def covariance(self) -> Array:
        """The estimates' covariance at each time."""
        return self._each("covariance")

    def _lines(self) -> list[tuple[str, str]]:
        lines = zip(self.times, self.by_time, strict=True)
        facts: list[tuple[str, str]] = [
            (f"At {readable(time)}", tested._headline()) for time, tested in lines
        ]
        return [*facts, ("Test", self.by_time[0]._test())]


class TimeComparison(_TestedOverTime[Comparison]):
    """Two dynamic AUCs compared at each of `times`. Made by `compare`.

    Attributes
    ----------
    times : ndarray
        All arrays are in this order.
    by_time : tuple of Comparison
    """

    @property
    def difference(self) -> Array:
        """a - b at each time."""
        return self._each("difference")

    @property
    def se(self) -> Array:
        """The standard error of each difference."""
        return self._each("se")

    def ci(self, level: float = 0.95) -> tuple[Array, Array]:
        """Give pointwise intervals.

        Parameters
        ----------
        level : float
            As in `Comparison.ci`.

        Returns
        -------
        low, high : ndarray
        """
        low, high = np.array([comparison.ci(level) for comparison in self.by_time]).T
        return low, high

    def to_dict(self, level: float = 0.95) -> dict[str, list[Any]]:
        """Give plain values for JSON.

        Parameters
        ----------
        level : float
            As in `Comparison.ci`.

        Returns
        -------
        dict
            A list for each key.
        """
        return by_key(self.times, [comparison.to_dict(level) for comparison in self.by_time])

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        return "Difference in dynamic AUC", self._lines()


class TimeManyComparison(_TestedOverTime[ManyComparison]):
    """Several dynamic AUCs compared at each of `times`. Made by `compare_many`.

    Attributes
    ----------
    times : ndarray
        All arrays are in this order.
    by_time : tuple of ManyComparison
        Each has that time's contrasts.
    """

    @property
    def df(self) -> Array:
        """The test's degrees of freedom at each time."""
        return self._each("df")

    def to_dict(self) -> dict[str, list[Any]]:
        """Give plain values for JSON.

        Returns
        -------
        dict
            A list for each key.
        """
        return by_key(self.times, [comparison.to_dict() for comparison in self.by_time])

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        return "Do the dynamic AUCs differ?", self._lines()


def by_key(times: Array, rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """One dict for each time, as one list for each key."""
    keys = dict.fromkeys(key for row in rows for key in row)
    plain = times.tolist() if times.dtype.kind in "biuf" else [readable(time) for time in times]
    return {"times": plain} | {key: [row.get(key) for row in rows] for key in keys}
