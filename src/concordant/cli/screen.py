"""`concordant screen`: every numeric column of a file, for each group."""

from typing import Any

import click

from concordant.cli import options as shared
from concordant.cli.command import Command


@click.command(cls=Command)
@shared.column("--outcome", required=True, help="The column with two or more groups.")
@click.option("--positive", "pos_label", metavar="LABEL", help="Screen only this group.")
@click.option("--reference", metavar="LABEL", help="Set each group against this, not the rest.")
@shared.column("--exclude", multiple=True, help="A column not to screen. Repeatable.")
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    help="Columns to show for each group.  [default: 10 in a table, all in JSON and CSV]",
)
@shared.choice("--alternative", among="two-sided less greater", help="The test's direction.")
@shared.choice(
    "--method",
    among="auto exact skew-corrected asymptotic",
    help="How p-values are found. asymptotic is SciPy's.",
)
@shared.choice("--adjust", among="fdr holm bonferroni none", help="How p-values are adjusted.")
@shared.level
@shared.choice("--format", among="table json csv", help="What to print.")
@shared.plot
@shared.report
@shared.reading
def screen(**options: Any) -> None:
    """The AUC and Mann-Whitney's test of every numeric column.

    Each group stands against the rest, and its best columns come first. With --drop-missing, a
    missing score leaves its row out of that column alone.

    \b
    Examples:
      concordant screen loans.csv --outcome default --exclude loan_id
      concordant screen cells.parquet --outcome treatment --reference control --top 5
    """
    from concordant.cli.screening import run_screen

    run_screen(options)
