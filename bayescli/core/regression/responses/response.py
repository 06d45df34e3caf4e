"""What a regression family must say: how the response is distributed, given its linear predictor eta.

Arrays of eta have shape (points, rows), and those of the family's own unknowns, its extras, (points, extras).
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum, auto
from typing import ClassVar, NamedTuple, Self

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.design import Design
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.priors.block import Extras
from bayescli.core.regression.priors.scales import Scales
from bayescli.core.regression.priors.written import WrittenPriors
from bayescli.core.spec import AUTO_WIDTH, Spec
from bayescli.text import exact

HALF_A_COUNT = 0.5
"""Added to a count that may be zero, to keep its log finite."""
_DIFFERENCE = 1e-4  # in eta, over which a log link's slope is straight to nine digits


class Observed(Enum):
    """What the response's column holds. The reader checks it, and knows which flags go with it."""

    NUMBER = auto()
    POSITIVE = auto()
    TIME = auto()
    """Positive, and perhaps censored."""
    COUNT = auto()
    SUCCESSES = auto()
    LEVEL = auto()


class ResponseSummary(NamedTuple):
    """What a family has seen of the response. It is saved with the draws, since the rows are not."""

    typical: float = 0.0
    """The linear predictor that fits all rows alike."""
    levels: Sequence[str] = ()
    values: Sequence[float] = ()
    """The number that stands for each level."""
    counts: Sequence[float] = ()
    """The rows of each level."""
    needs_proper_intercept: bool = False
    """The rows are separated in such a way that a flat one leaves no posterior."""

    def named_levels(self) -> tuple[str, ...]:
        """Lowest first, unless they are the numbers that stand for them."""
        return () if list(self.levels) == list(map(exact, self.values)) else tuple(self.levels)


class Response(ABC):
    name: ClassVar[str]
    observed: ClassVar[Observed]
    multiplies: ClassVar[str] = ""
    """What exp(coefficient) multiplies; nothing under the identity link."""
    is_normal: ClassVar[bool] = False
    is_log_concave: ClassVar[bool] = True
    """In eta. If not, outliers can make several humps."""
    levels_off: ClassVar[tuple[str, ...]] = ()
    """The extras that make it a simpler family as they grow, so that the data never rule out large values."""

    def __init__(self, summary: ResponseSummary | None = None) -> None:
        self.summary = summary or ResponseSummary()

    @classmethod
    def of(cls, rows: CodedRows, levels: Sequence[str]) -> Self:
        """For these rows, whose response is a position from 1 among the `levels`, if any are named."""
        return cls()

    @property
    def is_discrete(self) -> bool:
        return self.observed in (Observed.COUNT, Observed.SUCCESSES, Observed.LEVEL)

    def unit(self, design: Design, known_noise: float) -> float:
        """The spread of the response on the scale of eta, by which the default priors are scaled."""
        return 1.0

    def intercept_prior(self, design: Design, unit: float) -> Spec:
        """The default, at the predictors' means."""
        return Spec("normal", (self.summary.typical, AUTO_WIDTH))

    def extras(self, written: WrittenPriors, unit: float, base: Spec) -> Extras:
        return Scales({}, {})

    @abstractmethod
    def rough_predictor(self, rows: CodedRows) -> Array:
        """An eta that fits each row by itself."""

    @abstractmethod
    def kernel(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        """Each row's log-likelihood, but for the normaliser."""

    @abstractmethod
    def normaliser(self, rows: CodedRows, extras: Array) -> Array | float:
        """The rest, which may depend on a row's response and trials, and not on its eta."""

    @abstractmethod
    def slope(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        """Of each row's log-likelihood, in its eta."""

    @abstractmethod
    def extra_slopes(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        """Of the whole log-likelihood, in each extra."""

    def curvature(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        """Minus the second derivative of each row's log-likelihood."""
        behind, ahead = (self.slope(rows, eta + step, extras) for step in (-_DIFFERENCE, _DIFFERENCE))
        return np.asarray((behind - ahead) / (2 * _DIFFERENCE))

    def log_likelihood(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        return np.asarray(self.kernel(rows, eta, extras) + self.normaliser(rows, extras))

    @abstractmethod
    def mean(self, rows: CodedRows, eta: Array, extras: Array) -> Array: ...

    @abstractmethod
    def draw(self, rows: CodedRows, eta: Array, extras: Array, random: np.random.Generator) -> Array: ...

    def has_few_values(self, rows: CodedRows) -> bool:
        return False

    def chances(self, eta: Array, extras: Array) -> tuple[Array, Array]:
        """Those few values, and their chances averaged over the points: (values, rows)."""
        raise NotImplementedError

    def support(self, rows: CodedRows) -> tuple[Array | float, Array | float]:
        return (-np.inf if self.observed is Observed.NUMBER else 0.0), np.inf

    def tail_index(self, extras: Extras, mean_only: bool) -> float:
        """The order below which one observation, or its mean, has moments, whatever the extras may be."""
        return np.inf
