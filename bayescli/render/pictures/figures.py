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
_POINT_COLUMNS = ("median", "posterior", "map", "mle", "probability", "delta_aic")


def picture(result: Result) -> Figure:
    return result.figure() if result.figure else forest(result, range(len(result.names)))


def _interval_words(result: Result) -> str:
    return f"{percent(float(result.facts.get('level') or 0), 6)} interval"


def forest(result: Result, rows: Sequence[int]) -> Forest:
    """Of very many rows, an even spread from the lowest to the highest."""
    point = next((name for name in _POINT_COLUMNS if name in result.columns), "")
    centres = np.asarray(result.columns.get(point, []), dtype=float)
    chosen = np.array([row for row in rows if point and abs(centres[row]) < 1e300], dtype=int)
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
    lowers, uppers = (np.where(np.abs(end) < 1e300, end, centres[chosen]).tolist() for end in ends)
    labels = result.row_labels()
    return Forest([printable(labels[row]) for row in chosen], centres[chosen].tolist(), lowers, uppers, caption)


@quietly
def densities(
    result: Result, rows: dict[str, Marginal], x_label: str, backdrop: dict[str, Marginal] | None = None
) -> Figure:
    """`rows` are the result's first rows. The backdrop widens the view only while they stay visible."""
    backdrop = backdrop or {}

    def extent(marginals: Sequence[Marginal]) -> tuple[float, float]:
        marks = np.hstack([marginal.quantile(np.array([[0.001], [0.25], [0.75], [0.999]])) for marginal in marginals])
        # Heavy tails would leave the body a thin spike.
        reach = 5 * (marks[2] - marks[1]) + marginals[0].counts * 9
        lows, highs = np.maximum(marks[0], marks[1] - reach), np.minimum(marks[3], marks[2] + reach)
        # So would one curve that is far wider than the rest; its quartiles are enough.
        usual = highs - lows <= 3 * np.median(highs - lows)
        return float(np.where(usual, lows, marks[1]).min()), float(np.where(usual, highs, marks[2]).max())

    low, high = extent(list(rows.values()))
    if not 0 < high - low < 1e300:
        return forest(result, range(len(rows)))
    for other_low, other_high in (extent([marginal]) for marginal in backdrop.values()):
        if max(high, other_high) - min(low, other_low) < 4 * (high - low):
            low, high = min(low, other_low), max(high, other_high)
    floor, ceiling = (
        min(np.min(m.support()[0]) for m in rows.values()),
        max(np.max(m.support()[1]) for m in rows.values()),
    )
    margin = 0.08 * (high - low)
    x = np.linspace(max(low - margin, floor), min(high + margin, ceiling), _POINTS)
    counts = all(marginal.counts for marginal in rows.values())

    def curve(label: str, marginal: Marginal, shaded: Sequence[tuple[float, float]] = ()) -> Curve:
        # Each curve also gets points of its own, so that a narrow one keeps its peak.
        own = np.r_[marginal.quantile(np.linspace(0.02, 0.98, 49)[:, None])[:, 0], np.ravel(shaded)]
        points = x if counts else np.unique(np.r_[x[1:-1], own[(own > x[1]) & (own < x[-2])], x[[0, -1]]])
        y = np.exp(marginal.log_density((np.round(points) if counts else points)[:, None])[:, 0])
        # A density that is infinite at an end is cut a little way in.
        y = np.minimum(np.nan_to_num(y, posinf=np.inf), 1.2 * np.nanmax(y[3:-3]))
        return Curve(printable(label), points.tolist(), y.tolist(), shaded, faint=not shaded)

    def stretches(row: int) -> list[tuple[float, float]]:
        ends = [
            float(result.columns[n][row]) for n in ("lower", "gap_lower", "gap_upper", "upper") if n in result.columns
        ]
        ends = [end for end in ends if np.isfinite(end)]
        return [(start - counts / 2, end + counts / 2) for start, end in zip(ends[::2], ends[1::2])]

    curves = [curve(label, marginal) for label, marginal in backdrop.items()]
    curves += [curve(label, marginal, stretches(row)) for row, (label, marginal) in enumerate(rows.items())]
    if not all(np.isfinite(curve.y).all() and max(curve.y) > 0 for curve in curves[len(backdrop) :]):
        return forest(result, range(len(rows)))
    curves = [curve for curve in curves if np.isfinite(curve.y).all()]
    return Curves(
        printable(x_label), "probability" if counts else "density", curves, caption=f"shaded: {_interval_words(result)}"
    )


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
    top = upper if np.isfinite(upper) else 10 * best
    x = np.linspace(max(best - 1.8 * (best - lower), support[0]), min(best + 1.8 * (top - best), support[1]), 120)
    x = np.sort(np.r_[x, best])
    curve = Curve("likelihood", x.tolist(), np.nan_to_num(np.exp(relative(x))).round(3).tolist(), [(lower, top)])
    return Curves(
        printable(result.names[0]), "relative likelihood", [curve], caption=f"shaded: {_interval_words(result)}"
    )


@quietly
def against_prevalence(found: Weighing) -> Curves:
    prior, factor = found.priors[0], np.float64(found.factors[0]) / found.factors[1]
    x = np.logspace(np.log10(min(prior / 10, 1e-3) or 1e-3), -1e-9, _POINTS)
    posterior = np.nan_to_num(1 / (1 + (1 - x) / (x * factor)))
    curves = [
        Curve("no test", x.tolist(), x.tolist(), faint=True),
        Curve("posterior", x.tolist(), posterior.tolist(), [(prior / 1.04, prior * 1.04)] * (prior > 0)),
    ]
    return Curves(
        "prevalence",
        "probability of disease",
        curves,
        True,
        f"shaded: your prior {show(prior)} gives {show(found.posteriors[0])}",
    )
