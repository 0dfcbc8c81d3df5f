"""How often default 95% intervals hold the truth, in percent. Every run gives the same figures.

Usage: python benchmarks/intervals.py [TEXT ...]    (only the families whose name holds a text)
"""

from functools import cache, partial
from itertools import product

import numpy as np
from harness import header, row
from populations import (
    OF_CURVE,
    SHAPES,
    Binary,
    Centres,
    Classes,
    Cohort,
    Images,
    Imputed,
    Readers,
    Users,
    true_curve,
    true_scores,
)
from scipy import special
from simulating import Family, chosen, measure

import concordant as cd

AUCS = (0.6,), (0.8,), (0.95,)
SIZES = (20, 20), (20, 200), (150, 90), (100, 100), (300, 1000)
CLUSTERED = [
    *((25, 25, "clusters"), (25, 250, "clusters"), (100, 100, "clusters")),
    *(
        (100, 100, "tight clusters"),
        (50, 50, "mixed clusters"),
        (100, 400, "mixed clusters"),
        (25, 25, "uneven clusters"),
    ),
]
SMOOTH = "binormal", "wider cases", "exponential"


def judged(truth, default, plain):
    """Whether each interval holds the truth, and its width."""
    (low, high), (plain_low, plain_high) = default, plain
    held = low - 1e-12 <= truth <= high + 1e-12, plain_low <= truth <= plain_high
    return *held, high - low, plain_high - plain_low, truth < low


def estimate(rng, setting):
    result = setting.estimates(rng)[0]
    return judged(setting.truths()[0], result.ci(), result.ci(method="wald"))


def prediction(rng, centres):
    pooled, truth = centres.estimates(rng)[0], special.ndtr(centres.shifts(rng, 1)[0] / np.sqrt(2))
    reach = 1.96 * np.sqrt(pooled.tau2 + pooled.se**2) * np.array([-1, 1])
    return judged(truth, pooled.prediction_interval(), pooled.estimate + reach)


RULES = {
    "threshold": lambda curve, truth: curve.at(threshold=truth[0][int(0.8 * truth[0].size)]),
    "youden": lambda curve, _: curve.best_threshold(),
    "closest": lambda curve, _: curve.best_threshold("closest"),
    "costly misses": lambda curve, _: curve.best_threshold(cost=4),
    "specificity 0.95": lambda curve, _: curve.at(specificity=0.95),
    "sensitivity 0.8": lambda curve, _: curve.at(sensitivity=0.8),
}


def at_cut_off(rng, setting):
    """The truth is the rate that the chosen cut-off has in the population."""
    rate, binary = setting
    y, (score,), options = binary.rows(rng, rate in ("ppv", "npv", "accuracy"))
    truth = true_scores(binary.shape, *binary.aucs)
    point = RULES[binary.kind](cd.roc(y, score, **options), truth)
    cleared, missed = (side.searchsorted(point.threshold) / side.size for side in truth)
    ill = binary.cases / (binary.cases + binary.controls)
    tp, fn, fp, tn = (
        ill * (1 - missed),
        ill * missed,
        (1 - ill) * (1 - cleared),
        (1 - ill) * cleared,
    )
    top, bottom = {
        "sensitivity": (1 - missed, 1),
        "specificity": (cleared, 1),
        "ppv": (tp, tp + fp),
        "npv": (tn, tn + fn),
        "accuracy": (tp + tn, 1),
        "positive_likelihood_ratio": (1 - missed, 1 - cleared),
        "negative_likelihood_ratio": (missed, cleared),
    }[rate]
    ends = np.array([point.ci(rate), point.ci(rate, method="wilson")])
    if "ratio" in rate:  # as the predictive values at even odds, whose intervals these give
        return judged(top / (top + bottom), *(1 - 1 / (1 + ends)))
    return judged(top / bottom, *ends)


def at_target(rng, binary):
    """The truth is the population's sensitivity at that specificity."""
    y, (score,), options = binary.rows(rng)
    point, truth = cd.roc(y, score, **options).at(specificity=0.95), binary.truths()[0]
    return judged(truth, point.ci("sensitivity"), point.ci("sensitivity", method="wilson"))


def resampled(rng, setting):
    if isinstance(setting, Cohort) or setting.kind == "AUC":
        result, statistic = setting.estimates(rng)[0], None
    else:
        y, (score,), options = setting.rows(rng, setting.kind == "average precision")
        result, statistic = cd.roc(y, score, **options), partial(_value, setting.kind)
    again = result.bootstrap(statistic, n_resamples=300, rng=rng)
    return judged(setting.truths()[0], again.ci(), again.ci(method="percentile"))


def _value(kind, curve):
    return curve.average_precision if "precision" in kind else OF_CURVE[kind](curve, 0).estimate


def band(rng, binary):
    """At each of several false-positive rates, of which the worst counts."""
    curve, seed = binary.estimates(rng)[0], rng.integers(2**32)
    default, plain = (
        np.array(curve.band(n_resamples=300, rng=seed, method=how))
        for how in ("auto", "percentile")
    )
    truth = true_curve(binary.shape, *binary.aucs, 0.5)
    return [
        judged(np.interp(at / 100, truth.fpr, truth.tpr), default[1:, at], plain[1:, at])
        for at in (1, 2, 5, 10, 20, 50, 80)
    ]


def best_cut_off(rng, binary):
    again = binary.estimates(rng)[0].bootstrap_threshold(n_resamples=300, rng=rng)
    truth = _best_threshold(binary.shape, *binary.aucs)
    return judged(truth, again.ci(), again.ci(method="percentile"))


@cache
def _best_threshold(shape, auc):
    return true_curve(shape, auc, 0.5).best_threshold().threshold


def binary(kinds, sizes=SIZES, shapes=SHAPES, aucs=AUCS):
    return [Binary(k, s, a, *n) for k, s, a, n in product(kinds, shapes, aucs, sizes)]


def cohorts(kinds, sizes=(60, 100, 300), rates=(0.3, 1), **options):
    grid = product(kinds, [(0,)], sizes, (0.5, 1.5, 4), rates)
    return [Cohort(*each, **options) for each in grid]


def cut_offs(rules, rates, sizes=SIZES[:4], shapes=SHAPES[:3]):
    """The rate that is read off at a target for the other has a family of its own."""
    grid = product(rates, binary(rules, sizes, shapes))
    return [(rate, s) for rate, s in grid if {rate, s.kind.split()[0]} != set(CLASS_RATES)]


MAIN_SIZES = (10, 10), (10, 100), (25, 25), (20, 1000), (100, 100), (500, 500)
MAIN_GRID = binary(["AUC"], MAIN_SIZES, aucs=[(a,) for a in (0.6, 0.75, 0.9, 0.95, 0.98)])
AREAS = [kind for kind in OF_CURVE if kind.startswith("area")]
AT_RATES = [kind for kind in OF_CURVE if "ity at" in kind and kind not in AREAS]
WEIGHTED = [(25, 25, "weights"), (25, 250, "weights"), (100, 100, "weights")]
OTHERS = [AREAS[0], "average precision", "sensitivity", AT_RATES[0]]
CLASS_RATES, RATIOS = ["sensitivity", "specificity"], ["positive_likelihood_ratio"]
RATIOS += ["negative_likelihood_ratio"]
TABLE_RATES = ["ppv", "npv", "accuracy", *RATIOS]
CHOSEN = list(RULES)[1:]
USERS = product(AUCS, (8, 10, 20, 100), (10, 60), [0.3], (0, 0.5), ("equal", "pairs"))
CLASS_SIZES = (25, 25), (25, 25, 25), (25, 100, 400), (25,) * 8
AVERAGES = ("ovo", "macro"), ("ovr", "weighted"), ("ovr", "micro"), ("multilabel", "macro")
READERS = product(AUCS, (3, 5, 10), (20, 100), [100], (0.1, 0.35), (0.3, 0.8))
CENTRES = [Centres(*each) for each in product((0.7, 0.9), (3, 6, 20), (20, 300), (0, 0.2, 0.5))]
SMALL = (25, 25), (100, 100)

FAMILIES = {
    "AUC": Family(estimate, MAIN_GRID, 2000),
    "AUC, sampling weights": Family(estimate, binary(["AUC"], WEIGHTED), 1000),
    "AUC, clusters": Family(estimate, binary(["AUC"], CLUSTERED), 1000),
    "Partial AUC": Family(estimate, binary(AREAS), 500),
    "Average precision": Family(estimate, binary(["average precision"]), 1000),
    "Rate at a rate of the other": Family(estimate, binary(AT_RATES), 500),
    "Those, with weights or clusters": Family(
        estimate, binary(OTHERS, [*WEIGHTED[:1], *CLUSTERED], SHAPES[:1]), 500
    ),
    "Rates at a stated threshold": Family(
        at_cut_off, cut_offs(["threshold"], CLASS_RATES + TABLE_RATES), 400
    ),
    "Rates at a chosen cut-off": Family(at_cut_off, cut_offs(CHOSEN, CLASS_RATES), 400),
    "Predictive values, accuracy and ratios there": Family(
        at_cut_off, cut_offs(CHOSEN[::3], TABLE_RATES, SIZES[:3], SHAPES[:2]), 400
    ),
    "Rates and ratios, clusters": Family(
        at_cut_off,
        cut_offs(["threshold", "youden"], CLASS_RATES + RATIOS, CLUSTERED[::3], SHAPES[:1]),
        400,
    ),
    "`at(specificity=0.95)`, for the sensitivity there": Family(
        at_target, binary(["sensitivity at 0.95"], shapes=SMOOTH), 500
    ),
    "Multiclass and multilabel": Family(
        estimate, [Classes(a, n, *how) for a, n, how in product(AUCS, CLASS_SIZES, AVERAGES)], 400
    ),
    "`grouped_auc`": Family(estimate, [Users(*each) for each in USERS], 500),
    "`cv_auc`": Family(estimate, binary(["folds"], [*SIZES[:4], CLUSTERED[2]], SHAPES[:2]), 500),
    "`adjusted_auc`": Family(
        estimate,
        binary(
            ["strata of 1", "strata of 10", "1 covariate", "4 covariates"],
            SIZES[:2] + SIZES[3:4],
            SHAPES[:2],
        )
        + binary(["strata of 10"], [(200, 60)], SHAPES[:2]),
        400,
    ),
    "Harrell's and Uno's C": Family(estimate, cohorts(["Harrell", "Uno"]), 1000),
    "C, ordinal outcome": Family(estimate, cohorts(["ordinal"], rates=[0]), 1000),
    "C from curves": Family(estimate, cohorts(["curves"]), 500),
    "Dynamic AUC": Family(
        estimate, [c for t in (0.3, 1, 2) for c in cohorts(["AUC"], (100, 300), horizon=t)], 1000
    ),
    "Dynamic AUC's mean": Family(estimate, cohorts(["dynamic mean"]), 500),
    "Statistics of a dynamic curve": Family(estimate, cohorts(OTHERS, [150]), 400),
    "Censored outcomes, clusters": Family(
        estimate, cohorts(["Harrell", "AUC"], (50, 200), [0.3], clustered=True), 1000
    ),
    "Readers' mean": Family(estimate, [Readers(*each) for each in READERS], 400),
    "`pool` of centres": Family(estimate, CENTRES, 400),
    "Its prediction interval": Family(prediction, CENTRES, 400),
    "`pool` of imputations": Family(
        estimate,
        [Imputed(*each) for each in product((0.7, 0.9), (20, 100), (0.1, 0.4), (5, 10))],
        400,
    ),
    "`Accumulator` of masks": Family(
        estimate,
        [Images(*each) for each in product((0.7, 0.95), (10, 25, 60), (1, 5), (0, 2))],
        300,
    ),
    "Bootstrap of the AUC or C": Family(
        resampled,
        binary(["AUC"], [*SIZES[:2], *CLUSTERED[::3]], SHAPES[:2])
        + cohorts(["Harrell"], [60], [0.3])[1:2],
        300,
    ),
    "Bootstrap of a statistic": Family(
        resampled,
        binary([AREAS[0], "average precision"], [(25, 25), (280, 520)], SHAPES[:1], AUCS[1:])
        + binary(AREAS[:1], CLUSTERED[:1], SHAPES[:1], AUCS[1:2]),
        100,
    ),
    "`band`": Family(band, binary(["AUC"], SMALL, SHAPES[:2], AUCS[1:]), 100),
    "`bootstrap_threshold`": Family(
        best_cut_off, binary(["AUC"], SMALL, SHAPES[:1], AUCS[1:]), 100
    ),
}


def misses(figures):
    return -figures.reshape(len(figures), -1, 5)[..., 0].min(axis=1, keepdims=True)


if __name__ == "__main__":
    header("Interval", "Settings", "Samples", "Worst", "Median", "Plain, worst", "Width")
    for name, family in chosen(FAMILIES):
        figures, rechecked = (part.reshape(-1, 5) for part in measure(family, misses))
        held = 100 * np.array(
            [rechecked[:, 0].min(), np.median(figures[:, 0]), figures[:, 1].min()]
        )
        width = np.nanmedian(figures[:, 2] / figures[:, 3])
        sizes = len(family.settings), f"{family.samples:,}"
        row(name, *sizes, *(f"{x:.1f}" for x in held), f"{width:.2f}")
