"""Any input gives the brute-force answer or an InputError: never a hang, a crash or a NaN."""

import faulthandler
import inspect
import json
import math
import re
import sys
import tempfile
import warnings
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import oracles
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse, stats

import concordant as cd
from concordant.dropin import lifelines, pycox, sklearn, sksurv

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

EXTREMES = [2**53, 2**53 + 1, 2**63 - 1, -(2**63), 2**64 - 1, 2**70, -0.0, 5e-324, 1.7e308]
NUMBERS = st.integers(-2, 3) | st.sampled_from([*EXTREMES, math.inf, -math.inf]) | st.floats()
CELLS = NUMBERS | st.sampled_from([None, True, "a", "", b"b", Decimal("0.1"), Fraction(1, 3), 1j])
AMOUNTS = st.sampled_from([0, 1, 2, 0.5, 1e-300, 1e300, 1e-30, 1e14, -1, math.nan, math.inf])
JUNK = st.one_of(
    CELLS,
    st.lists(CELLS, max_size=3),
    st.lists(st.integers(0, 2), min_size=8, max_size=8),
    st.lists(CELLS, min_size=8, max_size=8),
    st.tuples(st.floats(0, 1), st.floats(0, 1)),
    st.floats(0, 1),
    st.sampled_from(
        [{}, {"a": 1}, {1}, pd.NA, np.eye(2), np.array(1.0), np.arange(8), 10**400, "y"]
    ),
)
METHODS = (
    "best_threshold",
    "ci",
    "mann_whitney",
    "test",
    "to_dict",
    "to_json",
    "prediction_interval",
)
RATES = "sensitivity", "specificity", "ppv", "npv", "accuracy"
RATES += "positive_likelihood_ratio", "negative_likelihood_ratio"
CONTAINERS = [list, np.array, lambda cells: np.array(cells, object), pd.Series, pl.Series, pa.array]


@pytest.fixture(autouse=True)
def _capped():
    faulthandler.dump_traceback_later(900, exit=True, file=sys.__stderr__)
    if sys.platform == "linux":
        import resource

        before = resource.getrlimit(resource.RLIMIT_DATA)
        held = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (held + 4 * 10**9, before[1]))
    yield
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, before)
    faulthandler.cancel_dump_traceback_later()


def column(data, size, usual, unusual=CELLS):
    """A container, and the values that it really holds."""
    cells = data.draw(st.lists(usual, min_size=size, max_size=size))
    if size and data.draw(st.integers(0, 5)) == 5:
        cells[data.draw(st.integers(0, size - 1))] = data.draw(unusual)
    with suppress(TypeError, ValueError, OverflowError, RuntimeError, pa.ArrowException):
        held = data.draw(st.sampled_from(CONTAINERS))(cells)
        return held, held.to_pylist() if hasattr(held, "to_pylist") else oracles.exact(held)
    return cells, cells


def present(*columns):
    return [row for row in zip(*columns, strict=True) if all(x == x and x is not None for x in row)]


def assert_no_nan(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple | np.ndarray):
        for item in np.ma.compressed(value) if isinstance(value, np.ndarray) else value:
            assert_no_nan(item)
    else:
        assert value == value


def check_interval(result):
    with suppress(cd.UndefinedError):
        low, high = result.ci()
        value = result.estimate if isinstance(result, cd.Estimate) else result.difference
        assert low - 1e-12 <= value <= high + 1e-12
        assert 0 <= result.se < math.inf
        if isinstance(result, cd.Estimate):
            assert -1e-12 <= low <= high <= 1 + 1e-12 or "standardi" in result.measure.lower()
        assert 0 <= (result.test() if isinstance(result, cd.Estimate) else result).pvalue <= 1


def check_rates(point):
    for rate in RATES:
        for method in "score", "wilson":
            with suppress(cd.UndefinedError):
                low, high = point.ci(rate, method=method)
                assert 0 <= low <= getattr(point, rate) <= high
                assert high <= 1 or rate.endswith("ratio")
    with suppress(cd.UndefinedError):
        for rate, value in zip(("ppv", "npv"), point.predictive_values(0.01), strict=True):
            low, high = point.ci(rate, prevalence=0.01)
            assert 0 <= low <= value <= high <= 1


def examine(result):
    """Read all that a result offers without arguments."""
    if isinstance(result, cd.Screen):  # its arrays hold NaN where its rows give a reason
        assert repr(result)
        result = result.top()
    if isinstance(result, pl.DataFrame):
        result = result.to_dicts()
    assert_no_nan(result)
    if isinstance(result, cd.Estimate | cd.Comparison):
        check_interval(result)
    if isinstance(result, cd.OperatingPoint):
        check_rates(result)
    if type(result).__module__.startswith("concordant"):
        assert repr(result)
        for name in dir(result):
            if name in METHODS and not (name == "ci" and isinstance(result, cd.OperatingPoint)):
                with suppress(cd.InputError):
                    examine(getattr(result, name)())
            elif not name.startswith("_"):
                lacking = [AttributeError] * (name == "somers_d")  # only shares of pairs have it
                with suppress(cd.InputError, *lacking):
                    assert_no_nan(getattr(result, name))


@given(st.data(), st.integers(0, 8), st.booleans())
def test_binary_outcomes(data, size, weighted):
    y, labels = column(data, size, st.integers(0, 1))
    score, scores = column(data, size, NUMBERS)
    weight, weights = column(data, size, AMOUNTS) if weighted else (None, [1] * size)
    rows = present(labels, scores, weights)
    try:
        area = cd.auc(y, score, sample_weight=weight, nan_policy="omit")
    except cd.InputError:
        ordinary = all(type(x) in (int, float) for x in (*labels, *scores)) and not weighted
        assert not (ordinary and {row[0] for row in rows} == set(labels) == {0, 1})
        return
    labels, scores, weights = zip(*rows, strict=True)
    expected = oracles.binary([label == 1 for label in labels], scores, weights)[0]
    result = cd.roc(y, score, sample_weight=weight, nan_policy="omit")
    assert [area, result.auc] == approx([expected] * 2, abs=1e-12)
    examine(result)
    with suppress(cd.InputError):
        examine(result.bootstrap(n_resamples=5, rng=0))
    with suppress(cd.InputError):
        seen = cd.Accumulator(nan_policy="omit")
        seen.update(y, score, weight)
        assert seen.result().auc == approx(expected, abs=1e-12)
        examine(seen.result())
    if not weighted:
        assert cd.explain(y, score, nan_policy="omit").lattice_share == expected
        one_group = cd.grouped_auc(y, score, [0] * size, nan_policy="omit")
        assert one_group.estimate == approx(expected, abs=1e-12)


@given(st.data(), st.integers(0, 8), st.sampled_from(["harrell", "uno", "peto", "equal"]))
def test_ordered_outcomes(data, size, weighting):
    time, times = column(data, size, NUMBERS)
    event, events = column(data, size, st.integers(0, 1))
    risk, risks = column(data, size, NUMBERS)
    weight, weights = column(data, size, st.sampled_from([1, 1, 2, 0.5]), AMOUNTS)
    options = {"risk": risk, "weighting": weighting, "nan_policy": "omit"}
    if data.draw(st.booleans()):
        options["sample_weight"] = weight
    else:
        weights = [1] * size
    try:
        result = cd.concordance(time, event, **options)
    except cd.InputError:
        return
    times, events, risks, weights = zip(
        *(row for row in present(times, events, risks, weights) if row[3]), strict=True
    )
    order = sorted(set(times))
    times, weights = [order.index(t) for t in times], list(map(Fraction, weights))
    expected = oracles.survival(times, events, risks, weighting, weight=weights)[0]
    assert [result.estimate, cd.c_index(time, event, **options)] == approx([expected] * 2, abs=1e-9)
    examine(result)


@given(st.data(), st.integers(0, 8))
def test_dynamic_aucs(data, size):
    time, times = column(data, size, st.integers(0, 4))
    event, events = column(data, size, st.integers(0, 1))
    risk, risks = column(data, size, NUMBERS)
    try:
        result = cd.dynamic_auc(time, event, risk=risk, times=[2], nan_policy="omit")
    except cd.InputError:
        return
    times, events, risks = zip(*present(times, events, risks), strict=True)
    order = sorted({*times, 2})
    area, influence = oracles.dynamic(
        [order.index(t) for t in times], events, risks, order.index(2)
    )
    assert result.roc(2).estimate == approx(area, abs=1e-12)
    assert result.se[0] == approx(np.std(influence, ddof=1) * len(times) ** 0.5, abs=1e-12)
    examine(result)


# Odd but legal input: one case, all ties, perfect separation, extreme weights, rates of 0 and 1.
# The only refusal allowed is that the rows hold too little.

RATE = st.sampled_from([0, 1, 0.5, 0.9, 1e-9, 1 - 1e-9])
RANGE = st.tuples(RATE, RATE).filter(lambda ends: ends[0] < ends[1])


def draw_list(data, size, values):
    return np.array(data.draw(st.lists(st.sampled_from(values), min_size=size, max_size=size)))


def odd_outcome(data):
    cases, controls = (data.draw(st.sampled_from([1, 2, 3, 8])) for _ in range(2))
    return np.repeat([1, 0], [cases, controls])


def odd_score(data, y):
    shift, values = data.draw(st.sampled_from([0, 9, -9])), [[0], [0, 1], range(9)]
    return 1.0 * (shift * y + draw_list(data, y.size, data.draw(st.sampled_from(values))))


def odd_design(data, size, *names):
    weights = [[1, 2], [1e300], [1e-300, 3e-300], [1, 1e12], [1e-30, 1, 1e30]]
    values = {"sample_weight": weights, "counts": [[1, 2], [1, 10**13]]}
    values["cluster"] = [[0], [0, 1], range(5)]
    chosen = data.draw(st.lists(st.sampled_from(names), unique=True))
    if "counts" in chosen:
        chosen = ["counts"]
    return {
        name: draw_list(data, size, data.draw(st.sampled_from(values[name]))) for name in chosen
    }


def examine_together(data, a, b):
    """Each alone, and every way of comparing and pooling them."""
    examine(a)
    options = {
        "paired": data.draw(st.booleans()),
        "method": data.draw(st.sampled_from(["score", "wald"])),
    }
    margin = 0 if "artial" in a.measure else data.draw(st.sampled_from([0, -0.05]))
    for combine in (
        lambda: cd.compare(a, b, **options, margin=margin),
        lambda: cd.compare_many([a, b, a], **options),
        lambda: cd.pool([a, b], across="samples"),
        lambda: cd.pool([a, b, b], across="imputations"),
    ):
        with suppress(cd.UndefinedError):
            examine(combine())


@given(st.data(), st.sampled_from(["sensitivity", "specificity"]), RATE, RANGE)
def test_every_statistic_of_an_odd_curve(data, axis, rate, ends):
    y = odd_outcome(data)
    design = odd_design(data, y.size, "sample_weight", "counts", "cluster")
    curves = [cd.roc(y, odd_score(data, y), **design) for _ in range(2)]
    other = "estimate_specificity" if axis == "sensitivity" else "estimate_sensitivity"
    threshold = data.draw(st.sampled_from([-math.inf, 0, 1, 9, math.inf]))
    questions = [
        lambda curve: curve,
        lambda curve: curve.estimate_average_precision(),
        lambda curve: curve.estimate_partial_auc(**{axis: ends}),
        lambda curve: curve.estimate_partial_auc(**{axis: ends}, standardize=True),
        lambda curve: getattr(curve, other)(**{axis: rate}),
        lambda curve: getattr(curve, other)(threshold=threshold),
    ]
    examine_together(data, *map(data.draw(st.sampled_from(questions)), curves))
    examine(curves[0].at(**{axis: rate}))
    examine(curves[0].at(threshold=threshold))


@given(st.data(), st.sampled_from(["strata", "covariates"]))
def test_odd_adjusted_aucs(data, how):
    y = odd_outcome(data)
    options = odd_design(data, y.size, "sample_weight", "cluster")
    options[how] = odd_score(data, y) if how == "covariates" else draw_list(data, y.size, [0, 0, 1])
    with suppress(cd.UndefinedError):
        pair = [cd.adjusted_auc(y, odd_score(data, y), **options) for _ in range(2)]
        examine_together(data, *pair)


@given(st.data(), st.sampled_from(["equal", "rows", "positives", "pairs"]))
def test_odd_groups(data, average):
    y = odd_outcome(data)
    group, design = draw_list(data, y.size, [0, 1, 2]), odd_design(data, y.size, "sample_weight")
    with suppress(cd.UndefinedError):
        scores = odd_score(data, y), odd_score(data, y)
        pair = [cd.grouped_auc(y, score, group, average=average, **design) for score in scores]
        examine_together(data, *pair)
        examine_together(data, *(cd.cv_auc(y, score, group) for score in scores))


@given(st.data(), st.integers(2, 9), st.sampled_from(["ovo", "ovr"]), st.booleans())
def test_odd_classes(data, size, method, weighted):
    y = draw_list(data, size, [0, 1, 2])
    first, second = (np.transpose([odd_score(data, y == k) for k in range(3)]) for _ in range(2))
    options = {
        "labels": [0, 1, 2],
        "method": method,
        "average": "weighted" if weighted else "macro",
    }
    options |= odd_design(data, size, "sample_weight", "cluster")
    with suppress(cd.UndefinedError):
        examine_together(data, *(cd.multiclass_roc(y, each, **options) for each in (first, second)))
    with suppress(cd.UndefinedError):
        seen, split = cd.Accumulator(classes=3, ignore_label=-1), data.draw(st.integers(1, size))
        weight = options.get("sample_weight", np.ones(size))
        seen.update(y[:split], first[:split], weight[:split])
        seen.update([*y[split:], -1], [*first[split:], [0, 0, 0]], [*weight[split:], 1])
        examine(seen.result())
        whole = cd.multiclass_roc(y, first, labels=[0, 1, 2], method="ovr", sample_weight=weight)
        assert seen.result().estimate == approx(whole.estimate, abs=1e-12)


@given(st.data(), st.sampled_from(["auto", "exact", "skew-corrected", "asymptotic"]), st.booleans())
def test_odd_screens(data, method, gaps):
    y = odd_outcome(data)
    scores = np.transpose([odd_score(data, y) for _ in range(3)])
    scores[draw_list(data, y.size, [False, gaps]), 0] = np.nan
    held = data.draw(st.sampled_from([np.array, sparse.csr_array, sparse.csc_array]))(scores)
    result = cd.screen(y, held, method=method, nan_policy="omit")
    examine(result)
    assert result.auc[0, 1:] == approx([oracles.binary(y, each)[0] for each in scores.T[1:]])
    for row in result.top():
        assert row["reason"] or row["low"] <= row["auc"] <= row["high"]
        assert row["reason"] or 0 <= row["pvalue"] <= row["adjusted_pvalue"] <= 1


@given(st.data(), st.integers(1, 3), st.integers(1, 3), st.booleans())
def test_odd_reader_studies(data, modalities, readers, alone):
    y = odd_outcome(data)
    modality, reader, case = np.indices((modalities, readers + alone, y.size)).reshape(3, -1)
    ratings = [odd_score(data, y) for _ in range(2)]
    picks = draw_list(data, modalities * (readers + alone), [0, 1])
    with suppress(cd.UndefinedError):
        study = cd.reader_study(
            y[case],
            np.ravel([ratings[pick] for pick in picks]),
            reader=reader,
            case=case,
            modality=modality,
            standalone=readers if alone else None,
            random=data.draw(st.sampled_from(["both", "readers", "cases"])),
        )
        assert study.auc[0, 0] == approx(oracles.binary(y, ratings[picks[0]])[0])
        for part in study, *study.means.values():
            examine(part)
        if alone or modalities > 1:
            examine(study.compare(0, None if alone else 1, margin=0.05, alternative="less"))


@given(st.data(), st.integers(2, 9), st.sampled_from(["harrell", "uno"]))
def test_odd_predicted_curves(data, size, weighting):
    time, event = draw_list(data, size, [1, 2, 3, 4]), draw_list(data, size, [1, 1, 0])
    pair = [np.transpose([odd_score(data, time) for _ in range(2)]) for _ in range(2)]
    options = {"times": [2, 3], **odd_design(data, size, "sample_weight", "cluster")}
    with suppress(cd.UndefinedError):
        results = [
            cd.concordance(time, event, predicted=each, weighting=weighting, **options)
            for each in pair
        ]
        examine_together(data, *results)
    with suppress(cd.UndefinedError):
        a, b = (cd.dynamic_auc(time, event, predicted=each, **options) for each in pair)
        examine_together(data, a.estimate_mean(), b.estimate_mean())
        examine(cd.compare(a, b, paired=True))


@given(st.data(), RATE, RANGE, st.sampled_from(["score", "wald", "logit"]))
def test_odd_tables(data, rate, ends, interval):
    y = odd_outcome(data)
    design = odd_design(data, y.size, "sample_weight", "cluster")
    table = {"y": y, "a": odd_score(data, y), "b": odd_score(data, y), **design}
    table["g"] = draw_list(data, y.size, [0, 1])
    options = {"interval": interval, "null": 0.7, **{name: name for name in design}}
    curve = {"average_precision": True, "ks": True, "prevalence": 0.01, "best": "youden"}
    curve |= {"threshold": {"a": 1, "b": 0}, "sensitivity": [rate], "specificity": rate}
    curve |= {"partial_specificity": ends, "partial_sensitivity": ends}
    asked = [curve, curve | {"by": "g"}, {"ordered": True, "by": "g"}]
    options |= data.draw(st.sampled_from(asked + [{"within": "g"}] * ("cluster" not in design)))
    with suppress(cd.UndefinedError):
        report = cd.evaluate(table, outcome="y", scores=["a", "b"], **options)
        examine(report)
        assert not re.search(r"\bnan\b", repr(report), re.IGNORECASE)
        json.loads(report.to_json(), parse_constant=pytest.fail)


Y, SCORE, GROUP = [0, 1, 0, 1, 1, 0, 1, 0], [1, 5, 3, 3, 8, 2, 4, 6], [0, 0, 0, 0, 1, 1, 1, 1]
TIME, TABLE = [1, 2, 3, 4, 5, 6, 7, 8], {"y": Y, "s": SCORE, "g": GROUP}


def calls():
    """Each public function and method with arguments that work."""
    a, b = cd.roc(Y, SCORE), cd.roc(Y, TIME)
    binary, grouped = (
        {"y_true": Y, "y_score": SCORE},
        {"y_true": Y, "y_score": SCORE, "group": GROUP},
    )
    survival, few = {"outcome": TIME, "event": Y, "risk": SCORE}, {"n_resamples": 3}
    chances = np.column_stack([SCORE, TIME])
    readings = {"y_true": Y * 4, "rating": SCORE + TIME + TIME + SCORE[::-1], "case": TIME * 4}
    readings |= {"reader": np.repeat([0, 1, 0, 1], 8), "modality": np.repeat([0, 1], 16)}
    study, pooled = cd.reader_study(**readings), cd.pool([a, b], across="samples")
    screen, curves = cd.screen(Y, chances), survival | {"risk": chances, "times": [2, 5]}
    outcomes = np.array(list(zip(Y, TIME, strict=True)), [("event", bool), ("time", float)])
    held_out = {"survival_train": outcomes, "survival_test": outcomes, "estimate": SCORE}
    table = {"data": TABLE, "outcome": "y", "scores": ["s", "g"]}
    return [
        *((f, binary) for f in (cd.auc, cd.roc, cd.explain, cd.Accumulator().update)),
        *((f, binary) for f in (sklearn.roc_auc_score, sklearn.roc_curve)),
        (sklearn.average_precision_score, binary),
        (lifelines.concordance_index, {"event_times": TIME, "predicted_scores": SCORE}),
        (
            sksurv.concordance_index_censored,
            {"event_indicator": Y, "event_time": TIME, "estimate": SCORE},
        ),
        (sksurv.concordance_index_ipcw, held_out),
        (
            pycox.concordance_td,
            {"durations": TIME, "events": Y, "surv": chances.T, "surv_idx": GROUP},
        ),
        (cd.Accumulator, {}),
        (cd.Accumulator, {"classes": 2}),
        (cd.Accumulator(ignore_label=2).update, binary),
        (cd.Accumulator(classes=2, ignore_label=2).update, binary | {"y_score": chances}),
        (cd.multiclass_roc, {"y_true": Y, "y_score": chances}),
        (cd.screen, {"labels": Y, "scores": chances}),
        *((method, {}) for method in (screen.ci, screen.top, screen.to_polars)),
        (cd.reader_study, readings),
        (study.compare, {"a": 0, "b": 1}),
        (study.to_dict, {}),
        (cd.adjusted_auc, binary | {"strata": GROUP}),
        (cd.adjusted_auc, binary | {"covariates": TIME}),
        (cd.pool, {"results": [a, b], "across": "samples"}),
        (cd.pool, {"results": [a, b], "across": "imputations"}),
        (pooled.prediction_interval, {}),
        (cd.concordance, curves),
        (cd.dynamic_auc, {"time": TIME, "event": Y, "predicted": chances, "times": [2, 5]}),
        (cd.compare, {"a": a, "b": b, "paired": True, "method": "wald"}),
        (cd.evaluate, table | {"within": "g", "scores": "s"}),
        (cd.evaluate, table | {"outcome": "s", "scores": "y", "ordered": True, "by": "g"}),
        (a.estimate_partial_auc, {"specificity": (0.5, 1)}),
        (a.estimate_sensitivity, {"threshold": 3}),
        (a.estimate_sensitivity, {"specificity": 0.5}),
        (a.estimate_specificity, {"sensitivity": 0.5}),
        (a.best_threshold().to_dict, {}),
        (a.bootstrap(**few, rng=0).ci, {}),
        (cd.mann_whitney, {"x": SCORE, "y": TIME}),
        (cd.multiclass_auc, {"y_true": Y, "y_score": chances}),
        (cd.grouped_auc, grouped),
        (cd.auc_breakdown, grouped),
        (cd.cv_auc, binary | {"fold": GROUP}),
        (cd.population_auc, {"cases": stats.bernoulli(0.7), "controls": stats.bernoulli(0.2)}),
        (cd.auc_sample_size, {"auc": 0.7}),
        (cd.auc_power, {"auc": 0.7, "cases": 20, "controls": 30}),
        (cd.compare_sample_size, {"a": a, "b": b}),
        (cd.c_index, survival),
        (cd.concordance, survival),
        (cd.concordance, survival | {"weighting": "uno"}),
        (cd.dynamic_auc, {"time": TIME, "event": Y, "risk": SCORE, "times": [4]}),
        (cd.dynamic_auc(TIME, Y, risk=SCORE, times=[4]).roc, {"t": 4}),
        (cd.compare, {"a": a, "b": b, "paired": True}),
        (cd.compare, {"a": a, "b": b, "paired": False}),
        (cd.compare, {"a": a, "b": b, "paired": True, "method": "bootstrap"} | few),
        (cd.compare_many, {"results": [a, b], "paired": True}),
        (cd.evaluate, {"data": TABLE, "outcome": "y", "scores": ["s", "g"], "best": "youden"}),
        (cd.evaluate, {"data": TABLE, "outcome": "s", "scores": "g", "event": "y", "by": "g"}),
        *((method, {}) for method in (a.ci, a.test, a.best_threshold, a.mann_whitney, a.to_dict)),
        *((method, few) for method in (a.bootstrap, a.bootstrap_threshold, a.band)),
        *((a.at, {name: 0.5}) for name in ("threshold", "sensitivity", "specificity")),
        (a.partial_auc, {"specificity": (0.5, 1)}),
        (a.best_threshold().ci, {"rate": "ppv"}),
        (a.best_threshold().predictive_values, {"prevalence": 0.1}),
    ]


@pytest.mark.parametrize(
    ("function", "arguments"), calls(), ids=lambda value: getattr(value, "__name__", "")
)
def test_any_value_for_any_argument(function, arguments):

    @given(st.sampled_from(list(inspect.signature(function).parameters)), JUNK)
    def check(name, value):
        if name == "n_resamples" and isinstance(value, int) and 100 < value <= 10**6:
            return
        with suppress(cd.InputError):
            examine(function(**arguments | {name: value}))

    examine(function(**arguments))
    check()


@given(st.sampled_from(["survival_train", "survival_test", "estimate", "times", "tied_tol"]), JUNK)
def test_a_drop_in_gives_nan_only_with_a_warning(name, value):
    outcomes = np.array(list(zip(Y, TIME, strict=True)), [("event", bool), ("time", float)])
    given = {"survival_train": outcomes, "survival_test": outcomes, "estimate": SCORE, "times": [4]}
    with warnings.catch_warnings(record=True, action="always") as said, suppress(cd.InputError):
        result = sksurv.cumulative_dynamic_auc(**given | {name: value})
        assert {warning.category for warning in said} <= {UserWarning}
        assert said or np.isfinite(np.append(*result)).all()


TYPED = st.sampled_from(
    ["", "NA", " 1", "TRUE", "1,5", '"', '"a"', "<0.01", "1e999", "\0", "\x1b[2J", "é", "\n", ";"]
)
FLAGS = st.lists(
    st.sampled_from(
        [
            "--drop-missing",
            "--by g",
            "--weight g",
            "--counts g",
            "--cluster g",
            "--lower s",
            "--null 0.7",
            "--level 1",
            "--interval logit",
            "--decimal ,",
            "--separator ;",
            "--encoding latin-1",
        ]
    ),
    max_size=3,
    unique=True,
)
FILE_FLAGS = "--drop-missing", "--level", "--decimal", "--separator", "--encoding"
COMMANDS = [
    "auc --outcome y --score s",
    "auc --outcome y --score s --score g --best youden --resamples 5 --partial-specificity 0.8 1",
    "cindex --time s --event y --risk s --risk g --at 1 --weighting uno",
    "auc --outcome y --score s --within g",
    "auc --outcome y --score s --score g --threshold s=1 --sensitivity 1 --ks --average-precision",
    "cindex --outcome g --score s",
    "screen --outcome y",
    "readers --outcome y --score s --reader g --case y",
]


def test_the_command_line(run):
    rows = st.lists(st.tuples(st.integers(0, 1), NUMBERS, st.integers(0, 2)), max_size=8)

    @given(rows, st.lists(st.tuples(st.integers(0, 26), TYPED), max_size=2), FLAGS, st.data())
    def check(rows, faults, flags, data):
        cells = ["y", "s", "g", *(str(cell) for row in rows for cell in row)]
        for position, text in faults:
            cells[position % len(cells)] = text
        text = "\n".join(",".join(cells[at : at + 3]) for at in range(0, len(cells), 3))
        command, form = data.draw(st.sampled_from(COMMANDS)), data.draw(st.booleans())
        if command.startswith(("screen", "readers")):
            flags = [flag for flag in flags if flag.startswith(FILE_FLAGS)]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "rows.csv")
            path.write_text(text, encoding=data.draw(st.sampled_from(["utf-8", "utf-16"])))
            words = " ".join([command, *flags, *["--format json"] * form]).split()
            done = run(*words, path)
        assert "\x1b" not in done.output
        if done.exit_code:
            assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        elif (
            form
            and command.startswith("auc")
            and "--within" not in command
            and not (faults or flags)
        ):
            y, score, _ = zip(*rows, strict=True)
            if not all(isinstance(value, int) for value in score):
                score = list(map(float, score))
            estimate = json.loads(done.stdout)["results"][0]["estimate"]
            assert estimate == float(oracles.binary(y, score)[0])
        else:
            assert "nan" not in done.stdout.lower()

    check()


@given(
    st.binary(max_size=60), st.sampled_from(["csv", "csv.gz", "jsonl", "parquet", "xlsx", "dta"])
)
def test_any_bytes_as_a_file(content, suffix):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"rows.{suffix}")
        path.write_bytes(content)
        with pytest.raises(cd.InputError):
            cd.evaluate(path, outcome="outcome", scores="score")
