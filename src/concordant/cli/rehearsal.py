"""The common calls on simulated rows, which make Numba compile and store their kernels."""

import os
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

import concordant as cd
from concordant.inference.progress import progress
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError
from concordant.pairs.two_classes.levels import count_levels

_SIZES = 40, 2**17
"""Few and many rows take different kernels."""
_LABELS, _SCORES = (np.bool_, np.int64), (np.float64, np.float32, np.int64)
_DEALT_ROWS = 2**21


def rehearse() -> Path:
    """Returns the folder that holds the kernels."""
    folder = count_levels.stats.cache_path  # type: ignore[attr-defined]
    if folder is None or not os.access(folder, os.W_OK):
        raise InputError("No folder can hold the kernels. Set NUMBA_CACHE_DIR to a writable one.")
    rng = np.random.default_rng(0)
    # Kernels are compiled for each type, and apart for the read-only arrays of pandas and Arrow.
    kinds = list(product(_SIZES, _LABELS, _SCORES, (True, False)))
    with progress("Compiling", len(kinds)) as advance:
        for size, label_type, score_type, writable in kinds:
            labels = (np.arange(size) % 3 == 0).astype(label_type)
            scores = (1e6 * rng.normal(labels)).astype(score_type)
            times, groups = rng.exponential(size=size), np.arange(size) // 8
            scores[0], times[0] = scores[1], times[1]  # ties take further kernels
            for array in labels, scores, times, groups:
                array.flags.writeable = writable
            _call_functions(labels, scores, times, groups)
            advance(1)
    _evaluate_files(rng)
    return Path(os.environ.get("NUMBA_CACHE_DIR") or Path(folder).parents[1])


def _call_functions(labels: Array, scores: Array, amounts: Array, groups: Array) -> None:
    for weight in None, amounts:
        cd.auc(labels, scores, sample_weight=weight)
        curves = [cd.roc(labels, each, sample_weight=weight) for each in (scores, amounts)]
        curves[0].ci()
        curves[0].best_threshold()
        curves[0].estimate_average_precision().ci()
        cd.compare(curves[0], curves[1], paired=True)
        for times in amounts, np.ceil(amounts):
            cd.c_index(times, labels, risk=scores, sample_weight=weight)
            cd.concordance(times, labels, risk=scores, sample_weight=weight).ci()
    cd.auc(labels, scores // 10**6)
    cd.roc(labels, scores, cluster=groups).ci()
    cd.grouped_auc(labels, scores, groups).ci()
    matrix = np.column_stack([scores, scores])
    for layout in np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_array:
        cd.screen(groups % 3, layout(matrix))
    cd.mann_whitney(scores[labels == 1], scores[labels == 0])
    cd.dynamic_auc(amounts, labels, risk=scores, times=np.median(amounts[labels == 1])).ci()


def _evaluate_files(rng: np.random.Generator) -> None:
    rows = np.arange(_DEALT_ROWS)
    columns = {
        "y": rows % 3 == 0,
        "a": rng.normal(size=rows.size),
        "b": rows % 1000,
        "g": rows % 100,
    }
    columns["user"] = (rows // 10).astype(str)
    columns["half"] = rows % 2
    with tempfile.TemporaryDirectory() as scratch:
        for size in 1000, rows.size:
            pq.write_table(pa.table(columns)[:size], path := Path(scratch, "rows.parquet"))
            cd.evaluate(path, outcome="y", scores="a")
            cd.evaluate(path, outcome="y", scores=["a", "b"], by="g")
            cd.evaluate(path, outcome="y", scores="a", within="user")
            cd.evaluate(path, outcome="y", scores=["a", "b"], by="half", cluster="g")
