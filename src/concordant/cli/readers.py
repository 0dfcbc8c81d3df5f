"""`concordant readers`: a reader study from a file with one row for each reading."""

from typing import Any

import click

from concordant.cli import options as shared
from concordant.cli.command import Command


@click.command(cls=Command)
@shared.outcome
@shared.column("--score", required=True, help="The rating. Higher points to a case.")
@shared.column("--reader", required=True, help="Who made the reading.")
@shared.column("--case", required=True, help="What was read.")
@shared.column("--modality", help="The way of reading, such as with and without an aid.")
@click.option("--standalone", metavar="NAME", help="A reader, such as an algorithm, to set apart.")
@shared.positive
@shared.lower
@shared.choice(
    "--random", among="both readers cases", help="What the results should carry over to."
)
@shared.choice("--method", among="auto wald", help="auto widens the tests of 2 or 3 readers.")
@click.option(
    "--margin", type=float, default=0, metavar="VALUE", help="The difference A - B under the null."
)
@shared.choice("--alternative", among="two-sided less greater", help="The direction of that test.")
@shared.level
@shared.choice("--format", among="table json", help="What to print.")
@shared.report
@shared.plot
@shared.reading
def readers(**options: Any) -> None:
    """A study in which every reader rates every case.

    The analysis is Obuchowski, Rockette and Hillis's. Modalities are compared two by two in
    sorted order, and each with a standalone reader.

    \b
    Examples:
      concordant readers study.csv --outcome ill --score rating --reader by --case id --modality aid
      concordant readers study.csv --outcome ill --score rating --reader by --case id \\
        --standalone AI --margin 0.05 --alternative less
    """
    from concordant.cli.studying import run_readers

    run_readers(options)
