"""A model of up to two continuous unknowns, by quadrature; its discrete ones are summed over at each node."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from bayescli.core.distributions.few_values import on_values
from bayescli.core.distributions.image import image_of
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.tabulated import Tabulated
from bayescli.core.expressions.graph import Node, constant
from bayescli.core.expressions.operations import COMPARISONS
from bayescli.core.inference.humps import Hump
from bayescli.core.inference.independence import IndependenceSampler
from bayescli.core.inference.run import Chains, independent_draws
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.model.compiled.drawn import DrawnScope
from bayescli.core.model.compiled.layout import ModelLayout
from bayescli.core.model.solving.chart import REACH, Chart, charts_of
from bayescli.core.numerics.arrays import Array, log_sum_exp, spans
from bayescli.core.numerics.axis import AxisTable
from bayescli.core.numerics.links import Interval
from bayescli.core.numerics.quadrature import MOST_CUT_OFF, MOST_NODES, Lattice, integral_around

MOST_INTEGRATED = 2
_DEPTHS = {1: 150.0, 2: 40.0}
"""How far the log density is followed down: further than its mass needs, for the moments of named expressions."""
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
        self.settled = all(map(self._integrate, charts_of(density, humps[0].frame)))
        if self.settled and density.layout.states:
            self.settled = self._weigh_states()

    def _integrate(self, chart: Chart) -> bool:
        unknowns = chart.unknowns([self._tail_indexes.get(name, np.inf) for name in self._names])
        centres, sds = np.stack([chart.centre_and_sds(hump.frame) for hump in self._humps], axis=1)
        integral = integral_around(chart.value, unknowns, centres, sds, _DEPTHS[chart.size], self.density.has_steps)
        last_nodes = [table.log_masses[-1, 0] - log_sum_exp(table.log_masses) for table in integral.tables]
        if not (integral.settled and max(last_nodes) < np.log(MOST_CUT_OFF)):
            return False
        self._chart, self._integral, self.log_value = chart, integral, integral.log_value
        for position, support in chart.supports.items():
            found = TabulatedUnknown(support, integral.tables[position], unknowns[position].tail_index)
            self._tables[self._names[position]] = _with_sure_moments(found)
        return True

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
        program, bounds, marginal = self.density.domains.program, self.density.bounds(unknown), table.marginal()

        def on_link(u: Array) -> Node:
            return bounds.value(constant(u)) if bounds.has_any else constant(marginal.link.forward(u))

        definitions = [name, *program.names_behind(program.named[name].expressions())]
        kinds = {part.kind for each in definitions for top in program.named[each].expressions() for part in top.walk()}
        has_steps = bool(kinds & COMPARISONS.keys())
        return image_of(marginal, lambda u: self._evaluated(name, {unknown: u}, on_link)[:, element], has_steps)

    def _evaluated(self, name: str, columns: dict[str, Array], node_of: Callable[[Array], Node] = constant) -> Array:
        domains, pieces = self.density.domains, []
        for lot in spans(len(next(iter(columns.values()))), _NUMBERS_AT_ONCE // max(domains.data.size, 1)):
            values = {unknown: node_of(column[lot, None]) for unknown, column in columns.items()}
            pieces.append(DrawnScope(domains, values, lot.stop - lot.start).of_name(name))
        return np.vstack(pieces)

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
        parts = np.where(weights > np.exp(-2 * REACH), weights * distances**order, 0)
        ends = parts[np.flatnonzero(parts)[[0, -1]]] * np.isinf(marginal.support()) if parts.any() else parts
        if not ends.max() <= _LIGHT_END * parts.sum():
            return unknown._replace(tail_index=min(unknown.tail_index, order))
    return unknown
