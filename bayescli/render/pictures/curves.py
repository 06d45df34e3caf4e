"""Curves that are no densities: a posterior batch by batch, a likelihood, and a test against the prevalence."""

from collections.abc import Callable

import numpy as np

from bayescli.core.diagnosis.theorem import Weighing
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.figure import Curve, Curves, Figure, Intervals, Mark, Series, Trends
from bayescli.render.pictures.forests import drawable, forest, interval_words
from bayescli.result import Result
from bayescli.text import printable, show

_POINTS = 400
_LIKELIHOOD_POINTS = 120
_LIKELIHOOD_REACH = 1.8
"""Times the distance to an interval's end. A normal likelihood has fallen to 0.002 there."""
_OPEN_END = 10
"""Times the estimate, to stand for an infinite end."""
_LOW_PREVALENCE, _LOG_ALMOST_ONE = 1e-3, -1e-9


def path(result: Result) -> Figure:
    """The first row of each step."""
    name = result.names[0]
    rows = drawable(result, [row for row, own in enumerate(result.names) if own == name])
    if len(rows) < 2 or result.groups is None:
        return forest(result, rows, name)
    steps = [float(result.groups[row]) for row in rows]
    line = Intervals(*(np.asarray(result.columns[column])[rows].tolist() for column in ("median", "lower", "upper")))
    return Trends(
        "batch", printable(name), [Series(name, x=steps, line=line)], f"median, with {interval_words(result)}", "whole"
    )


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
        printable(result.names[0]), "relative likelihood", [curve], caption=f"shaded: {interval_words(result)}"
    )


@quietly
def against_prevalence(found: Weighing) -> Curves:
    prior, factor = found.priors[0], np.float64(found.factors[0]) / found.factors[1]
    lowest = min(prior / 10, _LOW_PREVALENCE) or _LOW_PREVALENCE
    x = np.logspace(np.log10(lowest), _LOG_ALMOST_ONE, _POINTS)
    posterior = np.nan_to_num(1 / (1 + (1 - x) / (x * factor)))
    curves = [
        Curve("no test", x.tolist(), x.tolist(), faint=True),
        Curve("posterior", x.tolist(), posterior.tolist()),
    ]
    return Curves(
        "prevalence",
        "probability of disease",
        curves,
        "log",
        f"your prior, {show(prior)}, gives {show(found.posteriors[0])}",
        [Mark(prior, "your prior")] if prior > 0 else [],
    )
