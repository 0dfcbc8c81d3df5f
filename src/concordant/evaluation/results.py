"""`Report`: what `evaluate` returns, and its plain forms."""

import csv
import io
import json
import math
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from concordant.evaluation.measured import Finding
from concordant.evaluation.options import Request
from concordant.storage import Stored

if TYPE_CHECKING:
    import pandas
    import polars
    from matplotlib.axes import Axes


_CONTROLS = ("\t", "\r")


@dataclass(repr=False, eq=False)
class Report(Stored):
    """A row for each score (and group, and time), and a row for each comparison of two scores."""

    results: list[dict[str, Any]]
    comparisons: list[dict[str, Any]]
    group_tests: list[dict[str, Any]]
    """With `by`: for each score, whether the groups differ."""
    request: Request
    findings: list[Finding]
    sources: list[Path] = field(default_factory=list)

    def to_dict(self) -> dict[str, list[dict[str, Any]]]:
        tests = {"group_tests": self.group_tests} if self.request.by else {}
        return {"results": self.results, "comparisons": self.comparisons, **tests}

    def to_json(self) -> str:
        """Strict JSON, in which an infinite threshold or ratio is the text "inf"."""
        indent = 2 if len(self.results) < 1000 else None  # indenting is several times slower
        try:
            return json.dumps(self.to_dict(), indent=indent, allow_nan=False, default=str)
        except ValueError:
            return json.dumps(_finite(self.to_dict()), indent=indent, allow_nan=False, default=str)

    def to_csv(self) -> str:
        """The results. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
        columns, text = self._columns(), io.StringIO()
        rows = [columns, *zip(*columns.values(), strict=True)]
        writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([_inert(cell) for cell in row] for row in rows)
        return text.getvalue()

    def to_pandas(self) -> "pandas.DataFrame":
        """The results, with nested values spread over columns."""
        import pandas

        return pandas.DataFrame(self._columns())

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self._columns(), strict=False)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """One self-contained page, also written to `path` if that is given."""
        from concordant.report.output import write_whole
        from concordant.report.page import render_page

        page = render_page(self)
        if path is not None:
            write_whole(Path(path), page.encode(errors="replace"), self.sources)
        return page

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The curves, the AUC over time, or else a forest plot."""
        from concordant.report.figures import main_drawing

        return main_drawing(self).draw(ax)

    def __repr__(self) -> str:
        from concordant.report.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from concordant.report.page import render_tables

        return render_tables(self)

    def _columns(self) -> dict[str, list[Any]]:
        rows = [_flat(row) for row in self.results]
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: [row.get(name) for row in rows] for name in names}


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
