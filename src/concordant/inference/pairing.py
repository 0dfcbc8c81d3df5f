"""Whether two results come from the same rows, as a paired comparison needs."""

from typing import Any

import numpy as np

from concordant.inference.design import Design
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError
from concordant.pairs.sorting.groups import is_nested


def check_paired(first: Design, second: Design) -> None:
    a, b = first.rows, second.rows
    same = {
        "rows": a.given == b.given and _equal(a.kept, b.kept),
        "pandas indexes": _same_index(a.index, b.index),
        "outcomes": len(first.outcome) == len(second.outcome)
        and all(map(_equal, first.outcome, second.outcome)),
        "weights": _proportional(a.weight, b.weight),
        "counts": _equal(a.counts, b.counts),
        "clusters": _same_partition(first.cluster, second.cluster),
    }
    if a.given == b.given and (a.dropped or b.dropped) and not same["rows"]:
        raise InputError(
            f"Paired results must come from the same rows, but they dropped different rows for "
            f"missing values ({a.dropped:,} and {b.dropped:,}). First leave out every row that "
            "lacks either score, or use `evaluate`, which drops such rows for all scores alike."
        )
    for what, agrees in same.items():
        if not agrees:
            raise InputError(
                f"Paired results must come from the same rows, but their {what} differ. "
                "Compute both on the same rows, or pass `paired=False` for separate samples."
            )


def _equal(a: Array | None, b: Array | None) -> bool:
    return a is b or (a is not None and b is not None and np.array_equal(a, b))


def _same_index(a: Any, b: Any) -> bool:
    """A stored result holds its index as an array."""
    if a is None or b is None:
        return True
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return _equal(np.asarray(a), np.asarray(b))
    return bool(a.equals(b))


def _proportional(a: Array | None, b: Array | None) -> bool:
    if a is None or b is None or a.shape != b.shape:
        return a is b
    return _equal(a, b) or np.allclose(a / a.max(), b / b.max(), rtol=1e-14, atol=0)


def _same_partition(a: Array | None, b: Array | None) -> bool:
    if a is None or b is None or a.shape != b.shape or a.max() != b.max():
        return a is b
    return is_nested(a, b)
