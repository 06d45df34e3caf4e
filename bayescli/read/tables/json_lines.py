"""JSON Lines, as chunks. The keys are the columns."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import orjson

from bayescli.errors import BayesError
from bayescli.read.settings import Reading
from bayescli.read.tables.blocks import TextBlock, blocks_from, blocks_until
from bayescli.read.tables.chunks import Cells, Chunk, Coded, File, TotalsSearch, Wanted, cell_text
from bayescli.read.tables.pipeline import parsed_ahead
from bayescli.read.tables.source import Source, decoded
from bayescli.text import quoted

_LONG_WHOLE = re.compile(r":\s*[-\d]\d{19}")
"""From here on, orjson may round a whole number."""
_SAMPLE_ROWS = 200
"""The rows from which each column's kind is told."""


class JsonLinesFile(File):
    form = "JSON Lines"

    def __init__(self, source: Source, reading: Reading) -> None:
        self.name, self._source = source.name, source
        blocks = blocks_from(blocks_until(source, reading.lines.last), max(reading.lines.first, reading.skip + 1))
        head = list(islice(blocks, 1))
        self.is_small = source.ended and not source.follow
        self._blocks = chain(head, blocks)
        objects = [row for block in head for row in self._objects(block).values()]
        self._examples = {key: value for row in objects for key, value in row.items() if _is_value(value)}
        self.names = list(dict.fromkeys(key for row in objects for key in row))
        self.numeric = frozenset(key for key, value in self._examples.items() if isinstance(value, int | float))
        self.sample = [[cell_text(row.get(name)) for name in self.names] for row in objects[:_SAMPLE_ROWS]]

    def _objects(self, block: TextBlock) -> dict[int, dict[str, Any]]:
        objects = {}
        for number, line in enumerate(decoded(block.data, self.name, block.line).split("\n"), block.line):
            if not line.strip():
                continue
            objects[number] = _loaded(line)
            if not isinstance(objects[number], dict):
                cure = "JSON Lines has one object on each line, as `jq -c '.[]'` prints an array"
                raise BayesError(f"{self.name}, line {number}, is not a JSON object: {quoted(line)}; {cure}")
        return objects

    def chunks(self, wanted: Wanted, find_totals: TotalsSearch | None) -> Iterator[Chunk]:
        for block, parsed in self._parsed_blocks(wanted):
            # A total's label may be under any key.
            may_hold_totals = bool(find_totals and find_totals(block.data))
            if parsed is None or may_hold_totals:
                objects = self._objects(block)
                columns: dict[int, Cells] = {
                    column: Coded.of([cell_text(row.get(self.names[column])) for row in objects.values()])
                    for column in (range(len(self.names)) if may_hold_totals else wanted)
                }
                lines: list[int] | range = list(objects)
            else:
                columns = {column: parsed[self.names[column]] for column in wanted}
                lines = range(block.line, block.line + block.data.rstrip().count(b"\n") + 1)
            if lines:
                yield Chunk(len(lines), columns, lines.__getitem__, may_hold_totals=may_hold_totals)

    def _parsed_blocks(self, wanted: Wanted) -> Iterator[tuple[TextBlock, dict[str, Cells] | None]]:
        if self._source.ended or self._source.follow:
            return ((block, None) for block in self._blocks)
        from bayescli.read.tables.arrow import parse_json_block

        examples = dict.fromkeys(self.names) | self._examples
        as_numbers = {self.names[column]: mark() is not None for column, mark in wanted.items()}
        return parsed_ahead(self._blocks, lambda block: parse_json_block(block.data, examples, as_numbers))


def _is_value(value: Any) -> bool:
    """pandas and others write NaN for a missing value of any type."""
    return value is not None and value == value


def _loaded(line: str) -> Any:
    """None if the line is no JSON. Python's own parser also takes NaN and Infinity, which Python writes."""
    if not _LONG_WHOLE.search(line):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(line)
    import json

    with suppress(ValueError, RecursionError):
        value = json.loads(line)
        # Half of a surrogate pair could not be printed.
        json.dumps(value, ensure_ascii=False).encode()
        return value
    return None
