"""The files that paths, globs and folders stand for."""

import glob
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from concordant.inputs.errors import InputError, quoted

_LOGS = {
    "_delta_log": "a Delta",
    "metadata/*.metadata.json*": "an Iceberg",
    ".hoodie": "a Hudi",
    "_spark_metadata": "a Spark streaming",
    "snapshot/snapshot-*": "a Paimon",
    "_versions/*.manifest": "a Lance",
    "delta_*/bucket_*": "a Hive transactional",
}


class Files(list[Path]):
    """Paths, which remember the folder that each was listed from, if any."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        super().__init__(paths)
        self.folders: dict[Path, Path] = dict(getattr(paths, "folders", {}))

    def partitions(self, path: Path) -> dict[str, str | None]:
        """The columns that folders such as year=2024 give a part, as Hive and Spark write them."""
        between = path.parent.relative_to(self.folders.get(path, path.parent)).parts
        return {
            unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for key, equals, value in (part.partition("=") for part in between)
            if equals
        }

    def name(self, path: Path) -> str | None:
        """What messages call a file. One on its own needs no name."""
        if path in self.folders:
            return path.relative_to(self.folders[path]).as_posix()
        return path.name if len(self) > 1 else None


def expand(patterns: Sequence[str | os.PathLike[str]]) -> list[Path]:
    """The files meant. A name that exists is never taken for a glob."""
    files = Files()
    holders: dict[Path, Path | None] = {}
    for pattern in map(os.path.expanduser, patterns):
        if os.path.isdir(pattern):
            found = _parts(Path(pattern))
            files.folders |= dict.fromkeys(found, Path(pattern))
        elif pattern == "-" or os.path.exists(pattern):
            found = [Path(pattern)]
        else:
            found = _matches(pattern)
        if not found:
            raise InputError(
                "There is no file {within}{pattern}.",
                within="with data in " if os.path.isdir(pattern) else "",
                pattern=repr(pattern),
            )
        files += found
        if len(patterns) > 1 or found != [Path(pattern)]:
            holders |= {path.parent: files.folders.get(path) for path in found}
    if len({path.resolve() for path in files}) < len(files):
        raise InputError("One file is named twice, which would count its rows twice.")
    for folder, top in holders.items():
        _refuse_logged(folder, top)
    return files


def _parts(folder: Path) -> list[Path]:
    import pyarrow as pa
    import pyarrow.dataset

    _refuse_logged(folder, None)
    top = folder.resolve()
    try:  # with a schema, Arrow lists the parts without opening one
        listed = pa.dataset.dataset(str(top), schema=pa.schema([])).files
    except OSError as error:
        raise InputError("The folder cannot be read: {error}", error=quoted(str(error))) from None
    # Spark writes an empty file for a part without rows.
    return sorted(folder / Path(part).relative_to(top) for part in listed if os.path.getsize(part))


def _matches(pattern: str) -> list[Path]:
    """A wildcard passes over a writer's leftovers, such as _temporary and _SUCCESS."""
    spelled = set(Path(pattern).parts)

    def is_leftover(path: Path) -> bool:
        parts = path.parent.parts if path.suffix else path.parts
        empty_part = path.name.startswith("part-") and not path.stat().st_size
        return empty_part or any(part.startswith("_") and part not in spelled for part in parts)

    found = map(Path, glob.glob(pattern, recursive=True))
    return sorted(path for path in found if path.is_file() and not is_leftover(path))


def _refuse_logged(start: Path, top: Path | None) -> None:
    """Look for a table's log in this folder, and in those above it of which it may be a part."""
    start, top = start.resolve(), top and top.resolve()
    for folder in start, *start.parents:
        for log, table in _LOGS.items():
            if any(folder.glob(log)):
                raise InputError(
                    "{value} is {table} table, whose files also hold deleted or uncommitted "
                    "rows. Open it with Spark, DuckDB or Polars and pass that frame to evaluate "
                    "in Python, or export it as plain Parquet.",
                    value=quoted(folder.name),
                    table=table,
                )
        if not ("=" in folder.name or folder.name == "data" or top in folder.parents):
            return
