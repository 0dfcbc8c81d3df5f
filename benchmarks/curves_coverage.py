"""How often the interval for the C of predicted curves covers, and its paired test errs.

Usage: python benchmarks/curves_coverage.py [REPEATS]
"""

import sys

import numpy as np
from harness import header, row

import concordant as cd

GRID = np.linspace(0.1, 2.5, 12)
OPTIONS = {"Harrell": {}, "Uno to time 1.5": {"weighting": "uno", "tau": 1.5}}


def two_models(rng, rows, effect, clustered, options):
    """Weibull curves that cross, from two models that each see the risk through their own noise."""
    subject = np.arange(rows) // (5 if clustered else 1)
    risk = (rng.normal(size=rows) + rng.normal(size=rows)[subject]) / np.sqrt(2)
    shape = rng.choice([0.8, 2.5], (rows, 1))
    life = (rng.exponential(size=rows) / np.exp(effect * risk)) ** (1 / shape[:, 0])
    lost = rng.exponential(2.5, rows)
    outcome = np.minimum(life, lost), life <= lost
    options = options | {"times": GRID, "cluster": subject if clustered else None}
    for _ in range(2):
        seen = risk[:, None] + rng.normal(0, 0.5, (rows, 1))
        yield cd.concordance(*outcome, risk=GRID**shape * np.exp(effect * seen), **options)


def main(repeats=2000):
    header("Weights", "Rows", "Clusters", "C", "Covers", "Rejects, two-sided", "One-sided")
    rng = np.random.default_rng(0)
    for name, options in OPTIONS.items():
        for effect in 0.5, 3:
            truth = next(two_models(rng, 10**6, effect, False, options)).estimate
            for rows, clustered in (40, False), (200, False), (60, True):
                held = np.zeros(3)
                for _ in range(repeats):
                    a, b = two_models(rng, rows, effect, clustered, options)
                    (low, high), test = a.ci(), cd.compare(a, b, paired=True)
                    one_sided = test.difference > 0 and test.pvalue < 0.1
                    held += low <= truth <= high, test.pvalue < 0.05, one_sided
                shares = (f"{share:.1%}" for share in held / repeats)
                row(name, rows, rows // 5 if clustered else "", f"{truth:.3f}", *shares)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
