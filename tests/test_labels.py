"""Event labels, follow-up times, group names, and numbers that cut a column."""

import subprocess
import sys
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import concordant as cd
from concordant.inputs.columns import as_column
from concordant.inputs.labels import event_status

Y = [1, 0, 1, 1, 0, 0, 1, 0]
TENTHS = [9, 4, 4, 7, 2, 8, 6, 1]
SCORE = [tenths / 10 for tenths in TENTHS]


@pytest.mark.parametrize(
    ("labels", "options", "status"),
    [
        (["dead", "alive"], {"pos_label": "dead"}, [1, 0]),
        (["dead", "alive"], {"censored": "alive"}, [1, 0]),
        (["dead", "alive"], {"pos_label": "dead", "censored": "alive"}, [1, 0]),
        (["dead", "dead"], {"censored": "alive"}, [1, 1]),
        ([2, 1], {"censored": 1}, [1, 0]),
        ([0, 1], {"censored": 1}, [1, 0]),
        ([True, False], {"pos_label": False}, [0, 1]),
        (pd.Categorical([1, 0], [7, 1, 0]), {}, [1, 0]),
        ([2, 1, 0], {"cause": 2}, [1, 2, 0]),
        ([2, 1], {"cause": 2, "censored": 0}, [1, 2]),
        ([2, 1, 0], {"cause": 0, "censored": 1}, [2, 0, 1]),
        (["ill", "dead", "well"], {"cause": "ill", "censored": "well"}, [1, 2, 0]),
    ],
)
def test_event_labels_are_read_as_named(labels, options, status):
    column = as_column("event", labels)
    assert event_status(column, **{"cause": None} | options).tolist() == status


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["dead", "alive"], {}, "pos_label.*censored"),
        ([2, 1], {}, "has 2 at position 0"),
        (["dead", "alive"], {"pos_label": "Dead"}, "'Dead'.*holds"),
        (["dead", "alive"], {"censored": 0}, "`censored` is 0.*holds"),
        (["dead", "lost"], {"pos_label": "dead", "censored": "alive"}, "'alive'.*holds"),
        (["lost", "lost"], {"pos_label": "dead", "censored": "alive"}, "holds 'lost'"),
        ([0, 1], {"pos_label": 1, "censored": 1}, "different"),
        ([0, 1, 2], {"pos_label": 1}, "3 distinct.*`cause`"),
        ([2, 1], {"cause": 2}, "censored label 0"),
        (["ill", "dead", "well"], {"cause": "ill"}, "censored label 0"),
        (["ill", "dead", "well"], {"cause": "ill", "censored": "Well"}, "label 'Well'"),
        ([0, 1, 2], {"cause": 1, "censored": 1}, "other than 1"),
        ([0, 1, 2], {"cause": 1, "pos_label": 1}, "only `cause`"),
    ],
)
def test_event_labels_in_doubt_are_refused(labels, options, message):
    with pytest.raises(cd.InputError, match=message):
        event_status(as_column("event", labels), **{"cause": None} | options)


@pytest.mark.parametrize(
    "time",
    [
        [1, -2, 3],
        np.array([1.0, -2, 3]),
        [*map(Decimal, (1, -2, 3))],
        np.array([1, -2, 3], "m8[D]"),
    ],
)
def test_a_negative_time_needs_an_entry_or_no_event_column(time):
    with pytest.raises(cd.InputError, match=r"negative.*position 1"):
        cd.concordance(time, [1, 0, 1], risk=[3, 2, 1])
    entry = [value - abs(value) - abs(value) for value in time]
    assert cd.c_index(time, [1, 1, 1], risk=[2, 3, 1], entry=entry) == 1
    assert cd.c_index(time, predicted=[2, 1, 3]) == 1


def bfloat16(values):
    return np.array(values, pytest.importorskip("ml_dtypes").bfloat16)


def tensor(values):
    import torch

    return torch.tensor(values, dtype=torch.bfloat16)


@pytest.mark.parametrize(
    "make",
    [
        np.float32,
        np.float16,
        bfloat16,
        pytest.param(tensor, marks=pytest.mark.heavy),
        lambda values: pl.Series(values, dtype=pl.Float32),
        lambda values: pd.Categorical(np.float32(values), ordered=True),
        lambda values: [Decimal(str(value)) for value in values],
        lambda values: [Decimal(value) for value in values],
        lambda values: pa.array(values).cast(pa.decimal128(3, 1)),
    ],
)
def test_a_python_number_is_read_in_the_columns_type(make):
    risk = [3, 8, 5, 2, 6, 9, 1, 4]
    for cut in SCORE:
        for direction in "higher", "lower":
            ours, plain = (cd.roc(Y, s, direction=direction) for s in (make(SCORE), SCORE))
            ours, plain = ours.at(threshold=cut), plain.at(threshold=cut)
            assert (ours.tp, ours.fp) == (plain.tp, plain.fp)
    for cut in 0.4, 0.6, 0.7:
        ours, plain = (cd.concordance(t, Y, risk=risk, tau=cut) for t in (make(SCORE), SCORE))
        assert ours.pairs == plain.pairs


def test_a_numpy_number_keeps_its_own_type_and_a_huge_one_its_size():
    curve = cd.roc([0, 1, 1], np.float32([0, 0.7, np.inf]))
    assert curve.at(threshold=np.float64(0.7)).tp == 1  # float32's 0.7 is a little less
    assert curve.at(threshold=1e-60).fp == 0
    assert cd.roc([1, 0], np.float32([0, np.inf]), direction="lower").at(threshold=1e300).fp == 0


NAMES = {
    "intervals": pd.IntervalIndex.from_breaks([2, 10, 30], closed="left"),
    "bands": pd.cut([0.1, 0.9], [0, 0.5, 1]),
    "zoned": pd.date_range("2024-01-01", periods=2, tz="Europe/Berlin"),
    "zoned nanoseconds": pd.date_range("2024-01-01", periods=2, tz="Asia/Tokyo", unit="ns"),
    "uuids": pd.Index([uuid.UUID(int=1), uuid.UUID(int=2**127)]),
} | {
    frequency: pd.period_range("1969-12-30", periods=2, freq=frequency)
    for frequency in ("Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "D", "h", "min", "s")
}


@pytest.mark.parametrize("name", NAMES)
def test_groups_are_named_as_they_were_written(name):
    code = [1] * 4 + [0] * 4
    groups, expected = NAMES[name][code], cd.grouped_auc(Y, SCORE, code)
    containers = [groups, pd.Series(groups), pd.Categorical(groups), list(groups)]
    containers.append(pa.array(pd.Series(groups)))
    if name.startswith("zoned"):
        containers.append(pl.from_pandas(pd.Series(groups)))
    for container in containers:
        result = cd.grouped_auc(Y, SCORE, container)
        assert list(map(str, result.groups)) == list(map(str, NAMES[name]))
        assert result.values.tolist() == expected.values.tolist()
        assert cd.roc(Y, SCORE, cluster=container).se == cd.roc(Y, SCORE, cluster=code).se


def test_periods_and_intervals_in_parquet_need_no_pandas(tmp_path):
    months, bands = NAMES["M"].insert(0, pd.NaT), NAMES["intervals"].insert(0, np.nan)
    pq.write_table(pa.table(pd.DataFrame({"m": months, "b": bands})), tmp_path / "a.parquet")
    code = """
import sys
class NoPandas:
    def find_spec(name, *_):
        if name == "pandas": raise ImportError
sys.meta_path.insert(0, NoPandas)
import pyarrow.parquet as pq
from concordant.inputs.columns import as_columns
for c in as_columns("x", pq.ParquetFile(sys.argv[1]).read())[0]:
    print(*c.labels(c.values[~c.null]), sep=";")
"""
    command = [sys.executable, "-c", code, tmp_path / "a.parquet"]
    assert subprocess.check_output(command, text=True).splitlines() == [
        "1969-12;1970-01",
        "[2.0, 10.0);[10.0, 30.0)",
    ]


@pytest.mark.parametrize("container", [pd.Series, pd.arrays.IntervalArray, pa.array])
def test_a_band_is_a_score_and_a_threshold(container):
    bands = container(pd.cut(SCORE, [0, 0.3, 0.65, 1]))
    point = cd.roc(Y, bands).at(threshold=pd.Interval(0.3, 0.65))
    assert (point.tp, point.fp) == (4, 2)


def graded(values, categories=("poor", "fair", "good")):
    return pd.Categorical(values, categories, ordered=True)


@pytest.mark.parametrize(
    "other",
    [
        graded(["fair", "good", "good"]),
        graded(["fair", "good", "good"], ["fair", "good"]),
        pl.Series(["fair", "good", "good"], dtype=pl.Enum(["poor", "fair", "good"])),
        ["fair", "good", "good"],
    ],
)
def test_two_samples_share_their_ordered_categories(other):
    result = cd.mann_whitney(graded(["poor", "fair", "good"]), other)
    assert result == cd.mann_whitney([0, 1, 2], [1, 2, 2])


@pytest.mark.parametrize(
    "other", [graded(["fair", "good"], ["good", "fair"]), graded(["best"], ["best"]), [1, 2]]
)
def test_categories_that_disagree_are_refused(other):
    with pytest.raises(cd.InputError, match="does not fit the ordered categories"):
        cd.mann_whitney(graded(["poor", "fair", "good"]), other)


def test_periods_of_two_samples_share_the_calendar():
    months = pd.period_range("2020-01", periods=5, freq="M")
    assert cd.mann_whitney(months[:3], months[2:]) == cd.mann_whitney([0, 1, 2], [2, 3, 4])


@pytest.mark.parametrize("unit", [1, 0.1, 0.3, 1e-7])
def test_rounding_leaves_no_trace_of_a_survival_curve_that_has_ended(unit):
    with pytest.raises(cd.UndefinedError, match="survival curve"):
        cd.c_index(
            [1, 5, 6, 7, 8],
            [1, 1, 1, 1, 0],
            risk=[0, 3, 1, 2, 0],
            entry=[0, 2, 2, 2, 2],
            weighting="peto",
            sample_weight=np.array([1, 2, 3, 4, 7]) * unit,
        )


def test_rounding_leaves_no_trace_of_pairs_that_late_entry_rules_out(rng):
    time = np.arange(1.0, 41)
    # Within each half the order is perfect, and no row of one half meets a row of the other.
    options = {"risk": -((time - 1) % 20), "entry": 20.5 * (time > 20)}
    for _ in range(20):
        result = cd.concordance(time, True, sample_weight=rng.random(40), **options)
        assert (result.estimate, result.se, result.pairs.tied_score) == (1, 0, 0)
