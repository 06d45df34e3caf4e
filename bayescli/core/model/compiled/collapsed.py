"""Gamma rates of Poisson rows, and beta chances of binomial rows, integrated out in closed form.

A label's rows depend on its element only through their totals. So that is held at some value, and the totals'
likelihood there is exchanged for their marginal one: negative binomial, or beta-binomial. It is drawn last.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.graph import Node, constant
from bayescli.core.model.compiled.drawn import DrawnScope
from bayescli.core.model.compiled.laws import Law, Plain
from bayescli.core.model.compiled.likelihood import ObservedRows
from bayescli.core.model.compiled.scope import Domains
from bayescli.core.numerics.arrays import Array

_ROWS_OF_PRIOR = {"gamma": ("poisson",), "exponential": ("poisson",), "beta": ("binomial", "bernoulli")}
_TRIALS, _ROUNDING = 8, 1e-12


class LabelTotals(NamedTuple):
    """For each label."""

    events: Array
    sizes: Array
    """Trials, or exposures."""
    are_trials: bool

    def held(self) -> Array:
        """Near the likelihood's peak, where the terms that cancel are small."""
        return np.asarray((self.events + 0.5) / (self.sizes + (self.are_trials | (self.sizes == 0))))

    def log_gain(self, prior: Law) -> Node:
        """The marginal likelihood, over that at the held value."""
        (first, second), sizes, held = _two_parameters(prior), constant(self.sizes), constant(self.held())
        if self.are_trials:
            marginal, at_held = Plain("beta_binomial", [sizes, first, second]), Plain("binomial", [sizes, held])
        else:
            marginal = Plain("negative_binomial", [first, first / second * sizes])
            at_held = Plain("poisson", [held * sizes])
        return marginal.log_density(constant(self.events)) - at_held.log_density(constant(self.events))

    def posterior(self, prior: Law) -> Law:
        (first, second), rest = _two_parameters(prior), self.sizes - self.are_trials * self.events
        return Plain("beta" if self.are_trials else "gamma", [first + constant(self.events), second + constant(rest)])


def _two_parameters(prior: Law) -> list[Node]:
    assert isinstance(prior, Plain)
    return [constant(1), *prior.checked] if prior.family == "exponential" else prior.checked


def collapsed(
    domains: Domains, observed: Sequence[ObservedRows], unknowns: Sequence[str], random: np.random.Generator
) -> dict[str, LabelTotals]:
    """The one indexed unknown among these, if it is conjugate to its rows."""
    program = domains.program
    indexed = [name for name in unknowns if program.named[name].index]
    if len(indexed) != 1 or any(indexed[0] in program.uses_of[other].unknowns for other in unknowns):
        return {}
    name, statement = indexed[0], program.named[indexed[0]]
    if not statement.law.is_plain(*_ROWS_OF_PRIOR):
        return {}
    (codes, labels), are_trials = domains.data.labels[statement.index], statement.law.family == "beta"
    events, sizes = np.zeros((2, len(labels)))
    tried = random.random((_TRIALS, len(labels))) if are_trials else random.lognormal(0, 3, (_TRIALS, len(labels)))
    scope = DrawnScope(domains, {name: tried}, _TRIALS)
    for rows, places, times, *_ in observed:
        uses = program.observed_uses[rows]
        if name not in uses.unknowns:
            continue
        is_its_own = uses.unknowns == {name} and (statement.index, 0) in uses.indexes
        if not (is_its_own and rows.law.is_plain(*_ROWS_OF_PRIOR[statement.law.family])):
            return {}
        own = codes[places.rows]
        counts, *parameters = (
            scope.array(scope.value(e, places, rows), len(own)) for e in (rows.left, *rows.law.parameters)
        )
        multiples = parameters[-1] / tried[:, own]
        size = parameters[0] if rows.law.family == "binomial" else multiples
        expected = 1 if are_trials else multiples[0]
        if not (np.allclose(multiples, expected, _ROUNDING, 0) and np.allclose(size, size[0], _ROUNDING, 0)):
            return {}
        events += np.bincount(own, counts[0] * times, len(labels))
        sizes += np.bincount(own, size[0] * times, len(labels))
    return {name: LabelTotals(events, np.round(sizes) if are_trials else sizes, are_trials)}
