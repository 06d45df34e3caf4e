"""Humps that a hierarchy reaches only as a whole, as when a phase and all its groups' phases move by a period."""

from __future__ import annotations

import numpy as np

from bayescli.core.expressions.graph import constant, value_of
from bayescli.core.inference.density import LogDensity
from bayescli.core.inference.humps import Hump, joins
from bayescli.core.model.compiled.coordinates import Transport
from bayescli.core.model.compiled.density import Budget, ModelDensity
from bayescli.core.model.solving.label_shares import LabelShares
from bayescli.core.model.solving.lines import Lines
from bayescli.core.model.solving.mirrors import HOPELESS_FALL
from bayescli.core.model.solving.sections import Section
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.optimize import maximize_apart

_MOST_SUMMITS = 6
_PLACES, _FEWEST_PLACES = Budget(2e7, 0, 41), 7
_REACH, _SAME_PEAK = 3.0, 3.0
"""In sds."""


class _Carried(LogDensity):
    """In the single unknowns. Each indexed one keeps its distance from its prior's centre."""

    def __init__(self, whole: ModelDensity, point: Array) -> None:
        layout, self._state = whole.layout, whole.likeliest_state(point)
        self._whole, self.size = whole, layout.singles
        scope = whole.at(point[None], self._state)
        placed = {name: scope.placed(name) for name, span in layout.spans.items() if span.start >= self.size}
        self._distances = {name: value_of(each.u - each.transport.location) for name, each in placed.items()}

    def filled(self, singles: Array) -> Array:
        def following(name: str, transport: Transport) -> Array | None:
            if name not in self._distances:
                return None
            return value_of(transport.coordinate(transport.location + constant(self._distances[name])))

        points = np.hstack([singles, np.zeros((len(singles), self._whole.size - self.size))])
        self._whole.at(points, np.repeat(self._state, len(points)), following)
        return points

    def value(self, points: Array) -> Array:
        return self._whole.value(self.filled(points))


class _Regrown(_Carried):
    """Each label then moves to its best place across its prior, since it need not follow, as a frequency does not."""

    def __init__(self, whole: ModelDensity, point: Array, shares: list[LabelShares], places: int) -> None:
        super().__init__(whole, point)
        self._shares, self._deviations = shares, np.linspace(-_REACH, _REACH, places)

    def filled(self, singles: Array) -> Array:
        points = super().filled(singles)
        for shares in self._shares:
            own = shares.coordinates[:, 0]
            transport = self._whole.at(points).placed(shares.names[0]).transport
            across = (transport.coordinate(transport.location + transport.scale * each) for each in self._deviations)
            best, tried = shares.of(points), points.copy()
            # Zero is where the site puts it.
            for place in (0.0, *map(value_of, across)):
                tried[:, own] = place
                heights = shares.of(tried)
                points[:, own], best = np.where(heights > best, tried[:, own], points[:, own]), np.fmax(heights, best)
        return points


def _following(density: ModelDensity, point: Array, stops: int, random: np.random.Generator) -> _Carried:
    layout, named = density.layout, density.domains.program.named
    names = [name for name in layout.sites if named[name].index and name != layout.conjugate]
    places = _PLACES.allows(density.work * stops * layout.singles * max(len(names), 1))
    if layout.states or places < _FEWEST_PLACES:
        return _Carried(density, point)
    shares = [LabelShares(density, [name]) for name in names]
    return _Regrown(density, point, [each for each in shares if each.are_apart(point, random)], places)


def _distinct(summits: Array, hump: Hump) -> Array:
    """The first few that are not ripples on an earlier one."""
    standard, kept = hump.frame.standardise(summits), list[int]()
    for index, summit in enumerate(standard):
        if len(kept) < _MOST_SUMMITS and (np.linalg.norm(standard[kept] - summit, axis=1) > _SAME_PEAK).all():
            kept.append(index)
    return summits[kept]


def carried_images(density: ModelDensity, hump: Hump, from_prior: Array, random: np.random.Generator) -> Array:
    """`hump` and the points `from_prior` are in the single unknowns."""
    singles = density.layout.singles
    point, indexed = np.r_[hump.frame.centre, np.zeros(density.size - singles)], np.arange(singles, density.size)
    carried = _following(density, point, len(from_prior), random)
    images = carried.filled(_distinct(Lines(carried, hump, from_prior).summits(), hump))
    for image in images:
        section = Section(density, indexed, image)
        image[indexed] = maximize_apart(section.value, section.gradient, image[indexed], random)[0]
    images = images[density.value(images) > density.value(point[None]) - HOPELESS_FALL]
    return np.asarray(images[~joins(density, images, point[None])[:, 0]])
