"""Which moments of an unknown exist, and whether its posterior does.

A tail with density x^-(index + 1) has the moments of an order below the index. A likelihood is bounded, so a light
prior leaves a light posterior. Under a heavy one, the index is the limit of the marginal's slope, which is taken
between two points far beyond the prior and the data, with the other unknowns integrated out by Laplace's method.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.graph import value_of
from bayescli.core.inference.frame import Frame
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.model.compiled.laws import Law
from bayescli.core.model.language.program import is_proper
from bayescli.core.model.solving.sections import WIDEST, Leading
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.optimize import maximize
from bayescli.messages import model as messages

LIGHT = 3.0
"""From this index up, all that is reported exists."""
_FAR = np.array([9.0, 15.0])
"""The logs of the two distances, in units of the prior's spread or the posterior's."""
_ROUNDED = 0.1
"""An index this near a whole number is that number."""
_MOST_PROFILED = 30


class _Tail(NamedTuple):
    name: str
    coordinate: int
    places: Array
    is_linked: bool
    is_endless: bool
    """Else it leads to a bound, and only has to be integrable."""


def prior_index(law: Law) -> float:
    """0 where it depends on other unknowns."""
    indexes = []
    for part in law.plain_parts():
        known = [0.0 if node.constant is None else node.constant for node in part.given]
        indexes.append(np.min(part.distribution.density.tail_index(*known)))
    return float(min(indexes)) if law.low.is_number(-np.inf) or law.high.is_number(np.inf) else np.inf


def tail_indexes(density: ModelDensity, frame: Frame, suspects: bool = False) -> dict[str, float]:
    """For each root. An improper posterior is refused. With `suspects`, even the ends of proper priors are tried."""
    program, roots = density.domains.program, density.layout.names()[: density.layout.roots]
    of_priors = {
        name: 0.0 if program.uses_of[name].unknowns else prior_index(density.scope.placed(name).transport.law)
        for name in roots
    }
    improper = [name for name in roots if not is_proper(program.named[name].law)]
    tails = [
        tail
        for tail in _tails(density, frame)
        if suspects or tail.name in improper or (tail.is_endless and of_priors[tail.name] < LIGHT)
    ]
    found = dict.fromkeys(roots, np.inf)
    for tail, index in zip(tails, _slopes(density, frame, tails)):
        is_pole = index < 0 and not tail.is_endless
        if is_pole or (index <= 0 and tail.name in improper):
            raise program.named[tail.name].error(messages.improper(tail.name, tail.is_endless, tail.name in improper))
        if tail.is_endless:
            found[tail.name] = min(found[tail.name], index)
    return {name: max(of_priors[name], found[name]) for name in roots}


def _tails(density: ModelDensity, frame: Frame) -> Iterator[_Tail]:
    scope = density.at(Leading(density, len(frame.centre)).filled(frame.centre[None]))
    for position, name in enumerate(density.layout.names()[: density.layout.roots]):
        transport, centre = scope.placed(name).transport, frame.centre[position]
        bounds, location = transport.bounds, float(np.nan_to_num(value_of(transport.location).max()))
        unit = max(abs(centre - location), frame.sds[position], float(value_of(transport.scale).max()))
        for side, has_bound in ((-1, bounds.has_low), (1, bounds.has_high)):
            if bounds.has_any:
                places = side * (max(side * centre, side * location) + _FAR)
            else:
                places = centre + side * unit * np.exp(_FAR)
            yield _Tail(name, position, places, bounds.has_any, not has_bound)


def _slopes(density: ModelDensity, frame: Frame, tails: list[_Tail]) -> Array:
    """How fast the log of each marginal falls, against the log of the distance."""
    if not tails:
        return np.empty(0)
    size = len(frame.centre)
    section = Leading(density, size)
    held = np.array([tail.coordinate for tail in tails])
    others = np.array([np.delete(np.arange(size), coordinate) for coordinate in held]).reshape(len(tails), size - 1)
    points, units = frame.centre[others], frame.sds[others]
    logs, settled = [], np.ones(len(tails), dtype=bool)
    for places in np.array([tail.places for tail in tails]).T:

        def filled(rest: Array, problems: Array, places: Array = places) -> Array:
            whole, rows = np.empty((len(rest), size)), np.arange(len(rest))
            whole[rows[:, None], others[problems]], whole[rows, held[problems]] = rest, places[problems]
            return whole

        def gradient(rest: Array, problems: Array) -> Array:
            return np.take_along_axis(section.gradient(filled(rest, problems)), others[problems], axis=1)

        def value(rest: Array, problems: Array) -> Array:
            return section.value(filled(rest, problems))

        if 1 < size <= _MOST_PROFILED:
            peaks = maximize(value, points, units, gradient=gradient, widest=WIDEST)
            points, settled = peaks.points, settled & peaks.settled
            logs.append([peaks.values, np.linalg.slogdet(peaks.frames)[1]])
        else:
            logs.append([value(points, np.arange(len(tails))), np.zeros(len(tails))])

    height, volume = np.array(logs[0]) - np.array(logs[1])
    # Off a link, the density of the distance's log has one more power of the distance.
    slopes = (height + np.where(settled, volume, 0)) / np.ptp(_FAR) - [not tail.is_linked for tail in tails]
    slopes = np.nan_to_num(slopes, nan=np.inf, posinf=np.inf, neginf=np.inf)
    return np.asarray(np.where(np.abs(slopes - np.round(slopes)) < _ROUNDED, np.round(slopes), slopes))
