"""Figures in the terminal: Braille dots where the encoding has them, else ASCII."""

import math
import textwrap

import numpy as np
from rich.cells import cell_len

from bayescli.core.numerics.arrays import Array
from bayescli.figure import Curves, Figure, Forest
from bayescli.render.style import Style
from bayescli.text import show

_HEIGHT = 13
_NARROWEST, _WIDEST = 30, 110
_COLOURS = (34, 31, 32, 35, 36, 33)  # the terminal's own, so they suit light and dark backgrounds
_MARKS = "*o#x%@"
_FAINT_MARKS = ".+"
_DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
"""The bit of each dot of a Braille cell, which is added to the code of the empty one."""
_EMPTY_BRAILLE = 0x2800
_COLUMNS_PER_TICK, _FEWEST_TICKS = 11, 3
_ROUNDING = 1e-9
_LEAST_RANGE = 1e-300
_MOST_SHADED = 3
"""The intervals of more curves would hide each other."""
_KEY_WIDTH = 6
"""What a legend's entry takes beside its label."""
_MOST_STEPS = 200_000


def render_plot(figure: Figure, style: Style) -> str:
    style = style._replace(width=min(max(style.width, _NARROWEST), _WIDEST))
    lines = _forest(figure, style) if isinstance(figure, Forest) else _curves(figure, style)
    lines += textwrap.wrap(figure.caption, style.width)
    return "".join(line.rstrip() + "\n" for line in lines)


def _paint(text: str, colour: int, style: Style) -> str:
    return f"\033[{colour}m{text}\033[0m" if style.colour and colour else text


def _ticks(low: float, high: float, count: int) -> list[float]:
    power = 10 ** math.floor(math.log10((high - low) / count))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= count)
    return [n * step for n in range(math.ceil(low / step - _ROUNDING), math.floor(high / step + _ROUNDING) + 1)]


def _axis(low: float, high: float, width: int, indent: int, style: Style, logs: bool = False) -> list[str]:
    rule, labels = list(("─" if style.unicode else "-") * width), ""
    for tick in _ticks(low, high, max(width // _COLUMNS_PER_TICK, _FEWEST_TICKS)):
        column = round((tick - low) / (high - low) * (width - 1))
        text = show(10**tick if logs else tick, 12)
        start = min(indent + column - len(text) // 2, indent + width - len(text))
        if (not logs or tick == round(tick)) and (start > len(labels) or not labels):
            rule[column], labels = "┬" if style.unicode else "+", labels.ljust(start) + text
    return [" " * indent + "".join(rule), labels]


def _curves(figure: Curves, style: Style) -> list[str]:
    xs = [np.log10(curve.x) if figure.log_x else np.array(curve.x) for curve in figure.curves]
    low, high = min(x[0] for x in xs), max(x[-1] for x in xs)
    filled = any(curve.shaded for curve in figure.curves)
    bottom = 0.0 if filled else min(min(curve.y) for curve in figure.curves)
    top = max(max(curve.y) for curve in figure.curves if not (curve.faint and filled))
    top = max(top, min(max(max(curve.y) for curve in figure.curves), 2 * top), bottom + _LEAST_RANGE)
    digits = 3 + int(math.log10(max(abs(top) / (top - bottom), 1)))
    scale = {0: show(top, digits), _HEIGHT - 1: show(bottom, digits)}
    indent = max(map(len, scale.values())) + 2
    width = style.width - indent
    # Without colour, only different characters can tell several curves apart.
    braille = style.unicode and (style.colour or len(figure.curves) == 1)
    across, down = (2, 4) if braille else (1, 1)
    cells = [[" "] * width for _ in range(_HEIGHT)]
    shading = sum(bool(curve.shaded) for curve in figure.curves) <= _MOST_SHADED
    legend, layers = [], []
    for index, (curve, x) in enumerate(zip(figure.curves, xs)):
        kin = sum(other.faint == curve.faint for other in figure.curves[:index])
        colour = _COLOURS[(-1 - kin if curve.faint else kin) % len(_COLOURS)]
        mark = _FAINT_MARKS[kin % 2] if curve.faint else _MARKS[kin % len(_MARKS)]
        heights = (np.array(curve.y) - bottom) / (top - bottom) * (_HEIGHT * down - 1)
        dots = _trace((x - low) / (high - low) * (width * across - 1), heights, (_HEIGHT * down, width * across))
        for start, end in curve.shaded if shading else ():
            ends = (np.log10([start, end]) if figure.log_x else np.array([start, end])) - low
            first, last = np.clip(np.round(ends / (high - low) * (width - 1)), 0, width - 1).astype(int)
            for column in range(first, last + 1):
                height = np.interp(low + column / (width - 1) * (high - low), x, heights) / down
                for row in range(max(_HEIGHT - round(height), 0), _HEIGHT):
                    cells[row][column] = _paint("░" if style.unicode else ":", colour, style)
        codes = np.einsum("rdca,da->rc", dots.reshape(_HEIGHT, down, width, across), _DOTS[:down, :across])
        layers.append((codes, colour, mark))
        legend.append(f"{_paint('━━' if braille else mark * 2, colour, style)} {curve.label}")
    for codes, colour, mark in layers:
        for row, column in zip(*np.nonzero(codes)):
            cells[row][column] = _paint(chr(_EMPTY_BRAILLE + codes[row, column]) if braille else mark, colour, style)
    side = "│" if style.unicode else "|"
    lines = [
        figure.y_label,
        *(f"{scale.get(row, ''):>{indent - 2}} {side}{''.join(line)}" for row, line in enumerate(cells)),
    ]
    lines += [*_axis(low, high, width, indent, style, figure.log_x), " " * indent + figure.x_label.center(width)]
    if len(legend) == 1:
        return lines
    on_one_line = sum(cell_len(curve.label) + _KEY_WIDTH for curve in figure.curves) <= style.width
    return lines + (["   ".join(legend)] if on_one_line else legend)


def _trace(x: Array, y: Array, shape: tuple[int, int]) -> Array:
    """The dots that a line passes through; y counts up from the bottom."""
    y = np.minimum(y, shape[0] + 1)
    along = np.r_[0, np.cumsum(np.hypot(np.diff(x), np.diff(y)))]
    steps = np.linspace(0, along[-1], min(int(2 * along[-1]), _MOST_STEPS) + 2)
    columns, rows = (np.round(np.interp(steps, along, values)).astype(int) for values in (x, shape[0] - 1 - y))
    dots = np.zeros(shape, dtype=int)
    dots[rows[rows >= 0], columns[rows >= 0]] = 1
    return dots


def _forest(figure: Forest, style: Style) -> list[str]:
    low, high = min(*figure.lowers, *figure.centres), max(*figure.uppers, *figure.centres)
    bars = list(figure.lowers) == list(figure.uppers)
    low, high = (min(low, 0), max(high, 0)) if bars else (low, high)
    high = high if high > low else low + max(abs(low), 1)
    indent = min(max(map(cell_len, figure.labels)), style.width // 2) + 2
    width = style.width - indent
    line, point, zero = "─●┊" if style.unicode else "-o:"
    lines = []
    for label, *values in zip(figure.labels, figure.centres, figure.lowers, figure.uppers):
        centre, first, last, origin = (round((value - low) / (high - low) * (width - 1)) for value in (*values, 0))
        first, last = sorted((origin, centre)) if bars else (first, last)
        cells = [zero if column == origin else " " for column in range(width)]
        cells[first : last + 1] = line * (last + 1 - first)
        cells[centre] = _paint(point, _COLOURS[0], style)
        if cell_len(label) > indent - 2:
            lines.append(label)
            label = ""
        lines.append(label + " " * (indent - cell_len(label)) + "".join(cells))
    return lines + _axis(low, high, width, indent, style)
