"""What each fast path earns: the same call, timed with that path on and off.

Usage: python benchmarks/paths.py [TEXT ...]    (only the rows whose name holds one of the texts)
"""

import sys
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import numpy as np
from harness import best_time, binary_data, header, row, seconds, survival_data

import concordant as cd
from concordant.pairs.two_classes.tally import weighted_auc


def auc(rows, share=0.5, dtype=np.float64, levels=None):
    y, score = binary_data(rows, share, dtype)
    return partial(cd.auc, y, score if levels is None else np.round(score * levels / 10))


def c_index(rows):
    time, event, risk = survival_data(rows)
    return partial(cd.c_index, time, event, risk=risk)


def never(*_):
    return None


def by_tally(labels, keys):
    return weighted_auc(keys, labels, np.ones(keys.size))


# A path is switched off by replacing a name, under `concordant.`, where it is chosen.
PATHS = [
    ("Sort each class and merge", {"binary.auc.plain_auc": by_tally}, {
        "`auc`, 1e3": partial(auc, 10**3),
        "`auc`, 1e6": partial(auc, 10**6),
    }),
    ("Count by hashing", {"binary.sample.tally_few_scores": never}, {
        "`auc`, 1e6, 100 distinct scores": partial(auc, 10**6, levels=100),
    }),
    ("Search the common class", {"pairs.sorting.merging._LOPSIDED": 10**9}, {
        "`auc`, 1e6, 2% cases": partial(auc, 10**6, 0.02),
        "`auc`, 1e7 float32, 2% cases": partial(auc, 10**7, 0.02, np.float32),
    }),
    ("Compare all pairs of two classes", {"pairs.two_classes.classes._FEW_PAIRS": 0}, {
        "`auc`, 100": partial(auc, 100),
    }),
    ("Compare all pairs of times", {"pairs.ordered.harrell._FEW_ROWS": 0}, {
        "`c_index`, 30": partial(c_index, 30),
        "`c_index`, 100": partial(c_index, 100),
    }),
    ("Rank and count in one call", {"pairs.ordered.harrell.ROWS_PER_THREAD": 0}, {
        "`c_index`, 1e3": partial(c_index, 10**3),
    }),
    ("A tree over bits", {"survival.arguments.Arguments._plain_c_index": never}, {
        "`c_index`, 1e3": partial(c_index, 10**3),
        "`c_index`, 1e6": partial(c_index, 10**6),
    }),
]  # fmt: skip


def main(wanted):
    header("Path", "Work", "With it", "Without", "Gain")
    for path, switches, works in PATHS:
        if wanted and not any(text in path for text in wanted):
            continue
        for work, set_up in works.items():
            call = set_up()
            # This first call also compiles the kernels while their constants are the true ones.
            answer, on = call(), best_time(call)
            with ExitStack() as switched:
                for name, value in switches.items():
                    switched.enter_context(patch(f"concordant.{name}", value))
                np.testing.assert_allclose(call(), answer, rtol=1e-12, err_msg=path)
                off = best_time(call)
            row(path, work, seconds(on), seconds(off), f"{off / on:.2f}x")


if __name__ == "__main__":
    main(sys.argv[1:])
