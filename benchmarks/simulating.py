"""The seeded loop that the simulations share.

A family is one default on a grid of settings. The worst of many noisy figures overstates a
fault, so the settings that look worst are run again on fresh samples, and those figures count.
"""

import os
import sys
import zlib
from collections.abc import Callable
from multiprocessing import Pool
from typing import NamedTuple

import numpy as np

import concordant as cd

RECHECKED, RECHECK_FACTOR = 4, 8


class Family(NamedTuple):
    trial: Callable
    """Maps a generator and a setting to numbers, whose means over the samples are the figures."""
    settings: list
    samples: int


def seeded(*setting):
    return np.random.default_rng(zlib.crc32(repr(setting).encode()))


def means(trial, setting, samples, round_=0):
    """Samples on which the statistic is undefined are left out, as are a figure's NaNs."""
    rng, rows = seeded(setting, round_), []
    for _ in range(samples):
        try:
            rows.append(trial(rng, setting))
        except cd.UndefinedError:
            continue
    return np.nanmean(np.array(rows, float), axis=0)


def measure(family, badness=None):
    """A row of figures for each setting, and the rows of those that were run again.

    `badness` maps the figures to one column for each way in which a setting can be the worst.
    """
    os.environ["OMP_NUM_THREADS"] = "1"
    with Pool(int(os.environ.get("WORKERS", os.cpu_count()))) as workers:

        def run(settings, *effort):
            jobs = [(family.trial, setting, *effort) for setting in settings]
            return np.array(workers.starmap(means, jobs, chunksize=1))

        figures = run(family.settings, family.samples)
        if badness is None:
            return figures, figures
        worst = np.unique(np.argsort(-badness(figures), axis=0)[:RECHECKED])
        settings = [family.settings[at] for at in worst]
        figures[worst] = run(settings, RECHECK_FACTOR * family.samples, 1)
    if os.environ.get("SHOW_WORST"):
        for setting, row in zip(settings, figures[worst], strict=True):
            print("   ", np.round(row, 3), setting, file=sys.stderr)
    return figures, figures[worst]


def chosen(families):
    """Those whose name holds one of the command's arguments, or else all."""
    texts = sys.argv[1:] or [""]
    return [item for item in families.items() if any(text in item[0] for text in texts)]
