"""Data with a fitted curve and its band."""

from collections.abc import Mapping

from bayescli.core.fitted_curve import FittedCurve
from bayescli.figure import Figure, Intervals, Series, Trends, as_panels
from bayescli.render.pictures.forests import interval_words
from bayescli.result import Result
from bayescli.text import printable


def with_trends(figure: Figure, result: Result, curves: Mapping[str, FittedCurve], rows_fitted: float) -> Figure:
    """Above the figure, if there are any."""
    if not curves:
        return figure
    panels = as_panels(figure)
    return panels._replace(wide=[trends(result, curves, rows_fitted), *panels.wide])


def trends(result: Result, curves: Mapping[str, FittedCurve], rows_fitted: float, caption: str = "") -> Trends:
    """By the label of each curve."""
    first, series = next(iter(curves.values())), []
    for label, curve in curves.items():
        x, y = curve.points()
        line = Intervals(*(part.tolist() for part in curve.band))
        series.append(Series(printable(label) or "observed", x.tolist(), y.tolist(), curve.x.tolist(), line))
    cut_short = [(x, y) for curve in curves.values() for x, y in zip(*(part.tolist() for part in curve.censored()))]
    if cut_short:
        series.append(Series("censored", [x for x, _ in cut_short], [y for _, y in cut_short]))
    caption = caption or f"the expected value, with its {interval_words(result)}"
    rows_drawn = sum(curve.data.times.sum() for curve in curves.values())
    if any(curve.is_binned() for curve in curves.values()):
        caption += "; each point is the share in a slice of the rows"
    if rows_drawn < rows_fitted:
        caption += f"; {rows_drawn:,.0f} of {rows_fitted:,.0f} rows are drawn"
    return Trends(printable(first.predictor), printable(first.response), series, caption, y_levels=first.levels)
