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
