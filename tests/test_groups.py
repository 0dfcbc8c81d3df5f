import numpy as np
import oracles
import pandas as pd
import pytest
from pytest import approx

import concordant as cd


@pytest.mark.parametrize("average", ["equal", "rows", "positives", "pairs"])
@pytest.mark.parametrize(
    "label", [lambda g: g - 7, lambda g: g * 10**12, lambda g: g / 4, np.vectorize("u{:04}".format)]
)
def test_grouped_auc_is_the_weighted_mean_of_the_groups(average, label, rng, use_threads):
    use_threads(2)
    group = np.minimum(rng.zipf(1.6, 70_000), 2000)
    y, score = rng.random(group.size) < 0.3, np.round(rng.normal(size=group.size), 1)
    members = {g: np.flatnonzero(group == g) for g in np.unique(group)}
    used = {g: rows for g, rows in members.items() if 0 < y[rows].sum() < rows.size}
    values = np.array([oracles.ranked_auc(y[rows], score[rows]) for rows in used.values()], float)
    m, size = np.array([(y[rows].sum(), rows.size) for rows in used.values()]).T
    u = {"equal": m * 0 + 1, "rows": size, "positives": m, "pairs": m * (size - m)}[average]
    u, count = u / u.sum(), len(used)
    result = cd.grouped_auc(y, score, label(group), average=average)
    assert result.groups.tolist() == label(np.array(list(used))).tolist()
    assert (result.values.tolist(), result.skipped) == (values.tolist(), len(members) - count)
    assert result.estimate == approx(u @ values)
    assert result.se**2 == approx(count / (count - 1) * (u**2 @ (values - u @ values) ** 2))


def test_groups_that_cannot_be_scored_are_refused():
    with pytest.raises(cd.InputError, match="No `group` holds both"):
        cd.grouped_auc([0, 1], [1, 2], ["a", "b"])
    with pytest.raises(cd.InputError, match=r"group.*missing"):
        cd.grouped_auc([0, 1], [1, 2], ["a", None])
    with pytest.raises(cd.InputError, match="`fold` 2 has only one class"):
        cd.cv_auc([0, 1, 1], [1, 2, 3], [1, 1, 2])
    with pytest.raises(cd.InputError, match="more than one `fold`"):
        cd.cv_auc([0, 1, 0, 1], [1, 2, 3, 4], [1, 1, 2, 2], cluster=[1, 2, 2, 3])
    with pytest.raises(cd.InputError, match="limit of 1,000"):
        cd.auc_breakdown(np.arange(1001) % 2, np.arange(1001), np.arange(1001))


def test_the_breakdown_adds_up_to_the_overall_auc(rng):
    group, score = rng.integers(0, 4, 200), rng.integers(0, 6, 200)
    y = (rng.random(200) < 0.4) & (group != 2)
    result = cd.auc_breakdown(y, score, group)
    for g, h in np.ndindex(4, 4):
        rows = np.where(y, group == g, group == h)
        if g == 2:
            assert result.auc.mask[g, h]
        else:
            assert result.auc[g, h] == approx(oracles.ranked_auc(y[rows], score[rows]))
    assert [(result.auc * result.share).sum(), 1 - result.lost.sum()] == approx(
        [cd.auc(y, score)] * 2
    )
    assert "losing" in repr(result)


@pytest.mark.parametrize(
    ("labels", "shown"),
    [
        (pd.period_range("2024-01", periods=2, freq="M"), "'2024-01'"),
        (pd.date_range("2024-01-01", periods=2, tz="Asia/Tokyo"), "'2024-01-01 00:00:00+09:00'"),
        (pd.date_range("2024-01-01", periods=2), "'2024-01-01'"),
        (pd.Index([7, 8]), "7"),
        (pd.Index(["a\x1b", "b"]), r"'a\x1b'"),
    ],
)
def test_the_breakdown_prints_labels_as_they_are_written(labels, shown):
    printed = repr(cd.auc_breakdown([0, 1, 0, 1], [1, 2, 3, 4], pd.Series(labels.repeat(2))))
    assert f"Cases {shown}, controls {shown}:" in printed
