"""The joint mode of the unknowns, alone.

The density is raised to ever higher powers, which leaves its peak in place and makes the optimiser's secants ever
shorter, so that a corner such as the LASSO's is found too.
"""

from __future__ import annotations

import numpy as np

from bayescli import limits
from bayescli.core.expressions.graph import value_of
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.model.compiled.drawn import DrawnScope
from bayescli.core.model.solving.search import Search
from bayescli.core.model.solving.sections import WIDEST, climb
from bayescli.core.model.solving.solve import Solver
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.hump_search import widths_of
from bayescli.errors import BayesError
from bayescli.messages import model as messages

_MOST_UNKNOWNS = 300
_POWERS = 10.0 ** np.arange(1, 12)
_RIVAL_STATES, _RIVAL_PEAKS = 8, 2
_TOWARDS_A_BOUND, _LOST_IN_ROUNDING = 15.0, 200.0
"""On a link: a step that goes most of the way, and a place that a search reaches only if nothing stops it."""
_LEVEL, _UNBOUNDED = 1e-9, 1.0
"""Gains in log density on going all the way to a bound: none to speak of, and too much for a peak."""
_UNDETERMINED = 1e-3 * WIDEST
_FINEST = 1e-11
_NEAR_ZERO = 1e-4
"""In sds."""


def joint_mode(solver: Solver, random: np.random.Generator) -> Array:
    """For each row. NaN for what no data bear on, if there are data."""
    domains, program = solver.domains, solver.domains.program
    unknowns = solver.informed or list(program.unknowns)
    if any(map(program.is_discrete, unknowns)):
        # That is the way to learn how far an endless range must be followed.
        solver.solve()
    density = ModelDensity(domains, solver.observed, solver.layout(unknowns, centred=True), with_jacobians=False)
    limits.check(density.size, _MOST_UNKNOWNS, "unknowns in a search for the mode")
    for name in density.layout.sites:
        if density.scope.placed(name).transport.scale_depends_on():
            raise program.named[name].error(messages.no_joint_mode(name))

    peaks = _peaks(density, random)
    likeliest = np.argsort(-density.state_logs(peaks[0][0][None])[0])[:_RIVAL_STATES, None]
    found = [(fixed, _sharpened(fixed, *peak)) for fixed in map(density.in_state, likeliest) for peak in peaks]
    fixed, point = max(found, key=lambda pair: pair[0].value(pair[1][None])[0])

    scope = fixed.at(_at_bounds(fixed, point)[None])
    values = {name: np.full((1, len(domains.of_name(name))), np.nan) for name in program.unknowns}
    drawn = DrawnScope(domains, values | {name: value_of(scope.named(name)) for name in unknowns}, 1)
    return np.concatenate([drawn.of_name(name)[0] for name in program.reported()])


def _no_single_mode(density: ModelDensity, position: int) -> BayesError:
    name = density.layout.names()[position]
    return density.domains.program.named[name].error(messages.no_single_mode(name))


def _peaks(density: ModelDensity, random: np.random.Generator) -> list[tuple[Array, Array]]:
    """The highest few, each with its sds."""
    if not density.size:
        return [(np.zeros(0), np.zeros(0))]
    search = Search(density, density.size, random)
    frames = sorted((hump.frame for hump in search.humps()), key=lambda frame: -density.value(frame.centre[None])[0])
    centre, sds = frames[0].centre, frames[0].sds
    for position, name in enumerate(density.layout.names()):
        if sds[position] > _UNDETERMINED * search.units[position] and not density.bounds(name).has_any:
            raise _no_single_mode(density, position)
    if (sds < _FINEST * np.abs(centre)).any():
        # Only a pole, where a scale runs to zero, is so narrow.
        raise _no_single_mode(density, int((np.abs(centre) / search.units).argmax()))
    _at_bounds(density, centre)
    return [(frame.centre, np.minimum(frame.sds, search.units)) for frame in frames[:_RIVAL_PEAKS]]


def _sharpened(density: ModelDensity, point: Array, sds: Array) -> Array:
    units = sds
    for power in _POWERS if density.size else ():
        peaks = climb(density, point[None], units, power)
        point, units = peaks.points[0], np.minimum(widths_of(peaks)[0], sds)
    for position in np.flatnonzero(np.abs(point) < _NEAR_ZERO * sds):
        trial = np.where(np.arange(len(point)) == position, 0.0, point)
        point = trial if np.diff(density.value(np.array([point, trial])))[0] >= 0 else point
    return point


def _at_bounds(density: ModelDensity, point: Array) -> Array:
    """A density that only rises towards a bound has its mode there, unless it rises without end."""
    point, height = point.copy(), density.value(point[None])[0]
    for position, name in enumerate(density.layout.names()):
        bounds, rises = density.bounds(name), []
        for side in (side for side, is_there in ((-1, bounds.has_low), (1, bounds.has_high)) if is_there):
            step = side * _TOWARDS_A_BOUND * (np.arange(len(point)) == position)
            gain, loss = density.value(np.array([point + step, point - step])) - height
            if gain > _UNBOUNDED or (side * point[position] > _LOST_IN_ROUNDING and loss < -_UNBOUNDED):
                raise _no_single_mode(density, position)
            rises += [side] if gain > -_LEVEL else []
        if len(rises) > 1 and abs(point[position]) < _TOWARDS_A_BOUND:
            raise _no_single_mode(density, position)
        if rises:
            point[position] = (rises[0] if len(rises) == 1 else np.sign(point[position])) * np.inf
    return point
