"""Which tables a report's rows make."""

from collections.abc import Iterator

from concordant.evaluation.measured import Row
from concordant.inference.display import amount, p_value, percent
from concordant.report.about import About
from concordant.report.layout import (
    Cells,
    TextTable,
    cell,
    interval,
    point,
    table,
    with_limits,
)
from concordant.report.text import group_name, number, visible

_COUNTS = {"n": "Rows", "groups": "Groups", "skipped": "Skipped", "events": "Events"}
_CLASSES = {"cases": "Cases", "controls": "Controls"}
_UNADJUSTED = "Only Holm p allows for the several comparisons. The intervals and p do not."


class Layout:
    def __init__(self, about: About, most_rows: int) -> None:
        self._about, self._most_rows = about, most_rows
        self._ci = f"{percent(about['level'])} CI"
        self._group: Cells = {"Group": _group} if about["by"] else {}
        self._score: Cells = {"Score": cell("score", visible), **self._group}

    def tables(
        self, results: list[Row], overall: list[Row], comparisons: list[Row], tests: list[Row]
    ) -> Iterator[TextTable]:
        for measure, timed in (self._about["measure"], False), ("Dynamic AUC", True):
            time: Cells = {"Time": cell("time", number)} if timed else {}
            rows, together, compared, tested = (
                [row for row in part if ("time" in row) == timed]
                for part in (results, overall, comparisons, tests)
            )
            yield from self._estimates(measure, rows, together, time)
            of = " of the dynamic AUC" if timed else ""
            yield from self._comparisons("Paired comparisons" + of, compared, {}, time)
            yield from self._group_tests(
                f"Do the groups differ{of.replace(' of ', ' in ')}?", tested, time
            )
        yield from self._curve_measures(results, overall)
        yield from self._cutoffs(_nested(results, "cutoffs"), _nested(overall, "cutoffs"))
        others = _nested(comparisons, "measures")
        what: Cells = {"Measure": cell("measure", str)}
        yield from self._comparisons("Paired comparisons of other measures", others, what, {})

    def _table(
        self, title: str, rows: list[Row], overall: list[Row], names: Cells, numbers: Cells
    ) -> Iterator[TextTable]:
        if rows:
            yield table(title, rows, names, numbers, self._most_rows, overall)

    def _estimates(
        self, measure: str, rows: list[Row], overall: list[Row], time: Cells
    ) -> Iterator[TextTable]:
        numbers = time | {measure.removeprefix("Dynamic "): point("estimate")}
        numbers |= {self._ci: interval(), "SE": point("se")}
        if (null := self._about["null"]) is not None:
            numbers[f"p against {null:g}"] = cell("pvalue", p_value)
        if measure == "AUC":
            numbers["Gini"] = point("gini")
        counts = _CLASSES if measure in ("AUC", "Dynamic AUC") else _COUNTS
        for key, header in (counts | {"dropped": "Dropped"}).items():
            if any(key in row for row in rows):
                numbers[header] = cell(key, "{:,}".format)
        return self._table(measure, rows, overall, self._score, numbers)

    def _comparisons(
        self, title: str, rows: list[Row], what: Cells, time: Cells
    ) -> Iterator[TextTable]:
        names = {"A": cell("a", visible), "B": cell("b", visible)} | self._group | what
        numbers = time | {
            "A - B": point("difference"),
            self._ci: interval(),
            "p": cell("pvalue", p_value),
        }
        several = len({(row["a"], row["b"]) for row in rows}) > 1
        if several:
            numbers["Holm p"] = cell("adjusted_pvalue", p_value)
        for made in self._table(title, rows, [], names, numbers):
            made.notes += [_UNADJUSTED] * several
            yield made

    def _group_tests(self, title: str, rows: list[Row], time: Cells) -> Iterator[TextTable]:
        numbers = time | {"Groups": cell("groups", "{:,}".format)}
        laws = {"F" if "error_df" in row else "Chi-square" for row in rows if "method" in row}
        numbers[" or ".join(sorted(laws)) or "Statistic"] = cell("statistic", "{:.2f}".format)
        numbers["df"] = _degrees
        numbers["p"] = cell("pvalue", p_value)
        return self._table(title, rows, [], {"Score": cell("score", visible)}, numbers)

    def _curve_measures(self, results: list[Row], overall: list[Row]) -> Iterator[TextTable]:
        numbers = {"Average precision": with_limits("average_precision")}
        yield from self._having(
            "average_precision",
            f"Average precision, with {self._ci}",
            results,
            overall,
            self._score,
            numbers,
        )
        numbers = {"KS": cell("ks"), "Reached at": cell("ks_threshold", number)}
        yield from self._having("ks", "Kolmogorov-Smirnov", results, overall, self._score, numbers)
        names = self._score | {"Range": lambda row: "{axis} {from:g} to {to:g}".format(**row)}
        numbers = {"Area": with_limits("area", 4), "Standardised": with_limits("standardized", 4)}
        areas = _nested(results, "partial_auc"), _nested(overall, "partial_auc")
        yield from self._table(f"Partial AUC, with {self._ci}", *areas, names, numbers)

    def _cutoffs(self, rows: list[Row], overall: list[Row]) -> Iterator[TextTable]:
        names = self._score | {"Rule": cell("rule", str)}
        numbers: Cells = {
            "Positive": lambda row: f"{row['positive_when']} {number(row['threshold'])}"
        }
        numbers |= {key.upper(): cell(key, amount) for key in ("tp", "fp", "fn", "tn")}
        yield from self._table("Cut-offs", rows, overall, names, numbers)
        rates = ("sensitivity", "specificity", "accuracy")
        numbers = {rate.capitalize(): with_limits(rate) for rate in rates}
        yield from self._table(f"Rates, with {self._ci}", rows, overall, names, numbers)
        prevalence = rows[0].get("prevalence") if rows else None
        at, of = ("_at_prevalence", f" at prevalence {prevalence:g}") if prevalence else ("", "")
        numbers = {"PPV": with_limits("ppv" + at), "NPV": with_limits("npv" + at)}
        yield from self._table(
            f"Predictive values{of}, with {self._ci}", rows, overall, names, numbers
        )
        numbers = {"LR+": with_limits("positive_likelihood_ratio")}
        numbers["LR-"] = with_limits("negative_likelihood_ratio")
        yield from self._table(f"Likelihood ratios, with {self._ci}", rows, overall, names, numbers)
        ends = cell("threshold_low", number), cell("threshold_high", number)
        numbers = {f"Cut-off {self._ci}": lambda row: " to ".join(end(row) for end in ends)}
        numbers |= {rate.capitalize(): cell(f"out_of_bag_{rate}") for rate in rates[:2]}
        yield from self._having(
            "threshold_low", "Cut-offs out of bag", rows, overall, names, numbers
        )

    def _having(
        self, key: str, title: str, rows: list[Row], overall: list[Row], *cells: Cells
    ) -> Iterator[TextTable]:
        rows, overall = ([row for row in part if key in row] for part in (rows, overall))
        return self._table(title, rows, overall, *cells)


def _group(row: Row) -> str:
    return group_name(row["group"]) if "group" in row else "(all)"


def _degrees(row: Row) -> str:
    degrees = (row[key] for key in ("df", "error_df") if row.get(key) is not None)
    return ", ".join(f"{df:.1f}".removesuffix(".0") for df in degrees) or "-"


def _nested(rows: list[Row], key: str) -> list[Row]:
    return [
        {name: row[name] for name in ("score", "a", "b", "group") if name in row} | item
        for row in rows
        for item in row.get(key, ())
    ]
