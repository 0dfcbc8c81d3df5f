"""Options that several commands share. Nothing heavy is imported, so that --help is quick."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]
_OUTPUT = click.Path(dir_okay=False, path_type=Path)


def number(text: str) -> int | float:
    """An integer stays one, since a float could not hold a very large one."""
    return int(text) if text.lstrip("+-").isdecimal() else float(text)


def _grades(_context: Any, _option: Any, given: tuple[tuple[str, str], ...]) -> dict[str, Any]:
    grades = {name: [grade.strip() for grade in listed.split(",")] for name, listed in given}
    if len(grades) < len(given):
        raise click.BadParameter("It names one column twice.")
    return grades


def column(*names: str, help: str, **options: Any) -> Decorator:
    return click.option(*names, metavar="COL", help=help, **options)


def choice(*names: str, among: str, help: str, default: bool = True) -> Decorator:
    """One of the words in `among`, by default the first."""
    choices = among.split()
    return click.option(
        *names,
        type=click.Choice(choices, case_sensitive=False),
        help=help,
        default=choices[0] if default else None,
        show_default=default,
    )


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


outcome = column("--outcome", required=True, help="The column with two classes.")
positive = click.option(
    "--positive", "pos_label", metavar="LABEL", help="The cases' label, unless it is 1 or TRUE."
)
lower = column("--lower", multiple=True, help="A score that runs the other way. Repeatable.")
level = click.option(
    "--level", type=float, default=0.95, show_default=True, help="The confidence level."
)
memory = click.option(
    "--memory",
    metavar="SIZE",
    help="A cap on the process, such as 1GB.  [default: half the machine]",
)
plot = click.option(
    "--plot", type=_OUTPUT, metavar="OUT.png", help="Write a figure as PNG, SVG or PDF."
)
report = click.option(
    "--report", type=_OUTPUT, metavar="OUT.html", help="Write one self-contained page."
)
reading = together(
    click.argument("files", metavar="FILE...", nargs=-1, required=True),
    click.option(
        "--drop-missing",
        "nan_policy",
        is_flag=True,
        callback=lambda _context, _option, drop: "omit" if drop else "raise",
        help="Leave out rows with a missing value, and count them.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number."),
    click.option(
        "--separator",
        metavar="CHAR",
        callback=lambda _context, _option, mark: "\t" if mark == r"\t" else mark,
        help="A text file's separator, if it is not found.",
    ),
    choice("--decimal", among=". ,", default=False, help="The decimal mark, if it is ambiguous."),
    click.option("--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252."),
)
"""Gives `files`, `nan_policy`, `sheet`, `separator`, `decimal` and `encoding`."""

estimating = together(
    lower,
    column(
        "--by",
        multiple=True,
        help="Give a row for each group and for all, and test whether they differ. Repeatable.",
    ),
    choice(
        "--period",
        among="month quarter year",
        default=False,
        help="Cut the dates in the first --by into these.",
    ),
    click.option(
        "--grades",
        type=(str, str),
        multiple=True,
        metavar="COL LIST",
        callback=_grades,
        help="A column's grades from the lowest, as in: rating C,B,A. Repeatable.",
    ),
    column("--weight", "sample_weight", help="Sampling weights."),
    column("--counts", help="How many identical rows each row stands for."),
    column("--cluster", help="Rows that share this, such as a patient, may be dependent."),
    column("--reference", help="Compare every other score with this one."),
    choice("--interval", among="score wald logit", help="Of intervals and tests. wald is pROC's."),
    level,
    click.option(
        "--null",
        type=float,
        metavar="VALUE",
        help="Test against this fixed value, such as last year's.",
    ),
    choice("--alternative", among="two-sided less greater", help="The direction of that test."),
    choice("--format", among="table json csv", help="What to print. csv has the estimates alone."),
    report,
    plot,
    memory,
)
