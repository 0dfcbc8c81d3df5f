"""One row for each reading, as a complete grid of modalities, readers and cases."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from concordant import limits
from concordant.binary.sample import BinarySample
from concordant.inputs.columns import Array, Column
from concordant.inputs.errors import InputError, listed, quoted
from concordant.inputs.options import check_limit, check_single
from concordant.pairs.sorting.groups import Groups, group_codes


@dataclass
class Readings:
    modalities: list[Any]
    readers: list[Any]
    is_case: Array
    """For each case of the study, whether it has the condition."""
    keys: Array
    """[modality, reader, case]"""
    standalone: Array | None
    """[modality, case], or one row for all modalities."""


def arranged(
    sample: BinarySample, reader: Column, case: Column, modality: Column | None, standalone: Any
) -> Readings:
    readers, cases = group_codes(reader), group_codes(case)
    modalities = Groups(np.zeros(cases.code.size, np.int32), np.array([None]))
    modalities = modalities if modality is None else group_codes(modality)
    is_case = np.zeros(cases.labels.size, np.bool_)
    is_case[cases.code] = sample.is_case
    if (differs := is_case[cases.code] != sample.is_case).any():
        raise InputError(
            "Case {case} has both outcomes in `y_true`. A case has one truth for all its "
            "readings, so number cases with and without the condition apart.",
            case=listed(cases.labels[cases.code[differs][:1]]),
        )
    alone = _rows_of(standalone, readers)
    keys, used_modalities, used_readers = _grid(sample.keys, ~alone, modalities, readers, cases)
    own = None
    if standalone is not None:
        own, own_modalities, _ = _grid(sample.keys, alone, modalities, readers, cases)
        if len(own_modalities) > 1 and own_modalities != used_modalities:
            raise InputError("`standalone` must have rated under one modality, or under each.")
    return Readings(
        used_modalities, used_readers, is_case, keys, None if own is None else own[:, 0]
    )


def _rows_of(standalone: Any, readers: Groups) -> Array:
    names = readers.labels.tolist()
    check_single("standalone", standalone)
    if standalone is None:
        return np.zeros(readers.code.size, np.bool_)
    if standalone not in names or len(names) < 2:
        raise InputError(
            "`standalone` is {value}, but must be one of several names in `reader`: {names}.",
            value=quoted(standalone),
            names=listed(names),
        )
    return np.asarray(readers.code == names.index(standalone))


def _grid(
    keys: Array, rows: Array, modalities: Groups, readers: Groups, cases: Groups
) -> tuple[Array, list[Any], list[Any]]:
    """These rows' keys in a grid, with the labels of its modalities and readers."""
    (modality, used_modalities), (reader, used_readers) = (
        group_codes(Column("", groups.code[rows])) for groups in (modalities, readers)
    )
    labels = modalities.labels[used_modalities], readers.labels[used_readers], cases.labels
    shape = tuple(each.size for each in labels)
    check_limit(
        "pairs of a `reader` and a `modality`", shape[0] * shape[1], limits.COMPARED, "Use fewer."
    )
    cell = np.ravel_multi_index((modality, reader, cases.code[rows]), shape)
    order = cell.argsort()
    # In a complete grid the k-th reading in order fills cell k.
    offset = np.append(cell[order], np.prod(shape)) - np.arange(cell.size + 1)
    if offset.any():
        first = int(np.argmax(offset != 0))
        repeated = bool(offset[first] < 0)
        at = np.unravel_index(first - repeated, shape)
        under, who, which = (listed(each[[index]]) for each, index in zip(labels, at, strict=True))
        raise InputError(
            "Reader {who} has {problem} of case {which}{under}. Every reader must rate every "
            "case once under each modality.",
            who=who,
            problem="a repeated reading" if repeated else "a missing reading",
            which=which,
            under="" if labels[0][0] is None else f" under modality {under}",
        )
    return keys[rows][order].reshape(shape), labels[0].tolist(), labels[1].tolist()
