"""A figure's panels, laid out on one page."""

import logging
import textwrap
import warnings
from importlib.util import find_spec
from typing import Any, BinaryIO

from bayescli.errors import BayesError
from bayescli.figure import Figure, Forest, Plot, as_panels
from bayescli.render.pictures.axes import MOST_ROWS_WRITTEN
from bayescli.render.pictures.file.plots import GREY, draw, draw_small

_KINDS = (".png", ".svg", ".pdf")
# In inches.
_WIDTH, _LONE_HEIGHT, _PANEL_HEIGHT, _SMALL_HEIGHT = 7, 4, 3.1, 1.7
_FOREST_FRAME, _FOREST_ROW, _CLOSE_ROW = 1.0, 0.27, 0.11
_PAD = 0.12
_MOST_ACROSS = 3
_CAPTION_LETTERS = 105
_DOTS_PER_INCH = 200
_SETTINGS: Any = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # TrueType; journals refuse the default, Type 3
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
    from matplotlib.figure import Figure as Page
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    panels = as_panels(figure)
    heights = [_height(plot, _LONE_HEIGHT if plot is figure else _PANEL_HEIGHT) for plot in panels.wide]
    across = panels.across(_MOST_ACROSS)
    rows = -(-len(panels.small) // across)
    heights += [rows * _SMALL_HEIGHT + _FOREST_ROW] if rows else []
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings(action="ignore"):
        page = Page((_WIDTH, sum(heights)), layout=ConstrainedLayoutEngine(w_pad=_PAD, h_pad=_PAD / 2))
        parts = page.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        for part, plot in zip(parts, panels.wide):
            draw(part.add_subplot(), plot)
            _caption(part, plot.caption)
        for place, plot in enumerate(panels.small, 1):
            draw_small(parts[-1].add_subplot(rows, across, place), plot)
        if panels.small:
            _caption(parts[-1], panels.caption)
        page.savefig(file, format=kind, dpi=_DOTS_PER_INCH)


def _height(plot: Plot, usual: float) -> float:
    if not isinstance(plot, Forest):
        return usual
    rows = len(plot.labels) + bool(plot.pooled) + bool(plot.raw and plot.key) - (not plot.caption)
    return _FOREST_FRAME + rows * (_FOREST_ROW if len(plot.labels) <= MOST_ROWS_WRITTEN else _CLOSE_ROW)


def _caption(part: Any, text: str) -> None:
    part.suptitle(textwrap.fill(text, _CAPTION_LETTERS), x=0.01, ha="left", fontsize="small", color=GREY)
