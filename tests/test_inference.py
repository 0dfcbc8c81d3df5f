import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import concordant as cd


@pytest.fixture
def study(rng):
    y = np.arange(90) < 35
    return y, [rng.normal(size=90) + shift * y for shift in (1.2, 0.8, 0.3)]


def test_the_score_interval_solves_its_equation(study):
    result = cd.roc(study[0], study[1][0])
    a, k = result.auc, 35
    q = (result.se**2 + 1 / (3 * k * k)) / (a * (1 - a) + 1 / (2 * k))
    for limit in result.ci(0.9):
        assert (a - limit) ** 2 == approx(stats.norm.ppf(0.95) ** 2 * q * limit * (1 - limit))
    mirrored = cd.roc(study[0], study[1][0], direction="lower").ci()
    assert [1 - limit for limit in mirrored[::-1]] == approx(result.ci())


def test_the_default_interval_has_width_where_the_error_is_zero():
    y = [0] * 10 + [1] * 10
    separated = cd.roc(y, range(20))
    g = stats.norm.ppf(0.975) ** 2 * 2 / 30
    assert (separated.se, separated.ci()) == (0, approx((1 / (1 + g), 1)))
    assert separated.ci(method="wald") == (1, 1)
    assert cd.roc(y, [3] * 20).ci()[0] < 0.45
    with pytest.raises(cd.InputError, match="logit"):
        separated.ci(method="logit")
    with pytest.raises(cd.InputError, match="standard error is 0"):
        separated.test(method="wald")


@pytest.mark.parametrize("method", ["score", "wald", "logit"])
def test_a_test_rejects_exactly_at_its_intervals_limits(study, method):
    result = cd.roc(study[0], study[1][1])
    low, high = result.ci(0.9, method)
    assert result.test(low, method=method).pvalue == approx(0.1)
    assert result.test(low, "greater", method).pvalue == approx(0.05)
    assert result.test(high, "less", method).pvalue == approx(0.05)


def test_one_case_gives_an_estimate_but_no_error():
    result = cd.roc([0, 0, 1], [1, 3, 2])
    with pytest.raises(cd.InputError, match="at least two cases"):
        _ = result.se
    assert "0.500 (no interval)" in repr(result)
    assert result.to_dict()["low"] is None


@pytest.mark.parametrize(
    "options",
    [
        {"paired": True},
        {"paired": True, "method": "wald"},
        {"paired": False},
        {"paired": False, "method": "wald"},
    ],
)
def test_a_comparisons_margin_agrees_with_its_interval(study, options):
    a, b = (cd.roc(study[0], score) for score in study[1][:2])
    low, high = cd.compare(a, b, **options).ci()
    assert cd.compare(a, b, margin=low, alternative="greater", **options).pvalue == approx(0.025)
    assert cd.compare(a, b, margin=high, **options).pvalue == approx(0.05)


def test_the_unpaired_interval_is_newcombes(study):
    a, b = (cd.roc(study[0], score) for score in study[1][:2])
    (a_low, a_high), (b_low, b_high), gap = a.ci(), b.ci(), a.auc - b.auc
    expected = (
        gap - math.hypot(a.auc - a_low, b_high - b.auc),
        gap + math.hypot(a_high - a.auc, b.auc - b_low),
    )
    assert cd.compare(a, b, paired=False).ci() == approx(expected)


def test_equal_rankings_give_no_evidence(study, rng):
    y, (score, *_) = study
    weight = rng.random(90)
    same = cd.compare(
        *(cd.roc(y, s, sample_weight=weight) for s in (score, np.exp(score))), paired=True
    )
    assert (same.difference, same.se, same.pvalue) == (0, 0, 1)
    with pytest.raises(cd.InputError, match="standard error is 0"):
        cd.compare(cd.roc(y, y), cd.roc(y, ~y), paired=True, method="wald")
    assert cd.compare(cd.roc(y, y), cd.roc(y, ~y), paired=True).pvalue < 1e-10


def test_pairing_is_checked(study):
    y, (score, *_) = study
    base, gap = cd.roc(y, score), np.where(np.arange(90) == 3, np.nan, score)
    others = {
        "outcomes": cd.roc(y[::-1], score),
        "rows": cd.roc(y[1:], score[1:]),
        "weights": cd.roc(y, score, sample_weight=1 + y),
        "counts": cd.roc(y, score, counts=1 + y),
        "clusters": cd.roc(y, score, cluster=np.arange(90) // 2),
    }
    for what, other in others.items():
        with pytest.raises(cd.InputError, match=f"their {what} differ"):
            cd.compare(base, other, paired=True)
    with pytest.raises(
        cd.InputError, match=r"different rows for missing values \(0 and 1\).*evaluate"
    ):
        cd.compare(base, cd.roc(y, gap, nan_policy="omit"), paired=True)
    shuffled = [cd.roc(y, pd.Series(score, index)) for index in (range(90), range(89, -1, -1))]
    with pytest.raises(cd.InputError, match="indexes differ"):
        cd.compare(*shuffled, paired=True)
    with pytest.raises(cd.InputError, match="cannot be mixed"):
        cd.compare(base, cd.concordance(y, predicted=score), paired=False)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "delong"},
        {"rng": 1},
        {"n_resamples": 10},
        {"margin": 2},
        {"alternative": "up"},
        {"statistic": len, "method": "score"},
    ],
)
def test_no_option_of_compare_is_ignored(study, options):
    a, b = (cd.roc(study[0], score) for score in study[1][:2])
    with pytest.raises(cd.InputError, match=next(iter(options))):
        cd.compare(a, b, paired=True, **options)


def test_the_omnibus_test_of_two_is_the_square_of_their_z(study):
    a, b = (cd.roc(study[0], score) for score in study[1][:2])
    many, two = cd.compare_many([a, b], paired=True), cd.compare(a, b, paired=True)
    assert (many.statistic, many.df, many.pvalue) == approx((two.statistic**2, 1, two.pvalue))
    assert many.covariance == approx(two.covariance)


def test_duplicate_models_add_no_degree_of_freedom(study):
    results = [cd.roc(study[0], score) for score in study[1]]
    distinct = cd.compare_many(results, paired=True)
    repeated = cd.compare_many([results[0], *results, results[2]], paired=True)
    assert (repeated.df, repeated.statistic) == (2, approx(distinct.statistic))
    same = cd.compare_many([results[0]] * 3, paired=True)
    assert (same.df, same.pvalue) == (0, 1)


def test_contrasts_are_adjusted_by_holm(study):
    named = {name: cd.roc(study[0], score) for name, score in zip("abc", study[1], strict=True)}
    contrasts = sorted(cd.compare_many(named, paired=True).contrasts, key=lambda c: c.pvalue)
    stepped = np.maximum.accumulate(
        [c.pvalue * k for c, k in zip(contrasts, (3, 2, 1), strict=True)]
    )
    assert [c.adjusted_pvalue for c in contrasts] == approx(np.minimum(stepped, 1))
    against = cd.compare_many(named, paired=True, reference="b").contrasts
    assert [(c.a, c.b) for c in against] == [("a", "b"), ("c", "b")]
    assert against[1].difference == approx(named["c"].auc - named["b"].auc)


def test_the_unpaired_omnibus_is_the_score_test(study):
    results = [cd.roc(study[0], score) for score in study[1]]
    areas, q = np.array([[result.auc, result._precision.q] for result in results]).T
    pooled = np.average(areas, weights=1 / q)
    expected = ((areas - pooled) ** 2 / q).sum() / (pooled * (1 - pooled))
    assert cd.compare_many(results, paired=False).pvalue == approx(stats.chi2.sf(expected, 2))


def test_results_print_pickle_and_turn_into_json(study):
    y, (a, b, _) = study
    labels, time = np.where(y, "<b>", "well"), np.exp(-a)
    first, second = (cd.roc(labels, score, pos_label="<b>") for score in (a, b))
    over_time = [cd.dynamic_auc(time, True, risk=score, times=[0.5, 1]) for score in (b, a + b)]
    results = [
        first, first.best_threshold(), first.mann_whitney(), first.bootstrap(n_resamples=20, rng=0),
        cd.compare(first, second, paired=True), cd.compare_many([first, second], paired=False),
        cd.concordance(time, y, risk=b), over_time[0], cd.compare(*over_time, paired=True),
        cd.grouped_auc(y, a, np.arange(90) % 3), cd.cv_auc(y, a, np.arange(90) % 3),
    ]  # fmt: skip
    for result in results:
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
        assert "<b>" not in result._repr_html_()
