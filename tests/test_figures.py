import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from pytest import approx

import concordant as cd
from concordant.report.estimates import draw_readers
from concordant.report.values import Value


@pytest.fixture(autouse=True)
def _settings_are_left_alone():
    before = dict(matplotlib.rcParams)
    yield
    pyplot.close("all")
    assert dict(matplotlib.rcParams) == before


def area(patch):
    x, y = patch.get_xy().T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def study(rng, rows, digits=9, **options):
    y = np.arange(rows) % 2 == 0
    return cd.roc(y, np.round(rng.normal(size=rows) + y, digits), **options)


@pytest.mark.parametrize(
    ("rows", "digits", "slack"),
    [(6, 0, 0), (100, 1, 0), (100, 9, 0), (300_000, 0, 0), (300_000, 3, 1e-3)],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_the_lattices_areas_are_the_pair_counts(rows, digits, slack, weighted, rng):
    result = study(rng, rows, digits, sample_weight=rng.random(rows) if weighted else None)
    ax, counts = result.plot_lattice(), np.array(result.pairs._scaled[:3])
    drawn = {patch.get_gid(): area(patch) for patch in ax.patches}
    assert [drawn[kind] for kind in ("won", "lost", "tied")] == approx(
        counts / counts.sum(), abs=slack + 1e-12
    )
    assert sum(len(patch.get_xy()) for patch in ax.patches) < 70_000


def test_a_highlighted_pair_is_its_own_cell():
    result = cd.roc([1, 0, 1, 0, 0], [9, 7, 5, 3, 1], sample_weight=[1, 2, 3, 1, 1])
    ax = result.plot_lattice(highlight=(2, 1))
    cell = next(patch for patch in ax.patches if patch.get_gid() == "pair")
    assert cell.get_bbox().extents.tolist() == [0, 0.25, 0.5, 1]
    assert {text.get_text(): text.xy for text in ax.texts} == {
        "case: 5": (0.5, 0.625),
        "control: 7": (0.25, 0.25),
    }
    with pytest.raises(cd.InputError, match="a case and then a control"):
        result.plot_lattice(highlight=(1, 2))


def test_thinning_moves_a_curve_by_less_than_a_dot(rng):
    result = study(rng, 400_000)
    x, y = result.plot().lines[0].get_data()
    assert x.size < 20_000
    assert np.abs(np.interp(result.fpr + result.tpr, x + y, y) - result.tpr).max() < 1 / 2000


def test_curves_share_axes_and_differ_in_grey(rng):
    ax = pyplot.subplots()[1]
    first, second, third = (study(rng, 100) for _ in range(3))
    assert (
        cd.plot({"_cost in $ and $\\x": first, "b": second}, ax=ax)
        is third.plot(ax, band=True)
        is ax
    )
    ax.figure.canvas.draw()
    assert len(legend(ax)) == 3
    assert "{:.3f} to {:.3f}".format(*second.ci()) in legend(ax)[1]
    assert len({str(line._unscaled_dash_pattern) for line in ax.lines if line.get_gid()}) == 3
    assert len(ax.collections) == 1


def test_precision_recall_and_cap_plots_enclose_their_measures(rng):
    result = study(rng, 100, 1)
    recall, precision = result.plot_precision_recall().lines[0].get_data()
    assert np.diff(recall) @ precision[1:] == approx(result.average_precision)
    share, found = result.plot_cap().lines[0].get_data()
    assert (np.trapezoid(found, share) - 0.5) / 0.25 == approx(result.gini)


def test_a_forest_plot_draws_each_interval(rng):
    results = {"a": study(rng, 50), "b": cd.concordance(rng.random(50), predicted=rng.random(50))}
    ax = cd.plot_forest(results)
    assert np.array(ax.collections[0].get_segments())[:, :, 0] == approx(
        np.array([r.ci() for r in results.values()])
    )
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b"]


def test_the_dynamic_auc_is_drawn_in_time_order(rng):
    result = cd.dynamic_auc(rng.random(80), True, risk=rng.random(80), times=[0.6, 0.2, 0.4])
    assert result.plot().lines[0].get_xydata() == approx(
        np.column_stack([result.times, result.estimate])[[1, 2, 0]]
    )


def test_a_seed_without_a_band_is_refused():
    y, score = [0, 0, 1, 1], [1, 2, 2, 3]
    for result in cd.roc(y, score), cd.concordance(y, predicted=score):
        with pytest.raises(cd.InputError, match="needs `band=True`"):
            cd.plot(result, rng=1)


def line(ax, gid):
    return [each for each in ax.lines if each.get_gid() == gid]


def names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def bars(ax):
    return np.array(ax.collections[0].get_segments())[:, :, 0]


@pytest.mark.parametrize(
    ("ask", "chance"),
    [
        (lambda r: r.estimate_partial_auc(specificity=(0.8, 1)), 0.02),
        (lambda r: r.estimate_average_precision(), 0.5),
        (lambda r: r.estimate_sensitivity(specificity=0.9), 0.1),
    ],
)
def test_any_estimate_is_drawn_on_its_own_axis(ask, chance, rng):
    results = [ask(study(rng, 200)) for _ in range(2)]
    ax = cd.plot(*results)
    assert ax.get_xlabel() == f"{results[0].measure} with 95% interval"
    assert line(ax, "chance")[0].get_xdata()[0] == approx(chance)
    assert bars(ax) == approx(np.array([result.ci() for result in results]))


def test_a_forest_of_unlike_estimates_draws_no_chance(rng):
    result = study(rng, 200)
    ax = cd.plot_forest(result, result.estimate_partial_auc(specificity=(0.8, 1)))
    assert not line(ax, "chance")


def test_a_forest_has_a_row_for_each_time_and_one_overall(rng):
    result = cd.dynamic_auc(rng.random(80), True, risk=rng.random(80), times=[0.2, 0.6])
    ax = cd.plot_forest({"risk": result}, overall=result.estimate_mean())
    assert names(ax) == ["risk at 0.2", "risk at 0.6", "Overall"]
    assert bars(ax) == approx(np.vstack([np.transpose(result.ci()), result.estimate_mean().ci()]))
    with pytest.raises(cd.InputError, match="not a float"):
        cd.plot_forest(result.mean)


@pytest.fixture
def table(rng):
    y = rng.random(600) < 0.4
    columns = {"y": y, "a": rng.normal(y), "b": rng.normal(y), "time": rng.random(600)}
    month = rng.choice(["Nov-25", "Dec-25", "Jan-26", "May-26"], 600)
    return columns | {"month": month, "site": rng.choice(["x", "y"], 600)}


def test_a_reports_forest_shows_sizes_events_and_the_overall_estimate(table):
    report = cd.evaluate(table, outcome="time", event="y", scores="a", by="site")
    ax, rows = report.plot(), report.results + report.overall
    assert names(ax) == ["x", "y", "All groups"]
    assert bars(ax) == approx(np.array([(row["low"], row["high"]) for row in rows]))
    printed = {text.get_text() for text in ax.texts if text.xy[1] == 2}
    assert printed > {"600", str(table["y"].sum())}


def test_cutoffs_are_marked_on_their_curves(table):
    report = cd.evaluate(table, outcome="y", scores=["a", "b"], best="youden", lower="b")
    ax, cutoffs = report.plot(), [row["cutoffs"][0] for row in report.results]
    assert {tuple(mark.get_xydata()[0]) for mark in line(ax, "cut-off")} == {
        (1 - cutoff["specificity"], cutoff["sensitivity"]) for cutoff in cutoffs
    }
    shown = {text.get_text()[0]: float(text.get_text()[2:]) for text in ax.texts}
    assert (table["a"] >= shown["≥"]).sum() == cutoffs[0]["tp"] + cutoffs[0]["fp"]
    assert (table["b"] <= shown["≤"]).sum() == cutoffs[1]["tp"] + cutoffs[1]["fp"]
    result = cd.roc(table["y"], table["a"])
    assert result.plot(cutoffs=result.at(threshold=0.5)).texts[0].get_text() == "≥ 0.5"
    with pytest.raises(cd.InputError, match="must be points"):
        result.plot(cutoffs=0.5)


def test_periods_make_a_trend_with_a_line_for_each_segment(table):
    table["y"][(table["month"] == "Dec-25") & (table["site"] == "x")] = False
    report = cd.evaluate(table, outcome="y", scores="a", by=["site", "month"], null=0.7)
    ax = report.plot()
    assert legend(ax) == ["x", "y", "Null: 0.7"]
    assert line(ax, "null")[0].get_ydata()[0] == 0.7
    for site, drawn in zip("xy", line(ax, "series"), strict=True):
        rows = {r["group"]["month"]: r for r in report.results if r["group"]["site"] == site}
        values = [rows[month]["estimate"] for month in ("Nov-25", "Dec-25", "Jan-26", "May-26")]
        assert drawn.get_ydata() == approx(np.array(values, float), nan_ok=True)
        assert np.diff(drawn.get_xdata()) / 86_400 == approx([30, 31, 120])


def test_readers_are_drawn_beside_their_mean():
    auc = np.array([[0.7, 0.8, 0.9], [0.75, 0.9, 0.9]])
    means = [Value("$old$", 0.8, 0.7, 0.88), Value("new", 0.85, 0.8, 0.9)]
    ax = draw_readers(auc, means, [Value("AI", 0.83)], None)
    ax.figure.canvas.draw()
    assert np.array([each.get_ydata() for each in ax.lines[:3]]) == approx(auc.T)
    assert np.array(ax.collections[0].get_segments())[:, :, 1].tolist() == [[0.7, 0.88], [0.8, 0.9]]
    assert ax.lines[-1].get_ydata()[0] == 0.83
    ax = draw_readers(auc, means, [Value("AI", 0.83), Value("AI", 0.6)], None, level=0.9)
    assert ax.lines[-1].get_ydata().tolist() == [0.83, 0.6]
    assert ax.get_ylabel() == "AUC with 90% interval"
