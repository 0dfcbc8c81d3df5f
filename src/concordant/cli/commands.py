"""Commands and their options. Nothing heavy is imported here, so that --help is quick."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from concordant import __version__

Decorator = Callable[[Any], Any]
_OUTPUT = click.Path(dir_okay=False, path_type=Path)


def _number(text: str) -> int | float:
    """An integer stays one, since a float could not hold a very large one."""
    return int(text) if text.lstrip("+-").isdecimal() else float(text)


def _column(*names: str, help: str, **options: Any) -> Decorator:
    return click.option(*names, metavar="COL", help=help, **options)


def _choice(*names: str, among: str, help: str, default: bool = True) -> Decorator:
    choices = among.split()
    return click.option(
        *names,
        type=click.Choice(choices, case_sensitive=False),
        help=help,
        default=choices[0] if default else None,
        show_default=default,
    )


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


_outcome = _column("--outcome", required=True, help="The column with two classes.")
_positive = click.option(
    "--positive", "pos_label", metavar="LABEL", help="The cases' label, unless it is 1 or TRUE."
)
_reading = _together(
    click.argument("files", metavar="FILE...", nargs=-1, required=True),
    _column("--lower", multiple=True, help="A score that runs the other way. Repeatable."),
    click.option(
        "--drop-missing", is_flag=True, help="Leave out rows with a missing value, and count them."
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number."),
    click.option(
        "--separator", metavar="CHAR", help="A text file's separator, if it is not found."
    ),
    _choice("--decimal", among=". ,", default=False, help="The decimal mark, if it is ambiguous."),
    click.option("--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252."),
    click.option(
        "--memory",
        metavar="SIZE",
        help="A cap on the process, such as 1GB.  [default: half the machine]",
    ),
    click.option(
        "--plot", type=_OUTPUT, metavar="OUT.png", help="Write a figure as PNG, SVG or PDF."
    ),
)
_estimating = _together(
    _column(
        "--by",
        multiple=True,
        help="Give a row for each group, and test whether they differ. Repeatable.",
    ),
    _column("--weight", "sample_weight", help="Sampling weights."),
    _column("--counts", help="How many identical rows each row stands for."),
    _column("--cluster", help="Rows that share this, such as a patient, may be dependent."),
    _column("--reference", help="Compare every other score with this one."),
    _choice("--interval", among="score wald logit", help="The interval. wald is pROC's."),
    click.option(
        "--level", type=float, default=0.95, show_default=True, help="The confidence level."
    ),
    click.option(
        "--null",
        type=float,
        metavar="VALUE",
        help="Test against this fixed value, such as last year's.",
    ),
    _choice("--alternative", among="two-sided less greater", help="The direction of that test."),
    _choice("--format", among="table json csv", help="What to print. csv has the estimates alone."),
    click.option(
        "--report", type=_OUTPUT, metavar="OUT.html", help="Write one self-contained page."
    ),
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="concordant")
def main() -> None:
    """How well does a score rank an outcome?

    FILE is CSV or TSV (also gzipped, or - for standard input), Parquet, JSON Lines, xlsx, SPSS,
    Stata or SAS, or a glob of them.

    \b
    Examples:
      concordant auc study.csv --outcome ill --score marker --score age
      concordant cindex trial.xlsx --time months --event died --risk model
      concordant explain study.csv --outcome ill --score marker
    """


@main.command()
@_outcome
@_column(
    "--score",
    "scores",
    multiple=True,
    required=True,
    help="Higher points to a case. Repeat to compare.",
)
@_positive
@_estimating
@click.option("--threshold", type=_number, metavar="VALUE", help="Show the rates at this cut-off.")
@click.option(
    "--sensitivity", type=float, metavar="RATE", help="Find the best cut-off with at least this."
)
@click.option(
    "--specificity", type=float, metavar="RATE", help="Find the best cut-off with at least this."
)
@_choice(
    "--best", among="youden closest", default=False, help="Find the best cut-off by this rule."
)
@click.option(
    "--cost",
    type=float,
    default=1,
    help="Of a false negative against a false positive, for --best.",
)
@click.option(
    "--prevalence", type=float, metavar="SHARE", help="For --best and the predictive values."
)
@click.option(
    "--resamples", "n_resamples", type=int, metavar="N", help="Try found cut-offs out of bag."
)
@click.option("--seed", "rng", type=int, help="Makes --resamples repeatable.")
@click.option(
    "--partial-specificity", type=(float, float), metavar="LOW HIGH", help="A partial AUC."
)
@click.option(
    "--partial-sensitivity", type=(float, float), metavar="LOW HIGH", help="A partial AUC."
)
@_reading
def auc(**options: Any) -> None:
    """The AUC of each score for a binary outcome.

    \b
    Examples:
      concordant auc study.csv --outcome status --positive ill --score marker --score age
      concordant auc study.xlsx --outcome ill --score marker --best youden --report study.html
      concordant auc loans.csv --outcome bad --score pd --by month --null 0.78 --alternative less
      concordant auc 'logs/*.parquet' --outcome clicked --score p --memory 1GB --format json
    """
    from concordant.cli.running import run_evaluation

    run_evaluation(options)


@main.command()
@_column("--time", "outcome", required=True, help="Time to the event or to censoring.")
@_column("--event", required=True, help="1 for an event, 0 for a censored row.")
@_column(
    "--risk",
    "scores",
    multiple=True,
    required=True,
    help="Higher means an earlier event. Repeat to compare.",
)
@_choice("--weighting", among="harrell uno peto equal", help="How event times are weighted.")
@click.option("--tau", type=_number, metavar="TIME", help="Count events only up to this time.")
@click.option(
    "--at",
    "times",
    type=_number,
    multiple=True,
    metavar="TIME",
    help="Add the dynamic AUC then. Repeatable.",
)
@_column("--entry", help="When each row came under observation.")
@_column("--strata", help="Compare rows only within these.")
@click.option(
    "--cause", type=_number, metavar="CODE", help="The event of interest among competing ones."
)
@_estimating
@_reading
def cindex(**options: Any) -> None:
    """The C-index of each risk for a censored time.

    \b
    Examples:
      concordant cindex trial.csv --time months --event died --risk old_model --risk new_model
      concordant cindex trial.csv --time months --event died --risk model --weighting uno --tau 60
      concordant cindex trial.csv --time months --event died --risk model --at 12 --at 36
    """
    from concordant.cli.running import run_evaluation

    run_evaluation(options | {"times": options["times"] or None})


@main.command()
@_outcome
@_column("--score", "scores", multiple=True, required=True, help="Higher points to a case.")
@_positive
@_choice("--format", among="table json", help="What to print.")
@_reading
def explain(**options: Any) -> None:
    """Show on your data why the AUC is a share of pairs.

    \b
    Example:
      concordant explain study.csv --outcome ill --score marker --plot lattice.png
    """
    from concordant.cli.running import run_explanation

    run_explanation(options)
