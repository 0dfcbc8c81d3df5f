"""The drop-in functions against the installed originals."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import softmax
from sklearn import metrics

import concordant as cd
from concordant.dropin import lifelines, sklearn, sksurv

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
        assert a == approx(b, abs=1e-12)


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
        lambda: sklearn.roc_auc_score([0, 1, 2], np.eye(3)),
        lambda: sklearn.roc_auc_score([0, 1], np.eye(2)),
        lambda: sklearn.average_precision_score([0, 0], [1, 2]),
        lambda: sklearn.roc_curve([1, 2], [1, 2]),
        lambda: lifelines.concordance_index([1, 2], [1, 2], [0, 0]),
        lambda: sksurv.concordance_index_censored([True, True], [1, 2], [1, 2], tied_tol=1e-8),
    ],
)
def test_an_undefined_result_still_raises(call):
    with pytest.raises(cd.InputError):
        call()


@pytest.mark.heavy
def test_survival_libraries(rng):
    from lifelines.utils import concordance_index
    from sksurv.metrics import concordance_index_censored

    time, event, score = rng.integers(1, 9, 60), rng.random(60) < 0.6, rng.integers(0, 6, 60)
    for observed in event, event.astype(float), None:
        assert lifelines.concordance_index(time, score, observed) == approx(
            concordance_index(time, score, observed)
        )
    assert sksurv.concordance_index_censored(event, time, score) == approx(
        concordance_index_censored(event, time, score, tied_tol=0)
    )
