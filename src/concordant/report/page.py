"""Tables and figures as one HTML page that needs nothing else."""

import os
from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from concordant.report.explorer import Explored, Panel
from concordant.report.layout import TextTable
from concordant.report.output import render, write_whole
from concordant.report.text import visible
from concordant.report.values import Drawing

_PAGE_BYTES, _FIGURE_BYTES = 980_000, 300_000
_MOST_ROWS, _FEWEST_ROWS = 2000, 8

_TEMPLATES = Environment(
    loader=PackageLoader("concordant.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


class _Image(NamedTuple):
    caption: str
    svg: str
    """In base 64."""
    wide: bool


def render_tables(tables: Sequence[TextTable]) -> str:
    return _TEMPLATES.get_template("tables.html").render(tables=tables)


def render_page(
    title: str,
    summary: str,
    tables: Sequence[TextTable] | Callable[[int], Sequence[TextTable]],
    figures: Iterable[Drawing],
    methods: str,
    *,
    explored: Sequence[Explored] = (),
    sources: Sequence[Path] = (),
    path: str | os.PathLike[str] | None = None,
) -> str:
    """The page, which is also written to `path` unless that is one of the `sources`.

    Tables that may be long come as a function of the most rows that each may have. They then get
    what room is left in a megabyte.
    """
    script = _TEMPLATES.get_template("explorer.js").render()
    images, undrawn = _images(figures)
    parts = {
        "title": title,
        "summary": summary,
        "methods": methods,
        # Only the names, since a path can tell a reader more than the sender meant to.
        "files": [visible(source.name) for source in sources if source.name != "-"],
        "figures": images,
        "undrawn": undrawn,
        "panels": [Panel(curve) for curve in explored],
        "script": script,
        "script_hash": b64encode(sha256(script.encode()).digest()).decode(),
    }
    template = _TEMPLATES.get_template("page.html")
    if callable(tables):
        tables = _fitted(tables, _PAGE_BYTES - _bytes(template.render(parts, tables=[])))
    page = template.render(parts, tables=tables)
    if path is not None:
        write_whole(Path(path), page.encode(errors="replace"), sources)
    return page


def _images(figures: Iterable[Drawing]) -> tuple[list[_Image], int]:
    """The first figure and as many more as there is room for, and how many are left out."""
    images, room, waiting = list[_Image](), _FIGURE_BYTES, iter(figures)
    for caption, size, draw in waiting:
        svg = b64encode(render(draw, size, "svg")).decode()
        room -= len(svg)
        if images and room < 0:
            return images, 1 + len(list(waiting))
        images.append(_Image(caption, svg, size[0] > 7))
    return images, 0


def _fitted(tables: Callable[[int], Sequence[TextTable]], room: int) -> Sequence[TextTable]:
    rows = _MOST_ROWS
    while (size := _bytes(render_tables(made := tables(rows)))) > room and rows > _FEWEST_ROWS:
        longest = min(rows, max(len(table.rows) for table in made))
        rows = max(_FEWEST_ROWS, int(0.9 * longest * room / size))
    return made


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))
