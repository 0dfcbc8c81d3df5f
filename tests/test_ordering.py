"""The packed sort against NumPy's stable one."""

import numpy as np
import pytest

from concordant.pairs.sorting.ordering import order_rows

SHAPES = {
    "both signs": lambda rng, n: rng.normal(size=n),
    "zeros among tiny values": lambda rng, n: rng.integers(-2, 3, n) * rng.choice([5e-324, 1], n),
    "neighbours beside zero": lambda rng, n: (
        rng.integers(-1, 2, n) * (1 + rng.integers(-9, 9, n) * 2.0**-52)
    ),
    "only zeros": lambda rng, n: rng.choice([0.0, -0.0], n),
    "infinities": lambda rng, n: rng.choice([-np.inf, np.inf, 0, 1e308, -1e-308], n),
    "all exponents": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-300, 300, n),
    "near ties and an outlier": lambda rng, n: np.append(1 + rng.random(n - 1) * 1e-12, -1e300),
    "float32": lambda rng, n: rng.normal(size=n).astype(np.float32),
    "extreme integers": lambda rng, n: (
        rng.choice([-(2**63), -2, 2**63 - 4], n) + rng.integers(4, size=n)
    ),
}


@pytest.mark.parametrize("size", [1, 2, 7, 1000, 140_000])
@pytest.mark.parametrize("shape", SHAPES)
def test_rows_come_in_stable_order_with_flagged_ties_last(shape, size, rng, use_threads):
    use_threads(3)
    values, later = SHAPES[shape](rng, size), rng.random(size) < 0.5
    rows, first = order_rows(values, later)
    assert np.array_equal(rows, np.lexsort((later, values)))
    assert np.array_equal(first, np.append(True, values[rows][1:] != values[rows][:-1]))
