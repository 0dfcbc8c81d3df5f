"""The drop-in functions against the installed originals."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import softmax
from sklearn import metrics

import concordant as cd
from concordant.dropin import lifelines, pycox, sklearn, sksurv

LABELS = [(0, 1), (False, True), (-1, 1), (2, 1), ("yes", "no"), (0.0, 1.0)]


@pytest.fixture(params=range(12))
def rng(request):
    return np.random.default_rng(request.param)


def weights(rng, size):
    return (
        rng.choice([0, 0.5, 1, 3], size, p=[0.05, 0.3, 0.35, 0.3]) if rng.random() < 0.6 else None
    )


def agree(name, *arguments, **options):
    ours, theirs = (getattr(module, name)(*arguments, **options) for module in (sklearn, metrics))
    for a, b in zip(ours, theirs, strict=True) if isinstance(theirs, tuple) else [(ours, theirs)]:
        assert np.shape(a) == np.shape(b)
        assert np.asarray(a, float) == approx(np.asarray(b, float), abs=1e-12, nan_ok=True)


@pytest.mark.parametrize("labels", LABELS)
def test_binary_targets(labels, rng):
    y = pd.Series(rng.choice(labels, 60), index=rng.permutation(60))
    score, weight = pd.Series(np.round(rng.normal(size=60), rng.integers(3))), weights(rng, 60)
    for max_fpr in None, 0.3, 1:
        agree("roc_auc_score", y, score, sample_weight=weight, max_fpr=max_fpr)
    for positive in labels:
        agree("average_precision_score", y, score, sample_weight=weight, pos_label=positive)
        for drop in True, False:
            agree(
                "roc_curve",
                y,
                score,
                sample_weight=weight,
                pos_label=positive,
                drop_intermediate=drop,
            )


def test_multiclass_targets(rng):
    y, weight = rng.choice(["c", "a", "b"], 60), weights(rng, 60)
    score = softmax(rng.integers(0, 3, (60, 3)), axis=1)
    for average in "macro", "weighted", "micro", None:
        agree(
            "roc_auc_score",
            y,
            score,
            multi_class="ovr",
            average=average,
            sample_weight=weight,
            labels=["a", "b", "c"],
        )
    for average in "macro", "weighted":
        agree("roc_auc_score", y, score, multi_class="ovo", average=average)
    for average in "macro", "weighted", "micro", "samples", None:
        agree("average_precision_score", y, score, average=average, sample_weight=weight)
    agree("roc_curve", y, score[:, 1], pos_label="b")


@pytest.mark.parametrize("average", ["macro", "weighted", "micro", "samples", None])
def test_multilabel_targets(average, rng):
    y = rng.permuted(
        np.column_stack([np.ones(40), np.zeros(40), rng.random((40, 2)) < 0.5]), axis=1
    ).astype(int)
    score, weight = rng.integers(0, 5, (40, 4)) / 4, weights(rng, 40)
    for max_fpr in None, 0.4:
        agree("roc_auc_score", y, score, average=average, sample_weight=weight, max_fpr=max_fpr)
    agree("average_precision_score", y, score, average=average, sample_weight=weight)


@pytest.mark.parametrize(
    "call",
    [
        lambda: sklearn.roc_auc_score([1, 1], [1, 2]),
        lambda: pycox.concordance_td([1, 2], [0, 0], np.eye(2), [0, 1]),
        lambda: sklearn.roc_auc_score([0, 1, 2], np.eye(3)),
        lambda: sklearn.roc_auc_score([0, 1], np.eye(2)),
        lambda: sklearn.roc_auc_score([0, 1], np.eye(3)[:2], multi_class="ovr", labels=[0, 1, 2]),
        lambda: sklearn.roc_auc_score([0, 1, 3], np.eye(3), multi_class="ovo", labels=[0, 1, 2]),
        lambda: sklearn.roc_curve([1, 2], [1, 2]),
        lambda: sklearn.roc_curve([1, 1], [1, 2]),
        lambda: lifelines.concordance_index([1, 2], [1, 2], [0, 0]),
        lambda: sksurv.concordance_index_censored([True, True], [1, 1], [1, 2]),
    ],
)
def test_an_undefined_number_raises(call):
    with pytest.raises(cd.InputError):
        call()


def odd_containers(values, rng):
    """The values in containers that the originals read by value and by position."""
    distinct = rng.permutation(np.unique(values))
    return [
        values,
        values.tolist(),
        values[:, None],
        values.astype(object),
        pd.Series(values, index=rng.permutation(values.size)),
        pd.Series(pd.Categorical(values, distinct)),
        pd.Series(pd.Categorical(values, distinct, ordered=True)),
        pd.DataFrame({"a": values}),
    ]


def pick(rng, options):
    return options[rng.integers(len(options))]


def holds_where_finite(ours, theirs, *arguments, **options):
    """Whether the original gave a finite value or both rates. If so, ours must give the same."""
    try:
        expected = theirs(*arguments, **options)
    except Exception:
        return False
    parts = expected if isinstance(expected, tuple) else (expected,)
    if not np.isfinite(parts[0]).any() or (len(parts) == 3 and np.isnan(parts[1]).all()):
        return False
    got = ours(*arguments, **options)
    for a, b in zip(got if isinstance(got, tuple) else (got,), parts, strict=True):
        assert np.asarray(a, float) == approx(np.asarray(b, float), abs=1e-12, nan_ok=True)
    return True


@pytest.mark.filterwarnings("ignore")
def test_small_odd_folds_give_scikit_learns_value_wherever_that_is_finite(rng):
    compared = 0
    for _ in range(40):
        size, classes = rng.integers(2, 8), pick(rng, [2, 2, 3, 4])
        names = np.array(pick(rng, [[0, 1, 2, 3], [-1, 1, 2, 5], list("abcd")])[:classes])
        y = pick(rng, odd_containers(rng.choice(names, size), rng))
        score = softmax(rng.integers(0, 3, (size, classes)), axis=1)
        if classes == 2:
            score = pick(rng, odd_containers(score[:, 1], rng))
        elif rng.random() < 0.4:
            y = rng.random((size, classes)) < rng.random()
        weight = pick(rng, [None, np.append(1, rng.integers(0, 3, size - 1))])
        average = pick(rng, ["macro", "weighted", "micro", "samples", None])
        calls = {
            "roc_auc_score": {
                "average": average,
                "multi_class": pick(rng, ["ovo", "ovr"]),
                "labels": pick(rng, [None, names, names]),
                "max_fpr": pick(rng, [None, None, None, 0.4, 1]),
            },
            "average_precision_score": {"average": average, "pos_label": pick(rng, [1, names[0]])},
            "roc_curve": {"pos_label": pick(rng, [None, names[0]])},
        }
        for name, options in calls.items():
            functions = getattr(sklearn, name), getattr(metrics, name)
            compared += holds_where_finite(*functions, y, score, sample_weight=weight, **options)
    assert compared > 25


def outcomes(rng, size):
    time, event = rng.integers(1, pick(rng, [4, 9, 99]), size), rng.random(size) < 0.6
    return np.array([*zip(event, time, strict=True)], [("event", "?"), ("time", "f8")])


@pytest.mark.parametrize("tolerance", [0, 0.1, 0.25, 0.3, 9])
def test_near_risks_tie_pair_by_pair(tolerance, rng):
    rows, risk = outcomes(rng, 50), rng.integers(0, 30, 50) / 10
    time, event = rows["time"], rows["event"]
    same_time = event[:, None] & (time[:, None] == time) & ~event
    comparable = (event[:, None] & (time[:, None] < time)) | same_time
    gap = (risk[:, None] - risk)[comparable]
    counts = (gap > tolerance).sum(), (gap < -tolerance).sum(), (abs(gap) <= tolerance).sum()
    result = sksurv.concordance_index_censored(event, time - 3, risk, tolerance)
    assert result == ((counts[0] + counts[2] / 2) / gap.size, *counts, same_time.sum())


def test_scikit_survivals_weights_take_the_censoring_at_the_events_own_time(rng):
    train, test, risk = outcomes(rng, 80), outcomes(rng, 50), rng.integers(0, 9, 50)
    train[0], test[:2] = (True, 100), [(True, 1), (False, 3)]
    time, event = test["time"], test["event"]
    lost = train["time"][~train["event"]]
    factors = {
        u: 1 - (lost == u).sum() / ((train["time"] > u).sum() + (lost == u).sum()) for u in lost
    }
    weight = event / np.array([np.prod([factors[u] for u in factors if u <= t]) for t in time])
    credit = (np.sign(risk[:, None] - risk) + 1) / 2
    outlasts = (time[:, None] < time) | ((time[:, None] == time) & ~event)
    pairs = (weight**2 * (time < 3))[:, None] * outlasts
    uno = sksurv.concordance_index_ipcw(train, test, risk, tau=3)[0]
    assert uno == approx(np.average(credit, weights=pairs))
    pairs = np.outer(weight * (time <= 2), time > 2)
    areas, mean = sksurv.cumulative_dynamic_auc(train, test, risk, 2)
    assert [*areas, mean] == approx([np.average(credit, weights=pairs)] * 2)


@pytest.mark.heavy
def test_lifelines_reads_any_numbers(rng):
    from lifelines.utils import concordance_index

    check = partial(holds_where_finite, lifelines.concordance_index, concordance_index)
    for _ in range(20):
        columns = rng.integers(-2, 7, 30), rng.integers(0, 12, 30), rng.integers(0, 3, 30)
        time, score, event = (
            pick(rng, [*odd_containers(values, rng), values[None], values.astype(str)])
            for values in columns
        )
        assert check(time, score, pick(rng, [event, event, None]))


@pytest.mark.heavy
@pytest.mark.filterwarnings("ignore")
def test_scikit_survival_wherever_it_is_finite(rng):
    from sksurv import metrics as original

    def check(name, *arguments):
        options = pick(rng, [{}, {"tied_tol": 0}, {"tied_tol": 0.3}])
        functions = getattr(sksurv, name), getattr(original, name)
        return holds_where_finite(*functions, *arguments, **options)

    compared = np.zeros(3)
    for _ in range(30):
        train, test = np.split(outcomes(rng, 90), [60])
        risks = rng.integers(0, 30, (30, 3)) * pick(rng, [1, 0.1, 0.7e-8])
        risk, times = pick(rng, odd_containers(risks[:, 0], rng)), rng.choice(test["time"], 3)
        compared += [
            check("concordance_index_censored", test["event"], test["time"] - 2, risk),
            check("concordance_index_ipcw", train, test, risk, pick(rng, [None, *times])),
            check("cumulative_dynamic_auc", train, test, pick(rng, [risk, risks]), times),
        ]
    assert compared.min() > 2


def curves_for_pycox(rng):
    rows = outcomes(rng, pick(rng, [9, 60, 300]))
    rows[0], grid = (True, 0), np.unique(rng.choice(rows["time"], 5))
    index = np.minimum(grid.searchsorted(rows["time"]), grid.size - 1)
    curves = rng.integers(0, pick(rng, [3, 999]), (grid.size, rows.size)) / 999
    return rows["time"] - 1, rows["event"].astype(int), curves, index


def test_pycoxs_two_rules_by_all_pairs(rng):
    time, event, curves, index = arguments = curves_for_pycox(rng)
    credit = (np.sign(curves[index] - curves[index].diagonal()[:, None]) + 1) / 2
    leads, same_time = event[:, None] == 1, (time[:, None] == time) & ~np.eye(time.size, dtype=bool)
    pairs = leads * ((time[:, None] < time) + same_time * (event == 0))
    assert pycox.concordance_td(*arguments, "antolini") == approx(np.mean(credit[pairs] == 1))
    tied_events = leads & same_time & (event == 1)
    earned = [credit[pairs], credit[pairs & same_time], 0.5 + (credit[tied_events] == 0.5) / 2]
    assert pycox.concordance_td(*arguments) == approx(np.concatenate(earned).mean())


@pytest.mark.parametrize("index", [[1, 0, 1], [0, 0, 1], [0, 2, 2], [-1, 0, 0], [0.0, 1.0, 1.0]])
def test_pycoxs_index_must_follow_the_durations(index):
    with pytest.raises(cd.InputError, match="surv_idx"):
        pycox.concordance_td([1, 2, 2], [1, 1, 0], np.ones((2, 3)), index)


@pytest.mark.heavy
@pytest.mark.parametrize("method", ["antolini", "adj_antolini"])
def test_pycox(method, rng):
    from pycox.evaluation.concordance import concordance_td

    assert holds_where_finite(pycox.concordance_td, concordance_td, *curves_for_pycox(rng), method)
