"""A screen's best columns as a table, a figure and a page."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from concordant import __version__
from concordant.inference.display import p_value, percent
from concordant.inputs.spelling import readable
from concordant.report import layout
from concordant.report.text import visible
from concordant.report.values import Drawing

if TYPE_CHECKING:
    from concordant.binary.screening_result import Screen

SHOWN_COLUMNS = 10
"""For each group in a table, unless more or fewer are asked for."""

_SUMMARY = (
    "The AUC is the chance that a row of the group has a higher value in a column than a row that "
    "it stands against. Chance gives 0.5, and the groups are told apart perfectly at 0 and at 1."
)
_TESTS = {
    "exact": "its exact permutation distribution",
    "asymptotic": "the normal approximation, corrected for ties and continuity",
    "skew-corrected": "the tail of a Poisson law matched to the rank sum's permutation variance "
    "and skewness (concordant's skew-corrected method)",
}


def table_of(
    result: "Screen", rows: list[dict[str, Any]], level: float, notes: Sequence[str], most_rows: int
) -> layout.TextTable:
    """`rows` are from `Screen.top`."""
    numbers = {
        "AUC": layout.point("auc"),
        f"{percent(level)} CI": layout.interval(),
        "p": layout.cell("pvalue", p_value),
        "Adjusted p": layout.cell("adjusted_pvalue", p_value),
        "Cases": layout.cell("cases", "{:,}".format),
        "Controls": layout.cell("controls", "{:,}".format),
    }
    names = {"Group": layout.cell("group", _name), "Column": layout.cell("name", _name)}
    noted = [{k: v for k, v in row.items() if v or k != "reason"} for row in rows]
    title = result._title(len(rows) // result.groups.size)
    table = layout.table(visible(title), noted, names, numbers, most_rows)
    table.notes += map(visible, notes)
    return table


def _name(label: Any) -> str:
    return visible(readable(label))


def drawing_of(result: "Screen", top: int | None, level: float) -> Drawing:
    from concordant.report.screens import draw_screen, screen_size

    rows, title = result._drawn(top, level)
    caption = f"Each group's best columns, with {percent(level)} intervals."
    return Drawing(caption, screen_size(rows), partial(draw_screen, rows, title, level))


def page_of(
    result: "Screen",
    top: int | None,
    level: float,
    *,
    notes: Sequence[str] = (),
    sources: Sequence[Path] = (),
    path: str | os.PathLike[str] | None = None,
) -> str:
    from concordant.report.page import render_page

    figure = drawing_of(result, top, level)
    rows = result.top(SHOWN_COLUMNS if top is None else top, level=level)
    return render_page(
        visible(result._headline()),
        _SUMMARY,
        lambda most_rows: [table_of(result, rows, level, notes, most_rows)],
        [figure],
        visible(_methods(result, level)),
        sources=sources,
        path=path,
    )


def _methods(result: "Screen", level: float) -> str:
    tests = " or else ".join(_TESTS[method] for method in result.method.split(" or "))
    sides = {"greater": "one-sided, for higher values", "less": "one-sided, for lower values"}
    sentences = [
        f"In each column, each group was set against {result._rival()} by the area under the ROC "
        "curve (AUC), with tied values counted as half.",
        f"The {percent(level)} confidence intervals are score intervals, from standard errors by "
        "the method of DeLong et al. (1988). They do not allow for choosing the best columns.",
        f"P-values are from Mann-Whitney's test ({sides.get(result.alternative, 'two-sided')}), "
        f"by {tests}, and were {result._adjustment()}.",
    ]
    if np.ptp(result._sizes, axis=2).any():
        sentences.append("A row with a missing value was left out of that column alone.")
    return " ".join([*sentences, f"Analyses used concordant {__version__}."])
