"""Starting the command as a process of its own."""

import gc
import os
import sys
from typing import Any


class _WithoutPandas:
    """Arrow and DuckDB import pandas if they can, which takes longer than most commands."""

    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("The command line does not use pandas.", name=name)


def launch() -> None:
    from concordant.cli.commands import main

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads would spin as NumPy loads
    sys.meta_path.insert(0, _WithoutPandas())
    # The collector would walk the libraries' objects again and again, and find little to free.
    gc.set_threshold(200_000)
    try:
        main(prog_name="concordant")
    finally:
        gc.freeze()
        try:
            sys.stdout.flush()
        except OSError:  # reported already, but Python would try again as it exits
            sys.stdout = None
