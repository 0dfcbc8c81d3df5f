"""P-values adjusted for having made many tests, for many families of tests at once."""

from typing import Literal, TypeAlias

import numpy as np

from concordant.inputs.columns import Floats
from concordant.pairs.runtime.threads import map_threads

FamilyAdjustment: TypeAlias = Literal["fdr", "holm", "bonferroni", "none"]
ADJUSTMENTS = ("fdr", "holm", "bonferroni", "none")


def adjust_families(pvalues: Floats, adjust: FamilyAdjustment) -> Floats:
    """Each row is a family. A NaN is no test: it stays NaN, and does not count."""
    if adjust == "none":
        return pvalues
    adjusted = np.empty_like(pvalues)

    def adjust_rows(rows: slice) -> None:
        own = pvalues[rows]
        tests = np.count_nonzero(own == own, axis=1, keepdims=True)
        if adjust == "bonferroni":
            adjusted[rows] = np.minimum(own * tests, 1)
            return
        order = own.argsort() + own.shape[1] * np.arange(len(own))[:, None]
        ascending, rank = own.take(order), np.arange(1.0, own.shape[1] + 1)
        if adjust == "holm":
            scaled = np.maximum.accumulate(ascending * (tests + 1 - rank), axis=1)
        else:  # Benjamini and Hochberg's; `fmin` passes over the NaNs, which sort last
            scaled = np.fmin.accumulate((ascending * (tests / rank))[:, ::-1], axis=1)[:, ::-1]
        adjusted[rows].ravel()[order] = np.minimum(scaled, 1)

    step = max(1, 2**15 // pvalues.shape[1])
    map_threads(
        adjust_rows, [slice(at, at + step) for at in range(0, len(pvalues), step)], pvalues.size
    )
    return adjusted
