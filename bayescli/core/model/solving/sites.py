"""Fitting the sites, by which a hierarchy is measured in coordinates that have no funnel.

Each element is moved to its best value given the rest, and the slope and the curvature of the likelihood are read
there. Then the single unknowns are moved to theirs, which is Laplace's approximation (Breslow and Clayton 1993).
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from bayescli.core.expressions.graph import constant, in_order, value_of
from bayescli.core.inference.density import LogDensity
from bayescli.core.inference.frame import Frame
from bayescli.core.model.compiled.coordinates import standardising
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.model.compiled.layout import Site
from bayescli.core.model.solving.search import WIDEST, Search
from bayescli.core.model.solving.sections import Leading, Section
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.optimize import Peaks, maximize, maximize_apart, secants

_MOST_ROUNDS = 8
_SETTLED = 0.5
"""In sds: the sites are not fitted again for a smaller move of the single unknowns."""
_FIRST_STARTS = 3
_NO_INFORMATION = 1e-8
"""A precision under this share of the posterior's is rounding."""
_UNMOVED = 1e-3
"""In sds: a root that moves no target further than this only scales the noise."""
_LARGEST_NUDGE = 0.5
"""Of a root on a link, whose sd may be wide."""


def first_point(density: ModelDensity, search: Search) -> Peaks:
    """Without sites nothing tells a hierarchy's scale, so the roots that set one stay at their prior's centre."""
    layout = density.layout
    scales = in_order(density.scope.placed(name).transport.scale for name in layout.sites)
    is_held = np.isin(layout.names()[: layout.singles], [node.name for node in scales if not node.rule])
    starts = search.section.filled(search.starts(_FIRST_STARTS)).copy()
    names = np.array(layout.names()[: layout.singles])[is_held].tolist()
    density.at(
        starts,
        np.zeros(len(starts), dtype=int),
        lambda name, transport: value_of(transport.coordinate(transport.location)) if name in names else None,
    )
    if not np.isfinite(density.value(starts)).any():
        starts, is_held = search.section.filled(search.starts(_FIRST_STARTS)), np.zeros_like(is_held)
    free = np.flatnonzero(~is_held)
    section = Section(density, free, starts[0])
    peaks = _climbed(section, starts[:, free], search.units[free])
    best = [peaks.values.argmax()]
    frames = np.diag(search.units)[None]
    frames[0][np.ix_(free, free)] = peaks.frames[best[0]]
    return Peaks(
        section.filled(peaks.points[best])[:, : layout.singles], peaks.values[best], frames, peaks.settled[best]
    )


def _climbed(section: LogDensity, starts: Array, units: Array) -> Peaks:
    return maximize(
        lambda p, _: section.value(p), starts, units, gradient=lambda p, _: section.gradient(p), widest=WIDEST
    )


def with_sites(
    density: ModelDensity, singles: Array, sds: Array, random: np.random.Generator
) -> tuple[ModelDensity, Array]:
    """Fitted from these values of the single unknowns, and their sds; with the values at which that ends."""
    layout = density.layout
    for _ in range(_MOST_ROUNDS):
        point = np.r_[singles, np.zeros(density.size - layout.singles)]
        # An unknown's site depends on how those below it follow it.
        for name in reversed(list(layout.sites)):
            site = _fitted(density.in_likeliest_state(point), name, point, sds[: layout.roots], random)
            if site:
                density = density.with_site(name, site)
                point[layout.spans[name]] = 0
        start = point[None, : layout.singles]
        peaks = _climbed(Leading(density, layout.singles), start, sds)
        singles, sds = peaks.points[0], np.linalg.norm(peaks.frames[0], axis=1)
        if not np.abs(Frame(singles, peaks.frames[0]).standardise(start)).max(initial=0) > _SETTLED:
            break
    return density, singles


def _fitted(density: ModelDensity, name: str, point: Array, sds: Array, random: np.random.Generator) -> Site | None:
    """None where the density cannot be computed."""
    layout, span = density.layout, density.layout.spans[name]
    section = Section(density, np.arange(span.start, span.stop), point)
    best, widths = maximize_apart(section.value, section.gradient, point[span], random)

    # The first point is the best one, and each of the others has one root nudged.
    points = np.repeat(section.filled(best[None]), layout.roots + 1, axis=0)
    scope = density.at(points, np.zeros(len(points), dtype=int))
    bounds = [scope.placed(root).transport.bounds for root in layout.names()[: layout.roots]]
    nudges = np.where([each.has_low or each.has_high for each in bounds], np.minimum(sds, _LARGEST_NUDGE), sds)
    points[1:, : layout.roots] += np.diag(nudges)
    transport, linked, *_ = density.at(points, np.zeros(len(points), dtype=int)).placed(name)
    u, spread = (np.broadcast_to(value_of(node), (len(points), len(best))) for node in (linked, transport.spread))

    slope, curvature = secants(_likelihood_gradient(density, name, points), points[:, span], widths, random)
    slope, precision = slope / spread, curvature / spread**2
    if not (np.isfinite(u[0]).all() and np.isfinite(slope[0] + precision[0]).all()):
        return None
    site = _site_from(u, slope, precision, nudges, widths * spread[0], point[: layout.roots])
    first = [constant(np.atleast_2d(value_of(node))[:1]) for node in (transport.location, transport.scale)]
    centre, sd = (
        np.ravel(value_of(node))
        for node in standardising(site, first[0], first[1], constant(points[:1, : layout.roots]))
    )
    return site._replace(shift=(u[0] - value_of(first[0])[0] - centre) / sd, stretch=widths * spread[0] / sd)


def _likelihood_gradient(density: ModelDensity, name: str, points: Array) -> Callable[[Array], Array]:
    """As a function of the unknown's coordinates, which come for all the points in turn, any number of times."""

    def gradient(coordinates: Array) -> Array:
        moved = np.tile(points, (len(coordinates) // len(points), 1))
        moved[:, density.layout.spans[name]] = coordinates
        return density.gradient_without_prior(name, moved)

    return gradient


def _site_from(u: Array, slope: Array, precision: Array, nudges: Array, sds: Array, roots: Array) -> Site:
    """From the likelihood's slope and precision at u: in the first row at the best point, and then with each nudge."""
    is_informed = precision[0] * sds**2 > _NO_INFORMATION
    if not is_informed.any():
        return Site()
    held = np.where(is_informed, precision[0], np.inf)
    target = u[0] + slope[0] / held
    own_moves = np.where(is_informed, u[1:] + slope[1:] / precision[1:] - target, 0)
    ratios = np.log(precision[1:, is_informed] / held[is_informed]).mean(axis=1)
    only_scales = (np.abs(own_moves) < _UNMOVED * sds).all(axis=1) & np.isfinite(ratios)
    precision_slopes = np.where(only_scales & (np.abs(ratios) > _UNMOVED**2), ratios / nudges, 0)
    moves = np.nan_to_num(u[1:] + slope[1:] / held - target, posinf=0, neginf=0) * is_informed
    target_slopes = np.where(only_scales[:, None], 0, moves / nudges[:, None])
    return Site(
        np.where(is_informed, precision[0], 0) * np.exp(-roots @ precision_slopes),
        target - roots @ target_slopes,
        target_slopes if target_slopes.any() else None,
        precision_slopes if precision_slopes.any() else None,
    )
