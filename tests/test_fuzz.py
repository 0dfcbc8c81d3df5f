"""Any input gives the brute-force answer or an InputError: never a hang, a crash or a NaN."""

import faulthandler
import inspect
import json
import math
import sys
import tempfile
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
from scipy import stats

import concordant as cd
from concordant.dropin import lifelines, sklearn, sksurv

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
METHODS = "best_threshold", "ci", "mann_whitney", "test", "to_dict", "to_json"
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


def examine(result):
    """Read all that a result offers without arguments."""
    assert_no_nan(result)
    if type(result).__module__.startswith("concordant"):
        assert repr(result)
        for name in dir(result):
            if name in METHODS and not (name == "ci" and isinstance(result, cd.OperatingPoint)):
                with suppress(cd.InputError):
                    examine(getattr(result, name)())
            elif not name.startswith("_") and name not in ("tally", "summary", "request"):
                with suppress(cd.InputError):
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
    return [
        *((f, binary) for f in (cd.auc, cd.roc, cd.explain, cd.Accumulator().update)),
        *((f, binary) for f in (sklearn.roc_auc_score, sklearn.roc_curve)),
        (sklearn.average_precision_score, binary),
        (lifelines.concordance_index, {"event_times": TIME, "predicted_scores": SCORE}),
        (
            sksurv.concordance_index_censored,
            {"event_indicator": Y, "event_time": TIME, "estimate": SCORE},
        ),
        (cd.Accumulator, {}),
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


@pytest.mark.parametrize(("function", "arguments"), calls())
def test_any_value_for_any_argument(function, arguments):

    @given(st.sampled_from(list(inspect.signature(function).parameters)), JUNK)
    def check(name, value):
        if name == "n_resamples" and isinstance(value, int) and 100 < value <= 10**6:
            return
        with suppress(cd.InputError):
            examine(function(**arguments | {name: value}))

    examine(function(**arguments))
    check()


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
COMMANDS = [
    "auc --outcome y --score s",
    "auc --outcome y --score s --score g --best youden --resamples 5 --partial-specificity 0.8 1",
    "cindex --time s --event y --risk s --risk g --at 1 --weighting uno",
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
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "rows.csv")
            path.write_text(text, encoding=data.draw(st.sampled_from(["utf-8", "utf-16"])))
            words = " ".join([command, *flags, *["--format json"] * form]).split()
            done = run(*words, path)
        assert "\x1b" not in done.output
        if done.exit_code:
            assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        elif form and command.startswith("auc") and not (faults or flags):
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
