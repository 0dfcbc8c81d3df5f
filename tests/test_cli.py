import json
import os

import pandas as pd
import pytest

import concordant as cd

CANCER = ["--outcome", "diagnosis", "--positive", "malignant", "--score", "radius"]
TRIAL = ["--time", "months", "--event", "died", "--risk", "marker_risk"]


@pytest.fixture
def cancer(examples):
    return examples / "breast_cancer.csv"


def test_the_main_job_prints_estimates_and_their_comparison(run, cancer):
    table = pd.read_csv(cancer)
    a, b = (
        cd.roc(table.diagnosis, table[name], pos_label="malignant")
        for name in ("radius", "texture")
    )
    printed = run("auc", cancer, *CANCER, "--score", "texture").stdout
    assert all(f"{value:.3f}" in printed for value in (a.auc, *b.ci(), a.auc - b.auc))
    found = json.loads(
        run(
            "auc", cancer, *CANCER, "--score", "texture", "--interval", "wald", "--format", "json"
        ).stdout
    )
    assert set(found) == {"results", "comparisons"}
    assert (found["results"][1]["low"], found["results"][1]["high"]) == b.ci(method="wald")
    assert found["comparisons"][0]["pvalue"] == cd.compare(a, b, paired=True).pvalue


def test_cindex_adds_dynamic_aucs(run, examples):
    path = examples / "simulated_trial.csv"
    table, rows = (
        pd.read_csv(path),
        json.loads(run("cindex", path, *TRIAL, "--at", 12, "--format", "json").stdout)["results"],
    )
    assert rows[0]["estimate"] == cd.c_index(table.months, table.died, risk=table.marker_risk)
    assert (
        rows[1]["estimate"]
        == cd.dynamic_auc(table.months, table.died, risk=table.marker_risk, times=12).estimate[0]
    )


def test_numbered_groups_come_in_numeric_order(run, tmp_path):
    (tmp_path / "a.csv").write_text("g,y,s\n10,0,1\n10,1,2\n9,0,2\n9,1,1\n")
    done = run(
        "auc", tmp_path / "a.csv", "--outcome", "y", "--score", "s", "--by", "g", "--format", "csv"
    )
    assert [line.split(",")[1:3] for line in done.stdout.splitlines()[1:]] == [
        ["9", "0.0"],
        ["10", "1.0"],
    ]


def test_explain_walks_through_the_routes(run, cancer):
    assert "212 cases and 357 controls make 75,684 pairs" in run("explain", cancer, *CANCER).stdout


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_plots_are_written(run, cancer, examples, tmp_path, name, start):
    for command in (
        ["auc", cancer, *CANCER],
        ["explain", cancer, *CANCER],
        ["cindex", examples / "simulated_trial.csv", *TRIAL],
    ):
        assert run(*command, "--plot", tmp_path / name).exit_code == 0
        assert (tmp_path / name).read_bytes().startswith(start)
        (tmp_path / name).unlink()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (CANCER[:2] + CANCER[4:], "positive class with --positive"),
        ([*CANCER, "--lower", "texture"], "--lower names 'texture', which is not among --score"),
        ([*CANCER, "--memory", "1MB"], "--memory must be at least"),
        ([*CANCER, "--level", "95"], "--level must be"),
        ([*CANCER, "--partial-specificity", "1", "0.8"], "--partial-specificity must be a range"),
        ([*CANCER, "--plot", "a.gif"], ".png, .svg or .pdf"),
        ([*CANCER, "--report", "nowhere/a.html"], "does not exist"),
    ],
)
def test_messages_name_flags(run, cancer, arguments, message):
    done = run("auc", cancer, *arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_the_input_is_never_overwritten(run, cancer, tmp_path):
    copy, link = tmp_path / "study.csv", tmp_path / "link.html"
    copy.write_bytes(cancer.read_bytes())
    link.symlink_to(copy)
    assert run("auc", copy, *CANCER, "--report", link).exit_code == 2
    with pytest.raises(cd.InputError, match="is the input"):
        cd.evaluate(copy, outcome="diagnosis", pos_label="benign", scores="radius").to_html(copy)
    assert copy.read_bytes() == cancer.read_bytes()


def test_a_failed_write_leaves_the_old_file_alone(run, cancer, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    (tmp_path / "a.html").write_text("old")
    monkeypatch.setattr(os, "replace", full_disk)
    assert "No space left" in run("auc", cancer, *CANCER, "--report", tmp_path / "a.html").stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_help_has_examples_and_version_works(run):
    assert all(
        "concordant " + name in run(name, "--help").stdout for name in ("auc", "cindex", "explain")
    )
    assert cd.__version__ in run("--version").stdout
