"""One set of tests for every engine: each must give what the rows give in memory."""

import os
import signal
import tempfile
from decimal import Decimal

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from pytest import approx

import concordant as cd
from concordant.engines import budget, local
from concordant.evaluation.tasks import binary
from concordant.reading import delimited, files

AWKWARD = ['the "y".x', "a`b'; DROP", "^s*$"]


@pytest.fixture(scope="module")
def spark():
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.ui.enabled": False,
        "spark.sql.shuffle.partitions": 3,
        "spark.driver.host": "127.0.0.1",
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def spilling(monkeypatch, tmp_path):
    """Make a few thousand rows count as too many, so that they are cut into ranges twice."""
    monkeypatch.setattr(budget.Budget, "holds", lambda _, size: size < 50_000)
    monkeypatch.setattr(local, "_MOST_PIECE_ROWS", 400)
    monkeypatch.setattr(local, "_MOST_RANGES", 4)
    monkeypatch.setattr(local, "_BLOCK_BYTES", 20_000)
    monkeypatch.setattr(files, "BATCH_ROWS", 700)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 20_000)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    yield
    assert not list(scratch.iterdir())


@pytest.fixture(
    params=[
        "parquet",
        "csv",
        "duckdb",
        "polars",
        "summaries",
        pytest.param("spark", marks=pytest.mark.heavy),
    ]
)
def on_engine(request, tmp_path, monkeypatch):
    def evaluate(table, **options):
        if request.param == "summaries":
            monkeypatch.setattr(binary, "_GROUPS_WITH_CURVES", 0)
            return cd.evaluate(table, **options)
        if request.param == "spark":
            session = request.getfixturevalue("spark")
            plain = table.rename_columns([f"c{k}" for k in range(table.num_columns)])
            frame = session.createDataFrame(plain).repartition(3)
            return cd.evaluate(
                frame.union(frame.where("rand() < 0")).toDF(*table.column_names), **options
            )
        request.getfixturevalue("spilling")
        if request.param in ("duckdb", "polars"):
            return cd.evaluate(
                duckdb.from_arrow(table)
                if request.param == "duckdb"
                else pl.from_arrow(table).lazy(),
                **options,
            )
        for number, part in enumerate([table[:1000], table[:0], table[1000:]]):
            write = pq.write_table if request.param == "parquet" else pa.csv.write_csv
            write(part, tmp_path / f"{number}.{request.param}")
        return cd.evaluate(tmp_path / f"*.{request.param}", **options)

    return evaluate


@pytest.fixture
def columns(rng):
    y = rng.random(4000) < 0.3
    smooth = rng.normal(size=4000) + y
    return {
        "y": y.astype(int),
        "skewed": np.exp(9 * smooth - 300),
        "tied": np.where(rng.random(4000) < 0.8, rng.choice([0.0, -0.0], 4000), np.round(smooth)),
        "infinite": np.where(abs(smooth) > 1, smooth * np.inf, rng.normal(size=4000)),
        "large": 2**60 + (smooth * 100).astype(int),
        "sorted": np.arange(4000.0),
        "w": rng.random(4000) * (rng.random(4000) < 0.9) * 1e-90,
        "k": rng.integers(0, 4, 4000),
        "g": np.minimum(rng.zipf(1.5, 4000), 40),
        "h": rng.choice(["a", "b"], 4000),
    }


def assert_same(found, expected):
    for key, rows in expected.to_dict().items():
        for ours, theirs in zip(found.to_dict()[key], rows, strict=True):
            assert ours.keys() == theirs.keys()
            for name in ours.keys() - {"reason"}:
                value = theirs[name]
                assert ours[name] == (
                    approx(value, 1e-10, 1e-13) if isinstance(value, float) else value
                )


@pytest.mark.parametrize(
    "options",
    [
        {"scores": ["skewed", "tied", "infinite"], "lower": "infinite"},
        {
            "scores": ["large", "tied", "sorted"],
            "reference": "tied",
            "sample_weight": "w",
            "counts": "k",
        },
        {"scores": ["tied", "skewed"], "by": ["g", "h"], "sample_weight": "w"},
    ],
)
def test_an_engine_gives_the_in_memory_result(on_engine, columns, options, monkeypatch):
    monkeypatch.setattr(binary, "_GROUPS_WITH_CURVES", 1000)
    expected = cd.evaluate(columns, outcome="y", **options)
    assert_same(on_engine(pa.table(columns), outcome="y", **options), expected)


def test_awkward_names_and_missing_values(on_engine, columns):
    labels = np.where(columns["y"], "ill", "well")
    arrays = [
        pa.array(labels, mask=columns["k"] == 0),
        np.where(columns["g"] == 3, np.nan, columns["skewed"]),
        pa.array(columns["h"], mask=columns["g"] == 4),
    ]
    table = pa.table(arrays, AWKWARD)
    options = {
        "outcome": AWKWARD[0],
        "scores": AWKWARD[1],
        "by": AWKWARD[2],
        "pos_label": "ill",
        "nan_policy": "omit",
    }
    expected = cd.evaluate(table, **options)
    assert_same(on_engine(table, **options), expected)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("skewed", None, "column 'skewed' has a missing value"),
        ("skewed", float("nan"), "column 'skewed' has a missing value"),
        ("y", 2, "column 'y' must be binary"),
        ("w", -1.0, "column 'w' must be finite and not negative"),
    ],
)
def test_a_bad_row_gives_the_same_error(on_engine, columns, column, value, message):
    table = pa.table(columns | {column: [*columns[column][:-1].tolist(), value]})
    with pytest.raises(cd.InputError, match=message):
        on_engine(table, outcome="y", scores="skewed", sample_weight="w")


def test_one_class_is_refused(on_engine, columns):
    with pytest.raises(cd.InputError, match="only one class"):
        on_engine(pa.table(columns | {"y": columns["y"] * 0}), outcome="y", scores="tied")


def test_a_report_of_a_large_input_has_a_sketch_of_the_curve(on_engine, columns):
    report = on_engine(pa.table(columns), outcome="y", scores="skewed")
    x, y = report.plot().lines[0].get_data()
    assert np.trapezoid(y, x) == approx(report.results[0]["estimate"], abs=1e-4)
    assert report.to_html().count("<img") == 2
    with pytest.raises(cd.InputError, match="holds no rows"):
        _ = report._estimates[0].influence


def test_labels_must_agree_across_batches(spilling):
    query = duckdb.sql(
        "SELECT CASE WHEN i % 2 = 0 THEN 1 WHEN i < 2100 THEN 0 ELSE -1 END y, i s "
        "FROM range(4200) t(i)"
    )
    with pytest.raises(cd.InputError, match="binary"):
        cd.evaluate(query.pl().lazy(), outcome="y", scores="s")


def test_short_decimals_are_ranked_in_batches(spilling, columns):
    table = pa.table({"y": columns["y"], "s": [Decimal(int(k)) / 10 for k in columns["g"]]})
    report = cd.evaluate(duckdb.from_arrow(table), outcome="y", scores="s")
    assert report.results[0]["estimate"] == cd.auc(columns["y"], columns["g"])


@pytest.mark.parametrize(
    ("options", "message"),
    [({"event": "y"}, "A survival outcome"), ({"cluster": "g"}, "needs all rows")],
)
def test_what_needs_all_rows_is_refused_when_they_do_not_fit(spilling, columns, options, message):
    with pytest.raises(cd.InputError, match=f"{message}.*`memory`"):
        cd.evaluate(pl.LazyFrame(columns), outcome="y", scores="tied", **options)


def test_ctrl_c_leaves_no_temporary_file(spilling, columns, monkeypatch):
    assign, calls = local.Cuts.deal, iter(range(10**6))

    def interrupted(*arguments):
        if next(calls) == 2:
            signal.raise_signal(signal.SIGINT)
        return assign(*arguments)

    monkeypatch.setattr(local.Cuts, "deal", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a CI job may ignore it
    try:
        with pytest.raises(KeyboardInterrupt):
            cd.evaluate(pl.LazyFrame(columns), outcome="y", scores="skewed")
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.heavy
def test_a_changing_spark_source_is_read_once(spark):
    # Each evaluation of this gives other rows, in which b always mirrors a.
    noise = "CAST(reflect('java.lang.Math', 'random') AS DOUBLE)"
    frame = (
        spark.range(20_000)
        .selectExpr("id % 2 AS y", f"{noise} AS a")
        .where(f"{noise} < 0.5")
        .selectExpr("*", "-a AS b")
    )
    report = cd.evaluate(frame, outcome="y", scores=["a", "b"])
    a, b = report.results
    assert (a["n"], a["estimate"]) == (b["n"], approx(1 - b["estimate"], abs=1e-14))
    assert report.comparisons[0]["se"] == approx(2 * a["se"], rel=1e-10)


@pytest.mark.heavy
def test_survival_on_spark_is_computed_in_memory(spark, columns):
    options = {"outcome": "g", "event": "y", "scores": "tied"}
    assert_same(
        cd.evaluate(spark.createDataFrame(pa.table(columns)), **options),
        cd.evaluate(columns, **options),
    )


def test_more_groups_than_the_memory_holds_are_refused():
    rows = duckdb.sql("SELECT i % 2 y, i s, i // 2 g FROM range(200000) t(i)")
    with pytest.raises(cd.InputError, match="100,000 groups would not fit"):
        cd.evaluate(rows, outcome="y", scores="s", by="g", memory="500MB")
