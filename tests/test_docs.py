"""The manual's examples run, print what the manual shows, and its links lead somewhere."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from matplotlib import pyplot

import concordant as cd
from concordant import limits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/README.md"]
BLOCK = re.compile(r"^```(pycon|python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
HEAVY = re.compile("pyspark|(import|from) (torch|xgboost|lightgbm|sksurv)")
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, heavy):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [block for block in found if heavy or not HEAVY.search(block[1])]


@pytest.mark.parametrize(
    ("page", "heavy"),
    [pytest.param(page, False, id=page.name) for page in PAGES if blocks(page, False)]
    + [
        pytest.param(page, True, id=f"all of {page.name}", marks=pytest.mark.heavy)
        for page in PAGES
        if blocks(page, True) != blocks(page, False)
    ],
)
def test_examples_run_as_shown(page, heavy, run, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    names = {}
    for kind, code in blocks(page, heavy):
        if kind == "python":
            exec(code, names)
        elif kind == "pycon":
            code = code.replace("\n\n", "\n<BLANKLINE>\n")
            session = doctest.DocTestParser().get_doctest(code, names, page.name, None, None)
            assert (
                not doctest.DocTestRunner(optionflags=FLAGS).run(session, clear_globs=False).failed
            )
            names = session.globs
        else:
            for step in code.replace("\\\n", "").split("$ concordant ")[1:]:
                command, _, shown = step.partition("\n")
                done = run(*shlex.split(command))
                assert done.exit_code == 2 * shown.startswith("Error"), done.output
                assert doctest.OutputChecker().check_output(shown or "...", done.output, FLAGS)
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_reference_has_every_public_name_and_limit():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert [name for name in cd.__all__ if not re.search(rf"\b{name}\b", reference)] == []
    for name in filter(str.isupper, vars(limits)):
        assert f"{getattr(limits, name):,}" in reference, name
