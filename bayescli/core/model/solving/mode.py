"""The joint mode of the unknowns, alone.

The density is raised to ever higher powers, which leaves its peak in place and makes the optimiser's secants ever
shorter, so that a corner such as the LASSO's is found too.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from bayescli import limits
from bayescli.core.expressions.graph import in_order, value_of
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.model.compiled.drawn import DrawnScope
from bayescli.core.model.solving.search import WIDEST, Search
from bayescli.core.model.solving.solve import Solver
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.optimize import maximize
from bayescli.messages import model as messages

_MOST_UNKNOWNS = 300
_POWERS = 10.0 ** np.arange(1, 12)
_RIVAL_STATES = 8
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
    summed = solver.density(unknowns, centred=True)
    if summed.layout.states:
        # That is the way to learn how far an endless range must be followed.
        solver.solve()
        summed = solver.density(unknowns, centred=True)
    limits.check(summed.size, _MOST_UNKNOWNS, "unknowns in a search for the mode")
    for name in summed.layout.sites:
        if any(node.name and not node.rule for node in in_order([summed.scope.placed(name).transport.scale])):
            raise program.named[name].error(messages.no_joint_mode(name))

    layout = summed.layout
    density = ModelDensity(domains, solver.observed, layout, with_jacobians=False)
    peaks = _peaks(density, random)
    rivals = np.argsort(-density.state_logs(peaks[0][0][None])[0])[:_RIVAL_STATES] if layout.states else [0]
    found = []
    for state in rivals:
        fixed = ModelDensity(
            domains, solver.observed, replace(layout, states=layout.in_state(np.array([state]))), False
        )
        found += [(fixed, _sharpened(fixed, centre, sds)) for centre, sds in peaks]
    fixed, point = max(found, key=lambda pair: pair[0].value(pair[1][None])[0])

    scope = fixed.at(_at_bounds(fixed, point)[None], np.zeros(1, dtype=int))
    values = {name: np.full((1, len(domains.of_name(name))), np.nan) for name in program.unknowns}
    drawn = DrawnScope(domains, values | {name: value_of(scope.named(name)) for name in unknowns}, 1)
    return np.concatenate([drawn.of_name(name)[0] for name in program.reported()])


def _peaks(density: ModelDensity, random: np.random.Generator) -> list[tuple[Array, Array]]:
    """The highest few, each with its sds."""
    if not density.size:
        return [(np.zeros(0), np.zeros(0))]
    search = Search(density, density.size, random)
    frames = [hump.frame for hump in search.humps(np.empty((0, density.size)))]
    frames.sort(key=lambda frame: -density.value(frame.centre[None])[0])
    sds = [frame.sds for frame in frames]
    for name, is_free in zip(density.layout.names(), sds[0] > _UNDETERMINED * search.units):
        bounds = density.scope.placed(name).transport.bounds
        if is_free and not (bounds.has_low or bounds.has_high):
            raise density.domains.program.named[name].error(messages.no_single_mode(name))
    if (sds[0] < _FINEST * np.abs(frames[0].centre)).any():
        # Only a pole, where a scale runs to zero, is so narrow.
        name = density.layout.names()[int((np.abs(frames[0].centre) / search.units).argmax())]
        raise density.domains.program.named[name].error(messages.no_single_mode(name))
    _at_bounds(density, frames[0].centre)
    return [(frame.centre, np.minimum(own, search.units)) for frame, own in zip(frames[:2], sds)]


def _sharpened(density: ModelDensity, point: Array, sds: Array) -> Array:
    units = sds
    for power in _POWERS if density.size else ():
        peaks = maximize(
            lambda points, _, power=power: power * density.value(points),  # type: ignore[misc]
            point[None],
            units,
            gradient=lambda points, _, power=power: power * density.gradient(points),  # type: ignore[misc]
            widest=WIDEST,
        )
        point, units = peaks.points[0], np.minimum(np.linalg.norm(peaks.frames[0], axis=1), sds)
    for position in np.flatnonzero(np.abs(point) < _NEAR_ZERO * sds):
        trial = np.where(np.arange(len(point)) == position, 0.0, point)
        point = trial if np.diff(density.value(np.array([point, trial])))[0] >= 0 else point
    return point


def _at_bounds(density: ModelDensity, point: Array) -> Array:
    """A density that only rises towards a bound has its mode there, unless it rises without end."""
    point, height = point.copy(), density.value(point[None])[0]
    for position, name in enumerate(density.layout.names()):
        bounds, rises = density.scope.placed(name).transport.bounds, []
        for side in (side for side, is_there in ((-1, bounds.has_low), (1, bounds.has_high)) if is_there):
            step = side * _TOWARDS_A_BOUND * (np.arange(len(point)) == position)
            gain, loss = density.value(np.array([point + step, point - step])) - height
            if gain > _UNBOUNDED or (side * point[position] > _LOST_IN_ROUNDING and loss < -_UNBOUNDED):
                raise density.domains.program.named[name].error(messages.no_single_mode(name))
            rises += [side] if gain > -_LEVEL else []
        if len(rises) > 1 and abs(point[position]) < _TOWARDS_A_BOUND:
            raise density.domains.program.named[name].error(messages.no_single_mode(name))
        if rises:
            point[position] = (rises[0] if len(rises) == 1 else np.sign(point[position])) * np.inf
    return point
