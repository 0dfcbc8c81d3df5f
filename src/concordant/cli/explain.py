"""`concordant explain`: why the AUC is a share of pairs."""

from typing import Any

import click

from concordant.cli import options as shared
from concordant.cli.command import Command


@click.command(cls=Command)
@shared.outcome
@shared.column("--score", "scores", multiple=True, required=True, help="Higher points to a case.")
@shared.positive
@shared.choice("--format", among="table json", help="What to print.")
@shared.lower
@shared.plot
@shared.memory
@shared.reading
def explain(**options: Any) -> None:
    """Show on your data why the AUC is a share of pairs.

    \b
    Example:
      concordant explain study.csv --outcome ill --score marker --plot lattice.png
    """
    from concordant.cli.running import run_explanation

    run_explanation(options)
