"""Time the C-index of predicted curves, with its standard error, beside pycox's without one.

Usage: python benchmarks/curves.py
"""

from functools import partial

import numpy as np
from harness import best_time, header, peak_bytes, row, seconds, size, survival_data
from pycox.evaluation.concordance import concordance_td

import concordant as cd
from concordant.dropin import pycox

TARGET = 10


def simulated(rows, times):
    """Log-logistic curves that cross, on a grid of the times' quantiles. No two of them tie."""
    time, event, risk = survival_data(rows)
    grid = np.quantile(time, np.linspace(0.001, 0.99, times))
    shape = np.exp(np.random.default_rng(1).normal(0, 0.2, (rows, 1)))
    odds = (grid / 500) ** shape * np.exp(risk[:, None])
    return time, event, 1 / (1 + odds), grid


def ours(time, event, curves, grid):
    result = cd.concordance(time, event, predicted=curves, times=grid)
    return result.estimate, result.se


def beside_pycox():
    time, event, curves, grid = simulated(20_000, 100)
    index = np.maximum(grid.searchsorted(time, "right") - 1, 0)
    arguments = time, event.astype(np.int32), np.ascontiguousarray(curves.T), index
    header("Work, 20,000 rows at 100 times", "pycox", "Ours", "Ratio", "Target")
    for name, method, call in [
        ("C with its se", "antolini", lambda: ours(time, event, curves, grid)[0]),
        ("The drop-in", "adj_antolini", partial(pycox.concordance_td, *arguments)),
    ]:
        peer = partial(concordance_td, *arguments, method)
        np.testing.assert_allclose(call(), peer(), rtol=1e-9, err_msg=name)
        theirs, mine = best_time(peer), best_time(call)
        ratio = f"{theirs / mine:.1f}x" + ("" if theirs / mine >= TARGET else " (short)")
        row(name, seconds(theirs), seconds(mine), ratio, f"{TARGET}x")


def growth():
    header("Rows", "Times", "C with its se", "For each cell", "Our peak memory", "The matrix")
    for rows, times in (2_000, 100), (20_000, 100), (200_000, 100), (20_000, 10), (20_000, 1_000):
        data = simulated(rows, times)
        call = partial(ours, *data)
        taken, memory = best_time(call), size(peak_bytes(call))
        each = f"{taken / rows / times * 1e9:.0f} ns"
        row(f"{rows:,}", f"{times:,}", seconds(taken), each, memory, size(data[2].nbytes))


if __name__ == "__main__":
    beside_pycox()
    growth()
