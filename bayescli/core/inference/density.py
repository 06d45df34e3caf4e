"""The one interface between a model and the engine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array


class Starts(NamedTuple):
    """Where to look for humps: near the prior, near the likelihood's maximum, and between them."""

    points: Array
    units: Array | float = 1.0
    """A guess at each coordinate's standard deviation."""


class Alternative(NamedTuple):
    """Places at any of which one coordinate may have a hump, whatever the others do."""

    coordinate: int
    centres: Array
    widths: Array


class LogDensity(ABC):
    """Prior times likelihood on unconstrained coordinates, at points of shape (count, size).

    All constants and Jacobians are kept, so its integral is the evidence.
    """

    size: int
    has_gradient = False
    is_collapsed = False
    """Most unknowns have been integrated out, and `quantities` draws them, which is what takes the time."""
    steps_per_report = 0.5
    """How many effective draws' worth of steps to take for each point that is reported. More, where that is costly."""
    alternatives: Sequence[Alternative] = ()
    shifts: Sequence[Array] = ()
    """Vectors, each of which leads from some humps to others."""

    @abstractmethod
    def value(self, points: Array) -> Array:
        """Minus infinity, never NaN, where it cannot be computed."""

    def gradient(self, points: Array) -> Array:
        raise NotImplementedError

    def estimate(self, points: Array) -> tuple[Array, Array]:
        """The value, by a shortcut if there is one, and a rigorous bound on the shortcut's error."""
        return self.value(points), np.zeros(len(points))

    def starts(self) -> Starts:
        return Starts(np.zeros((1, self.size)))

    def quantities(self, points: Array, random: np.random.Generator) -> Array:
        """What is reported of each point: shape (count, quantities)."""
        return points
