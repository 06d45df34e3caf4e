"""A Markdown table, rounded, for reports and pull requests."""

import re
from collections.abc import Iterator

from bayescli.render.formats.cells import is_text, rounded_table
from bayescli.render.formats.table import shown_facts
from bayescli.render.style import Style
from bayescli.result import Result
from bayescli.text import printable

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def render_markdown(result: Result, style: Style) -> Iterator[str]:
    table = rounded_table(result, style.digits)
    textual = [is_text(column) for column in result.table().values()]
    columns = [list(map(_literal, cells)) if text else cells for text, cells in zip(textual, table.values())]
    rules = [":--" if text else "--:" for text in textual]
    yield "".join(f"| {' | '.join(row)} |\n" for row in [list(table), rules, *zip(*columns)])
    items = [f"{name}: {text}".replace("\n", "; ") for name, text in (result.lead | shown_facts(result, style)).items()]
    yield "\n" + "".join(f"- {_literal(printable(item))}\n" for item in items + result.notes)
    for line in result.verdict.splitlines():
        yield f"\n{_literal(printable(line))}\n"


def _literal(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)
