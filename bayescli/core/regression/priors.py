"""Priors on the scales of a model: the noise, a learned prior's width, a group term's sd."""

import numpy as np

from bayescli.core.distributions.named import distribution
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.links import LOG, logit_link
from bayescli.core.spec import FLAT, Spec
from bayescli.errors import BayesError

AUTO, LOG_FLAT = Spec("auto"), Spec("log-flat")
KNOWN = "known"
AUTO_WIDTH = 2.5
"""In standard deviations of the response, for one of the predictor."""


class ScalePrior:
    """A density on the positive half-line, in units of `unit`. A distribution on both sides is cut at zero."""

    def __init__(self, spec: Spec, unit: Array | float = 1.0) -> None:
        self.spec, self.unit, self.link = spec, unit, LOG
        self.is_proper, self.reaches_zero = spec not in (FLAT, LOG_FLAT), True
        self.tail_index = -1.0 if spec == FLAT else 0.0
        if not self.is_proper:
            return
        self._distribution = distribution(spec)
        low, high = (float(np.max(end)) for end in self._distribution.support())
        if len(self._distribution) > 1 or not (mass := float(self._distribution.sf(0)[0])) > 0:
            raise BayesError(f"{spec} cannot be the prior of a standard deviation, which is positive")
        self._mass, self.tail_index = mass, self._distribution.tail_index()
        self.reaches_zero = low <= 0 and spec.name not in ("invgamma", "lognormal")
        if high < np.inf:
            self.link = logit_link(max(low, 0), high)

    def log_density(self, u: Array) -> Array:
        """On the scale of the link."""
        if not self.is_proper:
            return u * (self.spec == FLAT)
        log_density = self._distribution.log_density(self.link.forward(u) / self.unit)
        return np.asarray(log_density + self.link.log_slope(u) - np.log(self._mass * self.unit))

    def typical(self, guess: float) -> float:
        """The guess, moved to where the prior allows."""
        if not self.is_proper:
            return guess
        low, high = self._distribution.isf(self._mass * np.array([[0.99], [0.01]]))[:, 0] * np.mean(self.unit)
        return float(np.clip(guess, low, high))
