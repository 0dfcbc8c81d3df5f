"""Which figure suits which results."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from concordant.binary.roc_analysis import Roc
from concordant.inference.estimate import Estimate
from concordant.inputs.errors import InputError
from concordant.inputs.options import Seed
from concordant.report import lattice
from concordant.report.about import About
from concordant.report.curves import check_band, plot_roc
from concordant.report.estimates import draw_forest, forest_size, plot_over_time
from concordant.report.style import SQUARE, WIDE
from concordant.report.text import group_name, number, visible
from concordant.survival.dynamic import DynamicAuc

_MOST_CURVES, _MOST_FOREST_ROWS = 8, 40


def plot(
    *results: Estimate | DynamicAuc | Mapping[Any, Estimate | DynamicAuc],
    ax: Axes | None = None,
    labels: Sequence[Any] | None = None,
    band: bool = False,
    rng: Seed = 0,
) -> Axes:
    """Draw several ROC curves or dynamic AUCs together; other estimates make a forest plot.

    Name the results with `labels`, or pass one dict. `band` adds bootstrap bands to ROC curves.
    """
    named = _named(results, labels)
    if all(isinstance(result, Roc) for _, result in named):
        return plot_roc(named, ax, band, rng)
    check_band(band, rng)
    if band:
        raise InputError("`band` is only for ROC curves.")
    if all(isinstance(result, DynamicAuc) for _, result in named):
        return plot_over_time([(name, result.times, result.by_time) for name, result in named], ax)
    return plot_forest(*results, ax=ax, labels=labels)


def plot_forest(*results: Any, ax: Axes | None = None, labels: Sequence[Any] | None = None) -> Axes:
    """Draw estimates one above another with their 95% intervals. Name them as for `plot`."""
    named = _named(results, labels)
    if not all(isinstance(result, Estimate) for _, result in named):
        raise InputError(
            "Only results such as those of `roc` and `concordance` can share this plot."
        )
    return draw_forest(
        [(result.measure if name is None else name, result) for name, result in named], ax
    )


def _named(results: Sequence[Any], labels: Sequence[Any] | None) -> list[tuple[Any, Any]]:
    if len(results) == 1 and isinstance(results[0], Mapping):
        labels, results = list(results[0]) if labels is None else labels, list(results[0].values())
    if not results or (
        labels is not None and (isinstance(labels, str) or len(labels) != len(results))
    ):
        raise InputError("Give at least one result, and one of `labels` for each if there are any.")
    if labels is None:
        labels = (
            [f"Model {number + 1}" for number in range(len(results))] if results[1:] else [None]
        )
    return list(zip(labels, results, strict=True))


class Drawing(NamedTuple):
    caption: str
    size: tuple[float, float]
    draw: Callable[[Axes | None], Axes]


def drawings(
    about: About, rows: Sequence[dict[str, Any]], estimates: Sequence[Estimate | None]
) -> Iterator[Drawing]:
    """A report's figures, the most telling first."""
    interval, several = (about["level"], about["interval"]), len({r["score"] for r in rows}) > 1
    overall: list[tuple[str, Any]] = []
    over_time: dict[str, list[tuple[Any, Estimate]]] = {}
    for row, result in zip(rows, estimates, strict=False):
        if result is None or (about["by"] and "group" not in row):
            continue
        parts = [group_name(row["group"])] if about["by"] else []
        name = ", ".join(parts + [visible(row["score"])] * (several or not parts))
        if "time" in row:
            over_time.setdefault(name, []).append((row["time"], result))
        else:
            overall.append((name, result))
    if 0 < len(over_time) <= _MOST_CURVES:
        series: list[Any] = [
            (name, *zip(*points, strict=True)) for name, points in over_time.items()
        ]
        yield Drawing(
            "Dynamic AUC over time.", WIDE, partial(plot_over_time, series, interval=interval)
        )
    curves = [
        (name, result)
        for name, result in overall
        if isinstance(result, Roc) and result._evidence.drawable
    ]
    forest = [_forest(overall, interval)] if overall else []
    if about["by"] or not 0 < len(curves) <= _MOST_CURVES:
        yield from forest
    if curves:
        yield _curves(curves, "ROC curves", interval)
        name, first = curves[0]
        caption = f"The pairs behind the AUC of {name}. Each cell is one case with one control."
        yield Drawing(caption, lattice.SIZE, partial(lattice.plot_lattice, first))
    if over_time:
        time = next(iter(over_time.values()))[-1][0]
        last: list[Any] = [
            (name, r) for name, points in over_time.items() for t, r in points if t == time
        ]
        yield _curves(last, f"ROC curves at time {number(time)}", interval)


def _curves(named: list[tuple[str, Any]], title: str, interval: tuple[float, Any]) -> Drawing:
    shown = named[:_MOST_CURVES]
    caption = title + (
        f": the first {len(shown)} of {len(named):,}." if len(shown) < len(named) else "."
    )
    lines = sum(1 if len(name) < 17 else 2 + min(2, len(name) // 40) for name, _ in shown)
    size = SQUARE[0], SQUARE[1] + 0.19 * lines * (lines > 5)
    return Drawing(caption, size, partial(plot_roc, shown, interval=interval))


def _forest(named: list[tuple[str, Any]], interval: tuple[float, Any]) -> Drawing:
    caption = "Estimates with their intervals."
    if len(named) > _MOST_FOREST_ROWS:
        caption = f"The {_MOST_FOREST_ROWS} estimates with the most rows, of {len(named):,}."
        largest = sorted(range(len(named)), key=lambda at: -named[at][1].n)[:_MOST_FOREST_ROWS]
        named = [named[at] for at in sorted(largest)]
    return Drawing(
        caption,
        forest_size([name for name, _ in named]),
        partial(draw_forest, named, interval=interval),
    )
