"""Excel and OpenDocument workbooks."""

import re
from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from concordant.inputs.errors import InputError, listed, quoted
from concordant.limits import HEADER_ROWS
from concordant.reading.batches import Batch, Origin
from concordant.reading.cells import Block, CellReader
from concordant.reading.formats import Source
from concordant.reading.headers import MissingColumnError, find_header
from concordant.reading.numbers import EITHER_WAY
from concordant.reading.selection import FileOptions, Selection


def read_workbook(source: Source, selection: Selection, options: FileOptions) -> Iterator[Batch]:
    options.allow_only("a workbook", "sheet", "decimal")
    found, problems = {}, []
    try:
        book = CalamineWorkbook.from_filelike(source.stream)
        for sheet in _chosen_sheets(book.sheet_names, options.sheet):
            grid = book.get_sheet_by_name(sheet, load_merged_cells=False)
            rows = grid.to_python(skip_empty_area=False)
            texts = (list(map(_cell_text, row)) for row in rows[:HEADER_ROWS])
            try:
                found[sheet] = rows, *find_header(enumerate(texts), selection.columns)
            except MissingColumnError as error:
                problems.append(f"Sheet {quoted(sheet)}: {error}")
    except CalamineError as error:
        raise OSError(error) from None
    if not found:
        raise MissingColumnError("{problems}", problems=" ".join(problems[:3]))
    if len(found) > 1:
        raise InputError(
            "The sheets {values} all hold these columns. Pick one with `sheet`.",
            values=listed(found),
        )
    rows, above, header = next(iter(found.values()))
    roles = selection.placed(header)
    reader = CellReader(roles, options.decimal)
    numeric = {at for at, kind in roles.values() if kind not in ("label", "name")}
    spell = partial(_number_text, decimal=options.decimal or ".")
    cells = {
        at: pa.array(map(spell if at in numeric else _cell_text, column), pa.string())
        for at, column in enumerate(zip(*rows[above + 1 :], strict=True))
    }
    if cells:
        block = Block(cells, Origin(range(above + 2, len(rows) + 1), source.name))
        yield from reader.batches([block.without_empty_rows()])


def _chosen_sheets(names: list[str], sheet: str | int | None) -> list[str]:
    if sheet is None:
        return names
    chosen = [name for name in names if name.casefold() == str(sheet).casefold()]
    if not chosen and str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return [names[int(sheet) - 1]]
    if not chosen:
        raise InputError(
            "`sheet` {value} is not in the workbook, which has {values}.",
            value=quoted(sheet),
            values=listed(names),
        )
    return chosen


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def _number_text(cell: Any, decimal: str) -> str:
    """A true number is so spelled that its mark cannot be taken for thousands."""
    text = _cell_text(cell)
    if not isinstance(cell, float):
        return text
    return text.replace(".", decimal) + ("0" if re.match(EITHER_WAY, text) else "")
