import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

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
    monkeypatch.setattr(accumulator, "_LEAST_CELLS", 300)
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
        seen.update(rng.random(100_000) < 0.5, rng.integers(0, 256, 100_000, np.uint8))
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


def filled(rows=(0, 1, 0, 1), **options):
    seen = cd.Accumulator(**options)
    seen.update(rows, range(len(rows)))
    return seen


def test_threads_lose_and_double_no_row(rng):
    y, score, seen = rng.random((40, 500)) < 0.3, rng.normal(size=(40, 500)), cd.Accumulator()

    def work(number):
        seen.merge(filled()) if number % 10 == 9 else seen.update(
            y[number % 40], score[number % 40]
        )

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(1000)))
    assert seen.result().n == 900 * 500 + 100 * 4


@pytest.mark.parametrize(
    "twin", [lambda a: a, copy.copy, copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))]
)
def test_rows_are_never_merged_twice(twin):
    seen, total = filled(), cd.Accumulator()
    again = twin(seen)
    again.update([1], [9])
    total.merge(seen)
    for holder in seen, total:
        rows = holder.result().n
        with pytest.raises(cd.InputError, match="count twice"):
            holder.merge(again)
        assert holder.result().n == rows


def test_copies_of_an_empty_or_reset_accumulator_merge():
    template = filled()
    template.reset()
    workers = [pickle.loads(pickle.dumps(template)) for _ in range(3)]
    for worker in workers:
        worker.update([0, 1], [1, 2])
        template.merge(worker)
    assert template.result().n == 6


def test_an_ignored_label_takes_no_part():
    seen = cd.Accumulator(ignore_label=255)
    seen.update([0, 255, 1, 0, 1, 255], [1, np.nan, 2, 3, 4, 0])
    same(seen.result(), cd.roc([0, 1, 0, 1], [1, 2, 3, 4]))
    assert seen.result().dropped == 0
    with pytest.raises(cd.InputError, match=r"missing value.*position 2"):
        seen.update([255, 0, 1], [1, 1, np.nan])


@pytest.fixture
def images(rng):
    y = rng.random((12, 6, 5)) < 0.4
    return y, np.round(rng.normal(y * rng.normal(1, 1, (12, 1, 1))), 1)


@pytest.mark.parametrize("batch", [None, 1, 4, 12])
def test_the_cells_of_an_image_are_a_cluster(images, batch):
    workers = cd.Accumulator(), cd.Accumulator()
    for number in range(12 // (batch or 1)):
        chosen = number if batch is None else slice(number * batch, (number + 1) * batch)
        workers[number % 2].update(*(array[chosen] for array in images))
    expected = cd.roc(*map(np.ravel, images), cluster=np.arange(12).repeat(30))
    same(workers[0].merge(workers[1]).result(), expected)


def test_many_batches_of_masks_are_pooled_in_bounded_memory(rng):
    seen, y, score = cd.Accumulator(), rng.random((200, 2, 4, 4)) < 0.5, rng.integers(5, size=6400)
    for batch in zip(y, score.reshape(y.shape), strict=True):
        seen.update(*batch)
    same(seen.result(), cd.roc(y.ravel(), score, cluster=(np.arange(200) % 32).repeat(32)))
    assert len(pickle.dumps(seen)) < 15_000


def test_one_image_gives_a_reason_in_place_of_an_interval(images):
    seen = cd.Accumulator()
    seen.update(images[0][0], images[1][0])
    values = seen.result().to_dict()
    assert (values["estimate"], values["low"]) == (cd.auc(*(a[0].ravel() for a in images)), None)
    assert "two images" in values["reason"]


@pytest.mark.parametrize("form", ["labels", "one-hot", "multilabel"])
def test_several_classes_give_each_ones_curve_and_their_mean(form, rng):
    y = rng.integers(3, size=3200)
    marks = rng.random((3200, 4)) < [0.2, 0.5, 0.7, 0] if form == "multilabel" else np.eye(4)[y]
    score, seen = np.round(rng.normal(marks), 1), cd.Accumulator(classes=4)
    for rows in np.array_split(np.arange(3200), 7):
        seen.update((y if form == "labels" else marks)[rows], score[rows])
    result = pickle.loads(pickle.dumps(seen)).result()
    whole = cd.multiclass_roc(marks, score, method="ovr", cluster=np.arange(3200) % 32)
    assert (result.estimate, result.se) == approx((whole.estimate, whole.se))
    assert result.skipped == [3]
    same(result.by_class[1], cd.roc(marks[:, 1], score[:, 1]))


def test_masks_of_several_classes_have_them_along_the_second_axis(rng):
    y, score = rng.choice([0, 1, 2, -100], (6, 4, 5)), rng.normal(size=(6, 3, 4, 5))
    seen, kept = cd.Accumulator(classes=3, ignore_label=-100), y.ravel() >= 0
    seen.update(y, score)
    rows, image = np.moveaxis(score, 1, -1).reshape(-1, 3), np.arange(6).repeat(20)
    whole = cd.multiclass_roc(y.ravel()[kept], rows[kept], method="ovr", cluster=image[kept])
    assert (seen.result().estimate, seen.result().se) == approx((whole.estimate, whole.se))
    with pytest.raises(cd.InputError, match="7, which `classes` lacks"):
        seen.update([7], [[0.1, 0.2, 0.3]])


def test_a_label_can_be_ignored_cell_by_cell():
    seen = cd.Accumulator(classes=["cough", "fever"], ignore_label=-1)
    seen.update([[0, -1], [1, 0], [0, 1], [1, 1]], [[1, 9], [2, 1], [3, 2], [4, 0]])
    assert {k: v.estimate for k, v in seen.result().by_class.items()} == {
        "cough": 0.75,
        "fever": 0.5,
    }
