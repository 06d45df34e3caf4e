"""CSV and TSV: the rows alone, at full precision."""

import re
from collections.abc import Iterator
from itertools import groupby

from bayescli.render.formats.cells import is_text, joined_numbers
from bayescli.render.style import Style
from bayescli.result import Column, Result
from bayescli.text import UNPRINTABLE, printable

_ROWS_AT_ONCE = 4_000
_FORMULA = re.compile(r"^(?![+-]\d+(\.\d+)?$)[=+\-@]", re.MULTILINE)


def render_csv(result: Result, style: Style) -> Iterator[str]:
    return delimited(result.table(), ",", header=not style.continuing)


def render_tsv(result: Result, style: Style) -> Iterator[str]:
    return delimited(result.table(), "\t", header=not style.continuing)


def delimited(table: dict[str, Column], separator: str, header: bool = True) -> Iterator[str]:
    if header:
        yield separator.join(_labels(list(table), separator)) + "\n"
    for start in range(0, len(next(iter(table.values()))), _ROWS_AT_ONCE):
        parts = [column[start : start + _ROWS_AT_ONCE] for column in table.values()]
        cells = []
        for text, run in groupby(parts, is_text):
            columns = list(run)
            cells += [_labels(part, separator) for part in columns] if text else joined_numbers(columns, separator)
        yield "\n".join(map(separator.join, zip(*cells))) + "\n"


def _labels(column: Column, separator: str) -> list[str]:
    cells = [cell or "" for cell in column]
    joined = "".join(cells)
    if separator in joined or '"' in joined or UNPRINTABLE.search(joined) or _FORMULA.search("\n".join(cells)):
        return [_label(cell, separator) for cell in cells]
    return cells


def _label(text: str, separator: str) -> str:
    # CSV can hold a line break inside quotes; TSV is read line by line.
    text = "\n".join(map(printable, text.split("\n"))) if separator == "," else printable(text)
    if _FORMULA.match(text):
        text = "'" + text
    if separator in text or '"' in text or "\n" in text:
        text = '"' + text.replace('"', '""') + '"'
    return text
