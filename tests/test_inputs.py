"""Every container, and every way in which input can be wrong."""

from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import oracles
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import concordant as cd

Y = [0, 1, 1, 0, 1, 0]
RANKS = [2, 2, 4, 3, 1, 0]
AUC = float(oracles.binary(Y, RANKS)[0])
GRADES = ["none", "mild", "fair", "bad", "awful"]
NAMED = [GRADES[rank] for rank in RANKS]


def on(values):
    return [values[rank] for rank in RANKS]


SCORES = {
    "tuple": tuple(RANKS),
    "infinities": on([-np.inf, -1.0, 0.0, 1.0, np.inf]),
    "denormals": on([0.0, 5e-324, 1e-323, 1e-310, 1e-300]),
    "int64 that floats would merge": np.array(RANKS) + 2**62,
    "uint64 across the sign bit": np.array(RANKS, "u8") + np.uint64(2**63 - 2),
    "integers past 64 bits": [10**30 + rank for rank in RANKS],
    "large integers among floats": on([0.5, 2**60, 2**60 + 1, 2**60 + 2, np.inf]),
    "negative and past int64": on([-1, 2**63, 2**63 + 1, 2**63 + 2, 2**63 + 3]),
    "decimals": [Decimal(1) + Decimal(rank) / 10**25 for rank in RANKS],
    "fractions": [1 + Fraction(rank, 10**30) for rank in RANKS],
    "large float32 logits": np.array(on([40, 50, 60, 90, 120]), "f4"),
    "big-endian, strided, read-only": np.frombuffer(
        np.repeat(RANKS, 2).astype(">f8").tobytes(), ">f8"
    )[::2],
    "negative stride": np.array(RANKS[::-1], "f8")[::-1],
    "masked with nothing masked": np.ma.array(RANKS),
    "column vector": np.array(RANKS)[:, None],
    "objects": np.array(RANKS, object),
    "timedeltas": [timedelta(hours=rank) for rank in RANKS],
    "pandas": pd.Series(RANKS),
    "pandas nullable": pd.array([2**60 + rank for rank in RANKS], "Int64"),
    "pandas Arrow": pd.Series(RANKS, dtype="double[pyarrow]"),
    "pandas sparse": pd.Series(RANKS, dtype="Sparse[int]"),
    "pandas index": pd.to_timedelta(RANKS, unit="ns"),
    "pandas zoned times": pd.Series(pd.to_datetime(RANKS, unit="h", utc=True)),
    "pandas ordered": pd.Series(pd.Categorical(NAMED, GRADES, ordered=True)),
    "pandas ordered against the numbers": pd.Categorical(
        [9 - rank for rank in RANKS], [9, 8, 7, 6, 5], ordered=True
    ),
    "pandas frame": pd.DataFrame({"a": RANKS}),
    "polars": pl.Series(RANKS, dtype=pl.UInt8),
    "polars 128-bit": pl.Series([2**100 + rank for rank in RANKS], dtype=pl.Int128),
    "polars enum": pl.Series(NAMED, dtype=pl.Enum(GRADES)),
    "polars duration": pl.Series(RANKS).cast(pl.Duration("ms")),
    "polars frame": pl.DataFrame({"a": RANKS}),
    "arrow sliced": pa.array([None, *RANKS]).slice(1),
    "arrow chunked": pa.chunked_array([RANKS[:2], RANKS[2:]]),
    "arrow decimal": pa.array([Decimal(rank) for rank in RANKS]),
    "cells that are arrays": pd.Series(list(np.array(RANKS)[:, None])),
    "cells that are lists": pd.Series([[rank] for rank in RANKS]),
    "sparse matrix": sparse.csr_matrix(np.array(RANKS)[:, None]),
    "sparse vector": sparse.coo_array(np.array(RANKS)),
    "pandas bands": pd.cut(RANKS, 5),
    "pandas periods": pd.PeriodIndex.from_ordinals(RANKS, freq="M"),
    "arrow table": pa.table({"a": RANKS}),
}


@pytest.mark.parametrize("name", SCORES)
def test_scores_keep_their_order_in_any_container(name):
    assert np.ravel(cd.auc(Y, SCORES[name])).tolist() == [AUC]
    assert cd.roc(Y, SCORES[name], direction="lower").auc == pytest.approx(1 - AUC)
    assert cd.c_index(Y, predicted=SCORES[name]) == AUC
    assert cd.c_index(SCORES[name], predicted=RANKS) == 1


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_a_threshold_leads_back_to_its_own_point(name, direction):
    result = cd.roc(Y, SCORES[name], direction=direction)
    for point, threshold in list(enumerate(result.thresholds))[1:]:
        assert result.at(threshold=threshold)._position == point
        assert result.at(threshold=result._threshold_at(point))._position == point


WORDS = [["well", "ill"][y] for y in Y]
LABELS = [
    (np.array(Y, bool), None),
    (np.array(Y, "f2"), None),
    (2 * np.array(Y) - 1, None),
    (1 - np.array(Y), 0),
    (np.array(Y) == 0, False),
    (np.array(Y) + 1, 2),
    (WORDS, "ill"),
    (np.array(WORDS), "ill"),
    (np.array(WORDS, "S"), b"ill"),
    (np.array(WORDS, np.dtypes.StringDType()), "ill"),
    (pd.Series(WORDS), "ill"),
    (pd.Series(WORDS, dtype=object), "ill"),
    (pd.Categorical(WORDS, ["unused", "ill", "well"]), "ill"),
    (pd.Categorical(Y, [1, 0]), None),
    (pd.array(Y, "boolean"), None),
    (pl.Series(WORDS), "ill"),
    (pl.Series(WORDS, dtype=pl.Categorical), "ill"),
    (
        pa.chunked_array([pa.array(part).dictionary_encode() for part in (WORDS[:1], WORDS[1:])]),
        "ill",
    ),
]


@pytest.mark.parametrize(("labels", "positive"), LABELS)
def test_labels_in_any_container(labels, positive):
    assert cd.auc(labels, RANKS, pos_label=positive) == AUC


MISSING = [
    [*RANKS, None],
    [*RANKS, np.nan],
    [*RANKS, pd.NA],
    [*map(Decimal, RANKS), Decimal("NaN")],
    np.ma.array([*RANKS, 9], mask=[0] * 6 + [1]),
    np.array([*RANKS, "NaT"], "m8[D]"),
    pd.array([*(2**60 + rank for rank in RANKS), None], "Int64"),
    pd.Categorical([*NAMED, None], GRADES, ordered=True),
    pl.Series([*(2**60 + rank for rank in RANKS), None]),
    pl.Series([*map(float, RANKS), float("nan")]),
    pa.array([*RANKS, None]),
    pd.cut([*RANKS, np.nan], 5),
    pa.array(pd.cut([*RANKS, np.nan], 5)),
    pd.Series(list(np.array([*RANKS, np.nan])[:, None])),
]


@pytest.mark.parametrize("score", MISSING)
def test_a_missing_score_is_refused_or_dropped(score):
    with pytest.raises(cd.InputError, match=r"y_score.*missing.*position 6.*omit"):
        cd.auc([*Y, 1], score)
    assert cd.auc([*Y, 1], score, nan_policy="omit") == AUC


@pytest.mark.parametrize(
    "labels",
    [[*WORDS, np.nan], [*WORDS, None], pd.Series([*WORDS, None]), pl.Series([*WORDS, None])],
)
def test_a_missing_label_is_not_a_control(labels):
    with pytest.raises(cd.InputError, match=r"y_true.*missing"):
        cd.auc(labels, [*RANKS, 9], pos_label="ill")
    assert cd.auc(labels, [*RANKS, 9], pos_label="ill", nan_policy="omit") == AUC


REFUSED = [
    ([], [], {}, "empty"),
    ([1, 1], [1, 2], {}, "only one class.*no controls"),
    (["a", "a"], [1, 2], {}, "only one class"),
    ([1, 2], [1, 2], {}, "pos_label"),
    (["a", "b"], [1, 2], {"pos_label": "A"}, "'A'.*holds 'a', 'b'"),
    ([0, 1, 2], [1, 2, 3], {"pos_label": 1}, "3 distinct labels"),
    ([-1, 0, 1], [1, 2, 3], {}, "3 distinct labels"),
    ([0.2, 0.9, 0.4], [0, 1, 0], {}, "swapped"),
    ([0, 1, 2], [1, 2, None], {"nan_policy": "omit"}, "3 distinct labels"),
    ([0, "a"], [1, 2], {"pos_label": "a"}, "mixes"),
    ([0, 1], ["9", "10"], {}, "numeric"),
    ([0, 1], pd.Categorical([1, 2]), {}, "ordered categorical"),
    ([0, 1], pl.Series(["a", "b"], dtype=pl.Categorical), {}, "numeric"),
    ([0, 1], [1j, 2j], {}, "real numbers"),
    ([0, 1], [1, 2, 3], {}, "same length"),
    ([0, 1], [[1, 2], [3]], {}, "different lengths"),
    ([0, 1], pd.Series(list(np.eye(2))), {}, "one number or label per row.*position 0"),
    ([0, 1], pd.Series([{1}, {2}]), {}, "one number or label per row"),
    ([0, 1], np.zeros(2, [("event", "?"), ("time", "f8")]), {}, "fields 'event', 'time'"),
    (sparse.coo_array((10**5, 10**5)), [0, 1], {}, "limit.*screen"),
    ([0, 1], np.ones((2, 2, 2)), {}, "shape"),
    ([0, 1], {1, 2}, {}, "one value per row"),
    ([0, 1], None, {}, "one value per row"),
    (pd.Series([0, 1]), pd.Series([1.0, 2.0], index=[1, 0]), {}, "indexes"),
    (pd.Series([0, 1]), pd.DataFrame({"a": [1.0, 2.0], "b": 1.0}, index=[1, 0]), {}, "indexes"),
    ([0, 1], [1, 2], {"sample_weight": [1, -1]}, "negative.*position 1"),
    ([0, 1], [1, 2], {"sample_weight": [1, np.inf]}, "finite"),
    ([0, 1], [1, 2], {"sample_weight": [1, 0]}, "only one class"),
    ([0, 1], [1, 2], {"sample_weight": [1, 1e-200]}, "too small"),
    ([0, 1], [1, 2], {"sample_weight": ["1", "2"]}, "numeric"),
    ([0, 1], [1, 2], {"counts": [1, 1.5]}, "fractional.*sample_weight"),
    ([0, 1], [1, 2], {"counts": [1, 1e300]}, "limit"),
    ([0, 1], [None, None], {"nan_policy": "omit"}, "No rows are left"),
    ([0, 1], [1, 2], {"direction": "auto"}, "direction.*'higher', 'lower'"),
    ([0, 1], [1, 2], {"nan_policy": "propagate"}, "nan_policy"),
]


@pytest.mark.parametrize(("y", "score", "options", "message"), REFUSED)
def test_bad_input_is_refused_by_name(y, score, options, message):
    with pytest.raises(cd.InputError, match=message):
        cd.auc(y, score, **options)


def test_roc_hints_at_the_right_column_of_probabilities():
    with pytest.raises(cd.InputError, match=r"\[:, 1\]"):
        cd.roc([0, 1], [[0.9, 0.1], [0.2, 0.8]])


def test_a_yes_no_score_gives_the_mean_of_sensitivity_and_specificity():
    assert cd.auc([1, 1, 0, 0, 0], np.array([1, 0, 0, 0, 1], bool)) == pytest.approx(
        (1 / 2 + 2 / 3) / 2
    )


def test_narrow_weights_are_summed_in_full_precision():
    y, score = np.tile(Y, 2000), np.tile(RANKS, 2000)
    assert cd.auc(y, score, sample_weight=np.ones(y.size, "f2")) == AUC


@pytest.mark.parametrize(
    "make",
    [
        lambda y, s, w: cd.roc(y, s),
        lambda y, s, w: cd.roc(y, s, sample_weight=w, counts=w),
        lambda y, s, w: cd.concordance(w, y, risk=s, sample_weight=w),
        lambda y, s, w: cd.dynamic_auc(w, y, risk=s, times=[2], sample_weight=w).roc(2),
    ],
)
def test_input_and_result_never_change_each_other(make, rng):
    arrays = rng.random(60) < 0.5, rng.normal(size=60), rng.integers(1, 5, 60).astype(float)
    copies = [array.copy() for array in arrays]
    result, expected = make(*arrays), make(*copies)
    expected.to_dict()
    assert all(map(np.array_equal, arrays, copies))
    for array in arrays:
        array[:] = 0
    assert result.to_dict() == expected.to_dict()
    assert cd.compare(result, expected, paired=True).pvalue == 1


def test_any_nonzero_byte_of_a_boolean_is_true():
    mask = np.array([0, 255, 0, 7], np.uint8).view(bool)  # as Pillow makes them
    assert cd.auc(mask, [1, 3, 2, 0]) == cd.auc(mask, np.array([1.0, 3, 2, 0])) == 0.5
    assert cd.roc(mask, [1, 3, 2, 0], sample_weight=[1, 3, 1, 1]).auc == 0.75
    assert cd.c_index(np.arange(4.0), mask, risk=np.array([0.0, 2, 3, 1])) == 0.5
