import csv
import io
import json
import pickle
import re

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
        ({"average": "rows"}, "`average` needs `within`"),
        ({"within": "id", "cluster": "id"}, "`cluster` cannot go with `within`"),
        ({"within": "id", "ks": True}, "`ks` cannot go with `within`"),
        ({"within": "w"}, "No group of column 'w' holds both classes"),
        ({"ordered": True, "event": "y"}, "`ordered` cannot go with `event`"),
        ({"ordered": True, "pos_label": False}, "`pos_label` cannot go with `ordered`"),
        ({"censored": 0}, "`censored` needs `event`"),
        ({"period": "month"}, "`period` needs `by`"),
        ({"period": "month", "by": "site"}, "must hold dates.*column 'site' has '...th'"),
        ({"grades": {"site": ["north"]}}, "`grades` names 'site'"),
        ({"scores": "site", "grades": {"site": ["north"]}}, "'south' at .* not among its `grades`"),
        ({"scores": "site", "grades": {"site": {"north", "south"}}}, "`grades` must list"),
        ({"threshold": {"b": 1}}, "`threshold` names 'b'"),
        ({"threshold": [1, 2]}, "`threshold` must be one value"),
        ({"sensitivity": [0.9, 0.9]}, "one rate twice"),
        ({"outcome": "time", "event": "y", "times": [3, 3.0]}, "one time twice"),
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


@pytest.mark.parametrize("average", ["equal", "rows", "positives", "pairs"])
@pytest.mark.parametrize("weight", [None, "w"])
def test_the_mean_within_groups_is_that_of_grouped_auc(frame, average, weight):
    options = {"within": "id", "average": average, "sample_weight": weight}
    report = cd.evaluate(frame, outcome="y", scores=["a", "b"], **options)
    a, b = (
        cd.grouped_auc(frame.y, score, frame.id, average=average, sample_weight=frame.get(weight))
        for score in (frame.a, frame.b)
    )
    expected = {key: value for key, value in b.to_dict().items() if key != "se_method"}
    assert {key: report.results[1][key] for key in expected} == approx(expected, rel=1e-9)
    compared = cd.compare(a, b, paired=True).to_dict()
    assert {key: report.comparisons[0][key] for key in compared} == approx(compared, rel=1e-8)


def test_counts_within_groups_give_the_expanded_tables_result(frame):
    options = {"outcome": "y", "scores": "a", "within": "id", "average": "pairs"}
    counted = cd.evaluate(frame, counts="time", **options)
    expanded = cd.evaluate(frame.loc[frame.index.repeat(frame.time)], **options)
    assert counted.results[0] == approx(expanded.results[0])


@pytest.mark.parametrize("options", [{}, {"within": "id"}, {"ordered": True}, {"ks": True}])
def test_the_overall_row_is_the_result_without_groups(frame, options):
    options = options | {"outcome": "y", "scores": ["a", "b"]}
    report = cd.evaluate(frame, by="site", **options)
    assert report.overall == [approx(row) for row in cd.evaluate(frame, **options).results]
    assert len(report.results) == 4
    assert json.loads(report.to_json())["overall"] == report.overall
    assert "(all)" in repr(report)


def test_an_ordered_outcome_takes_grades_in_their_stated_order(frame):
    frame["loss"] = np.array(["none", "some", "all"])[frame.time % 3]
    frame["rating"] = np.array(["AA", "A", "BB"])[(frame.time + frame.arm) % 3]
    grades = {"loss": ["none", "some", "all"], "rating": ["BB", "B", "A", "AA"]}
    options = {"scores": "rating", "lower": "rating", "grades": grades}
    (row,) = cd.evaluate(frame, outcome="loss", ordered=True, **options).results
    expected = cd.concordance(frame.time % 3, predicted=(frame.time + frame.arm) % 3)
    assert (row["estimate"], row["se"]) == (expected.estimate, approx(expected.se))


@pytest.mark.parametrize(
    "labels",
    [
        ["Nov-25", "Dec-25", "Jan-26", "Apr-26"],
        ["December 2025", "February 2026", "April 2026"],
        ["Q4 2025", "Q1 2026", "Q2 2026"],
        ["2025Q4", "2026Q1"],
        ["11/2025", "02/2026"],
        ["2026-9", "2026-10"],
        ["Jan", "Feb", "Mar", "Apr"],
    ],
)
def test_typed_periods_come_in_time_order(frame, labels):
    frame["when"] = np.array(labels[::-1])[frame.id % len(labels)]
    report = cd.evaluate(frame, outcome="y", scores="a", by=["site", "when"])
    assert [row["group"]["when"] for row in report.results] == labels * 2
    assert report._about["period"] == "when"


@pytest.mark.parametrize(
    ("period", "labels"),
    [
        ("month", ["2025-12", "2026-01", "2026-04"]),
        ("quarter", ["2025-Q4", "2026-Q1", "2026-Q2"]),
        ("year", ["2025", "2026"]),
    ],
)
def test_dates_are_cut_in_their_own_zone(frame, period, labels):
    days = pd.to_datetime(["2026-04-01", "2025-12-31", "2026-01-01", None])[frame.id % 4]
    for dates in (
        days,
        days.tz_localize("Asia/Tokyo"),
        days.strftime("%Y-%m-%d"),
        days.to_period("D"),
    ):
        options = {"by": "day", "period": period, "nan_policy": "omit"}
        report = cd.evaluate(frame.assign(day=dates), outcome="y", scores="a", **options)
        assert [row["group"] for row in report.results] == [*labels, None]
        assert report.results[0]["n"] == np.count_nonzero(frame.id % 4 == 1)


def test_groups_keep_their_own_order_and_spelling(frame):
    def groups(column):
        report = cd.evaluate(frame.assign(g=column), outcome="y", scores="a", by="g")
        return [row["group"] for row in json.loads(report.to_json())["results"]]

    assert groups(pd.cut(frame.time, [0, 5, 10, 20])) == ["(0, 5]", "(5, 10]", "(10, 20]"]
    assert groups(pd.to_timedelta(frame.arm * 8 + 2, "D")) == ["2 days", "10 days"]
    assert groups(pd.Categorical(frame.site, ["south", "north"], True)) == ["south", "north"]


def test_events_are_named_by_label_and_counted_up_to_tau(frame):
    frame["status"] = np.where(frame.y, np.where(frame.arm, "relapse", "death"), "alive")
    options = {"outcome": "time", "event": "status", "scores": "a", "tau": 9}
    report = cd.evaluate(frame, cause="relapse", censored="alive", by="arm", **options)
    codes = frame.y * (2 - frame.arm)
    assert report.overall[0]["estimate"] == cd.c_index(
        frame.time, codes, risk=frame.a, cause=1, tau=9
    )
    assert report.overall[0]["events"] == np.count_nonzero((codes == 1) & (frame.time <= 9))
    assert report.results[0]["reason"] == "No event has `cause` 'relapse'."


def test_a_prevalence_moves_the_cut_off_only_with_a_cost(frame):
    result, options = cd.roc(frame.y, frame.a), {"best": "youden", "prevalence": 0.05}
    plain, weighted = (
        cd.evaluate(frame, outcome="y", scores="a", cost=cost, **options).results[0]["cutoffs"][0]
        for cost in (None, 1)
    )
    point = result.best_threshold()
    assert (plain["rule"], plain["threshold"]) == ("youden", point.threshold)
    assert plain["ppv_at_prevalence"] == point.predictive_values(0.05)[0]
    assert plain["npv_at_prevalence_low"] == point.ci("npv", prevalence=0.05)[0]
    assert weighted["rule"] == "youden weighted by cost 1 at prevalence 0.05"
    assert weighted["threshold"] == result.best_threshold(prevalence=0.05).threshold


@pytest.mark.parametrize("method", ["score", "wald"])
def test_whatever_was_asked_for_is_compared(frame, method):
    options = {"threshold": {"a": 0.5, "b": 0.2}, "specificity": [0.8, 0.9], "interval": method}
    options |= {"average_precision": True, "partial_sensitivity": (0.7, 1)}
    report = cd.evaluate(frame, outcome="y", scores=["a", "b"], **options)
    a, b = (
        {
            "average precision": curve.estimate_average_precision(),
            "partial AUC, sensitivity 0.7 to 1": curve.estimate_partial_auc(sensitivity=(0.7, 1)),
            "sensitivity at threshold": curve.estimate_sensitivity(threshold=cut),
            "sensitivity at specificity 0.8": curve.estimate_sensitivity(specificity=0.8),
            "sensitivity at specificity 0.9": curve.estimate_sensitivity(specificity=0.9),
            "specificity at threshold": curve.estimate_specificity(threshold=cut),
        }
        for curve, cut in ((cd.roc(frame.y, frame.a), 0.5), (cd.roc(frame.y, frame.b), 0.2))
    )
    found = {row["measure"]: row["pvalue"] for row in report.comparisons[0]["measures"]}
    assert found == {
        name: cd.compare(a[name], b[name], paired=True, method=method).pvalue for name in a
    }
    area = cd.roc(frame.y, frame.a).estimate_partial_auc(sensitivity=(0.7, 1), standardize=True)
    row = report.results[0]
    assert row["partial_auc"][0]["standardized_low"] == approx(area.ci(method=method)[0])
    assert row["average_precision_high"] == a["average precision"].ci(method=method)[1]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({}, {"DeLong et al", "score intervals"}),
        ({"scores": ["a", "b"]}, {"DeLong et al", "score intervals", "paired score"}),
        ({"scores": [*"abc"], "interval": "wald"}, {"DeLong et al", "Wald", "Holm"}),
        (
            {"cluster": "id", "best": "youden"},
            {"Obuchowski", "score intervals", "Youden", "Donner"},
        ),
        ({"interval": "wald", "by": "site"}, {"DeLong et al", "Wald", "Cochran"}),
        ({"within": "id"}, {"score intervals"}),
        ({"ordered": True}, {"jackknife", "score intervals"}),
    ],
)
def test_the_methods_name_what_was_used_and_nothing_else(frame, options, named):
    known = ["DeLong et al", "DeLong's test", "Obuchowski", "jackknife", "score intervals", "Wald"]
    known += ["paired score", "Holm", "Youden", "Donner", "McClish", "Cochran", "bootstrap"]
    methods = cd.evaluate(frame, **{"outcome": "y", "scores": "a"} | options)._about["methods"]
    assert {name for name in known if name in methods} == named


def test_printed_tables_say_what_is_adjusted_and_leave_no_time_blank(frame):
    printed = repr(
        cd.evaluate(frame, outcome="time", event="y", scores=[*"abc"], times=[9], by="arm")
    )
    assert printed.count("Only Holm p allows") == 2
    assert not re.search(r"\s-\s+-?\d", printed)


def test_a_reference_with_nothing_to_compare_is_refused():
    with pytest.raises(cd.InputError, match="at least two"):
        cd.evaluate({"y": [0, 1], "s": [1, 2]}, outcome="y", scores="s", reference="s")
