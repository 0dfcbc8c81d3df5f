import math
from functools import partial

import numpy as np
import oracles
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import concordant as cd


def cohort(rng, size, causes=1):
    return rng.integers(1, 7, size), rng.integers(0, causes + 1, size), rng.integers(0, 4, size)


def kish(weights):
    return weights.sum() ** 2 / (weights * weights).sum()


@pytest.mark.parametrize("seed", range(300))
def test_any_mix_of_options_matches_the_all_pairs_count(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(2, 25))
    use = dict(
        zip(
            ["tau", "entry", "strata", "weight", "counts", "cluster", "cause", "training"],
            rng.random(8) < 0.35,
            strict=True,
        )
    )
    weighting = str(rng.choice(["harrell", "uno", "peto", "equal"]))
    use["cause"] &= weighting in ("harrell", "uno")
    use["entry"] &= weighting != "uno" and not use["cause"]
    time, status, risk = cohort(rng, size, 1 + use["cause"])
    entry = time - rng.integers(1, 6, size) if use["entry"] else None
    strata = rng.integers(0, 3, size) if use["strata"] else None
    weight = rng.choice([0, 0.25, 1, 3], size) if use["weight"] else None
    counts = rng.integers(0, 4, size) if use["counts"] else None
    cluster = rng.integers(0, 5, size) if use["cluster"] else None
    censoring = (
        cohort(rng, 12, 1 + use["cause"])[:2] if use["training"] and weighting == "uno" else None
    )
    options = {
        "weighting": weighting,
        "entry": entry,
        "strata": strata,
        "sample_weight": weight,
        "counts": counts,
    }
    options |= {
        "risk": risk,
        "censoring": censoring,
        "tau": 4 if use["tau"] else None,
        "cause": 1 if use["cause"] else None,
        "censored": 0 if use["cause"] else None,
    }
    rows = np.repeat(
        np.arange(size), (1 if counts is None else counts) * (1 if weight is None else weight > 0)
    )
    expanded = [
        None if values is None else values[rows].tolist()
        for values in (time, status, risk, entry, strata, weight)
    ]
    try:
        c, pairs, influence, sides = oracles.survival(
            *expanded[:3], weighting, options["tau"] or math.inf, *expanded[3:], censoring
        )
    except ZeroDivisionError:
        with pytest.raises(cd.InputError):
            cd.c_index(time, status, **options)
        return
    result = cd.concordance(time, status, cluster=cluster, **options)
    assert [cd.c_index(time, status, **options), result.estimate] == approx([c, c], abs=1e-12)
    assert oracles.five(result.pairs) == approx(pairs, abs=1e-9)
    assert result.influence[rows] == approx(influence, abs=1e-12)
    units = np.arange(rows.size) if cluster is None else cluster[rows]
    if len(set(units)) > 1:
        assert result.se == approx(np.linalg.norm(np.bincount(units, influence)), abs=1e-12)
    held = [
        np.bincount(units[list(side)], None if weight is None else weight[rows][list(side)])
        for side in sides
    ]
    if min(map(np.count_nonzero, held)) > 1:
        sizes = [kish(totals) for totals in held]
        if cluster is not None:  # a cluster is worth less, the more alike its rows are
            ones, alone = np.ones(size) if weight is None else weight, np.sum(np.square(influence))
            by_row = np.array([kish(ones[rows][list(side)]) for side in sides])
            each = by_row / sizes
            seen = result.se**2 / alone - 1 if alone > 1e-25 else 0.3 * (each - 1)
            sizes = by_row / np.minimum(each, 1 + 0.3 * (each**0.5 - 1) + 1.5 * np.maximum(seen, 0))
        k = min(sizes)
        assert result._evidence.precision().q == approx(
            (result.se**2 + 1 / (3 * k * k)) / (c * (1 - c) + 1 / (2 * k))
        )


@given(st.lists(st.integers(0, 4), min_size=1), st.lists(st.integers(0, 4), min_size=1))
def test_on_a_binary_outcome_the_c_index_is_the_auc(cases, controls):
    y, score = [1] * len(cases) + [0] * len(controls), cases + controls
    auc, pairs, influence = oracles.binary(y, score)
    swept, tallied = cd.concordance(y, predicted=score), cd.roc(y, score)
    assert cd.c_index(y, predicted=score) == swept.estimate == tallied.auc == float(auc)
    assert oracles.five(swept.pairs) == oracles.five(tallied.pairs) == pairs
    assert swept.influence == approx(np.array(influence, float), abs=1e-13)


@pytest.mark.parametrize("size", [100, 161, 1024, 1100, 17_000, 300_000])
@pytest.mark.parametrize(
    ("days", "grades"), [(False, False), (True, False), (False, True), (True, True)]
)
def test_the_plain_path_equals_the_sweep(size, days, grades, rng, use_threads):
    use_threads(4)
    risk, event = rng.normal(size=size), rng.random(size) < 0.6
    time = rng.exponential(np.exp(-risk))
    time, risk = np.ceil(20 * time) if days else time, np.round(risk) if grades else risk
    swept = cd.concordance(time, event, risk=risk)
    assert cd.c_index(time, event, risk=risk) == swept.estimate
    if size < 200:
        assert swept.estimate == approx(oracles.survival(time, event, risk)[0])
    assert swept.influence.sum() == approx(0, abs=1e-12)


def test_a_deep_tree_counts_as_kendalls_tau_does(rng):
    from scipy.stats import kendalltau

    outcome = rng.integers(0, 10**5, 300_000)
    score = outcome + rng.integers(0, 10**6, 300_000)
    assert cd.concordance(outcome, predicted=score).pairs.tau_b == approx(
        kendalltau(outcome, score).statistic, rel=1e-12
    )


def test_pair_counts_are_exact_past_2_to_the_53():
    y, score, counts = [0, 1, 0, 1], [1, 1, 2, 2], [10**14 + 1, 10**13 + 3, 10**12 + 7, 10**14 + 9]
    assert (
        cd.concordance(y, predicted=score, counts=counts).pairs
        == cd.roc(y, score, counts=counts).pairs
    )


@pytest.mark.parametrize("weighting", ["harrell", "uno", "peto", "equal"])
@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_scaling_the_weights_scales_only_the_counts(weighting, scale, rng):
    (time, status, risk), weight = cohort(rng, 30), rng.random(30)
    base, scaled = (
        cd.concordance(time, status, risk=risk, weighting=weighting, sample_weight=weight * k)
        for k in (1, scale)
    )
    assert [scaled.estimate, scaled.se] == approx([base.estimate, base.se])
    assert scaled.pairs.concordant / base.pairs.concordant == approx(
        scale ** (1 if weighting == "equal" else 2), abs=0, rel=1e-9
    )


def test_times_of_any_kind_share_one_scale(rng):
    time, status, risk = cohort(rng, 30)
    expected = cd.c_index(time, status, risk=risk, tau=4.5, entry=time - 3)
    hours, minutes = pd.to_timedelta(time, unit="h"), ((time - 3) * 60).astype("m8[m]")
    assert cd.c_index(hours, status, risk=risk, tau=pd.Timedelta("4.5h"), entry=minutes) == expected
    assert (
        cd.c_index(time + 2**60, status, risk=risk, tau=2**60 + 4, entry=time + 2**60 - 3)
        == expected
    )
    assert (
        cd.c_index(time, status, risk=(250 + risk).astype("u1"), tau=4.5, entry=time - 3.0)
        == expected
    )
    with pytest.raises(cd.InputError, match="both durations"):
        cd.c_index(hours, status, risk=risk, tau=4)


@pytest.mark.parametrize(
    ("event", "options", "message"),
    [
        ([0, 0, 0], {}, "all rows are censored"),
        ([0, 0, 1], {}, "no row is known to outlast"),
        ([1, 1, 1], {"tau": 0}, "tau"),
        ([1, 1, 1], {"strata": [1, 2, 3]}, "stratum"),
        ([1, 2, 1], {}, "1/2.*`pos_label`.*`censored`.*`cause`"),
        ([1, 2, 0], {"cause": 3}, "No event has `cause` 3"),
        ([1, 2, 0], {"cause": 0}, "cause"),
        (["dead", "alive", "dead"], {}, "'alive' at position 1.*`pos_label`"),
        ([2, 1, 2], {"cause": 2}, "censored label 0"),
        (True, {"pos_label": 1}, "`pos_label` needs `event`"),
        ([1, None, 0], {}, "missing"),
        (None, {}, "event=True"),
        (True, {"predicted": [1, 2, 3]}, "exactly one"),
        (True, {"entry": [0, 2, 0]}, "entry.*position 1"),
        (True, {"entry": [0, 0, 0], "weighting": "uno"}, "entry.*uno"),
        ([1, 2, 0], {"cause": 1, "entry": [0, 0, 0]}, "cause.*entry"),
        ([1, 2, 0], {"cause": 1, "weighting": "peto"}, "cause.*peto"),
        (True, {"censoring": ([1], [1])}, "censoring.*uno"),
        (True, {"censoring": ([1.5], [0]), "weighting": "uno"}, "censoring.*fallen to 0"),
        (True, {"tau": np.nan}, "tau"),
    ],
)
def test_what_is_undefined_is_refused_by_name(event, options, message):
    for function in cd.c_index, cd.concordance:
        with pytest.raises(cd.InputError, match=message):
            function([1, 2, 3], event, risk=[3, 2, 1], **options)


@pytest.mark.parametrize("seed", range(60))
def test_the_dynamic_auc_matches_its_definition(seed):
    rng = np.random.default_rng(seed)
    causes, times = 1 + seed % 2, [4, 2, 3.5]
    time, status, _ = cohort(rng, 25, causes)
    time[:2], status[:2] = (1, 7), 1
    risk = rng.integers(0, 4, (25, 3 if seed % 3 else 1))
    censoring = (
        tuple(
            np.append(part, last)
            for part, last in zip(cohort(rng, 9, causes), (9, 0), strict=False)
        )
        if seed % 5 == 0
        else None
    )
    cluster = np.arange(25) % 6 if seed % 4 == 0 else None
    result = cd.dynamic_auc(
        time,
        status,
        risk=risk,
        times=times,
        cause=1 if causes > 1 else None,
        censoring=censoring,
        cluster=cluster,
    )
    for k, t in enumerate(times):
        auc, phi = oracles.dynamic(time, status, risk[:, k % risk.shape[1]], t, censoring)
        units = phi if cluster is None else np.bincount(cluster, phi)
        assert [result.estimate[k], result.se[k]] == approx(
            [auc, np.sqrt(units.size / (units.size - 1) * units @ units)], abs=1e-12
        )
        curve = result.roc(t)
        assert curve.influence == approx(phi, abs=1e-12)
        assert [np.trapezoid(curve.tpr, curve.fpr), curve.se] == approx([auc, result.se[k]])


def test_whole_weights_act_as_repeated_rows_in_one_cluster(rng):
    (time, status, risk), weight = cohort(rng, 40, 2), rng.integers(1, 4, 40)
    rows, options = np.repeat(np.arange(40), weight), {"times": [2, 4], "cause": 1}
    weighted = cd.dynamic_auc(time, status, risk=risk, sample_weight=weight / 7, **options)
    repeated = cd.dynamic_auc(time[rows], status[rows], risk=risk[rows], cluster=rows, **options)
    assert [*weighted.estimate, *weighted.se, weighted.mean] == approx(
        [*repeated.estimate, *repeated.se, repeated.mean]
    )


def test_the_mean_weighs_each_time_by_the_drop_in_survival(rng):
    time, status, risk = cohort(rng, 40)
    result = cd.dynamic_auc(time, status, risk=risk, times=[5, 2, 3])
    rows = [(0, t, s, 1) for t, s in zip(time, status, strict=True)]
    drops = -np.diff(
        [1, *(oracles.kaplan_meier(rows, t, False, inclusive=True) for t in (2, 3, 5))]
    )
    assert result.mean == approx(np.average(result.estimate[[1, 2, 0]], weights=drops))


def test_the_censoring_curve_may_end_after_the_last_time_asked_for():
    data = {
        "time": [1, 2, 5, 6],
        "event": [1, 1, 1, 0],
        "risk": [4, 1, 3, 2],
        "censoring": ([1, 3], [1, 0]),
    }
    assert cd.dynamic_auc(**data, times=[2]).estimate.tolist() == [0.5]
    with pytest.raises(cd.InputError, match="fallen to 0"):
        cd.dynamic_auc(**data, times=[5])


@pytest.mark.parametrize(
    ("times", "message"),
    [([0.5], "no cases"), ([3], "beyond"), ([], "empty"), ([np.nan], "missing")],
)
def test_a_time_without_both_sides_is_refused(times, message):
    with pytest.raises(cd.InputError, match=message):
        cd.dynamic_auc([1, 2, 3], [1, 0, 1], risk=[3, 2, 1], times=times)


@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_every_path_refuses_a_negative_follow_up_time(container):
    time, event, risk = map(container, ([1.0, -2, 3], [1, 0, 1], [3.0, 2, 1]))
    for function in cd.c_index, cd.concordance, partial(cd.dynamic_auc, times=[2]):
        with pytest.raises(cd.InputError, match=r"negative.*position 1"):
            function(time, event, risk=risk)


def test_a_structured_outcome_is_asked_for_field_by_field():
    outcome = np.array([(True, 1), (False, 2)], [("event", "?"), ("time", "f8")])
    with pytest.raises(cd.InputError, match="fields 'event', 'time'"):
        cd.c_index(outcome, risk=[2, 1])


def test_text_labels_serve_the_training_rows_too(rng):
    (time, status, risk), (other_time, other_status, _) = cohort(rng, 40, 2), cohort(rng, 60, 2)
    names = np.array(["well", "relapsed", "dead"])
    for function in partial(cd.concordance, weighting="uno"), partial(cd.dynamic_auc, times=[3]):
        coded = function(time, status, risk=risk, cause=1, censoring=(other_time, other_status))
        labels = {
            "cause": "relapsed",
            "censored": "well",
            "censoring": (other_time, names[other_status]),
        }
        named = function(time, names[status], risk=risk, **labels)
        assert (named.estimate, named.se) == (coded.estimate, coded.se)


def test_predicted_survival_is_a_risk_reversed_with_thresholds_of_its_own(rng):
    (time, status, _), survival = cohort(rng, 40), rng.integers(0, 9, (40, 2)) / 8
    predicted = cd.dynamic_auc(time, status, predicted=survival, times=[2, 4])
    risk = cd.dynamic_auc(time, status, risk=1 - survival, times=[2, 4])
    assert [*predicted.estimate, *predicted.se] == [*risk.estimate, *risk.se]
    assert predicted.roc(4).thresholds.tolist() == (1 - risk.roc(4).thresholds).tolist()
    for scores in {}, {"risk": time, "predicted": time}:
        with pytest.raises(cd.InputError, match="exactly one"):
            cd.dynamic_auc(time, status, times=2, **scores)


def test_the_advice_for_an_auc_at_the_end_of_follow_up_works():
    time, died, risk = np.array([1, 3, 5, 5, 5]), np.array([1, 1, 1, 0, 0]), [5, 4, 2, 3, 1]
    with pytest.raises(cd.UndefinedError, match=r"ends at exactly 5.*a little longer"):
        cd.dynamic_auc(time, died, risk=risk, times=[2, 5])
    longer = time + 0.01 * ((time == 5) & (died == 0))
    assert cd.dynamic_auc(longer, died, risk=risk, times=5).estimate == approx([5 / 6])


def test_times_are_read_in_the_columns_type_and_printed_as_written():
    data = {"event": [1, 1, 1, 0], "risk": [4, 1, 3, 2]}
    narrow = cd.dynamic_auc(np.float32([0.1, 0.6, 0.7, 0.9]), **data, times=[0.6])
    assert (narrow.roc(0.6).cases, narrow.times.tolist()) == (2, [0.6])
    days = pd.to_timedelta([1, 4, 5, 9], unit="D")
    assert "At 4 days:" in repr(cd.dynamic_auc(days, **data, times=[pd.Timedelta(days=4)]))
    assert "up to 4 days" in repr(cd.concordance(days, **data, tau=pd.Timedelta(days=4)))
    with pytest.raises(cd.UndefinedError, match="12 hours"):
        cd.dynamic_auc(days, **data, times=pd.Timedelta(hours=12))
    dates = pd.date_range("2024-01-01", periods=4, tz="Europe/Berlin")
    assert cd.dynamic_auc(dates, **data, times=dates[1]).roc(dates[1]).cases == 2
