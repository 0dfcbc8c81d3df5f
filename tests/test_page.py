"""The page: what it holds, against counts from the rows, and how it behaves in Chromium."""

import json
import os
import re
import shutil
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import concordant as cd
from concordant.binary.histogram import Histogram
from concordant.engines.budget import Budget

GRADES = ["poor", "fair", "good", "best"]
HOSTILE = "<img src=x onerror=\"document.title='run'\"></script>'{{1}} $\\x$ " + "long name " * 9


def panels(page):
    """Each curve's fields, without the names of their sliders."""
    found = re.findall("data-fields='([^']*)'", page)
    return [{name: field[1] for name, field in json.loads(text).items()} for text in found]


def number(text):
    return float(text.split()[0].replace(",", ""))


def infinite(x):
    return np.where(x > 2, np.inf, np.where(x < -1, -np.inf, x))


# How each kind of score is made from normal ones, and how the page's text is read back.
KINDS = {
    "floats": (lambda x: x, float),
    "float32": (lambda x: x.astype(np.float32), np.float32),
    "close floats": (lambda x: 1 + np.round(x * 50) * 2.0**-52, float),
    "huge floats": (lambda x: x * 3e307, float),
    "tiny floats": (lambda x: x * 1e-315, float),
    "skewed": (lambda x: np.exp(4 * x), float),
    "mostly zero": (lambda x: np.maximum(x - 1.5, 0), float),
    "infinite": (infinite, float),
    "constant": (lambda x: 0 * x, float),
    "integers": (lambda x: (20 * x).astype(int), int),
    "large integers": (lambda x: 2**62 + (20 * x).astype(int), int),
    "flags": (lambda x: x > 0.5, lambda text: text == "True"),
    "decimals": (lambda x: np.array([Decimal(f"{v:.2f}") for v in x]), Decimal),
    "dates": (lambda x: np.datetime64("2026-01-01") + (90 * x).astype(int), date.fromisoformat),
    "grades": (
        lambda x: pd.Categorical.from_codes(x.clip(0, 3).astype(int), GRADES, ordered=True),
        str,
    ),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("rows", "lower", "weighted"), [(24, False, True), (700, True, False)])
def test_each_cutoff_and_pair_is_what_the_rows_give(kind, rows, lower, weighted, rng):
    make, read = KINDS[kind]
    y = np.arange(rows) % 3 == 0
    score, weight = make(rng.normal(y)), rng.random(rows) * 9 if weighted else np.ones(rows)
    options = {"lower": "s"} if lower else {"sample_weight": "w"}
    report = cd.evaluate({"y": y, "s": score, "w": weight}, outcome="y", scores="s", **options)
    (fields,) = panels(report.to_html())

    assert fields["cut"] == sorted(fields["cut"])
    assert {fields["cut"][0], fields["cut"][-1]} == {0, 360}
    for at, text in enumerate(fields["stop"]):
        called = np.zeros(rows, bool)
        if text != "No row is positive":
            threshold = read(text.removeprefix(f"Positive when score {'≤' if lower else '≥'} "))
            called = np.asarray(score <= threshold if lower else score >= threshold)
        cells = [weight[call & truth].sum() for call in (called, ~called) for truth in (y, ~y)]
        shown = [number(fields[cell][at]) for cell in ("tp", "fp", "fn", "tn")]
        assert shown == approx(cells, rel=1e-5)
        found, alarms = cells[0] / weight[y].sum(), cells[1] / weight[~y].sum()
        assert number(fields["Sensitivity"][at]) == approx(found, abs=5.1e-4)
        assert (fields["x"][at], fields["y"][at]) == approx(
            (300 * alarms, 300 - 300 * found), abs=0.06
        )
        if called.any():
            ppv = fields["PPV"][at][fields["prevalence"].index("10%")]
            assert number(ppv) == approx(found / (found + 9 * alarms), abs=5.1e-4)

    order = GRADES.index if kind == "grades" else read
    for case, outcomes in zip(map(order, fields["case"]), fields["outcome"], strict=True):
        controls = map(order, fields["control"])
        assert outcomes == "".join(
            "t" if case == c else "lw"[int(case > c) != lower] for c in controls
        )


@pytest.mark.parametrize("options", [{}, {"sample_weight": "w"}, {"cluster": "id"}])
def test_intervals_on_the_page_are_those_of_the_cutoff(options, rng):
    y = rng.random(900) < 0.4
    table = {"y": y, "s": rng.normal(y), "w": rng.random(900), "id": np.arange(900) // 9}
    report = cd.evaluate(
        table, outcome="y", scores="s", best="youden", level=0.9, prevalence=0.15, **options
    )
    result = cd.roc(y, table["s"], **{name: table[column] for name, column in options.items()})
    (fields,) = panels(report.to_html())
    for at in 40, 120, fields["rule"].index("Youden"):
        threshold = float(fields["stop"][at].split()[-1])
        point = result.best_threshold() if fields["rule"][at] else result.at(threshold=threshold)
        assert fields["Specificity"][at] == "{:.3f} ({:.3f} to {:.3f})".format(
            point.specificity, *point.ci("specificity", 0.9)
        )
        assert fields["NPV"][at][fields["prevalence"].index("15%")] == (
            "{:.3f} ({:.3f} to {:.3f})".format(
                point.predictive_values(0.15)[1], *point.ci("npv", 0.9, prevalence=0.15)
            )
        )


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("kind", ["floats", "skewed", "infinite", "integers", "dates", "grades"])
def test_the_bars_beyond_a_cutoff_hold_its_positives(kind, direction, rng):
    y = rng.random(3000) < 0.3
    result = cd.roc(y, KINDS[kind][0](rng.normal(y)), direction=direction)
    histogram = Histogram(result)
    bars, cuts = histogram.bars(), histogram.cut_at(np.arange(result.tpr.size))
    assert ("log" in bars.label) == (kind == "skewed")
    for shares, called in (bars.cases, result.tpr), (bars.controls, result.fpr):
        below, edge = np.append(0, np.cumsum(shares)), cuts * shares.size
        left = called if direction == "lower" else 1 - called
        inside = (cuts > 0) & (cuts < 1)
        assert below[-1] == approx(1)
        assert np.all(
            below[np.floor(edge - 0.01).astype(int).clip(0)][inside] <= left[inside] + 1e-9
        )
        assert np.all(
            below[np.ceil(edge + 0.01).astype(int)[inside].clip(max=shares.size)]
            >= left[inside] - 1e-9
        )


@pytest.mark.parametrize("lower", [(), "s"])
def test_an_engines_coarse_curve_has_exact_cutoffs(lower, rng, tmp_path, monkeypatch):
    monkeypatch.setattr(Budget, "holds", lambda _, size: size < 50_000)
    y = rng.random(20_000) < 0.3
    table = pd.DataFrame({"y": y, "s": rng.normal(y != bool(lower)), "w": rng.random(y.size) * 5})
    table.to_parquet(tmp_path / "rows.parquet")
    report = cd.evaluate(
        tmp_path / "rows.parquet",
        outcome="y",
        scores="s",
        sample_weight="w",
        lower=lower,
        best="youden",
    )
    page = report.to_html()
    (fields,) = panels(page)
    assert "too close to tell" in page
    for at in 30, 100, fields["rule"].index("Youden"):
        threshold = float(fields["stop"][at].split()[-1])
        called = table.s <= threshold if lower else table.s >= threshold
        assert number(fields["tp"][at]) == approx(table.w[called & y].sum(), rel=1e-5)


@pytest.mark.parametrize("by", [(), "user", ["day", "site"]], ids=str)
def test_a_page_of_eight_scores_stays_under_a_megabyte(by, rng):
    y = rng.random(8000) < 0.4
    scores = {f"{k} {HOSTILE}": rng.normal(y) for k in range(8)}
    table = scores | {"y": y, "user": rng.integers(0, 300, y.size), "site": y.cumsum() % 4}
    table["day"] = np.datetime64("2026-01-01") + rng.integers(0, 36, y.size)
    page = cd.evaluate(table, outcome="y", scores=list(scores), by=by, best="youden").to_html()
    assert len(page.encode()) < 10**6
    assert len(panels(page)) == 8
    assert page.count("<script") == 1


def test_a_screen_has_a_page(run, examples, tmp_path):
    arguments = "screen", examples / "breast_cancer.csv", "--outcome", "diagnosis", "--top", 2
    done = run(*arguments, "--report", tmp_path / "a.html", "--format", "json")
    page = (tmp_path / "a.html").read_text("utf-8")
    for row in json.loads(done.stdout)["results"]:
        assert f"{row['low']:.3f} to {row['high']:.3f}" in page
    assert "Benjamini" in page
    assert "<script" not in page
    result = cd.screen(["<b>", "<b>", "c", "c"], [[1], [3], [2], [4]], names=[HOSTILE])
    assert result.to_html(tmp_path / "b.html") == (tmp_path / "b.html").read_text("utf-8")
    assert "&lt;img src=x" in result.to_html()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"), args=quiet
        )


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page offline. It must ask for nothing else, and raise no complaint."""
    requests, complaints, path = [], [], tmp_path / "page.html"

    def visit(result, **options):
        result.to_html(path)
        page = browser.new_page(offline=True, **options)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.goto(path.as_uri())
        return page

    yield visit
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert not complaints


@pytest.fixture
def small():
    """Cases score 9, 6 and 3, and controls 7, 6, 2 and 1."""
    table = {"y": [1, 1, 1, 0, 0, 0, 0], "s": [9, 6, 3, 7, 6, 2, 1]}
    return cd.evaluate(table, outcome="y", scores="s", threshold=6)


@pytest.fixture
def hostile(rng):
    y = rng.random(300) < 0.4
    grades = [f"</text>'{k} {HOSTILE}" for k in range(3)]
    graded = pd.Categorical.from_codes(rng.integers(0, 2, 300) + y, grades, ordered=True)
    table = {"ill": y, HOSTILE: graded, "x" * 200: rng.normal(y, 2)}
    table["site"] = rng.choice(["</td>", "東京\u202e"], 300)
    return cd.evaluate(table, outcome="ill", scores=[HOSTILE, "x" * 200], by="site", best="youden")


def shown(page, *names):
    return [page.locator(f"[data-text={name}]:visible").last.text_content() for name in names]


def point_at(page, plot, x, y):
    """Move the pointer to a place in a plot's own units."""
    page.locator(plot).scroll_into_view_if_needed()
    to_screen = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    place = page.locator(plot).evaluate(to_screen, [x, y])
    page.mouse.move(place["x"], place["y"])


@pytest.mark.heavy
def test_the_keyboard_moves_the_cutoff_the_prevalence_and_the_pair(visit, small):
    page = visit(small)
    assert shown(page, "tp", "fp", "fn", "tn") == ["2", "2", "1", "2"]
    page.get_by_role("slider", name="Cut-off").press("ArrowRight")
    assert shown(page, "stop", "tp", "fp") == ["Positive when score ≥ 7", "1", "1"]
    point = page.locator(".roc .point")
    assert [point.get_attribute("cx"), point.get_attribute("cy")] == ["75", "200"]
    assert page.locator(".cut").get_attribute("x1") == "240"  # past four of the six scores
    for key in "Tab", "Enter":  # back to the stated cut-off
        page.keyboard.press(key)
    assert shown(page, "stop", "rule") == ["Positive when score ≥ 6", "Stated cut-off"]
    for key in "Tab", "End":
        page.keyboard.press(key)
    assert shown(page, "prevalence") == ["90%"]
    assert number(*shown(page, "PPV")) == approx(0.6 / 0.65, abs=5e-4)
    for key in "Tab", "End", "Tab", "Home":
        page.keyboard.press(key)
    assert shown(page, "case", "control") == ["3", "7"]
    assert page.inner_text(".outcome").strip().startswith("Lost")


@pytest.mark.heavy
def test_the_pointer_drags_the_cutoff_and_explains_a_cell(visit, small):
    page = visit(small)
    point_at(page, ".distributions", 180, 0)
    page.mouse.down()
    point_at(page, ".distributions", 65, 0)
    page.mouse.up()
    assert shown(page, "stop", "tp", "fp") == ["Positive when score ≥ 2", "3", "3"]
    point_at(page, ".roc", 5, 195)
    page.mouse.down()
    page.mouse.up()
    assert shown(page, "stop") == ["Positive when score ≥ 9"]
    for row, (case, meets) in enumerate([(9, 0), (6, 0.375), (3, 0.5)]):
        for column, control in enumerate([7, 6, 2, 1]):
            point_at(page, ".lattice", 75 * column + 70, 295 - 100 * row)
            assert shown(page, "case", "control") == [str(case), str(control)]
            assert number(*shown(page, "case-share")) == meets
            assert float(page.locator(".point.cases").get_attribute("cx")) == 300 * meets
            outcome = "Won" if case > control else "Lost" if case < control else "Tied"
            assert page.inner_text(".outcome").strip().startswith(outcome)


@pytest.mark.heavy
@pytest.mark.parametrize("scripts", [True, False])
def test_hostile_names_stay_text_at_any_width(visit, hostile, scripts):
    page = visit(hostile, java_script_enabled=scripts)
    assert HOSTILE.strip() in page.inner_text("h1")
    assert page.title() != "run"
    assert "DeLong" in page.inner_text("#methods")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2
    assert page.locator("[type=range]:visible").count() == 4 * scripts
    assert page.locator("noscript p").count() == (not scripts)
    for row in hostile.overall:
        assert page.locator(".panel:visible h3").first.inner_text().startswith(row["score"][:40])
        assert shown(page, "tp") == [str(row["cutoffs"][0]["tp"])]
        for width in 1200, 320:
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.locator("[type=radio]:checked").press("ArrowRight")


@pytest.mark.heavy
def test_print_shows_whole_tables_and_the_chosen_cutoff(visit, hostile):
    page = visit(hostile, viewport={"width": 700, "height": 900})
    page.get_by_role("slider", name="Cut-off").press("End")
    page.emulate_media(media="print")
    assert shown(page, "stop") == ["No row is positive"]
    assert page.locator("input:visible, button:visible, nav:visible").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    assert page.pdf().startswith(b"%PDF")


@pytest.mark.heavy
def test_no_other_script_can_run(browser, small, tmp_path):
    path = tmp_path / "page.html"
    path.write_text(small.to_html() + "<script>document.title = 'run'</script>", "utf-8")
    page = browser.new_page(offline=True)
    page.goto(path.as_uri())
    assert page.title() != "run"
    assert page.locator(".live").count() == 1
