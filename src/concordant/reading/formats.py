"""Opening a file or a pipe, unpacking it, and telling its format from its first bytes."""

import io
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa

from concordant.inputs.errors import InputError, listed, quoted

_HEAD_BYTES = 2**22
_MOST_LAYERS = 3

_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh\d(1AY&SY|\x17rE8)",
    "lzma": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "lz4": rb"\x04\x22\x4d\x18",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "parquet": rb"PAR1\x15",
    "arrow": rb"ARROW1\0|\xff\xff\xff\xff",
    "json": rb'(\xef\xbb\xbf)?\s*(\{\s*("[^"\n]*"\s*:|\})|\[\s*\{)',
    "workbook": rb"\xd0\xcf\x11\xe0",
    "sav": rb"\$FL[23]",
    "dta": rb"<stata_dta>",
}
_UNREADABLE = {
    "an R data file (RDS or RData)": rb"RD[XAB][23]\n|[XB]\n\0\0\0|A\n[23]\n\d+\n",
    "a Python pickle": rb"\x80[\x02-\x05][\x95c}\](]",
    "a NumPy array": rb"\x93NUMPY",
    "a PDF document": rb"%PDF-",
    "an HDF5 file": rb"\x89HDF",
    "a MATLAB file": rb"MATLAB \d\.\d MAT",
    "an SQLite database": rb"SQLite format 3\0",
    "a DuckDB database": rb".{8}DUCK.\0",
    "an ORC file": rb"ORC.{0,40}[\0-\x08]",
    "an Avro file": rb"Obj\x01",
    "a Feather file of version 1": rb"FEA1\0",
    "a tar, 7z or RAR archive": rb".{257}ustar *\0|7z\xbc\xaf|Rar!\x1a",
    "an HTML or XML document": rb"(?i:(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)[\s>])",
    "an image": rb"\x89PNG|\xff\xd8\xff",
}
_EXTENSIONS = {
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".feather", ".arrow"], "arrow"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "workbook"),
    **dict.fromkeys([".sav", ".zsav"], "sav"),
    **{".por": "por", ".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport"},
}


@dataclass
class Source:
    """A file's unpacked bytes. `path` is given only if those very bytes lie there."""

    stream: IO[bytes]
    path: Path | None
    name: str | None
    """What messages call it, where there are several."""
    closing: ExitStack
    format: str = "text"

    def seekable(self) -> IO[bytes]:
        """The bytes on disk. A copy has no name, so that nothing can leave it behind."""
        if self.path is not None:
            return self.closing.enter_context(self.path.open("rb"))
        copy = self.closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(self.stream, copy)
        copy.seek(0)
        return copy

    def for_arrow(self) -> Any:
        file = self.seekable() if self.path is None else str(self.path)
        return self.closing.enter_context(
            pa.OSFile(file) if isinstance(file, str) else pa.PythonFile(file, "r")
        )


def peekable(stream: Any) -> IO[bytes]:
    return io.BufferedReader(stream, _HEAD_BYTES)


def head_of(stream: Any) -> bytes:
    """The next few megabytes of a `peekable` stream, which stay to be read."""
    return bytes(stream.peek())


@contextmanager
def opened(path: Path, name: str | None) -> Iterator[Source]:
    with ExitStack() as closing:
        piped = str(path) == "-"
        file = closing.enter_context(
            open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped)
        )
        source = Source(
            peekable(file), None if piped or not path.is_file() else path, name, closing
        )
        inner = PurePath(path.name.lower())
        for _ in range(_MOST_LAYERS):
            source.format = _matching(_SIGNATURES, source.stream) or ""
            if source.format == "zip":
                if (member := _zip_member(source)) is None:
                    source.format = "workbook"
                    break
                unpacked, inner = member, PurePath(member.name.lower())
            elif source.format in ("gzip", "bz2", "lzma"):
                unpacked = import_module(source.format).open(source.stream)
                inner = PurePath(inner.stem)
            elif source.format in ("zstd", "lz4"):
                unpacked = pa.CompressedInputStream(source.stream, source.format)
                inner = PurePath(inner.stem)
            else:
                break
            source.stream, source.path = peekable(closing.enter_context(unpacked)), None
        else:
            raise _not_read(path, "packed too many times over")
        if not source.format and (what := _matching(_UNREADABLE, source.stream)):
            raise _not_read(path, what)
        source.format = source.format or _EXTENSIONS.get(inner.suffix, "text")
        yield source


def _matching(signatures: dict[str, bytes], stream: IO[bytes]) -> str | None:
    start = head_of(stream)[:1000]
    return next((name for name, mark in signatures.items() if re.match(mark, start, re.S)), None)


def _zip_member(source: Source) -> Any:
    """The archive's one file, or None if the archive is a workbook."""
    import zipfile

    file = source.seekable()
    archive = source.closing.enter_context(zipfile.ZipFile(file))
    names = [n for n in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", n)]
    if "content.xml" in names or any(name.startswith("xl/") for name in names):
        file.seek(0)
        source.stream = file
        return None
    if len(names) != 1:
        raise InputError(
            "The zip archive must hold one table, but holds {values}. Unpack it, or save the "
            "table as CSV.",
            values=listed(names) or "nothing",
        )
    try:
        return archive.open(names[0])
    except RuntimeError as error:  # it has a password, or an unknown compression
        raise OSError(error) from None


def _not_read(path: Path, what: str) -> InputError:
    return InputError(
        "{value} is {what}, a format that cannot be read. Save the table as CSV or Parquet.",
        value=quoted(path.name),
        what=what,
    )
