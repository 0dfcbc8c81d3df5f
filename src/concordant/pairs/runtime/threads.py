"""A thread pool that is safe under concurrent callers, nested use and fork."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, pairwise
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

ROWS_PER_THREAD = 2**15
"""Less work than this does not repay waking a thread."""


def _new_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), "concordant")


def _forget_threads() -> None:
    global _pool
    _pool = _new_pool()


_pool = _new_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)


def cores() -> int:
    """The cores that this process may use, at most OMP_NUM_THREADS."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return max(1, min(allowed or 1, int(asked))) if asked.isdecimal() else allowed or 1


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
    futures = [_pool.submit(drain) for _ in range(helpers)]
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
    with ThreadPoolExecutor(1, "concordant-ahead") as thread:
        coming = thread.submit(list, islice(items, 1))
        while fetched := coming.result():
            coming = thread.submit(list, islice(items, 1))
            yield fetched.pop()
