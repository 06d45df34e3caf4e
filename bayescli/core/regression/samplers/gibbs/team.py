"""Chains that share a thread, and the move of their scales. Each kind moves the other unknowns in its own way."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from bayescli.core.inference.metropolis import accepts
from bayescli.core.inference.proposals import Blend
from bayescli.core.inference.warm_up import WALK_TURNS, AdaptiveWalk
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.gaussian.dual import DualFactor
from bayescli.core.regression.gaussian.factor import Factor
from bayescli.core.regression.samplers.whitened import Whitened

_Factor = TypeVar("_Factor", Factor, DualFactor)


class Team(ABC):
    draws_per_effective = 4.0
    """How many to make before the diagnostics are first asked."""
    refits = True

    def __init__(self, density: Whitened, proposal: Blend, chains: int, random: np.random.Generator) -> None:
        self._density, self._system, self._plan, self._random = density, density.system, density.plan, random
        self._walk = AdaptiveWalk(proposal, random, self._warming_turns(), self.refits)
        self._start = self._walk.first_points(chains)
        self.record: list[Array] = []
        """For each turn: the scales, and the log density less that of the normals' proposal."""

    def _warming_turns(self) -> int:
        return WALK_TURNS

    def gradients_per_turn(self) -> int:
        return 0

    @abstractmethod
    def steps(self) -> Iterator[Array]:
        """What `Plan.tracked` gives, for each turn after the warm-up."""

    def _move_scales(self, factor: _Factor, gain: Callable[[_Factor], Array] | None = None) -> tuple[_Factor, Array]:
        """`gain` is what a move gains apart from the factor's own density. Also returns which chains moved."""
        taken = np.zeros(len(self._start), dtype=bool)
        if self._start.size:
            move = self._walk.move(factor.points)
            moved = factor.at(move.points)
            log_gain = moved.log_density - factor.log_density + move.log_bias + (gain(moved) if gain else 0)
            taken = accepts(log_gain, self._random)
            factor = moved.where(taken, factor)
        self._walk.learn(factor.points if self._start.size else self._start, taken)
        return factor, taken
