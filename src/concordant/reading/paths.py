"""The files that paths, globs and folders stand for."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from concordant.inputs.errors import InputError, quoted

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_LOGS = {
    "_delta_log": "a Delta",
    "metadata/*.metadata.json*": "an Iceberg",
    ".hoodie": "a Hudi",
    "_spark_metadata": "a Spark streaming",
    "snapshot/snapshot-*": "a Paimon",
    "_versions/*.manifest": "a Lance",
    "delta_*/bucket_*": "a Hive transactional",
}


class Part(NamedTuple):
    """A file's folder as it was named, and the columns from subfolders such as year=2024."""

    folder: Path
    columns: dict[str, Any]


class Files(list[Path]):
    """Paths, which remember those that were listed from a folder."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        super().__init__(paths)
        self.parts: dict[Path, Part] = dict(getattr(paths, "parts", {}))

    def name(self, path: Path) -> str | None:
        """What messages call a file. One on its own needs no name."""
        if path in self.parts:
            return path.relative_to(self.parts[path].folder).as_posix()
        return path.name if len(self) > 1 else None


def expand(patterns: Sequence[str | os.PathLike[str]]) -> list[Path]:
    """The files meant. A name that exists is never taken for a glob."""
    files = Files()
    for pattern in map(os.path.expanduser, patterns):
        path = Path(pattern)
        if os.path.isdir(pattern):
            files.parts |= (parts := _parts(path))
            found = sorted(parts)
        else:
            found = [path] if pattern == "-" or os.path.exists(pattern) else _matches(pattern)
        if len(patterns) > 1 or found != [path]:
            for folder in {part.parent for part in found}:
                _refuse_logged(folder.resolve(), path.resolve())
        if not found:
            raise InputError(
                "There is no file {within}{pattern}.",
                within="with data in " if os.path.isdir(pattern) else "",
                pattern=repr(pattern),
            )
        files += found
    if len({path.resolve() for path in files}) < len(files):
        raise InputError("One file is named twice, which would count its rows twice.")
    return files


def _parts(folder: Path) -> dict[Path, Part]:
    import pyarrow as pa
    import pyarrow.dataset

    top = folder.resolve()
    _refuse_logged(top, top)
    try:  # with a schema, Arrow lists the parts without opening one
        listed = pa.dataset.dataset(str(top), schema=pa.schema([])).files
    except OSError as error:
        raise InputError("The folder cannot be read: {error}", error=quoted(str(error))) from None
    # Spark writes an empty file for a part without rows.
    below = [Path(path).relative_to(top) for path in listed if os.path.getsize(path)]
    given = {path: _partitions(path) for path in below}
    # Arrow's own guess of their types would make one group of 007 and 07.
    pairs = {pair for columns in given.values() for pair in columns.items()}
    text = {key for key, value in pairs if not re.fullmatch(r"0|-?[1-9]\d{0,17}", value or "0")}
    return {
        folder / path: Part(folder, {k: v if k in text else v and int(v) for k, v in held.items()})
        for path, held in given.items()
    }


def _partitions(path: Path) -> dict[str, str | None]:
    pairs = (map(unquote, name.split("=", 1)) for name in path.parent.parts if "=" in name)
    return {key: None if value in ("", _HIVE_NULL) else value for key, value in pairs}


def _matches(pattern: str) -> list[Path]:
    """A wildcard passes over a writer's leftovers, such as _temporary and _SUCCESS."""
    spelled = set(Path(pattern).parts)

    def is_leftover(path: Path) -> bool:
        parts = path.parent.parts if path.suffix else path.parts
        empty_part = path.name.startswith("part-") and not path.stat().st_size
        return empty_part or any(part.startswith("_") and part not in spelled for part in parts)

    found = map(Path, glob.glob(pattern, recursive=True))
    return sorted(path for path in found if path.is_file() and not is_leftover(path))


def _refuse_logged(start: Path, top: Path) -> None:
    """Look for a table's log in this folder, and in those above it of which it may be a part."""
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
