"""What every engine offers: it stores rows, deals them out by range, and maps over the ranges."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np

from concordant.inputs.columns import Array

Result = TypeVar("Result")
Part: TypeAlias = dict[str, Array]
"""Some rows, as plain numeric columns."""
Schema: TypeAlias = dict[str, np.dtype[Any]]
Range: TypeAlias = tuple[int, ...]
"""Ranges sort as their keys do."""

GROUP = "group"
"""Rows that have this column of integers are ordered by it first, and then by their key."""


class Piece(NamedTuple):
    """A whole range, or some of the rows of a `tied` one, which holds a single group and key."""

    range: Range
    tied: bool
    rows: Part


class Ranges(Protocol):
    def collect(
        self, work: Callable[[Piece], Result], columns: Sequence[str] | None = None
    ) -> Iterable[Result]:
        """The small result of `work` on each piece, in any order. It may read only `columns`."""

    def transform(
        self, work: Callable[[Piece], Part], schema: Schema, key: str | None = None
    ) -> "Store":
        """The rows that `work` makes of each piece. `key` hints at how they will be dealt out."""


class Store(Protocol):
    @property
    def schema(self) -> Schema: ...

    @property
    def size(self) -> int: ...

    def by_range(self, key: str, columns: Sequence[str], row_bytes: int) -> Ranges:
        """These columns, dealt out by `key`. Work on a piece takes `row_bytes` for each row."""


def length(part: Part) -> int:
    return next(iter(part.values())).size


@dataclass
class HeldRows:
    """Rows in memory, which make one range."""

    rows: Part

    @property
    def schema(self) -> Schema:
        return {name: values.dtype for name, values in self.rows.items()}

    @property
    def size(self) -> int:
        return length(self.rows)

    def by_range(self, key: str, columns: Sequence[str], row_bytes: int) -> "HeldRows":
        return HeldRows({name: self.rows[name] for name in columns})

    def collect(
        self, work: Callable[[Piece], Result], columns: Sequence[str] | None = None
    ) -> list[Result]:
        return [work(Piece((), False, self.rows))]

    def transform(
        self, work: Callable[[Piece], Part], schema: Schema, key: str | None = None
    ) -> "HeldRows":
        return HeldRows(self.collect(work)[0])
