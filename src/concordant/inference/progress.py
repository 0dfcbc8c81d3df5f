"""A progress bar that appears only on a terminal, and only once a job has proved slow."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

QUIET_SECONDS = 1.0


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yields a function that any thread can call with the amount of work just done."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import progress as bars
    from rich.console import Console

    bar = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.completed:,.0f}" + (" of {task.total:,.0f}" if total else "")),
        bars.TimeRemainingColumn() if total else bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task, began, lock = bar.add_task(label, total=total), time.monotonic(), threading.Lock()
    with ExitStack() as shown:

        def advance(done: int) -> None:
            bar.advance(task, done)
            with lock:
                if not bar.live.is_started and time.monotonic() - began >= QUIET_SECONDS:
                    shown.enter_context(bar)

        yield advance
