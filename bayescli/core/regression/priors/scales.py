"""Positive unknowns and their priors: the noise, a family's shape, a learned prior's width, a group term's sd."""

from __future__ import annotations

import numpy as np

from bayescli.core.densities import DENSITIES
from bayescli.core.distributions.named import distribution
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.links import LOG, logit_link
from bayescli.core.regression.priors.block import Extras
from bayescli.core.spec import FLAT, KNOWN, LOG_FLAT, Priors, Spec
from bayescli.errors import BayesError
from bayescli.messages import regression as messages

WIDEST_SCALE = 5.0
"""In its coordinate: the sd that a search gives a scale whose density is flat."""
_PLAUSIBLE = np.array([[0.99], [0.01]])  # the upper tails between which a search may start


def weak_scale_prior(mean: float) -> Spec:
    return Spec("exponential", (1 / mean,))


class ScalePrior:
    """A density on the positive half-line, in units of `unit`. A distribution on both sides is cut at zero."""

    def __init__(self, spec: Spec, unit: Array | float = 1.0) -> None:
        self.spec, self.unit, self.link = spec, unit, LOG
        self.is_proper, self.reaches_zero = spec not in (FLAT, LOG_FLAT), True
        self.tail_index = -1.0 if spec == FLAT else 0.0
        if not self.is_proper:
            return
        self._distribution = distribution(spec)
        self._mass = float(self._distribution.sf(0)[0])
        if spec.name not in DENSITIES or not self._mass > 0:
            raise BayesError(messages.not_for_a_scale(str(spec)))
        self._density, self._parameters = DENSITIES[spec.name], [np.array([value]) for value in spec.parameters]
        low, high = self._density.support(*spec.parameters)
        self.tail_index = self._distribution.tail_index()
        self.reaches_zero = low <= 0 and spec.name not in ("invgamma", "lognormal")
        if high < np.inf:
            self.link = logit_link(max(low, 0), high)

    def draw(self, random: np.random.Generator, count: int) -> Array:
        """On the scale of the link."""
        values = self.unit * self._distribution.isf(self._mass * random.random((count, 1)))
        return np.asarray(self.link.inverse(np.maximum(values, np.finfo(float).tiny)))

    def log_density(self, u: Array) -> Array:
        """On the scale of the link."""
        if not self.is_proper:
            return u if self.spec == FLAT else np.zeros_like(u)
        if self._density.on_link:
            return np.asarray(self._density.on_link(u - np.log(self.unit), *self._parameters))
        log_density = self._density.log_density(self.link.forward(u) / self.unit, *self._parameters)
        return np.asarray(log_density + self.link.log_slope(u) - np.log(self._mass * self.unit))

    def typical(self, guess: float) -> float:
        """The guess, moved to where the prior allows."""
        if not self.is_proper:
            return guess
        low, high = self._distribution.isf(self._mass * _PLAUSIBLE)[:, 0] * np.mean(self.unit)
        return float(np.clip(guess, low, high))

    def start(self, guess: float) -> float:
        """On the scale of the link."""
        place = float(self.link.inverse(np.array(self.typical(guess))))
        return place if np.isfinite(place) else 0.0


class Scales(Extras):
    """Independent positive unknowns, of which some may be known."""

    def __init__(self, specs: Priors, guesses: dict[str, float]) -> None:
        self.specs, self._guesses = specs, guesses
        self.known = {name: spec.parameters[0] for name, spec in specs.items() if spec.name == KNOWN}
        self.priors = {name: ScalePrior(spec) for name, spec in specs.items() if name not in self.known}
        self.names = list(self.priors)
        self.start = np.array([prior.start(guesses[name]) for name, prior in self.priors.items()])
        self.is_proper = all(prior.is_proper for prior in self.priors.values())
        self._free = np.array([name in self.priors for name in specs], dtype=bool)

    def log_prior(self, u: Array) -> Array:
        return sum((prior.log_density(own) for prior, own in zip(self.priors.values(), u.T)), np.zeros(len(u)))

    def draw(self, random: np.random.Generator, count: int) -> Array:
        return np.hstack([np.empty((count, 0)), *(prior.draw(random, count) for prior in self.priors.values())])

    def rows(self, u: Array) -> Array:
        rows = np.empty_like(u)
        for column, prior in enumerate(self.priors.values()):
            rows[:, column] = prior.link.forward(u[:, column])
        return rows

    def supports(self) -> list[tuple[float, float]]:
        return [prior.link.support for prior in self.priors.values()]

    def values(self, u: Array) -> Array:
        return self.values_of(self.rows(u))

    def values_of(self, rows: Array) -> Array:
        if not self.known:
            return rows
        values = np.empty((len(rows), len(self.specs)))
        values[:, self._free], values[:, ~self._free] = rows, list(self.known.values())
        return values

    def coordinates(self, factor: float) -> Array:
        """Of this multiple of the data's own guesses, whatever the priors say, as far as their bounds allow."""
        places = [prior.link.inverse(np.array(factor * self._guesses[name])) for name, prior in self.priors.items()]
        return np.where(np.isfinite(places), places, self.start)

    def held(self) -> Scales:
        return Scales(self.specs | {name: Spec(KNOWN, (self._guesses[name],)) for name in self.priors}, self._guesses)

    def unconstrained(self) -> Scales:
        return Scales(self.specs | dict.fromkeys(self.priors, LOG_FLAT), self._guesses)
