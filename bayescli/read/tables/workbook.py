"""A sheet of a workbook, which is read as the CSV that it would be saved as: a line for each row."""

import csv
import io
from collections.abc import Collection, Iterator
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from bayescli.errors import BayesError, suggestion
from bayescli.read.settings import Reading
from bayescli.read.tables.cells import column_key
from bayescli.read.tables.chunks import File, cell_text
from bayescli.read.tables.source import Source
from bayescli.read.tables.text.file import TextFile
from bayescli.text import listing, printable


def open_workbook(source: Source, reading: Reading, wanted: Collection[str]) -> File:
    try:
        with CalamineWorkbook.from_filelike(source.seekable()) as workbook:
            sheet = _chosen_sheet(workbook, reading.sheet, source.name)
    except CalamineError as error:
        raise BayesError(f"cannot read {source.name} as a workbook ({error}); save the table as CSV") from error
    text = io.StringIO()
    numeric: set[int] = set()
    writer = csv.writer(text, lineterminator="\n")
    for row in _rows(sheet):
        numeric.update(column for column, cell in enumerate(row) if type(cell) is float and cell % 1)
        writer.writerow(map(_text, row))
    saved = Source(source.name, content=text.getvalue().encode())
    file = TextFile(saved, reading._replace(delimiter="," if sheet.width > 1 else ""), wanted)
    file.numeric = frozenset(name for column, name in enumerate(file.names) if column in numeric)
    file.form = f"sheet '{printable(sheet.name)}', {file.form.removeprefix('commas, ')}"
    return file


def _chosen_sheet(workbook: CalamineWorkbook, name: str | None, source: str) -> CalamineSheet:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if name is None:
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        names = [sheet.name for sheet in sheets if column_key(sheet.name) == column_key(name)]
    if not names:
        raise BayesError(f"{source} has no sheet '{name or ''}'; {suggestion(name or '', (s.name for s in sheets))}")
    loaded = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    filled = [sheet.name for sheet in loaded if sheet.height]
    if len(filled) > 1:
        raise BayesError(f"{source} has data on several sheets ({listing(filled, 20)}); choose one with --sheet")
    return workbook.get_sheet_by_name((filled or names)[0], load_merged_cells=True)


def _rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """From the sheet's first row. A label that is merged down several rows belongs to each."""
    if not sheet.start:
        return
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        merged.setdefault(top, []).append((left - sheet.start[1], bottom))
    reaching: list[tuple[int, int, str]] = []
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows):
        reaching = [(column, bottom, label) for column, bottom, label in reaching if bottom >= number]
        for column, _, label in reaching:
            row[column] = label
        starting = [(column, bottom) for column, bottom in merged.get(number, []) if 0 <= column < len(row)]
        reaching += [(column, bottom, cell) for column, bottom in starting if isinstance(cell := row[column], str)]
        yield row


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return " ".join(cell.splitlines())
    return cell.value if isinstance(cell, CellError) else cell_text(cell)
