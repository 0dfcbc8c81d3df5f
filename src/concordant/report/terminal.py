"""A report as Rich tables."""

import io

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from concordant.evaluation.layout import text_tables
from concordant.evaluation.methods import short_methods
from concordant.evaluation.results import Report

UNBOUNDED = 10_000
"""A width at which nothing wraps, for output that goes to a file or another program."""


def print_report(report: Report, console: Console, most_rows: int = 1000) -> None:
    # Every cell is a Text, since Rich would read square brackets in a plain string as markup.
    for table in text_tables(report, most_rows):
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
    console.print(Text(short_methods(report.request), "dim"))


def as_text(report: Report) -> str:
    text = io.StringIO()
    print_report(
        report, Console(file=text, width=UNBOUNDED, force_jupyter=False, color_system=None), 40
    )
    return text.getvalue().rstrip()
