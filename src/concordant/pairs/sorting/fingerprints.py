"""128 bits for each of many names, by which they can be told apart without being kept."""

from typing import Any

import numpy as np

from concordant.inputs.columns import Array, Ints
from concordant.pairs.runtime.compiling import kernel, unsigned

FINGERPRINT = np.dtype([("head", np.int64), ("tail", np.int64)])


def fingerprints(names: Any) -> Array:
    """Of an Arrow array of type large_string, without nulls. The chance of a clash is 2**-128."""
    _, offsets, data = names.buffers()
    ends = np.frombuffer(offsets, np.int64)[names.offset :][: len(names) + 1]
    prints = np.empty(len(names), FINGERPRINT)
    _hash(ends, np.frombuffer(data or b"", np.uint8), prints.view(np.int64))
    return prints


@kernel
def _mixed(state: int) -> int:
    """SplitMix64's last step, in which each bit of the input turns half the output."""
    state = (state ^ state >> unsigned(30)) * unsigned(0xBF58476D1CE4E5B9)
    state = (state ^ state >> unsigned(27)) * unsigned(0x94D049BB133111EB)
    return state ^ state >> unsigned(31)  # type: ignore[no-any-return]


@kernel
def _hash(ends: Ints, data: Array, prints: Ints) -> None:
    """Name n is `data[ends[n] : ends[n + 1]]`, and gets `prints[2n]` and `prints[2n + 1]`.

    Its bytes enter eight at a time. Each step is one-to-one on the two words of state.
    """
    for name in range(ends.size - 1):
        start, stop = ends[name], ends[name + 1]
        head, tail = _mixed(unsigned(stop - start)), unsigned(0x9E3779B97F4A7C15)
        for first in range(start, stop, 8):
            word = unsigned(0)
            for at in range(first, min(first + 8, stop)):
                word = word << unsigned(8) | unsigned(data[unsigned(at)])
            tail = _mixed(tail + _mixed(head ^ word))
            head = _mixed(_mixed(head ^ word) ^ tail)
        prints[2 * name], prints[2 * name + 1] = np.int64(head), np.int64(tail)
