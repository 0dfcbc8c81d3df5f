"""Cut-offs, partial areas, multiclass, power and population values."""

import math
from fractions import Fraction
from itertools import permutations

import numpy as np
import oracles
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import concordant as cd

scores = st.lists(st.integers(0, 6), min_size=1, max_size=10)
tenths = st.integers(0, 10).map(lambda k: Fraction(k, 10))


def curve_of(cases, controls, weight=None):
    y = [1] * len(cases) + [0] * len(controls)
    return cd.roc(y, cases + controls, sample_weight=weight and [weight] * len(y))


def rates(cases, controls):
    """(sensitivity, specificity) at every cut, as fractions."""
    return [
        (
            Fraction(sum(s >= cut for s in cases), len(cases)),
            Fraction(sum(s < cut for s in controls), len(controls)),
        )
        for cut in range(7, -1, -1)
    ]


@given(scores, scores, tenths, st.sampled_from([None, 0.1]))
def test_a_bound_gives_the_best_point_that_meets_it(cases, controls, bound, weight):
    result, points = curve_of(cases, controls, weight), rates(cases, controls)
    found = result.at(sensitivity=float(bound))
    assert (found.specificity, found.sensitivity) == approx(
        max((sp, se) for se, sp in points if se >= bound)
    )
    found = result.at(specificity=float(bound))
    assert (found.sensitivity, found.specificity) == approx(
        max((se, sp) for se, sp in points if sp >= bound)
    )
    assert result.at(threshold=found.threshold) == found


@given(scores, scores, st.sampled_from([1, 3]), st.sampled_from([Fraction(1, 2), Fraction(1, 10)]))
def test_the_best_threshold_is_the_most_specific_optimum(cases, controls, cost, prevalence):
    r = (1 - prevalence) / (cost * prevalence)
    merits = {
        "youden": lambda se, sp: se + r * sp,
        "closest": lambda se, sp: -((1 - se) ** 2) - r * (1 - sp) ** 2,
    }
    for method, merit in merits.items():
        best = max(rates(cases, controls), key=lambda point, merit=merit: (merit(*point), point[1]))
        found = curve_of(cases, controls).best_threshold(method, cost, float(prevalence))
        assert (found.sensitivity, found.specificity) == approx(best)


@given(scores, scores, tenths, tenths)
def test_a_partial_area_is_the_integral_along_the_segments(cases, controls, low, high):
    low, high = float(min(low, high)), float(max(low, high))
    if low == high:
        return
    result, grid = (
        curve_of(cases, controls),
        low + (np.arange(25_200) + 0.5) / 25_200 * (high - low),
    )
    by_specificity = np.interp(1 - grid, result.fpr, result.tpr).mean() * (high - low)
    by_sensitivity = (1 - np.interp(grid, result.tpr, result.fpr)).mean() * (high - low)
    area = result.partial_auc(specificity=(low, high))
    assert [area, result.partial_auc(sensitivity=(low, high))] == approx(
        [by_specificity, by_sensitivity], abs=1e-4
    )
    chance = (high - low) * (1 - (low + high) / 2)
    standard = (1 + (area - chance) / (high - low - chance)) / 2
    assert result.partial_auc(specificity=(low, high), standardize=True) == approx(standard)


def test_an_operating_point_by_hand():
    point = cd.roc([1, 1, 0, 0], [1, 0, 1, 0], counts=[18, 2, 10, 70]).at(threshold=0.5)
    assert (point.tp, point.fn, point.fp, point.tn) == (18, 2, 10, 70)
    assert [point.ppv, point.npv] == approx([18 / 28, 70 / 72])
    assert [point.positive_likelihood_ratio, point.negative_likelihood_ratio] == approx(
        [7.2, 0.1 / 0.875]
    )
    assert point.predictive_values(0.2) == approx((point.ppv, point.npv))
    assert point.predictive_values(0.5)[0] == approx(0.9 / (0.9 + 0.125))
    assert point.ci("ppv", 0.9) == approx(
        tuple(stats.binomtest(18, 28).proportion_ci(0.9, "wilson"))
    )


def test_a_rate_that_has_no_rows_is_undefined():
    point = cd.roc([0, 1], [1, 2]).at(threshold=3)
    with pytest.raises(cd.InputError, match="no row is called positive"):
        _ = point.ppv
    assert point.to_dict()["ppv"] is None


def test_copies_within_a_cluster_do_not_narrow_a_rates_interval(rng):
    y, score = np.arange(200) < 80, rng.normal(size=200)
    rows = np.repeat(np.arange(200), 5)
    single, copied = cd.roc(y, score), cd.roc(y[rows], score[rows], cluster=rows)
    assert copied.at(threshold=0).ci("sensitivity") == approx(
        single.at(threshold=0).ci("sensitivity"), abs=2e-3
    )
    assert np.ptp(copied.at(threshold=0).ci("sensitivity")) >= np.ptp(
        single.at(threshold=0).ci("sensitivity")
    )


def test_thresholds_keep_large_integers_and_the_direction():
    result = cd.roc([1, 1, 0, 0], np.arange(4) + 2**62, direction="lower")
    assert result.best_threshold().threshold == result.ks_threshold == 2**62 + 1
    assert result.at(threshold=2**62).tp == 1
    assert cd.roc([0, 1], np.array([0.1, 0.7], "f4")).at(threshold=0.7).tp == 1


def test_precision_recall_and_cap_by_hand():
    result = cd.roc([1, 0, 1, 0], [4, 3, 2, 2])
    assert [part.tolist() for part in result.precision_recall()] == [[1, 0.5, 0.5], [0.5, 0.5, 1]]
    assert result.average_precision == 0.75
    share, found = result.cap()
    assert (np.trapezoid(found, share) - 0.5) / 0.25 == approx(result.gini)


@pytest.mark.parametrize("average", ["macro", "weighted"])
def test_one_against_one_is_the_mean_over_pairs_of_classes(average, rng):
    y, score, weight = rng.integers(0, 4, 40), rng.integers(0, 5, (40, 4)), rng.random(40)
    pairs = [(a, (y == a) | (y == b)) for a, b in permutations(range(4), 2)]
    areas = [
        float(oracles.binary(y[rows] == a, score[rows, a], weight[rows])[0]) for a, rows in pairs
    ]
    sizes = [weight[rows].sum() for _, rows in pairs] if average == "weighted" else None
    assert cd.multiclass_auc(y, score, average=average, sample_weight=weight) == approx(
        np.average(areas, weights=sizes)
    )


@pytest.mark.parametrize(
    ("score", "options", "message"),
    [
        (np.eye(3)[:, :2], {}, "2 columns but there are 3 classes"),
        (np.eye(3), {"labels": ["a", "b", "d"]}, "'c', which `labels` lacks"),
        (np.eye(3), {"average": "micro"}, "ovr"),
        (pd.DataFrame(np.eye(3), columns=["b", "a", "c"]), {}, "State their order"),
    ],
)
def test_unclear_multiclass_columns_are_refused(score, options, message):
    with pytest.raises(cd.InputError, match=message):
        cd.multiclass_auc(["a", "b", "c"], score, **options)


def test_the_sample_size_is_the_least_with_that_power():
    size = cd.auc_sample_size(0.7, power=0.9, controls_per_case=2)
    assert (
        cd.auc_power(0.7, size.cases, 2 * size.cases)
        >= 0.9
        > cd.auc_power(0.7, size.cases - 1, 2 * size.cases - 2)
    )
    with pytest.raises(cd.InputError, match=r"differ from 0\.5"):
        cd.auc_sample_size(0.5)


def test_a_study_of_the_size_from_a_pilot_has_that_power(rng):
    def study(cases, controls):
        y = np.arange(cases + controls) < cases
        shared = rng.normal(size=y.size)
        return [cd.roc(y, shared + rng.normal(size=y.size) + shift * y) for shift in (1.6, 1.1)]

    size = cd.compare_sample_size(*study(20_000, 40_000))
    power = np.mean([cd.compare(*study(*size), paired=True).pvalue < 0.05 for _ in range(600)])
    assert power == approx(0.8, abs=0.06)


def phi(z):
    return stats.norm.cdf(z)


POPULATIONS = [
    (stats.norm(1, 2), stats.norm(0, 1), phi(1 / math.sqrt(5))),
    (
        stats.norm(1e15 + 0.125, 0.1),
        stats.norm(loc=1e15, scale=0.2),
        phi(0.125 / math.hypot(0.1, 0.2)),
    ),
    (stats.norm(1e-200, 1e-200), stats.norm(0, 1e-200), phi(1 / math.sqrt(2))),
    (stats.norm(3e6, 1e-9), stats.norm(0, 1e7), phi(0.3)),
    (stats.norm(50), stats.norm(), 1),
    (stats.Normal(mu=1, sigma=2), stats.Normal(), phi(1 / math.sqrt(5))),
    (stats.cauchy(3, 2), stats.cauchy(0, 1e-3), 0.5 + math.atan(3 / 2.001) / math.pi),
    (stats.lognorm(20, scale=math.exp(5)), stats.lognorm(1), phi(5 / math.hypot(20, 1))),
    (stats.gamma(0.1, scale=2), stats.gamma(0.3), stats.beta.cdf(2 / 3, 0.3, 0.1)),
    (stats.pareto(0.2), stats.pareto(0.6), 0.75),
    (stats.uniform(0.3, 1), stats.uniform(), 1 - 0.7**2 / 2),
    (stats.bernoulli(0.7), stats.bernoulli(0.2), 0.75),
    (stats.bernoulli(0.7, loc=0.1), stats.bernoulli(0.2, loc=0.1), 0.75),
    (stats.bernoulli(0.7, loc=0.5), stats.bernoulli(0.2), 1 - 0.3 * 0.2),
    (
        stats.poisson(5),
        stats.poisson(3),
        stats.skellam.sf(0, 5, 3) + stats.skellam.pmf(0, 5, 3) / 2,
    ),
    (stats.geom(1e-6), stats.geom(3e-6), (3e-6 - 1.5e-12) / (4e-6 - 3e-12)),
    (stats.poisson(2), stats.expon(), 1 - math.exp(2 * (math.exp(-1) - 1))),
    (stats.rv_discrete(values=([0.25, 1.5], [0.5, 0.5])), stats.uniform(), 0.625),
    (stats.zipf(3), stats.bernoulli(0.5), 1 - stats.zipf.pmf(1, 3) / 4),
]


@pytest.mark.parametrize(("cases", "controls", "expected"), POPULATIONS)
def test_population_auc_matches_closed_forms(cases, controls, expected):
    assert cd.population_auc(cases, controls) == approx(expected, abs=1e-8)
    assert cd.population_auc(controls, cases) == approx(1 - expected, abs=1e-8)


@pytest.mark.parametrize("bad", [[1, 2], stats.norm(0, -1), stats.norm([0, 1]), stats.gamma])
def test_population_auc_needs_one_valid_distribution(bad):
    with pytest.raises(cd.InputError, match="cases"):
        cd.population_auc(bad, stats.norm())


@given(
    *[st.lists(st.floats(allow_nan=False) | st.integers(0, 3).map(float), min_size=1, max_size=30)]
    * 2
)
def test_the_four_routes_give_one_fraction(cases, controls):
    y, score = [1] * len(cases) + [0] * len(controls), cases + controls
    shown = cd.explain(y, score)
    assert (
        shown.area
        == shown.pair_share
        == shown.u_share
        == shown.lattice_share
        == oracles.binary(y, score)[0]
    )
    assert float(shown.area) == cd.auc(y, score) == cd.c_index(y, predicted=score)


def test_the_explanation_draws_each_pair():
    text = repr(cd.explain([1, 1, 0, 0, 0], [3, 2, 3, 1, 4]))
    assert "2 | . . #\n   3 | . / #" in text
    assert "U = 2.5" in text
