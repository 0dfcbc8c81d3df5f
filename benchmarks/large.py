"""Whole processes on large files, and Spark.

Usage: python benchmarks/large.py [files] [beyond_memory] [spark] [billion]
All but `billion` run by default. That one needs 30 GB of temporary disk space.
"""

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


def write_rows(path, millions):
    with pq.ParquetWriter(path, pa.schema({"y": pa.int8(), "score": pa.float64()})) as writer:
        for seed in range(millions):
            y, score = binary_data(M, 0.3, seed=seed)
            writer.write(pa.table({"y": y.astype(np.int8), "score": score}))
    return path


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
    pl.read_parquet(write_rows(folder / "rows.parquet", 10)).write_csv(folder / "rows.csv")
    for kind in "Parquet", "CSV":
        path = folder / f"rows.{kind.lower()}"
        versus(
            f"`concordant auc`, 1e7 rows of {kind}", "Polars and scors", POLARS, path, 1, repeats=5
        )


def beyond_memory(folder):
    path = write_rows(folder / "rows.parquet", 100)
    versus(
        "1e8 rows of Parquet, `--memory 1GB`",
        "DuckDB window query",
        WINDOW,
        path,
        5,
        "--memory",
        "1GB",
    )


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
    header("Work", "Peer", "Its time", "Ours", "Ratio", "Target", "Our peak memory")
    for name in sys.argv[1:] or ["files", "beyond_memory", "spark"]:
        with tempfile.TemporaryDirectory() as scratch:
            globals()[name](Path(scratch))
