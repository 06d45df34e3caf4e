"""The values of the discrete unknowns that are summed over. An endless range is cut off where no mass is left."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.expressions.graph import value_of
from bayescli.core.model.compiled.coordinates import Bounds
from bayescli.core.model.compiled.drawn import DrawnScope
from bayescli.core.model.compiled.inspection import Inspection
from bayescli.core.model.compiled.laws import Law, Plain
from bayescli.core.model.compiled.scope import Domains
from bayescli.core.model.language.statement import POINT
from bayescli.core.numerics.arrays import Array, distinct
from bayescli.core.numerics.hump_search import product_points
from bayescli.messages import model as messages

_SHORT_RANGE = 2_000
"""So many values are all summed over, without asking which matter."""
_PRIOR_DRAWS, _PRIOR_TAILS = 1_000, (0.01, 0.99)
_LEAST_MARGIN = 10
_GROWTH = 3
_NEGLIGIBLE = 1e-7
"""The share of the variance that the values past a cut may hold, if their mass falls no faster than it did before."""


class DiscreteRange(NamedTuple):
    """The whole numbers from `first` to `last`, of all from `low` to `high`; and any `others`."""

    first: float
    last: float
    low: float
    high: float
    others: tuple[float, ...] = ()

    def size(self) -> float:
        return max(self.last - self.first + 1, 0) + len(self.others)

    def listed(self) -> Array:
        return distinct(np.r_[np.arange(self.first, self.last + 1), self.others])

    def grown(self, at_first: bool = True, at_last: bool = True) -> DiscreteRange:
        added = _GROWTH * self.size()
        first, last = max(self.first - added * at_first, self.low), min(self.last + added * at_last, self.high)
        return self._replace(first=first, last=last)

    def enough_for(self, chances: Array) -> DiscreteRange:
        """These, or more if the posterior, which has these chances, reaches a cut."""
        values = self.listed()
        squares = (values - chances @ values) ** 2
        weights = chances * (1 + squares / max(chances @ squares, 1))
        return self.grown(*(weights[[0, -1]] * len(values) > _NEGLIGIBLE))


def first_values(domains: Domains, inspection: Inspection, name: str, random: np.random.Generator) -> DiscreteRange:
    law, (low, high) = inspection.priors[name], inspection.bounds(name)
    points = [part for part in law.plain_parts() if part.family == POINT]
    if any(point.low.constant is None for point in points):
        raise domains.program.named[name].error(messages.point_of_an_unknown(name), POINT)
    others = tuple(x for point in points if low <= (x := value_of(point.low).item()) <= high)
    if len(points) == len(list(law.plain_parts())):
        return DiscreteRange(1, 0, 1, 0, others)
    if low == -np.inf and all(part.family != "integer" for part in law.plain_parts()):
        low = 0
    low, high = float(np.ceil(low)), float(np.floor(high))
    if high - low < _SHORT_RANGE or _is_level(law):
        return DiscreteRange(low, high, low, high, others)
    drawn = value_of(DrawnScope(domains, {}, _PRIOR_DRAWS, random).named(name))
    first, last = np.quantile(np.nan_to_num(drawn, posinf=0), _PRIOR_TAILS)
    margin = last - first + _LEAST_MARGIN
    start = float(np.clip(math.floor(first - margin), low, high))
    # A vague prior says nothing of where the posterior ends.
    length = min(3 * margin, _SHORT_RANGE) if start == low else 3 * margin
    return DiscreteRange(start, min(start + math.ceil(length), high), low, high, others)


def _is_level(law: Law) -> bool:
    return isinstance(law, Plain) and law.family == "integer" and Bounds(law.low, law.high).numbers() is not None


def state_count(values: Iterable[DiscreteRange]) -> float:
    return math.prod(each.size() for each in values)


def states_of(domains: Domains, values: Mapping[str, DiscreteRange], rows: int) -> dict[str, Array]:
    """Every possible combination. `rows` is the most that one statement has, of those that depend on them."""
    if not values:
        return {}
    count = state_count(values.values())
    if count > limits.STATES or count * rows > limits.STATES_TIMES_ROWS:
        name = max(values, key=lambda name: values[name].size())
        raise domains.program.named[name].error(messages.too_many_states(list(values), count, rows))
    states = dict(zip(values, product_points([each.listed() for each in values.values()]).T))
    is_possible = _allowed_by_each_other(domains, states)
    return {name: column[is_possible] for name, column in states.items()} if is_possible.any() else states


def _allowed_by_each_other(domains: Domains, states: Mapping[str, Array]) -> Array:
    """As a second change point must follow the first."""
    program, count = domains.program, len(next(iter(states.values())))
    scope = DrawnScope(domains, {name: column[:, None] for name, column in states.items()}, count)
    is_possible = np.ones(count, dtype=bool)
    for name in states:
        if (parents := program.uses_of[name].unknowns) and parents <= states.keys():
            is_possible &= scope.array(scope.prior(program.named[name]).is_possible(scope.named(name)), 1)[:, 0] != 0
    return is_possible
