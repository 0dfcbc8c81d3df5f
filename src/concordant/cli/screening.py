"""Carrying out `concordant screen`: read, screen, write the files, and print."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from concordant.binary.screening import screen
from concordant.binary.screening_page import SHOWN_COLUMNS, drawing_of, page_of, table_of
from concordant.binary.screening_result import Screen
from concordant.cli.output import check_outputs, print_csv
from concordant.evaluation.results import csv_text
from concordant.inputs.errors import InputError, listed, quoted
from concordant.inputs.options import number_between
from concordant.inputs.spelling import readable
from concordant.reading.files import expand
from concordant.reading.labels import resolve_label
from concordant.reading.selection import FileOptions
from concordant.reading.wide import read_numeric
from concordant.report.output import image_format, render, write_whole
from concordant.report.text import visible

_TABLE_ROWS = 1000


def run_screen(options: dict[str, Any]) -> None:
    top, page, plot, form = (options[name] for name in ("top", "report", "plot", "format"))
    level = number_between("level", options["level"])
    paths = expand(list(options["files"]))
    check_outputs(paths, page, plot)
    result, left_out = _screen_files(paths, options)
    columns = result.names.size
    top = top and min(top, columns)
    notes = [f"Left out as not numeric: {listed(left_out, 50)}."] if left_out else []
    if page:
        page_of(result, top, level, notes=notes, sources=paths, path=page)
    if plot:
        drawing = drawing_of(result, top, level)
        write_whole(plot, render(drawing.draw, drawing.size, image_format(plot)), paths)
    rows = result.top(top or (SHOWN_COLUMNS if form == "table" else columns), level=level)
    rows = [row | {"group": _plain(row["group"])} for row in rows]
    if form == "json":
        settings = {name: options[name] for name in ("outcome", "alternative", "adjust", "level")}
        facts = {"reference": _plain(result.reference), "left_out": left_out, "results": rows}
        click.echo(json.dumps(settings | facts, indent=2, allow_nan=False))
    elif form == "csv":
        print_csv(csv_text({key: [row[key] for row in rows] for key in rows[0]}))
        for note in notes:
            click.echo(visible(note), err=True)
    else:
        from concordant.report.terminal import print_tables

        table = table_of(result, rows, level, notes, _TABLE_ROWS)
        print_tables([table], f"Score intervals from DeLong's variance. {result._methods()}.")


def _screen_files(paths: Sequence[Path], options: dict[str, Any]) -> tuple[Screen, list[str]]:
    """The screen, and the names of the columns that are not numeric."""
    reading = FileOptions(
        *(options[name] for name in ("sheet", "separator", "decimal", "encoding"))
    )
    table = read_numeric(paths, options["outcome"], options["exclude"], reading)
    if not table.names:
        raise InputError(
            "There is no numeric column to screen beside the outcome. Left out as not numeric: "
            "{names}.",
            names=listed(table.left_out) or "none",
        )
    outcome = f"column {quoted(options['outcome'])}"
    try:
        labels = {n: resolve_label(options[n], table.outcome) for n in ("pos_label", "reference")}
        test = {name: options[name] for name in ("alternative", "method", "adjust", "nan_policy")}
        result = screen(table.outcome, table.scores, names=table.names, **labels, **test)
    except InputError as error:
        terms = {f"scores[:, {at}]": f"column {quoted(n)}" for at, n in enumerate(table.names)}
        terms |= {"scores": terms["scores[:, 0]"], "labels": outcome, "outcome": outcome}
        raise error.reworded(terms, table.locate) from None
    return result, table.left_out


def _plain(label: Any) -> Any:
    """A label as strict JSON can hold it."""
    is_plain = isinstance(label, int | str | None) or (
        isinstance(label, float) and label - label == 0
    )
    return label if is_plain else readable(label)
