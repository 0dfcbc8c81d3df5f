"""Carrying out a command: evaluate, write the files, print, and turn errors into one message."""

import io
import json
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from concordant.binary.explanation import explain_curve
from concordant.binary.roc_analysis import Roc
from concordant.engines.budget import Budget
from concordant.evaluation.evaluating import evaluate
from concordant.evaluation.results import Report
from concordant.inputs.errors import InputError
from concordant.reading.files import expand
from concordant.report.output import check_target, image_format, render, write_whole
from concordant.report.text import visible

_EXPLAINED_ROW_BYTES = 130
_PHRASES = {
    'nan_policy="omit"': "--drop-missing",
    'method="score"': "--interval score",
    "grouped_auc": "concordant.grouped_auc in Python",
}


def run_evaluation(options: dict[str, Any]) -> None:
    form, page, plot = (options.pop(name) for name in ("format", "report", "plot"))
    with _as_command() as flags:
        report = _evaluate(options, page, plot)
        for row in (*report.results, *report.comparisons):
            if "reason" in row and "`" in row["reason"]:
                row["reason"] = str(InputError(row["reason"]).reworded(flags))
        files = {page: report.to_html().encode(errors="replace")} if page else {}
        if plot:
            from concordant.report.figures import main_drawing

            drawing = main_drawing(report)
            files[plot] = render(drawing.draw, drawing.size, image_format(plot))
        for path, content in files.items():
            write_whole(path, content, report.sources)
        _print(report, form)


def run_explanation(options: dict[str, Any]) -> None:
    form, plot = options.pop("format"), options.pop("plot")
    with _as_command():
        if len(options["scores"]) > 1:
            raise InputError("This command explains one of `scores` at a time.")
        report = _evaluate(options, None, plot)
        curve = report.findings[0].estimates[0]
        if not (
            isinstance(curve, Roc)
            and Budget(options["memory"]).holds(_EXPLAINED_ROW_BYTES * curve.n)
        ):
            raise InputError(
                "Explaining needs all rows in memory. Raise `memory`, or take a sample."
            )
        explanation = explain_curve(curve)
        if plot:
            from concordant.report.lattice import SIZE

            write_whole(plot, render(explanation.plot, SIZE, image_format(plot)), report.sources)
        click.echo(json.dumps(explanation.to_dict(), indent=2) if form == "json" else explanation)


def _evaluate(options: dict[str, Any], page: Path | None, plot: Path | None) -> Report:
    files, omit = list(options.pop("files")), options.pop("drop_missing")
    for target in filter(None, (page, plot)):  # before the work, which may be long
        check_target(target, expand(files))
    if plot:
        image_format(plot)
        if page and page.resolve() == plot.resolve():
            raise InputError("--report and --plot name the same file.")
    if options["separator"] == r"\t":
        options["separator"] = "\t"
    return evaluate(files, nan_policy="omit" if omit else "raise", **options)


def _print(report: Report, form: str) -> None:
    if form != "table":
        click.echo(report.to_json() if form == "json" else report.to_csv(), nl=form == "json")
        return
    from rich.console import Console

    from concordant.report.terminal import UNBOUNDED, print_report

    print_report(report, Console(width=None if sys.stdout.isatty() else UNBOUNDED))


@contextmanager
def _as_command() -> Iterator[dict[str, str]]:
    """Yields the flag for each of the library's argument names."""
    context = click.get_current_context()
    flags = {str(option.name): option.opts[0] for option in context.command.params} | _PHRASES
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if threading.current_thread() is threading.main_thread():
        # Unwinding removes the temporary files, which dying on the spot would not.
        before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        context.call_on_close(lambda: signal.signal(signal.SIGTERM, before))
    try:
        yield flags
    except InputError as error:
        click.echo(f"Error: {visible(error.reworded(flags))}", err=True)
        context.exit(2)
    except KeyboardInterrupt:
        context.exit(130)
