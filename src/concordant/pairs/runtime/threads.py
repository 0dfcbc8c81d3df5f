"""A thread pool that is safe under concurrent callers, nested use and fork."""

import concurrent.futures
import math
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import cache
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

ROWS_PER_THREAD = 2**15
"""Less work than this does not repay waking a thread."""


@cache
def _pool() -> Executor:
    # The one thread more is for `one_ahead`, which mostly waits for a reader.
    return concurrent.futures.ThreadPoolExecutor((os.cpu_count() or 1) + 1, "concordant")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def _offer(job: Callable[[], Result]) -> Future[Result]:
    """A job for any free thread. None may ever take it, so the caller cancels before waiting."""
    future: Future[Result] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except BaseException as error:
                future.set_exception(error)

    with suppress(RuntimeError):  # the main thread has ended, or no more threads are allowed
        _pool().submit(run)
    return future


@cache
def cpu_quota(root: Path = Path("/")) -> int | None:
    """The cores' worth of time that Linux's control groups allow, as in a container."""
    mount, quotas = root / "sys/fs/cgroup", []
    places = [[mount / "cpu.max"], [mount / f"cpu/cpu.cfs_{x}_us" for x in ("quota", "period")]]
    with suppress(OSError, IndexError):  # outside a container, any enclosing group may set one
        own = Path((root / "proc/self/cgroup").read_text().split("0::/")[1].strip())
        places += [[mount / group / "cpu.max"] for group in (own, *own.parents)]
    for files in places:
        with suppress(OSError, ValueError):  # no such file, or "max" for no quota
            quota, period = map(int, " ".join(file.read_text() for file in files).split())
            quotas += [math.ceil(quota / period)] * (quota > 0)
    return min(quotas, default=None)


def cores() -> int:
    """The cores that this process may use, within its CPU quota and at most OMP_NUM_THREADS."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    allowed = min(allowed or 1, cpu_quota() or allowed or 1)
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return max(1, min(allowed, int(asked))) if asked.isdecimal() else allowed


def threads_for(rows: int) -> int:
    return 1 if rows < 2 * ROWS_PER_THREAD else min(cores(), rows // ROWS_PER_THREAD)


def even_slices(size: int, parts: int) -> list[slice]:
    return [slice(*ends) for ends in pairwise(size * part // parts for part in range(parts + 1))]


def map_threads(work: Callable[[Item], Result], items: Sequence[Item], rows: int) -> list[Result]:
    """`work` on each item, in order, on as many threads as `rows` rows in all deserve."""
    helpers = min(threads_for(rows), len(items)) - 1
    if helpers < 1:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = list(reversed(range(len(items))))
    failures: dict[int, Exception] = {}

    def drain() -> None:
        while not failures:
            try:
                position = waiting.pop()
            except IndexError:
                return
            try:
                results[position] = work(items[position])
            except Exception as error:
                failures[position] = error

    # The caller works too and waits only for helpers that began, so a full pool cannot deadlock.
    futures = [_offer(drain) for _ in range(helpers)]
    try:
        drain()
    finally:
        waiting.clear()
        for future in futures:
            if not future.cancel():
                future.result()
    if failures:
        raise failures[min(failures)]
    return results


def map_slices(work: Callable[[slice], Result], rows: int) -> list[Result]:
    """`work` on each thread's share of the rows."""
    return map_threads(work, even_slices(rows, threads_for(rows)), rows)


def run_together(jobs: Sequence[Callable[[], Any]], rows: int) -> list[Any]:
    return map_threads(lambda job: job(), jobs, rows)


def one_ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """The items, each fetched on another thread while the caller works on the one before."""

    def fetch() -> list[Item]:
        return list(islice(items, 1))

    coming = _offer(fetch)
    try:
        while fetched := fetch() if coming.cancel() else coming.result():
            coming = _offer(fetch)
            yield fetched.pop()
    finally:
        if not coming.cancel():
            coming.exception()  # waits, so that the caller can safely close the source
