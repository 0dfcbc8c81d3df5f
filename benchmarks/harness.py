"""Timing, memory and table printing that the benchmarks share."""

import subprocess
import sys
import timeit
import tracemalloc

import numpy as np


def best_time(call, budget=1.0):
    """Seconds per warm call: the best of several, within about `budget` seconds."""
    call()
    once = timeit.timeit(call, number=1)
    number = max(1, int(0.005 / once))
    repeats = max(2, min(60, int(budget / (once * number))))
    return min(once, min(timeit.repeat(call, number=number, repeat=repeats)) / number)


def peak_bytes(call):
    """The most that one call allocates beyond its input."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def run_process(*command, env=None):
    """Seconds, peak resident bytes and standard output of a whole process."""
    # A fresh, small parent, because a child's peak starts from its parent's size.
    watcher = (
        "import os, subprocess, sys, time; began = time.perf_counter();"
        "child = subprocess.Popen(sys.argv[1:]); _, status, usage = os.wait4(child.pid, 0);"
        "print(time.perf_counter() - began, usage.ru_maxrss * 1024); sys.exit(status != 0)"
    )
    done = subprocess.run(
        [sys.executable, "-c", watcher, *map(str, command)],
        stdout=subprocess.PIPE, text=True, check=True, env=env,
    )  # fmt: skip
    output, _, last = done.stdout.rstrip().rpartition("\n")
    seconds, peak = map(float, last.split())
    return seconds, peak, output


def seconds(value):
    for unit, scale in ("s", 1), ("ms", 1e-3):
        if value >= 0.9995 * scale:
            return f"{value / scale:.3g} {unit}"
    return f"{value * 1e6:.3g} µs"


def size(value):
    return f"{value / 1e6:.0f} MB" if value >= 1e6 else f"{value / 1e3:.0f} kB"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def binary_data(rows, share=0.5, dtype=np.float64, seed=0):
    rng = np.random.default_rng(seed)
    is_case = rng.random(rows) < share
    return is_case, (rng.normal(size=rows) + is_case).astype(dtype)


def survival_data(rows, days=False, seed=0):
    """About a third of the rows are censored."""
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=rows)
    event_time, censored_at = rng.exponential(500 / np.exp(risk)), rng.exponential(1000, rows)
    time = np.minimum(event_time, censored_at)
    return np.ceil(time) if days else time, event_time <= censored_at, risk
