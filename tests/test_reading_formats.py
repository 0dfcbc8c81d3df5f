"""Formats, folders and several files as one table."""

import gzip
import os
import pickle
import subprocess
import sys
import uuid
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import concordant as cd
from concordant.reading import batches
from concordant.reading.files import expand, read_files
from concordant.reading.frames import query_batches
from concordant.reading.labels import resolve_label
from concordant.reading.selection import FileOptions, Role, Selection
from concordant.reading.wide import read_numeric

FRAME = pd.DataFrame({"y": [0, 1, 0, 1], "s": [1, 2, 3, 4]})
CSV = FRAME.to_csv(index=False).encode()
LINES = FRAME.to_json(orient="records", lines=True).encode()
PARQUET = FRAME.to_parquet()


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def results(data, *keys, **options):
    rows = cd.evaluate(data, **{"outcome": "y", "scores": "s"} | options).results
    return [tuple(row[key] for key in keys or ("estimate", "n")) for row in rows]


def write(files):
    for name, content in files.items():
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        with open(name, "wb") as file:
            file.write(content)


def read(path, **roles):
    selection = Selection({key: Role(key, kind) for key, kind in roles.items()})
    return list(read_files(expand([path]), selection, FileOptions()))


WRITERS = {
    **{f"a.csv.{end}": FRAME.to_csv for end in ("zip", "bz2", "xz", "gz")},
    **dict.fromkeys(["a.parquet.gzip", "a.csv", "part-0"], FRAME.to_parquet),
    "a.csv.zst": lambda name: write({name: pa.compress(CSV, "zstd", asbytes=True)}),
    "a.parquet.gz": lambda name: write({name: gzip.compress(PARQUET)}),
    "a.feather": FRAME.to_feather,
    "a.ipc": pl.from_pandas(FRAME).write_ipc,
    "a.arrows": pl.from_pandas(FRAME).write_ipc_stream,
    "a.json": lambda name: FRAME.to_json(name, orient="records", indent=2),
    "a.json.zip": lambda name: FRAME.to_json(name, orient="records"),
    "a.jsonl.xz": lambda name: FRAME.to_json(name, orient="records", lines=True),
    "lines.json": lambda name: write({name: LINES}),
    "bom.json": lambda name: write({name: b"\xef\xbb\xbf" + LINES}),
    "a.dta.gz": FRAME.to_stata,
    "a.xlsx": FRAME.to_excel,
    "a.xls": lambda name: (FRAME.to_excel("b.xlsx"), os.rename("b.xlsx", name)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_is_known_by_its_content(name):
    WRITERS[name](name)
    assert results(name) == [(0.75, 4)]


@pytest.mark.parametrize("content", [PARQUET, gzip.compress(LINES)], ids=["Parquet", "JSON"])
def test_standard_input_leaves_no_file_to_clean_up(content, tmp_path):
    script = (
        "import os, sys; from concordant.reading import files, selection as s\n"
        "rows = files.read_files(files.expand(['-']), s.Selection({'y': s.Role('y', 'label')}),"
        " s.FileOptions())\n"
        "print(next(rows).table.num_rows, os.listdir())"
    )
    env = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], input=content, env=env, stdout=-1)
    assert done.stdout.split() == [b"4", b"[]"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"X\n\0\0\0\3\0\4\4\0"), "R data file"),
        (gzip.compress(b"RDX3\nX\n"), "R data file"),
        (pickle.dumps(FRAME), "pickle"),
        (b"%PDF-1.7\n", "PDF"),
        (b"SQLite format 3\0", "SQLite"),
        (b"<!DOCTYPE html>\n<table>", "HTML"),
        (gzip.compress(gzip.compress(gzip.compress(CSV))), "too many times"),
        (b"PK\x03\x04 cut short", "cannot be read"),
        (b"\xfd7zXZ\0 cut short", "cannot be read"),
        (PARQUET[:-9], "cannot be read"),
    ],
    ids=range(10),
)
def test_an_unreadable_format_is_named(content, message):
    write({"a.dat": content})
    with pytest.raises(cd.InputError, match=message):
        results("a.dat")


def test_a_zip_of_two_tables_is_refused():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.csv", CSV)
        archive.writestr("b.csv", CSV)
    with pytest.raises(cd.InputError, match=r"holds 'a\.csv', 'b\.csv'"):
        results("a.zip")


def test_a_json_key_may_appear_late():
    write({"a.jsonl": b'{"y": 0}\n' * 40_000 + LINES})
    assert results("a.jsonl", nan_policy="omit") == [(0.75, 4)]


@pytest.mark.parametrize("part", [PARQUET, CSV, LINES], ids=["Parquet", "CSV", "JSON"])
@pytest.mark.parametrize("pattern", ["_out", "_out/**/*"])
def test_a_folder_is_its_parts_without_the_writers_leftovers(part, pattern):
    names = ["part-0", "deep/PART.1", "_temporary/0/part-0.x", ".part-0.crc", "_committed_1"]
    write({f"_out/{name}": part for name in names} | {"_out/_SUCCESS": b"", "_out/part-2": b""})
    assert results(pattern) == [(0.75, 8)]


@pytest.mark.parametrize("part", [PARQUET, CSV, LINES], ids=["Parquet", "CSV", "JSON"])
def test_partition_columns_are_columns(part):
    folders = ["m=10/k=a%2Fb", "m=9/k=c", "m=__HIVE_DEFAULT_PARTITION__/k=c"]
    write({f"out/{folder}/part": part for folder in folders})
    found = results("out", "group", "n", by="m", nan_policy="omit")
    assert found[:2] == [(9, 4), (10, 4)]
    assert results("out", "group", "n", by="k") == [("a/b", 4), ("c", 8)]
    assert len(results("out", by=["k", "m"], nan_policy="omit")) == 3


def test_partition_values_stay_as_they_were_written():
    write({f"out/k={k}/m=__HIVE_DEFAULT_PARTITION__/part": PARQUET for k in ("007", "07")})
    assert sorted(results("out", "group", by="k")) == [("007",), ("07",)]


@pytest.mark.parametrize(
    ("one", "other", "message"),
    [
        ("10%;a", "30;a", "Only some files write"),
        ("950;a", "1.200;a", "decimals or thousands"),
        ("1;7", "2;7.0", "both '7' and"),
    ],
)
def test_spellings_that_one_file_could_not_mix_are_refused_across_files(one, other, message):
    write({"a": f"y;s;g\n0;{one}".encode(), "b": f"y;s;g\n1;{other}".encode()})
    with pytest.raises(cd.InputError, match=message):
        results(["a", "b"], by="g")


def test_a_workbooks_true_numbers_are_never_taken_for_thousands():
    FRAME.assign(s=[1.234, 2, 3, 4.125]).to_excel("a.xlsx")
    assert read("a.xlsx", s="amount")[0].table["s"].to_pylist() == [1.234, 2, 3, 4.125]


def test_the_outcome_may_be_a_partition_column():
    FRAME.assign(y=FRAME.y == 1).to_parquet("out", partition_cols=["y"])
    assert results("out") == [(0.75, 4)]


@pytest.mark.parametrize("path", ["top/s=0.5/a", "top/s=0.5", "top"])
def test_a_folders_name_never_overwrites_a_column(path):
    write({"top/s=0.5/a": LINES})
    assert results(path) == [(0.75, 4)]


def test_a_folder_above_a_named_file_is_no_column():
    write({"m=1/a.parquet": PARQUET})
    for path in "m=1/a.parquet", "m=1":
        with pytest.raises(cd.InputError, match="no column 'm'"):
            results(path, by="m")


def test_a_copy_in_another_format_is_not_counted_as_more_rows():
    write({"out/a.parquet": PARQUET, "out/a.csv": CSV})
    with pytest.raises(cd.InputError, match="two formats"):
        results("out")


@pytest.mark.parametrize("pattern", ["lake", "lake/t", "lake/t/data", "lake/t/**/*.parquet"])
@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/0.json", "Delta"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("_spark_metadata/0", "Spark streaming"),
    ],
)
def test_a_table_with_a_log_is_refused(log, name, pattern):
    write({f"lake/t/{log}": b"{}", "lake/t/data/m=1/a.parquet": PARQUET})
    with pytest.raises(cd.InputError, match=f"{name} table.*pass that frame"):
        results(pattern)


def graded(y, s, levels):
    table = pd.DataFrame({"y": y, "s": pd.Categorical(s, levels, ordered=True)})
    return pa.Table.from_pandas(table).replace_schema_metadata()


@pytest.mark.parametrize("held_in", ["files", "row groups", "chunks"])
@pytest.mark.parametrize("low_levels", [["low", "mid"], ["low", "high"], ["low", "high", "mid"]])
def test_ordered_levels_follow_their_stated_orders(held_in, low_levels):
    parts = [graded([0, 1], ["mid", "high"], ["mid", "high"]), graded([0], ["low"], low_levels)]
    data = pa.concat_tables(parts)
    if held_in == "files":
        for part, name in zip(parts, data := ["a", "b"], strict=True):
            pq.write_table(part, name)
    elif held_in == "row groups":
        with pq.ParquetWriter(data := "a", parts[0].schema) as writer:
            for part in parts:
                writer.write_table(part)
    if low_levels == ["low", "mid"]:
        assert results(data) == [(1, 3)]
    else:
        with pytest.raises(cd.InputError, match="one order of its levels"):
            results(data)


def test_months_and_days_are_not_joined_as_their_ordinals():
    for name, period in ("a", "2024-01"), ("b", "2024-01-05"):
        FRAME.assign(g=pd.Period(period)).to_parquet(name)
    with pytest.raises(cd.InputError, match="different types"):
        results(["a", "b"], by="g")


def test_a_group_respelled_in_another_file_is_refused():
    write({"a.csv": b"y,s,g\n0,1,North\n1,2,North\n", "b.csv": b"y,s,g\n0,1,north\n1,2,north\n"})
    with pytest.raises(cd.InputError, match=r"'North' and, at row 2 of 'b\.csv', 'north'"):
        results("*.csv", by="g")


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_value_labels_name_classes_and_groups(kind):
    words = {"y": {1: "Alive", 2: "Dead"}, "g": {1: "West", 2: "East"}}
    frame = pd.concat([FRAME.assign(y=FRAME.y + 1, g=g) for g in (2, 1, 3)])
    getattr(pyreadstat, f"write_{kind}")(frame, path := f"a.{kind}", variable_value_labels=words)
    columns = read(path, y="label", g="name")[0].columns()
    assert [resolve_label(typed, columns["y"]) for typed in ("Dead", "2", "2.0", 2)] == [2] * 4
    assert [resolve_label(typed, columns["g"]) for typed in ("East", "2")] == ["East"] * 2
    assert results(path, "group", "estimate", by="g", pos_label="Dead") == [
        (name, 0.75) for name in ("West", "East", "3")
    ]
    with pytest.raises(cd.InputError, match="which has 'Alive', 'Dead'"):
        results(path, pos_label="Deceased")
    outcome = read_numeric(expand([path]), "y").outcome
    assert outcome.labels(outcome.values[:2]).tolist() == ["Alive", "Dead"]


def test_a_value_label_that_is_another_code_is_refused():
    words = {"y": {1: "0", 2: "1"}}
    pyreadstat.write_dta(FRAME.assign(y=FRAME.y + 1), "a.dta", variable_value_labels=words)
    column = read("a.dta", y="label")[0].column("y")
    with pytest.raises(cd.InputError, match="more than one code"):
        resolve_label("1", column)
    assert resolve_label("2.0", column) == 2


def test_files_that_label_a_code_differently_are_refused():
    for name, words in ("a.sav", {0: "no", 1: "yes"}), ("b.sav", {0: "yes", 1: "no"}):
        pyreadstat.write_sav(FRAME, name, variable_value_labels={"y": words})
    with pytest.raises(cd.InputError, match="both 'no' and 'yes'"):
        results("*.sav")


@pytest.mark.parametrize(
    ("cells", "typed", "value"),
    [("0 1", "TRUE", 1), ("TRUE FALSE", "false", 0), ("a 1", " a", "a"), ("a 1", "1.0", "1")],
)
def test_a_typed_label_is_found_as_the_column_holds_it(cells, typed, value):
    write({"a.csv": "\n".join(["y", *cells.split()]).encode()})
    assert resolve_label(typed, read("a.csv", y="label")[0].column("y")) == value


@pytest.mark.parametrize("kind", ["parquet", "feather"])
def test_the_command_names_periods_intervals_zones_and_uuids_without_pandas(kind):
    frame = FRAME.assign(
        month=pd.Period("2024-01"),
        band=pd.IntervalIndex.from_tuples([(0, 5)] * 4),
        day=pd.Timestamp("2024-03-01", tz="Europe/Berlin"),
        key=pd.array(pa.array([uuid.UUID(int=7).bytes] * 4, pa.uuid()), pd.ArrowDtype(pa.uuid())),
    )
    if kind == "feather":
        frame["cut"] = pd.cut([1] * 4, [0, 2, 9])
    getattr(frame, f"to_{kind}")("a")
    by = [part for name in frame.columns[2:] for part in ("--by", name)]
    command = [sys.executable, "-m", "concordant", "auc", "a", "--outcome", "y", "--score", "s"]
    done = subprocess.run([*command, *by, "--format", "csv"], capture_output=True, text=True)
    for name in "2024-01", "(0, 5]", "2024-03-01", str(uuid.UUID(int=7)):
        assert name in done.stdout, done.stderr
    assert ("(0, 2]" in done.stdout) == (kind == "feather")


@pytest.mark.parametrize("kind", ["parquet", "csv", "ipc", "ndjson", "query"])
@pytest.mark.parametrize("distinct", [3, 120_000])
def test_batches_are_bounded_in_bytes(kind, distinct):
    frame = pl.select(g=(pl.int_range(120_000) % distinct).cast(str).str.pad_start(200, "x"))
    if kind == "query":
        parts = list(query_batches(frame.lazy(), Selection({"g": Role("g", "name")})))
    else:
        getattr(frame, f"write_{kind}")("a")
        parts = read("a", g="name")
    assert sum(part.table.num_rows for part in parts) == 120_000
    assert max(part.table.nbytes for part in parts) < 1.1 * batches.BATCH_BYTES


def test_many_parquet_columns_read_in_sets_stay_in_step(monkeypatch, rng):
    monkeypatch.setattr("concordant.reading.typed.BATCH_BYTES", 1)
    numbers = {f"s{k}": rng.random(6000) for k in range(50)}
    table = pa.table(numbers | {"g": rng.integers(0, 999, 6000).astype(str)})
    pq.write_table(table, "a", row_group_size=2500, dictionary_pagesize_limit=500)
    parts = read("a", **dict.fromkeys(numbers, "number"), g="name")
    assert batches.joined(parts).table.to_pydict() == table.to_pydict()


WIDE = pd.DataFrame(
    {
        "id": ["p1", "p2", "p3", "p4"],
        "kind": ["b", "a", "b", "a"],
        "g1": [1.5, None, 3, 4],
        "age": [50, 60, 70, 80],
        "g2": [0, 7, 0, 2],
        "day": pd.to_datetime(["2024-01-01"] * 4),
    },
    index=[3, 1, 4, 2],
)


@pytest.mark.parametrize("kind", ["csv", "parquet", "excel"])
def test_every_numeric_column_is_read_and_the_others_are_named(kind):
    getattr(WIDE, f"to_{kind}")(path := "a.xlsx" if kind == "excel" else "a")
    table = read_numeric(expand([path]), "Kind", ["age"])
    assert (table.names, table.left_out) == (["g1", "g2"], ["id", "day"])
    np.testing.assert_array_equal(table.scores, WIDE[["g1", "g2"]])
    assert table.outcome.labels(table.outcome.values).tolist() == list(WIDE.kind)
    with pytest.raises(cd.InputError, match="no column 'aeg'"):
        read_numeric(expand([path]), "kind", ["aeg"])


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize("cells", [["1", "2", "n.d.", "4"], ["n.d."] * 4])
def test_a_bad_cell_does_not_turn_a_numeric_column_into_text(kind, cells):
    getattr(WIDE, f"to_{kind}")("a")
    getattr(WIDE.assign(g2=cells), f"to_{kind}")("b")
    with pytest.raises(cd.InputError, match=r"column 'g2' has 'n\.d\.' at row \d of 'b'"):
        read_numeric(expand(["a", "b"]), "kind")


def test_files_to_screen_must_have_the_same_columns():
    WIDE.to_csv("a")
    WIDE.assign(g3=1).to_csv("b")
    with pytest.raises(cd.InputError, match="Only some of the files have 'g3'"):
        read_numeric(expand(["a", "b"]), "kind")
