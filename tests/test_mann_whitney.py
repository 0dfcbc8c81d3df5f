from itertools import combinations

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import concordant as cd

SIDES = ["two-sided", "greater", "less"]
few = st.lists(st.integers(0, 5), min_size=1, max_size=6)


@given(few, few)
def test_the_exact_test_counts_all_relabellings(x, y):
    pooled = x + y
    ranks = stats.rankdata(pooled)
    sums = np.array(
        [ranks[list(chosen)].sum() for chosen in combinations(range(len(pooled)), len(x))]
    )
    upper, lower = np.mean(sums >= sums[0]), np.mean(sums <= sums[0])
    results = [cd.mann_whitney(x, y, alternative=side) for side in SIDES]
    assert [result.pvalue for result in results] == approx(
        [min(1, 2 * min(upper, lower)), upper, lower]
    )
    assert results[0].statistic == sum(oracles.credit(a, b) for a in x for b in y)
    assert results[0].method == "exact"


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize(
    ("method", "digits", "shift"), [("exact", 12, 0.3), ("exact", 12, -3), ("asymptotic", 0, 0.3)]
)
def test_it_matches_scipy(side, method, digits, shift, rng):
    x, y = np.round(rng.normal(shift, 1, 45), digits), np.round(rng.normal(0, 1, 60), digits)
    ours = cd.mann_whitney(x, y, alternative=side, method=method)
    theirs = stats.mannwhitneyu(x, y, alternative=side, method=method)
    assert [ours.statistic, ours.pvalue] == approx(list(theirs), rel=1e-9, abs=0)


def test_with_two_scores_the_exact_test_is_fishers():
    table = [[12, 5], [4000, 9000]]
    result = cd.roc([1, 1, 0, 0], [1, 0, 1, 0], counts=np.ravel(table)).mann_whitney(
        "greater", "exact"
    )
    assert result.pvalue == approx(stats.fisher_exact(table, "greater").pvalue, rel=1e-9)


def test_huge_ties_keep_their_digits():
    table = np.array([[5_002_000, 5_000_000], [5_000_000, 5_003_000]])
    result = cd.roc([1, 1, 0, 0], [1, 0, 1, 0], counts=table.ravel()).mann_whitney()
    assert result.pvalue == approx(stats.chi2_contingency(table, correction=False).pvalue, rel=1e-5)


def test_a_large_exact_test_is_refused_and_auto_avoids_it(rng):
    x, y = rng.normal(size=(2, 3000))
    assert cd.mann_whitney(x, y).method == "skew-corrected"
    with pytest.raises(cd.InputError, match=r"limit is 1e\+10 steps"):
        cd.mann_whitney(x, y, method="exact")


def test_integers_and_floats_are_compared_without_rounding():
    assert cd.mann_whitney(np.array([2**60 + 1]), np.array([2.0**60])).statistic == 1


@pytest.mark.parametrize("option", ["sample_weight", "cluster"])
def test_rows_that_are_not_exchangeable_are_refused(option):
    with pytest.raises(cd.InputError, match=option):
        cd.roc([0, 1, 0, 1], [1, 2, 3, 4], **{option: [1, 1, 2, 2]}).mann_whitney()


@pytest.mark.parametrize("side", SIDES)
def test_without_ties_the_correction_for_skew_changes_nothing(side, rng):
    x, y = rng.normal(0.5, 1, 12), rng.normal(0, 1, 300)
    ours = cd.mann_whitney(x, y, alternative=side, method="skew-corrected")
    assert ours.pvalue == approx(stats.mannwhitneyu(x, y, alternative=side).pvalue, rel=1e-9)
    assert "skew-corrected" in repr(ours)


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize(
    ("drawn", "ties"),
    [
        (3, [0, 19_990, 10]),
        (3, [0, 30, 3]),
        (3, [100, 29_899, 1]),
        (3, [150, 150, 0]),
        (36, [0, 2_016, 20]),
        (36, [4, 2_028, 4]),
        (100, [0, 196, 4]),
        (2_000, [0, 2_030, 6]),
    ],
)
def test_the_corrected_tail_is_at_most_twice_its_level(side, drawn, ties):
    """Over every way to draw the cases from three scores, with its exact chance."""
    ends = np.ndindex(min(drawn, ties[0]) + 1, min(drawn, ties[2]) + 1)
    draws = np.array([[low, drawn - low - high, high] for low, high in ends])
    draws = draws[(draws[:, 1] >= 0) & (draws[:, 1] <= ties[1])]
    chances = stats.multivariate_hypergeom.pmf(draws, ties, drawn)
    curves = (cd.roc([1] * 3 + [0] * 3, [0, 1, 2] * 2, counts=[*d, *(ties - d)]) for d in draws)
    pvalues = np.array([curve.mann_whitney(side, "skew-corrected").pvalue for curve in curves])
    assert chances.sum() == approx(1)
    for pvalue in pvalues:
        assert chances[pvalues <= pvalue].sum() <= 2 * max(pvalue, 1e-5)


@pytest.mark.parametrize("hits", [1, 2, 4, 7])
def test_a_rare_value_gets_about_fishers_p_value(hits):
    table = [[hits, 500 - hits], [200, 200_000]]
    curve = cd.roc([1, 1, 0, 0], [1, 0, 1, 0], counts=np.ravel(table))
    fisher = stats.fisher_exact(table, "greater").pvalue
    assert curve.mann_whitney("greater", "skew-corrected").pvalue == approx(fisher, rel=0.2)
