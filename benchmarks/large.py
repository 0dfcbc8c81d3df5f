"""Whole processes on large files, the memory cap, and Spark. All rows are simulated.

Usage: python benchmarks/large.py [files] [within] [beyond_memory] [capped] [spark] [billion]
All but `billion` run by default. That one needs 30 GB of temporary disk space.
"""

import compileall
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from harness import binary_data, header, row, run_process, seconds, size

import concordant as cd

M = 10**6
POLARS = """
import sys, polars, scors
table = (polars.read_csv if sys.argv[1].endswith("csv") else polars.read_parquet)(sys.argv[1])
print(scors.roc_auc(table["y"].cast(bool).to_numpy(), table["score"].to_numpy()))
"""
POLARS_WITHIN = """
import sys, polars as pl
y, m, n = pl.col("y").cast(pl.Int64), pl.col("m"), pl.col("n")
groups = pl.scan_parquet(sys.argv[1]).group_by("user").agg(
    ranks=(pl.col("score").rank() * y).sum(), m=y.sum(), n=pl.len() - y.sum())
both = groups.filter(m > 0, n > 0)
print(both.select(((pl.col("ranks") - m * (m + 1) / 2) / (m * n)).mean()).collect().item())
"""
WINDOW = """
import sys, duckdb
db = duckdb.connect(config={"memory_limit": "1GB", "temp_directory": sys.argv[1] + ".spill"})
db.execute("SET enable_progress_bar = false")
print(db.execute('''
    WITH levels AS (
        SELECT score, sum(y) m, count(*) - sum(y) n FROM read_parquet(?) GROUP BY score),
    ranked AS (SELECT m, n, sum(n) OVER (ORDER BY score ROWS UNBOUNDED PRECEDING) upto FROM levels)
    SELECT sum(m * (upto - n / 2)) / sum(m) / sum(n) FROM ranked''', sys.argv[1:]).fetchone()[0])
"""


def write_rows(path, millions, more=lambda rng: {}):
    def million(seed):
        y, score = binary_data(M, 0.3, seed=seed)
        others = more(np.random.default_rng([seed, 1]))
        return pa.table({"y": y.astype(np.int8), "score": score, **others})

    with pq.ParquetWriter(path, million(0).schema) as writer:
        for seed in range(millions):
            writer.write(million(seed))
    return path


def users(rng):
    return {"user": rng.integers(500_000, size=M)}


def command(path, *options, repeats=1):
    arguments = ["auc", path, "--outcome", "y", "--score", "score", "--format", "json", *options]
    taken, peak, output = min(
        run_process(sys.executable, "-m", "concordant", *arguments) for _ in range(repeats)
    )
    return taken, peak, json.loads(output)["results"][0]["estimate"]


def versus(work, peer, script, path, target, *options, repeats=1):
    theirs, _, answer = min(run_process(sys.executable, "-c", script, path) for _ in range(repeats))
    ours, peak, estimate = command(path, *options, repeats=repeats + 1)
    np.testing.assert_allclose(estimate, float(answer), rtol=1e-9)
    judged(work, peer, theirs, ours, target, size(peak))


def judged(work, peer, theirs, ours, target, memory):
    ratio = f"{theirs / ours:.1f}x" + ("" if theirs / ours >= target else " (short)")
    row(work, peer, seconds(theirs), seconds(ours), ratio, f"{target}x", memory)


def files(folder):
    pl.read_parquet(write_rows(folder / "rows.parquet", 30)).write_csv(folder / "rows.csv")
    for kind, target in ("Parquet", 4), ("CSV", 3):
        work, path = f"`concordant auc`, 3e7 rows of {kind}", folder / f"rows.{kind.lower()}"
        versus(work, "Polars and scors", POLARS, path, target, repeats=3)


def within(folder):
    path = write_rows(folder / "rows.parquet", 10, users)
    work = "`concordant auc --within`, 1e7 rows in 5e5 groups"
    versus(work, "A Polars script", POLARS_WITHIN, path, 1.3, "--within", "user", repeats=3)


def beyond_memory(folder):
    path, work = write_rows(folder / "rows.parquet", 100), "1e8 rows of Parquet, `--memory 1GB`"
    versus(work, "DuckDB window query", WINDOW, path, 8, "--memory", "1GB")


def capped(folder):
    """Each kind of work under the lowest cap, on more rows than it can hold."""
    labels = pa.array([f"{number:0200}" for number in range(20)])
    scores = [f"s{number}" for number in range(99)]
    logs = write_rows(folder / "logs.parquet", 10, lambda rng: users(rng) | {"b": rng.random(M)})
    named = write_rows(
        folder / "named.parquet", 3, lambda rng: {"g": labels.take(rng.integers(20, size=M))}
    )
    pl.read_parquet(named).write_csv(folder / "named.csv")
    wide = write_rows(folder / "wide.parquet", 1, lambda rng: {s: rng.random(M) for s in scores})
    text = write_rows(
        folder / "text.parquet", 5, lambda rng: {"user": users(rng)["user"].astype("U36")}
    )
    curve = "--average-precision --ks --best youden --sensitivity 0.9 --partial-specificity 0.8 1"
    for work, path, options in [
        ("3e6 rows by a label of 200 characters", named, "--by g"),
        ("The same, CSV", folder / "named.csv", "--by g"),
        ("1e6 rows of 100 scores", wide, " ".join(f"--score {name}" for name in scores)),
        ("5e6 rows, `--within` users named by text", text, "--within user"),
        ("1e7 rows of two scores", logs, "--score b"),
        ("The same, `--within`", logs, "--score b --within user"),
        ("The same, `--cluster`", logs, "--score b --cluster user"),
        ("The same, every measure of the curve", logs, f"--score b {curve}"),
        ("The same, every measure and `--cluster`", logs, f"--score b --cluster user {curve}"),
    ]:
        taken, peak, _ = command(path, "--memory", "500MB", *options.split(), repeats=2)
        over = " (over)" * (peak > 500 * M)
        row(f"{work}, `--memory 500MB`", "", "", seconds(taken), "", "", size(peak) + over)


def billion(folder):
    taken, peak, _ = command(write_rows(folder / "rows.parquet", 1000), "--memory", "1GB")
    row(
        "1e9 rows of Parquet, `--memory 1GB`",
        "",
        "",
        seconds(taken),
        "",
        "",
        size(peak),
    )


def spark(folder):
    from pyspark.ml.evaluation import BinaryClassificationEvaluator
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.memory": "4g",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
    }
    session = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    frame = session.read.parquet(str(write_rows(folder / "rows.parquet", 10)))
    evaluator = BinaryClassificationEvaluator(rawPredictionCol="score", labelCol="y")
    timings = []
    for call in (
        lambda rows: cd.evaluate(rows, outcome="y", scores="score").results[0]["estimate"],
        evaluator.evaluate,
    ):
        call(frame.sample(0.001))
        began = time.perf_counter()
        timings.append((call(frame), time.perf_counter() - began))
    (exact, ours), (binned, theirs) = timings
    np.testing.assert_allclose(exact, binned, rtol=1e-4)
    judged("`evaluate` on Spark, 1e7 rows", "Spark's evaluator", theirs, ours, 5, "")
    session.stop()


if __name__ == "__main__":
    compileall.compile_dir(Path(cd.__file__).parent, quiet=1)  # as pip does, and did for the peers
    header("Work", "Peer", "Its time", "Ours", "Ratio", "Target", "Our peak memory")
    for name in sys.argv[1:] or ["files", "within", "beyond_memory", "capped", "spark"]:
        with tempfile.TemporaryDirectory() as scratch:
            globals()[name](Path(scratch))
