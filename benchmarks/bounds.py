"""The floor, memory, awkward shapes of data, growth with size, options, streams and start-up."""

import os
import sys
import tempfile
from functools import partial

import numpy as np
from harness import (
    best_time,
    binary_data,
    header,
    peak_bytes,
    row,
    run_process,
    seconds,
    survival_data,
)

import concordant as cd

M = 10**6
rng = np.random.default_rng(1)


def judged(name, value, most, unit="x"):
    row(name, f"{value:.3g}{unit}" + ("" if value <= most else " (over)"), f"{most}{unit}")


def shapes(values):
    size = values.size
    return {
        "sorted": np.sort(values),
        "reversed": np.sort(values)[::-1].copy(),
        "constant": np.ones(size),
        "all nearly equal": 1 + rng.integers(size, size=size) * 2.0**-52,
        "60% zeros": np.where(rng.random(size) < 0.6, 0, values),
        "90% zeros": np.where(rng.random(size) < 0.9, 0, values),
        "one outlier": np.append(1 + rng.integers(size, size=size - 1) * 2.0**-52, -1e300),
        "clumps of near ties": rng.integers(1, size // 50, size)
        * (1 + rng.integers(999, size=size) * 2.0**-52),
        "whole days": np.ceil(500 * np.abs(values)),
    }


def calls(rows):
    """Each as a function of the scores, or of the times."""
    (y, score), (time, event, risk) = binary_data(rows), survival_data(rows)
    weight, group = rng.random(rows), rng.integers(rows // 100, size=rows)
    return {
        "`auc`": (lambda s: cd.auc(y, s), score),
        "weighted `auc`": (lambda s: cd.auc(y, s, sample_weight=weight), score),
        "`roc().ci()`": (lambda s: cd.roc(y, s).ci(), score),
        "`grouped_auc`": (lambda s: cd.grouped_auc(y, s, group), score),
        "`c_index`": (lambda s: cd.c_index(time, event, risk=s), risk),
        "`concordance().se`": (lambda s: cd.concordance(time, event, risk=s).se, risk),
        "`concordance().se`, by time": (
            lambda t: (
                cd.concordance(np.append(abs(t[1:]), 0), event | (time == time[-1]), risk=risk).se
            ),
            time,
        ),
    }


def floor_and_memory():
    for rows in M, 10 * M:
        y, score = binary_data(rows)
        ratio = best_time(partial(cd.auc, y, score)) / best_time(partial(np.sort, score))
        judged(f"`auc` over one `np.sort`, {rows:.0e} rows", ratio, 1.3)
    judged(
        "`auc` memory over the scores' bytes",
        peak_bytes(partial(cd.auc, y, score)) / score.nbytes,
        1.25,
    )


def survival_options():
    time, event, risk = survival_data(M)
    options = {
        "Uno": {"weighting": "uno"},
        "10 strata": {"strata": rng.integers(10, size=M)},
        "1e5 strata": {"strata": rng.integers(10**5, size=M)},
        "entry": {"entry": time * rng.random(M) - 1e-9},
        "competing risks": {"cause": 1},
    }
    status = event * rng.integers(1, 3, M)
    for function in cd.c_index, cd.concordance:
        plain = partial(function, time, event, risk=risk)
        base, most = best_time(plain), peak_bytes(plain)
        for name, option in options.items():
            call = partial(
                function, time, status if "cause" in option else event, risk=risk, **option
            )
            judged(f"`{function.__name__}` with {name} over plain", best_time(call) / base, 3)
            most = max(most, peak_bytes(call))
    judged("`concordance` memory a row, worst of those", most / M, 100, " B")


def shapes_and_growth():
    large = calls(10 * M)
    for name, (call, values) in calls(M).items():
        base = best_time(partial(call, values))
        worst, shape = max((best_time(partial(call, v), 0.3), k) for k, v in shapes(values).items())
        judged(f"{name}, worst shape ({shape}) over random", worst / base, 3)
        judged(f"{name}, 1e7 rows over 1e6", best_time(partial(*large[name]), 5) / base, 15)


def growth_beyond_the_cache():
    large, huge = calls(10 * M), calls(100 * M)
    for name in "weighted `auc`", "`grouped_auc`":
        ratio = best_time(partial(*huge[name]), 15) / best_time(partial(*large[name]), 5)
        judged(f"{name}, 1e8 rows over 1e7", ratio, 15)


def accumulator():
    y, score = binary_data(100 * M, dtype=np.float32)

    def in_batches():
        seen = cd.Accumulator()
        for start in range(0, y.size, 10**4):
            seen.update(y[start : start + 10**4], score[start : start + 10**4])
        return seen.result().auc

    assert in_batches() == cd.auc(y, score)
    ratio = best_time(in_batches, 15) / best_time(partial(cd.auc, y, score))
    judged("`Accumulator`, 1e8 float32 in batches of 1e4, over `auc`", ratio, 3)


def merging():
    def merged(count):
        y, score = binary_data(1000 * count)
        parts = [cd.Accumulator() for _ in range(count)]
        for at, part in enumerate(parts):
            part.update(y[at::count], score[at::count])

        def merge():
            whole = cd.Accumulator()
            for part in parts:
                whole.merge(part)
            return whole.result().auc

        return best_time(merge)

    judged("merging 1,000 accumulators over 100", merged(1000) / merged(100), 15)


def start_up():
    def best(*command):
        return min(run_process(sys.executable, *command)[0] for _ in range(7))

    ours = "import concordant as cd; cd.auc([0, 1, 0, 1], [.1, .4, .35, .8])"
    theirs = "from sklearn.metrics import roc_auc_score as f; f([0, 1, 0, 1], [.1, .4, .35, .8])"
    mine = best("-c", ours)
    judged(
        f"import and one AUC ({seconds(mine)}) over scikit-learn", mine / best("-c", theirs), 0.7
    )
    job = "-m concordant auc examples/breast_cancer.csv --outcome diagnosis --positive malignant"
    job = [*job.split(), "--score", "radius", "--score", "texture"]
    for name, command in ("one AUC", ["-c", ours]), ("`concordant auc` with a comparison", job):
        with tempfile.TemporaryDirectory() as empty:
            cold = run_process(
                sys.executable, *command, env=os.environ | {"NUMBA_CACHE_DIR": empty}
            )
        judged(f"first run ever, {name}", cold[0], 5, " s")
    judged("`concordant --help`", best("-m", "concordant", "--help"), 0.3, " s")


if __name__ == "__main__":
    header("Measure", "Ours", "At most")
    parts = floor_and_memory, survival_options, shapes_and_growth, growth_beyond_the_cache
    for part in *parts, accumulator, merging, start_up:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
