"""One table, saved as people save it, must give one result. What is in doubt must be refused."""

import csv
import gzip
import io
import json
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from pytest import approx

import concordant as cd
from concordant.reading import delimited

_rng = np.random.default_rng(3)
HEADER = ["site", "ill", "score", "time"]
ROWS = [
    [
        ["Zürich", "Århus"][k % 2],
        int(k % 3 == 0),
        round(_rng.normal(k % 3 == 0, 4), 2),
        int(_rng.integers(1, 30)) / 2,
    ]
    for k in range(40)
]
FRAME = pd.DataFrame(ROWS, columns=HEADER)
COMMANDS = {
    "auc": ["--outcome", "ill", "--score", "score"],
    "cindex": ["--time", "time", "--event", "ill", "--risk", "score"],
}


def text(rows, separator=",", end="\n", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=end, **options).writerows(rows)
    return out.getvalue()


def each_cell(change):
    return [HEADER, *([change(cell) for cell in row] for row in ROWS)]


CLEAN = [HEADER, *ROWS]
COMMAS = each_cell(lambda cell: str(cell).replace(".", ","))
LAYOUTS = {
    "clean": CLEAN,
    "title": [["Ill patients, by score and time"], [], ["Exported", "today"], *CLEAN],
    "empty rows": [
        [],
        HEADER,
        [],
        *ROWS[:9],
        ["", "", "", ""],
        [" "],
        *ROWS[9:],
        [],
        ["", "", "", ""],
    ],
    "spaces": [[f" {cell}  " for cell in row] for row in CLEAN],
    "letter case": [["SITE", "Ill", "Score", "TIME"], *ROWS],
    "TRUE and FALSE": [HEADER, *([row[0], str(bool(row[1])).upper(), *row[2:]] for row in ROWS)],
    "labels as floats": [HEADER, *([row[0], f"{row[1]}.0", *row[2:]] for row in ROWS)],
    "row names": [["", *HEADER], *([str(k + 1), *row] for k, row in enumerate(ROWS))],
    "decimal commas": COMMAS,
    "notes with separators": [[*HEADER, "note"], *([*row, 'a, b; "c"\nd'] for row in ROWS)],
}
TEXTS = {f"{name}.csv": text(rows).encode() for name, rows in LAYOUTS.items()} | {
    "semicolons.csv": text(CLEAN, ";").encode(),
    "european.csv": text([["Étude; résultats"], *COMMAS], ";", "\r\n").encode("cp1252"),
    "tabs.TSV": text(COMMAS, "\t").encode(),
    "bars.txt": text(CLEAN, "|").encode(),
    "bom.csv": text([row[::-1] for row in CLEAN], quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "unicode text.txt": text(CLEAN, "\t", "\r\n").encode("utf-16"),
    "big-endian.csv": ("\ufeff" + text(CLEAN)).encode("utf-16-be"),
    "mac.csv": text(CLEAN, end="\r").encode(),
    "mixed ends.csv": (
        text(CLEAN[:9], end="\r\n") + text(CLEAN[9:20], end="\r") + text(CLEAN[20:]).rstrip()
    ).encode(),
    "write.table.txt": text(
        [HEADER, *([str(k), *row] for k, row in enumerate(ROWS))], quoting=csv.QUOTE_NONNUMERIC
    ).encode(),
    "space before quotes.csv": text(CLEAN, quoting=csv.QUOTE_NONNUMERIC)
    .replace(",", ", ")
    .encode(),
    "trailing separator.csv": (text([HEADER]) + text([*row, ""] for row in ROWS)).encode(),
    "it's [1] (final).CSV.GZ": gzip.compress(text(CLEAN).encode()),
    "it's [2].JSONL": FRAME.to_json(orient="records", lines=True).encode(),
    "lines.jsonl.gz": gzip.compress(FRAME.to_json(orient="records", lines=True).encode()),
    "it's [3].PARQUET": FRAME.to_parquet(),
}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def assert_clean(run, path, *extra):
    for command, columns in COMMANDS.items():
        done = run(command, path, *columns, "--by", "site", "--format", "json", *extra)
        assert done.exit_code == 0, done.stderr
        rows = json.loads(done.stdout)["results"]
        for row, (site, part) in zip(rows, FRAME.groupby("site"), strict=True):
            result = (
                cd.roc(part.ill, part.score)
                if command == "auc"
                else cd.concordance(part.time, part.ill, risk=part.score)
            )
            assert (row["group"], row["n"], row["dropped"]) == (site, 20, 0)
            assert [row["estimate"], row["se"]] == approx([result.estimate, result.se], abs=1e-14)


@pytest.mark.parametrize("name", TEXTS)
def test_a_file_as_people_save_it_gives_the_clean_result(name, tmp_path, run):
    (tmp_path / name).write_bytes(TEXTS[name])
    assert_clean(run, tmp_path / name)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_so_does_a_workbook(layout, tmp_path, run):
    assert_clean(run, workbook(tmp_path / "it's [1].XLSX", data=LAYOUTS[layout]))


@pytest.mark.parametrize("kind", ["sav", "dta", "xport"])
def test_so_do_spss_stata_and_sas_files(kind, tmp_path, run):
    path = tmp_path / f"study.{kind.replace('xport', 'xpt')}"
    getattr(pyreadstat, f"write_{kind}")(FRAME, str(path))
    assert_clean(run, path)


def test_so_does_standard_input():
    command = [sys.executable, "-m", "concordant", "auc", "-", *COMMANDS["auc"], "--format", "json"]
    done = subprocess.run(
        command, input=gzip.compress(TEXTS["european.csv"]), capture_output=True, check=True
    )
    assert json.loads(done.stdout)["results"][0]["estimate"] == cd.auc(FRAME.ill, FRAME.score)
    assert done.stderr == b""


def test_so_does_a_glob_of_unlike_files(tmp_path, run):
    (tmp_path / "a.csv").write_text(text(CLEAN[:15]), encoding="utf-8")
    (tmp_path / "b.csv").write_text(
        text([row[::-1] for row in [HEADER, *COMMAS[15:]]], ";"), encoding="utf-8"
    )
    assert_clean(run, tmp_path / "*.csv")


def test_two_sheets_with_the_columns_need_a_choice(tmp_path, run):
    path = workbook(tmp_path / "two.xlsx", old=CLEAN[:20], new=CLEAN)
    assert (
        "'old', 'new' all hold these columns. Pick one with --sheet"
        in run("auc", path, *COMMANDS["auc"]).stderr
    )
    assert_clean(run, path, "--sheet", "New")
    assert_clean(run, path, "--sheet", "3")


def changed(row, column, value):
    rows = [list(cells) for cells in CLEAN]
    rows[row - 1][column] = value
    return rows


DOUBTFUL = {
    "a censored score": (changed(6, 2, "<0.01"), ["'score'", "row 6", "'<0.01'"]),
    "a percentage": (changed(6, 2, "12%"), ["'score'", "row 6", "'12%'"]),
    "a third label": (changed(9, 1, "2"), ["'ill'", "row 9", "2"]),
    "a word among the labels": (changed(9, 1, "unknown"), ["'ill'", "row 9", "'unknown'"]),
    "a missing label": (changed(9, 1, "NA"), ["'ill'", "row 9", "--drop-missing"]),
    "an empty score after empty rows": (
        [["Title"], [], *changed(4, 2, "")[:3], [], [" "], *changed(4, 2, "")[3:]],
        ["'score'", "row 8"],
    ),
    "a totals row": ([*CLEAN, ["Total", 1, 55.2, 300]], ["row 42", "'Total'"]),
    "a totals row of sums": ([*CLEAN, ["", 14, 55.2, 300]], ["'ill'", "row 42", "14"]),
    "a repeated header": ([*CLEAN, *CLEAN], ["row 42"]),
    "duplicate headers": (
        [[*HEADER, "score"], *([*row, 1] for row in ROWS)],
        ["'score'", "duplicate"],
    ),
    "a mistyped column": (
        [["site", "ill", "scores", "time"], *ROWS],
        ["no column 'score'", "mean 'scores'"],
    ),
    "both decimal marks": (changed(6, 2, "1,5"), ["'score'", "'1,5' at row 6", "--decimal"]),
    "no rows": ([HEADER], ["no rows"]),
}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("fault", DOUBTFUL)
def test_what_is_in_doubt_is_refused_with_its_place(fault, suffix, command, tmp_path, run):
    rows, expected = DOUBTFUL[fault]
    path = tmp_path / f"study.{suffix}"
    workbook(path, data=rows) if suffix == "xlsx" else path.write_text(text(rows), encoding="utf-8")
    done = run(command, path, *COMMANDS[command])
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert all(part in done.stderr for part in expected), done.stderr


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"y,s\n0,1\n1,2,3\n", "Row 3 has 3 cells"),
        ("a.csv", b"id,s,y\n1,0,53,1\n2,0,71,0\n", "Row 2 has 4 cells"),
        ("a.csv", b'y,s,note\n0,1,a\n1,2,"open\n0,3,b\n1,4,c\n', "quote opened at row 3"),
        ("a.csv", b'y,s\n0,950\n1,"1,234"\n', "decimals or thousands"),
        ("a.csv", b"y;s\n0;950\n1;1.234\n", "decimals or thousands"),
        ("a.csv", b"", "empty"),
        ("a.csv", bytes(range(256)), "encoding"),
        ("a.csv.gz", gzip.compress(b"y,s\n" + b"0,1\n1,2\n" * 999)[:-20], "cannot be read"),
        ("a.parquet", b"y,s\n", "cannot be read"),
        ("a.xlsx", b"y,s\n", "cannot be read"),
        ("a.sav", b"y,s\n", "cannot be read"),
        ("a.jsonl", b'{"y": 0, "s": 1}\n{"y": 1,', "cannot be read"),
    ],
)
def test_a_broken_file_gets_a_message(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(cd.InputError, match=message):
        cd.evaluate(tmp_path / name, outcome="y", scores="s")


@pytest.mark.parametrize(
    ("content", "options", "auc"),
    [
        ('y,s\n0,950\n1,"1,234"\n', {"decimal": "."}, 1),
        ('y,s\n0,950\n1,"1,234"\n', {"decimal": ","}, 0),
        (f"y,s\n0,{2**60}\n1,{2**60 + 1}\n", {}, 1),
        (f"y,s\n0,{2**70}\n1,{2**70 + 1}\n", {}, 1),
        ("y,s\n0,-Inf\n1,1e-320\n0,0\n", {}, 1),
        ("y s\n0 1\n1 2\n", {"separator": " "}, 1),
        ("y,s\nNone,1\nSevere,2\n", {"pos_label": "Severe"}, 1),
        ("y,s\n1,1\n2,2\n", {"pos_label": "1"}, 0),
    ],
)
def test_cells_keep_their_meaning(content, options, auc, tmp_path):
    (tmp_path / "a.csv").write_text(content)
    assert (
        cd.evaluate(tmp_path / "a.csv", outcome="y", scores="s", **options).results[0]["estimate"]
        == auc
    )


def test_a_group_spelled_two_ways_is_not_split_unnoticed(tmp_path, run):
    path = tmp_path / "a.csv"
    path.write_text(text(changed(2, 0, "Zu\u0308rich")), encoding="utf-8")
    assert_clean(run, path)
    path.write_text(text(changed(4, 0, "ZÜRICH")), encoding="utf-8")
    assert (
        "'Zürich' and, at row 4, 'ZÜRICH'"
        in run("auc", path, *COMMANDS["auc"], "--by", "site").stderr
    )


def test_missing_cells_are_counted_and_empty_rows_are_not(tmp_path):
    (tmp_path / "a.csv").write_text("id,y,s\n1,0,1\n2,1,2\n3,,\n,,\n4,1,NA\n\n")
    row = cd.evaluate(tmp_path / "a.csv", outcome="y", scores="s", nan_policy="omit").results[0]
    assert (row["n"], row["dropped"]) == (2, 2)


def test_rows_are_numbered_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 200)
    (tmp_path / "a.csv").write_text("y,s\n" + "0,1\n \n1,2\n\n" * 200 + "maybe,3\n")
    with pytest.raises(cd.InputError, match="'maybe' at row 802"):
        cd.evaluate(tmp_path / "a.csv", outcome="y", scores="s")


def test_a_workbooks_true_numbers_ignore_the_decimal_mark_of_its_text(tmp_path):
    book = openpyxl.Workbook()
    for row in ("y", "s"), (0, 1.234), (1, "2,5"), (0, "1.000,5"), (1, 3):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    report = cd.evaluate(tmp_path / "a.xlsx", outcome="y", scores="s", decimal=",")
    assert report.results[0]["estimate"] == 0.5
