"""One set of tests for every engine: each must give what the rows give in memory."""

import io
import os
import pickle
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
from concordant.binary.sample import checked_tally
from concordant.engines import budget, local, shelves
from concordant.evaluation import routes
from concordant.evaluation.tasks import binary, within
from concordant.pairs.sorting.fingerprints import fingerprints
from concordant.pairs.two_classes.packed import summarise_packed
from concordant.reading import delimited, files

AWKWARD = ['the "y".x', "a`b'; DROP", "^s*$"]


@pytest.fixture(scope="module")
def spark():
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.ui.enabled": False,
        "spark.sql.shuffle.partitions": 3,
        "spark.driver.maxResultSize": "2m",
        "spark.driver.host": "127.0.0.1",
    }
    if left_over := SparkSession.getActiveSession():  # its settings would stay in force
        left_over.stop()
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def spilling(monkeypatch, tmp_path):
    """Make a few thousand rows count as too many, so that they are cut into ranges twice."""
    monkeypatch.setattr(budget.Budget, "holds", lambda _, size: size < 50_000)
    monkeypatch.setattr(local, "_MOST_PIECE_ROWS", 500)
    monkeypatch.setattr(shelves, "_READERS", 0)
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
        "one range",
        pytest.param("spark", marks=pytest.mark.heavy),
    ]
)
def on_engine(request, tmp_path, monkeypatch):
    def evaluate(table, **options):
        if request.param == "one range":
            monkeypatch.setattr(binary.BinaryTask, "measure_rows", within.WithinTask.measure_rows)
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
        "smooth": smooth,
        "narrow": np.round(smooth + rng.normal(size=4000), 1).astype(np.float32),
        # Half the rows are one user's, and the others have a few rows each.
        "user": np.where(rng.random(4000) < 0.5, 7, rng.integers(400, size=4000)),
        "name": np.char.add("u", np.minimum(rng.zipf(1.3, 4000), 500).astype(str)),
    }


def assert_same(found, expected, path=""):
    if isinstance(expected, cd.Report):
        assert list(map(type, found._estimates)) == list(map(type, expected._estimates))
        found, expected = found.to_dict(), expected.to_dict()
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), path
        for key in expected.keys() - {"reason"}:
            assert_same(found[key], expected[key], f"{path}.{key}")
    elif isinstance(expected, list):
        for number, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, f"{path}[{number}]")
    elif isinstance(expected, float):
        counted = path.endswith(("tp", "fp", "tn", "fn", "threshold"))
        assert found == approx(expected, 1e-8, 0 if counted else 1e-11), path
    else:
        assert found == expected, path


CURVE = {
    "average_precision": True,
    "ks": True,
    "partial_specificity": (0.8, 1),
    "partial_sensitivity": (0.35, 0.9),
    "threshold": 0,
    "sensitivity": [0.5, 0.9, 1],
    "specificity": [0.95, 1],
    "best": "youden",
    "prevalence": 0.1,
}
WEIGHTS = {"sample_weight": "w", "counts": "k"}
REQUESTS = {
    "areas": {"scores": ["skewed", "tied", "infinite"], "lower": "infinite"},
    "one area": {"scores": "smooth"},
    "weights": {"scores": ["large", "tied", "sorted"], "reference": "tied", **WEIGHTS},
    "groups": {"scores": ["tied", "skewed"], "by": ["g", "h"], "sample_weight": "w"},
    "clusters": {"scores": ["skewed", "tied", "large"], "cluster": "user", "interval": "wald"},
    "named clusters": {"scores": ["tied", "smooth"], "cluster": "name", "by": "g", **WEIGHTS},
    "nested clusters": {"scores": "smooth", "cluster": "user", "by": "user"},
    "curve": {"scores": ["smooth", "tied", "skewed"], "lower": "skewed", **CURVE},
    "weighted curve": {
        "scores": ["tied", "smooth"],
        **CURVE,
        **WEIGHTS,
        "best": "closest",
        "cost": 3,
    },
    "curve in groups": {"scores": ["smooth", "tied"], "by": "g", **CURVE},
    "curve in clusters": {
        "scores": ["smooth", "tied"],
        "cluster": "user",
        "by": "h",
        **CURVE,
        **WEIGHTS,
    },
    "one threshold": {"scores": ["narrow", "large"], "threshold": {"narrow": 0.7}},
    "within": {"scores": ["skewed", "tied", "infinite"], "within": "user", "average": "rows"},
    "within names": {"scores": ["tied", "smooth"], "within": "name", "by": "h", **WEIGHTS},
}


@pytest.mark.parametrize("name", REQUESTS)
def test_an_engine_gives_the_in_memory_result(on_engine, columns, name, monkeypatch):
    monkeypatch.setattr(binary, "_GROUPS_WITH_CURVES", 1000)
    expected = cd.evaluate(columns, outcome="y", **REQUESTS[name])
    assert_same(on_engine(pa.table(columns), outcome="y", **REQUESTS[name]), expected)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 40))))
def test_a_few_rows_in_tiny_ranges_give_the_in_memory_result(spilling, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(4, 60)
    table = {name: rng.integers(rng.choice([1, 3, 8, 99]), size=rows) for name in "abgu"}
    table |= {"y": np.append([0, 1], rng.random(rows - 2) < rng.random())}
    table |= {"w": rng.integers(1, 9, rows) / 4, "k": rng.integers(1, 3, rows)}
    table["b"] = table["b"] + rng.choice([0, 99]) * table["y"]
    some = {"by": "g", "lower": "a", **WEIGHTS, "cluster": "u"} | CURVE
    options = {name: value for name, value in some.items() if rng.random() < 0.5}
    if not options.keys() & {"threshold", "best"}:
        options.pop("prevalence", None)
    options |= {"outcome": "y", "scores": ["a", "b"]}
    expected = cd.evaluate(table, **options)
    monkeypatch.setattr(budget.Budget, "holds", lambda _, size: False)
    monkeypatch.setattr(local, "_MOST_PIECE_ROWS", 7)
    monkeypatch.setattr(local, "_SAMPLE", 30)
    found = cd.evaluate(pl.LazyFrame(table), **options)
    assert_same(pickle.loads(pickle.dumps(found)), expected)


@pytest.mark.parametrize("levels", [3, 50, 10**9])
@pytest.mark.parametrize("shift", [0, 100])
def test_packed_rows_have_their_tallys_summary(rng, levels, shift):
    is_case = rng.random(3000) < 0.3
    keys = rng.integers(-levels, levels, 3000) + shift * levels * is_case
    assert summarise_packed(is_case, np.resize([-3.0, 3.0], 3000), 100) is None
    for each in keys, keys / (200 * levels):
        summary, coarse = summarise_packed(is_case, each, 100)
        exact = checked_tally(is_case, each, None, None).summary()
        assert summary[2:] == exact[2:]
        assert [*summary.cases, *summary.controls] == approx(
            [*exact.cases, *exact.controls], 1e-12, 1e-9
        )
        cells = coarse.keys.searchsorted(each, "right") - 1
        assert coarse.weight[:, 1].tolist() == np.bincount(cells, is_case).tolist()


def test_names_that_differ_anywhere_have_different_fingerprints():
    names = [
        "",
        "\0",
        "\0\0",
        "a",
        "a\0",
        "\0a",
        *(f"{'x' * 20}{n}{'y' * 9}" for n in range(10**4)),
    ]
    prints = fingerprints(pa.array(names * 2, pa.large_string()))
    assert len(set(prints["head"])) == len(set(prints["tail"])) == len(names)
    later = fingerprints(pa.array(names, pa.large_string())[3:])
    assert later.tolist() == prints[len(names) + 3 :].tolist()


@pytest.mark.parametrize("kind", ["halves", "times", "some missing"])
def test_any_kind_of_label_names_a_user(on_engine, columns, kind):
    user = {
        "halves": columns["user"] / 2,
        "times": columns["user"].astype("M8[ms]"),
        "some missing": pa.array(columns["name"], mask=columns["k"] == 0),
    }
    table = pa.table(columns | {"user": user[kind]})
    options = {"outcome": "y", "scores": "smooth", "within": "user", "nan_policy": "omit"}
    expected = cd.evaluate(table, **options)
    assert_same(on_engine(table, **options), expected)


def test_many_plain_rows_are_dealt_out_in_memory(tmp_path, columns, monkeypatch):
    monkeypatch.setattr(routes, "_MANY_ROWS", 100)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    report = cd.evaluate(tmp_path / "a.parquet", outcome="y", scores="smooth")
    assert_same(report, cd.evaluate(columns, outcome="y", scores="smooth"))
    assert not hasattr(report._estimates[0], "influence")


def test_grades_and_periods_agree_across_batches(on_engine, columns):
    days = np.datetime64("2025-11-20") + np.arange(4000)[::-1] // 30
    table = pa.table({"y": columns["y"], "s": np.array([*"DCBA"])[columns["k"]], "day": days})
    options = {"outcome": "y", "scores": "s", "by": "day", "period": "quarter"}
    options |= {"grades": {"s": [*"DCBA"]}, "threshold": "B"}
    expected = cd.evaluate(table, **options)
    assert_same(on_engine(table, **options), expected)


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
    assert "<img" in report.to_html()
    sketch = report._estimates[0]._evidence.outline.tally
    cells = sketch.keys.searchsorted(columns["skewed"], "right") - 1
    assert sketch.weight[:, 1].tolist() == np.bincount(cells, columns["y"]).tolist()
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
    [({"event": "y"}, "A survival outcome"), ({"best": "youden", "n_resamples": 9}, "`n_res")],
)
def test_what_needs_all_rows_is_refused_when_they_do_not_fit(spilling, columns, options, message):
    with pytest.raises(cd.InputError, match=f"{message}.*`memory`"):
        cd.evaluate(pl.LazyFrame(columns), outcome="y", scores="tied", **options)


def test_spilled_rows_have_no_name_on_disk(spilling, columns, monkeypatch):
    listings, write = [], shelves.Shelf._write

    def listing(*arguments):
        offset = write(*arguments)
        listings.append(os.listdir(tempfile.gettempdir()))
        return offset

    monkeypatch.setattr(shelves.Shelf, "_write", listing)
    cd.evaluate(pl.LazyFrame(columns), outcome="y", scores=["smooth", "tied"])
    assert listings
    assert not any(listings)


def test_a_full_disk_gives_one_message(spilling, columns, monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Full())
    with pytest.raises(cd.InputError, match=r"No space left.*TMPDIR"):
        cd.evaluate(pl.LazyFrame(columns), outcome="y", scores="smooth")


@pytest.mark.parametrize(
    ("membership", "file"),
    [("0::/jobs/one", "jobs/memory.max"), ("4:memory:/absent", "memory/memory.limit_in_bytes")],
)
def test_a_containers_limit_is_the_machines_memory(tmp_path, monkeypatch, membership, file):
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text("600000000\n")
    (tmp_path / "cgroup").write_text(membership + "\n")
    monkeypatch.setattr(budget, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(budget, "_CONTROL_GROUPS", tmp_path)
    assert budget.machine_memory() == 600 * 10**6
    assert not budget.Budget(None).holds(300 * 10**6)


def test_ctrl_c_leaves_no_temporary_file(spilling, columns, monkeypatch, interruptible):
    assign, calls = local.Cuts.deal, iter(range(10**6))

    def interrupted(*arguments):
        if next(calls) == 2:
            signal.raise_signal(signal.SIGINT)
        return assign(*arguments)

    monkeypatch.setattr(local.Cuts, "deal", interrupted)
    with pytest.raises(KeyboardInterrupt):
        cd.evaluate(pl.LazyFrame(columns), outcome="y", scores="skewed")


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
def test_spark_keeps_no_checkpoint_and_takes_large_types(spark, columns):
    options = {"outcome": "y", "scores": ["smooth", "tied"], "by": "h"}
    frame, setting = (
        spark.createDataFrame(pa.table(columns)),
        "spark.sql.execution.arrow.useLargeVarTypes",
    )
    spark.conf.set(setting, "true")
    try:
        assert_same(cd.evaluate(frame, **options), cd.evaluate(columns, **options))
    finally:
        spark.conf.unset(setting)
    assert spark.sparkContext._jsc.getPersistentRDDs().isEmpty()


@pytest.mark.heavy
def test_too_large_a_result_for_sparks_driver_gives_one_message(spark):
    frame = spark.range(10**6).selectExpr("rand(1) t", "id % 2 e", "rand(2) s")
    with pytest.raises(cd.InputError, match="maxResultSize"):
        cd.evaluate(frame, outcome="t", event="e", scores="s")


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
