import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import concordant as cd
from concordant.cli.output import print_csv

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
    assert found["comparisons"][0]["pvalue"] == cd.compare(a, b, paired=True, method="wald").pvalue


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


def test_explain_walks_through_the_routes(run, cancer, monkeypatch):
    monkeypatch.setattr("concordant.evaluation.routes._MANY_ROWS", 10)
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
        ([*CANCER, "--level", "0.9", "--level", "0.8"], "--level is given 2 times"),
        ([*CANCER, "--threshold", "9", "--threshold", "radius=8"], "only one value for each score"),
        ([*CANCER, "--threshold", "area=9"], "--threshold names 'area'"),
        ([*CANCER, "--average", "rows"], "--average needs --within"),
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


def test_each_score_gets_its_own_cut_off(run, cancer):
    cuts = ["--threshold", "radius=15", "--threshold", "texture=20.5"]
    done = run("auc", cancer, *CANCER, "--score", "texture", *cuts, "--format", "json")
    table, rows = pd.read_csv(cancer), json.loads(done.stdout)["results"]
    ill = table[table.diagnosis == "malignant"]
    found = [row["cutoffs"][0]["tp"] for row in rows]
    assert found == [(ill.radius >= 15).sum(), (ill.texture >= 20.5).sum()]


def test_cindex_takes_a_graded_outcome_or_a_labelled_event(run, tmp_path):
    (path := tmp_path / "a.csv").write_text("y,s,t,e\nlow,1,4,dead\nmid,3,2,dead\nhigh,2,3,alive\n")

    def estimate(*options):
        done = run("cindex", path, *options, "--format", "json")
        return json.loads(done.stdout)["results"][0]["estimate"]

    assert estimate("--outcome", "y", "--score", "s", "--grades", "y", "low,mid,high") == 2 / 3
    timed = "--time", "t", "--event", "e", "--risk", "s"
    assert estimate(*timed, "--positive", "dead") == estimate(*timed, "--censored", "alive") == 1
    assert "or else --outcome" in run("cindex", path, *timed, "--score", "s").stderr
    assert "not among --risk" in run("cindex", path, *timed, "--lower", "t").stderr


def test_a_reason_names_flags_and_leaves_the_users_text_alone(run, tmp_path):
    (path := tmp_path / "a.csv").write_text("`level`,s,g\n0,1,a\n0,2,a\n1,3,a\n1,4,a\n1,1,b\n")
    options = "--outcome", "`level`", "--score", "s", "--by", "g", "--interval", "logit"
    rows = json.loads(run("auc", path, *options, "--format", "json").stdout)["results"]
    assert rows[0]["reason"].endswith("Use --interval score.")
    assert rows[1]["reason"].startswith("column '`level`' has only one class")


def test_csv_cannot_drive_a_terminal(capsys, monkeypatch):
    print_csv('"a\x1b[2J"\n')
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_csv('"a\x1b[2J"\n')
    assert capsys.readouterr().out == '"a\x1b[2J"\n"a\\x1b[2J"\n'


@pytest.mark.parametrize(
    ("error", "message"),
    [(MemoryError(), "Memory ran out"), (OSError(28, "No space left"), "No space left")],
)
def test_a_machine_that_runs_out_gives_one_message(run, cancer, monkeypatch, error, message):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("concordant.cli.running.evaluate", fail)
    done = run("auc", cancer, *CANCER)
    assert (done.exit_code, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr


@pytest.mark.heavy
def test_after_compiling_a_command_compiles_nothing(cancer, examples, tmp_path):
    def command(*arguments):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        subprocess.run(
            [sys.executable, "-m", "concordant", *arguments], env=environment, check=True
        )
        return set(tmp_path.rglob("*.nbc"))

    kernels = command("compile")
    assert command("auc", cancer, *CANCER, "--score", "texture", "--best", "youden") == kernels
    assert command("cindex", examples / "simulated_trial.csv", *TRIAL) == kernels


def test_help_has_examples_and_version_works(run):
    assert all(
        "concordant " + name in run(name, "--help").stdout for name in ("auc", "cindex", "explain")
    )
    assert cd.__version__ in run("--version").stdout
