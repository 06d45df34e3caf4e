"""How far each discrete unknown's values are followed. A range grows until the posterior no longer reaches its ends."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bayescli.core.inference.humps import Hump, weighty
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.model.compiled.inspection import Inspection
from bayescli.core.model.compiled.scope import Domains
from bayescli.core.model.compiled.states import DiscreteRange, first_values, state_count
from bayescli.core.numerics.arrays import Array

_MOST_TRIED_STATES = 30_000
"""How far ranges grow in search of a value that makes the data possible."""
_SCOUTS, _SCOUTING_SDS = 200, 2.0
_MARGIN_OF_DRAWS = 0.25
"""Of their extent. The few draws so near a cut would not show what lies past it."""


class RangeGrewError(Exception):
    """The model must be solved again."""


class Ranges:
    def __init__(self, domains: Domains, inspection: Inspection, random: np.random.Generator) -> None:
        self._domains, self._inspection, self._random = domains, inspection, random
        self._ranges: dict[str, DiscreteRange] = {}

    def of(self, unknowns: Sequence[str]) -> dict[str, DiscreteRange]:
        """For the discrete ones among these."""
        discrete = [name for name in unknowns if self._domains.program.is_discrete(name)]
        for name in discrete:
            if name not in self._ranges:
                self._ranges[name] = first_values(self._domains, self._inspection, name, self._random)
        return {name: self._ranges[name] for name in discrete}

    def _grow(self, ranges: dict[str, DiscreteRange]) -> None:
        if any(new != self._ranges[name] for name, new in ranges.items()):
            self._ranges |= ranges
            raise RangeGrewError

    def try_further(self, unknowns: Sequence[str]) -> None:
        """The data may need values that the prior made unlikely."""
        ranges = {name: own.grown() for name, own in self.of(unknowns).items()}
        if state_count(ranges.values()) <= _MOST_TRIED_STATES:
            self._grow(ranges)

    def check_chances(self, density: ModelDensity, chances: Array) -> None:
        """Given the posterior chance of each state."""
        ranges = {}
        for name, column in density.layout.states.items():
            values = self._ranges[name].listed()
            own_chances = np.bincount(np.searchsorted(values, column), chances, len(values))
            ranges[name] = self._ranges[name].enough_for(own_chances)
        self._grow(ranges)

    def check_around(self, density: ModelDensity, humps: list[Hump]) -> None:
        """A rough check, which saves sampling with ranges that are far too short."""
        if not density.layout.states:
            return
        singles = density.layout.singles
        scouts: Array = np.zeros((len(weighty(humps)), _SCOUTS, density.size))
        for own, hump in zip(scouts, humps):
            own[:, :singles] = hump.frame.place(self._random.normal(0, _SCOUTING_SDS, (_SCOUTS, singles)))
        scouts = scouts.reshape(-1, density.size)
        heights = density.value(scouts)
        weights = np.exp(heights - heights.max())
        self.check_chances(density, density.state_chances(scouts, weights / weights.sum()))

    def check_draws(self, draws: dict[str, Array]) -> None:
        ranges = {}
        for name, drawn in draws.items():
            own, margin = self._ranges[name], _MARGIN_OF_DRAWS * np.ptp(drawn)
            ranges[name] = own.grown(drawn.min() - margin <= own.first, drawn.max() + margin >= own.last)
        self._grow(ranges)
