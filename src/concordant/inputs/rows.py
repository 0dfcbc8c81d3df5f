"""Which rows are used, and what each weighs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from concordant import limits
from concordant.inputs.columns import Array, Column, Data, as_column
from concordant.inputs.errors import InputError, UndefinedError, quoted
from concordant.inputs.options import check_choice, check_limit
from concordant.inputs.scales import as_floats

# Variances multiply four weights, so larger or smaller ones are rescaled first.
_SAFE_WEIGHTS = (2.0**-50, 2.0**50)


@dataclass(slots=True)
class Rows:
    """The rows that take part. Arrays other than `kept` have one entry for each of those."""

    given: int
    kept: Array | None = None
    dropped: int = 0
    weight: Array | None = None
    unit: float = 1.0
    """The caller's weights are `weight * unit`."""
    counts: Array | None = None
    index: Any = None
    lightest: float = 1.0
    """No `weight` is below this."""

    def mass(self) -> Array | None:
        """Each row's weight times its count."""
        if self.weight is None or self.counts is None:
            return self.counts if self.weight is None else self.weight
        mass: Array = self.weight * self.counts
        return mass

    def select(self, values: Array) -> Array:
        return values if self.kept is None else values[self.kept]

    def among_all(self, values: Array) -> Array:
        """Values back in the caller's order, with 0 for rows that took no part."""
        if self.kept is None:
            return values
        placed = np.zeros((self.given, *values.shape[1:]))
        placed[self.kept] = values
        return placed

    def owned(self) -> "Rows":
        """A copy that the caller's later changes cannot reach."""
        weight, counts = (
            None if part is None else part.copy() for part in (self.weight, self.counts)
        )
        return replace(self, weight=weight, counts=counts)

    def located(self, error: InputError) -> InputError:
        """An error about a kept row, with that row's position among all the caller's rows."""
        if self.kept is None or error.position is None:
            return error
        return error.moved(int(np.flatnonzero(self.kept)[error.position]))


def optional_column(name: str, data: Data | None) -> Column | None:
    return None if data is None else as_column(name, data)


def usable_rows(
    variables: Sequence[Column | None],
    sample_weight: Data | None = None,
    counts: Data | None = None,
    nan_policy: str | None = "raise",
    *,
    may_be_empty: bool = False,
) -> Rows:
    """Check that the columns line up, and find the rows with no missing value and some weight.

    `nan_policy` is None for a function that has no such option.
    """
    if nan_policy is not None:
        check_choice("nan_policy", nan_policy, ("raise", "omit"))
    weights = optional_column("sample_weight", sample_weight)
    repeats = optional_column("counts", counts)
    columns = [column for column in (*variables, weights, repeats) if column is not None]
    rows = Rows(columns[0].values.size, index=_shared_index(columns))
    missing = missing_rows(columns, nan_policy)
    if missing is not None:
        rows.kept, rows.dropped = ~missing, int(dropped_counts(repeats, missing).sum())
    if repeats is not None:
        rows.counts = _checked_counts(repeats, rows)
    if weights is not None:
        weight, lightest, heaviest = _checked_amounts(weights, rows)
        rows.unit = weight_unit(heaviest)
        rows.weight = weight if rows.unit == 1 else weight / rows.unit
        rows.lightest = lightest / rows.unit
    if repeats is not None or rows.lightest == 0:
        _drop_weightless(rows)
    if may_be_empty:
        return rows
    if not rows.given:
        raise UndefinedError(f"`{columns[0].name}` is empty: there are no rows to rank.")
    if rows.kept is not None and not rows.kept.any():
        raise UndefinedError(
            "No rows are left: each has a missing value, or a weight or count of 0."
        )
    return rows


def _shared_index(columns: list[Column]) -> Any:
    first = columns[0]
    indexed = None
    for column in columns:
        if column.values.size != first.values.size:
            raise InputError(
                f"`{first.name}` has {first.values.size:,} rows but `{column.name}` has "
                f"{column.values.size:,}. They must have the same length."
            )
        if indexed is None:
            indexed = None if column.index is None else column
        elif column.index is not None and not column.index.equals(indexed.index):
            raise InputError(
                f"`{indexed.name}` and `{column.name}` have different pandas indexes, so their "
                "rows may not match. Align them, or pass .to_numpy() to match by position."
            )
    return None if indexed is None else indexed.index


def missing_rows(columns: list[Column], nan_policy: str | None) -> Array | None:
    anywhere = None
    for column in columns:
        missing = column.missing()
        if missing is None:
            continue
        if nan_policy != "omit":
            raise _missing_value(column.name, int(np.argmax(missing)), nan_policy is not None)
        anywhere = missing if anywhere is None else anywhere | missing
    return anywhere


def dropped_counts(counts: Column | None, lost: Array) -> Array:
    """How many rows each lost row stood for: its count, or 1 if that is missing too."""
    if counts is None:
        return np.ones(np.count_nonzero(lost))
    counts = counts.take(lost)
    amounts = as_floats(counts)
    usable = np.isfinite(amounts) & (amounts >= 0)
    return np.where(usable if counts.null is None else usable & ~counts.null, amounts, 1)


def _missing_value(name: str, position: int, can_omit: bool) -> InputError:
    remedy = 'Pass `nan_policy="omit"` to drop such rows' if can_omit else "Remove such rows first"
    return InputError(
        "`{name}` has a missing value (NaN, null or empty) at {position}. " + remedy + ".",
        position,
        name=name,
    )


def _checked_amounts(column: Column, rows: Rows) -> tuple[Array, float, float]:
    """The amounts, the least and the greatest."""
    amounts = as_floats(column.take(rows.kept))
    least, greatest = float(amounts.min(initial=math.inf)), float(amounts.max(initial=0))
    if least < 0 or greatest == math.inf:
        position = int(np.argmax((amounts < 0) | (amounts == math.inf)))
        raise rows.located(_bad_amount(column.name, amounts[position], position))
    return amounts, least, greatest


def _checked_counts(column: Column, rows: Rows) -> Array:
    counts = _checked_amounts(column, rows)[0]
    fractional = counts != np.floor(counts)
    if fractional.any():
        position = int(np.argmax(fractional))
        raise rows.located(_bad_amount(column.name, counts[position], position))
    check_total_count(np.minimum(counts, 1e30).sum())
    return counts


def check_total_count(total: float) -> None:
    check_limit("rows in `counts`", total, limits.TOTAL_COUNT, "Use `sample_weight` instead.")


def _bad_amount(name: str, value: float, position: int) -> InputError:
    """The error for a weight or count that is negative, infinite or (a count) fractional."""
    template = (
        "`{name}` must be finite and not negative, but has {value} at {position}."
        if value < 0 or math.isinf(value)
        else "`{name}` must be whole numbers, but has the fractional value {value} at {position}. "
        "For sampling weights, use `sample_weight`."
    )
    return InputError(template, position, name=name, value=quoted(value))


def weight_unit(largest: float) -> float:
    """A power of two, so that dividing by it rounds nothing."""
    if largest == 0 or _SAFE_WEIGHTS[0] <= largest <= _SAFE_WEIGHTS[1]:
        return 1.0
    return math.ldexp(1.0, math.frexp(largest)[1] - 1)


def _drop_weightless(rows: Rows) -> None:
    mass = rows.mass()
    if mass is None or mass.min(initial=1) > 0:
        return
    heavy = mass > 0
    rows.kept = heavy if rows.kept is None else rows.among_all(heavy).astype(np.bool_)
    rows.weight = None if rows.weight is None else rows.weight[heavy]
    rows.counts = None if rows.counts is None else rows.counts[heavy]
