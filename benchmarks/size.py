"""How often tests at 5% reject a true null, in percent. Every run gives the same figures.

Usage: python benchmarks/size.py [TEXT ...]    (only the tests whose name holds one of the texts)
"""

import sys
from functools import partial
from itertools import product

import numpy as np
from harness import header, row
from simulating import Binary, Cohort, each_setting, repeated, seeded

import concordant as cd

SIZES = (10, 10), (25, 25), (20, 200), (100, 100)
BINARY = [Binary("binormal", auc, *size) for auc, size in product((0.6, 0.8, 0.95), SIZES)]
USELESS = [Binary(shape, 0.5, *size) for shape, size in product(("binormal", "five levels"), SIZES)]
LARGER = [population for population in BINARY if population.cases >= 25]
COHORTS = [Cohort(*each) for each in product((40, 100, 300), (0.5, 2), (0.3, 1))]


def curves(rng, population, count, paired, clustered=False):
    """Scores that are equally good. Unpaired samples differ in size."""
    if not paired:
        sizes = [(population.cases * k, population.controls * k) for k in range(1, count + 1)]
        samples = [Binary(population.shape, population.auc, *size) for size in sizes]
        return [cd.roc(sample.y, sample.scores(rng)) for sample in samples]
    y = population.y
    if clustered:
        draws = [population.clusters(rng) for _ in range(count)]
        return [cd.roc(y, population.scores(rng, own), cluster=unit) for unit, own in draws]
    shared = rng.normal(size=y.size)
    return [cd.roc(y, population.scores(rng, shared)) for _ in range(count)]


def one_auc(rng, population, method):
    return curves(rng, population, 1, True)[0].test(population.auc, method=method)


def rank_sum(rng, population, method):
    return curves(rng, population, 1, True)[0].mann_whitney(method=method)


def two_aucs(rng, population, paired, clustered=False, **options):
    if "n_resamples" in options:
        options["rng"] = rng
    return cd.compare(*curves(rng, population, 2, paired, clustered), paired=paired, **options)


def non_inferior(rng, population):
    worse = Binary(population.shape, population.auc - 0.05, population.cases, population.controls)
    shared = rng.normal(size=population.y.size)
    a, b = (cd.roc(each.y, each.scores(rng, shared)) for each in (worse, population))
    return cd.compare(a, b, paired=True, margin=-0.05, alternative="greater")


def four_aucs(rng, population, paired):
    return cd.compare_many(curves(rng, population, 4, paired), paired=paired)


def two_risks(rng, cohort, measure, **options):
    time, event, risk = cohort.draw(rng)
    noisy = risk + rng.normal(0, 0.7, (2, risk.size))
    return cd.compare(*(measure(time, event, risk=r, **options) for r in noisy), paired=True)


PARTIAL_AUC = partial(cd.Roc.partial_auc, specificity=(0.8, 1))
TESTS = {
    "`.test()`, score": (partial(one_auc, method="score"), BINARY, 10_000),
    "`.test()`, Wald": (partial(one_auc, method="wald"), BINARY, 10_000),
    "Mann-Whitney, auto": (partial(rank_sum, method="auto"), USELESS[:2] + USELESS[4:], 4000),
    "Mann-Whitney, asymptotic": (partial(rank_sum, method="asymptotic"), USELESS, 10_000),
    "Paired AUCs": (partial(two_aucs, paired=True), BINARY, 4000),
    "Paired AUCs, clusters of 5": (partial(two_aucs, paired=True, clustered=True), LARGER, 4000),
    "Paired AUCs, non-inferiority": (non_inferior, BINARY, 4000),
    "Paired AUCs, bootstrap": (
        partial(two_aucs, paired=True, method="bootstrap", n_resamples=500),
        LARGER,
        2000,
    ),
    "Paired partial AUCs, bootstrap": (
        partial(two_aucs, paired=True, statistic=PARTIAL_AUC, n_resamples=100),
        LARGER[:4],
        1000,
    ),
    "Unpaired AUCs, score": (partial(two_aucs, paired=False), BINARY, 4000),
    "Unpaired AUCs, Wald": (partial(two_aucs, paired=False, method="wald"), BINARY, 4000),
    "Four paired AUCs": (partial(four_aucs, paired=True), BINARY, 2000),
    "Four unpaired AUCs": (partial(four_aucs, paired=False), BINARY, 2000),
    "Paired Harrell's C": (partial(two_risks, measure=cd.concordance), COHORTS, 4000),
    "Paired Uno's C": (
        partial(two_risks, measure=cd.concordance, weighting="uno", tau=1),
        COHORTS,
        4000,
    ),
    "Paired dynamic AUCs": (partial(two_risks, measure=cd.dynamic_auc, times=1), COHORTS, 4000),
}


def rejected(name, setting):
    (test, _, samples), rng = TESTS[name], seeded((name, setting))
    return 100 * np.mean(repeated(lambda: test(rng, setting).pvalue, samples) < 0.05)


if __name__ == "__main__":
    header("Test", "Settings", "Samples each", "Lowest", "Median", "Highest")
    for name, (_, settings, samples) in TESTS.items():
        if len(sys.argv) == 1 or any(text in name for text in sys.argv[1:]):
            rates = each_setting(rejected, list(product([name], settings)))
            figures = (f"{rate:.1f}" for rate in np.percentile(rates, [0, 50, 100]))
            row(name, len(settings), f"{samples:,}", *figures)
