"""Redraw the manual's figures: make figures

The picture of the page needs Playwright and Chromium.
"""

import contextlib
import doctest
import os
import re
import shutil
import tempfile
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import stats

import concordant as cd

FOLDER = Path(__file__).resolve().parent
CASES, CONTROLS = [9, 8, 6, 6, 5, 3], [7, 6, 4, 3, 2, 2, 1]


def lattice(figure):
    y = [1] * len(CASES) + [0] * len(CONTROLS)
    cd.roc(y, CASES + CONTROLS).plot_lattice(figure.subplots(), highlight=(4, 9))


def integral(figure):
    cases, controls = stats.norm(1.3), stats.norm()
    scores, curve = figure.subplots(1, 2)
    x, strip = np.linspace(-3.5, 4.8, 400), np.linspace(0.5, 0.75, 20)
    scores.plot(x, controls.pdf(x), color="#D55E00", linestyle="--", label="Controls")
    scores.plot(x, cases.pdf(x), color="#0072B2", label="Cases")
    beyond = x[x > strip.mean()]
    scores.fill_between(beyond, cases.pdf(beyond), color="#0072B2", alpha=0.2, label="TPR(t)")
    scores.fill_between(strip, controls.pdf(strip), color="#D55E00", alpha=0.7, label="g(t) dt")
    scores.set(xlabel="Score", ylabel="Density", ylim=(0, 0.5), yticks=[])
    scores.set_xticks([strip.mean()], ["t"])
    scores.legend(frameon=False, loc="upper left")
    curve.plot(controls.sf(x), cases.sf(x), color="black")
    curve.fill_between(controls.sf(strip), cases.sf(strip), color="#D55E00", alpha=0.7)
    curve.text(0.34, 0.35, "width g(t) dt\nheight TPR(t)")
    curve.set(xlabel="FPR", ylabel="TPR", xlim=(0, 1), ylim=(0, 1), aspect="equal")
    curve.set_title(f"Area = P(case > control) = {cd.population_auc(cases, controls):.3f}", size=10)
    for ax in scores, curve:
        ax.spines[["top", "right"]].set_visible(False)


def from_guide(page):
    """The last figure that a guide's own examples draw."""
    blocks = re.findall(r"^```py(?:thon|con)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    names = {}
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        shutil.copytree(FOLDER.parents[1] / "examples", "examples")
        for block in blocks:
            exec(doctest.script_from_examples(block) if block.startswith(">>>") else block, names)
    return pyplot.gcf()


def trend(figure):
    example = re.search(
        "```python\n(.*?)report.plot", (FOLDER.parent / "report.md").read_text(), re.S
    )
    exec(example[1], names := {})
    names["report"].plot(figure.subplots())


def page():
    from playwright.sync_api import sync_playwright

    report = cd.evaluate(
        FOLDER.parents[1] / "examples/breast_cancer.csv",
        outcome="diagnosis",
        pos_label="malignant",
        scores="texture",
        best="youden",
    )
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"), args=quiet
        )
        shown = browser.new_page(offline=True, viewport={"width": 1100, "height": 1000})
        shown.set_content(report.to_html())
        shown.locator(".cutoff").screenshot(path=FOLDER / "page.png")


def save(figure, name):
    figure.savefig(FOLDER / f"{name}.png", dpi=130, bbox_inches="tight")


for draw, size in (lattice, (5.2, 5.5)), (integral, (8.6, 3.6)), (trend, (8.6, 3.8)):
    figure = Figure(size, layout="constrained")
    draw(figure)
    save(figure, draw.__name__)
for guide in "biomarkers", "accuracy", "readers", "adjusting", "pooling":
    save(from_guide(FOLDER.parent / f"{guide}.md"), guide)
page()
