"""The steps of --explain. A step's first line says what is done; the rest is its arithmetic."""

import textwrap

from bayescli.render.style import NARROWEST_PROSE, Style
from bayescli.text import printable


def render_explanation(steps: list[str], style: Style) -> str:
    lines = []
    for number, step in enumerate(steps, 1):
        words, *sums = map(printable, step.split("\n"))
        for text, first, rest in [(words, f"{number}. ", "   "), *((s, " " * 5, " " * 9) for s in sums)]:
            wrapper = textwrap.TextWrapper(
                max(style.width, NARROWEST_PROSE), first, rest, break_long_words=False, break_on_hyphens=False
            )
            lines.append(wrapper.fill(text))
    return "\n".join(lines) + "\n"
