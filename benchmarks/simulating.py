"""Populations with a known answer, and the seeded loop that the simulations share."""

import os
import zlib
from dataclasses import dataclass
from functools import cached_property
from multiprocessing import Pool

import numpy as np
from scipy import optimize, special, stats

import concordant as cd

TRUTH_ROWS = 4 * 10**6
"""Where no closed form exists, the truth is the estimate on this many rows."""

_CUTS = np.array([-1.5, -0.5, 0.5, 1.5])


@dataclass
class Binary:
    """Cases and controls whose scores have exactly this AUC."""

    shape: str
    auc: float
    cases: int
    controls: int

    @cached_property
    def y(self):
        return np.arange(self.cases + self.controls) < self.cases

    @cached_property
    def shift(self):
        if self.shape != "five levels":
            return stats.norm.ppf(self.auc) * np.sqrt(5 if self.shape == "wider cases" else 2)

        def excess(shift):
            high, low = (
                np.diff([0, *stats.norm.cdf(_CUTS, mean), 1]) for mean in (shift / 2, -shift / 2)
            )
            return high @ (np.cumsum(low) - low / 2) - self.auc

        return optimize.brentq(excess, 0, 10)

    def scores(self, rng, shared=None):
        """`shared` is noise that makes up half of the variance, such as a cluster's."""
        y, noise = self.y, rng.normal(size=self.y.size)
        noise = noise if shared is None else (noise + shared) / np.sqrt(2)
        if self.shape == "exponential":
            return -special.log_ndtr(-noise) * np.where(y, self.auc / (1 - self.auc), 1)
        if self.shape == "five levels":
            return _CUTS.searchsorted(noise + self.shift * (y - 0.5))
        return noise * (1 + y * (self.shape == "wider cases")) + self.shift * y

    def clusters(self, rng):
        """Groups of five rows of one class, and each row's share of its group's noise."""
        cluster = np.arange(self.y.size) // 5
        return cluster, rng.normal(size=cluster.max() + 1)[cluster]


@dataclass
class Cohort:
    """Proportional hazards with a normal risk, and independent exponential censoring."""

    rows: int
    effect: float
    censoring_rate: float

    def draw(self, rng, rows=None, censored=True):
        risk = rng.normal(size=rows or self.rows)
        time = rng.exponential(size=risk.size) * np.exp(-self.effect * risk)
        lost = rng.exponential(1 / self.censoring_rate, risk.size) if censored else np.inf
        return np.minimum(time, lost), time <= lost, risk


def seeded(setting):
    return np.random.default_rng(zlib.crc32(repr(setting).encode()))


def repeated(trial, samples):
    """The rows that `trial` gives, leaving out samples on which its statistic is undefined."""
    rows = []
    for _ in range(samples):
        try:
            rows.append(trial())
        except cd.UndefinedError:
            continue
    return np.array(rows, float)


def each_setting(function, settings):
    os.environ["OMP_NUM_THREADS"] = "1"
    with Pool() as workers:
        return workers.starmap(function, settings, chunksize=1)
