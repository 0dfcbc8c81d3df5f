"""`screen` beside illico on simulated single-cell counts. With `large [ROWS]`, one huge run."""

import resource
import sys
import time
from functools import partial

import numpy as np
from harness import best_time, header, peak_bytes, row, seconds, size
from scipy import sparse

import concordant as cd
from concordant.pairs.runtime.threads import cores

ROWS, COLUMNS, SHARE = 20_000, 5_000, 0.07
TARGET = 3


def expression(rows, columns, share, uneven=False, dtype=np.float32, seed=0):
    """Log-normalised counts as CSR. If `uneven`, some genes are far commoner than others."""
    rng = np.random.default_rng(seed)
    each = round(columns * share)
    data, indices = np.empty((rows, each), dtype), np.empty((rows, each), np.int32)
    # Each row has one non-zero in each of `each` runs of columns, so that nothing is ever dense.
    widths = 1 + rng.multinomial(
        columns - each, rng.dirichlet(np.full(each, 0.5 if uneven else 1e6))
    )
    widths = widths if uneven else np.diff(np.arange(each + 1) * columns // each)
    for start in range(0, rows, 10_000):
        shape = data[start : start + 10_000].shape
        indices[start : start + 10_000] = np.cumsum(widths) - 1 - rng.integers(widths, size=shape)
        depth = rng.lognormal(0, 0.4, (shape[0], 1))
        data[start : start + 10_000] = np.log1p(rng.geometric(0.6, shape) / depth)
    indptr = np.arange(rows + 1, dtype=np.int32) * each
    return sparse.csr_matrix((data.ravel(), indices.ravel(), indptr), (rows, columns))


def labels(rows, groups, reference=False):
    """A tenth of the rows are the reference, if there is one."""
    rng = np.random.default_rng(1)
    names = np.array([f"g{group:03}" for group in range(groups)])[rng.integers(groups, size=rows)]
    return np.where(rng.random(rows) < 0.1 * reference, "control", names)


def input_bytes(matrix):
    arrays = (matrix.data, matrix.indices, matrix.indptr) if sparse.issparse(matrix) else [matrix]
    return sum(array.nbytes for array in arrays)


def result_bytes(result):
    return 41 * result.auc.size


def beside_illico(name, matrix, groups, reference=None):
    import anndata
    import illico
    import pandas as pd

    group = pd.Series(labels(matrix.shape[0], groups, reference is not None), dtype="category")
    cells = anndata.AnnData(matrix, obs=group.to_frame("group").rename(index=str))
    theirs = partial(illico.asymptotic_wilcoxon, cells, True, "group", reference, cores())
    ours = partial(cd.screen, group, matrix, reference=reference)
    result, table = ours(method="asymptotic"), theirs()
    expected = table.loc[list(result.groups)].to_numpy().reshape(*result.auc.shape, -1)
    # Where U is exactly its mean, SciPy's p-value and ours are 1, and illico's can be 0.9997.
    off_centre = result.auc != 0.5
    np.testing.assert_allclose(result.pvalue[off_centre], expected[off_centre, 0], rtol=1e-6)
    pairs = result.cases * result.controls
    assert any(
        np.array_equal(expected[..., 1], u) for u in (result.statistic, pairs - result.statistic)
    )
    their_time, our_time = best_time(theirs, 3), best_time(ours, 2)
    working = (peak_bytes(ours) - result_bytes(result)) / input_bytes(matrix)
    ratio = f"{their_time / our_time:.1f}x"
    row(name, seconds(their_time), seconds(our_time), ratio, f"{TARGET}x", f"{working:.2f}")


def peers():
    header("Work", "illico", "`screen`", "Ratio", "Target", "Working memory over the input's")
    matrix = expression(ROWS, COLUMNS, SHARE)
    beside_illico("20,000 by 5,000, 7% non-zero, 20 groups against the rest, CSR", matrix, 20)
    beside_illico("the same, CSC", matrix.tocsc(), 20)
    beside_illico("the same, dense float32", matrix.toarray(), 20)
    beside_illico("500 groups against a reference, CSR", matrix, 500, "control")
    uneven = expression(ROWS, COLUMNS, SHARE, uneven=True, dtype=np.float64)
    beside_illico("20 groups, CSR of float64, columns of uneven density", uneven, 20)


def large(rows):
    cd.screen(labels(200, 20), expression(200, 1000, 0.02))  # load the kernels
    matrix, group = expression(rows, 20_000, 0.02), labels(rows, 20)
    began = time.perf_counter()
    cd.screen(group, matrix)
    took = time.perf_counter() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    header("Work", "Time", "Input", "Peak of the process")
    work = f"{rows:,} by 20,000, 2% non-zero, 20 groups, CSR"
    row(work, seconds(took), size(input_bytes(matrix)), size(peak))


if __name__ == "__main__":
    if sys.argv[1:2] == ["large"]:
        large(int(sys.argv[2]) if sys.argv[2:] else 10**6)
    else:
        peers()
