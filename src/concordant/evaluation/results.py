"""`Report`: what `evaluate` returns, and its plain forms."""

import csv
import io
import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from concordant.evaluation.layout import Layout
from concordant.inference.estimate import Estimate
from concordant.inputs.errors import UndefinedError
from concordant.report.about import About
from concordant.report.layout import TextTable
from concordant.report.values import Drawing
from concordant.storage import Stored

if TYPE_CHECKING:
    import pandas
    import polars
    from matplotlib.axes import Axes

    from concordant.evaluation.figures import Figures


_CONTROLS = ("\t", "\r")


@dataclass(repr=False, eq=False)
class Report(Stored):
    """What `evaluate` found, as lists of plain dicts. It prints as tables.

    Attributes
    ----------
    results : list of dict
        A row for each score, and group and time if there are any.
    comparisons : list of dict
        A row for each two scores that were compared, and group and time.
    group_tests : list of dict
        With `by`: for each score, whether the groups differ.
    overall : list of dict
        With `by`: rows like those of `results`, for all the groups together.
    sources : list of Path
        The files that were read.

    Examples
    --------
    >>> import concordant as cd
    >>> report = cd.evaluate({"y": [0, 0, 1, 1], "s": [1, 2, 2, 3]}, outcome="y", scores="s")
    >>> [(row["score"], row["estimate"]) for row in report.results]
    [('s', 0.875)]
    """

    results: list[dict[str, Any]]
    comparisons: list[dict[str, Any]]
    group_tests: list[dict[str, Any]]
    overall: list[dict[str, Any]]
    sources: list[Path]
    _about: About
    _estimates: list[Estimate | None]
    """What is drawn for each row of `results` and then of `overall`."""

    def to_dict(self) -> dict[str, list[dict[str, Any]]]:
        """The lists of rows by name, as in the command line's JSON.

        Returns
        -------
        dict
            "results" and "comparisons", and with `by` also "group_tests" and "overall".
        """
        lists = {"results": self.results, "comparisons": self.comparisons}
        grouped = {"group_tests": self.group_tests, "overall": self.overall}
        return lists | grouped if self._about["by"] else lists

    def to_json(self) -> str:
        """`to_dict` as strict JSON.

        Returns
        -------
        str
            An infinite threshold or ratio is the text "inf" in it.
        """
        indent = 2 if len(self.results) < 1000 else None  # indenting is several times slower
        try:
            return json.dumps(self.to_dict(), indent=indent, allow_nan=False, default=str)
        except ValueError:
            return json.dumps(_finite(self.to_dict()), indent=indent, allow_nan=False, default=str)

    def to_csv(self) -> str:
        """`results` as CSV, with nested values spread over columns.

        Returns
        -------
        str
            Text that a spreadsheet would run as a formula gets a leading apostrophe.
        """
        return csv_text(self._columns())

    def to_pandas(self) -> "pandas.DataFrame":
        """`results` as a table.

        Returns
        -------
        pandas.DataFrame
            Nested values are spread over columns, such as "cutoffs.youden.tp".
        """
        import pandas

        return pandas.DataFrame(self._columns())

    def to_polars(self) -> "polars.DataFrame":
        """`results` as a table.

        Returns
        -------
        polars.DataFrame
            With the columns of `to_pandas`.
        """
        import polars

        return polars.DataFrame(self._columns(), strict=False)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """One page with the tables, figures and methods, in a file under 1 MB that works offline.

        For a binary outcome a reader can also move the cut-off and the prevalence, and point at
        the pairs. It holds thinned curves and binned scores, not the rows.

        Parameters
        ----------
        path : path, optional
            Where to write it, whole or not at all. It cannot be one of `sources`.

        Returns
        -------
        str
            The page.
        """
        from concordant.report.page import render_page

        about, figures = self._about, self._figures()
        return render_page(
            about["title"],
            about["summary"] + " Chance gives 0.5 and a perfect score 1.",
            self._tables,
            figures.drawings(on_page=True),
            about["methods"],
            explored=figures.explored(),
            sources=self.sources,
            path=path,
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the most telling figure.

        That is the dynamic AUC over time, a trend over periods, a forest plot of the groups, or
        else the ROC curves with their cut-offs.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            By default a new figure's.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> import concordant as cd
        >>> table = {"y": [0, 0, 1, 1], "s": [1, 3, 2, 4]}
        >>> cd.evaluate(table, outcome="y", scores="s", best="youden").plot().get_ylabel()
        'Sensitivity'
        """
        return self._main_drawing().draw(ax)

    def __repr__(self) -> str:
        from concordant.report.terminal import as_text

        return as_text(self._tables(40), self._about["footer"])

    def _repr_html_(self) -> str:
        from concordant.report.page import render_tables

        return render_tables(self._tables(40))

    def _tables(self, most_rows: int) -> list[TextTable]:
        layout = Layout(self._about, most_rows)
        return list(layout.tables(self.results, self.overall, self.comparisons, self.group_tests))

    def _figures(self) -> "Figures":
        from concordant.evaluation.figures import Figures

        return Figures(self._about, self.results + self.overall, self._estimates)

    def _main_drawing(self) -> Drawing:
        for drawing in self._figures().drawings():
            return drawing
        raise UndefinedError("There is nothing to plot, since no group has an estimate.")

    def _columns(self) -> dict[str, list[Any]]:
        rows = [_flat(row) for row in self.results]
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: [row.get(name) for row in rows] for name in names}


def csv_text(columns: Mapping[str, Sequence[Any]]) -> str:
    """With no cell that a spreadsheet would run as a formula."""
    text, rows = io.StringIO(), [columns, *zip(*columns.values(), strict=True)]
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{name}": label for name, label in value.items()}
        elif isinstance(value, list):
            for item in value:
                (_, kind), *rest = item.items()
                flat |= {f"{key}.{kind}.{name}": cell for name, cell in rest}
        else:
            flat[key] = value
    return flat


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _inert(cell: Any) -> Any:
    if isinstance(cell, str) and (cell.lstrip().startswith(tuple("=+-@")) or cell[:1] in _CONTROLS):
        return "'" + cell
    return cell
