"""Delimited text gives the clean table's answer or a named refusal, never another number."""

import csv
import io
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import concordant as cd
from concordant.reading import delimited
from concordant.reading.batches import joined
from concordant.reading.files import read_files
from concordant.reading.selection import FileOptions, Role, Selection


@pytest.fixture(params=[40, 2**23], ids=["small pieces", "one piece"])
def read(request, tmp_path, monkeypatch):
    """The columns y and s of a file with this content."""
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", request.param)
    return lambda content, kind="number", **options: columns(tmp_path, content, kind, **options)


def columns(folder, content, kind="number", **options):
    path = folder / "a.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    selection = Selection({"y": Role("y", "label"), "s": Role("s", kind)})
    table = joined(list(read_files([path], selection, FileOptions(**options)))).table
    return table["y"].to_pylist(), table["s"].to_pylist()


def in_pieces(size):
    return mock.patch.object(delimited, "_BLOCK_BYTES", size)


def table_of(cells, separator):
    rows = [("y", "s"), *((k % 2, cell) for k, cell in enumerate(cells))]
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(rows)
    return out.getvalue()


SAME_TABLE = {
    "write.csv": '"","y","s"\n"1",0,1.5\n"2",1,4\n"3",0,3\n',
    "write.csv2": '"";"y";"s"\n"1";0;1,5\n"2";1;4\n"3";0;3\n',
    "write.csv2 without names": '"y";"s"\n0;1,5\n1;4\n0;3\n',
    "write.table": '"y" "s" "k"\n"1" 0 1.5 7\n"2" 1 4 8\n"3" 0 3 9\n',
    "write.table without names": '"y" "s"\n0 1.5\n1 4\n0 3\n',
    "write.table with text names": '"k","y","s"\n"Fiat",1,0,1.5\n"Audi",1,1,4\n"Ford",0,0,3\n',
    "write.table unquoted": "y\ts\n1\t0\t1.5\n2\t1\t4\n3\t0\t3\n",
    "write.table unquoted with commas": "y,s\n1,0,1.5\n2,1,4\n3,0,3\n",
    "pandas with spaces": " y s\n0 0 1.5\n1 1 4\n2 0 3\n",
    "write.table escapes": '"n" "y" "s"\n"1" "5\\" nail" 0 1.5\n"2" "2\\"" 1 4\n"3" "a" 0 3\n',
    "Spark escapes": 'n,y,s\n"say \\"a, b\\"",0,1.5\nb,1,4\nc,0,3\n',
    "Spark lines": 'y,s,n\n0,1.5,"5\\""\n1,4,", \\"a\\"\nb"\n0,3,""\n',
    "Spark commas": 'y,m,s,n\n0,"\\",",1.5,",1"\n1,a,4,b\n0,a,3,b\n',
    "paths": 'y,s,n\n0,1.5,"C:\\"\n1,4,"D:\\"\n0,3,""\n',
    "a title with the names": "Table of y and s\ny;s\n0;1,5\n1;4\n0;3\n",
    "a title with a quote": '"Draft\ny,s,n\n0,1.5,"a"\n1,4,b\n0,3,c\n',
    "a wrapped header": '"Patient\nnumber";y;s\n1;0;1,5\n2;1;4\n3;0;3\n',
    "inches": 'n,y,s\n5" nail,0,1.5\nb,1,4\n2" nail,0,3\n',
    "two lines first": 'n,y,s\n"a, b, c\nd",0,1.5\nb,1,4\nc,0,3\n',
    "two lines between": 'y,n,s\n0,"a\n\nb",1.5\n1,b,4\n0,c,3\n',
    "two lines last": 'y,s,n\n0,1.5,"a\nb, c, d"\n1,4,b\n0,3,"c\r\nd"',
    "a long cell": f'y,s,n\n0,1.5,"{"word, " * 900_000}"\n1,4,b\n0,3,c\n',
    "Total knee": "n,y,s\nHip,0,1.5\nKnee,1,4\nTotal knee replacement,0,3\n",
    "Mean platelet": "n,y,s\nHip,0,1.5\nKnee,1,4\nMean platelet volume,0,3\n",
    "Total as a class": "n,y,s\nTotal,0,1.5\nPartial,1,4\nTotal,0,3\n",
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_text_as_programs_write_it_is_read(name, read):
    assert read(SAME_TABLE[name]) == ([0, 1, 0], [1.5, 4, 3])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('n,y,s\na,0,2\n",1,4\n",0,8\nb,1,3\n', "quote opened at row 3"),
        ('y,n,s\n0,a,2\n1,",4\n0,",8\n1,b,3\n', "quote opened at row 3"),
        ('y,s,n\n0,2,a\n1,4,"\n0,8,"\n1,3,b\n', "quote opened at row 3"),
        ('n;y;s\na;0;2\n"Big;1;4\nc;0;1\n5";0;8\n', "quote opened at row 3"),
        ('n,y,s,m\na,0,2,b\n",1,4,b\n",0,8,"c,d"\n', "quote opened at row 3"),
        ('y,s,n,m\n0,2,",a\n1,4,",c"\n', "quote opened at row 2"),
        ('y,s,"n\n0,1,a\n1,2,b"\n0,3,c\n1,4,d\n', "quote opened at row 1"),
        ('y,s,n\n0,2,"a\\"\nb"\n1,4,c\n', "quote opened at row 2"),
        ("id,s,y\n1,0,53,1\n2,0,71,0\n3,0,12,0\n", "Row 2 has 4 cells"),
        ('"id" "s" "k" "at" "y"\n"a" 1 7 2024-01-01 10:00:00 0\n', "Row 2 has 6 cells"),
        ("id;y;k;s;a\n1;0;1;1;50;ok\n2;1;0;9;40;ok\n3;0;0;2;60;ok\n", "Row 2 has 6 cells"),
        ('id;y;k;s\n"a";0;1;1;5\n"b";1;0;9;4\n"c";0;0;2;6\n', "Row 2 has 5 cells"),
        ('"id","y","k","s"\n"1","0","1","1","5"\n"2","1","0","9","4"\n', "Row 2 has 5 cells"),
        ("n,y,s\na,0,1\nb,1,3\nc,0,4\nTOTAL:,1,9\n\n,,\n", "row 5.*totals"),
        ("n,y,s\na,0,1\nb,1,3\nc,0,4\nTotal (n = 3),1,2.7\n", "totals"),
        ("n,y,s\na,0,1\nb,1,3\nc,0,4\nTotal of all wards,1,8\n", "totals"),
        ("k,n,y,s\n1,a,0,1\n2,b,1,3\n3,c,0,4\n,Mean score,0,2.67\n", "totals"),
        ("y,s,n\n0,1,a\n1,3,b\n0,4,c\n1,8,Total\n", "totals"),
    ],
)
def test_rows_that_might_be_lost_shifted_or_summed_are_refused(content, message, read):
    with pytest.raises(cd.InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("cells", "separator", "kind", "values"),
    [
        (["1.3%", "", "9%", "12.5 %"], ",", "number", [0.013, None, 0.09, 0.125]),
        (["1,3%", "100%"], ";", "number", [0.013, 1]),
        (["1,142.35", "242.35", "2,000"], ",", "number", [1142.35, 242.35, 2000]),
        (["1.142,35", "242,35", "2.000"], ";", "amount", [1142.35, 242.35, 2000]),
        (["1.000.000", "12.000", "950"], ";", "amount", [10**6, 12000, 950]),
        (["1 142,35", "2\N{NO-BREAK SPACE}000", "3,5"], ";", "number", [1142.35, 2000, 3.5]),
        (["1'142.35", "3.5"], ";", "number", [1142.35, 3.5]),
        (["1.234", "12.125", "3"], ",", "amount", [1.234, 12.125, 3]),
        (["12.000", "1.500"], ",", "amount", [12, 1.5]),
        (["12.000", "0.500"], ";", "amount", [12, 0.5]),
        (["1"] * 30 + [f"{2**60 + 1}"], ",", "number", [1] * 30 + [2**60 + 1]),
        (["0.5"] * 30 + [f"{2**60}", "NA"], ",", "number", [0.5] * 30 + [2**60, None]),
    ],
)
def test_numbers_that_leave_no_doubt_are_read(cells, separator, kind, values, read):
    assert read(table_of(cells, separator), kind)[1] == values


@pytest.mark.parametrize(
    ("cells", "separator", "kind", "message"),
    [
        (["12.000", "1.000"], ";", "amount", "decimal"),
        (["12,000", "1,000"], ";", "amount", "decimal"),
        (["12.000", "1.000"], "\t", "amount", "decimal"),
        (["1.095", "730"], "\t", "amount", "decimal"),
        (["12.000", "950"], ",", "amount", "decimal"),
        (["1.200", "950"], "\t", "number", "decimal"),
        (["0.5"] * 30 + ["1,234"], ",", "number", "decimal"),
        (["1,142.35", "3,5"], ",", "number", "'3,5' at row 3"),
        (["0,5"] * 30 + ["1.234"], ";", "number", "decimal"),
        (["0.5"] * 30 + ["12%"], ",", "number", "'12%' at row 32"),
        (["12%"] * 30 + ["0.5"] * 30, ",", "number", "'0.5' at row 32"),
        (["0.5"] * 30 + ["n.d."], ",", "number", "'n.d.' at row 32"),
    ],
)
def test_numbers_in_doubt_are_refused(cells, separator, kind, message, read):
    with pytest.raises(cd.InputError, match=message):
        read(table_of(cells, separator), kind)


def test_decimal_commas_in_one_column_put_a_point_in_another_in_doubt(tmp_path):
    (tmp_path / "a.csv").write_text("y\ts\tw\n0\t0,5\t1.234\n1\t1,5\t2.345\n")
    with pytest.raises(cd.InputError, match="decimals or thousands"):
        cd.evaluate(tmp_path / "a.csv", outcome="y", scores="s", sample_weight="w")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-le", "utf-32", "shift_jis", "cp037"])
def test_any_encoding_can_be_stated(encoding, read):
    assert read("y,s\na§,1\nb,2\n".encode(encoding), encoding=encoding)[0] == ["a§", "b"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_an_encoding_is_found_far_down_a_file(encoding, tmp_path):
    content = "y,s\n" + "a,1\n" * 50_000 + "Zürich,2\n" * 50_000
    assert set(columns(tmp_path, content.encode(encoding))[0]) == {"a", "Zürich"}


def test_a_byte_of_another_encoding_beyond_the_sample_is_shown_as_such(tmp_path):
    content = "y,s\n" + f"{'a' * 100},1\n" * 50_000 + "Zürich,2\n"
    assert columns(tmp_path, content.encode("cp1252"))[0][-1] == "Z\\xfcrich"


def test_a_mistyped_column_among_thousands_gets_its_neighbour(tmp_path):
    names = ["y", *(f"gene_{k}" for k in range(5000))]
    (tmp_path / "a.csv").write_text(",".join(names) + "\n" + ("0," * 5000 + "1\n") * 20)
    with pytest.raises(cd.InputError, match="Did you mean 'gene_4321'"):
        cd.evaluate(tmp_path / "a.csv", outcome="y", scores="gen_4321")


_NOTES = st.lists(st.sampled_from([*"\",;\t| \n\r\\'a1é", '""', "Total "]), max_size=6).map("".join)
_ROWS = st.lists(
    st.tuples(st.integers(0, 1), st.integers(-999, 999).map(lambda k: k / 4), _NOTES, _NOTES),
    min_size=1,
    max_size=8,
)
_REFUSALS = "quote opened|cells where the header|totals row"


@settings(max_examples=4 * settings().max_examples)
@given(
    rows=_ROWS,
    order=st.permutations(range(4)),
    dialect=st.fixed_dictionaries(
        {
            "delimiter": st.sampled_from(",;\t| "),
            "lineterminator": st.sampled_from(["\n", "\r\n", "\r"]),
            "quoting": st.sampled_from(
                [csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC, csv.QUOTE_NONE]
            ),
            "doublequote": st.booleans(),
            "quotechar": st.sampled_from('"""\''),
        }
    ),
    piece=st.sampled_from([24, 2**23]),
)
def test_any_dialect_gives_the_table_or_a_refusal(rows, order, dialect, piece, tmp_path):
    # If every row had a cell too many and an empty last one, no reader could tell.
    rows = [(1, 0.5, "a", "b"), *rows]
    escaped = dialect["quoting"] == csv.QUOTE_NONE or not dialect["doublequote"]
    standard = not escaped and dialect["quotechar"] == '"'
    out = io.StringIO()
    writer = csv.writer(out, **dialect, escapechar="\\" if escaped else None)
    writer.writerows([row[at] for at in order] for row in [("y", "s", "m", "n"), *rows])
    try:
        with in_pieces(piece):
            y, s = columns(tmp_path, out.getvalue())
    except cd.InputError:
        notes = "".join(row[2] + row[3] for row in rows)
        assert not standard or {*notes} & {*"\r\nT"}
        with pytest.raises(cd.InputError, match=_REFUSALS + "|no column|not a number"):
            raise
    else:
        assert (y, s) == ([row[0] for row in rows], approx([row[1] for row in rows]))


@settings(max_examples=3 * settings().max_examples)
@given(
    notes=st.lists(
        st.tuples(*[st.sampled_from(["a", "", '"', '"b', 'c"', '""', '"d"', '"e,f"', '\\"'])] * 2),
        min_size=2,
        max_size=6,
    ),
    order=st.permutations(range(4)),
    piece=st.sampled_from([24, 2**23]),
)
def test_stray_quotes_never_lose_a_row(notes, order, piece, tmp_path):
    rows = [("y", "s", "m", "n"), *((k % 2, k, *pair) for k, pair in enumerate(notes))]
    content = "".join(",".join(str(row[at]) for at in order) + "\n" for row in rows)
    try:
        with in_pieces(piece):
            _, s = columns(tmp_path, content)
    except cd.InputError:
        with pytest.raises(cd.InputError, match=_REFUSALS + "|not a number"):
            raise
    else:
        assert s == list(range(len(notes)))
