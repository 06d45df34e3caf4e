"""Fitting the sites, by which a hierarchy is measured in coordinates that have no funnel.

Each element is moved to its best value given the rest, and the slope and the curvature of the likelihood are read
there. Then the single unknowns are moved to theirs, which is Laplace's approximation (Breslow and Clayton 1993).
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from bayescli.core.expressions.graph import constant, value_of
from bayescli.core.inference.frame import Frame
from bayescli.core.model.compiled.conjugate_site import may_be_conjugate
from bayescli.core.model.compiled.coordinates import Transport, standardising
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.model.compiled.layout import Site
from bayescli.core.model.solving.search import Search
from bayescli.core.model.solving.sections import Leading, Section, climb
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.hump_search import widths_of
from bayescli.core.numerics.optimize import maximize_apart, secants
from bayescli.errors import BayesError
from bayescli.messages import model as messages

_MOST_ROUNDS = 8
_SETTLED = 0.5
"""In sds: the sites are not fitted again for a smaller move of the single unknowns."""
_FIRST_STARTS = 3
_PROBES, _NOTABLE_MISFIT, _ROUNDING = 16, 1.0, 1e-6
_NO_INFORMATION = 1e-8
"""A precision under this share of the posterior's is rounding."""
_UNMOVED = 1e-3
"""In sds: a root that moves no target further than this only scales the noise."""
_NEARLY_WHOLE = 0.02
_LARGEST_NUDGE = 0.5
"""Of a root on a link, whose sd may be wide."""


def first_guess(density: ModelDensity, search: Search) -> tuple[Array, Array]:
    """The single unknowns, and their sds. Without sites nothing tells a hierarchy's scale, which stays put."""
    layout, starts = density.layout, search.section.filled(search.starts(_FIRST_STARTS))
    if not len(starts):
        raise BayesError(messages.NOWHERE_POSSIBLE)
    held = {name for each in layout.sites for name in density.scope.placed(each).transport.scale_depends_on()}

    def at_prior_centre(name: str, transport: Transport) -> Array | None:
        return value_of(transport.coordinate(transport.location)) if name in held else None

    centred = starts.copy()
    density.at(centred, coordinate=at_prior_centre)
    starts, held = (centred, held) if np.isfinite(density.value(centred)).any() else (starts, set())
    free = np.flatnonzero([name not in held for name in layout.names()[: layout.singles]])
    peaks = climb(Section(density, free, starts[0]), starts[:, free], search.units[free])
    best, singles, sds = peaks.values.argmax(), starts[0, : layout.singles], search.units.copy()
    singles[free], sds[free] = peaks.points[best], widths_of(peaks)[best]
    return singles, sds


def with_sites(
    density: ModelDensity, singles: Array, sds: Array, random: np.random.Generator
) -> tuple[ModelDensity, Array]:
    """Fitted from these values of the single unknowns, and their sds; with the values at which that ends."""
    layout = density.layout
    for _ in range(_MOST_ROUNDS):
        point = np.r_[singles, np.zeros(density.size - layout.singles)]
        # An unknown's site depends on how those below it follow it.
        for name in reversed([name for name in layout.sites if name != layout.conjugate]):
            site = _fitted(density.in_state(density.likeliest_state(point)), name, point, sds[: layout.roots], random)
            if site:
                density = density.with_site(name, site)
                point[layout.spans[name]] = 0
        start = point[None, : layout.singles]
        peaks = climb(Leading(density, layout.singles), start, sds)
        singles, sds = peaks.points[0], widths_of(peaks)[0]
        if not np.abs(Frame(singles, peaks.frames[0]).standardise(start)).max(initial=0) > _SETTLED:
            break
    return density, singles


def _fitted(density: ModelDensity, name: str, point: Array, sds: Array, random: np.random.Generator) -> Site | None:
    """`sds` are the roots'. None where the density cannot be computed."""
    span, roots = density.layout.spans[name], density.layout.roots
    section = Section(density, np.arange(span.start, span.stop), point)
    best, widths = maximize_apart(section.value, section.gradient, point[span], random)

    # The first point is the best one, and each of the others has one root nudged while the unknown stays.
    is_linked = [density.bounds(root).has_any for root in density.layout.names()[:roots]]
    nudges = np.where(is_linked, np.minimum(sds, _LARGEST_NUDGE), sds)
    points = np.repeat(section.filled(best[None]), roots + 1, axis=0)
    best_u = density.at(points[:1]).placed(name).u
    points[1:, :roots] += np.diag(nudges)

    def staying(other: str, transport: Transport) -> Array | None:
        return value_of(transport.coordinate(best_u)) if other == name else None

    placed = density.at(points, coordinate=staying).placed(name)
    u, spread, location, scale = (
        np.broadcast_to(value_of(node), (len(points), len(best)))
        for node in (placed.u, placed.transport.spread, placed.transport.location, placed.transport.scale)
    )

    def likelihood_gradient(coordinates: Array) -> Array:
        moved = np.tile(points, (len(coordinates) // len(points), 1))
        moved[:, span] = coordinates
        return density.gradient_without_prior(name, moved)

    slope, curvature = secants(likelihood_gradient, points[:, span], widths, random)
    slope, precision, own_sds = slope / spread, curvature / spread**2, widths * spread[0]
    if not np.isfinite(u[0] + slope[0] + precision[0]).all():
        return None
    site = _site_from(u, slope, precision, nudges, own_sds, point[:roots])
    offset, sd = map(value_of, standardising(site, constant(location[0]), constant(scale[0]), constant(point[:roots])))
    return site._replace(shift=(u[0] - location[0] - offset) / sd, stretch=own_sds / sd)


def _site_from(u: Array, slope: Array, precision: Array, nudges: Array, sds: Array, roots: Array) -> Site:
    """From the likelihood's slope and precision at u: in the first row at the best point, and then with each nudge."""
    is_informed = precision[0] * sds**2 > _NO_INFORMATION
    if not is_informed.any():
        return Site()
    first_precision = np.where(is_informed, precision[0], np.inf)
    target = u[0] + slope[0] / first_precision

    # A root that leaves each target where it is, as the noise's sd does, scales the precisions; any other moves them.
    own_moves = np.where(is_informed, u[1:] + slope[1:] / precision[1:] - target, 0)
    ratios = np.log(precision[1:, is_informed] / first_precision[is_informed]).mean(axis=1)
    only_scales = (np.abs(own_moves) < _UNMOVED * sds).all(axis=1) & np.isfinite(ratios)
    # Only a whole power holds far away. Any other is one part of a sum of variances, and levels off.
    powers = ratios / nudges
    precision_slopes = np.where(only_scales & (np.abs(powers - np.round(powers)) < _NEARLY_WHOLE), np.round(powers), 0)
    moves = np.nan_to_num((slope[1:] - slope[0]) / ((precision[1:] + first_precision) / 2), posinf=0, neginf=0)
    target_slopes = np.where(only_scales[:, None], 0, moves / nudges[:, None])
    return Site(
        np.where(is_informed, precision[0], 0) * np.exp(-roots @ precision_slopes),
        target - roots @ target_slopes,
        target_slopes if target_slopes.any() else None,
        precision_slopes if precision_slopes.any() else None,
    )


def with_fixed_sites(density: ModelDensity, points: Array) -> tuple[ModelDensity, Array]:
    """Held as they are at the first of these points; and the points in those coordinates.

    A site that follows the scales would bend a hump that lies many of its sds away.
    """
    layout, states = density.layout, np.repeat(density.likeliest_state(points[0]), len(points))
    home, everywhere = density.at(points[:1], states[:1]), density.at(points, states)
    moving = [name for name in layout.sites if layout.spans[name].start >= layout.singles and name != layout.conjugate]
    sites, moved = dict(layout.sites), points.copy()
    for name in moving:
        target, spread = value_of(home.placed(name).u).ravel(), value_of(home.placed(name).transport.spread).ravel()
        sites[name] = Site(target=target, stretch=spread, is_fixed=True)
        moved[:, layout.spans[name]] = (value_of(everywhere.placed(name).u) - target) / spread
    return ModelDensity(density.domains, density.observed, replace(layout, sites=sites)), moved


def with_conjugate_site(density: ModelDensity, frame: Frame, random: np.random.Generator) -> ModelDensity | None:
    """For the largest unknown whose fitted site does not hold around the frame, and whose exact one does."""
    layout, program = density.layout, density.domains.program
    points = random.standard_normal((_PROBES, density.size))
    points[:, : layout.singles] = frame.place(points[:, : layout.singles])

    def misfit(density: ModelDensity, name: str) -> float:
        """For a standard normal, the gradient is minus the point."""
        span = layout.spans[name]
        return float(((density.gradient(points)[:, span] + points[:, span]) ** 2).sum(axis=1).mean())

    indexed = [name for name in layout.sites if program.named[name].index]
    for name in sorted(indexed, key=lambda name: -len(density.domains.of_name(name))):
        if may_be_conjugate(program, name, list(layout.spans)) and misfit(density, name) > _NOTABLE_MISFIT:
            exact = ModelDensity(density.domains, density.observed, replace(layout, conjugate=name))
            if misfit(exact, name) < _ROUNDING:
                return exact
    return None
