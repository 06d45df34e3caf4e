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
from bayescli.core.model.solving.sections import Leading
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.optimize import Peaks, maximize
from bayescli.messages import model as messages

LIGHT = 3.0
"""From this index up, all that is reported exists."""
_FAR = np.array([9.0, 15.0])
"""The logs of the two distances, in units of the prior's spread or the posterior's."""
_ROUNDED = 0.1
"""An index this near a whole number is that number."""
_MOST_PROFILED = 30
_RUNAWAY, _TOWARDS_A_POLE, _FINEST = 45.0, 20.0, 1e-11
"""On a link, from the prior's centre. At a pole some other unknown is also fixed to all its digits."""
_CLEAR_GAIN = 1.0
_WIDEST = 1e4
"""In units that have grown with the distance."""


class _Tail(NamedTuple):
    name: str
    coordinate: int
    places: Array
    is_linked: bool
    is_endless: bool
    """Else it leads to a bound, and only has to be integrable."""
    has_run_away: bool
    """The search for a peak went this way until the doubles ran out."""


def prior_index(law: Law) -> float:
    """0 where it depends on other unknowns."""
    indexes = []
    for part in law.plain_parts():
        known = [0.0 if node.constant is None else node.constant for node in part.given]
        indexes.append(np.min(part.distribution.density.tail_index(*known)))
    return float(min(indexes)) if law.low.is_number(-np.inf) or law.high.is_number(np.inf) else np.inf


def tail_indexes(density: ModelDensity, frame: Frame, suspects: bool = False) -> dict[str, float]:
    """For each root, if it is found. An improper posterior is refused; with `suspects`, even under proper priors."""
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
    of_rows = {name for uses in program.observed_uses.values() for name in uses.unknowns}
    for tail, index in zip(tails, _slopes(density, frame, tails)):
        # Under a proper prior, only an unknown of the rows' own likelihood can make that unbounded.
        may_be_pole = not tail.is_endless and tail.name in (*improper, *of_rows)
        is_pole = may_be_pole and (index < 0 or tail.has_run_away)
        if is_pole or (tail.name in improper and (index <= 0 or tail.has_run_away)):
            raise program.named[tail.name].error(messages.improper(tail.name, tail.is_endless, tail.name in improper))
        if tail.is_endless:
            found[tail.name] = np.minimum(found[tail.name], index)
    return {name: max(of_priors[name], found[name]) for name in roots if not np.isnan(found[name])}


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
            has_run_away = bounds.has_any and side * (centre - location) > (_TOWARDS_A_POLE if has_bound else _RUNAWAY)
            has_run_away &= not has_bound or bool((frame.sds < _FINEST * np.abs(frame.centre)).any())
            yield _Tail(name, position, places, bounds.has_any, not has_bound, has_run_away)


def _slopes(density: ModelDensity, frame: Frame, tails: list[_Tail]) -> Array:
    """How fast the log of each marginal falls, against the log of the distance. NaN where that was not found."""
    if not tails:
        return np.empty(0)
    near, far = (_profile(density, frame, tails, distance) for distance in range(len(_FAR)))
    volumes = np.linalg.slogdet(near.frames)[1] - np.linalg.slogdet(far.frames)[1]
    # Off a link, the density of the distance's log has one more power of the distance.
    of_peaks = (near.values - far.values) / np.ptp(_FAR) - np.array([not tail.is_linked for tail in tails])
    of_marginals = of_peaks + volumes / np.ptp(_FAR)
    # Searches that did not end say nothing, unless they agree on a whole power, as on a plateau.
    findings = [
        (~np.isfinite(far.values), np.inf),
        (_is_whole(of_marginals), np.round(of_marginals)),
        (near.settled & far.settled, of_marginals),
        (_is_whole(of_peaks) & (of_peaks < _ROUNDED), np.round(of_peaks)),
    ]
    return np.select([holds for holds, _ in findings], [slope for _, slope in findings], np.nan)


def _is_whole(slopes: Array) -> Array:
    return np.asarray(np.abs(slopes - np.round(slopes)) < _ROUNDED)


def _profile(density: ModelDensity, frame: Frame, tails: list[_Tail], distance: int) -> Peaks:
    """With each tail's coordinate held far out, the peak in the other single unknowns."""
    size, names = len(frame.centre), density.layout.names()
    section, held = Leading(density, size), np.array([tail.coordinate for tail in tails])
    places = np.array([tail.places[distance] for tail in tails])
    others = np.array([np.delete(np.arange(size), coordinate) for coordinate in held]).reshape(len(tails), size - 1)

    def filled(rest: Array, problems: Array) -> Array:
        whole, rows = np.empty((len(rest), size)), np.arange(len(rest))
        whole[rows[:, None], others[problems]], whole[rows, held[problems]] = rest, places[problems]
        return whole

    def value(rest: Array, problems: Array) -> Array:
        return section.value(filled(rest, problems))

    def gradient(rest: Array, problems: Array) -> Array:
        return np.take_along_axis(section.gradient(filled(rest, problems)), others[problems], axis=1)

    starts, count = frame.centre[others], len(tails)
    if not 1 < size <= _MOST_PROFILED:
        return Peaks(starts, value(starts, np.arange(count)), np.ones((count, 1, 1)), np.ones(count, dtype=bool))
    # An unknown without bounds may have to follow the held one along a ridge, and to grow as much as it has.
    in_sds = np.abs(places - frame.centre[held]) / frame.sds[held]
    growth = np.where([tail.is_linked for tail in tails], np.exp(_FAR[distance]), in_sds)
    is_linked = np.array([density.bounds(name).has_any for name in names[:size]])
    covariance = frame.root @ frame.root.T
    along_ridge = covariance[others, held[:, None]] * ((places - frame.centre[held]) / frame.sds[held] ** 2)[:, None]
    following = starts + np.where(is_linked[others] | is_linked[held, None], 0, along_ridge)
    units = np.where(is_linked[others], 1.0, frame.sds[others] * growth[:, None])
    # Or the others may stay, as when one part of a mixture leaves the data to the rest.
    stays = value(starts, np.arange(count)) > value(following, np.arange(count)) + _CLEAR_GAIN
    starts, units = np.where(stays[:, None], starts, following), np.where(stays[:, None], frame.sds[others], units)
    return maximize(value, starts, units, gradient=gradient, widest=_WIDEST)
