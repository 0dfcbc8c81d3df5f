import csv
import io
import json
import pickle

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

import concordant as cd


@pytest.fixture
def frame(rng):
    y = rng.random(400) < 0.4
    columns = {name: np.round(rng.normal(size=400) + y, 1) for name in "abcde"}
    columns |= {"y": y, "site": rng.choice(["north", "south"], 400), "arm": rng.integers(0, 2, 400)}
    return pd.DataFrame(
        columns
        | {"time": rng.integers(1, 20, 400), "w": rng.random(400), "id": np.arange(400) // 3}
    )


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        pl.from_pandas,
        pa.table,
        dict,
        lambda f: pl.from_pandas(f).lazy(),
        duckdb.from_df,
    ],
)
def test_any_table_gives_what_the_functions_give(frame, convert):
    report = cd.evaluate(
        convert(frame),
        outcome="y",
        scores=["a", "b"],
        lower="b",
        sample_weight="w",
        cluster="id",
        level=0.9,
        null=0.6,
    )
    a, b = (
        cd.roc(frame.y, score, sample_weight=frame.w, cluster=frame.id)
        for score in (frame.a, -frame.b)
    )
    row, compared = report.results[1], cd.compare(a, b, paired=True)
    assert [row[key] for key in ("estimate", "se", "low", "high", "pvalue")] == approx(
        [b.auc, b.se, *b.ci(0.9), b.test(0.6).pvalue]
    )
    assert report.comparisons == [
        approx({"a": "a", "b": "b", **compared.to_dict(0.9), "adjusted_pvalue": compared.pvalue})
    ]


def test_many_scores_are_compared_with_a_reference(frame):
    def pairs(scores, **options):
        report = cd.evaluate(frame, outcome="y", scores=list(scores), **options)
        return [row["a"] + row["b"] for row in report.comparisons]

    assert pairs("abc") == ["ab", "ac", "bc"]
    assert pairs("abcde") == ["ba", "ca", "da", "ea"]
    assert pairs("abc", reference="b") == ["ab", "cb"]


def test_groups_get_rows_reasons_and_a_test(frame):
    frame.loc[:9, ["site", "y"]] = "west", True
    frame.loc[10:12, "site"] = None
    frame.loc[[0, 20], "b"] = np.nan
    report = cd.evaluate(frame, outcome="y", scores=["a", "b"], by="site", nan_policy="omit")
    rows = {row["group"]: row for row in report.results if row["score"] == "a"}
    assert list(rows) == ["north", "south", "west", None]
    assert (rows["west"]["estimate"], rows["west"]["cases"], rows["west"]["dropped"]) == (
        None,
        9,
        1,
    )
    assert "column 'y' has only one class" in rows["west"]["reason"]
    assert sum(row["n"] + row["dropped"] for row in rows.values()) == 400
    curves = [
        cd.roc(part.y, part.a) for site, part in frame.dropna().groupby("site") if site != "west"
    ]
    assert rows["south"]["se"] == curves[1].se
    assert report.group_tests[0]["pvalue"] == approx(cd.compare_many(curves, paired=False).pvalue)
    assert repr(pickle.loads(pickle.dumps(report))) == repr(report)


def test_groups_that_share_clusters_are_not_tested(frame):
    report = cd.evaluate(frame, outcome="y", scores="a", by="site", cluster="id")
    assert report.group_tests[0]["pvalue"] is None
    assert "span" in report.group_tests[0]["reason"]


def test_survival_by_two_columns_and_over_time(frame):
    options = {"weighting": "uno", "tau": 15}
    report = cd.evaluate(
        frame,
        outcome="time",
        event="y",
        scores=["a", "b"],
        lower=["b"],
        by=["site", "arm"],
        times=[10, 0.5],
        **options,
    )
    part = frame[(frame.site == "south") & (frame.arm == 1)]
    rows = [
        row
        for row in report.results
        if row["group"] == {"site": "south", "arm": 1} and row["score"] == "b"
    ]
    assert rows[0]["se"] == cd.concordance(part.time, part.y, risk=-part.b, **options).se
    assert rows[1]["se"] == cd.dynamic_auc(part.time, part.y, risk=-part.b, times=[10]).se[0]
    assert (rows[2]["time"], rows[2]["estimate"]) == (0.5, None)
    assert report.to_pandas().shape == report.to_polars().shape == (24, 14)


def test_cut_offs_and_partial_areas_reach_the_report(frame):
    options = {"best": "youden", "sensitivity": 0.9, "threshold": 9, "n_resamples": 50, "rng": 1}
    report = cd.evaluate(frame, outcome="y", scores="a", partial_specificity=(0.8, 1), **options)
    row, result = json.loads(report.to_json())["results"][0], cd.roc(frame.y, frame.a)
    assert [cut["threshold"] for cut in row["cutoffs"]] == [
        9,
        result.at(sensitivity=0.9).threshold,
        result.best_threshold().threshold,
    ]
    assert (
        row["cutoffs"][2]["out_of_bag_sensitivity"]
        == result.bootstrap_threshold(n_resamples=50, rng=1).sensitivity
    )
    assert row["partial_auc"][0]["area"] == result.partial_auc(specificity=(0.8, 1))
    assert report.to_pandas()["cutoffs.youden.tp"][0] == result.best_threshold().tp


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scores": "A_"}, "Did you mean 'a'"),
        ({"scores": "site"}, "column 'site' must be numeric"),
        ({"scores": ["a", "a"]}, "twice"),
        ({"scores": np.ones(3)}, "must name a column"),
        ({"outcome": "site"}, "column 'site' holds 'north', 'south'.*`pos_label`"),
        ({"lower": "b"}, "`lower` names 'b'"),
        ({"tau": 3}, "`tau` needs `event`"),
        ({"weighting": "uno"}, "`weighting` needs `event`"),
        ({"event": "y", "best": "youden"}, "`best` cannot go with `event`"),
        ({"event": "y", "times": [3], "strata": "site"}, "`times` cannot go with `strata`"),
        ({"cost": 2}, "`cost` needs `best`"),
        ({"sheet": 1}, "`sheet` does not apply"),
        ({"level": 95}, "`level`"),
    ],
)
def test_no_option_is_ignored(frame, options, message):
    with pytest.raises(cd.InputError, match=message):
        cd.evaluate(frame, **{"outcome": "y", "scores": "a"} | options)


def test_names_stay_text_everywhere(frame):
    name, group = "=1+1 <script>[bold]$\\frac$\x1b[31m", "@SUM(A1)</td>"
    table = frame.rename(columns={"a": name}).replace("north", group)
    report = cd.evaluate(table, outcome="y", scores=[name, "b"], by="site")
    cells = next(csv.DictReader(io.StringIO(report.to_csv())))
    assert (cells["score"], cells["group"]) == ("'" + name, "'" + group)
    assert "[bold]" in repr(report)
    assert "\x1b" not in repr(report)
    for page in report.to_html(), report._repr_html_():
        assert "<script>" not in page
        assert "&lt;script&gt;" in page


def test_a_reference_with_nothing_to_compare_is_refused():
    with pytest.raises(cd.InputError, match="at least two"):
        cd.evaluate({"y": [0, 1], "s": [1, 2]}, outcome="y", scores="s", reference="s")
