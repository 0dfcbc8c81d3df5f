import signal
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from concordant.cli.commands import main
from concordant.pairs.runtime import threads

matplotlib.use("Agg")
collect_ignore = ["stored"]

# No deadline, because a first call may compile.
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=120,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=3000, derandomize=False
)
settings.load_profile("quick")


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def interruptible():
    """A background job ignores SIGINT, and would never stop."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def examples():
    return Path(__file__).parents[1] / "examples"


@pytest.fixture
def run():
    """The command line, in this process."""
    return lambda *arguments: CliRunner().invoke(
        main, list(map(str, arguments)), catch_exceptions=False
    )


@pytest.fixture
def use_threads(monkeypatch):
    """Pretend to have this many cores, whatever the machine has."""

    def use(count):
        monkeypatch.setattr(threads.os, "sched_getaffinity", lambda _: range(count), raising=False)
        monkeypatch.setattr(threads, "cpu_quota", lambda: None)
        monkeypatch.delenv("OMP_NUM_THREADS", raising=False)

    return use
