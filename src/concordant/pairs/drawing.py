"""Bootstrap draws as counts, so that a resample needs no new sort."""

import numpy as np

from concordant.inputs.columns import Array
from concordant.pairs.compiling import kernel, unsigned


def draw_counts(rng: np.random.Generator, pools: list[Array], units: int, resamples: int) -> Array:
    """How often each unit is drawn, when each pool is drawn from as often as it has members."""
    counts = np.zeros((resamples, units))
    for members in pools:
        _count_draws(rng.bit_generator.random_raw((resamples, members.size)), members, counts)
    return counts


@kernel
def _count_draws(random_bits: Array, members: Array, counts: Array) -> None:
    size, half = unsigned(members.size), unsigned(32)
    for resample in range(len(counts)):
        for draw in range(members.size):
            # The high word of bits * size is uniform to within size / 2**64.
            bits = random_bits[resample, draw]
            low = (bits & unsigned(2**32 - 1)) * size
            pick = ((bits >> half) * size + (low >> half)) >> half
            counts[resample, unsigned(members[pick])] += 1.0
