"""Threads, fork, caches and imports."""

import errno
import io
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import oracles
import pytest

import concordant as cd
from concordant.pairs.runtime import threads
from concordant.pairs.runtime.compiling import kernel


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


@pytest.mark.parametrize(
    ("files", "quota"),
    [
        ({}, None),
        ({"cpu.max": "max 100000"}, None),
        ({"cpu.max": "150000 100000"}, 2),
        ({"jobs/cpu.max": "50000 100000", "jobs/ours/cpu.max": "400000 100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
    ],
)
def test_a_cpu_quota_caps_the_threads(files, quota, tmp_path, use_threads, monkeypatch):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | {"proc/self/cgroup": "0::/jobs/ours"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    read = partial(threads.cpu_quota, tmp_path)
    use_threads(8)
    monkeypatch.setattr(threads, "cpu_quota", read)
    assert threads.cores() == (quota or 8)


@pytest.mark.parametrize("before", ["", "work()"])
def test_a_thread_that_outlives_the_main_one_still_works(before):
    code = f"""
import threading
def work():
    import numpy as np, concordant as cd
    from concordant.pairs.runtime.threads import one_ahead
    score = np.arange(200_000.0)
    return cd.roc(score >= 5e4, score).auc, list(one_ahead(iter("ab")))
def late():
    threading.main_thread().join()
    print(work())
{before}
threading.Thread(target=late).start()
"""
    assert python(code) == "(1.0, ['a', 'b'])"


@pytest.fixture
def load_kernel(tmp_path):
    """A kernel that adds `step`, as a new process would find it."""

    def load(step=1):
        source = f"def add(x):\n    return x + {step}\n"
        file = tmp_path / "adding.py"
        if not file.exists() or file.read_text() != source:
            file.write_text(source)
        names = {"__name__": __name__}
        exec(compile(source, file, "exec"), names)
        return kernel(names["add"])

    return load


def flipped(data):
    return data[: len(data) // 2] + bytes(20) + data[len(data) // 2 + 20 :]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-40], flipped])
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_compiled_again(pattern, damage, load_kernel):
    first = load_kernel()
    assert first(1) == 2
    (file,) = Path(first.stats.cache_path).glob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    for hits in 0, 1:
        again = load_kernel()
        assert (again(1), len(again.stats.cache_hits)) == (2, hits)


def test_a_full_disk_neither_stops_a_kernel_nor_brings_back_an_old_one(load_kernel, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert load_kernel(1)(1) == 2
    monkeypatch.setattr("numba.core.caching.IndexDataCacheFile._save_data", full)
    assert load_kernel(100)(1) == load_kernel(100)(1) == 101


@pytest.mark.parametrize("filled", [False, True])
@pytest.mark.parametrize("other_folder", [False, True])
def test_a_read_only_cache_is_used_if_it_is_filled(
    filled, other_folder, load_kernel, tmp_path, monkeypatch
):
    def refuse(dir):  # Numba tries each folder by making a temporary file in it
        if not (other_folder and "home" in Path(dir).parts[-3]):
            raise PermissionError
        return io.BytesIO()

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    if filled:
        load_kernel()(1)
    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    add = load_kernel()
    assert (add(1), len(add.stats.cache_hits)) == (2, filled)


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
