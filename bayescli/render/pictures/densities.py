"""A result's rows as densities."""

from collections.abc import Mapping, Sequence

import numpy as np

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.figure import Curve, Curves, Forest, Stretch
from bayescli.render.pictures.forests import LARGEST, forest, interval_words, regions_in_words
from bayescli.result import Result
from bayescli.text import listing, percent, printable

_POINTS = 400
_HALF_A_BAR = 0.5
_QUARTILES_AND_ENDS = np.array([[0.001], [0.25], [0.75], [0.999]])
_TAIL_REACH = 5
"""In interquartile ranges. To show more of a heavy tail would leave the body a thin spike."""
_COUNT_REACH = 9
"""Added for counts, whose quartiles may be equal."""
_FAR_WIDER = 3
_MOST_WIDENING = 4
_MARGIN = 0.08
_OWN_QUANTILES = np.linspace(0.02, 0.98, 49)[:, None]
# A density that is infinite at an end is cut a little above its height this many points in.
_EDGE_POINTS, _HEADROOM = 3, 1.2


@quietly
def densities(
    result: Result, rows: Mapping[int, Marginal], x_label: str, backdrop: Mapping[str, Marginal] | None = None
) -> Curves | Forest:
    """A forest, if some row has no density. The backdrop widens the view only while the rows stay visible."""
    backdrop, marginals = backdrop or {}, list(rows.values())
    low, high = _extent(marginals)
    if not 0 < high - low < LARGEST:
        return forest(result, list(rows), x_label)
    bounds = [(end, end) for region in result.regions.values() for end in region]
    for other_low, other_high in [*bounds, *(_extent([marginal]) for marginal in backdrop.values())]:
        if max(high, other_high) - min(low, other_low) < _MOST_WIDENING * (high - low):
            low, high = min(low, other_low), max(high, other_high)
    floor = min(np.min(marginal.support()[0]) for marginal in marginals)
    ceiling = max(np.max(marginal.support()[1]) for marginal in marginals)
    counts = all(marginal.counts for marginal in marginals)
    margin, overhang = _MARGIN * (high - low), _HALF_A_BAR if counts else 0
    x = np.linspace(max(low - margin, floor) - overhang, min(high + margin, ceiling) + overhang, _POINTS)
    labels = dict.fromkeys(rows, "posterior") if backdrop else result.row_labels()
    curves = [_curve(labels[row], marginal, x, counts, _shaded(result, row, counts)) for row, marginal in rows.items()]
    if not all(np.isfinite(curve.y).all() and max(curve.y) > 0 for curve in curves):
        return forest(result, list(rows), x_label)
    behind = [_curve(label, marginal, x, counts, []) for label, marginal in backdrop.items()]
    curves = [curve for curve in behind if np.isfinite(curve.y).all()] + curves
    caption = shading_in_words(result)
    if result.regions and len(rows) == 1:
        caption += f", with probability {chances_in_words(result, *rows)}"
    return Curves(printable(x_label), "probability" if counts else "density", curves, caption=caption)


def shading_in_words(result: Result) -> str:
    return f"shaded: {regions_in_words(result) or interval_words(result)}"


def chances_in_words(result: Result, row: int) -> str:
    return listing(percent(float(result.columns[name][row])) for name in result.regions)


def _extent(marginals: Sequence[Marginal]) -> tuple[float, float]:
    lowest, first, third, highest = np.hstack([marginal.quantile(_QUARTILES_AND_ENDS) for marginal in marginals])
    reach = _TAIL_REACH * (third - first) + (_COUNT_REACH if marginals[0].counts else 0)
    lows, highs = np.maximum(lowest, first - reach), np.minimum(highest, third + reach)
    # Of one curve that is far wider than the rest, the quartiles are enough.
    usual = highs - lows <= _FAR_WIDER * np.median(highs - lows)
    return float(np.where(usual, lows, first).min()), float(np.where(usual, highs, third).max())


def _curve(label: str, marginal: Marginal, x: Array, counts: bool, shaded: list[Stretch]) -> Curve:
    if not counts:
        # Each curve also gets points of its own, so that a narrow one keeps its peak.
        own = np.r_[marginal.quantile(_OWN_QUANTILES)[:, 0], np.ravel(shaded)]
        x = np.unique(np.r_[x, own[(own > x[1]) & (own < x[-2])]])
    y = np.exp(marginal.log_density((np.round(x) if counts else x)[:, None])[:, 0])
    y = np.minimum(np.nan_to_num(y, posinf=np.inf), _HEADROOM * np.fmax.reduce(y[_EDGE_POINTS:-_EDGE_POINTS]))
    return Curve(printable(label), x.tolist(), y.tolist(), shaded, faint=not shaded)


def _shaded(result: Result, row: int, counts: bool) -> list[Stretch]:
    """The regions that were asked about; else the interval, which is in two pieces if it has a gap."""
    if result.regions:
        return [_of_counts(name, *region) if counts else region for name, region in result.regions.items()]
    names = [name for name in ("lower", "gap_lower", "gap_upper", "upper") if name in result.columns]
    ends = [end for name in names if np.isfinite(end := float(result.columns[name][row]))]
    return [_of_counts("", *stretch) if counts else stretch for stretch in zip(ends[::2], ends[1::2])]


def _of_counts(column: str, low: float, high: float) -> Stretch:
    """The bars of the counts inside. Above and below are strict."""
    first = np.floor(low) + 1 if column == "p_above" else np.ceil(low)
    last = np.ceil(high) - 1 if column == "p_below" else np.floor(high)
    return float(first - _HALF_A_BAR), float(last + _HALF_A_BAR)
