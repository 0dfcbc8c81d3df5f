"""`concordant cindex`: a censored time."""

from typing import Any

import click

from concordant.cli import options as shared
from concordant.cli.command import Command


@click.command(cls=Command)
@shared.column("--time", "outcome", required=True, help="Time to the event or to censoring.")
@shared.column("--event", required=True, help="1 for an event, 0 for a censored row.")
@shared.column(
    "--risk",
    "scores",
    multiple=True,
    required=True,
    help="Higher means an earlier event. Repeat to compare.",
)
@shared.choice("--weighting", among="harrell uno peto equal", help="How event times are weighted.")
@click.option(
    "--tau", type=shared.number, metavar="TIME", help="Count events only up to this time."
)
@click.option(
    "--at",
    "times",
    type=shared.number,
    multiple=True,
    metavar="TIME",
    help="Add the dynamic AUC then. Repeatable.",
)
@shared.column("--entry", help="When each row came under observation.")
@shared.column("--strata", help="Compare rows only within these.")
@click.option(
    "--cause",
    type=shared.number,
    metavar="CODE",
    help="The event of interest among competing ones.",
)
@shared.estimating
@shared.reading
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
