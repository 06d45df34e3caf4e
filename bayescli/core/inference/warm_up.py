"""Tuning, apart from the kernels that it tunes. It stops before any draw is kept.

Each size is nudged by how far the acceptance is from its goal (Robbins and Monro 1951; Andrieu and Thoms 2008).
"""

from __future__ import annotations

import math

import numpy as np

from bayescli.core.inference.hamiltonian import QUARTER_TURN, Stride
from bayescli.core.inference.metropolis import Move, independent_move, walking_move
from bayescli.core.inference.proposals import Blend
from bayescli.core.numerics.arrays import Array

USUAL_ACCEPTANCE, BENT_ACCEPTANCE, CAREFUL_ACCEPTANCE = 0.8, 0.9, 0.95
_LEARNING_RATE = 0.4
_SHORTEST_STEP = 1e-3

WALK_TURNS = 150
_REFITS = 4
_WALK_ACCEPTANCE = 0.35
_FIRST_STRIDE = 1.5  # over the root of the dimensions
_MEMORY = 0.1  # the weight of the latest turn in the independent moves' rate of success
_FIRST_SUCCESS, _TRUSTED_SUCCESS = 0.5, 0.3
_MOST_INDEPENDENT = 0.9  # of the moves


def tuned_stride(stride: Stride, acceptance: Array, goal: float = USUAL_ACCEPTANCE) -> Stride:
    step = stride.step * math.exp(_LEARNING_RATE * (float(acceptance.mean()) - goal))
    return Stride(min(max(step, _SHORTEST_STEP), QUARTER_TURN), stride.arc)


class AdaptiveWalk:
    """Proposes Metropolis moves for a few coordinates. While warming up it learns their shape, and which move suits."""

    def __init__(
        self, proposal: Blend, random: np.random.Generator, turns: int = WALK_TURNS, refits: bool = True
    ) -> None:
        self._refits = refits
        self.proposal, self._random, self._turn, self._turns = proposal, random, 0, turns
        self._stride = _FIRST_STRIDE / math.sqrt(max(len(proposal.heaviest().frame.centre), 1))
        self._success, self._was_independent = _FIRST_SUCCESS, False
        self._history: list[Array] = []

    @property
    def is_warming(self) -> bool:
        return self._turn < self._turns

    @property
    def trusts_proposal(self) -> bool:
        return not self.is_warming and self._success > _TRUSTED_SUCCESS

    def first_points(self, chains: int) -> Array:
        """Spread over the humps, and drawn halfway in from the proposal's heavy tails."""
        parts = [self.proposal.parts[chain % len(self.proposal.parts)] for chain in range(chains)]
        return np.array([(part.frame.centre + part.draw(self._random, 1)[0]) / 2 for part in parts])

    def move(self, points: Array) -> Move:
        if self.is_warming:
            self._was_independent = not self._was_independent
        else:
            self._was_independent = self._random.random() < min(2 * self._success, _MOST_INDEPENDENT)
        if self._was_independent:
            return independent_move(self.proposal, points, self._random)
        return walking_move(self.proposal.heaviest(), self._stride, points, self._random)

    def learn(self, points: Array, taken: Array) -> None:
        """From where the chains are after the last move, and which of them took it."""
        if not self.is_warming:
            return
        self._turn += 1
        if self._was_independent:
            self._success += _MEMORY * (float(taken.mean()) - self._success)
        else:
            self._stride *= math.exp(_LEARNING_RATE * (float(taken.mean()) - _WALK_ACCEPTANCE))
        self._history.append(points)
        if self._refits and self._turn % (self._turns // _REFITS) == 0:
            settled = np.concatenate(self._history[len(self._history) // 3 :])
            self.proposal = self.proposal.fitted(settled, np.ones(len(settled)))
