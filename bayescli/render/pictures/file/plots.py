"""Each kind of plot, drawn on matplotlib's axes."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from bayescli.figure import Curves, Forest, Mark, Plot, Trends
from bayescli.render.pictures.axes import MOST_ROWS_WRITTEN, Ruler, axes_of_curves, axes_of_trends, axis_of_forest

GREY = "0.35"
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's, for colour blindness
_SHADE = 0.2
_MARGIN = 0.04
_MOST_TICKS, _MOST_SMALL_TICKS = 7, 5
_MOST_BOLD_POINTS = 300
_BOLD_POINTS, _LIGHT_POINTS = {"s": 20, "alpha": 0.8}, {"s": 8, "alpha": 0.35}
_ABOVE = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderpad": 0, "borderaxespad": 0.2}
_MOST_KEYS_ACROSS = 3
# In rows of a forest.
_RAW_OFFSET, _DIAMOND_HEIGHT, _END_ROOM = 0.17, 0.3, 0.6
# In points.
_NUMBERS_PAD, _NUMBERS_LETTER = 12, 4.6
_MARKER, _SMALL_MARKER = 5.5, 3


def draw(axes: Any, plot: Plot) -> None:
    axes.set_xlabel(plot.x_label)
    if isinstance(plot, Forest):
        _forest(axes, plot)
        return
    axes.set_ylabel(plot.y_label)
    handles = _curves(axes, plot, _MOST_TICKS) if isinstance(plot, Curves) else _trends(axes, plot)
    if len(handles) > 1:
        # Data may be anywhere, but densities leave a corner free.
        place = {} if isinstance(plot, Curves) else _ABOVE | {"ncols": _MOST_KEYS_ACROSS}
        axes.legend([handle for handle, _ in handles], [label for _, label in handles], **place)


def draw_small(axes: Any, plot: Curves) -> None:
    _curves(axes, plot, _MOST_SMALL_TICKS)
    axes.set(xlabel=plot.x_label, yticks=[])
    axes.set_title(plot.caption, fontsize="small", color=GREY)
    axes.spines.left.set_visible(False)
    axes.tick_params(labelsize="small")


def _set_across(axes: Any, axis: Ruler, most_ticks: int, margin: float) -> None:
    axes.set_xscale("log" if axis.scale == "log" else "linear")
    ticks = axis.ticks(most_ticks)
    axes.set_xticks(ticks, [axis.written(tick).replace("-", "\N{MINUS SIGN}") for tick in ticks])
    axes.set_xticks([], minor=True)
    axes.set_xlim(axis.widened(margin)[:2])


def _uprights(axes: Any, marks: Sequence[Mark]) -> list[tuple[Any, str]]:
    styles = [
        {"color": "black"} if mark.label else {"color": GREY, "linewidth": 0.8, "linestyle": ":"} for mark in marks
    ]
    lines = [(axes.axvline(mark.x, **style), mark.label) for mark, style in zip(marks, styles)]
    return [(line, label) for line, label in lines if label]


def _curves(axes: Any, figure: Curves, most_ticks: int) -> list[tuple[Any, str]]:
    strong, faint, handles = cycle(_COLOURS), cycle(("--", ":")), []
    for curve in figure.curves:
        style = {"color": GREY, "linestyle": next(faint)} if curve.faint else {"color": next(strong)}
        (line,) = axes.plot(curve.x, curve.y, **style)
        handles.append((line, curve.label))
        inside = [any(start <= x <= end for start, end in curve.shaded) for x in curve.x]
        axes.fill_between(curve.x, curve.y, where=inside, color=style["color"], alpha=_SHADE, linewidth=0)
    across, upward = axes_of_curves(figure)
    handles += _uprights(axes, figure.marks)
    is_marked_at_an_end = any(mark.x in across[:2] for mark in figure.marks)
    _set_across(axes, across, most_ticks, _MARGIN if is_marked_at_an_end else 0)
    axes.set_ylim(0, upward.widened(_MARGIN).high)
    return handles


def _trends(axes: Any, figure: Trends) -> list[tuple[Any, str]]:
    look = _BOLD_POINTS if sum(len(series.data_x) for series in figure.series) <= _MOST_BOLD_POINTS else _LIGHT_POINTS
    handles = []
    for series, colour in zip(figure.series, cycle(_COLOURS)):
        ink = "0.2" if len(figure.series) == 1 else colour
        points = axes.scatter(series.data_x, series.data_y, color=ink, linewidth=0, zorder=2, **look)
        axes.fill_between(series.x, series.line.lowers, series.line.uppers, color=colour, alpha=_SHADE, linewidth=0)
        (line,) = axes.plot(series.x, series.line.centres, color=colour, zorder=3)
        handles.append(((points, line) if series.x else points, series.label))
    across, upward = axes_of_trends(figure)
    _set_across(axes, across, _MOST_TICKS, _MARGIN)
    if upward.levels:
        ticks = upward.ticks(_MOST_TICKS)
        axes.set_yticks(ticks, list(map(upward.written, ticks)))
    axes.set_ylim(upward.widened(_MARGIN)[:2])
    return handles


def _forest(axes: Any, figure: Forest) -> None:
    axis, count = axis_of_forest(figure), len(figure.labels)
    is_short, is_pooled = count <= MOST_ROWS_WRITTEN, np.arange(count) >= count - figure.pooled
    rows = np.arange(count) + is_pooled / 2
    size = _MARKER if is_short else _SMALL_MARKER
    offset = _RAW_OFFSET if figure.raw and not figure.raw.are_points() else 0
    centres, lowers, uppers = np.array(figure.estimates)[:, ~is_pooled]
    own = rows[~is_pooled] + offset
    axes.hlines(own, 0 if figure.has_bars() else lowers, uppers, color=_COLOURS[0], linewidth=size / 4)
    axes.plot(centres, own, "o", color=_COLOURS[0], markersize=size, label=figure.key, zorder=3)
    for row, centre, lower, upper in zip(rows[is_pooled], *np.array(figure.estimates)[:, is_pooled]):
        corners = [row, row - _DIAMOND_HEIGHT, row, row + _DIAMOND_HEIGHT]
        axes.fill([lower, centre, upper, centre], corners, color=_COLOURS[0], linewidth=0)
    if raw := figure.raw:
        axes.hlines(rows - offset, raw.lowers, raw.uppers, color=_COLOURS[1], linewidth=size / 6)
        look = {"color": _COLOURS[1], "markerfacecolor": "white", "markersize": size}
        axes.plot(raw.centres, rows - offset, "o", label="observed", **look)
    if figure.raw and figure.key:
        axes.legend(ncols=2, reverse=True, **_ABOVE)
    _uprights(axes, figure.marks)
    low, high = axis.widened(_MARGIN)[:2]
    for start, end in figure.shaded:
        axes.axvspan(np.clip(start, low, high), np.clip(end, low, high), color="0.92", zorder=0)
    _set_across(axes, axis, _MOST_TICKS - is_short, _MARGIN)
    axes.set_yticks(rows, figure.labels, fontsize="medium" if is_short else "xx-small")
    axes.set_ylim(rows[-1] + _END_ROOM, -_END_ROOM)
    axes.tick_params(axis="y", length=0)
    axes.spines.left.set_visible(False)
    if is_short:
        _numbers(axes, figure, axis, rows)


def _numbers(axes: Any, figure: Forest, axis: Ruler, rows: Any) -> None:
    """A column beside the plot for the estimates, after one for what was observed."""
    columns = [(figure.raw, _COLOURS[1])] if figure.raw else []
    pad: float = _NUMBERS_PAD
    for intervals, colour in [*columns, (figure.estimates, _COLOURS[0] if columns else GREY)]:
        texts = [text.replace("-", "\N{MINUS SIGN}") for text in axis.intervals_in_words(intervals)]
        place = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points", "xytext": (pad, 0)}
        for row, text in zip(rows, texts):
            axes.annotate(text, (1, row), va="center", fontsize="small", color=colour, **place)
        pad += _NUMBERS_PAD + _NUMBERS_LETTER * max(map(len, texts))
