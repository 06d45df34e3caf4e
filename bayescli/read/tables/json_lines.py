"""JSON Lines, as chunks. The keys are the columns."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import orjson

from bayescli.errors import BayesError
from bayescli.read.tables.chunks import Cells, Chunk, Coded, File, Wanted, cell_text
from bayescli.read.tables.pipeline import parsed_ahead
from bayescli.read.tables.source import Source, decoded
from bayescli.text import quoted

_SAMPLE_ROWS = 200
"""The rows from which each column's kind is told."""


class JsonLinesFile(File):
    form = "JSON Lines"

    def __init__(self, source: Source) -> None:
        self.name, self._source = source.name, source
        objects = list(self._objects(source.head(), 1).values())
        self._examples = {key: value for row in objects for key, value in row.items() if value is not None}
        self.names = list(dict.fromkeys(key for row in objects for key in row))
        self.numeric = frozenset(key for key, value in self._examples.items() if isinstance(value, int | float))
        self.sample = [[cell_text(row.get(name)) for name in self.names] for row in objects[:_SAMPLE_ROWS]]

    def _objects(self, block: bytes, first_line: int) -> dict[int, dict[str, Any]]:
        objects = {}
        for number, line in enumerate(decoded(block, self.name, first_line).split("\n"), first_line):
            if not line.strip():
                continue
            try:
                objects[number] = orjson.loads(line)
            except orjson.JSONDecodeError:
                objects[number] = None
            if not isinstance(objects[number], dict):
                cure = "JSON Lines has one object on each line, as `jq -c '.[]'` prints an array"
                raise BayesError(f"{self.name}, line {number}, is not a JSON object: {quoted(line)}; {cure}")
        return objects

    def chunks(self, wanted: Wanted) -> Iterator[Chunk]:
        line = 1
        for block, parsed in self._parsed_blocks(wanted):
            if parsed is None:
                objects = self._objects(block, line)
                columns: dict[int, Cells] = {
                    column: Coded.of([cell_text(row.get(self.names[column])) for row in objects.values()])
                    for column in wanted
                }
                lines: list[int] | range = list(objects)
            else:
                columns = {column: parsed[self.names[column]] for column in wanted}
                lines = range(line, line + block.rstrip().count(b"\n") + 1)
            if lines:
                yield Chunk(len(lines), columns, partial(lambda lines, row: f"line {lines[row]}", lines))
            line += block.count(b"\n")

    def _parsed_blocks(self, wanted: Wanted) -> Iterator[tuple[bytes, dict[str, Cells] | None]]:
        if self._source.ended or self._source.follow:
            return ((block, None) for block in self._source.blocks())
        from bayescli.read.tables.arrow import parse_json_block

        examples = dict.fromkeys(self.names) | self._examples
        as_numbers = {self.names[column]: mark() is not None for column, mark in wanted.items()}
        return parsed_ahead(self._source.blocks(), lambda block: parse_json_block(block, examples, as_numbers))
