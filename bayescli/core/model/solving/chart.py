"""The coordinates of a grid over one or two unknowns.

An unknown without bounds goes through a sinh, so that a power's tail is short. Along a ridge, one unknown is kept as
it is and the other is measured from the ridge, so that one grid gives the marginal of only the first.
"""

from __future__ import annotations

import numpy as np

from bayescli.core.inference.density import LogDensity
from bayescli.core.inference.frame import Frame
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.links import IDENTITY, Interval, Link, sinh_link
from bayescli.core.numerics.quadrature import Unknown

REACH, _REACH_TO_A_BOUND = 300.0, 1e5
"""On a link. A square overflows soon after the first, and a prior of shape 0.001 needs the second."""
_STRAIGHT = 3.0
"""In sds: so far from its centre, an unknown without bounds is measured evenly."""
_RIDGE = 0.9
"""A correlation."""


class Chart(LogDensity):
    def __init__(self, density: ModelDensity, frame: Frame, kept: int | None) -> None:
        """Around the heaviest hump's frame. Nothing is sheared unless one coordinate is `kept`."""
        self._density, self._anchor, self.size = density, frame.centre, density.size
        self._shear = np.zeros((self.size, self.size))
        if kept is not None:
            covariance = frame.root @ frame.root.T
            self._shear[1 - kept, kept] = covariance[0, 1] / covariance[kept, kept]
        self._links: list[Link] = []
        self.supports: dict[int, Interval] = {}
        """For the coordinates whose marginal is that of their unknown."""
        self._reaches: list[list[float]] = []
        for position, (name, sd) in enumerate(zip(density.layout.names(), self._straightened(frame).sds)):
            bounds, is_own = density.bounds(name), kept in (None, position)
            is_on_own_link, stretch = is_own and bounds.has_any, (frame.centre[position], _STRAIGHT * sd)
            self._links.append(IDENTITY if is_on_own_link else sinh_link(*stretch))
            if is_own and (ends := bounds.numbers()):
                self.supports[position] = Interval(*ends, *stretch)
            leads_to_bound = [is_on_own_link and has_bound for has_bound in (bounds.has_high, bounds.has_low)]
            self._reaches.append([_REACH_TO_A_BOUND if leads else REACH for leads in leads_to_bound])

    def _straightened(self, frame: Frame) -> Frame:
        return Frame(frame.centre - self._shear @ (frame.centre - self._anchor), frame.root - self._shear @ frame.root)

    def unknowns(self, tail_indexes: list[float]) -> list[Unknown]:
        return [
            Unknown(self.supports[position].link(), 0.0, index, *reaches)
            if position in self.supports
            else Unknown(IDENTITY, 0.0, 0.0, *reaches)
            for position, (index, reaches) in enumerate(zip(tail_indexes, self._reaches))
        ]

    def centre_and_sds(self, frame: Frame) -> Array:
        straight = self._straightened(frame)
        centre = np.array([link.inverse(u) for link, u in zip(self._links, straight.centre)])
        return np.array([centre, straight.sds / np.exp([link.log_slope(u) for link, u in zip(self._links, centre)])])

    def placed(self, points: Array) -> Array:
        """In the model's coordinates."""
        straight = np.stack([link.forward(u) for link, u in zip(self._links, points.T)], axis=1)
        return straight + (straight - self._anchor) @ self._shear.T if self._shear.any() else straight

    def value(self, points: Array) -> Array:
        log_slopes = sum(link.log_slope(u) for link, u in zip(self._links, points.T))
        return np.asarray(self._density.value(self.placed(points)) + log_slopes)

    def quantities(self, points: Array, random: np.random.Generator) -> Array:
        return self._density.quantities(self.placed(points), random)


def charts_of(density: ModelDensity, frame: Frame) -> list[Chart]:
    """As many as it takes to give every marginal."""
    is_ridge = density.size == 2 and abs(frame.root[0] @ frame.root[1]) > _RIDGE * frame.sds.prod()
    return [Chart(density, frame, kept) for kept in ((0, 1) if is_ridge else (None,))]
