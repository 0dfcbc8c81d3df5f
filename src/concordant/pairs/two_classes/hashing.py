"""The tally of many rows with few distinct scores, by counting instead of sorting."""

import numpy as np

from concordant.inputs.columns import Array
from concordant.pairs.runtime.compiling import kernel, unsigned
from concordant.pairs.runtime.threads import map_slices
from concordant.pairs.two_classes.tally import Tally, tally_rows

MANY_ROWS = 2**16
_SAMPLE = 1024
_SLOT_BITS = 14
_MOST_LEVELS = 2**12
_MOST_PROBES = 32
_GOLDEN = 0x9E3779B97F4A7C15


def tally_few_scores(labels: Array, keys: Array) -> Tally | None:
    """None if sorting is the better way, a label is not 0 or 1, or a key is NaN."""
    size = keys.size
    if size < MANY_ROWS:
        return None
    sample = np.sort(keys[:: max(1, size // _SAMPLE)])
    if np.count_nonzero(sample[1:] != sample[:-1]) > 0.75 * sample.size:
        return None
    bits = keys.view(f"u{keys.itemsize}")

    def count(part: slice) -> Array | None:
        table = np.zeros((2**_SLOT_BITS, 4), np.uint64)
        return table[table[:, 3] > 0] if _count_by_hash(labels[part], bits[part], table) else None

    tables = map_slices(count, size)
    found = [table for table in tables if table is not None]
    if len(found) < len(tables):
        return None
    table = np.concatenate(found)
    distinct = table[:, 2].astype(bits.dtype).view(keys.dtype)
    if np.isnan(distinct).any():
        return None
    is_case = np.tile([False, True], distinct.size)
    return tally_rows(distinct.repeat(2), is_case, None, table[:, :2].astype(np.float64).ravel())


@kernel
def _count_by_hash(labels: Array, bits: Array, table: Array) -> bool:
    """Fills rows of (controls, cases, key, in use). Gives up on a crowded table or a bad label."""
    levels = 0
    invalid = False
    for row in range(bits.size):
        key, label = unsigned(bits[row]), labels[row]
        slot = ((key ^ key >> unsigned(29)) * unsigned(_GOLDEN)) >> unsigned(64 - _SLOT_BITS)
        probes = 0
        while (table[slot, 2] != key) | (table[slot, 3] == 0):
            if table[slot, 3]:
                slot = (slot + unsigned(1)) & unsigned(2**_SLOT_BITS - 1)
                probes += 1
            else:
                table[slot, 2], table[slot, 3] = key, 1
                levels += 1
            if levels > _MOST_LEVELS or probes > _MOST_PROBES:
                return False
        invalid |= (label != 0) & (label != 1)
        table[slot, unsigned(label != 0)] += unsigned(1)
    return not invalid
