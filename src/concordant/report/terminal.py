"""Tables of text as Rich tables."""

import io
import sys
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from concordant.report.layout import TextTable

_UNBOUNDED = 10_000
"""A width at which nothing wraps, for output that goes to a file or another program."""


def print_tables(tables: Iterable[TextTable], footer: str, console: Console | None = None) -> None:
    console = console or Console(width=None if sys.stdout.isatty() else _UNBOUNDED)
    # Every cell is a Text, since Rich would read square brackets in a plain string as markup.
    for table in tables:
        columns = [
            Column(Text(header), justify="right" if numeric else "left", overflow="fold")
            for header, numeric in zip(table.headers, table.numeric, strict=True)
        ]
        grid = Table(
            *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
        )
        for row in table.rows:
            grid.add_row(*map(Text, row))
        for part in Text(table.title, "bold"), grid, *map(Text, table.notes), Text():
            console.print(part)
    console.print(Text(footer, "dim"))


def as_text(tables: Iterable[TextTable], footer: str) -> str:
    text = io.StringIO()
    console = Console(file=text, width=_UNBOUNDED, force_jupyter=False, color_system=None)
    print_tables(tables, footer, console)
    return text.getvalue().rstrip()
