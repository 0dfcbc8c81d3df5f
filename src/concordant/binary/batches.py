"""One batch for an `Accumulator`, of any shape, as checked rows."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from concordant.binary.classes import class_codes
from concordant.binary.piles import IGNORED
from concordant.inputs.columns import Array, Column, as_array, as_column, as_columns, flattened
from concordant.inputs.errors import InputError
from concordant.inputs.labels import LabelReader, has_label
from concordant.inputs.rows import Rows, optional_column, usable_rows


class Batch(NamedTuple):
    """The kept rows. A row is one cell of a mask, and has a column for each class."""

    marks: Array
    """[row, column], as `Pile` takes them."""
    scores: Column
    """Row by row, with one value for each mark."""
    rows: Rows
    images: int
    """How many images of equal size the given rows make up, or 0 if they are plain rows."""
    ignored: int
    reader: LabelReader


def binary_batch(
    y_true: Any, y_score: Any, weight: Any, reader: LabelReader, ignore: Any, nan_policy: str
) -> Batch:
    images = _images(getattr(y_score, "shape", ()))
    y_true, y_score, weight = flattened(y_true, y_score, weight)
    labels, scores = as_column("y_true", y_true), as_column("y_score", y_score)
    skipped = None if ignore is None else has_label(labels, ignore)
    rows = _usable(labels, scores, optional_column("sample_weight", weight), skipped, nan_policy)
    is_case, reader = reader.read(_without(labels, skipped))
    marks, ignored = rows.select(is_case).view(np.int8)[:, None], _count(skipped)
    return Batch(marks, scores.take(rows.kept), rows, images, ignored, reader)


def class_batch(
    y_true: Any, y_score: Any, weight: Any, classes: list[Any], ignore: Any, nan_policy: str
) -> Batch:
    scores, shape = _by_row("y_score", y_score)
    if len(shape) < 2 or shape[1] != len(classes):
        raise InputError(
            f"`y_score` must have its {len(classes):,} `classes` along its second axis, but has "
            f"the shape {shape}."
        )
    count, cells = len(classes), (shape[0], *shape[2:])
    size, weights = int(np.prod(cells)), None
    if weight is not None:
        weights = _by_row("sample_weight", weight, class_axis=False)[0]
    any_score = _as_row(scores, size)
    if tuple(np.shape(y_true)) == shape:  # a 0 or 1 for each class
        labels = _by_row("y_true", y_true)[0]
        skipped = None if ignore is None else has_label(labels, ignore)
        rows = _usable(_as_row(labels, size), any_score, weights, None, nan_policy)
        marks = LabelReader().read(_without(labels, skipped))[0].astype(np.int8)
        marks[slice(0) if skipped is None else skipped] = IGNORED
        marks = rows.select(marks.reshape(size, count))
    else:
        labels = _by_row("y_true", y_true, class_axis=False)[0]
        skipped = None if ignore is None else has_label(labels, ignore)
        rows = _usable(labels, any_score, weights, skipped, nan_policy)
        labels = labels.take(rows.kept)
        code = class_codes(labels, classes, "classes")[0] if labels.values.size else labels.values
        marks = (code[:, None] == np.arange(count)).view(np.int8)
    kept = scores.take(None if rows.kept is None else rows.kept.repeat(count))
    return Batch(marks, kept, rows, _images(cells), _count(skipped), LabelReader())


def _images(shape: tuple[int, ...]) -> int:
    if sum(size > 1 for size in shape) < 2:
        return 0
    return shape[0] if len(shape) > 2 else 1


def _by_row(name: str, data: Any, *, class_axis: bool = True) -> tuple[Column, tuple[int, ...]]:
    """All the values, with those of one row side by side, and the shape that they had."""
    if getattr(data, "ndim", 1) == 1 and not class_axis:
        return as_column(name, data), ()
    array, precision = as_array(name, data.to_numpy() if hasattr(data, "columns") else data)
    moved = np.moveaxis(array, 1, -1) if class_axis and array.ndim > 1 else array
    return replace(as_columns(name, moved.ravel())[0][0], precision=precision), array.shape


def _as_row(cells: Column, size: int) -> Column:
    """A stand-in for each row's cells, which is missing where one of them is."""
    missing = cells.missing()
    null = None if missing is None else np.asarray(missing.reshape(size, -1).any(axis=1))
    return Column(cells.name, np.zeros(size, np.bool_), null)


def _usable(
    labels: Column, scores: Column, weights: Column | None, skipped: Array | None, nan_policy: str
) -> Rows:
    """Skipped rows may hold anything, and do not count as dropped."""
    columns = [labels, scores, weights]
    aligned = all(each is None or each.values.size == labels.values.size for each in columns)
    if skipped is None or not aligned or not skipped.any():
        return usable_rows([labels, scores], weights, None, nan_policy, may_be_empty=True)
    wanted = Rows(skipped.size, ~skipped)
    *variables, weights = (None if each is None else each.take(wanted.kept) for each in columns)
    try:
        rows = usable_rows(variables, weights, None, nan_policy, may_be_empty=True)
    except InputError as error:
        raise wanted.located(error) from None
    kept = ~skipped
    kept[~skipped] = True if rows.kept is None else rows.kept
    return replace(rows, given=skipped.size, kept=kept)


def _without(labels: Column, skipped: Array | None) -> Column:
    if skipped is None:
        return labels
    return replace(labels, null=skipped if labels.null is None else skipped | labels.null)


def _count(skipped: Array | None) -> int:
    return 0 if skipped is None else int(np.count_nonzero(skipped))
