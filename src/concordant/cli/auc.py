"""`concordant auc`: a binary outcome."""

from contextlib import suppress
from typing import Any

import click

from concordant.cli import options as shared
from concordant.cli.command import Command


@click.command(cls=Command)
@shared.outcome
@shared.column(
    "--score",
    "scores",
    multiple=True,
    required=True,
    help="Higher points to a case. Repeat to compare.",
)
@shared.positive
@shared.column("--within", help="Give the mean of the AUCs within these groups, such as users.")
@shared.choice("--average", among="equal rows positives pairs", help="What weighs those groups.")
@shared.estimating
@click.option("--average-precision", is_flag=True, help="Add the average precision.")
@click.option("--ks", is_flag=True, help="Add the Kolmogorov-Smirnov statistic.")
@click.option(
    "--threshold",
    multiple=True,
    metavar="[COL=]VALUE",
    help="Show the rates at this cut-off. Repeat with COL= to give each score its own.",
)
@click.option(
    "--sensitivity",
    type=float,
    multiple=True,
    metavar="RATE",
    help="Find the best cut-off with at least this. Repeatable.",
)
@click.option("--specificity", type=float, multiple=True, metavar="RATE", help="The same.")
@shared.choice(
    "--best", among="youden closest", default=False, help="Find the best cut-off by this rule."
)
@click.option(
    "--cost",
    type=float,
    help="Of a false negative against a false positive. --best then weighs by it and --prevalence.",
)
@click.option("--prevalence", type=float, metavar="SHARE", help="For the predictive values.")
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
@shared.reading
def auc(**options: Any) -> None:
    """The AUC of each score for a binary outcome.

    \b
    Examples:
      concordant auc study.csv --outcome status --positive ill --score marker --score age
      concordant auc study.xlsx --outcome ill --score marker --best youden --report study.html
      concordant auc loans.csv --outcome bad --score pd --by month --null 0.78 --alternative less
      concordant auc 'logs/*.parquet' --outcome clicked --score p --within user --memory 1GB
    """
    from concordant.cli.running import run_evaluation

    run_evaluation(options | {"threshold": _thresholds(options)})


def _thresholds(options: dict[str, Any]) -> dict[str, Any]:
    thresholds = {}
    for given in options["threshold"]:
        name, equals, value = given.rpartition("=")
        for score in [name] if equals else options["scores"]:
            if score in thresholds:
                raise click.UsageError("--threshold can have only one value for each score.")
            thresholds[score] = value
            if score not in options["grades"]:
                with suppress(ValueError):  # such as a level of an ordered category
                    thresholds[score] = shared.number(value)
    return thresholds
