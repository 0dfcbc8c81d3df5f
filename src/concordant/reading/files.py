"""Several files as one table, each read by whichever library suits its format."""

import lzma
import zlib
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa

from concordant.inputs.errors import InputError, quoted
from concordant.reading import typed
from concordant.reading.batches import Batch
from concordant.reading.formats import Source, opened
from concordant.reading.headers import MissingColumnError, folded
from concordant.reading.labels import label_value
from concordant.reading.merging import is_text
from concordant.reading.paths import Files, expand
from concordant.reading.selection import FileOptions, Kind, Selection

__all__ = ["BATCH_ROWS", "expand", "read_files"]

BATCH_ROWS = 2**19
_DAMAGE = OSError, EOFError, UnicodeError, BadZipFile, lzma.LZMAError, zlib.error, pa.ArrowException


def read_files(
    paths: Sequence[Path], selection: Selection, options: FileOptions
) -> Generator[Batch, None, None]:
    """The files' rows, in batches of bounded size. `paths` is what `expand` gave."""
    table = _Table(Files(paths), options)
    for path in paths:
        name = table.files.name(path)
        try:
            for batch in table.read(path, selection):
                yield from table.checked(batch).split(BATCH_ROWS)
        except MissingColumnError as error:
            raise (
                MissingColumnError("{value}: {error}", value=quoted(name), error=error)
                if name
                else error
            ) from None
        except MemoryError:
            raise
        except _DAMAGE as error:
            raise InputError(
                "{value} cannot be read: {detail:.300}",
                value=quoted(name or path.name),
                detail=repr(str(error).partition("\n")[0]),
            ) from None


def _batches(source: Source, selection: Selection, options: FileOptions) -> Iterator[Batch]:
    """A reader is imported only if it is needed."""
    if source.format == "text":
        from concordant.reading.delimited import read_delimited

        return read_delimited(source, selection, options)
    if source.format == "json":
        from concordant.reading.records import read_json

        return read_json(source, selection, options)
    if source.format == "workbook":
        from concordant.reading.workbooks import read_workbook

        return read_workbook(source, selection, options)
    read = {"parquet": typed.read_parquet, "arrow": typed.read_arrow}
    return read.get(source.format, typed.read_stats)(source, selection, options)


class _Table:
    """What must agree from one file to the next."""

    def __init__(self, files: Files, options: FileOptions) -> None:
        self.files, self._options = files, options
        self._formats: dict[Path, tuple[str, Path]] = {}
        self._spellings: dict[tuple[str, str], str] = {}
        self._in_percent: dict[str, bool] = {}
        self._value_labels: dict[str, dict[Any, str]] = {}

    def read(self, path: Path, selection: Selection) -> Iterator[Batch]:
        """A column that the file lacks may come from its folder's name."""
        part = self.files.parts.get(path)
        try:
            with opened(path, self.files.name(path)) as source:
                if part:
                    self._refuse_mixed_folder(path, part.folder, source.format)
                yield from _batches(source, selection, self._options)
            return
        except MissingColumnError as error:
            column = error.column
            given = {folded(key): value for key, value in part.columns.items()} if part else {}
            if column is None or folded(column) not in given or len(selection.columns) == 1:
                raise
        for batch in self.read(path, selection.without(column)):
            table, kinds = batch.table, dict(batch.kinds)
            for at, (key, (name, kind)) in enumerate(selection.roles.items()):
                if name == column:
                    cell = _partition_cell(given[folded(column)], kind, batch.from_text)
                    table = table.add_column(at, key, cell.take(np.zeros(len(table), np.int32)))
                    kinds[key] = kind
            yield replace(batch, table=table, kinds=kinds)

    def checked(self, batch: Batch) -> Batch:
        if batch.from_text:
            from concordant.reading.cells import refuse_respellings

            refuse_respellings(batch, self._spellings)
        for key, percent in batch.in_percent.items():
            if self._in_percent.setdefault(key, percent) != percent:
                raise InputError(
                    "Only some files write `{key}` as percentages. Write all alike.", key=key
                )
        for key, words in batch.value_labels.items():
            known = self._value_labels.setdefault(key, {})
            for code, word in words.items():
                if known.setdefault(code, word) != word:
                    raise InputError(
                        "The files label the code {code} of `{key}` as both {one} and {other}. "
                        "Code them alike.",
                        code=quoted(code),
                        key=key,
                        one=quoted(known[code]),
                        other=quoted(word),
                    )
        return replace(batch, value_labels=self._value_labels)

    def _refuse_mixed_folder(self, path: Path, folder: Path, kind: str) -> None:
        """A CSV file among Parquet parts is more likely a copy of their rows than more rows."""
        first, other = self._formats.setdefault(folder, (kind, path))
        if first != kind:
            raise InputError(
                "The folder holds files of two formats, {one} and {other}. Name its parts with a "
                "glob, or begin the other names with an underscore.",
                one=quoted(self.files.name(other)),
                other=quoted(self.files.name(path)),
            )


def _partition_cell(value: int | str | None, kind: Kind, from_text: bool) -> Any:
    """One cell, in the type that the reader of the file would have given it."""
    cell = pa.array([label_value(value) if kind == "label" and isinstance(value, str) else value])
    if kind in ("number", "amount"):
        return cell.cast(pa.float64())
    if is_text(cell.type) or (kind == "name" and from_text):
        return cell.cast(pa.string()).dictionary_encode()
    return cell
