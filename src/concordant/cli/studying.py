"""Carrying out `concordant readers`: read, analyse, write the files, and print."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from concordant.cli.output import check_outputs
from concordant.inputs.errors import InputError, UndefinedError, quoted
from concordant.inputs.rows import usable_rows
from concordant.inputs.spelling import readable
from concordant.reading.batches import joined
from concordant.reading.files import expand, read_files
from concordant.reading.labels import resolve_label
from concordant.reading.selection import FileOptions, Kind, Role, Selection
from concordant.report.output import image_format, render, write_whole
from concordant.studies.reader_results import ReaderStudy
from concordant.studies.readers import reader_study

_ROLES: dict[str, tuple[str, Kind]] = {
    "y_true": ("outcome", "label"),
    "rating": ("score", "number"),
    "reader": ("reader", "name"),
    "case": ("case", "name"),
    "modality": ("modality", "name"),
}


def run_readers(options: dict[str, Any]) -> None:
    page, plot, paths = options["report"], options["plot"], expand(list(options["files"]))
    check_outputs(paths, page, plot)
    if set(options["lower"]) - {options["score"]}:
        raise InputError("`lower` must name the column of `score`.")
    test = {name: options[name] for name in ("margin", "alternative")}
    shown = _study(paths, options)._presented(options["level"], **test)
    if not shown.rows["comparisons"] and test != {"margin": 0, "alternative": "two-sided"}:
        raise InputError("`margin` and `alternative` need two modalities, or `standalone`.")
    if page:
        shown.page(page, paths)
    if plot:
        drawing = shown.drawing()
        write_whole(plot, render(drawing.draw, drawing.size, image_format(plot)), paths)
    if options["format"] == "json":
        click.echo(json.dumps(shown.rows | test, indent=2, allow_nan=False, default=readable))
    else:
        from concordant.report.terminal import print_tables

        print_tables(shown.tables(), shown.footer())


def _study(paths: Sequence[Path], options: dict[str, Any]) -> ReaderStudy:
    roles = {
        key: Role(options[name], kind)
        for key, (name, kind) in _ROLES.items()
        if options[name] is not None
    }
    reading = FileOptions(*(options[n] for n in ("sheet", "separator", "decimal", "encoding")))
    locate = None
    try:
        if not (batches := list(read_files(paths, Selection(roles), reading))):
            raise UndefinedError("There are no readings: the table is empty.")
        batch = joined(batches)
        columns, locate = batch.columns(), batch.locator()
        labels = {
            name: resolve_label(options[name], columns[key])
            for name, key in (("pos_label", "y_true"), ("standalone", "reader"))
        }
        rows = usable_rows(list(columns.values()), nan_policy=options["nan_policy"])
        kept: dict[str, Any] = {key: column.take(rows.kept) for key, column in columns.items()}
        direction: Any = "lower" if options["lower"] else "higher"
        return reader_study(
            **kept,
            **labels,
            random=options["random"],
            method=options["method"],
            direction=direction,
        )
    except InputError as error:
        terms = {key: f"column {quoted(role.column)}" for key, role in roles.items()}
        raise error.reworded(terms, locate) from None
