"""How often default tests at 5% reject, in percent. Every run gives the same figures.

Usage: python benchmarks/size.py [TEXT ...]    (only the families whose name holds a text)
"""

from functools import partial
from itertools import product
from operator import attrgetter

import numpy as np
from harness import header, row
from populations import SHAPES, Binary, Classes, Cohort, Readers, Users
from scipy import special
from simulating import Family, chosen, measure

import concordant as cd

PAIRS = (0.6, 0.6), (0.8, 0.8), (0.95, 0.95), (0.7, 0.8), (0.9, 0.95), (0.87, 0.9), (0.9, 0.98)
FEW_PAIRS = PAIRS[1:5]
SIZES = (10, 10), (25, 25), (10, 100), (20, 200), (100, 100)
CLUSTERED = (25, 25, "clusters"), (100, 100, "clusters"), (50, 50, "mixed clusters")
CLUSTERED += ((100, 100, "tight clusters"),)


def rejections(test, **options):
    """Two-sided and in each direction, by default; and two-sided by Wald's method."""
    result = test(**options)
    one_sided = result.pvalue < 0.1
    try:
        resampling = () if "statistic" in options else ("n_resamples", "rng")
        plain = {name: value for name, value in options.items() if name not in resampling}
        wald = test(**plain | {"method": "wald"}).pvalue < 0.05
    except cd.UndefinedError:
        wald = np.nan
    below, above = result.statistic < 0, result.statistic > 0
    return result.pvalue < 0.05, one_sided and below, one_sided and above, wald


def one(rng, setting, null=True):
    truth = setting.truths()[0] - 0.07 * (not null)
    return rejections(setting.estimates(rng)[0].test, null=truth)


def two(rng, setting, null=True, paired=True, **options):
    (a, b), (first, second) = setting.estimates(rng), setting.truths()
    b = b if paired else setting.estimates(rng)[1]
    options |= {"margin": (first - second) * null} | ({"rng": rng} if options else {})
    return rejections(partial(cd.compare, a, b, paired=paired), **options)


def omnibus(test):
    found = rejections(test)
    return found[0], 0, 0, found[3]


def many(rng, setting, null=True):
    return omnibus(partial(cd.compare_many, setting.estimates(rng), paired=True, reference=0))


def separate(rng, setting, null=True):
    """Every other sample is twice as large."""
    doubled = setting._replace(cases=2 * setting.cases, controls=2 * setting.controls)
    samples = [(setting, doubled)[at % 2]._replace(aucs=(a,)) for at, a in enumerate(setting.aucs)]
    results = [sample.estimates(rng)[0] for sample in samples]
    return omnibus(partial(cd.compare_many, results, paired=False, reference=0))


def groups_differ(rng, setting, null=True):
    """Groups of random cases, which take turns in having each of the AUCs."""
    aucs, groups, rows, prevalence = setting
    y, group = rng.random(groups * rows) < prevalence, np.arange(groups * rows) // rows
    score = rng.normal(y * np.sqrt(2) * special.ndtri(aucs)[group % len(aucs)])
    table = {"y": y, "score": score, "group": group}
    pvalue = cd.evaluate(table, outcome="y", scores="score", by="group").group_tests[0]["pvalue"]
    return pvalue is not None and pvalue < 0.05, 0, 0, np.nan


def readers(rng, setting, null=True, standalone=False):
    study = setting.study(rng, standalone)
    if len(setting.aucs) > 2:
        return study.test().pvalue < 0.05, 0, 0, np.nan
    margin, pair = (setting.aucs[0] - setting.aucs[1]) * null, () if standalone else (0, 1)
    return *rejections(lambda **_: study.compare(*pair, margin=margin))[:3], np.nan


def binary(kinds, pairs=FEW_PAIRS, sizes=SIZES, shapes=SHAPES[:3], correlations=(0.2, 0.95)):
    return [
        Binary(kind, shape, aucs, *size)._replace(correlation=correlation)
        for kind, shape, aucs, size, correlation in product(
            kinds, shapes, pairs, sizes, correlations
        )
    ]


def large(kinds, pairs=((0.75, 0.8), (0.7, 0.8), (0.9, 0.95)), correlations=(0.2, 0.6, 0.95)):
    """Settings for power."""
    return binary(kinds, pairs, [(100, 100)], SHAPES[:2], correlations)


def cohorts(kinds, sizes=(40, 150), blurs=((0.7, 0.7), (0.2, 0.6)), **options):
    return [Cohort(*each, **options) for each in product(kinds, blurs, sizes, (0.5, 3), [0.3])]


def reader_grid(pairs):
    return [
        Readers(*e) for e in product(pairs, (2, 3, 5), (20, 100), [100], (0.1, 0.35), (0.3, 0.8))
    ]


AREAS = ["area at specificity 0.8 to 1", "area at sensitivity 0.9 to 1"]
AT_RATES = ["sensitivity at 0.8", "sensitivity at 0.95"]
CENSORED = ["Harrell", "Uno", "curves", "AUC", "dynamic mean"]
FIVE = [(0.6,) * 5, (0.8,) * 5, (0.95,) * 5, (0.9,) * 3, (0.8,) * 10]
UNEQUAL = [(0.8, 0.8, 0.8, 0.78, 0.72), (0.9, 0.93, 0.95)]
FEW_SIZES = SIZES[:2] + SIZES[3:]
AUC = ["AUC"]

# Each has a trial, its true nulls, the samples for each, and its settings for power.
FAMILIES = {
    "`.test()`": (
        one,
        binary(AUC, [(0.6,), (0.8,), (0.95,)], correlations=[0]),
        1000,
        large(AUC, [(0.7,), (0.9,)], [0]),
    ),
    "Paired AUCs": (two, binary(AUC, PAIRS, correlations=(0.2, 0.6, 0.95)), 500, large(AUC)),
    "Paired AUCs, clusters": (
        two,
        binary(AUC, PAIRS, CLUSTERED, correlations=(0.2, 0.6, 0.95)),
        400,
        [],
    ),
    "Paired AUCs, weights": (
        two,
        binary(AUC, sizes=[(25, 25, "weights"), (25, 250, "weights")]),
        400,
        [],
    ),
    "Paired partial AUCs": (two, binary(AREAS, sizes=FEW_SIZES), 300, large(AREAS)),
    "Paired average precisions": (
        two,
        binary(["average precision"], sizes=SIZES[1:]),
        400,
        large(["average precision"]),
    ),
    "Paired rates at thresholds": (
        two,
        binary(["sensitivity"], sizes=FEW_SIZES),
        400,
        large(["sensitivity"]),
    ),
    "Paired rates at a rate": (two, binary(AT_RATES, sizes=FEW_SIZES), 300, large(AT_RATES)),
    "Paired multiclass AUCs": (
        two,
        [
            Classes(a, n, "ovo", "macro")
            for a, n in product(FEW_PAIRS, [(14, 14), (14, 14, 14), (14, 50, 100)])
        ],
        400,
        [Classes(a, (100,) * 3, "ovo", "macro") for a in ((0.77, 0.8), (0.93, 0.95))],
    ),
    "Paired `grouped_auc`": (
        two,
        [Users(*each) for each in product(FEW_PAIRS, (10, 30), (10, 60), [0.3], (0, 0.5))],
        400,
        [Users(a, 100, 10, 0.3, 0.3) for a in ((0.76, 0.8), (0.93, 0.95))],
    ),
    "Paired `cv_auc` and `adjusted_auc`": (
        two,
        binary(
            ["folds", "strata of 5", "1 covariate"], sizes=[(20, 20), (20, 200)], shapes=SHAPES[:1]
        ),
        300,
        large(["folds", "1 covariate"], correlations=[0.6]),
    ),
    "Paired C-indexes and dynamic AUCs": (
        two,
        cohorts(CENSORED) + cohorts(["Harrell", "AUC"], [50], clustered=True),
        500,
        cohorts(CENSORED, [250], [(0.3, 0.6)]),
    ),
    "Unpaired estimates": (
        partial(two, paired=False),
        binary(AUC, sizes=SIZES + CLUSTERED[:1], correlations=[0])
        + binary(
            [AREAS[0], "average precision", "sensitivity", AT_RATES[1]],
            sizes=SIZES[1::2],
            shapes=SHAPES[:1],
            correlations=[0],
        ),
        400,
        large(AUC, correlations=[0]),
    ),
    "Several paired": (
        many,
        binary(AUC, FIVE, [*SIZES[:3], (18, 18), (18, 180), CLUSTERED[0]], SHAPES[1:3])
        + binary(
            [AREAS[0], "average precision", "sensitivity"], FIVE[1:2], SIZES[1::2], SHAPES[:1]
        ),
        200,
        large(AUC, UNEQUAL, (0.2, 0.6)),
    ),
    "Several unpaired": (
        separate,
        binary(AUC, [*FIVE[:4], (0.9,) * 25], [*SIZES[:2], CLUSTERED[0]], SHAPES[1:3], [0]),
        200,
        large(AUC, [*UNEQUAL, (0.78, 0.82) * 12], [0]),
    ),
    "Many groups differ": (
        groups_differ,
        list(product([(0.75,), (0.95,)], (25, 300), (20, 100), (0.1, 0.4))),
        200,
        [],
    ),
    "Reader studies": (readers, reader_grid([(0.8, 0.8), (0.9, 0.95), (0.85,) * 3]), 200, []),
    "Readers against an algorithm": (
        partial(readers, standalone=True),
        reader_grid([(0.8, 0.8), (0.9, 0.95)]),
        200,
        [],
    ),
    "Bootstrap of two AUCs": (
        partial(two, method="bootstrap", n_resamples=300),
        binary(AUC, FEW_PAIRS[::3], [*SIZES[:3], CLUSTERED[0]], SHAPES[1:2]),
        300,
        [],
    ),
    "Bootstrap of two statistics": (
        partial(two, statistic=attrgetter("auc"), n_resamples=60),
        binary(AUC, FEW_PAIRS[::3], SIZES[:2], SHAPES[1:2], [0.6]),
        150,
        [],
    ),
}


def excess(figures):
    return np.column_stack([figures[:, 0], figures[:, 1:3].max(axis=1)])


def shown(share):
    return "" if np.isnan(share) or share == 0 else f"{100 * share:.1f}"


if __name__ == "__main__":
    header("Test", "Settings", "Samples", "Two-sided", "One-sided", "Wald, two-sided", "Power lost")
    for name, (trial, nulls, samples, alternatives) in chosen(FAMILIES):
        figures, rechecked = measure(Family(trial, nulls, samples), excess)
        lost = np.nan
        if alternatives:
            family = Family(partial(trial, null=False), alternatives, samples)
            power = measure(family, lambda found: found[:, 3:] - found[:, :1])[1]
            lost = (power[:, 3] - power[:, 0]).max()
        worst = *excess(rechecked).max(axis=0), np.fmax.reduce(figures[:, 3]), lost
        row(name, len(nulls), f"{samples:,}", *map(shown, worst))
