"""The mathematics of a family in which two counts add to the prior's two parameters: beta, and gamma."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from bayescli.core.conjugate.family import Family
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array

Pair = tuple[Array, Array]


class CountModel(Family, ABC):
    """`first` and `second` are a pair of counts, or a pair of parameters."""

    row: ClassVar[str]
    columns: ClassVar[tuple[str, str]]

    @abstractmethod
    def marginal(self, first: Array, second: Array) -> Marginal: ...

    @abstractmethod
    def likelihood(self, first: Array, second: Array) -> Marginal:
        """Scaled to a density."""

    @abstractmethod
    def size(self, first: Array, second: Array) -> Array:
        """The trials, or the exposure, that a pair amounts to."""

    @abstractmethod
    def variance(self, rates: Array) -> Array:
        """Of the count in one trial, or in one unit of exposure."""

    @abstractmethod
    def counts(self, rates: Array, sizes: Array) -> Pair:
        """The pair of this size whose rate is the nearest possible."""

    @abstractmethod
    def rarer_expected(self, first: Array, second: Array) -> Array:
        """How many events each group would expect at the pooled rate, or how many failures if those are fewer."""

    @abstractmethod
    def vague_prior(self, first: Array, second: Array) -> Pair:
        """For each group, a proper prior that yields to any of its data."""

    @abstractmethod
    def pooled_prior(self, first: Array, second: Array) -> Pair:
        """For each group, the prior whose mean is the pooled rate, and which weighs as much as one event."""

    @abstractmethod
    def log_evidence(self, first: Array, second: Array, prior: tuple[float, ...] | Pair) -> Array: ...

    @abstractmethod
    def log_likelihood(self, first: Array, second: Array, point: tuple[float, ...]) -> Array:
        """Refuses a point that is not one possible value."""

    @abstractmethod
    def predictive(self, first: Array, second: Array, size: float) -> Marginal: ...

    @abstractmethod
    def simulate(self, rates: Array, size: float, random: np.random.Generator) -> Array:
        """A count at each rate."""
