import math
from fractions import Fraction

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse

import concordant as cd

DTYPES = ["f8", "f4", "f2", "i8", "i4", "i1", "u1", "u8", ">f8", "m8[s]", "g"]


@st.composite
def samples(draw):
    """Few values, so many ties, with at least two rows in each class."""
    rows = draw(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=16))
    rows += [(label, draw(st.integers(0, 5))) for label in (False, False, True, True)]
    y, score = zip(*draw(st.permutations(rows)), strict=True)
    return np.array(y), np.array(score)


def amounts(data, size, values):
    return data.draw(st.none() | st.lists(values, min_size=size, max_size=size).map(np.array))


@given(samples(), st.sampled_from(DTYPES), st.booleans(), st.data())
def test_every_option_matches_the_all_pairs_count(sample, dtype, lower, data):
    y, score = sample
    weight = amounts(data, y.size, st.sampled_from([0.1, 1, 2.5, 30]))
    counts = amounts(data, y.size, st.integers(1, 3))
    options = {
        "sample_weight": weight,
        "counts": counts,
        "direction": "lower" if lower else "higher",
    }
    rows = np.repeat(np.arange(y.size), 1 if counts is None else counts)
    auc, pairs, influence = oracles.binary(
        y[rows], (-score if lower else score)[rows], None if weight is None else weight[rows]
    )
    result = cd.roc(y, score.astype(dtype), **options)
    if weight is None:
        assert cd.auc(y, score.astype(dtype), **options) == result.auc == float(auc)
        assert oracles.five(result.pairs) == pairs
        assert {type(count) for count in oracles.five(result.pairs)} == {int}
    else:
        assert [cd.auc(y, score.astype(dtype), **options), result.auc] == approx(
            [auc] * 2, abs=1e-13
        )
        assert oracles.five(result.pairs) == approx(pairs, abs=1e-9)
    assert result.influence[rows] == approx(np.array(influence, float), abs=1e-13)
    assert result.se == approx(
        math.sqrt(oracles.binary_covariance(y[rows], influence, influence)), abs=1e-13
    )
    assert np.trapezoid(result.tpr, result.fpr) == approx(auc, abs=1e-13)


@given(samples(), st.data())
def test_clustered_covariance_is_obuchowskis(sample, data):
    y, a = sample
    b, cluster = (
        np.array(data.draw(st.lists(st.integers(0, 4), min_size=y.size, max_size=y.size)))
        for _ in range(2)
    )
    weight, counts = (
        amounts(data, y.size, st.sampled_from([0.5, 1, 3])),
        amounts(data, y.size, st.integers(1, 3)),
    )
    results = [cd.roc(y, s, cluster=cluster, sample_weight=weight, counts=counts) for s in (a, b)]
    if min(len(set(cluster[y])), len(set(cluster[~y]))) < 2:
        with pytest.raises(cd.InputError, match="at least two clusters"):
            results[0].ci()
        return
    rows = np.repeat(np.arange(y.size), 1 if counts is None else counts)
    pulls = [
        oracles.binary(y[rows], s[rows], None if weight is None else weight[rows])[2]
        for s in (a, b)
    ]
    expected = [
        [oracles.binary_covariance(y[rows], p, q, cluster[rows]) for q in pulls] for p in pulls
    ]
    assert results[0].se ** 2 == approx(expected[0][0], abs=1e-13)
    if expected[0][0] + expected[1][1] - 2 * expected[0][1] > 1e-12:
        assert cd.compare(*results, paired=True).covariance == approx(np.array(expected), abs=1e-13)


SHAPES = {
    "random": lambda rng, n: rng.normal(size=n),
    "float32": lambda rng, n: rng.normal(size=n).astype("f4"),
    "few values": lambda rng, n: rng.integers(-20, 20, n) / 4,
    "signed zeros": lambda rng, n: rng.choice([0.0, -0.0, 1.0, -np.inf, np.inf], n),
    "more values than the hash table holds": lambda rng, n: np.where(
        rng.random(n) < 0.7, 0, rng.normal(size=n)
    ),
    "constant": lambda rng, n: np.ones(n),
    "sorted": lambda rng, n: np.arange(n, dtype="f8"),
    "neighbouring floats and an outlier": lambda rng, n: np.append(
        1 + rng.integers(0, n, n - 1) * 2.0**-52, -1e300
    ),
    "clumps of neighbouring floats": lambda rng, n: (
        rng.integers(-n // 60, n // 60, n) * (1 + rng.integers(0, 9, n) * 2.0**-52)
    ),
    "extreme integers": lambda rng, n: (
        rng.choice([-(2**63), 2**63 - 1000], n) + rng.integers(0, 1000, n)
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("rows", "share"), [(700, 0.5), (3000, 0.01), (150_000, 0.3), (150_000, 0.99)]
)
def test_fast_paths_agree_on_any_number_of_threads(shape, rows, share, rng, use_threads):
    score, y = SHAPES[shape](rng, rows), rng.random(rows) < share
    expected, weight, seen = float(oracles.ranked_auc(y, score)), rng.random(rows), set()
    for threads in 1, 2, 4:
        use_threads(threads)
        result, counted = cd.roc(y, score), cd.roc(y, score, counts=np.ones(rows))
        assert cd.auc(y, score) == cd.auc(y.astype(int), score) == result.auc == expected
        assert cd.auc(y, score, sample_weight=np.ones(rows)) == counted.auc == expected
        assert result.se == approx(counted.se, rel=1e-10)
        assert np.array_equal(result.thresholds[1:], np.unique(score)[::-1])
        seen.add((result.se, cd.roc(y, score, sample_weight=weight).se))
    assert len(seen) == 1


@pytest.mark.parametrize("bad", [("y", 2, "binary"), ("score", np.nan, "missing")])
@pytest.mark.parametrize("values", [10, 10**9])
def test_one_bad_value_among_many_rows_is_found(bad, values, rng, use_threads):
    use_threads(3)
    data = {"y": rng.integers(2, size=200_001), "score": rng.integers(values, size=200_001) / 2}
    data[bad[0]][123_457] = bad[1]
    with pytest.raises(cd.InputError, match=f"{bad[2]}.*position 123457"):
        cd.auc(data["y"], data["score"])


def test_pair_counts_are_exact_past_2_to_the_53():
    a, b, c, d = 10**14 + 1, 10**13 + 3, 10**12 + 7, 10**14 + 9
    result = cd.roc([0, 1, 0, 1], [1, 1, 2, 2], counts=[a, b, c, d])
    same = sum(k * (k - 1) // 2 for k in (a, b, c, d))
    assert oracles.five(result.pairs) == [a * d, b * c, a * b + c * d, a * c + b * d, same]
    assert result.auc == float(Fraction(2 * a * d + a * b + c * d, 2 * (a + c) * (b + d)))


@pytest.mark.parametrize("scale", [1e-300, 1e-30, 7.5, 1e30, 1e300])
def test_scaling_the_weights_changes_nothing(scale, rng):
    y, score, weight = rng.random(40) < 0.4, rng.integers(9, size=40), rng.random(40)
    base, scaled = (cd.roc(y, score, sample_weight=weight * k) for k in (1, scale))
    assert [scaled.auc, scaled.se, *scaled.ci(), scaled.pairs.tau_b] == approx(
        [base.auc, base.se, *base.ci(), base.pairs.tau_b], rel=1e-12
    )


def test_each_column_is_scored_as_if_alone(rng):
    y, scores = rng.random((3000, 30)) < 0.5, rng.normal(size=(3000, 30))
    assert cd.auc(y, scores).tolist() == [cd.auc(y[:, k], scores[:, k]) for k in range(30)]
    scores[5, 1] = np.nan
    labels = np.where(y[:, 0], "ill", "well")
    alone = [cd.auc(y[:, 0], column, nan_policy="omit") for column in scores.T]
    assert cd.auc(labels, scores, pos_label="ill", nan_policy="omit").tolist() == alone
    with pytest.raises(cd.InputError, match=r"y_score\[:, 1\]"):
        cd.auc(y[:, 0], scores)


def test_the_curve_has_one_point_for_each_distinct_score():
    result = cd.roc([1, 0, 0, 1, 1, 0], [9, 9, 4, 4, 9, 0])
    assert result.thresholds.tolist() == [math.inf, 9, 4, 0]
    assert (result.fpr * 3).tolist() == [0, 1, 2, 3]
    assert (result.tpr * 3).tolist() == [0, 2, 3, 3]
    assert (result.ks, result.ks_threshold) == (approx(1 / 3), 9)
    assert cd.roc([1, 0], [1, 2], direction="lower").thresholds.tolist() == [-math.inf, 1, 2]


def test_rows_left_out_have_no_influence_and_are_counted():
    y, score = [0, 1, None, 0, 1, 1, 0], [1, 2, 3, 4, np.nan, 6, 0]
    result = cd.roc(y, score, nan_policy="omit", counts=[1, 1, 5, 1, 2, 1, 0])
    assert (result.n, result.dropped) == (4, 7)
    assert result.influence.tolist() == [0.125, -0.125, 0, -0.125, 0, 0.125, 0]
    assert "7 dropped" in repr(result)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize(
    "options", [{}, {"direction": "lower"}, {"sample_weight": np.arange(1.0, 81)}]
)
def test_sparse_and_short_columns_are_scored_as_if_alone(layout, options, rng):
    scores = rng.normal(size=(80, 40)).round(1) * (rng.random((80, 40)) < 0.3)
    y = np.where(rng.random(80) < 0.4, 1.0, 0.0)
    scores[3, 7] = y[5] = np.nan
    alone = [cd.auc(y, column, nan_policy="omit", **options) for column in scores.T]
    assert cd.auc(y, layout(scores), nan_policy="omit", **options).tolist() == alone
    y[5] = 0
    with pytest.raises(cd.InputError, match=r"`y_score\[:, 7\]` has a missing .* position 3"):
        cd.auc(y, layout(scores), **options)
    scores[y == 1, 9] = np.nan
    with pytest.raises(cd.UndefinedError, match="no cases"):
        cd.auc(y, layout(scores), nan_policy="omit", **options)
