"""`concordant cindex`: a censored time, or a measurement or grade."""

from typing import Any

import click

from concordant.cli import options as shared
from concordant.cli.command import Command, stand_for


@click.command(cls=Command)
@shared.column("--time", help="Time to the event or to censoring.")
@shared.column("--event", help="1 for an event, 0 for a censored row.")
@shared.column("--risk", multiple=True, help="Higher means an earlier event. Repeat to compare.")
@shared.column("--outcome", help="In place of those three: an uncensored measurement or grade.")
@shared.column(
    "--score", "scores", multiple=True, help="Higher means a higher outcome. Repeat to compare."
)
@click.option(
    "--positive", "pos_label", metavar="LABEL", help="The events' label, unless it is 1 or TRUE."
)
@click.option("--censored", metavar="LABEL", help="The censored rows' label, unless it is 0.")
@click.option("--cause", metavar="LABEL", help="The event of interest among competing ones.")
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
@shared.estimating
@shared.reading
def cindex(time: str | None, risk: tuple[str, ...], **options: Any) -> None:
    """The C-index of each score for a censored time, a measurement or a grade.

    \b
    Examples:
      concordant cindex trial.csv --time months --event died --risk old_model --risk new_model
      concordant cindex trial.csv --time months --event died --risk model --weighting uno --tau 60
      concordant cindex trial.csv --time months --event died --risk model --at 12 --at 36
      concordant cindex defaults.csv --outcome loss --score predicted_loss
    """
    censored = [time is not None, options["event"] is not None, bool(risk)]
    ordered = [options["outcome"] is not None, bool(options["scores"])]
    if all(censored) and not any(ordered):
        stand_for(outcome="--time", scores="--risk")
        options |= {"outcome": time, "scores": risk}
    elif all(ordered) and not any(censored):
        stand_for(ordered="--outcome")
        options["ordered"] = True
    else:
        raise click.UsageError("Give --time, --event and --risk, or else --outcome and --score.")
    from concordant.cli.running import run_evaluation

    run_evaluation(options)
