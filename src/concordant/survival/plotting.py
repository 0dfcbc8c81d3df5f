"""Dynamic AUCs as lines over time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from concordant.inference.over_time import OverTime
from concordant.inputs.spelling import readable
from concordant.report.estimates import draw_series
from concordant.report.values import Series, Value, ValueAxis


def plot_dynamic(named: Sequence[tuple[Any, OverTime]], ax: Axes | None) -> Axes:
    lines = [
        (name, result.times, [Value.of(name, each) for each in result.by_time])
        for name, result in named
    ]
    return draw_over_time(lines, ValueAxis("Dynamic AUC"), ax)


def draw_over_time(
    lines: Sequence[tuple[Any, Any, Sequence[Value]]], axis: ValueAxis, ax: Axes | None
) -> Axes:
    """Each line is a name, times and values. Times may be numbers, durations, dates or grades."""
    series, label, ticks = [], "Time", dict[float, str]()
    for name, given, values in lines:
        times = np.asarray(given)
        if times.dtype.kind == "m" or hasattr(times[0], "total_seconds"):
            times, label = times.astype("m8[us]") / np.timedelta64(1, "D"), "Time in days"
        elif not isinstance(times[0], np.number) and not hasattr(times[0], "as_integer_ratio"):
            dated = times.dtype.kind == "M"
            times = times.astype("M8[us]").view(np.int64) if dated else np.arange(times.size)
            ticks |= dict(zip(times.tolist(), map(readable, given), strict=True))
        series.append(Series(name, times.astype(np.float64).tolist(), values))
    return draw_series(series, axis, label, ax, ticks)
