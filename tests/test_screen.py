import csv
import io
import json
import pickle
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot
from pytest import approx
from scipy import sparse, stats

import concordant as cd


def untidy(scores, layout):
    """Every cell stored twice, zeros too, in reverse order, as halves that add up to it."""
    lines = scores if layout is sparse.csr_array else scores.T
    indices = np.tile(np.arange(lines.shape[1])[::-1], 2 * len(lines))
    indptr = 2 * lines.shape[1] * np.arange(len(lines) + 1)
    return layout((np.tile(lines[:, ::-1] / 2, 2).ravel(), indices, indptr), scores.shape)


def named(scores):
    return {f"c{position}": column for position, column in enumerate(scores.T)}


LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "list": np.ndarray.tolist,
    "masked": lambda x: np.ma.masked_array(np.where(x == x, x, 1), x != x),
    "CSR": sparse.csr_array,
    "CSC": sparse.csc_matrix,
    "COO": sparse.coo_array,
    "LIL": sparse.lil_matrix,
    "untidy CSR": lambda x: untidy(x, sparse.csr_array),
    "untidy CSC": lambda x: untidy(x, sparse.csc_array),
    "pandas": pd.DataFrame,
    "sparse pandas": lambda x: pd.DataFrame(x).astype(pd.SparseDtype(float, 0)),
    "Polars": lambda x: pl.DataFrame(named(x), nan_to_null=True),
    "Arrow": lambda x: pa.table(named(x)),
}
VALUES = [0.0] * 5 + [-0.0, 1.0, 1.0, 2.0, -1.0, -3.0, np.inf, -np.inf, np.nan]
NEIGHBOURS = [0.1, np.nextafter(0.1, 1), -0.1, np.nextafter(-0.1, 0), 1e-323]


def assert_cells_match(result, labels, scores, **test):
    """Each cell against `roc` and `mann_whitney` on its own rows."""
    low, high = result.ci(0.9)
    for cell in np.ndindex(result.auc.shape):
        column, own = scores[:, cell[1]], labels == result.groups[cell[0]]
        rival = ~own if result.reference is None else labels == result.reference
        x, y = (column[rows & (column == column)] for rows in (own, rival))
        assert (result.cases[cell], result.controls[cell]) == (x.size, y.size)
        found = [result.auc, result.statistic, result.pvalue, result.se, low, high]
        expected = [np.nan] * 6
        if x.size and y.size:
            curve = cd.roc([1] * x.size + [0] * y.size, np.concatenate([x, y]))
            alone = cd.mann_whitney(x, y, **test)
            expected[:3] = curve.auc, alone.statistic, alone.pvalue
            if min(x.size, y.size) > 1:
                expected[3:] = curve.se, *curve.ci(0.9)
        assert [part[cell] for part in found] == approx(expected, rel=1e-9, abs=1e-15, nan_ok=True)


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=25)
@given(
    st.integers(0, 2**32),
    st.sampled_from([None, "a", "c"]),
    st.sampled_from(["two-sided", "greater", "less"]),
    st.sampled_from(["auto", "exact", "skew-corrected", "asymptotic"]),
)
def test_each_cell_is_what_its_column_gives_alone(layout, seed, reference, alternative, method):
    rng = np.random.default_rng(seed)
    labels = rng.permutation([*"abc", *rng.choice(list("aabcd"), rng.integers(30))])
    values = VALUES + NEIGHBOURS * rng.integers(2)
    shares = rng.dirichlet(np.full(len(values), 0.2), 3)
    scores = np.array([rng.choice(values, labels.size, p=share) for share in shares]).T
    test = {"alternative": alternative, "method": method}
    result = cd.screen(
        labels, LAYOUTS[layout](scores), reference=reference, nan_policy="omit", **test
    )
    assert result.groups.tolist() == sorted(set(labels) - {reference})
    assert_cells_match(result, labels, scores, **test)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "values",
    [
        np.array([False, True]),
        np.array([0, 0, 3, 255], "u1"),
        np.array([0, -2, 0.1, 7], "f4"),
        np.array([0, 0, 2**53, 2**53 - 1, -5]),
        np.array([0, 2**62, 2**62 + 1, -(2**63), 1 - 2**63]),
        np.array([0, 2**64 - 1, 2**64 - 2], "u8"),
        np.array([0, 1, 1 + np.finfo("g").eps, -1], "g"),
    ],
    ids=lambda values: values.dtype.name,
)
def test_scores_of_every_dtype_tie_only_when_equal(layout, values, rng):
    labels, scores = rng.integers(3, size=40), rng.choice(values, (40, 3))
    assert_cells_match(cd.screen(labels, layout(scores)), labels, scores)


def test_a_table_may_mix_dates_categories_and_numbers():
    grade = pd.Categorical(["low", "high", None, "high"], ["low", "high"], ordered=True)
    day = pd.to_datetime([3, 1, 2, None]) + pd.Timedelta(days=20_000)
    table = pd.DataFrame({"grade": grade, "day": day, "big": 2**60 + np.array([0, 2, 1, 3])})
    result = cd.screen([0, 1, 0, 1], table, nan_policy="omit")
    assert result.names.tolist() == ["grade", "day", "big"]
    assert result.auc.tolist() == [[1, 0, 1]]


@pytest.mark.parametrize("reference", [None, 2])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_many_blocks_agree_in_any_layout_on_any_threads(reference, dtype, rng, use_threads):
    labels, share = rng.integers(5, size=6000), rng.random(80) ** 2
    scores = (rng.normal(size=(6000, 80)) * (rng.random((6000, 80)) < share)).astype(dtype)
    scores[:, ::2] = scores[:, ::2].round()
    seen = set()
    for threads, layout in (1, "C"), (3, "Fortran"), (2, "CSR"), (4, "CSC"):
        use_threads(threads)
        result = cd.screen(labels, LAYOUTS[layout](scores), reference=reference)
        seen.add(np.array([result.auc, result.se, result.adjusted_pvalue]).tobytes())
    assert len(seen) == 1
    assert_cells_match(result, labels, scores, method="skew-corrected")


def test_a_tiny_error_keeps_its_digits():
    scores = np.arange(600_000.0)
    scores[299_999] = 300_000.5
    labels = np.arange(600_000) >= 300_000
    assert cd.screen(labels, scores).se[0, 0] == approx(2**0.5 / 300_000**2, rel=1e-12, abs=0)


@pytest.mark.parametrize("method", ["auto", "skew-corrected", "asymptotic"])
@pytest.mark.parametrize("reference", [None, 0])
def test_a_constant_column_is_no_evidence(method, reference):
    scores = np.tile([0, 0.1, -7], (9, 1))
    result = cd.screen([0, 1, 2] * 3, scores, method=method, reference=reference)
    assert [{*part.flat} for part in (result.auc, result.se, result.pvalue)] == [{0.5}, {0}, {1}]


@pytest.mark.parametrize(
    ("labels", "options", "groups"),
    [
        ([True, False] * 3, {}, [True]),
        ([-1, 1] * 3, {}, [1]),
        ([0, 1] * 3, {"reference": 1}, [0]),
        ([1, 2] * 3, {}, [1, 2]),
        (list("cabcab"), {"pos_label": "b"}, ["b"]),
        (list("cabcab"), {"pos_label": "b", "reference": "c"}, ["b"]),
    ],
)
def test_binary_labels_or_a_positive_label_give_one_group(labels, options, groups, rng):
    scores = rng.normal(size=(6, 2))
    result = cd.screen(labels, scores, **options)
    assert result.groups.tolist() == groups
    assert_cells_match(result, np.array(labels), scores)


def test_a_row_without_a_label_is_left_out_of_every_column(rng):
    scores = rng.normal(size=(7, 2))
    result = cd.screen([*"ababab", None], sparse.csr_array(scores), nan_policy="omit")
    assert_cells_match(result, np.array(list("ababab")), scores[:6])


def test_p_values_are_adjusted_within_each_group_over_the_tests_made(rng):
    labels, scores = np.arange(60) % 3, rng.normal(size=(60, 12))
    scores[labels == 0, :4] += 1
    scores[labels == 1, 5] = np.nan
    for adjust, expected in {
        "fdr": stats.false_discovery_control,
        "bonferroni": lambda p: np.minimum(1, p * p.size),
        "holm": lambda p: [min(1, max(q * sum(p >= q) for q in p[p <= own])) for own in p],
        "none": lambda p: p,
    }.items():
        result = cd.screen(labels, scores, adjust=adjust, nan_policy="omit")
        assert np.argwhere(np.isnan(result.adjusted_pvalue)).tolist() == [[1, 5]]
        for raw, adjusted in zip(result.pvalue, result.adjusted_pvalue, strict=True):
            assert adjusted[raw == raw] == approx(expected(raw[raw == raw]))


def test_shuffled_labels_give_few_discoveries_where_the_normal_law_gives_many(rng):
    counts = rng.poisson(np.geomspace(0.001, 0.3, 1000), (3000, 1000))
    labels = np.maximum(0, rng.permutation(3000) // 10 - 99)
    default, normal = (
        (cd.screen(labels, counts, reference=0, method=method).adjusted_pvalue <= 0.05).any(axis=1)
        for method in ("auto", "asymptotic")
    )
    assert default.mean() <= 0.07
    assert normal.mean() > 0.9


def test_each_cell_says_which_test_it_used(rng):
    labels, scores = np.repeat([0, 1, 2], [4, 200, 200]), rng.normal(size=(404, 2))
    result = cd.screen(labels, scores)
    assert result.method == "exact or skew-corrected"
    assert result.to_pandas().method.tolist() == ["exact"] * 2 + ["skew-corrected"] * 4
    assert_cells_match(result, labels, scores)


def test_sparse_input_is_neither_changed_nor_made_dense(rng):
    scores = sparse.random_array((100_000, 2_000), density=0.005, format="csr", rng=rng)
    labels = rng.integers(4, size=100_000)
    cd.screen(labels[:99], scores[:99])
    tracemalloc.start()
    cd.screen(labels, scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * (scores.data.nbytes + scores.indices.nbytes)
    for layout in sparse.csr_array, sparse.csc_array:
        given = untidy(np.eye(4), layout)
        before = given.data.tolist(), given.indices.tolist(), given.indptr.tolist()
        cd.screen([0, 1, 0, 1], given)
        assert (given.data.tolist(), given.indices.tolist(), given.indptr.tolist()) == before


def damaged(layout, part, value):
    matrix = layout(np.eye(4))
    getattr(matrix, part)[1] = value
    return matrix


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": list("aaaa")}, "only one class"),
        ({"labels": list("aab")}, "3 rows but `scores` has 4"),
        ({"labels": ["a", None, "b", "b"]}, "`labels` has a missing value .* position 1"),
        ({"labels": [], "scores": np.empty((0, 2))}, "is empty"),
        ({"scores": np.empty((4, 0))}, r"shape \(4, 0\)"),
        ({"scores": sparse.csr_array(np.diag([1, 1, np.nan, 1]))}, r":, 2\]` has a missing .* 2"),
        ({"scores": sparse.csr_array(np.eye(4) * 1j)}, "real numbers"),
        ({"scores": damaged(sparse.csr_array, "indices", 4)}, "outside its shape"),
        ({"scores": damaged(sparse.csc_array, "indices", -1)}, "outside its shape"),
        ({"scores": damaged(sparse.csr_array, "indptr", 99)}, "not a valid sparse"),
        ({"scores": pd.DataFrame({"x": range(4), "y": list("wxyz")})}, r":, 1\]` must be numeric"),
        ({"labels": pd.Series(list("aabb"))[::-1], "scores": pd.DataFrame(np.eye(4))}, "indexes"),
        ({"reference": "z"}, "`reference` is 'z', but `labels` holds 'a', 'b'"),
        ({"pos_label": "a", "reference": "a"}, "different groups"),
        ({"names": ["x"]}, "4 names"),
        ({"names": "wxyz"}, "4 names"),
        ({"nan_policy": None}, "`nan_policy` must be one of"),
        ({"adjust": "bh"}, "`adjust` must be one of"),
        ({"labels": range(30_000), "scores": sparse.csr_array((30_000, 10**7))}, "over the limit"),
        ({"labels": [0, 1] * 900, "scores": np.arange(1800), "method": "exact"}, "too large"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, message):
    with pytest.raises(cd.InputError, match=message):
        cd.screen(**{"labels": list("aabb"), "scores": np.eye(4)} | change)


@pytest.fixture
def small():
    """Group c has one row, and none in the last column."""
    scores = [[9, 1, 5], [8, 2, 1], [7, 4, 4], [1, 3, 2], [2, 5, 3], [3, 6, 6], [4, 7, np.nan]]
    return {"labels": list("aaabbbc"), "scores": scores, "names": ["up", "down", "$flat$"]}


@pytest.mark.parametrize(
    ("alternative", "best"),
    [
        ("two-sided", ["up", "down", "$flat$"]),
        ("greater", ["up", "$flat$", "down"]),
        ("less", ["down", "$flat$", "up"]),
    ],
)
@pytest.mark.parametrize("by", ["auc", "pvalue"])
def test_the_best_columns_follow_the_alternative(alternative, best, by, small):
    rows = cd.screen(**small, alternative=alternative, nan_policy="omit").top(5, by=by)
    assert [row["name"] for row in rows[:3]] == best
    assert [row["group"] for row in rows] == list("aaabbbccc")


def test_undefined_cells_give_their_reason(small):
    result = cd.screen(**small, nan_policy="omit")
    lone, _, empty = result.top()[-3:]
    assert (lone["auc"], lone["low"], lone["cases"]) == (1, None, 1)
    assert "one row" in lone["reason"]
    assert (empty["auc"], empty["pvalue"], empty["method"], empty["cases"]) == (None, None, None, 0)
    assert "no rows" in empty["reason"]
    assert "1 cell, with too few rows" in repr(result)


def test_the_tables_the_figure_and_a_pickle_hold_the_same_cells(small):
    result = cd.screen(**small, nan_policy="omit")
    assert pickle.loads(pickle.dumps(result)).top() == result.top()
    assert result.to_polars(top=2).to_dicts() == result.top(2)
    table = result.to_pandas(level=0.8)
    assert table.name.tolist() == small["names"] * 3
    assert table.high.tolist() == approx(result.ci(0.8)[1].ravel(), nan_ok=True)
    ax = result.plot(top=1)
    ax.figure.canvas.draw()
    assert ax.collections[1].get_offsets()[:, 0].tolist() == [row["auc"] for row in result.top(1)]
    pyplot.close("all")


@pytest.mark.heavy
def test_the_guides_recipe_runs_on_anndata_and_its_results_can_be_saved(rng, tmp_path):
    import anndata

    cell_type, counts = np.tile(["A", "B", "C"], 100), rng.poisson(0.2, (300, 40))
    counts[cell_type == "B", 7] += 3
    genes = pd.DataFrame(index=[f"gene {number}" for number in range(40)])
    adata = anndata.AnnData(sparse.csr_matrix(counts, dtype="f4"), {"cell_type": cell_type}, genes)
    adata.strings_to_categoricals()
    guide = (Path(__file__).parents[1] / "docs/screening.md").read_text(encoding="utf-8")
    exec(re.search(r"```py\n(.*?)```", guide, re.DOTALL)[1], {"cd": cd, "adata": adata})
    adata.write_h5ad(tmp_path / "cells.h5ad")
    saved = anndata.read_h5ad(tmp_path / "cells.h5ad")
    assert saved.uns["markers"].query("group == 'B'").name.iloc[0] == "gene 7"
    assert saved.varm["auc"][:, 1].tolist() == cd.auc(cell_type == "B", counts).tolist()


HOSTILE = "=1+[red]$x$\x1b[2J`top`{0}"


@pytest.fixture
def frame(rng):
    frame = pd.DataFrame(rng.normal(size=(30, 3)).round(1), columns=["id", "dose", HOSTILE])
    return frame.assign(note="fine", arm=np.tile(["control", "low", HOSTILE], 10))


@pytest.fixture
def command(frame, run, tmp_path):
    def call(*arguments):
        frame.to_csv(tmp_path / "arms.csv", index=False)
        return run("screen", tmp_path / "arms.csv", "--outcome", "arm", *arguments)

    return call


def test_the_command_screens_the_numeric_columns_and_names_the_others(command, frame):
    options = {"reference": "control", "alternative": "less", "adjust": "holm"}
    flags = [f"--{name}={value}" for name, value in options.items()]
    printed = json.loads(command(*flags, "--exclude=id", "--level=0.9", "--format=json").stdout)
    expected = cd.screen(frame.arm, frame[["dose", HOSTILE]], **options)
    assert printed["results"] == expected.top(level=0.9)
    assert (printed["left_out"], printed["reference"]) == (["note"], "control")


def test_a_typed_label_finds_its_number(command, frame):
    frame["arm"] = np.tile([1, 2, 3], 10)
    done = command("--positive", "2", "--reference", "3.0", "--top", "1", "--format", "json")
    assert [(row["group"], row["controls"]) for row in json.loads(done.stdout)["results"]] == [
        (2, 10)
    ]


def test_names_stay_text_in_every_output(command, tmp_path):
    table = command("--plot", tmp_path / "best.svg").stdout
    assert "\x1b" not in table
    assert table.count(r"=1+[red]$x$\x1b[2J") == 6
    assert "Left out as not numeric: 'note'" in table
    assert "=1+[red]$x$" in (tmp_path / "best.svg").read_text(encoding="utf-8")
    done = command("--format", "csv", "--positive", "low")
    names = {row["name"] for row in csv.DictReader(io.StringIO(done.stdout))}
    assert names == {"id", "dose", "'" + HOSTILE}
    assert "'note'" in done.stderr


def test_the_command_names_a_missing_cell_or_leaves_it_out(command, frame):
    frame.loc[4, "dose"] = np.nan
    done = command()
    assert done.exit_code == 2
    assert "column 'dose' has a missing value" in done.stderr
    assert "--drop-missing" in done.stderr
    rows = json.loads(command("--drop-missing", "--positive=low", "--format=json").stdout)[
        "results"
    ]
    assert {row["name"]: row["cases"] for row in rows} == {"id": 10, "dose": 9, HOSTILE: 10}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--reference", "none"], "--reference is 'none', but column 'arm' holds"),
        (["--exclude", "id", "--exclude", "dose", "--exclude", HOSTILE], "no numeric column"),
        (["--level", "95"], "--level must be"),
    ],
)
def test_the_command_refuses_in_its_own_words(arguments, message, command):
    done = command(*arguments)
    assert done.exit_code == 2
    assert message in done.stderr


def test_a_sparse_matrix_is_no_sequence_of_names_or_bounds():
    y, matrix = [0, 1], sparse.csr_matrix(np.eye(2))
    with pytest.raises(cd.InputError, match="`names` must be a sequence"):
        cd.screen(y, matrix, names=matrix)
    with pytest.raises(cd.InputError, match="must be a range"):
        cd.roc(y, y).partial_auc(specificity=matrix)
