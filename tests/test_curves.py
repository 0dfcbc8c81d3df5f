"""The C-index of predicted curves."""

import pickle

import numpy as np
import oracles
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import concordant as cd


def all_pairs(time, event, risk, grid, weight, strata, tau, weighting):
    """C, each row's influence and the five counts, from (n, n) arrays of leader by follower."""
    column = np.maximum(np.searchsorted(grid, time, "right") - 1, 0)
    gap = risk[np.arange(time.size), column][:, None] - risk[:, column].T
    lead = event * (time <= tau) * weight
    if weighting == "equal":
        lead = lead / (((time[:, None] <= time) & (strata[:, None] == strata)) @ weight)
    mass = np.outer(lead, weight) * (strata[:, None] == strata)
    same_time = time[:, None] == time
    pairs = mass * ((time[:, None] < time) | (same_time & ~event))
    ties = np.triu(mass * (same_time & event), 1)
    credit = (np.sign(gap) + 1) / 2
    c = (pairs * credit).sum() / pairs.sum()
    excess = pairs * (credit - c) / pairs.sum()
    kinds = pairs[gap > 0], pairs[gap < 0], pairs[gap == 0], ties[gap != 0], ties[gap == 0]
    return c, excess.sum(0) + excess.sum(1), [kind.sum() for kind in kinds]


def simulated(rng, size=40, times=4):
    time, event = rng.integers(1, 3 * times, size), rng.random(size) < 0.7
    grid = np.sort(rng.choice(np.arange(2, 3 * times + 3), times, replace=False))
    return time, event, rng.integers(0, rng.choice([4, 999]), (size, times)) / 999, grid


@pytest.mark.parametrize("seed", range(120))
def test_any_mix_of_options_matches_the_all_pairs_count(seed, use_threads):
    use_threads(3)
    rng = np.random.default_rng(seed)
    size, times = (900, 200) if seed < 6 else (40, rng.integers(1, 9))
    time, event, risk, grid = simulated(rng, size, times)
    time[:2], event[:2] = (1, 2), True
    options = {
        "sample_weight": rng.random(size),
        "strata": np.append([0, 0], rng.integers(0, 3, size - 2)),
        "tau": rng.integers(1, 3 * times),
        "weighting": "equal",
        "cluster": np.arange(size) % 7,
    }
    options = {name: value for name, value in options.items() if rng.random() < 0.4}
    c, influence, counts = all_pairs(
        *(time, event, risk, grid),
        options.get("sample_weight", np.ones(size)),
        options.get("strata", np.zeros(size)),
        options.get("tau", np.inf),
        options.get("weighting"),
    )
    score = {"risk": risk} if seed % 2 else {"predicted": 1 - risk}
    result = cd.concordance(time, event, times=grid, **score, **options)
    cluster = options.pop("cluster", np.arange(size))
    assert [result.estimate, cd.c_index(time, event, times=grid, **score, **options)] == approx(
        [c, c]
    )
    assert result.influence == approx(influence, abs=1e-12)
    assert result.se == approx(np.linalg.norm(np.bincount(cluster, influence)))
    assert oracles.five(result.pairs) == approx(counts, abs=1e-8)


@pytest.mark.parametrize("weighting", ["harrell", "uno", "peto", "equal"])
def test_curves_that_never_cross_act_as_one_score(weighting, rng):
    time, event, risk, grid = simulated(rng)
    options = {
        "weighting": weighting,
        "strata": np.arange(40) % 2,
        "counts": rng.integers(0, 4, 40),
    }
    curves = cd.concordance(
        time, event, predicted=np.exp(-risk[:, :1] * grid), times=grid, **options
    )
    score = cd.concordance(time, event, risk=risk[:, 0], **options)
    assert [curves.estimate, curves.se, *curves.ci()] == approx(
        [score.estimate, score.se, *score.ci()]
    )
    assert oracles.five(curves.pairs) == approx(oracles.five(score.pairs))
    assert cd.compare(curves, score, paired=True).difference == approx(0, abs=1e-12)
    samples = [result.bootstrap(n_resamples=20, rng=1).samples for result in (curves, score)]
    assert samples[0] == approx(samples[1])


def test_the_paired_test_takes_the_difference_of_the_influences(rng):
    time, event, risk, grid = simulated(rng)
    risks, ones = (risk, risk + rng.random(risk.shape) / 99), np.ones(40)
    a, b = (cd.concordance(time, event, risk=curves, times=grid) for curves in risks)
    first, second = (all_pairs(time, event, r, grid, ones, ones, np.inf, None) for r in risks)
    z = (first[0] - second[0]) / np.linalg.norm(first[1] - second[1])
    assert cd.compare(a, b, paired=True, method="wald").statistic == approx(z)


def test_pair_counts_stay_exact_past_2_to_the_53(rng):
    time, event, risk, grid = simulated(rng)
    once, often = (
        cd.concordance(time, event, risk=risk, times=grid, counts=np.full(40, k)).pairs
        for k in (1, 10**12 + 1)
    )
    assert often.concordant == once.concordant * (10**12 + 1) ** 2


@pytest.mark.parametrize(
    "container", [np.asfortranarray, np.float32, np.ndarray.tolist, pd.DataFrame, pl.from_numpy]
)
def test_curves_in_any_container_and_with_a_missing_value(container, rng):
    time, event, risk, grid = simulated(rng)
    expected = cd.c_index(time[1:], event[1:], risk=risk[1:], times=grid)
    assert cd.c_index(time[1:], event[1:], risk=container(risk[1:]), times=grid) == expected
    risk[0, 2] = np.nan
    with pytest.raises(cd.InputError, match=r"missing.*position 0"):
        cd.c_index(time, event, risk=container(risk), times=grid)
    assert cd.c_index(time, event, risk=container(risk), times=grid, nan_policy="omit") == expected


def test_a_float32_time_selects_the_column_of_the_same_number():
    curves = [[0.9, 0.1], [0.8, 0.7]]
    assert cd.c_index(np.float32([0.7, 1]), [1, 0], predicted=curves, times=[0.1, 0.7]) == 1


def test_the_result_outlives_its_input_and_a_pickle(rng):
    time, event, risk, grid = simulated(rng)
    result, expected = (
        cd.concordance(time, event, risk=r, times=grid) for r in (risk, risk.copy())
    )
    risk[:] = 0
    restored = pickle.loads(pickle.dumps(result))
    assert (restored.se, restored.pairs) == (expected.se, expected.pairs)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"times": None}, "one column, but has 2.*`times`"),
        ({"times": [1, 2, 3]}, "2 column.*3 `times`.*Transpose"),
        ({"times": [2, 1]}, "ascend"),
        ({"times": [1, 1]}, "ascend"),
        ({"times": [1, np.nan]}, "missing"),
        ({"entry": [0, 0, 0]}, "`entry`.*curves"),
        ({"cause": 1}, "`cause`.*curves"),
        ({"tau": 0.5}, "no event happens up to `tau`"),
    ],
)
def test_what_curves_do_not_take_is_refused_by_name(options, message):
    for function in cd.c_index, cd.concordance:
        with pytest.raises(cd.InputError, match=message):
            function([1, 2, 3], [1, 1, 0], predicted=np.eye(3, 2), **{"times": [1, 2]} | options)
