"""The steps of --explain. A step's first line says what is done; the rest is its arithmetic."""

from bayescli.render.style import Style
from bayescli.text import printable

_WORDS_INDENT, _SUM_INDENT, _RUNOVER_INDENT = " " * 3, " " * 5, " " * 9


def render_explanation(steps: list[str], style: Style) -> str:
    lines = []
    for number, step in enumerate(steps, 1):
        words, *sums = map(printable, step.split("\n"))
        lines.append(style.wrapped(words, f"{number}. ", _WORDS_INDENT))
        lines += [style.wrapped(line, _SUM_INDENT, _RUNOVER_INDENT) for line in sums]
    return "\n".join(lines) + "\n"
