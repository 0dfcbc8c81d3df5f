"""Checked rows with a binary outcome, and the one place that picks how to count them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from concordant.inputs.columns import Array, Column, Data, Flags, Floats, Keys
from concordant.inputs.errors import InputError, UndefinedError
from concordant.inputs.labels import mark_cases
from concordant.inputs.matrix import ScoreMatrix
from concordant.inputs.options import Direction, check_choice
from concordant.inputs.plain import are_plain
from concordant.inputs.rows import Rows, usable_rows
from concordant.inputs.scales import Scale, as_keys
from concordant.pairs.counts import share_won
from concordant.pairs.two_classes.classes import count_class_pairs, split_classes
from concordant.pairs.two_classes.hashing import seem_few, tally_few_scores
from concordant.pairs.two_classes.tally import (
    Tally,
    tally_classes,
    tally_rows,
    weighted_auc,
)

_NEGLIGIBLE_WEIGHT = 1e-100
_SHORT_COLUMN, _MANY_COLUMNS = 300, 32
_HASHED_ROWS = 2**16


@dataclass(slots=True)
class BinarySample:
    """The kept rows. A higher key points to a case, whatever the caller's direction."""

    keys: Keys
    is_case: Array
    scale: Scale
    rows: Rows


def binary_sample(
    labels: Column,
    scores: Column,
    *,
    pos_label: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    direction: Direction = "higher",
    nan_policy: str | None = "raise",
    others: tuple[Column | None, ...] = (),
) -> BinarySample:
    """Rows that may still lack a class. `others` are further columns that must be present."""
    check_choice("direction", direction, ("higher", "lower"))
    rows = usable_rows([labels, scores, *others], sample_weight, counts, nan_policy)
    is_case = rows.select(mark_cases(labels, pos_label))
    keys, scale = as_keys(scores.take(rows.kept), reverse_order=direction == "lower")
    return BinarySample(keys, is_case, scale, rows)


def check_classes(is_case: Flags, rows: Rows) -> None:
    cases = int(np.count_nonzero(is_case))
    if cases in (0, is_case.size):
        raise one_class(cases > 0, rows.kept is not None)
    if rows.weight is not None and rows.lightest < _NEGLIGIBLE_WEIGHT:
        check_class_weights(rows.weight[is_case].sum(), rows.weight[~is_case].sum())


def check_class_weights(cases: float, controls: float) -> None:
    if min(cases, controls) < _NEGLIGIBLE_WEIGHT:
        raise InputError(
            "`sample_weight` of one class is too small beside the other's to compute with. "
            "Rescale that class's weights, which changes neither the AUC nor its error."
        )


def one_class(has_cases: bool, rows_left_out: bool = False) -> UndefinedError:
    among = " among the rows with weight and no missing value" if rows_left_out else ""
    return UndefinedError(
        f"`y_true` has only one class{among}: there are no {'controls' if has_cases else 'cases'}. "
        "An AUC needs both."
    )


def suits_blocks(matrix: ScoreMatrix) -> bool:
    """Whether the block kernel is quicker than a call for each column of unweighted rows."""
    rows, columns = matrix.shape
    is_short = matrix.dense is not None and rows <= _SHORT_COLUMN and columns >= _MANY_COLUMNS
    return is_short or matrix.sparse is not None


def plain_auc(labels: Array, keys: Keys) -> float | None:
    """The AUC of unweighted 0/1 labels, checked in the pass that reads them.

    None means that something is unusual, and the full checks must say what.
    """
    if not are_plain(labels, keys):
        return None
    read = _read_unweighted(labels, keys)
    if isinstance(read, Tally):
        return read.summary().auc if all(read.rows) else None
    if read is None or not 0 < read[0].size < keys.size:
        return None
    return share_won(*count_class_pairs(*read))


def checked_auc(is_case: Flags, keys: Keys, mass: Floats | None) -> float:
    """The AUC of checked rows that hold both classes."""
    if mass is None:
        area = plain_auc(is_case, keys)
        assert area is not None
        return area
    return weighted_auc(keys, is_case, mass)


def checked_tally(
    is_case: Flags, keys: Keys, weight: Floats | None, counts: Floats | None
) -> Tally:
    """The tally of checked rows, which may lack a class."""
    if weight is not None or counts is not None:
        return tally_rows(keys, is_case, weight, counts)
    read = _read_unweighted(is_case, keys)
    assert read is not None
    return read if isinstance(read, Tally) else tally_classes(*read)


def _read_unweighted(labels: Array, keys: Keys) -> Tally | tuple[Keys, Keys] | None:
    """A tally if hashing makes it quickly, or else the cases' and the controls' keys to sort.

    None if a label is not 0 or 1, or a key is NaN.
    """
    if keys.size >= _HASHED_ROWS and seem_few(keys) and (tally := tally_few_scores(labels, keys)):
        return tally
    return split_classes(labels, keys)
