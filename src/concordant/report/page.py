"""A report as one HTML page that needs nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from concordant.report.about import About
from concordant.report.layout import TextTable
from concordant.report.output import render
from concordant.report.text import visible

if TYPE_CHECKING:
    from concordant.report.figures import Drawing

_TEMPLATES = Environment(
    loader=PackageLoader("concordant.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)


def render_tables(tables: Sequence[TextTable]) -> str:
    return _TEMPLATES.get_template("tables.html").render(tables=tables)


def render_page(
    about: About, tables: Sequence[TextTable], drawings: Sequence["Drawing"], sources: list[Path]
) -> str:
    figures = [
        (
            drawing.caption,
            b64encode(render(drawing.draw, drawing.size, "svg")).decode(),
            drawing.size[0] > 6,
        )
        for drawing in drawings
    ]
    return _TEMPLATES.get_template("page.html").render(
        about,
        # Only the names, since a path can tell a reader more than the sender meant to.
        files=[visible(source.name) for source in sources if source.name != "-"],
        tables=tables,
        figures=figures,
    )
