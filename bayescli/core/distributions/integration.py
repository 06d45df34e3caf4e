"""Posteriors by quadrature: the numerical integrals, with their marginals as distributions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayescli.core.distributions.tabulated import Tabulated
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.group_quadrature import GroupFunction, integrals_by_group
from bayescli.core.numerics.links import Link
from bayescli.core.numerics.optimize import PointFunction
from bayescli.core.numerics.quadrature import Unknown, integral_over_humps
from bayescli.errors import BayesError
from bayescli.messages import quadrature as messages

_REACH_OF_A_SCALE = 200.0, 45.0
"""In logs. A prior of small shape keeps mass very near 0, and the square of a scale must not underflow."""


class Grid(NamedTuple):
    points: Array
    """Shape (nodes, unknowns), on the links' scales."""
    weights: Array
    marginals: list[Tabulated]
    log_integral: float
    settled: bool
    """If not, nothing else here may be reported."""

    def sample(self, random: np.random.Generator, count: int) -> Array:
        """The unknowns' values. The nodes give the dependence, by their ranks, and the marginals fill the gaps."""
        nodes = self.points[random.choice(len(self.weights), count, p=self.weights)]
        values = np.empty_like(nodes)
        for axis, marginal in enumerate(self.marginals):
            rising = np.lexsort([random.random(count), nodes[:, axis]])
            values[rising, axis] = np.sort(marginal.sample(random, count)[:, 0])
        return values


def integrate(log_density: PointFunction, unknowns: Sequence[Unknown]) -> Grid:
    """Over one or two unknowns, and all the humps of their density."""
    integral = integral_over_humps(log_density, unknowns)
    marginals = [Tabulated(one.link, table, one.tail_index) for one, table in zip(unknowns, integral.tables)]
    return Grid(integral.points, integral.weights, marginals, integral.log_value, integral.settled)


def tabulate(
    log_density: GroupFunction,
    link: Link,
    start: Array,
    tail_index: Array | float = np.inf,
    reach: tuple[float, float] = _REACH_OF_A_SCALE,
) -> tuple[Tabulated, Array]:
    """Normalise a density for each of many groups, as far below and above `start` on the link's scale as `reach`.

    Returns the distributions and the logs of their integrals.
    """
    integrals = integrals_by_group(log_density, link, start, start - reach[0], start + reach[1], tail_index)
    if not integrals.settled.all():
        raise BayesError(messages.UNSETTLED)
    return Tabulated(link, integrals.table, tail_index), integrals.log_values
