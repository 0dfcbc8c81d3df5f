"""Carrying out an evaluation: evaluate, write the files, and print."""

import json
from pathlib import Path
from typing import Any

import click

from concordant.binary.explanation import explain_curve
from concordant.binary.roc_analysis import Roc
from concordant.binary.scores import RowScores
from concordant.cli.command import flags
from concordant.cli.output import check_outputs, print_csv
from concordant.evaluation.evaluating import evaluate
from concordant.evaluation.results import Report
from concordant.evaluation.tabulating import reasons_worded
from concordant.inputs.errors import InputError
from concordant.reading.files import expand
from concordant.report.output import image_format, render, write_whole


def run_evaluation(options: dict[str, Any]) -> None:
    form, page, plot = (options.pop(name) for name in ("format", "report", "plot"))
    report = _evaluate(options, page, plot)
    files = {page: report.to_html().encode(errors="replace")} if page else {}
    if plot:
        drawing = report._main_drawing()
        files[plot] = render(drawing.draw, drawing.size, image_format(plot))
    for path, content in files.items():
        write_whole(path, content, report.sources)
    _print(report, form)


def run_explanation(options: dict[str, Any]) -> None:
    form, plot = options.pop("format"), options.pop("plot")
    if len(options["scores"]) > 1:
        raise InputError("This command explains one of `scores` at a time.")
    # Asking for more than the AUC keeps the rows in memory whenever they fit.
    report = _evaluate(options | {"ks": True}, None, plot)
    curve = report._estimates[0]
    if not (isinstance(curve, Roc) and isinstance(curve._evidence, RowScores)):
        raise InputError("Explaining needs all rows in memory. Raise `memory`, or take a sample.")
    explanation = explain_curve(curve)
    if plot:
        from concordant.report.lattice import SIZE

        write_whole(plot, render(explanation.plot, SIZE, image_format(plot)), report.sources)
    click.echo(json.dumps(explanation.to_dict(), indent=2) if form == "json" else explanation)


def _evaluate(options: dict[str, Any], page: Path | None, plot: Path | None) -> Report:
    files = list(options.pop("files"))
    check_outputs(expand(files), page, plot)
    with reasons_worded(flags()):
        return evaluate(files, **options)


def _print(report: Report, form: str) -> None:
    if form == "json":
        click.echo(report.to_json())
    elif form == "csv":
        print_csv(report.to_csv())
    else:
        from concordant.report.terminal import print_tables

        print_tables(report._tables(1000), report._about["footer"])
