"""What a family must say for `mle` to fit it to values."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np

from bayescli.core.mle.estimate import Estimate, LogLikelihood
from bayescli.core.mle.profile import Profiles, Summit, find_summit, profile_ends
from bayescli.core.mle.sample import ValueSample
from bayescli.core.numerics.arrays import Array, Cached, quietly
from bayescli.messages import mle as messages


class Domain(NamedTuple):
    """The values that a family can take."""

    words: str
    excludes: Callable[[Array], Array]


FINITE = Domain(messages.FINITE, lambda values: ~np.isfinite(values))
POSITIVE = Domain(messages.POSITIVE, lambda values: values <= 0)
NOT_NEGATIVE = Domain(messages.NOT_NEGATIVE, lambda values: values < 0)
SHARES = Domain(messages.SHARES, lambda values: (values <= 0) | (values >= 1))
COUNTS = Domain(messages.COUNTS, lambda values: (values < 0) | (values != np.floor(values)))


class Equivariance(NamedTuple):
    """How a family follows a change of its values' origin or unit."""

    relation: Callable[[Array, Array], Array]
    """(values, reference): the values as seen from the reference."""
    restored: Callable[[Array, Array, int], Array]
    """(parameters, references, 1): those of the values themselves; with -1, the way back. References are a column."""
    log_stretch: Callable[[Array], Array] = np.log
    """(references): what each uncensored value's log density gains by the relation."""


class Estimator(ABC):
    parameters: ClassVar[tuple[str, ...]]
    domain: ClassVar[Domain] = POSITIVE
    transforms: ClassVar[tuple[str, ...]] = ("log",)
    """Those of the values, beside the values themselves, whose moments it needs."""
    keeps_rows: ClassVar[bool] = False
    """Whether it needs every value, even where none is censored."""
    equivariance: ClassVar[Equivariance | None] = None

    def __init__(self, sample: ValueSample) -> None:
        self.sample = sample

    @abstractmethod
    def obstacles(self) -> dict[str, Array]:
        """For each reason why a likelihood may have no maximum, a mask of groups."""

    @abstractmethod
    def estimate(self, level: float | None) -> Estimate:
        """For a sample without obstacles; NaN where no peak is found. Without a level, intervals may be left out."""

    @abstractmethod
    def log_likelihood(self, parameters: Array) -> Array:
        """At parameters of shape (..., groups, parameters)."""

    def profile(self, values: Array) -> Array:
        """For one group: the log-likelihood at these values of the first parameter, with any other refitted."""
        return self.log_likelihood(values[:, None, None])[:, 0]


class TwoParameters(Estimator):
    """Coordinates are the logs of positive parameters, and a location as it is."""

    logs: ClassVar[tuple[bool, bool]] = (True, True)
    scale: ClassVar[str] = "log"
    """The transform of the values in which `term` is smooth, if any."""

    @abstractmethod
    def start(self) -> tuple[Array, Array]:
        """Coordinates near the peak, were nothing censored, and their natural units; each of shape (2, groups)."""

    @abstractmethod
    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        """One observation's log density, or its log survival if it is censored."""

    def complete(self, first: Array, second: Array, groups: Array) -> Array:
        """The whole log-likelihood from moments, where nothing is censored."""
        raise NotImplementedError

    @Cached
    def function(self) -> LogLikelihood:
        return self.sample.summed(self.term, self.scale) if self.keeps_rows or self.sample.censored else self.complete

    def obstacles(self) -> dict[str, Array]:
        found = {
            messages.ALL_CENSORED: ~(self.sample.events > 0),
            messages.ALL_THE_SAME: ~(self.sample.variance("x") > 0),
        }
        if self.sample.censored:
            found[messages.ONE_EVENT_VALUE] = ~self.sample.has_value_above_first_event()
        return found

    def guided_start(self) -> tuple[Array, Array]:
        # Many survivors at one time would make the values look far less spread than the lifetimes are.
        return (type(self)(self.sample.with_censoring_evened()) if self.sample.censored else self).start()

    def climb(self) -> Summit:
        return find_summit(self.function, *self.guided_start(), self.sample.events)

    @Cached
    @quietly
    def summit(self) -> Summit:
        return self.climb()

    @quietly
    def estimate(self, level: float | None) -> Estimate:
        peak, covariance = self.summit
        ends = profile_ends(self.function, self.summit, level) if level else np.stack([peak, peak])
        mle, lower, upper = (np.where(self.logs, np.exp(point.T), point.T) for point in (peak, *ends))
        se = np.sqrt(np.einsum("gii->gi", covariance)) * np.where(self.logs, mle, 1 + 0 * mle)
        return Estimate(mle, se, lower, upper, self.function(peak[0], peak[1], np.arange(len(mle))), self.sample.size)

    @quietly
    def log_likelihood(self, parameters: Array) -> Array:
        coordinates = np.where(self.logs, np.log(parameters), parameters)
        return self.function(coordinates[..., 0], coordinates[..., 1], np.arange(len(self.sample.size)))

    @quietly
    def profile(self, values: Array) -> Array:
        zeros = np.zeros(len(values), dtype=int)
        profiles = Profiles(self.function, self.summit, zeros, zeros)
        distance = ((np.log(values) if self.logs[0] else values) - profiles.centre) / profiles.se
        fall, _ = profiles.fall(distance, np.arange(len(values)), np.zeros(len(values)))
        return np.asarray(self.estimate(None).log_likelihood - fall)
