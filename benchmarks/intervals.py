"""How often 95% intervals hold the truth, in percent. Every run gives the same figures.

Usage: python benchmarks/intervals.py [binary] [ordered] [designs] [bootstrap]
"""

import sys
from functools import partial
from itertools import product

import numpy as np
from harness import header, row
from scipy import integrate, stats
from simulating import TRUTH_ROWS, Binary, Cohort, each_setting, repeated, seeded

import concordant as cd

SHAPES = "binormal", "wider cases", "exponential", "five levels"
SIZES = (10, 10), (10, 100), (25, 25), (20, 1000), (100, 100), (500, 500)


def covered(draw, truth, samples):
    """Coverage of the default interval and of Wald's, their ratio of widths, and mean events."""

    def trial():
        result, events = draw()
        (low, high), (wald_low, wald_high) = result.ci(), result.ci(method="wald")
        held = low <= truth <= high, wald_low <= truth <= wald_high
        return *held, high - low, wald_high - wald_low, events

    default, wald, width, wald_width, events = repeated(trial, samples).mean(axis=0)
    return 100 * default, 100 * wald, width / wald_width, events


def summarise(name, results):
    if len(results):
        default, wald, width, _ = np.transpose(results)
        figures = default.min(), np.median(default), wald.min(), np.median(wald)
        row(name, len(results), *(f"{x:.1f}" for x in figures), f"{np.median(width):.2f}")


def auc(population):
    rng, y = seeded(population), population.y
    return covered(lambda: (cd.roc(y, population.scores(rng)), 0), population.auc, 20_000)


def binary():
    grid = product(SHAPES, (0.6, 0.75, 0.9, 0.95, 0.98), SIZES)
    summarise("AUC, main grid", each_setting(auc, [[Binary(s, a, *n)] for s, a, n in grid]))


def censored(measure, cohort, horizon):
    """Uno's C and the dynamic AUC aim at the value without censoring; Harrell's C does not."""
    rng = seeded((measure, cohort, horizon))

    def estimate(time, event, risk):
        if measure == "Dynamic AUC":
            return cd.dynamic_auc(time, event, risk=risk, times=horizon).roc(horizon)
        options = {"weighting": "uno", "tau": horizon} if measure == "Uno's C" else {}
        return cd.concordance(time, event, risk=risk, **options)

    def draw():
        time, event, risk = cohort.draw(rng)
        return estimate(time, event, risk), np.sum(event & (time <= horizon))

    truth = estimate(*cohort.draw(rng, TRUTH_ROWS, censored=measure == "Harrell's C")).estimate
    return covered(draw, truth, 4000)


def ordinal(rows, effect, grades):
    rng = seeded((rows, effect, grades))
    cuts = stats.norm.ppf(np.arange(1, grades) / grades) * np.hypot(1, effect)

    def draw(rows=rows):
        score = rng.normal(size=rows)
        grade = cuts.searchsorted(effect * score + rng.normal(size=rows))
        return cd.concordance(grade, predicted=score), rows

    return covered(draw, draw(TRUTH_ROWS)[0].estimate, 4000)


def ordered():
    sizes, effects = (30, 60, 100, 300), (0.5, 1.5, 4)
    cohorts = [Cohort(*each) for each in product(sizes, effects, (0.3, 1))]
    for measure, horizons in (
        ("Harrell's C", [np.inf]),
        ("Uno's C", [1, 2]),
        ("Dynamic AUC", [0.3, 1, 2]),
    ):
        results = each_setting(censored, list(product([measure], cohorts, horizons)))
        summarise(f"{measure}, 20 or more events", [r for r in results if r[3] >= 20])
        summarise(f"{measure}, fewer events", [r for r in results if r[3] < 20])
    results = each_setting(ordinal, list(product((20, *sizes), (0.5, 1.5, 4), (3, 5, 50))))
    summarise("C, ordinal outcome", results)


def design(name, population):
    rng, y = seeded((name, population)), population.y

    def draw():
        cluster, shared = population.clusters(rng)
        score = population.scores(rng, shared if name == "AUC, clusters of 5" else None)
        if name == "AUC, clusters of 5":
            return cd.roc(y, score, cluster=cluster), 0
        if name == "AUC, sampling weights":
            return cd.roc(y, score, sample_weight=rng.lognormal(0, 0.7, y.size)), 0
        if name == "`cv_auc`, 5 folds":
            return cd.cv_auc(y, score, np.arange(y.size) % 5), 0
        return cd.grouped_auc(y, score, np.arange(y.size) % (population.cases // 5)), 0

    return covered(draw, population.auc, 4000)


def designs():
    sizes = (25, 25), (25, 250), (100, 100)
    populations = [Binary(s, a, *n) for s, a, n in product(SHAPES[:2], (0.6, 0.8, 0.95), sizes)]
    names = "AUC, sampling weights", "AUC, clusters of 5", "`cv_auc`, 5 folds", "`grouped_auc`"
    for name in names:
        summarise(name, each_setting(design, list(product([name], populations))))


def resampled(name, cases, samples, resamples):
    rng, population = seeded((name, cases)), Binary("binormal", 0.8, cases, cases)
    cohort, statistic, truth = Cohort(2 * cases, 1.5, 0.3), None, population.auc
    if name == "Partial AUC":
        statistic = partial(cd.Roc.partial_auc, specificity=(0.8, 1))
        sensitivity = stats.norm(population.shift).sf
        truth = integrate.quad(lambda fpr: sensitivity(stats.norm.isf(fpr)), 0, 0.2)[0]
    elif name == "Harrell's C":
        time, event, risk = cohort.draw(rng, TRUTH_ROWS)
        truth = cd.c_index(time, event, risk=risk)

    def trial():
        if name == "Harrell's C":
            time, event, risk = cohort.draw(rng)
            result = cd.concordance(time, event, risk=risk)
        else:
            cluster, shared = population.clusters(rng) if "clusters" in name else (None, None)
            result = cd.roc(population.y, population.scores(rng, shared), cluster=cluster)
        low, high = result.bootstrap(statistic, n_resamples=resamples, rng=rng).ci()
        return low <= truth <= high

    return f"{100 * repeated(trial, samples).mean():.1f}"


def bootstrap():
    header("Percentile bootstrap", "Samples", "Resamples", "50 rows", "200 rows", "1,000 rows")
    for name in "AUC", "AUC, clusters of 5", "Partial AUC", "Harrell's C":
        effort = (4000, 2000) if name.startswith("AUC") else (1000, 500)
        figures = each_setting(resampled, [(name, cases, *effort) for cases in (500, 100, 25)])
        row(name, *(f"{number:,}" for number in effort), *figures[::-1])


if __name__ == "__main__":
    if sys.argv[1:] != ["bootstrap"]:
        header("Estimate", "Settings", "Worst", "Median", "Wald, worst", "Wald, median", "Width")
    for part in binary, ordered, designs, bootstrap:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
