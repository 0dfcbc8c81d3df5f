"""Opening a file or a pipe, unpacking it, and telling its format from its first bytes."""

import io
import lzma
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa

from concordant.inputs.errors import InputError, listed, quoted

HEAD_BYTES = 2**22

_COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh\d(1AY&SY|\x17rE8)",
    "xz": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "lz4": rb"\x04\x22\x4d\x18",
}
_SIGNATURES = {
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
    "packed too many times over": b"|".join(_COMPRESSIONS.values()),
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

    stream: io.BufferedReader
    path: Path | None
    name: str | None
    """What messages call it, where there are several."""
    closing: ExitStack
    format: str = "text"

    def head(self) -> bytes:
        """The next `HEAD_BYTES`, which stay to be read."""
        return self.stream.peek()

    def matching(self, signatures: dict[str, bytes]) -> str | None:
        start = self.head()[:1000]
        return next(
            (name for name, mark in signatures.items() if re.match(mark, start, re.S)), None
        )

    def unpack(self, inner: Any) -> None:
        self.stream = io.BufferedReader(self.closing.enter_context(inner), HEAD_BYTES)
        self.path = None

    def seekable(self) -> IO[bytes]:
        """The bytes on disk. A copy has no name, so that nothing can leave it behind."""
        if self.path is not None:
            return self.closing.enter_context(self.path.open("rb"))
        copy = self.closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(self.stream, copy)
        copy.seek(0)
        return copy

    def for_arrow(self) -> Any:
        file = pa.OSFile(str(self.path)) if self.path else pa.PythonFile(self.seekable(), "r")
        return self.closing.enter_context(file)


@contextmanager
def opened(path: Path, name: str | None) -> Iterator[Source]:
    piped = str(path) == "-"
    target = sys.stdin.fileno() if piped else path
    with open(target, "rb", closefd=not piped) as file, ExitStack() as closing:
        on_disk = path if path.is_file() and not piped else None
        source = Source(io.BufferedReader(file, HEAD_BYTES), on_disk, name, closing)
        inner = PurePath(path.name)
        if codec := source.matching(_COMPRESSIONS):
            unpack = lzma.open if codec == "xz" else partial(pa.input_stream, compression=codec)
            source.unpack(unpack(source.stream))  # Arrow lacks xz
            inner = PurePath(path.stem)
        if source.head().startswith((b"PK\x03\x04", b"PK\x05\x06")):
            inner = PurePath(_unzip(source))
        if what := source.matching(_UNREADABLE):
            raise InputError(
                "{value} is {what}, a format that cannot be read. Save it as CSV or Parquet.",
                value=quoted(path.name),
                what=what,
            )
        source.format = source.matching(_SIGNATURES) or _EXTENSIONS.get(
            inner.suffix.lower(), "text"
        )
        yield source


def _unzip(source: Source) -> str:
    """Go on to the archive's one file, and give its name. A workbook is left whole."""
    file = source.seekable()
    archive = source.closing.enter_context(zipfile.ZipFile(file))
    names = [n for n in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", n)]
    if "content.xml" in names or any(name.startswith("xl/") for name in names):
        file.seek(0)
        source.unpack(file)
        return "workbook.xlsx"
    if len(names) != 1:
        raise InputError(
            "The zip archive must hold one table, but holds {values}. Unpack it, or save the "
            "table as CSV.",
            values=listed(names) or "nothing",
        )
    try:
        source.unpack(archive.open(names[0]))
    except RuntimeError as error:  # it has a password, or an unknown compression
        raise OSError(error) from None
    return names[0]
