"""A Markdown table, rounded, for reports and pull requests."""

import re
from collections.abc import Iterator

from bayescli.render.formats.brief import brief_of
from bayescli.render.style import Style
from bayescli.result import Result
from bayescli.text import printable

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def render_markdown(result: Result, style: Style) -> Iterator[str]:
    brief = brief_of(result, style.digits)
    columns = [list(map(_literal, cells)) if name in brief.textual else cells for name, cells in brief.cells.items()]
    rules = [":--" if name in brief.textual else "--:" for name in brief.cells]
    headings = [_literal(printable(name)) for name in brief.cells]
    yield "".join(f"| {' | '.join(row)} |\n" for row in [headings, rules, *zip(*columns)])
    if brief.folded:
        yield f"\n{_literal(brief.folded)}\n"
    items = [f"{name}: {text}".replace("\n", "; ") for name, text in (result.lead | brief.facts).items()]
    items += [
        f"{group}: {', '.join(f'{name} {text}' for name, text in facts.items())}"
        for group, facts in brief.group_facts.items()
    ]
    yield "\n" + "".join(f"- {_literal(printable(item))}\n" for item in items + result.notes)
    for line in result.verdict.splitlines():
        yield f"\n{_literal(printable(line))}\n"


def _literal(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)
