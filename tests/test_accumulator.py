import copy
import pickle

import numpy as np
import pytest
from pytest import approx

import concordant as cd
from concordant.binary import accumulator


def same(result, expected):
    assert [result.auc, result.se, *result.ci()] == approx(
        [expected.auc, expected.se, *expected.ci()], rel=1e-11
    )
    assert np.array_equal(result.thresholds, expected.thresholds)
    assert result.n == expected.n


@pytest.mark.parametrize("scales", [None, [1, 1], [1e-200, 1e-190], [1e30, 1e25], [None, 2]])
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_batches_and_merges_give_the_result_of_all_the_rows(scales, direction, rng, monkeypatch):
    monkeypatch.setattr(accumulator, "_LEAST_ROOM", 300)
    workers, batches = [cd.Accumulator(direction=direction) for _ in range(3)], []
    for number in range(40):
        size, scale = int(rng.integers(0, 60)), scales and scales[number // 20]
        y, score = rng.random(size) < number % 3 / 2, np.round(rng.normal(size=size) * 9)
        score = score.astype(["f4", "i8", "f8", "i1"][number // 10])
        weight = rng.random(size) * scale if scale else None
        workers[number % 2].update(y, score, weight)
        batches.append((y, score, np.ones(size) if weight is None else weight))
    y, score, weight = map(np.concatenate, zip(*batches, strict=True))
    merged = workers[2].merge(workers[0]).merge(pickle.loads(pickle.dumps(workers[1])))
    same(merged.result(), cd.roc(y, score, sample_weight=weight, direction=direction))


def test_large_tallies_merge_on_threads(rng, use_threads):
    use_threads(3)
    y, score = rng.random(400_000) < 0.5, np.round(rng.normal(size=400_000), 5)
    first, second = cd.Accumulator(), cd.Accumulator()
    first.update(y[::2], score[::2])
    second.update(y[1::2], score[1::2])
    first.result()
    same(first.merge(second).result(), cd.roc(y, score))


def test_memory_follows_the_distinct_scores(rng):
    seen = cd.Accumulator()
    for _ in range(30):
        seen.update(rng.random((100, 1000)) < 0.5, rng.integers(0, 256, (100, 1000), np.uint8))
    assert seen.result().n == 3_000_000
    assert len(pickle.dumps(seen)) < 10_000


@pytest.mark.parametrize(
    "batch",
    [
        ([0, 1], [1, np.nan]),
        ([-1, 1], [1, 2]),
        ([0, 1], [1, 2], [1, -1]),
        ([0, 1], [2**60, 2**60 + 1]),
        ([0, 1], ["a", "b"]),
        (np.ones((2, 3)), np.ones((3, 2))),
    ],
)
def test_a_bad_batch_changes_nothing(batch):
    seen = cd.Accumulator()
    seen.update([0, 1, 0, 1], [0.5, 1, 2, 3])
    before = copy.copy(seen)
    with pytest.raises(cd.InputError):
        seen.update(*batch)
    for each in seen, before:
        each.update([0], [9])
    assert seen.result().to_dict() == before.result().to_dict()


def test_a_reused_buffer_and_later_batches_leave_a_result_alone():
    seen, y, score = cd.Accumulator(), np.array([False, True]), np.array([1.0, 2.0])
    seen.update(y, score)
    score[:] = 4, 3
    early = seen.result()
    seen.update(y, score)
    assert (early.auc, seen.result().auc) == (1, 0.5)


def test_a_result_says_that_it_holds_no_rows():
    seen = cd.Accumulator(pos_label="ill")
    with pytest.raises(cd.InputError, match="empty"):
        seen.result()
    seen.update(["ill", "well"] * 2, [1, 2, 3, 4])
    for ask in (
        lambda r: r.influence,
        lambda r: r.bootstrap(),
        lambda r: r.band(),
        lambda r: cd.compare(r, r, paired=True),
    ):
        with pytest.raises(cd.InputError, match="holds no rows"):
            ask(seen.result())
