"""The two classes' scores in bars along one axis, which runs from 0 to 1 as the scores rise."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.ticker import MaxNLocator

from concordant.binary.roc_analysis import Roc
from concordant.binary.thresholds import brief, score_at
from concordant.inputs.columns import Array
from concordant.report.explorer import Bars

_BARS, _NAMED, _FINE = 40, 5, 2000
_TAIL = 0.002
"""The share of rows at each end that may lie off the axis. They go into the end bars."""
_CROWDED = 0.3
"""A scale is passed over if one bar would hold this share of rows, besides those of one score."""
_LINEAR, _LOG, _RANK = "Score", "Score, on a log scale", "Score, its values spaced evenly"
_TIMED = "Score, in time"


def _scales(result: Roc, keys: Array) -> Iterator[tuple[str, Array]]:
    """The scores' places on each scale that could suit them. The last always does."""
    if keys.size > _BARS:
        values = result._scale.values(keys)
        if values.dtype.kind in "mM":
            yield _TIMED, values.view(np.int64).astype(np.float64)
        elif result._scale.categories is None or _fit_floats(values):
            yield _LINEAR, (places := values.astype(np.float64, copy=False))
            if places[0] > 0:
                yield _LOG, np.log10(places)
    yield _RANK, np.arange(keys.size, dtype=np.float64)


def _fit_floats(categories: Array) -> bool:
    """Whether these are rising numbers of moderate size, such as decimals."""
    if not all(hasattr(value, "as_integer_ratio") for value in categories):
        return False
    return bool(np.all(categories[1:] > categories[:-1]) and abs(categories).max() < 10**300)


class Histogram:
    """A level is the position of a distinct score, from the lowest."""

    def __init__(self, result: Roc) -> None:
        self._result, curve = result, result._evidence.outline
        keys, points = curve.tally.keys, curve.outline(_FINE)
        # These few levels are enough to find the tails, and any score that many rows share.
        levels = points if result.lower else keys.size - points[::-1]
        below = self._below(levels).mean(axis=0)
        self._tails = levels[below.searchsorted([_TAIL, 1 - _TAIL])] - 1
        heaviest = np.diff(below)[np.diff(levels) == 1].max(initial=0)
        for label, places in _scales(result, keys[::-1] if result.lower else keys):
            self._label, self._places = label, places
            if self._lay_out() and self._heights().mean(axis=0).max() < heaviest + _CROWDED:
                break

    def _below(self, levels: Array) -> Array:
        """[class, i]: the share of the class at lower scores than `levels[i]`."""
        curve, lower = self._result._evidence.outline, self._result.lower
        called = curve.reached[:, levels if lower else -1 - levels] / np.c_[curve.totals]
        return np.asarray(called if lower else 1 - called)

    def _heights(self) -> Array:
        return np.diff(self._below(self._starts))

    def _lay_out(self) -> bool:
        """Cut the axis into bars, if this scale can tell the scores apart."""
        places = self._places
        finite = places.searchsorted(-np.inf, "right"), places.searchsorted(np.inf) - 1
        first, last = finite if self._label == _RANK else np.clip(self._tails, *finite)
        low, high = float(places[first]), float(places[last])
        if self._label != _RANK and not 1e-9 * max(abs(low), 1e-200) < high - low < 1e300:
            return False
        # Scores in whole steps get bars of whole steps, or some bars would hold one more.
        step = float(np.diff(places[first : last + 1]).min()) if last > first else 1.0
        self._step = step = max(step, (high - low) / 10_000)
        steps = round((high - low) / step) + 1
        width = math.ceil(steps / _BARS)
        self._edges = low + step * (width * np.arange(math.ceil(steps / width) + 1) - 0.5)
        self._starts = np.array([0, *places.searchsorted(self._edges[1:-1]), places.size])
        return True

    def _along(self, places: Array) -> Array:
        """Where these lie on the axis, or its nearer end."""
        return np.asarray(np.interp(places, self._edges[[0, -1]], [0, 1]))

    def cut_at(self, points: Array) -> Array:
        """Where the cut-offs of these points of the curve lie."""
        size, lower = self._places.size, self._result.lower
        levels = np.clip(points - 1 if lower else size - points, 0, size - 1)
        cuts = self._along(self._places[levels] + self._step * (0.5 if lower else -0.5))
        return np.select([points == 0, points == size], [float(not lower), float(lower)], cuts)

    def bars(self) -> Bars:
        controls, cases = self._heights()
        beyond = self._places[0] < self._edges[0] or self._places[-1] > self._edges[-1]
        label = _LINEAR if self._places.size <= _NAMED else self._label
        return Bars(label, self._ticks(), cases, controls, bool(beyond))

    def _ticks(self) -> dict[float, str]:
        """At round numbers, or else at some of the scores themselves."""
        (low, high), size, logged = self._edges[[0, -1]], self._places.size, self._label == _LOG
        if logged or self._label == _LINEAR:
            places = np.asarray(
                MaxNLocator(6, steps=[1, 2, 5], integer=logged).tick_values(low, high)
            )
            places = places[(low <= places) & (places <= high)]
            names = [f"{10**place:.3g}" if logged else f"{place:z.10g}" for place in places]
        else:
            wanted = self._places if size <= _BARS else np.linspace(low, high, 11)[1::2]
            levels = np.unique(self._places.searchsorted(wanted).clip(max=size - 1))
            points = levels + 1 if self._result.lower else size - levels
            places, names = self._places[levels], [brief(score_at(self._result, p)) for p in points]
        return dict(zip(self._along(places).tolist(), names, strict=True))
