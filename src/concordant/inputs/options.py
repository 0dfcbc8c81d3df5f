"""Checks of single-valued options."""

import math
from collections.abc import Sequence, Sized
from contextlib import suppress
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias

import numpy as np

from concordant.inputs.columns import is_missing
from concordant.inputs.errors import InputError, listed, quoted

Direction: TypeAlias = Literal["higher", "lower"]
NanPolicy: TypeAlias = Literal["raise", "omit"]
Alternative: TypeAlias = Literal["two-sided", "greater", "less"]
Seed: TypeAlias = int | np.random.SeedSequence | np.random.Generator | None


def check_choice(name: str, value: object, choices: Sequence[str | None]) -> None:
    if not (isinstance(value, str | None) and value in choices):
        raise InputError(
            "`{name}` must be one of {values}, not {value}.",
            name=name,
            values=listed(choices),
            value=quoted(value),
        )


def check_alternative(alternative: object) -> None:
    check_choice("alternative", alternative, ("two-sided", "greater", "less"))


def is_several(value: object) -> bool:
    sized = isinstance(value, Sized) and not isinstance(value, str | bytes)
    return sized and getattr(value, "ndim", 1) > 0


def has_length(value: Any, length: int) -> bool:
    """Whether it is a sequence of so many values. A sparse matrix has no length."""
    return is_several(value) and not hasattr(value, "nnz") and len(value) == length


def check_single(name: str, value: object) -> None:
    """An array would be compared cell by cell, and a missing value equals nothing."""
    if value is not None and (is_several(value) or is_missing(np.asarray(value).item())):
        raise InputError("`{name}` must be one value, not {value}.", name=name, value=quoted(value))


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise InputError(
            "`{name}` must be True or False, not {value}.", name=name, value=quoted(value)
        )


def number_between(
    name: str, value: object, low: float = 0, high: float = 1, *, closed: bool = False
) -> float:
    """The value as a float, which must lie inside (low, high), or [low, high] if `closed`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        with suppress(OverflowError):
            number = float(value)
            if low < number < high or (closed and number in (low, high)):
                return number
    if math.isinf(high):
        bounds = "that is finite" if math.isinf(low) else f"above {low:g}"
    else:
        bounds = f"from {low:g} to {high:g}" if closed else f"strictly between {low:g} and {high:g}"
    raise InputError(
        "`{name}` must be a number {bounds}, not {value}.",
        name=name,
        bounds=bounds,
        value=quoted(value),
    )


def positive_number(name: str, value: object) -> float:
    return number_between(name, value, 0, math.inf)


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    raise InputError(
        "`{name}` must be a whole number from {low} to the limit of {high:,}, not {value}.",
        name=name,
        low=low,
        high=high,
        value=quoted(value),
    )


def check_limit(what: str, size: float, limit: int, remedy: str) -> None:
    if size > limit:
        raise InputError(f"There are {size:,.0f} {what}, over the limit of {limit:,}. {remedy}")


def generator(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(
            "`rng` must be a whole number of 0 or more, or a NumPy Generator, not {value}.",
            value=quoted(rng),
        ) from None
