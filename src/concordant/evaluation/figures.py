"""Which figures suit a report's rows."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from concordant.binary.exploring import explore
from concordant.binary.plotting import CELLS, roc_trace
from concordant.binary.roc_analysis import Roc
from concordant.evaluation.measured import Row
from concordant.evaluation.periods import period_starts
from concordant.inference.display import percent
from concordant.inference.estimate import Estimate
from concordant.report.about import About
from concordant.report.curves import draw_roc, roc_size
from concordant.report.estimates import draw_forest, draw_series, forest_size, series_size
from concordant.report.explorer import Explored
from concordant.report.style import WIDE
from concordant.report.text import group_name, number, visible
from concordant.report.values import Drawing, Series, Value, ValueAxis
from concordant.survival.plotting import draw_over_time

_MOST_LINES, _MOST_FOREST_ROWS, _MOST_TREND_POINTS = 8, 40, 2400
_PAGE_CELLS, _PAGE_STOPS = 1200, 400
"""The curves on a page share these."""
_ALL = "All groups"


class _Curved(NamedTuple):
    """A row that has a curve to draw."""

    name: str
    row: Row
    result: Roc


class Figures:
    def __init__(
        self, about: About, rows: Sequence[Row], estimates: Sequence[Estimate | None]
    ) -> None:
        """`rows` are a report's results and then its overall rows, with their `estimates`."""
        self._about, self._several = about, len({row["score"] for row in rows}) > 1
        self._axis = ValueAxis(about["measure"], about["level"], null=about["null"])
        self._intervals = f"{percent(about['level'])} intervals"
        self._rows = [row for row in rows if "time" not in row]
        self._timed = [row for row in rows if "time" in row]
        self._curved = [
            (row, result)
            for row, result in zip(rows, estimates, strict=False)
            if isinstance(result, Roc) and result._evidence.drawable
        ]

    def drawings(self, *, on_page: bool = False) -> Iterator[Drawing]:
        """The most telling first. The page has less room for the curves' detail."""
        if not any(row["estimate"] is not None for row in self._rows + self._timed):
            return
        by, curves = self._about["by"], self._curves()
        yield from self._over_time()
        if self._about["period"] is not None:
            yield from self._trends()
        forest_leads = by or len(curves) < len(self._rows)
        if forest_leads and self._about["period"] is None:
            yield from self._forest()
        yield from self._roc(curves, "", on_page)
        if self._several and not forest_leads:
            yield from self._forest()
        if self._timed:
            time = self._timed[-1]["time"]
            yield from self._roc(self._curves(time), f" at time {number(time)}", on_page)

    def explored(self) -> list[Explored]:
        # Of what format 1 stored, an engine's curve has neither options nor real scores, and a
        # cut-off lacks the intervals of its ratios.
        curves, about = [curve for curve in self._curves() if curve.result._options], self._about
        return [
            explore(
                result,
                Value.of_row(name, row),
                [cutoff for cutoff in _cutoffs(row) if "accuracy" in cutoff],
                _PAGE_STOPS // max(2, len(curves)),
                about["level"],
                "wilson" if about["interval"] == "wald" else "score",
            )
            for name, row, result in curves
        ]

    def _curves(self, time: Any = None) -> list[_Curved]:
        """Those of every group if they are few, or else of each score over all groups."""
        found = [pair for pair in self._curved if pair[0].get("time") == time]
        together = [pair for pair in found if "group" not in pair[0]]
        if together and len(found) > _MOST_LINES:
            found = together
        found.sort(key=lambda pair: "group" in pair[0])
        return [_Curved(self._name(row), row, result) for row, result in found[:_MOST_LINES]]

    def _name(self, row: Row) -> str:
        parts = [visible(row["score"])] * (self._several or not self._about["by"])
        if self._about["by"]:
            parts.append(_group(row).lower() if parts and "group" not in row else _group(row))
        return ", ".join(parts)

    def _roc(self, curves: list[_Curved], when: str, on_page: bool) -> Iterator[Drawing]:
        level = self._about["level"]
        cells = _PAGE_CELLS // max(2, len(curves)) if on_page else CELLS
        traces = [
            roc_trace(result, Value.of_row(name, row), level, _cutoffs(row), cells)
            for name, row, result in curves
        ]
        if traces:
            caption = f"ROC curve{'s' * (len(traces) > 1)}{when}"
            drawn, scores = _scores(row for _, row, _ in curves), _scores(self._rows)
            if len(drawn) < len(scores):
                caption += f", for {len(drawn)} of the {len(scores):,} scores"
            caption += ". Points mark the cut-offs." if any(t.marks for t in traces) else "."
            yield Drawing(caption, roc_size(traces), partial(draw_roc, traces))

    def _forest(self) -> Iterator[Drawing]:
        caption, scores = f"{self._axis.measure} with {self._intervals}", _scores(self._rows)
        lines: list[Value | str] = []
        if not self._about["by"]:
            best = _largest(self._rows, _MOST_FOREST_ROWS, lambda row: row["estimate"] or 0)
            lines += (Value.of_row(row["score"], row) for row in best)
            caption += _some_of(len(best), len(scores), "highest scores")
        else:
            shown = list(scores.items())[:_MOST_LINES]
            groups = [[row for row in rows if "group" in row] for _, rows in shown]
            most = max(4, _MOST_FOREST_ROWS // max(1, len(shown)))
            for (score, rows), own in zip(shown, groups, strict=True):
                lines += [visible(score)] * self._several
                drawn = _largest(own, most, lambda row: (row["estimate"] is not None, row["n"]))
                drawn += rows[len(own) :]
                lines += (Value.of_row(_group(row), row, "group" not in row) for row in drawn)
            caption += _some_of(most, max(map(len, groups), default=0), "largest groups")
            caption += _some_of(len(shown), len(scores), "first scores")
        if lines:
            yield Drawing(
                caption + ".", forest_size(lines), partial(draw_forest, lines, self._axis)
            )

    def _over_time(self) -> Iterator[Drawing]:
        named = _gathered(self._timed, self._name)
        if len(named) > _MOST_LINES:
            named = (
                _gathered((row for row in self._timed if "group" not in row), self._name) or named
            )
        lines = [
            (name, [row["time"] for row in rows], [Value.of_row(name, row) for row in rows])
            for name, rows in list(named.items())[:_MOST_LINES]
        ]
        if lines:
            caption = f"Dynamic AUC over time, with pointwise {self._intervals}"
            caption += _some_of(len(lines), len(named), "first lines") + "."
            axis = self._axis._replace(measure="Dynamic AUC")
            size = (8.6, WIDE[1]) if lines[1:] else WIDE
            yield Drawing(caption, size, partial(draw_over_time, lines, axis))

    def _trends(self) -> Iterator[Drawing]:
        """One figure, or one for each score if it would have too many lines."""
        rows = [row for row in self._rows if "group" in row and self._period(row) is not None]
        apart = self._several and len(self._about["by"]) > 1
        if apart and len({self._segment(row, True) for row in rows}) > _MOST_LINES:
            for score, own in _scores(rows).items():
                yield self._trend(own, f" of {visible(score)}", False)
        elif rows:
            yield self._trend(rows, "", self._several or len(self._about["by"]) == 1)

    def _trend(self, rows: list[Row], whose: str, with_score: bool) -> Drawing:
        segments = _gathered(rows, lambda row: self._segment(row, with_score))
        names = _largest(list(segments), _MOST_LINES, lambda s: sum(r["n"] for r in segments[s]))
        places = _places(list(dict.fromkeys(map(self._period, rows))))
        latest = sorted(places, key=places.__getitem__)[-_MOST_TREND_POINTS // len(names) :]
        series = []
        for name in names:
            own = {self._period(row): Value.of_row(name, row) for row in segments[name]}
            values = [own.get(period, Value(name, float("nan"))) for period in latest]
            series.append(Series(name, [places[period] for period in latest], values))
        column = visible(self._about["period"])
        caption = f"{self._axis.measure}{whose} by {column}, with {self._intervals}"
        caption += _some_of(len(names), len(segments), "largest segments")
        caption += _some_of(len(latest), len(places), "latest periods") + "."
        ticks = {places[period]: period for period in latest}
        # A trend is about change, which a far-off line for chance would flatten.
        near_chance = any(value.low < 0.55 for each in series for value in each.values)
        axis = self._axis._replace(chance=0.5 if near_chance else None)
        draw = partial(draw_series, series, axis, column, ticks=ticks)
        return Drawing(caption, series_size(series), draw)

    def _period(self, row: Row) -> Any:
        group = row["group"]
        return group[self._about["period"]] if isinstance(group, dict) else group

    def _segment(self, row: Row, with_score: bool) -> str:
        group = row["group"] if isinstance(row["group"], dict) else {}
        others = [label for column, label in group.items() if column != self._about["period"]]
        return group_name((*[row["score"]] * with_score, *others))


def _cutoffs(row: Row) -> list[Row]:
    """Those that could be found."""
    return [cutoff for cutoff in row.get("cutoffs", ()) if cutoff.get("sensitivity") is not None]


def _places(periods: list[Any]) -> dict[Any, float]:
    """Along the time axis, so that a period without rows leaves its room."""
    if starts := period_starts(periods):
        first = min(starts.values())
        return {period: (start - first).total_seconds() for period, start in starts.items()}
    if all(str(period).isdecimal() for period in periods):  # years
        return {period: float(period) for period in periods}
    return {period: place for place, period in enumerate(periods)}


def _group(row: Row) -> str:
    return group_name(row["group"]) if "group" in row else _ALL


def _gathered(rows: Iterable[Row], key: Callable[[Row], Any]) -> dict[Any, list[Row]]:
    gathered: dict[Any, list[Row]] = {}
    for row in rows:
        gathered.setdefault(key(row), []).append(row)
    return gathered


def _scores(rows: Iterable[Row]) -> dict[Any, list[Row]]:
    return _gathered(rows, lambda row: row["score"])


def _largest(items: list[Any], most: int, size: Callable[[Any], Any]) -> list[Any]:
    """In the order in which they came."""
    chosen = heapq.nlargest(most, range(len(items)), key=lambda at: size(items[at]))
    return [items[at] for at in sorted(chosen)]


def _some_of(shown: int, total: int, what: str) -> str:
    """Such as ", for the largest 40 of 900 groups", or nothing if all are shown."""
    which, things = what.split()
    return f", for the {which} {shown:,} of {total:,} {things}" if shown < total else ""
