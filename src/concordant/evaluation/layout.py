"""A report's rows as tables of text, for the terminal and the page alike."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from concordant.evaluation.results import Report
from concordant.inference.display import decimals, p_value, percent
from concordant.report.text import group_name, number, visible

Row = dict[str, Any]
Cell = Callable[[Row], str]
_NAMES = ("Score", "Group", "A", "B", "Rule", "Range")
_BLANK = "-"


@dataclass
class TextTable:
    title: str
    headers: list[str]
    rows: list[list[str]]
    notes: list[str]

    @property
    def numeric(self) -> list[bool]:
        return [header not in _NAMES for header in self.headers]


def text_tables(report: Report, most_rows: int) -> Iterator[TextTable]:
    request = report.request
    ci = f"{percent(request.level)} CI"
    where: dict[str, Cell] = {"Group": lambda row: group_name(row["group"])} if request.by else {}
    score: dict[str, Cell] = {"Score": lambda row: visible(row["score"]), **where}
    time: dict[str, Cell] = {"Time": lambda row: number(row["time"]) if "time" in row else _BLANK}
    timed = time if request.times is not None else {}
    null = {} if request.null is None else {f"p against {request.null:g}": _cell("pvalue", p_value)}

    def table(title: str, rows: list[Row], cells: dict[str, Cell]) -> Iterator[TextTable]:
        shown = rows[:most_rows]
        reasons = list(dict.fromkeys(row["reason"] for row in shown if "reason" in row))
        if reasons:
            cells = cells | {
                "Note": lambda row: (
                    f"[{reasons.index(row['reason']) + 1}]" if "reason" in row else ""
                )
            }
        notes = [f"[{mark}] {visible(reason)}" for mark, reason in enumerate(reasons, 1)]
        if len(rows) > len(shown):
            notes.append(f"{len(rows) - len(shown):,} more rows are in the JSON and CSV forms.")
        if rows:
            yield TextTable(
                title, list(cells), [[cell(row) for cell in cells.values()] for row in shown], notes
            )

    def counts(*keys: str) -> dict[str, Cell]:
        return {
            key.capitalize().replace("N", "Rows"): _cell(key, "{:,}".format)
            for key in (*keys, "dropped")
        }

    measure, sizes = (
        ("C-index", ("n", "events")) if request.survival else ("AUC", ("cases", "controls"))
    )
    estimate = {ci: _interval(), "SE": _cell("se", "{:#.3g}".format), **null}
    plain = [row for row in report.results if "time" not in row] if timed else report.results
    gini = {} if request.survival else {"Gini": _point("gini")}
    main = score | {measure: _point("estimate")} | estimate | gini | counts(*sizes)
    yield from table(measure, plain, main)
    dynamic = [row for row in report.results if "time" in row] if timed else []
    yield from table(
        "Dynamic AUC",
        dynamic,
        score | time | {"AUC": _point("estimate")} | estimate | counts("cases", "controls"),
    )
    pair: dict[str, Cell] = {"A": lambda row: visible(row["a"]), "B": lambda row: visible(row["b"])}
    tested = {"A - B": _point("difference"), ci: _interval(), "p": _cell("pvalue", p_value)}
    tested |= {"Holm p": _cell("adjusted_pvalue", p_value)} if len(request.pairs) > 1 else {}
    yield from table("Paired comparisons", report.comparisons, pair | where | timed | tested)
    omnibus = {
        "Groups": _cell("groups", "{:,}".format),
        "Chi-square": _cell("statistic", "{:.2f}".format),
    }
    omnibus |= {"df": _cell("df", str), "p": _cell("pvalue", p_value)}
    yield from table(
        "Do the groups differ?", report.group_tests, {"Score": score["Score"]} | timed | omnibus
    )
    areas: dict[str, Cell] = {
        "Range": lambda row: f"{row['axis']} {row['from']:g} to {row['to']:g}"
    }
    areas |= {"Area": _cell("area", "{:.4f}".format), "Standardised": _cell("standardized")}
    yield from table("Partial AUC", _nested(report, "partial_auc"), score | areas)
    cutoffs = _nested(report, "cutoffs")
    rule = score | {"Rule": _cell("rule", str)}
    rates: dict[str, Cell] = {
        "Positive": lambda row: f"{row['positive_when']} {number(row['threshold'])}"
    }
    rates |= {rate.capitalize(): _rate(rate) for rate in ("sensitivity", "specificity")}
    yield from table(f"Cut-offs, with {ci}", cutoffs, rule | rates)
    at, of = (
        ("", "")
        if request.prevalence is None
        else ("_at_prevalence", f" at prevalence {request.prevalence:g}")
    )
    values = {"PPV": _rate("ppv" + at), "NPV": _rate("npv" + at)}
    values |= {
        "LR+": _cell("positive_likelihood_ratio", "{:.3g}".format),
        "LR-": _cell("negative_likelihood_ratio", "{:.3g}".format),
    }
    yield from table("Predictive values" + of, cutoffs, rule | values)
    fair: dict[str, Cell] = {
        f"Cut-off {ci}": lambda row: (
            f"{number(row['threshold_low'])} to {number(row['threshold_high'])}"
        )
    }
    fair |= {
        rate.capitalize(): _cell(f"out_of_bag_{rate}") for rate in ("sensitivity", "specificity")
    }
    yield from table(
        "Cut-offs out of bag", [row for row in cutoffs if "threshold_low" in row], rule | fair
    )


def _nested(report: Report, key: str) -> list[Row]:
    return [
        {"score": row["score"], "group": row.get("group")} | item
        for row in report.results
        for item in row.get(key, ())
    ]


def _cell(key: str, show: Callable[[Any], str] = "{:.3f}".format) -> Cell:
    return lambda row: _BLANK if row.get(key) is None else show(row[key])


def _digits(row: Row) -> int:
    return 3 if row["low"] is None else decimals(row["low"], row["high"])


def _point(key: str) -> Cell:
    sign = "" if key in ("low", "high") else "z"  # a limit of -0.000 still shows its side of 0
    return lambda row: _BLANK if row.get(key) is None else f"{row[key]:{sign}.{_digits(row)}f}"


def _interval() -> Cell:
    return lambda row: (
        _BLANK if row["low"] is None else f"{_point('low')(row)} to {_point('high')(row)}"
    )


def _rate(key: str) -> Cell:
    def show(row: Row) -> str:
        low, high = row.get(f"{key}_low"), row.get(f"{key}_high")
        return _cell(key)(row) + ("" if low is None else f" ({low:.2f} to {high:.2f})")

    return show
