"""Bootstrap draws as counts, so that a resample needs no new sort."""

import numpy as np

from concordant.inputs.columns import Array, Floats, Ints
from concordant.pairs.runtime.compiling import kernel, unsigned


def draw_counts(rng: np.random.Generator, pools: list[Array], units: int, resamples: int) -> Array:
    """How often each unit is drawn, when each pool is drawn from as often as it has members."""
    counts = np.zeros((resamples, units))
    for members in pools:
        # One 64-bit word gives several picks, and 12 bits are left over to keep them uniform.
        picks = max(1, 52 // members.size.bit_length())
        words = rng.bit_generator.random_raw((resamples, -(-members.size // picks)))
        _count_draws(words, members, counts)
    return counts


@kernel
def _count_draws(words: Array, members: Ints, counts: Floats) -> None:
    """Add each resample's draws from `members` to its row of counts[resample, unit].

    words[resample] holds random bits, which are used up: a word is a fraction of 2**64, and
    multiplying it by the number of members gives a pick and a new fraction.
    """
    size, half = unsigned(members.size), unsigned(32)
    for resample in range(len(counts)):
        bits, drawn = words[resample], counts[resample]
        for done in range(0, members.size, bits.size):
            for word in range(min(bits.size, members.size - done)):
                # Of the 128-bit product, the high word is the pick and the low word what is left.
                low = (bits[word] & unsigned(2**32 - 1)) * size
                pick = ((bits[word] >> half) * size + (low >> half)) >> half
                bits[word] *= size
                drawn[unsigned(members[pick])] += 1.0
