"""Where each label of an unknown may have humps of its own, they multiply past any search.

Each is then also proposed afresh from its prior, and accepted on its own rows' likelihood, all at once.
"""

from __future__ import annotations

import numpy as np

from bayescli.core.expressions.graph import constant, value_of
from bayescli.core.expressions.reshaping import adding_by_label, widened
from bayescli.core.inference.density import Landings
from bayescli.core.inference.metropolis import Move, accepts
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.model.compiled.likelihood import row_likelihoods
from bayescli.core.model.data import Places
from bayescli.core.numerics.arrays import Array

_ACROSS_THE_PRIOR, _ACROSS_THE_SITE = np.linspace(-4, 4, 21), 2 * np.sinh(np.linspace(-3, 3, 20))
_ROUNDING = 1e-8


class Redraw:
    def __init__(self, density: ModelDensity, name: str) -> None:
        self._density, self._name, self._span = density, name, density.layout.spans[name]
        self._index = density.domains.program.named[name].index

    def _by_label(self, points: Array) -> Array:
        """All of the log density but the unknown's own prior, shared out among its labels where that can be done."""
        density, scope = self._density, self._density.at(points)
        codes, labels = density.domains.data.labels[self._index]
        terms: list[tuple[Array, Places]] = []
        for name in density.layout.sites.keys() - {self._name}:
            terms.append((value_of(scope.placed(name).log_prior()), density.domains.of_name(name)))
        for each in density.observed:
            terms.append((value_of(row_likelihoods(scope, each.statement, each.places)) * each.times, each.places))
        totals = np.zeros((len(points), len(labels)))
        for logs, places in terms:
            if places.rows.max() < len(codes):
                totals += adding_by_label(codes[places.rows], len(labels))(widened(np.fmax(logs, -1e200), len(places)))
        return totals

    def applies(self, point: Array, random: np.random.Generator) -> bool:
        """Whether each label's share is untouched by the others, and together they are all that changes."""
        points = np.repeat(point[None], 2, axis=0)
        is_moved = np.arange(self._span.stop - self._span.start) % 2 == 0
        points[1, self._span] += is_moved * random.uniform(0.1, 0.5, len(is_moved))
        shares, placed = np.diff(self._by_label(points), axis=0)[0], self._density.at(points).placed(self._name)
        own = np.diff(value_of(placed.log_prior()), axis=0)
        values = self._density.value(points)
        unexplained = np.abs(np.r_[shares[~is_moved], values[1] - values[0] - shares.sum() - own.sum()])
        return bool(unexplained.max() < _ROUNDING * (1 + abs(values[0])))

    def has_humps(self, point: Array) -> bool:
        """Whether any label's density rises again after falling, across its prior or beyond its site."""
        transport, width = (
            self._density.at(point[None]).placed(self._name).transport,
            self._span.stop - self._span.start,
        )
        across = transport.coordinate(transport.location + transport.scale * constant(_ACROSS_THE_PRIOR[:, None]))
        stops = np.vstack([widened(value_of(across), width), widened(_ACROSS_THE_SITE[:, None], width)])
        points = np.repeat(point[None], len(stops), axis=0)
        points[:, self._span] = np.sort(stops, axis=0)
        slopes = self._density.gradient(points)[:, self._span]
        return bool((np.logical_or.accumulate(slopes < -_ROUNDING, axis=0) & (slopes > _ROUNDING)).any())

    def move(self, points: Array, random: np.random.Generator) -> Move:
        transport, proposed = self._density.at(points).placed(self._name).transport, points.copy()
        drawn = constant(transport.law.draw(random, points[:, self._span].shape))
        fresh = value_of(transport.coordinate(transport.bounds.linked(drawn)))
        proposed[:, self._span] = np.where(np.isfinite(fresh), fresh, points[:, self._span])
        gains = self._by_label(proposed) - self._by_label(points)
        taken = accepts(gains.ravel(), random).reshape(gains.shape)
        proposed[:, self._span] = np.where(taken, proposed[:, self._span], points[:, self._span])
        return Move(proposed, np.full(len(points), np.inf))

    def landings(self, point: Array, tried: set[bytes], random: np.random.Generator) -> Landings:
        return Landings(np.empty((0, len(point))), are_all=False)


def needed_redraws(density: ModelDensity, point: Array, random: np.random.Generator) -> list[Redraw]:
    program, redraws = density.domains.program, []
    for name in density.layout.sites:
        statement = program.named[name]
        if statement.index and not density.layout.states:
            redraw = Redraw(density, name)
            if (statement.law.parts or redraw.has_humps(point)) and redraw.applies(point, random):
                redraws.append(redraw)
    return redraws
