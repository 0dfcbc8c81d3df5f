"""`concordant compile`: fill the kernel cache, as when an image is built."""

import click

from concordant.cli.command import Command


@click.command("compile", cls=Command)
def compile_kernels() -> None:
    """Compile the kernels now, so that later processes need not.

    It runs the common calls on simulated rows, which takes about a minute. Numba keeps the kernels
    beside the package, or in NUMBA_CACHE_DIR if that is set.

    \b
    Example, in a Dockerfile:
      ENV NUMBA_CACHE_DIR=/opt/kernels
      RUN concordant compile
    """
    from concordant.cli.rehearsal import rehearse

    click.echo(f"The kernels are in {rehearse()}")
