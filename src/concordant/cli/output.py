"""Where a command's results go: files that are checked before the work, and standard output."""

import sys
from collections.abc import Sequence
from pathlib import Path

from concordant.inputs.errors import InputError
from concordant.report.output import check_target, image_format
from concordant.report.text import visible


def check_outputs(sources: Sequence[Path], page: Path | None, plot: Path | None) -> None:
    """Refuse --report and --plot now, rather than after work that may be long."""
    for target in filter(None, (page, plot)):
        check_target(target, sources)
    if plot:
        image_format(plot)
        if page and page.resolve() == plot.resolve():
            raise InputError("--report and --plot name the same file.")


def print_csv(text: str) -> None:
    """A file gets the names as they are, and a terminal no character that could drive it."""
    sys.stdout.write("\n".join(map(visible, text.split("\n"))) if sys.stdout.isatty() else text)
