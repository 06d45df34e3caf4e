"""A figure's panels, laid out as lines of text."""

import textwrap
from itertools import zip_longest

from bayescli.figure import Curves, Figure, Forest, Plot, as_panels
from bayescli.render.pictures.terminal.canvas import padded
from bayescli.render.pictures.terminal.forest import forest_lines
from bayescli.render.pictures.terminal.lines import curves_lines, small_lines, trends_lines
from bayescli.render.style import Style

_NARROWEST, _WIDEST = 30, 110
_NARROWEST_PANEL, _BETWEEN_PANELS = 23, 3


def render_plot(figure: Figure, style: Style) -> str:
    style, panels = style._replace(width=min(max(style.width, _NARROWEST), _WIDEST)), as_panels(figure)
    blocks = [_lines(plot, style) + textwrap.wrap(plot.caption, style.width) for plot in panels.wide]
    if panels.small:
        most = (style.width + _BETWEEN_PANELS) // (_NARROWEST_PANEL + _BETWEEN_PANELS)
        across = panels.across(most)
        width = (style.width + _BETWEEN_PANELS) // across - _BETWEEN_PANELS
        for start in range(0, len(panels.small), across):
            drawn = [small_lines(plot, style._replace(width=width)) for plot in panels.small[start : start + across]]
            lines = zip_longest(*drawn, fillvalue="")
            blocks.append(["".join(padded(part, width + _BETWEEN_PANELS) for part in parts) for parts in lines])
        blocks[-1] += textwrap.wrap(panels.caption, style.width)
    return "\n".join("".join(line.rstrip() + "\n" for line in block) for block in blocks)


def _lines(plot: Plot, style: Style) -> list[str]:
    if isinstance(plot, Forest):
        return forest_lines(plot, style)
    return curves_lines(plot, style) if isinstance(plot, Curves) else trends_lines(plot, style)
