"""Each statistic as an estimate: its influence is its derivative, and its error follows."""

import pickle
from pathlib import Path

import numpy as np
import oracles
import pytest
from oracles import derivative
from pytest import approx
from scipy import stats
from sklearn import metrics

import concordant as cd
from concordant.binary import statistics
from concordant.binary.asking import Question
from concordant.binary.measuring import Statistic
from concordant.inference.estimate import Measure
from concordant.pairs.two_classes import tally

STATISTICS = {
    "average precision": lambda r: r.estimate_average_precision(),
    "area by specificity": lambda r: r.estimate_partial_auc(specificity=(0.63, 0.91)),
    "area to the edge": lambda r: r.estimate_partial_auc(specificity=(0.71, 1), standardize=True),
    "area by sensitivity": lambda r: r.estimate_partial_auc(sensitivity=(0.57, 1)),
    "sensitivity": lambda r: r.estimate_sensitivity(threshold=0.5),
    "specificity": lambda r: r.estimate_specificity(threshold=0.5),
}


def one_sample_se(influence, cluster=None):
    totals = influence if cluster is None else np.bincount(cluster, influence)
    return np.sqrt(totals.size / (totals.size - 1) * (totals**2).sum())


@pytest.fixture(params=[0, 1, 8], ids=["many ties", "some ties", "no ties"])
def rows(request, rng):
    y = rng.permutation(45) < 18
    return y, np.round(rng.normal(y), request.param), rng.uniform(0.3, 2, 45), np.arange(45) % 11


@pytest.mark.parametrize("name", STATISTICS)
@pytest.mark.parametrize("clustered", [False, True])
def test_influence_is_the_derivative_and_gives_the_error(name, rows, clustered, monkeypatch):
    monkeypatch.setattr(tally, "_RANGE_LEVELS", 4)
    (y, score, weight, cluster), statistic = rows, STATISTICS[name]
    cluster = cluster if clustered else None
    result = statistic(cd.roc(y, score, sample_weight=weight, cluster=cluster))
    slopes = derivative(lambda w: statistic(cd.roc(y, score, sample_weight=w)).estimate, weight)
    assert result.influence == approx(slopes, abs=1e-8)
    if name == "average precision":
        assert result.se == approx(one_sample_se(slopes, cluster), rel=1e-6)
    else:
        assert result.se**2 == approx(oracles.binary_covariance(y, slopes, slopes, cluster), 1e-6)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_values_are_scikit_learns(rows, monkeypatch):
    monkeypatch.setattr(tally, "_RANGE_LEVELS", 4)
    y, score, weight, _ = rows
    result, options = cd.roc(y, score, sample_weight=weight), {"sample_weight": weight}
    assert result.average_precision == approx(metrics.average_precision_score(y, score, **options))
    assert result.partial_auc(specificity=(0.7, 1), standardize=True) == approx(
        metrics.roc_auc_score(y, score, max_fpr=0.3, **options)
    )
    whole = result.estimate_partial_auc(sensitivity=(0, 1))
    assert (whole.estimate, whole.se) == approx((result.auc, result.se))


@pytest.mark.parametrize("rate", [0, 0.4, 2 / 3, 0.9, 1])
def test_a_rate_at_a_rate_lies_on_the_straight_segments(rows, rate):
    y, score, *_ = rows
    result, mirrored = cd.roc(y, score), cd.roc(~y, -score)
    found = result.estimate_sensitivity(specificity=rate)
    assert found.estimate == approx(np.interp(1 - rate + 1e-13, result.fpr, result.tpr), abs=1e-9)
    other = mirrored.estimate_specificity(sensitivity=rate)
    assert [other.estimate, other.se, *other.ci()] == approx(
        [found.estimate, found.se, *found.ci()]
    )
    assert found.ci()[0] <= found.estimate <= found.ci()[1]


def test_within_a_long_segment_that_rates_influence_is_the_derivative(rng):
    y, score = np.arange(8) < 4, np.tile(np.arange(4), 2)
    counts = np.array([100, 200, 400, 300, 500, 200, 250, 50])

    def sensitivity(**amounts):
        return cd.roc(y, score, **amounts).estimate_sensitivity(specificity=0.82)

    slopes = derivative(lambda w: sensitivity(sample_weight=w).estimate, counts * 1.0)
    assert sensitivity(counts=counts).influence * counts == approx(slopes, abs=1e-8)


@pytest.mark.parametrize(
    "statistic", [*STATISTICS.values(), lambda r: r.estimate_sensitivity(specificity=0.8)]
)
def test_counts_and_streams_give_the_result_of_the_rows(statistic, rows, rng):
    (y, score, *_), counts, seen = rows, rng.integers(0, 4, 45), cd.Accumulator()
    seen.update(y.repeat(counts), score.repeat(counts))
    expected = statistic(cd.roc(y.repeat(counts), score.repeat(counts)))
    for result in map(statistic, (cd.roc(y, score, counts=counts), seen.result())):
        assert result.to_dict() == approx(expected.to_dict())
    assert not hasattr(result, "influence")


@pytest.mark.parametrize("name", STATISTICS)
@pytest.mark.parametrize("paired", [True, False])
def test_any_statistic_is_tested_and_compared_on_its_own_scale(name, rows, paired, rng):
    y, score, *_ = rows
    a, b = (STATISTICS[name](cd.roc(y, s)) for s in (score, score + rng.normal(size=45)))
    assert a.test(a.ci()[0]).pvalue == approx(0.05)
    low, high = (compared := cd.compare(a, b, paired=paired)).ci()
    assert low < compared.difference == approx(a.estimate - b.estimate)
    assert cd.compare(a, b, paired=paired, margin=high).pvalue == approx(0.05)


def test_paired_sensitivities_use_the_cases_differences(rows, rng):
    y, first, *_ = rows
    second = first + rng.normal(size=45)
    a, b = (cd.roc(y, s).estimate_sensitivity(threshold=t) for s, t in ((first, 0), (second, 1)))
    differences = 1.0 * (first[y] >= 0) - (second[y] >= 1)
    compared = cd.compare(a, b, paired=True)
    assert (compared.difference, compared.se) == approx(
        (differences.mean(), stats.sem(differences))
    )


def test_areas_over_different_ranges_are_not_compared(rows):
    a, b = (cd.roc(*rows[:2]).estimate_partial_auc(specificity=(low, 1)) for low in (0.8, 0.9))
    with pytest.raises(cd.InputError, match="cannot be mixed"):
        cd.compare(a, b, paired=True)


AVERAGES = [(m, a) for m in ("ovo", "ovr") for a in ("macro", "weighted")] + [("ovr", "micro")]


@pytest.mark.parametrize(("method", "average"), AVERAGES)
def test_the_multiclass_influence_is_the_derivative(method, average, rng):
    y, weight, cluster = np.arange(30) % 7 % 4, rng.uniform(0.3, 2, 30), np.arange(30) % 9
    score, options = np.round(rng.normal(np.eye(4)[y])), {"method": method, "average": average}
    result = cd.multiclass_roc(y, score, sample_weight=weight, cluster=cluster, **options)
    slopes = derivative(lambda w: cd.multiclass_auc(y, score, sample_weight=w, **options), weight)
    assert result.estimate == approx(cd.multiclass_auc(y, score, sample_weight=weight, **options))
    assert result.influence == approx(slopes, abs=1e-8)
    assert result.se == approx(one_sample_se(slopes, cluster), rel=1e-6)
    one_hot = cd.multiclass_roc(np.eye(4)[y], score, sample_weight=weight, **options)
    assert cd.compare(one_hot, one_hot, paired=True).pvalue == 1
    assert one_hot.estimate == approx(result.estimate)


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
def test_multilabel_outcomes_name_a_label_with_one_class(average, rng):
    y = rng.random((30, 4)) < [0.3, 0.6, 0.5, 0]
    score, kept = np.round(rng.normal(y), 1), slice(None if average == "micro" else 3)
    result = cd.multiclass_roc(y, score, labels=[*"abcd"], average=average)

    def theirs(weight):
        return metrics.roc_auc_score(
            y[:, kept], score[:, kept], average=average, sample_weight=weight
        )

    assert (result.skipped, result.estimate) == (["d"], approx(theirs(np.ones(30))))
    assert result.influence == approx(derivative(theirs, np.ones(30)), abs=1e-8)
    assert result.by_class["b"].to_dict() == cd.roc(y[:, 1], score[:, 1]).to_dict()
    assert "'d'" in repr(result)


def test_columns_follow_the_sorted_labels_of_ordered_categories(rng):
    import pandas as pd

    y, score = rng.choice(["low", "mid", "high"], 30), rng.dirichlet(np.ones(3), 30)
    ordered = pd.Categorical(y, ["low", "mid", "high"], ordered=True)
    expected = metrics.roc_auc_score(y, score, multi_class="ovo")
    assert cd.multiclass_auc(ordered, score) == approx(expected)


@pytest.mark.parametrize("average", ["equal", "rows", "positives", "pairs"])
def test_groups_take_weights_and_pair_over_groups(average, rng):
    y, group, weight = rng.random(90) < 0.4, rng.integers(18, size=90), rng.uniform(0.3, 2, 90)
    scores = np.round(rng.normal(y, size=(2, 90)))
    a, b = (cd.grouped_auc(y, s, group, sample_weight=weight, average=average) for s in scores)
    used = [group == g for g in np.unique(group) if len(set(y[group == g])) == 2]
    areas = np.array(
        [[float(oracles.binary(y[r], s[r], weight[r])[0]) for r in used] for s in scores]
    )
    m, n = np.array([[weight[r & side].sum() for r in used] for side in (y, ~y)])
    share = {"equal": m * 0 + 1, "rows": m + n, "positives": m, "pairs": m * n}[average]
    share, gaps = share / share.sum(), areas[0] - areas[1]
    compared = cd.compare(a, b, paired=True)
    assert (a.estimate, compared.difference) == approx((share @ areas[0], share @ gaps))
    assert compared.se == approx(one_sample_se(share * (gaps - share @ gaps)))
    assert (a.n, a.n + a.skipped_rows) == (np.sum(used), 90)


def test_folds_pair_over_rows(rng):
    y, fold = np.arange(60) % 3 == 0, np.arange(60) // 15
    scores = np.round(rng.normal(y, size=(2, 60)), 1)
    a, b = (cd.cv_auc(y, score, fold) for score in scores)
    within = [
        np.concatenate([cd.roc(y[r], s[r]).influence for r in np.eye(4, dtype=bool)[fold].T])
        for s in scores
    ]
    assert cd.compare(a, b, paired=True).se == approx(np.linalg.norm(within[0] - within[1]) / 4)


@pytest.mark.parametrize("make", [cd.grouped_auc, cd.cv_auc])
def test_groups_that_dropped_other_rows_are_not_paired(make, rng):
    y, scores = np.arange(40) % 2, rng.normal(size=(2, 40))
    scores[0, 0] = scores[1, 2] = np.nan
    with pytest.raises(cd.InputError, match="missing values"):
        cd.compare(
            *(make(y, s, np.arange(40) // 10, nan_policy="omit") for s in scores), paired=True
        )


@pytest.mark.parametrize(("censored", "tolerance"), [(0, 1e-7), (0.3, 0.02)])
def test_the_dynamic_means_influence_is_the_derivative(censored, tolerance, rng):
    """The censoring term is riskRegression's, which is the derivative only to first order."""
    risk, weight = np.round(rng.normal(size=120), 1), rng.uniform(0.5, 2, 120)
    time, event = rng.exponential(np.exp(-risk)), rng.random(120) >= censored

    def dynamic(weight):
        return cd.dynamic_auc(time, event, risk=risk, times=[1.2, 0.2, 0.6], sample_weight=weight)

    result = dynamic(weight)
    for found, value in (
        (result.estimate_mean(), lambda w: dynamic(w).mean),
        (
            result.roc(0.6).estimate_average_precision(),
            lambda w: dynamic(w).roc(0.6).average_precision,
        ),
    ):
        slopes = derivative(value, weight)
        assert np.linalg.norm(found.influence - slopes) < tolerance * np.linalg.norm(slopes)
        assert found.se == approx(one_sample_se(found.influence))


def test_several_dynamic_aucs_are_compared_at_each_time(rng):
    risks, time = rng.normal(size=(3, 60)), rng.exponential(size=60)
    results = [cd.dynamic_auc(time, True, risk=risk, times=[0.5, 1]) for risk in risks]
    many = cd.compare_many(results, paired=True)
    at_one = cd.compare_many([result.roc(1) for result in results], paired=True)
    assert (many.pvalue[1], many.by_time[1].contrasts) == (at_one.pvalue, at_one.contrasts)


def test_the_manuals_recipe_adds_a_statistic(rows, monkeypatch):
    page = (Path(__file__).parents[1] / "docs/architecture.md").read_text(encoding="utf-8")
    names, (y, score, weight, _) = dict(vars(statistics)), rows
    exec(page.split("```py\n")[1].split("```")[0], names)
    monkeypatch.setitem(statistics.FUNCTIONS, "mean_square_fpr", names["mean_square_fpr"])
    monkeypatch.setattr(tally, "_RANGE_LEVELS", 4)

    def by_hand(w):
        rates = [np.average(score[~y] >= case, weights=w[~y]) for case in score[y]]
        return np.average(np.square(rates), weights=w[y])

    question = Question(Measure("Mean square"), Statistic("mean_square_fpr"))
    result = cd.roc(y, score, sample_weight=weight)._answer(question)
    assert result.estimate == approx(by_hand(weight))
    assert result.influence == approx(derivative(by_hand, weight), abs=1e-8)
