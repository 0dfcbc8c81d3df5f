import io
import signal
import sys
import threading

import numpy as np
import oracles
import pytest
from pytest import approx

import concordant as cd
from concordant.inference import progress
from concordant.pairs.resampling import draw_counts


@pytest.fixture
def data(rng):
    y = np.arange(300) % 3 == 0
    return y, np.round(rng.normal(size=300) + y, 1)


def test_every_unit_is_drawn_as_a_multinomial_would(rng):
    counts = draw_counts(rng, [np.arange(7), np.arange(7, 50)], 50, 40_000)
    assert set(counts[:, :7].sum(axis=1)) == {7}
    assert counts.mean(axis=0) == approx(1, abs=0.025)
    assert np.cov(counts[:, :7].T) == approx(np.eye(7) - 1 / 7, abs=0.03)


@pytest.mark.parametrize("option", [None, "sample_weight", "counts", "cluster"])
def test_the_bootstrap_error_is_near_the_analytic_one(data, option, rng):
    y, score = data
    values = {
        "sample_weight": rng.random(300),
        "counts": rng.integers(1, 9, 300),
        "cluster": np.argsort(np.argsort(score)) // 4,
    }
    options = {option: values[option]} if option else {}
    time = np.exp(rng.normal(size=300) - score)
    for result in (
        cd.roc(y, score, **options),
        cd.concordance(time, ~y, risk=score, weighting="uno", **options),
    ):
        assert result.bootstrap(n_resamples=1000, rng=0).se == approx(result.se, rel=0.12)


@pytest.mark.parametrize("clustered", [False, True])
def test_a_resampled_result_is_that_of_the_resampled_rows(data, clustered, rng):
    y, score = (values[:40] for values in data)
    cluster, weight = np.arange(40) // 4, rng.random(40)
    options = {"sample_weight": weight, "cluster": cluster if clustered else None}

    def error(again):
        if again._evidence.keys.size > 40:  # with strays
            return again.auc
        counts = (
            again._evidence.design().rows.counts.astype(int)
            if again._evidence.design().rows.counts is not None
            else np.ones(40, int)
        )
        rows = np.repeat(np.arange(40), counts)
        copy = np.concatenate([np.arange(count) for count in counts])
        units = cluster[rows] * 100 + copy if clustered else None
        auc, _, pulls = oracles.binary(y[rows], score[rows], weight[rows])
        assert again.auc == approx(auc)
        assert again.se**2 == approx(oracles.binary_covariance(y[rows], pulls, pulls, units))
        assert len(again.thresholds) == len(set(score[rows])) + 1
        assert clustered or again.cases == y.sum()
        return again.auc

    result = cd.roc(y, score, **options)
    assert result.bootstrap(error, n_resamples=8, rng=1, stratified=True).samples == approx(
        result.bootstrap(n_resamples=8, rng=1).samples
    )


def test_a_resampled_concordance_estimates_its_censoring_weights_anew(rng):
    time, status, risk = rng.integers(1, 9, 30), rng.integers(0, 2, 30), rng.integers(0, 5, 30)

    def checked(again):
        counts = again._evidence.design().rows.counts
        rows = np.repeat(np.arange(30), 1 if counts is None else counts.astype(int))
        expected = oracles.survival(time[rows], status[rows], risk[rows], "uno")
        assert [again.estimate, again.se] == approx([expected[0], np.linalg.norm(expected[2])])
        return again.estimate

    result = cd.concordance(time, status, risk=risk, weighting="uno")
    assert result.bootstrap(checked, n_resamples=10, rng=0).se > 0


def test_one_seed_gives_one_answer_on_any_number_of_threads(data, use_threads):
    result, samples = cd.roc(*(np.tile(values, 20) for values in data)), []
    for threads in 1, 3:
        use_threads(threads)
        samples.append(result.bootstrap(n_resamples=500, rng=5).samples)
    assert np.array_equal(*samples)
    assert not np.array_equal(samples[0], result.bootstrap(n_resamples=500, rng=6).samples)


def test_a_binary_outcome_is_resampled_alike_by_both_counters(data):
    y, score = data
    results = cd.roc(y, score), cd.concordance(y, predicted=score)
    first, second = (result.bootstrap(n_resamples=50, rng=0).samples for result in results)
    assert first == approx(second)


@pytest.mark.parametrize("paired", [True, False])
def test_a_bootstrap_comparison_is_near_delongs(data, paired, rng):
    y, score = data
    a, b = cd.roc(y, score), cd.roc(y, score + rng.normal(size=300))
    resampled = cd.compare(a, b, paired=paired, statistic=lambda r: r.gini, n_resamples=600, rng=0)
    analytic = cd.compare(a, b, paired=paired)
    assert resampled.difference == approx(2 * analytic.difference)
    assert resampled.se == approx(2 * analytic.se, rel=0.12)


def test_a_chosen_cut_off_does_worse_out_of_bag(rng):
    y, noise = np.arange(60) < 30, rng.normal(size=60)
    again = cd.roc(y, noise).bootstrap_threshold(n_resamples=300, rng=0)
    assert again.sensitivity + again.specificity < again.point.sensitivity + again.point.specificity
    lower = cd.roc(y, -noise, direction="lower").bootstrap_threshold(n_resamples=300, rng=0)
    assert lower.ci() == tuple(-limit for limit in again.ci()[::-1])
    assert set(again.ci()) <= {*noise, np.inf}


def test_the_band_surrounds_the_curve(data):
    result = cd.roc(*data)
    fpr, low, high = result.band(n_resamples=300, rng=0)
    curve = np.interp(fpr, result.fpr, result.tpr)
    assert np.all((low <= curve + 1e-12) & (curve <= high + 1e-12))
    assert 0.1 < (high - low).max() < 0.4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_resamples": 10**7}, "limit"),
        ({"rng": -1}, "rng"),
        ({"statistic": lambda r: np.nan}, "finite"),
    ],
)
def test_bad_requests_are_refused(data, options, message):
    with pytest.raises(cd.InputError, match=message):
        cd.roc(*data).bootstrap(**options)


def test_ctrl_c_stops_a_long_run(data, use_threads, interruptible):
    use_threads(2)
    result = cd.roc(*(np.tile(values, 300) for values in data))
    result.bootstrap(n_resamples=2)
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        result.bootstrap(n_resamples=10**6)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(data, terminal, monkeypatch):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TTY_INTERACTIVE", "1")
    cd.roc(*data).bootstrap(n_resamples=600)
    assert ("Resampling" in stream.getvalue()) == terminal


def test_near_an_edge_the_band_holds_the_interval_of_the_rate_there(rng):
    y = np.arange(200) < 100
    curve = cd.roc(y, rng.normal(2 * y))
    _, low, high = curve.band(n_resamples=100, rng=0)
    least, most = curve.estimate_sensitivity(specificity=0.99).ci()
    assert low[1] <= least
    assert high[1] >= most


@pytest.mark.parametrize(("score", "expected"), [(np.arange(40), 19), (np.arange(40) // 20, 1)])
def test_a_cut_off_may_lie_anywhere_in_a_gap_between_untied_scores(score, expected):
    again = cd.roc(np.arange(40) >= 20, score).bootstrap_threshold(n_resamples=100, rng=0)
    assert again.ci(0.1)[0] == expected
