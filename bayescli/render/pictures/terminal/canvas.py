"""A grid of characters to draw on, and the rule under it."""

import re
import textwrap

import numpy as np
from numpy.typing import ArrayLike
from rich.cells import cell_len

from bayescli.core.numerics.arrays import Array
from bayescli.render.pictures.axes import Ruler
from bayescli.render.style import Style

COLOURS = (34, 31, 32, 35, 36, 33)  # the terminal's own, so they suit light and dark backgrounds
PLAIN, DIM = 0, 2
_DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
"""The bit of each dot of a Braille cell, which is added to the code of the empty one."""
_EMPTY_BRAILLE = 0x2800
_COLUMNS_PER_TICK, _FEWEST_TICKS = 9, 4
_MOST_STEPS = 200_000
_PAINT = re.compile("\033\\[\\d+m")
_IN_ASCII = str.maketrans("─━┄┬│┤┊░●○◆•·", "-=.+|+::oxOo.")


def paint(text: str, colour: int, style: Style) -> str:
    """For the strokes of a drawing, not for labels."""
    text = text if style.unicode else text.translate(_IN_ASCII)
    return f"\033[{colour}m{text}\033[0m" if style.colour and colour else text


def visible_width(text: str) -> int:
    return cell_len(_PAINT.sub("", text))


def padded(text: str, width: int) -> str:
    return text + " " * (width - visible_width(text))


def axis_lines(axis: Ruler, title: str, width: int, indent: int, style: Style) -> list[str]:
    rule, labels = ["─"] * width, ""
    for tick in axis.ticks(max(width // _COLUMNS_PER_TICK, _FEWEST_TICKS)):
        column, text = int(axis.cells(tick, width)), axis.written(tick)
        start = min(indent + column - len(text) // 2, indent + width - len(text))
        if start > len(labels) or not labels:
            rule[column], labels = "┬", labels.ljust(start) + text
    titles = [" " * indent + line.center(width) for line in textwrap.wrap(title, width)]
    return [" " * indent + paint("".join(rule), PLAIN, style), labels, *titles]


def legend_lines(entries: list[str], style: Style) -> list[str]:
    line = "   ".join(entries)
    return [line] if entries and visible_width(line) <= style.width else entries


class Canvas:
    """What is drawn later covers what was drawn before."""

    def __init__(self, across: Ruler, upward: Ruler, width: int, height: int, style: Style) -> None:
        self._across, self._upward, self._width, self._height, self._style = across, upward, width, height, style
        self._cells = [[" "] * width for _ in range(height)]

    def rows(self) -> list[str]:
        """From the top."""
        return ["".join(row) for row in reversed(self._cells)]

    def _put(self, rows: Array, columns: Array, mark: str, colour: int) -> None:
        painted = paint(mark, colour, self._style)
        for row, column in zip(rows.tolist(), columns.tolist()):
            self._cells[row][column] = painted

    def points(self, x: ArrayLike, y: ArrayLike, mark: str, colour: int) -> None:
        self._put(self._upward.cells(y, self._height), self._across.cells(x, self._width), mark, colour)

    def upright(self, x: float, mark: str, colour: int) -> None:
        if self._across.holds(x):
            self._put(np.arange(self._height), np.full(self._height, self._across.cells(x, self._width)), mark, colour)

    def fill(self, x: ArrayLike, edges: ArrayLike, stretch: tuple[float, float], colour: int) -> None:
        """Between a lower and an upper edge, over a stretch of x."""
        places = self._across.shares(x) * (self._width - 1)
        start, end = max(stretch[0], np.min(x)), min(stretch[1], np.max(x))
        if start > end:
            return
        first, last = self._across.cells([start, end], self._width)
        columns, levels = np.arange(first, last + 1), np.linspace(0, 1, self._height)[:, None]
        lower, upper = (np.interp(columns, places, edge) for edge in self._upward.shares(edges))
        rows, inside = np.nonzero((lower <= levels) & (levels <= upper))
        self._put(rows, columns[inside], "░", colour)

    def line(self, x: ArrayLike, y: ArrayLike, mark: str, colour: int) -> None:
        """Without a mark, in Braille."""
        up, across = (1, 1) if mark else _DOTS.shape
        dots = _trace(self._across.shares(x), self._upward.shares(y), self._height * up, self._width * across)
        blocks = dots.reshape(self._height, up, self._width, across)
        codes = np.einsum("ruca,ua->rc", blocks, _DOTS[::-1][:up, :across])
        for row, column in zip(*np.nonzero(codes)):
            self._cells[row][column] = paint(mark or chr(_EMPTY_BRAILLE + codes[row, column]), colour, self._style)


def _trace(x: Array, y: Array, height: int, width: int) -> Array:
    """The dots that a line passes through, from its shares of each axis. Outside the frame it is left out."""
    x, y = np.clip(x, 0, 1) * (width - 1), np.clip(y, -1, 2) * (height - 1)
    along = np.r_[0, np.cumsum(np.hypot(np.diff(x), np.diff(y)))]
    steps = np.linspace(0, along[-1], min(int(2 * along[-1]), _MOST_STEPS) + 2)
    columns, rows = (np.round(np.interp(steps, along, values)).astype(int) for values in (x, y))
    dots = np.zeros((height, width), dtype=int)
    inside = (rows >= 0) & (rows < height)
    dots[rows[inside], columns[inside]] = 1
    return dots
