"""Tables and figures as one HTML page that needs nothing else."""

import os
from base64 import b64encode
from collections.abc import Iterable, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from concordant.report.layout import TextTable
from concordant.report.output import render, write_whole
from concordant.report.text import visible
from concordant.report.values import Drawing

_TEMPLATES = Environment(
    loader=PackageLoader("concordant.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)


def render_tables(tables: Sequence[TextTable]) -> str:
    return _TEMPLATES.get_template("tables.html").render(tables=tables)


def render_page(
    title: str,
    summary: str,
    tables: Sequence[TextTable],
    figures: Iterable[Drawing],
    methods: str,
    *,
    sources: Sequence[Path] = (),
    path: str | os.PathLike[str] | None = None,
) -> str:
    """The page, which is also written to `path` unless that is one of the `sources`."""
    images = [
        (caption, b64encode(render(draw, size, "svg")).decode(), size[0] > 6)
        for caption, size, draw in figures
    ]
    page = _TEMPLATES.get_template("page.html").render(
        title=title,
        summary=summary,
        methods=methods,
        # Only the names, since a path can tell a reader more than the sender meant to.
        files=[visible(source.name) for source in sources if source.name != "-"],
        tables=tables,
        figures=images,
    )
    if path is not None:
        write_whole(Path(path), page.encode(errors="replace"), sources)
    return page
