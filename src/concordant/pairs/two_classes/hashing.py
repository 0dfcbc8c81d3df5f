"""The tally of many rows with few distinct scores, by counting instead of sorting."""

import numpy as np
from numpy.typing import NDArray

from concordant.inputs.columns import Array, Keys
from concordant.pairs.runtime.compiling import kernel, unsigned
from concordant.pairs.runtime.threads import map_slices
from concordant.pairs.two_classes.tally import Tally, tally_rows

_SAMPLE = 1024
_SLOT_BITS = 14
_MOST_LEVELS = 2**12
_MOST_PROBES = 32
_GOLDEN = 0x9E3779B97F4A7C15
"""2**64 over the golden ratio, which spreads neighbouring keys over the slots."""

_KEY, _IN_USE = 2, 3
"""A slot's fields, after its counts of controls and of cases."""


def seem_few(keys: Keys) -> bool:
    """Whether a sample of the keys repeats itself, as it would if they had few distinct values."""
    sample = np.sort(keys[:: max(1, keys.size // _SAMPLE)])
    return bool(np.count_nonzero(sample[1:] != sample[:-1]) <= 0.75 * sample.size)


def tally_few_scores(labels: Array, keys: Keys) -> Tally | None:
    """None if there are too many scores after all, a label is not 0 or 1, or a key is NaN."""
    bits = keys.view(f"u{keys.itemsize}")

    def count(part: slice) -> Array | None:
        table = np.zeros((2**_SLOT_BITS, 4), np.uint64)
        return (
            table[table[:, _IN_USE] > 0]
            if _count_by_hash(labels[part], bits[part], table)
            else None
        )

    tables = map_slices(count, keys.size)
    found = [table for table in tables if table is not None]
    if len(found) < len(tables):
        return None
    table = np.concatenate(found)
    distinct = table[:, _KEY].astype(bits.dtype).view(keys.dtype)
    if np.isnan(distinct).any():
        return None
    is_case = np.tile([False, True], distinct.size)
    return tally_rows(distinct.repeat(2), is_case, None, table[:, :2].astype(np.float64).ravel())


@kernel
def _count_by_hash(
    labels: Array, bits: NDArray[np.unsignedinteger], table: NDArray[np.uint64]
) -> bool:
    """Count each class by the keys' bits. False if the table gets crowded or a label is bad.

    A key sits in the first slot from its hash onward that was free, so a search may stop at a free
    slot. 0.0 and -0.0 take two slots, which the tally joins.
    """
    levels = 0
    invalid = False
    for row in range(bits.size):
        key, label = unsigned(bits[row]), labels[row]
        slot = ((key ^ key >> unsigned(29)) * unsigned(_GOLDEN)) >> unsigned(64 - _SLOT_BITS)
        probes = 0
        while (table[slot, _KEY] != key) | (table[slot, _IN_USE] == 0):
            if table[slot, _IN_USE]:
                slot = (slot + unsigned(1)) & unsigned(2**_SLOT_BITS - 1)
                probes += 1
            else:
                table[slot, _KEY], table[slot, _IN_USE] = key, 1
                levels += 1
            if levels > _MOST_LEVELS or probes > _MOST_PROBES:
                return False
        invalid |= (label != 0) & (label != 1)
        table[slot, unsigned(label != 0)] += unsigned(1)
    return not invalid
