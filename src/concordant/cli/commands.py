"""The list of commands. Each imports the library only when it runs, so that --help is quick."""

import click

from concordant import __version__
from concordant.cli.auc import auc
from concordant.cli.cindex import cindex
from concordant.cli.compiling import compile_kernels
from concordant.cli.explain import explain
from concordant.cli.readers import readers
from concordant.cli.screen import screen


@click.group(
    commands=[auc, cindex, compile_kernels, explain, readers, screen],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="concordant")
def main() -> None:
    """How well does a score rank an outcome?

    FILE is CSV or TSV (also compressed, or - for standard input), Parquet, Feather, JSON, xlsx,
    SPSS, Stata or SAS, or a folder or glob of them.

    \b
    Examples:
      concordant auc study.csv --outcome ill --score marker --score age
      concordant cindex trial.xlsx --time months --event died --risk model
      concordant screen loans.csv --outcome default --exclude loan_id
      concordant explain study.csv --outcome ill --score marker
    """
