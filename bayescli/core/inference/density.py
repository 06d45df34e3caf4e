"""The one interface between a model and the engine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from bayescli.core.inference.metropolis import Move
from bayescli.core.numerics.arrays import Array

_SHIFT_JITTER = 0.02


class Starts(NamedTuple):
    """Where to look for humps: near the prior, near the likelihood's maximum, and between them."""

    points: Array
    units: Array | float = 1.0
    """A guess at each coordinate's standard deviation."""


class Landings(NamedTuple):
    """Where else to look for humps, from one that has been found."""

    points: Array
    are_all: bool
    """False where humps multiply, so that no search could list them."""


class Leap(Protocol):
    """A model's own way from hump to hump."""

    def move(self, points: Array, random: np.random.Generator) -> Move: ...

    def landings(self, point: Array, tried: set[bytes], random: np.random.Generator) -> Landings:
        """`tried` lasts for one search, and is where to note the landings that need not be given again."""


class Shift(NamedTuple):
    """A leap by about this vector, forwards or backwards."""

    vector: Array

    def move(self, points: Array, random: np.random.Generator) -> Move:
        lengths = random.choice([-1, 1], (len(points), 1)) * random.normal(1, _SHIFT_JITTER, (len(points), 1))
        return Move(points + lengths * self.vector, np.zeros(len(points)))

    def landings(self, point: Array, tried: set[bytes], random: np.random.Generator) -> Landings:
        return Landings(np.array([point + self.vector, point - self.vector]), are_all=False)


class LogDensity(ABC):
    """Prior times likelihood on unconstrained coordinates, at points of shape (count, size).

    All constants and Jacobians are kept, so its integral is the evidence.
    """

    size: int
    has_gradient = False
    proposal_bar = 1.0
    """Scales how well independent proposals must do: up where other samplers are quick, down where they are not."""
    steps_per_report = 0.5
    """How many effective draws' worth of steps to take for each point that is reported. More, where that is costly."""
    pilot_per_dimension = 150
    """Points to which a proposal is fitted. More, where they are cheap, reach further into the tails."""
    least_refits = 0
    """Of a proposal that fits well from the start. The logs of scales are always skewed, which some refits catch."""
    reports_per_effective = 1.3
    """At least. More, where the least of very many noisy effective sizes must be enough."""
    evidence_error: float | None = None
    """The error of the log evidence that will do, if it is larger than usual."""
    may_bend = False
    """Whether it may be far from normal, whatever its coordinates. Long, careful trajectories suit that."""
    leaps: Sequence[Leap] = ()
    unleapt_sds: Array | None = None
    """Where the leaps draw nearly all coordinates afresh: the conditional sds of the rest, and 0 for those."""

    @abstractmethod
    def value(self, points: Array) -> Array:
        """Minus infinity, never NaN, where it cannot be computed."""

    def gradient(self, points: Array) -> Array:
        raise NotImplementedError

    def estimate(self, points: Array) -> tuple[Array, Array]:
        """The value, by a shortcut if there is one, and a rigorous bound on the shortcut's error."""
        return self.value(points), np.zeros(len(points))

    def folded(self, points: Array) -> Array:
        """With the humps that only the leaps know of laid on one another, so that a frame can fit them all."""
        return points

    def starts(self) -> Starts:
        return Starts(np.zeros((1, self.size)))

    def quantities(self, points: Array, random: np.random.Generator) -> Array:
        """What is reported of each point: shape (count, quantities)."""
        return points
