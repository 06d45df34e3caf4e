"""Each label of an unknown is proposed afresh from its prior, and accepted on its own rows' likelihood, all at once."""

from __future__ import annotations

import numpy as np

from bayescli.core.expressions.graph import constant, value_of
from bayescli.core.expressions.reshaping import widened
from bayescli.core.inference.density import Landings
from bayescli.core.inference.metropolis import Move, accepts
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.model.solving.label_shares import LabelShares
from bayescli.core.numerics.arrays import Array

_ACROSS_THE_PRIOR, _ACROSS_THE_SITE = np.linspace(-4, 4, 21), 2 * np.sinh(np.linspace(-3, 3, 20))
_ROUNDING = 1e-8


class Redraw:
    def __init__(self, shares: LabelShares) -> None:
        self._shares, self._density, (self._name,) = shares, shares.density, shares.names
        self._span = self._density.layout.spans[self._name]

    def _without_own_prior(self, points: Array) -> Array:
        return np.asarray(self._shares.of(points) - value_of(self._density.at(points).placed(self._name).log_prior()))

    def move(self, points: Array, random: np.random.Generator) -> Move:
        transport, proposed = self._density.at(points).placed(self._name).transport, points.copy()
        drawn = constant(transport.law.draw(random, points[:, self._span].shape))
        fresh = value_of(transport.coordinate(transport.bounds.linked(drawn)))
        proposed[:, self._span] = np.where(np.isfinite(fresh), fresh, points[:, self._span])
        after, before = np.split(self._without_own_prior(np.vstack([proposed, points])), 2)
        taken = accepts((after - before).ravel(), random).reshape(after.shape)
        proposed[:, self._span] = np.where(taken, proposed[:, self._span], points[:, self._span])
        return Move(proposed, np.full(len(points), np.inf))

    def landings(self, point: Array, tried: set[bytes], random: np.random.Generator) -> Landings:
        return Landings(np.empty((0, len(point))), are_all=False)


def _has_humps(density: ModelDensity, name: str, point: Array) -> bool:
    """Whether any label's density rises again after falling, across its prior or beyond its site."""
    transport, span = density.at(point[None]).placed(name).transport, density.layout.spans[name]
    across = transport.coordinate(transport.location + transport.scale * constant(_ACROSS_THE_PRIOR[:, None]))
    stops = np.vstack([widened(each, span.stop - span.start) for each in (value_of(across), _ACROSS_THE_SITE[:, None])])
    points = np.repeat(point[None], len(stops), axis=0)
    points[:, span] = np.sort(stops, axis=0)
    slopes = density.gradient(points)[:, span]
    return bool((np.logical_or.accumulate(slopes < -_ROUNDING, axis=0) & (slopes > _ROUNDING)).any())


def needed_redraws(density: ModelDensity, point: Array, random: np.random.Generator) -> list[Redraw]:
    program, redraws = density.domains.program, []
    for name in density.layout.sites:
        statement = program.named[name]
        if statement.index and not density.layout.states and (statement.law.parts or _has_humps(density, name, point)):
            shares = LabelShares(density, [name])
            if shares.are_apart(point, random):
                redraws.append(Redraw(shares))
    return redraws
