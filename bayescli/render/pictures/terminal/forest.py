"""Points and intervals, a row to a line."""

import math

from rich.cells import cell_len

from bayescli.figure import Forest
from bayescli.render.pictures.axes import MOST_ROWS_WRITTEN, Ruler, axis_of_forest
from bayescli.render.pictures.terminal.canvas import COLOURS, DIM, PLAIN, axis_lines, legend_lines, padded, paint
from bayescli.render.style import Style

_GAP = 2
_NARROWEST_BARS = 28
"""The numbers beside the rows give way before the bars get narrower."""
_ESTIMATE, _RAW = COLOURS[:2]


def forest_lines(figure: Forest, style: Style) -> list[str]:
    axis = axis_of_forest(figure)
    indent = min(max(map(cell_len, figure.labels)), style.width // 2) + _GAP
    numbers = [" " * _GAP + text for text in axis.intervals_in_words(figure.estimates)]
    if len(numbers) > MOST_ROWS_WRITTEN or style.width - indent - max(map(len, numbers)) < _NARROWEST_BARS:
        numbers = [""] * len(numbers)
    width = style.width - indent - max(map(len, numbers))
    ground, lines = _ground(figure, axis, width, style), []
    for row, label in enumerate(figure.labels):
        if row == len(figure.labels) - figure.pooled:
            lines.append(" " * indent + "".join(ground))
        if cell_len(label) > indent - _GAP:
            lines.append(label)
            label = ""
        lines.append(padded(label, indent) + _bar(figure, row, axis, ground.copy(), style) + numbers[row])
    keys = (
        [f"{paint('○', _RAW, style)} observed", f"{paint('●', _ESTIMATE, style)} {figure.key}"]
        if figure.raw and figure.key
        else []
    )
    return lines + axis_lines(axis, figure.x_label, width, indent, style) + legend_lines(keys, style)


def _ground(figure: Forest, axis: Ruler, width: int, style: Style) -> list[str]:
    cells = [" "] * width
    for start, end in figure.shaded:
        if start < axis.high and end > axis.low:
            first, last = axis.cells([max(start, axis.low), min(end, axis.high)], width)
            cells[first : last + 1] = [paint("░", DIM, style)] * (last + 1 - first)
    for mark in figure.marks:
        if axis.holds(mark.x):
            cells[int(axis.cells(mark.x, width))] = paint("┊", PLAIN, style)
    return cells


def _bar(figure: Forest, row: int, axis: Ruler, cells: list[str], style: Style) -> str:
    centre, lower, upper = (part[row] for part in figure.estimates)
    if figure.has_bars():
        lower, upper = sorted((0, centre))
    point = "◆" if row >= len(figure.labels) - figure.pooled else "●"
    strokes = [(lower, upper, "━", _ESTIMATE), (centre, centre, point, _ESTIMATE)]
    if figure.raw and not math.isnan(raw := figure.raw.centres[row]):
        strokes.insert(0, (figure.raw.lowers[row], figure.raw.uppers[row], "┄", _RAW))
        strokes.insert(-1, (raw, raw, "○", _RAW))
    for start, end, mark, colour in strokes:
        first, last = axis.cells([start, end], len(cells))
        cells[first : last + 1] = [paint(mark, colour, style)] * (last + 1 - first)
    return "".join(cells)
