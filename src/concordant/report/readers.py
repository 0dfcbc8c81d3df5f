"""A reader study's tables, figure and methods, from the plain rows of its `to_dict`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from concordant import __version__
from concordant.inference.display import p_value, percent
from concordant.inputs.spelling import readable
from concordant.report.layout import Cells, TextTable, cell, interval, point, table
from concordant.report.text import visible
from concordant.report.values import Drawing, Value

_MOST_ROWS = 1000
_RANDOM = {
    "both": "readers and cases as random",
    "readers": "readers as random and cases as fixed",
    "cases": "cases as random and readers as fixed",
}


def _name(label: Any) -> str:
    return "Readers" if label is None else visible(readable(label))


@dataclass
class ReaderReport:
    rows: dict[str, Any]
    standalone: Any
    level: float
    margin: float = 0
    alternative: str = "two-sided"

    def tables(self) -> Iterator[TextTable]:
        rows, ci = self.rows, f"{percent(self.level)} CI"
        alone = [
            row | {"modality": f"{readable(self.standalone)}, standalone" + under}
            for row in rows["standalone"]
            for under in ["" if row["modality"] is None else f", {readable(row['modality'])}"]
        ]
        numbers = {"AUC": point("estimate"), ci: interval(), "SE": point("se")}
        names: Cells = {"Modality": lambda row: _name(row["modality"])}
        yield table("Readers' mean AUC", rows["means"] + alone, names, numbers, _MOST_ROWS)
        if compared := rows["comparisons"]:
            names = {"A": lambda row: _name(row["a"]), "B": lambda row: _name(row["b"])}
            numbers = {"A - B": point("difference"), ci: interval(), "SE": point("se")}
            tested = f"p against {self.margin:g}" if self.margin else "p"
            numbers |= {"df": cell("df", "{:.1f}".format), tested: cell("pvalue", p_value)}
            numbers |= {"Holm p": cell("adjusted_pvalue", p_value)} if compared[1:] else {}
            made = table("Comparisons", compared, names, numbers, _MOST_ROWS)
            made.notes += ["Only Holm p allows for the several comparisons."] * bool(compared[1:])
            yield made
        if test := rows["test"]:
            numbers = {"F" if test["error_df"] else "Chi-square": cell("statistic")}
            numbers |= {"df": cell("df", str), "Error df": cell("error_df", "{:.1f}".format)}
            numbers["p"] = cell("pvalue", p_value)
            yield table("Do the modalities differ?", [test], {}, numbers, 1)
        readers, areas = self._grid()
        headers = [_name(row["modality"]).replace("Readers", "AUC") for row in rows["means"]]
        lines = [
            [_name(r), *map("{:.3f}".format, a)] for r, a in zip(readers, areas.T, strict=True)
        ]
        yield TextTable("Each reader's AUC", ["Reader", *headers], lines, [])

    def _grid(self) -> tuple[list[Any], Any]:
        """The readers, and their AUCs as [modality, reader]."""
        own = [row for row in self.rows["readers"] if row["reader"] != self.standalone]
        areas = np.reshape([row["auc"] for row in own], (len(self.rows["means"]), -1))
        return [row["reader"] for row in own[: areas.shape[1]]], areas

    def drawing(self) -> Drawing:
        from concordant.report.estimates import draw_readers, readers_size

        means = [Value.of_row(_name(row["modality"]), row) for row in self.rows["means"]]
        alone = [Value.of_row(self.standalone, row) for row in self.rows["standalone"]]
        caption = (
            f"Each reader's AUC, and the readers' mean with its {percent(self.level)} interval."
        )
        draw = partial(draw_readers, self._grid()[1], means, alone, level=self.level)
        return Drawing(caption, readers_size(len(means)), draw)

    def footer(self) -> str:
        sides = "" if self.alternative == "two-sided" else f"; alternative: {self.alternative}"
        return f"Analysis by {self.rows['method']}, with {_RANDOM[self.rows['random']]}{sides}."

    def methods(self) -> str:
        rows = self.rows
        sentences = [
            f"{len(self._grid()[0]):,} readers each rated {rows['cases']:,} cases with the "
            f"condition and {rows['controls']:,} without.",
            "The empirical area under the ROC curve (AUC) was analysed by the method of Obuchowski "
            "and Rockette (1995), with the covariances of DeLong et al. (1988) and "
            f"{_RANDOM[rows['random']]}.",
            "Degrees of freedom were those of Hillis (2007)." * (rows["random"] == "both"),
            "Tests were widened for few readers, as in concordant." * ("widened" in rows["method"]),
            f"The {percent(self.level)} intervals of AUCs are score intervals.",
            f"Differences were tested against {self.margin:g} ({self.alternative})"
            + ", with Holm's adjustment of the p-values alone" * (len(rows["comparisons"]) > 1)
            + "."
            if rows["comparisons"]
            else "",
            f"Analyses used concordant {__version__}.",
        ]
        return " ".join(filter(None, sentences))

    def page(self, path: str | os.PathLike[str] | None, sources: Sequence[Path] = ()) -> str:
        from concordant.report.page import render_page

        return render_page(
            "How well do the readers tell cases from controls?",
            "The AUC is the share of case-control pairs that a reader rates in the right order. "
            "Chance gives 0.5 and a perfect reader 1.",
            list(self.tables()),
            [self.drawing()],
            self.methods(),
            sources=sources,
            path=path,
        )
