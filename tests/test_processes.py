"""Threads, fork, caches and imports."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import oracles
import pytest

import concordant as cd
from concordant.pairs.runtime import threads


def python(code, **env):
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | env,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def large_auc(seed):
    rng = np.random.default_rng(seed)
    y, score = rng.random(200_000) < 0.3, rng.normal(size=200_000)
    return cd.auc(y, score) == cd.roc(y, score).auc == float(oracles.ranked_auc(y, score))


def test_concurrent_callers_share_the_pool(use_threads):
    use_threads(4)
    with ThreadPoolExecutor(8) as callers:
        assert all(callers.map(large_auc, range(16)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_threads_of_its_own(use_threads):
    use_threads(2)
    assert large_auc(0)
    with multiprocessing.get_context("fork").Pool(2) as children:
        assert all(children.map_async(large_auc, range(4)).get(60))


@pytest.mark.parametrize(
    ("setting", "cores"), [("1", 1), ("3,2", 3), ("64", 8), ("0", 1), ("many", 8)]
)
def test_omp_num_threads_caps_the_threads(setting, cores, use_threads, monkeypatch):
    use_threads(8)
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    assert threads.cores() == cores


def test_it_runs_with_no_writable_cache_folder():
    # Numba tries each folder by making a temporary file in it.
    code = """
import tempfile
def refuse(*args, **kwargs): raise PermissionError
tempfile.TemporaryFile = refuse
import concordant as cd
from concordant.pairs.two_classes import classes
print(cd.auc([0, 1, 0, 1], [1.0, 2.0, 3.0, 4.0]), classes._split.stats.cache_path)
"""
    assert python(code) == "0.75 None"


def test_heavy_libraries_load_only_when_needed():
    heavy = {"numba", "pandas", "matplotlib", "pyarrow", "duckdb", "sklearn"}
    loaded = f"print(*{heavy} & set(sys.modules))"
    assert python(f"import sys, concordant.cli.commands; {loaded}") == ""
    assert (
        python(
            f"import sys, concordant.dropin.sklearn as m; m.roc_auc_score([0, 1], [1, 2]); {loaded}"
        )
        == "numba"
    )
