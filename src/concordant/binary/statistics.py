"""Statistics of a ROC curve: each is one function from a range of the curve to its `Part`.

Intervals, weights, clusters, pairing and the engines all follow from that, in `measuring.py`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from concordant.binary.curve import Curve
from concordant.inference.design import dot
from concordant.inputs.columns import Array
from concordant.pairs.two_classes.levels import CASE, CONTROL


class Part(NamedTuple):
    """What a range of the curve adds to a statistic, which is a share between 0 and 1."""

    value: float
    influence: Array
    """[class, step]: the derivative of `value` in the weight of each of `Curve.steps`.

    The classes' totals are held fixed here. Centring allows for them afterwards.
    """
    carry: tuple[float, float] = (0.0, 0.0)
    """The derivative of `value` in each class's weight above the range."""


def average_precision(curve: Curve) -> Part:
    precision = curve.precision()
    found = curve.steps[CASE] / curve.cases
    influence = np.empty((2, found.size))
    # A row changes the precision of the cases at its own step and at all later ones.
    diluted = found / (curve.tp[1:] + curve.fp[1:])
    _from_here_on(diluted * -precision, influence[CONTROL])
    _from_here_on(diluted, influence[CASE])
    influence[CASE] += influence[CONTROL]
    carry = float(influence[CONTROL, 0]), float(influence[CASE, 0])
    influence[CASE] += precision / curve.cases
    return Part(dot(found, precision), influence, carry)


def partial_area(curve: Curve, fixed: int, low: float, high: float) -> Part:
    """The mean rate of one class while that of the `fixed` class goes from `low` to `high`."""
    start, stop = sorted(curve.target(fixed, rate)[0] for rate in (low, high))
    own, influence = curve.reached[fixed], np.zeros((2, curve.tp.size - 1))
    first = max(int(own.searchsorted(start)) - 1, 0)
    last = min(int(own.searchsorted(stop, "right")), own.size - 1)
    if first >= last:
        return Part(0.0, influence)
    steps, begins = curve.steps[:, first:last], curve.reached[:, first:last]
    # How far along each step it enters and leaves the range. One along an edge counts half.
    with np.errstate(divide="ignore", invalid="ignore"):
        enters, leaves = (
            np.nan_to_num(((end - begins[fixed]) / steps[fixed]).clip(0, 1), nan=0.5, copy=False)
            for end in (start, stop)
        )
    inside, middle = steps * (leaves - enters), (enters + leaves) / 2
    scale = 1 / (curve.controls * curve.cases * (high - low))
    for side, sign in (CONTROL, -scale), (CASE, scale):
        moved, span = inside[1 - side], influence[side, first:last]
        _from_here_on(moved, span)
        influence[side, :first] = span[0]
        span -= moved * (1 - middle)
        influence[side, :last] *= sign
    called = begins[1 - fixed] + steps[1 - fixed] * middle
    right = called if fixed == CONTROL else curve.controls - called
    carry = -scale * float(inside[CASE].sum()), scale * float(inside[CONTROL].sum())
    return Part(dot(inside[fixed], right) * scale, influence, carry)


def rate_at_cut(curve: Curve, side: int, lowest_positive: Any) -> Part:
    """A class's rate of right calls when keys from `lowest_positive` up (None: none) are called."""
    keys = curve.tally.keys[::-1]
    called = np.zeros(keys.size) if lowest_positive is None else 1.0 * (keys >= lowest_positive)
    return _rate(curve, side, called, 0)


def rate_at_rate(curve: Curve, fixed: int, rate: float, slope: float) -> Part:
    """As `Curve.rate_at`. `slope` is what that loses for each unit that `rate` gains."""
    target, upright = curve.target(fixed, rate)
    begins, step = curve.reached[fixed, :-1], curve.steps[fixed]
    called = 1.0 * (begins <= upright if fixed == CONTROL else begins < upright)
    np.divide(target - begins, step, out=called, where=step > 0)
    return _rate(curve, 1 - fixed, called.clip(0, 1, out=called), slope)


def _rate(curve: Curve, side: int, called: Array, slope: float) -> Part:
    right = np.array([(1 - called) / curve.controls, called / curve.cases])
    value = dot(curve.steps[side], right[side])
    right[1 - side] *= slope
    return Part(value, right)


def _from_here_on(values: Array, sums: Array) -> None:
    np.cumsum(values[::-1], out=sums[::-1])


FUNCTIONS: dict[str, Callable[..., Part]] = {
    function.__name__: function
    for function in (average_precision, partial_area, rate_at_cut, rate_at_rate)
}
