"""Curves and trends, in characters."""

import textwrap
from collections.abc import Callable
from functools import partial

import numpy as np

from bayescli.figure import Curves, Trends
from bayescli.render.pictures.axes import Ruler, axes_of_curves, axes_of_trends
from bayescli.render.pictures.terminal.canvas import (
    COLOURS,
    DIM,
    PLAIN,
    Canvas,
    axis_lines,
    legend_lines,
    paint,
    visible_width,
)
from bayescli.render.style import Style

_HEIGHT, _TRENDS_HEIGHT, _SMALL_HEIGHT = 13, 17, 5
_MOST_TICKS_UPWARD = 5
_WIDTHS_PER_LABEL = 4  # a level's name is cut short, rather than take more of the plot
_MARKS, _FAINT_MARKS = "*o#x%@", ".+"
_DATA_MARKS = "•x+#%@"
_MOST_SHADED = 3
"""The shades of more curves would hide each other."""
_MOST_BOLD_POINTS, _MOST_POINTS = 150, 400

Drawing = Callable[[Canvas], list[str]]
"""It gives the entries of its legend."""


def curves_lines(figure: Curves, style: Style) -> list[str]:
    return _framed(figure, *axes_of_curves(figure), _HEIGHT, partial(_draw_curves, figure, style), style)


def trends_lines(figure: Trends, style: Style) -> list[str]:
    return _framed(figure, *axes_of_trends(figure), _TRENDS_HEIGHT, partial(_draw_trends, figure, style), style)


def small_lines(figure: Curves, style: Style) -> list[str]:
    """Only the shape matters, so there is no scale of heights."""
    across, upward = axes_of_curves(figure)
    canvas = Canvas(across, upward, style.width, _SMALL_HEIGHT, style)
    _draw_curves(figure, style, canvas)
    captions = [line.center(style.width) for line in textwrap.wrap(figure.caption, style.width)]
    return [*canvas.rows(), *axis_lines(across, figure.x_label, style.width, 0, style), *captions]


def _framed(
    figure: Curves | Trends, across: Ruler, upward: Ruler, height: int, draw: Drawing, style: Style
) -> list[str]:
    longest = style.width // _WIDTHS_PER_LABEL if upward.levels else None
    ticks = {
        int(upward.cells(tick, height)): upward.written(tick)[:longest] for tick in upward.ticks(_MOST_TICKS_UPWARD)
    }
    margin = max(map(visible_width, ticks.values()), default=0)
    indent = margin + len(" │")
    canvas = Canvas(across, upward, style.width - indent, height, style)
    legend = draw(canvas)
    labels = {level: " " * (margin - visible_width(text)) + text for level, text in ticks.items()}
    rows = [
        f"{labels.get(level, ' ' * margin)} {paint('┤' if level in ticks else '│', PLAIN, style)}{row}"
        for level, row in zip(reversed(range(height)), canvas.rows())
    ]
    below = axis_lines(across, figure.x_label, style.width - indent, indent, style)
    return [*textwrap.wrap(figure.y_label, style.width), *rows, *below, *legend_lines(legend, style)]


def _has_braille(lines: int, style: Style) -> bool:
    """Without colour, only different characters can tell several lines apart."""
    return style.unicode and (style.colour or lines == 1)


def _draw_curves(figure: Curves, style: Style, canvas: Canvas) -> list[str]:
    pens = []
    for index, curve in enumerate(figure.curves):
        kin = sum(other.faint == curve.faint for other in figure.curves[:index])
        marks = _FAINT_MARKS if curve.faint else _MARKS
        mark = "" if _has_braille(len(figure.curves), style) else marks[kin % len(marks)]
        pens.append((mark, COLOURS[(-1 - kin if curve.faint else kin) % len(COLOURS)]))
    if sum(bool(curve.shaded) for curve in figure.curves) <= _MOST_SHADED:
        for curve, (_, colour) in zip(figure.curves, pens):
            for stretch in curve.shaded:
                canvas.fill(curve.x, [[0.0] * len(curve.y), curve.y], stretch, colour)
    for curve, pen in zip(figure.curves, pens):
        canvas.line(curve.x, curve.y, *pen)
    for upright in figure.marks:
        canvas.upright(upright.x, "│" if upright.label else "┊", PLAIN)
    keys = [f"{paint((mark or '━') * 2, colour, style)} {c.label}" for c, (mark, colour) in zip(figure.curves, pens)]
    uprights = [f"{paint('│', PLAIN, style)} {upright.label}" for upright in figure.marks if upright.label]
    return (keys if len(keys) > 1 else []) + uprights


def _draw_trends(figure: Trends, style: Style, canvas: Canvas) -> list[str]:
    lone = len(figure.series) == 1
    pens = [(_DATA_MARKS[n % len(_DATA_MARKS)], COLOURS[n % len(COLOURS)]) for n in range(len(figure.series))]
    lines = [(series, colour) for series, (_, colour) in zip(figure.series, pens) if series.x]
    count = sum(len(series.data_x) for series in figure.series)
    is_crowded = count > _MOST_BOLD_POINTS

    def draw_data() -> None:
        step = -(-count // _MOST_POINTS) or 1
        for series, (mark, colour) in zip(figure.series, pens):
            pen = ("·", DIM) if lone and is_crowded else (mark, PLAIN if lone else colour)
            canvas.points(series.data_x[::step], series.data_y[::step], *pen)

    for series, colour in lines if len(lines) <= _MOST_SHADED else ():
        canvas.fill(series.x, [series.line.lowers, series.line.uppers], (-np.inf, np.inf), colour)
    if is_crowded:
        draw_data()
    for series, colour in lines:
        canvas.line(series.x, series.line.centres, "" if style.unicode else "*", colour)
    if not is_crowded:
        draw_data()
    return [] if lone else [f"{paint(*pen, style)} {series.label}" for series, pen in zip(figure.series, pens)]
