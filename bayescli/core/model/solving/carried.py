"""Humps that a hierarchy reaches only as a whole, as when a phase and all its groups' phases move by a period."""

from __future__ import annotations

import numpy as np

from bayescli.core.expressions.graph import constant, value_of
from bayescli.core.inference.density import LogDensity
from bayescli.core.inference.humps import Hump, joins
from bayescli.core.model.compiled.coordinates import Transport
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.model.solving.lines import Lines
from bayescli.core.model.solving.sections import Section
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.optimize import maximize_apart

_MOST_SUMMITS = 6
_HOPELESS = 200.0
"""A fall in the log density."""


class _Carried(LogDensity):
    """In the single unknowns. Each indexed one keeps its distance from its prior's centre."""

    def __init__(self, whole: ModelDensity, point: Array) -> None:
        layout, self._state = whole.layout, whole.likeliest_state(point)
        self._whole, self._point, self.size = whole, point, layout.singles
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


def carried_images(density: ModelDensity, hump: Hump, from_prior: Array, random: np.random.Generator) -> Array:
    """`hump` and the points `from_prior` are in the single unknowns."""
    singles = density.layout.singles
    point, indexed = np.r_[hump.frame.centre, np.zeros(density.size - singles)], np.arange(singles, density.size)
    carried = _Carried(density, point)
    images = carried.filled(Lines(carried, hump, from_prior).summits()[:_MOST_SUMMITS])
    for image in images:
        section = Section(density, indexed, image)
        image[indexed] = maximize_apart(section.value, section.gradient, image[indexed], random)[0]
    images = images[density.value(images) > density.value(point[None]) - _HOPELESS]
    return np.asarray(images[~joins(density, images, point[None])[:, 0]])
