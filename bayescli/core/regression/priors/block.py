"""A few unknowns that go together, and are not coefficients or group effects: a family's own, or a covariance."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.spec import Priors

_DIFFERENCE = 1e-4


class Block(ABC):
    """Its coordinates u are unconstrained, with shape (points, size)."""

    names: list[str]
    """Its rows in the result."""
    start: Array
    specs: Priors
    """The priors, by row, for people to read."""
    is_proper: bool

    @property
    def size(self) -> int:
        return len(self.start)

    @abstractmethod
    def log_prior(self, u: Array) -> Array:
        """Normalised, and with the Jacobian."""

    @abstractmethod
    def draw(self, random: np.random.Generator, count: int) -> Array:
        """Coordinates from its prior, which must be proper. An intercept that it absorbs is a further column."""

    @abstractmethod
    def rows(self, u: Array) -> Array:
        """Shape (points, names)."""

    @abstractmethod
    def supports(self) -> list[tuple[float, float]]:
        """Of each row."""


class Extras(Block):
    """What a family's likelihood takes beside the linear predictor."""

    absorbs_intercept = False
    """Its rows are thresholds on the linear predictor. They are reported less the intercept, which has no row."""
    intercept_is_centred = False
    """Then: whether `intercept_log_prior` wants the intercept at the predictors' means."""

    @abstractmethod
    def values(self, u: Array) -> Array:
        """As the likelihood takes them: the rows, with any known values among them."""

    @abstractmethod
    def values_of(self, rows: Array) -> Array: ...

    def pulled_back(self, u: Array, slopes: Array) -> Array:
        """A gradient in the values, as one in the coordinates."""
        around = u + _DIFFERENCE * np.vstack([np.eye(self.size), -np.eye(self.size)])[:, None]
        ahead, behind = self.values(around.reshape(-1, self.size)).reshape(2, self.size, *slopes.shape)
        return np.asarray(np.einsum("cpv,pv->pc", ahead - behind, slopes) / (2 * _DIFFERENCE))

    def unconstrained(self) -> Extras:
        """The same without any bounds that its priors set, for maximum likelihood."""
        return self

    def held(self) -> Extras:
        """The same, fixed at ordinary values where that makes sense."""
        return self

    def intercept_log_prior(self, u: Array, intercept: Array) -> Array:
        """The part of its prior that depends on an absorbed intercept."""
        return np.zeros(len(u))
