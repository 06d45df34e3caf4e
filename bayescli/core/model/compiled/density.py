"""A model as the engine sees it: a log density on free coordinates, with its discrete unknowns summed over."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.graph import Node, added, constant
from bayescli.core.expressions.operations import COMPARISONS
from bayescli.core.expressions.reshaping import NEVER, adding_by_label, over_states, summed, widened
from bayescli.core.expressions.tape import Tape
from bayescli.core.inference.density import LogDensity
from bayescli.core.model.compiled.coordinates import Bounds, CoordinateScope, Transport
from bayescli.core.model.compiled.drawn import DrawnScope
from bayescli.core.model.compiled.layout import ModelLayout, Site
from bayescli.core.model.compiled.likelihood import ObservedRows, log_likelihood, row_likelihoods
from bayescli.core.model.compiled.scope import Domains
from bayescli.core.model.language.statement import AGGREGATES
from bayescli.core.numerics.arrays import Array, in_parallel, log_sum_exp, nan_as_impossible, spans
from bayescli.messages import model as messages

_ROOTS = " roots"
_NUMBERS_IN_CACHE = 50_000
"""Points are taken so few at a time that the widest node's array is no larger."""
_WORK_FOR_THREADS = 3_000_000
_NUMBERS_AT_ONCE = 4_000_000
_FIRST_STATE = np.zeros(1, dtype=int)
_BRANCHING = ("if", "either", "states")


class Budget(NamedTuple):
    """As many tries as this much work allows, between a fewest and a most."""

    work: float
    fewest: int
    most: int

    def allows(self, work_of_one: float) -> int:
        return int(np.clip(self.work / work_of_one, self.fewest, self.most))


class ModelDensity(LogDensity):
    has_gradient = may_bend = True
    folds: Sequence[Callable[[Array], Array]] = ()

    def __init__(
        self,
        domains: Domains,
        observed: Sequence[ObservedRows],
        layout: ModelLayout,
        with_jacobians: bool = True,
        sums_states: bool = True,
    ) -> None:
        """Without Jacobians it is the density of the unknowns themselves, whose peak is their joint mode.

        Unless it `sums_states`, each point is followed by the discrete unknowns' values.
        """
        self.domains, self.observed, self.layout, self.size = domains, observed, layout, layout.size
        self._with_jacobians = with_jacobians
        self._inputs = {**layout.spans, _ROOTS: slice(0, layout.roots)}
        states = {name: constant(values[:, None, None]) for name, values in layout.states.items()}
        inputs = {name: Node(name, span.stop - span.start) for name, span in self._inputs.items()}
        if not sums_states:
            states = {name: Node(name, 1) for name in states}
            self._inputs |= {name: slice(column, column + 1) for column, name in enumerate(states, self.size)}
        self.scope = CoordinateScope(domains, layout, inputs[_ROOTS], lambda name, _: inputs[name], states, observed)

        self._priors: dict[str, Node] = {}
        for name in layout.spans:
            self._priors[name] = summed(self.scope.placed(name).log_prior(with_jacobians), np.ones(inputs[name].width))
        for name, values in states.items():
            self._priors[name] = self.scope.prior(domains.program.named[name]).log_density_anywhere(values)
        for name, totals in layout.collapsed.items():
            gains = totals.log_gain(self.scope.prior(domains.program.named[name]))
            self._priors[name] = summed(gains, np.ones(len(totals.events)))
        self._likelihoods = [log_likelihood(self.scope, each) for each in observed]
        terms = [*self._priors.values(), *self._likelihoods]
        self._by_state = added(term for term in terms if term.has_states)
        self._tape = Tape([added([over_states(self._by_state), *(t for t in terms if not t.has_states)])], inputs)

        sizes = [node.width * (layout.state_count if node.has_states else 1) for node in self._tape.computed]
        self.work = max(sum(sizes), 1)
        """About how many numbers one point takes."""
        self._lot = max(_NUMBERS_IN_CACHE // max(sizes, default=1), 1)
        self.has_steps = any(node.name in (*COMPARISONS, "test") for node in self._tape.computed)
        """Whether it may jump, or fall to zero, as a continuous unknown moves."""
        self._branches = any(node.name in _BRANCHING for node in self._tape.computed)

    def with_site(self, name: str, site: Site) -> ModelDensity:
        return ModelDensity(self.domains, self.observed, replace(self.layout, sites={**self.layout.sites, name: site}))

    def bounds(self, name: str) -> Bounds:
        return self.scope.placed(name).transport.bounds

    def likeliest_state(self, point: Array) -> Array:
        return self.state_logs(point[None]).argmax(axis=1) if self.layout.state_count > 1 else _FIRST_STATE

    def in_state(self, state: Array) -> ModelDensity:
        if self.layout.state_count == 1:
            return self
        layout = replace(self.layout, states=self.layout.in_state(state))
        return ModelDensity(self.domains, self.observed, layout, self._with_jacobians)

    def _in_lots(self, function: Callable[[Array], Array], points: Array) -> Array:
        if len(points) <= self._lot:
            return function(points)
        lots = [points[lot] for lot in spans(len(points), self._lot)]
        is_long = len(points) * self.work > _WORK_FOR_THREADS
        return np.concatenate(in_parallel(function, lots) if is_long else list(map(function, lots)))

    def _named(self, points: Array) -> dict[str, Array]:
        return {name: points[:, span] for name, span in self._inputs.items()}

    def value(self, points: Array) -> Array:
        return self._in_lots(self._value, points) if len(points) else np.empty(0)

    def _value(self, points: Array) -> Array:
        values = np.empty((len(points), 1))
        values[:] = self._tape.values(self._named(points))[0]
        return np.where(values < np.inf, values, -np.inf)[:, 0]

    def gradient(self, points: Array) -> Array:
        return self._in_lots(lambda lot: self._gradient(self._tape, lot), points)

    def _gradient(self, tape: Tape, points: Array, carefully: bool = False) -> Array:
        gradient = np.zeros(points.shape)
        for name, slopes in tape.gradient(self._named(points), carefully).items():
            gradient[:, self._inputs[name]] += slopes
        if self._branches and not carefully and np.isnan(gradient).any():
            return self._gradient(tape, points, carefully=True)
        return gradient

    def gradient_without_prior(self, name: str, points: Array) -> Array:
        """In the unknown's own coordinates. There must be just one state."""
        rest = added([*(prior for other, prior in self._priors.items() if other != name), *self._likelihoods])
        tape = Tape([over_states(rest)], [name])
        return self._in_lots(lambda lot: self._gradient(tape, lot)[:, self._inputs[name]], points)

    def shared_among_labels(self, index: str) -> Callable[[Array], Array]:
        """From points to a sum for each label, of the rows' likelihoods and the indexed priors. There is one state."""
        codes, labels = self.domains.data.labels[index]
        terms = [(self.scope.placed(name).log_prior(), self.domains.of_name(name)) for name in self.layout.sites]
        for statement, places, times, *_ in self.observed:
            terms.append((row_likelihoods(self.scope, statement, places) * constant(times), places))
        terms = [(logs, places) for logs, places in terms if places.rows.max() < len(codes)]
        tape = Tape([logs for logs, _ in terms])
        adders = [(adding_by_label(codes[places.rows], len(labels)), len(places)) for _, places in terms]

        def shares(lot: Array) -> Array:
            totals = np.zeros((len(lot), len(labels)))
            for logs, (add, width) in zip(tape.values(self._named(lot)), adders):
                totals += add(widened(np.fmax(logs, NEVER), width))
            return totals

        return lambda points: self._in_lots(shares, points)

    def folded(self, points: Array) -> Array:
        for fold in self.folds:
            points = fold(points)
        return points

    @cached_property
    def _state_tape(self) -> Tape:
        return Tape([self._by_state])

    def state_logs(self, points: Array) -> Array:
        """The log of each state's probability at each point: shape (points, states)."""

        def logs(lot: Array) -> Array:
            joint = nan_as_impossible(self._state_tape.values(self._named(lot))[0])
            joint = np.broadcast_to(joint, (self.layout.state_count, len(lot), 1))[..., 0].T
            return np.asarray(joint - log_sum_exp(joint, axis=1)[:, None])

        return self._in_lots(logs, points)

    def state_chances(self, points: Array, weights: Array) -> Array:
        """Averaged over the points, by each row of weights."""
        lots = spans(len(points), _NUMBERS_AT_ONCE // self.layout.state_count)
        return np.asarray(sum(weights[..., lot] @ np.nan_to_num(np.exp(self.state_logs(points[lot]))) for lot in lots))

    def _drawn_states(self, points: Array, random: np.random.Generator) -> Array:
        if self._by_state.constant is not None:
            chances = np.exp(self.state_logs(points[:1])[0])
            return random.choice(len(chances), len(points), p=chances / chances.sum())
        below = np.exp(self.state_logs(points)).cumsum(axis=1)
        return np.asarray((below < random.random((len(points), 1)) * below[:, -1:]).sum(axis=1))

    def at(
        self,
        points: Array,
        states: Array = _FIRST_STATE,
        coordinate: Callable[[str, Transport], Array | None] = lambda name, transport: None,
    ) -> CoordinateScope:
        """The unknowns as constants, at points that each have one state.

        What `coordinate` gives for an unknown is written into the points, before those that depend on it are placed.
        """

        def own(name: str, transport: Transport) -> Node:
            if (chosen := coordinate(name, transport)) is not None:
                points[:, self._inputs[name]] = chosen
            return constant(points[:, self._inputs[name]])

        values = {name: constant(column[:, None]) for name, column in self.layout.in_state(states).items()}
        # The roots are a view, which holds their new values by the time that a site needs them.
        return CoordinateScope(
            self.domains, self.layout, constant(points[:, : self.layout.roots]), own, values, self.observed
        )

    def quantities(self, points: Array, random: np.random.Generator) -> Array:
        """The rows of the result, with those of hidden unknowns."""
        program = self.domains.program
        expressions = [part for each in program.named.values() for top in each.expressions() for part in top.walk()]
        has_aggregates = any(part.kind in AGGREGATES for part in expressions)
        states = self.layout.state_count if self._by_state.constant is None else 1
        widest = max(self.size, states, self.domains.data.size if has_aggregates or self.layout.conjugate else 1)
        return np.concatenate(
            [self._rows(points[lot], random) for lot in spans(len(points), _NUMBERS_AT_ONCE // widest)]
        )

    def _rows(self, points: Array, random: np.random.Generator) -> Array:
        layout, program = self.layout, self.domains.program
        placed = self.at(points, self._drawn_states(points, random) if layout.states else _FIRST_STATE)
        values = {name: placed.named(name) for name in (*layout.spans, *layout.states)}
        for name, totals in layout.collapsed.items():
            given_the_rest = totals.posterior(placed.prior(program.named[name]))
            values[name] = constant(given_the_rest.draw(random, (len(points), len(totals.events))))
        scope = DrawnScope(self.domains, values, len(points), random)
        reported = program.reported()
        for name in (name for name in program.uses_of if name in reported and name not in values):
            if np.isnan(scope.of_name(name)).any():
                raise program.named[name].error(messages.undefined_at_times(name, program.is_unknown(name)))
        return np.hstack([scope.of_name(name) for name in reported])
