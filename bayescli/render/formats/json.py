"""Strict JSON: the whole result, which a later command can read back."""

import re
from collections.abc import Iterator

import orjson

from bayescli.render.formats.cells import full_numbers, is_text
from bayescli.render.style import Style
from bayescli.result import FORMAT, Column, Result
from bayescli.text import UNPRINTABLE

_ROWS_AT_ONCE = 20_000
_BEYOND_ASCII = re.compile("[\x7f-\U0010ffff]")


def render_json(result: Result, style: Style) -> Iterator[str]:
    """A row to a line; in a stream of reports, a result to a line."""
    escaped = UNPRINTABLE if style.unicode else _BEYOND_ASCII
    line = " " if style.following else "\n "

    def dump(value: object) -> str:
        text = orjson.dumps(value, default=_plain, option=orjson.OPT_SERIALIZE_NUMPY).decode()
        return text if text.isascii() and "\x7f" not in text else escaped.sub(_escape, text)

    def cells(column: Column) -> list[str]:
        if not is_text(column):
            return full_numbers(column, "null", '"{}"')
        plain = None not in column and dump(column).count("\\") == 0
        return [f'"{cell}"' for cell in column] if plain else list(map(dump, column))

    table = result.table()
    template = "{" + ", ".join(dump(name).replace("%", "%%") + ": %s" for name in table) + "}"
    yield f'{{"format": {FORMAT}, "command": {dump(result.command)},{line}"rows": ['
    for start in range(0, len(result.names), _ROWS_AT_ONCE):
        rows = zip(*(cells(column[start : start + _ROWS_AT_ONCE]) for column in table.values()))
        yield ("," if start else "") + f"{line} " + f",{line} ".join(map(template.__mod__, rows))
    facts = ", ".join(f"{dump(name)}: {cells([value])[0]}" for name, value in result.facts.items())
    yield f'],{line}"facts": {{{facts}}},{line}"notes": {dump(result.notes + result.warnings)},'
    yield f'{line}"state": {dump(result.state())}}}\n'


def _plain(array: Column) -> Column:
    """orjson hands over the arrays that are not contiguous."""
    return array.copy()


def _escape(match: re.Match[str]) -> str:
    units = match[0].encode("utf-16-be", "surrogatepass").hex()
    return "".join(f"\\u{units[i : i + 4]}" for i in range(0, len(units), 4))
