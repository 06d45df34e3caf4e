"""Figures for reports, with matplotlib, which is optional."""

import logging
import warnings
from importlib.util import find_spec
from typing import Any, BinaryIO

from bayescli.errors import BayesError
from bayescli.figure import Curves, Figure, Forest

_KINDS = (".png", ".svg", ".pdf")
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's, for colour blindness
# In inches.
_WIDTH, _CURVES_HEIGHT = 7, 4
_FOREST_FRAME, _FOREST_ROW, _LOWEST_FOREST = 1.2, 0.25, 2
_DOTS_PER_INCH = 150
_SETTINGS: Any = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
}


def check_available(path: str) -> None:
    if not path.lower().endswith(_KINDS):
        raise BayesError(f"--plot-file must end in {', '.join(_KINDS)}; not {path}")
    if find_spec("matplotlib") is None:
        raise BayesError(
            "--plot-file needs matplotlib: install the extra `plot`, as in `pip install '.[plot]'`; or use --plot"
        )


def write_figure(figure: Figure, kind: str, file: BinaryIO) -> None:
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    import matplotlib
    from matplotlib.figure import Figure as Canvas

    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings(action="ignore"):
        canvas = Canvas((_WIDTH, _CURVES_HEIGHT), layout="constrained")
        axes = canvas.add_subplot()
        if isinstance(figure, Forest):
            canvas.set_figheight(max(_FOREST_FRAME + _FOREST_ROW * len(figure.labels), _LOWEST_FOREST))
            _forest(axes, figure)
        else:
            _curves(axes, figure)
        axes.set_title(figure.caption, loc="left", fontsize="small", color="0.35")
        canvas.savefig(file, format=kind, dpi=_DOTS_PER_INCH)


def _curves(axes: Any, figure: Curves) -> None:
    strong, faint, lines = iter(_COLOURS * 2), iter(("--", ":") * 2), []
    for curve in figure.curves:
        style = {"color": "0.4", "linestyle": next(faint)} if curve.faint else {"color": next(strong)}
        lines += axes.plot(curve.x, curve.y, **style)
        inside = [any(start <= x <= end for start, end in curve.shaded) for x in curve.x]
        axes.fill_between(curve.x, curve.y, where=inside, color=style["color"], alpha=0.2, linewidth=0)
    axes.set(xlabel=figure.x_label, ylabel=figure.y_label, xscale="log" if figure.log_x else "linear")
    if figure.log_x:
        axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(x=0)
    if peaks := [max(curve.y) for curve in figure.curves if curve.shaded]:
        axes.set_ylim(0, min(axes.get_ylim()[1], 2 * max(peaks)) or None)
    if len(lines) > 1:
        axes.legend(lines, [curve.label for curve in figure.curves], frameon=False)


def _forest(axes: Any, figure: Forest) -> None:
    rows = range(len(figure.labels))
    bars = list(figure.lowers) == list(figure.uppers)
    axes.hlines(rows, 0 if bars else figure.lowers, figure.uppers, color=_COLOURS[0])
    axes.plot(figure.centres, rows, "o", color=_COLOURS[0])
    if min(figure.lowers) <= 0 <= max(figure.uppers):
        axes.axvline(0, color="0.6", linewidth=0.8, linestyle=":")
    axes.set_yticks(rows, figure.labels)
    axes.set_ylim(len(rows) - 0.4, -0.6)
