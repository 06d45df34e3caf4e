"""A model of up to two continuous unknowns, by quadrature; its discrete ones are summed over at each node."""

from __future__ import annotations

from typing import NamedTuple, Self

import numpy as np

from bayescli.core.distributions.few_values import on_values
from bayescli.core.distributions.image import image_of
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.tabulated import Tabulated
from bayescli.core.inference.density import LogDensity
from bayescli.core.inference.humps import Hump
from bayescli.core.inference.independence import IndependenceSampler
from bayescli.core.inference.run import Chains, independent_draws
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.model.compiled.drawn import DrawnScope
from bayescli.core.model.compiled.layout import ModelLayout
from bayescli.core.numerics.arrays import Array, log_sum_exp, spans
from bayescli.core.numerics.axis import AxisTable
from bayescli.core.numerics.links import IDENTITY, Interval, Link, sinh_link
from bayescli.core.numerics.quadrature import MOST_CUT_OFF, MOST_NODES, Lattice, Unknown, integral_around

MOST_INTEGRATED = 2
_DEPTHS = {1: 150.0, 2: 40.0}
"""How far the log density is followed down: further than its mass needs, for the moments of named expressions."""
_REACH, _REACH_TO_A_BOUND = 300.0, 1e5
"""On a link. A square overflows soon after the first, and a prior of shape 0.001 needs the second."""
_STRAIGHT = 3.0
"""In sds: so far from its centre, an unknown without bounds is measured evenly."""
_RIDGE = 0.9
"""Past this correlation, each unknown's marginal comes from a grid that is sheared along the ridge."""
_NEGLIGIBLE_HUMP = 40.0
_MOST_IMAGES = 30
_NUMBERS_AT_ONCE = 4_000_000
_COARSE_STATES = 1e-3
"""How far the states' chances may change with every second node left out."""
_LIGHT_END = 1e-6
_CHEAP_DRAWS, _CHEAP_NUMBERS, _CHEAP_WORK = 40_000, 150_000, 1e7
"""Where draws cost this little, more are made than the effective size needs."""


class TabulatedUnknown(NamedTuple):
    """A continuous unknown's marginal, in numbers that can be saved."""

    support: Interval
    table: AxisTable
    tail_index: float

    def marginal(self) -> Tabulated:
        return Tabulated(self.support.link(), self.table, self.tail_index)


ExactRow = TabulatedUnknown | Marginal


class _Chart(LogDensity):
    """The grid's coordinates. Each goes through a link, and then `shear` adds some of one to the other."""

    def __init__(self, density: ModelDensity, links: list[Link], shear: Array, anchor: Array) -> None:
        self._density, self._links, self._shear, self._anchor, self.size = density, links, shear, anchor, len(links)

    def placed(self, points: Array) -> Array:
        straight = np.stack([link.forward(u) for link, u in zip(self._links, points.T)], axis=1)
        return straight + (straight - self._anchor) @ self._shear.T if self._shear.any() else straight

    def value(self, points: Array) -> Array:
        log_slopes = sum(link.log_slope(u) for link, u in zip(self._links, points.T))
        return np.asarray(self._density.value(self.placed(points)) + log_slopes)

    def quantities(self, points: Array, random: np.random.Generator) -> Array:
        return self._density.quantities(self.placed(points), random)


class _LatticeProposal(NamedTuple):
    lattice: Lattice

    def draw(self, random: np.random.Generator, count: int) -> Array:
        return self.lattice.draw(random, count)

    def log_density(self, points: Array) -> Array:
        return self.lattice.level_log_density(points)

    def fitted(self, points: Array, weights: Array) -> Self:
        return self


class IntegratedModel:
    def __init__(self, density: ModelDensity, humps: list[Hump], tail_indexes: dict[str, float]) -> None:
        """Nothing else here may be used unless it is `settled`."""
        self.density, self._tail_indexes, self._names = density, tail_indexes, density.layout.names()
        self._humps = [hump for hump in humps if not hump.log_mass < humps[0].log_mass - _NEGLIGIBLE_HUMP]
        self._tables: dict[str, TabulatedUnknown] = {}
        self.settled, self.chances = True, np.ones(1)
        """Of the states."""
        if not density.size:
            self.log_value = float(density.value(np.zeros((1, 0)))[0])
            self.chances = density.state_chances(np.zeros((1, 0)), np.ones(1))
            return
        covariance = humps[0].frame.root @ humps[0].frame.root.T
        is_ridge = density.size == 2 and covariance[0, 1] ** 2 > _RIDGE**2 * covariance[0, 0] * covariance[1, 1]
        for kept in (0, 1) if is_ridge else (None,):
            self.settled = self.settled and self._integrate(kept, covariance)
        if self.settled and density.layout.states:
            self.settled = self._weigh_states()

    def _integrate(self, kept: int | None, covariance: Array) -> bool:
        """If one coordinate is `kept`, the other is measured from the ridge, and has no marginal on this grid."""
        size, anchor = self.density.size, self._humps[0].frame.centre
        shear = np.zeros((size, size))
        if kept is not None:
            shear[1 - kept, kept] = covariance[0, 1] / covariance[kept, kept]
        centres = np.array([hump.frame.centre - shear @ (hump.frame.centre - anchor) for hump in self._humps])
        sds = np.array([np.linalg.norm(hump.frame.root - shear @ hump.frame.root, axis=1) for hump in self._humps])

        links, unknowns, supports = [], [], {}
        for position, name in enumerate(self._names):
            bounds, width = self.density.scope.placed(name).transport.bounds, _STRAIGHT * sds[0, position]
            is_own, ends = kept in (None, position), bounds.numbers()
            is_linked = is_own and (bounds.has_low or bounds.has_high)
            links.append(IDENTITY if is_linked else sinh_link(anchor[position], width))
            if is_own and ends:
                supports[position] = Interval(*ends, anchor[position], width)
            link = supports[position].link() if position in supports else IDENTITY
            tail_index = self._tail_indexes[name] if position in supports else 0.0
            above, below = (
                _REACH_TO_A_BOUND if is_linked and end else _REACH for end in (bounds.has_high, bounds.has_low)
            )
            unknowns.append(Unknown(link, 0.0, tail_index, above, below))
        centres = np.stack([link.inverse(u) for link, u in zip(links, centres.T)], axis=1)
        sds /= np.exp(np.stack([link.log_slope(u) for link, u in zip(links, centres.T)], axis=1))

        self._chart = _Chart(self.density, links, shear, anchor)
        integral = integral_around(self._chart.value, unknowns, centres, sds, _DEPTHS[size])
        self.log_value, self._integral = integral.log_value, integral
        for position, support in supports.items():
            found = TabulatedUnknown(support, integral.tables[position], unknowns[position].tail_index)
            self._tables[self._names[position]] = _with_sure_moments(found) if integral.settled else found
        tops = [table.log_masses[-1, 0] - log_sum_exp(table.log_masses) for table in integral.tables]
        return bool(integral.settled and max(tops) < np.log(MOST_CUT_OFF))

    def _weigh_states(self) -> bool:
        """One state's hump may be narrower than a grid that is fine enough for their sum."""
        integral = self._integral
        while integral.lattice.logs.size <= MOST_NODES:
            contrasts = np.vstack([np.ones(len(integral.weights)), 1 - 2 * integral.is_odd.T]) * integral.weights
            self.chances, *changes = self.density.state_chances(self._chart.placed(integral.points), contrasts)
            if not (rough := np.flatnonzero(np.abs(changes).sum(axis=1) > _COARSE_STATES)).size:
                return True
            for unknown in rough.tolist():
                integral.lattice.halve_step(unknown)
            integral = integral.lattice.integral(settled=True)
        return False

    def exact_rows(self) -> dict[str, ExactRow]:
        """Of the unknowns, and of each named expression of one continuous unknown or of discrete ones alone."""
        domains, states, rows = self.density.domains, self.density.layout.states, dict[str, ExactRow]()
        chances = self.chances
        for name in domains.program.reported():
            names = domains.row_names(name)
            unknowns = {name} if domains.program.is_unknown(name) else domains.program.uses_of[name].unknowns
            if name in self._tables:
                rows[name] = self._tables[name]
            elif unknowns <= states.keys():
                values = self._evaluated(name, {unknown: column[chances > 0] for unknown, column in states.items()})
                if not np.isnan(values).any():
                    rows |= {row: on_values(column, chances[chances > 0]) for row, column in zip(names, values.T)}
            elif len(unknowns) == 1 and (table := self._tables.get(min(unknowns))) and len(names) <= _MOST_IMAGES:
                for element, row in enumerate(names):
                    if image := self._image(table, min(unknowns), name, element):
                        rows[row] = image
        return rows

    def _image(self, table: TabulatedUnknown, unknown: str, name: str, element: int) -> Marginal | None:
        return image_of(table.marginal(), lambda x: self._evaluated(name, {unknown: x})[:, element])

    def _evaluated(self, name: str, values: dict[str, Array]) -> Array:
        domains, count = self.density.domains, len(next(iter(values.values())))
        lots = spans(count, _NUMBERS_AT_ONCE // max(domains.data.size, 1))
        given = [{unknown: column[lot, None] for unknown, column in values.items()} for lot in lots]
        return np.vstack(
            [DrawnScope(domains, own, lot.stop - lot.start).of_name(name) for own, lot in zip(given, lots)]
        )

    def chains(self, sampling: SamplerSettings, are_shown: bool) -> Chains | None:
        """Joint draws. The grid proposes them, and they are accepted on the density itself."""
        random, density = sampling.random(), self.density
        if not density.observed:
            density = ModelDensity(density.domains, (), ModelLayout())
        rows = sum(len(density.domains.of_name(name)) for name in density.domains.program.reported())
        cheap = int(min(_CHEAP_DRAWS, _CHEAP_NUMBERS // rows, _CHEAP_WORK // density.work)) if are_shown else 0
        if not density.size:
            return independent_draws(lambda n: density.quantities(np.zeros((n, 0)), random).T, sampling, cheap)
        self._chart.reports_per_effective = max(self._chart.reports_per_effective, cheap / 2 / sampling.ess)
        return IndependenceSampler(self._chart, _LatticeProposal(self._integral.lattice), 0, random).sample(sampling)


def _with_sure_moments(unknown: TabulatedUnknown) -> TabulatedUnknown:
    """A moment whose integrand has not died out at the ends of the grid is not given."""
    marginal = unknown.marginal()
    values, weights = (column[:, 0] for column in marginal.nodes())
    distances = np.abs(values - values[weights.argmax()])
    for order in (1, 2):
        parts = np.where(weights > np.exp(-2 * _REACH), weights * distances**order, 0)
        ends = parts[np.flatnonzero(parts)[[0, -1]]] * np.isinf(marginal.support()) if parts.any() else parts
        if not ends.max() <= _LIGHT_END * parts.sum():
            return unknown._replace(tail_index=min(unknown.tail_index, order))
    return unknown
