"""A model evaluated at given values of its unknowns. All is constant then, so compiling an expression computes it."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from bayescli.core.expressions.graph import Node, constant, value_of
from bayescli.core.model.compiled.scope import Domains, Scope
from bayescli.core.model.language.statement import Statement
from bayescli.core.numerics.arrays import Array, consecutive


class DrawnScope(Scope):
    """Values have shape (count, elements). An unknown that has none is drawn from its prior."""

    def __init__(
        self,
        domains: Domains,
        values: Mapping[str, Array | Node],
        count: int,
        random: np.random.Generator | None = None,
    ) -> None:
        super().__init__(domains)
        self._given, self.count, self._random = values, count, random

    def _unknown(self, statement: Statement) -> Node:
        if statement.name in self._given:
            given = self._given[statement.name]
            return given if isinstance(given, Node) else constant(given)
        return constant(self._from_prior(statement))

    def _from_prior(self, statement: Statement) -> Array:
        assert self._random
        return self.prior(statement).draw(self._random, (self.count, len(self.domains.of_labels(statement.index))))

    def array(self, node: Node, width: int) -> Array:
        return np.broadcast_to(value_of(node), (self.count, width))

    def of_name(self, name: str) -> Array:
        return self.array(self.named(name), len(self.domains.of_name(name)))


def values_by_name(domains: Domains, chains: Array) -> dict[str, Array]:
    """The unknowns' draws, of shape (draws, elements), from those of all the rows."""
    names, flat = domains.program.reported(), chains.reshape(len(chains), -1)
    rows = consecutive([len(domains.of_name(name)) for name in names])
    return {name: flat[own].T for name, own in zip(names, rows) if domains.program.is_unknown(name)}
