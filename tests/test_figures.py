import os
import shutil

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from pytest import approx

import concordant as cd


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
    ax, counts = result.plot_lattice(), np.array(result.pairs.scaled[:3])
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


@pytest.mark.heavy
def test_the_page_works_offline_in_a_browser(rng, tmp_path):
    from playwright.sync_api import sync_playwright

    name, y = (
        "<img src=x onerror=\"document.title='run'\"> " + "long name " * 9,
        rng.random(300) < 0.4,
    )
    table = {
        "ill": y,
        name: rng.normal(y),
        "age": rng.normal(y, 2),
        "site": rng.choice(["</td>", "東京"], 300),
    }
    cd.evaluate(table, outcome="ill", scores=[name, "age"], by="site", best="youden").to_html(
        tmp_path / "a.html"
    )
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"), args=quiet
        )
        page, requests, complaints = browser.new_page(offline=True), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto((tmp_path / "a.html").as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert not complaints
        assert name.strip() in page.inner_text("h1")
        assert "DeLong" in page.inner_text("#methods")
        assert (
            page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
        )
        for width in 1200, 360:
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.pdf().startswith(b"%PDF")


def test_a_seed_without_a_band_is_refused():
    y, score = [0, 0, 1, 1], [1, 2, 2, 3]
    for result in cd.roc(y, score), cd.concordance(y, predicted=score):
        with pytest.raises(cd.InputError, match="needs `band=True`"):
            cd.plot(result, rng=1)
