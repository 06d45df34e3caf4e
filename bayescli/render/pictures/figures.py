"""What to draw for a result. `plot` and `plot_file` then draw it."""

from collections.abc import Callable, Sequence

import numpy as np

from bayescli.core.diagnosis.theorem import Weighing
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.errors import BayesError
from bayescli.figure import Curve, Curves, Figure, Forest
from bayescli.result import Result
from bayescli.text import percent, printable, show

_POINTS = 400
_MOST_ROWS = 60
_LARGEST = 1e300
"""Beyond this, the arithmetic of an axis overflows."""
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
_LIKELIHOOD_POINTS = 120
_LIKELIHOOD_REACH = 1.8
"""Times the distance to an interval's end. A normal likelihood has fallen to 0.002 there."""
_OPEN_END = 10
"""Times the estimate, to stand for an infinite end."""
_LOW_PREVALENCE, _LOG_ALMOST_ONE = 1e-3, -1e-9
_MARK_WIDTH = 1.04
"""The factor on each side of the prior that is shaded, to mark it on a log axis."""
_POINT_COLUMNS = ("median", "posterior", "map", "mle", "probability", "delta_aic")


def picture(result: Result) -> Figure:
    return result.figure() if result.figure else forest(result, range(len(result.names)))


def _interval_words(result: Result) -> str:
    return f"{percent(float(result.facts.get('level') or 0), 6)} interval"


def forest(result: Result, rows: Sequence[int]) -> Forest:
    """Of very many rows, an even spread from the lowest to the highest."""
    point = next((name for name in _POINT_COLUMNS if name in result.columns), "")
    centres = np.asarray(result.columns.get(point, []), dtype=float)
    chosen = np.array([row for row in rows if point and abs(centres[row]) < _LARGEST], dtype=int)
    if not chosen.size:
        raise BayesError("this result has no figures to plot")
    has_interval = "lower" in result.columns
    caption = f"{point}, with {_interval_words(result)}" if has_interval else point
    if len(chosen) > _MOST_ROWS:
        caption += f"; {_MOST_ROWS} of {len(chosen):,} rows, evenly by rank"
        chosen = chosen[np.argsort(centres[chosen])][np.linspace(0, len(chosen) - 1, _MOST_ROWS).astype(int)]
    ends = [
        np.asarray(result.columns[end] if has_interval else centres, dtype=float)[chosen] for end in ("lower", "upper")
    ]
    lowers, uppers = (np.where(np.abs(end) < _LARGEST, end, centres[chosen]).tolist() for end in ends)
    labels = result.row_labels()
    return Forest([printable(labels[row]) for row in chosen], centres[chosen].tolist(), lowers, uppers, caption)


@quietly
def densities(
    result: Result, rows: dict[str, Marginal], x_label: str, backdrop: dict[str, Marginal] | None = None
) -> Figure:
    """`rows` are the result's first rows. The backdrop widens the view only while they stay visible."""
    backdrop, marginals = backdrop or {}, list(rows.values())
    low, high = _extent(marginals)
    if not 0 < high - low < _LARGEST:
        return forest(result, range(len(rows)))
    for other_low, other_high in (_extent([marginal]) for marginal in backdrop.values()):
        if max(high, other_high) - min(low, other_low) < _MOST_WIDENING * (high - low):
            low, high = min(low, other_low), max(high, other_high)
    floor = min(np.min(marginal.support()[0]) for marginal in marginals)
    ceiling = max(np.max(marginal.support()[1]) for marginal in marginals)
    margin = _MARGIN * (high - low)
    x = np.linspace(max(low - margin, floor), min(high + margin, ceiling), _POINTS)
    counts = all(marginal.counts for marginal in marginals)
    curves = [
        _curve(label, marginal, x, counts, _stretches(result, row, counts))
        for row, (label, marginal) in enumerate(rows.items())
    ]
    if not all(np.isfinite(curve.y).all() and max(curve.y) > 0 for curve in curves):
        return forest(result, range(len(rows)))
    behind = [_curve(label, marginal, x, counts, []) for label, marginal in backdrop.items()]
    curves = [curve for curve in behind if np.isfinite(curve.y).all()] + curves
    y_label = "probability" if counts else "density"
    return Curves(printable(x_label), y_label, curves, caption=f"shaded: {_interval_words(result)}")


def _extent(marginals: Sequence[Marginal]) -> tuple[float, float]:
    lowest, first, third, highest = np.hstack([marginal.quantile(_QUARTILES_AND_ENDS) for marginal in marginals])
    reach = _TAIL_REACH * (third - first) + (_COUNT_REACH if marginals[0].counts else 0)
    lows, highs = np.maximum(lowest, first - reach), np.minimum(highest, third + reach)
    # Of one curve that is far wider than the rest, the quartiles are enough.
    usual = highs - lows <= _FAR_WIDER * np.median(highs - lows)
    return float(np.where(usual, lows, first).min()), float(np.where(usual, highs, third).max())


def _curve(label: str, marginal: Marginal, x: Array, counts: bool, shaded: list[tuple[float, float]]) -> Curve:
    if not counts:
        # Each curve also gets points of its own, so that a narrow one keeps its peak.
        own = np.r_[marginal.quantile(_OWN_QUANTILES)[:, 0], np.ravel(shaded)]
        x = np.unique(np.r_[x, own[(own > x[1]) & (own < x[-2])]])
    y = np.exp(marginal.log_density((np.round(x) if counts else x)[:, None])[:, 0])
    y = np.minimum(np.nan_to_num(y, posinf=np.inf), _HEADROOM * np.fmax.reduce(y[_EDGE_POINTS:-_EDGE_POINTS]))
    return Curve(printable(label), x.tolist(), y.tolist(), shaded, faint=not shaded)


def _stretches(result: Result, row: int, counts: bool) -> list[tuple[float, float]]:
    """A row's interval, which is in two pieces if it has a gap. A count's bar reaches half way to the next."""
    names = [name for name in ("lower", "gap_lower", "gap_upper", "upper") if name in result.columns]
    ends = [end for name in names if np.isfinite(end := float(result.columns[name][row]))]
    overhang = 0.5 if counts else 0.0
    return [(start - overhang, end + overhang) for start, end in zip(ends[::2], ends[1::2])]


def path(result: Result) -> Figure:
    """The first row of each step."""
    rows = np.flatnonzero(np.array(result.names) == result.names[0])
    rows = rows[np.isfinite(np.asarray(result.columns["median"])[rows])]
    if len(rows) < 2 or result.groups is None:
        return forest(result, rows.tolist())
    steps = [float(result.groups[row]) for row in rows]
    curves = [
        Curve(name, steps, np.asarray(result.columns[name])[rows].tolist(), faint=name != "median")
        for name in ("lower", "upper", "median")
    ]
    return Curves("batch", printable(result.names[0]), curves, caption=_interval_words(result))


@quietly
def likelihood_curve(result: Result, relative: Callable[[Array], Array], support: tuple[float, float]) -> Curves:
    """`relative` is the profile log-likelihood of the first parameter, less its peak."""
    best, lower, upper = (float(result.columns[name][0]) for name in ("mle", "lower", "upper"))
    top = upper if np.isfinite(upper) else _OPEN_END * best
    first = max(best - _LIKELIHOOD_REACH * (best - lower), support[0])
    last = min(best + _LIKELIHOOD_REACH * (top - best), support[1])
    x = np.sort(np.r_[np.linspace(first, last, _LIKELIHOOD_POINTS), best])
    curve = Curve("likelihood", x.tolist(), np.nan_to_num(np.exp(relative(x))).round(3).tolist(), [(lower, top)])
    return Curves(
        printable(result.names[0]), "relative likelihood", [curve], caption=f"shaded: {_interval_words(result)}"
    )


@quietly
def against_prevalence(found: Weighing) -> Curves:
    prior, factor = found.priors[0], np.float64(found.factors[0]) / found.factors[1]
    lowest = min(prior / 10, _LOW_PREVALENCE) or _LOW_PREVALENCE
    mark = [(prior / _MARK_WIDTH, prior * _MARK_WIDTH)] if prior > 0 else []
    x = np.logspace(np.log10(lowest), _LOG_ALMOST_ONE, _POINTS)
    posterior = np.nan_to_num(1 / (1 + (1 - x) / (x * factor)))
    curves = [
        Curve("no test", x.tolist(), x.tolist(), faint=True),
        Curve("posterior", x.tolist(), posterior.tolist(), mark),
    ]
    return Curves(
        "prevalence",
        "probability of disease",
        curves,
        True,
        f"shaded: your prior {show(prior)} gives {show(found.posteriors[0])}",
    )
