"""Values whose spread is tiny beside their size are fitted relative to their mean.

Their own logs, and a parameter of their size, would have too few digits left to tell the values apart.
"""

import numpy as np

from bayescli.core.mle.estimate import Estimate
from bayescli.core.mle.estimator import Equivariance, Estimator
from bayescli.core.mle.sample import ValueSample
from bayescli.core.numerics.arrays import Array, quietly

_BUNCHED = 1e-4
"""A standard deviation below this share of the mean."""


def estimator_for(kind: type[Estimator], sample: ValueSample) -> Estimator:
    is_bunched = np.sqrt(sample.variance("x")) < _BUNCHED * np.abs(sample.mean("x"))
    if kind.equivariance and (kind.keeps_rows or sample.censored) and is_bunched.any():
        return RelativeEstimator(kind, kind.equivariance, sample)
    return kind(sample)


class RelativeEstimator(Estimator):
    def __init__(self, kind: type[Estimator], equivariance: Equivariance, sample: ValueSample) -> None:
        super().__init__(sample)
        references = sample.mean("x")
        self._inner = kind(sample.relative_to(references, equivariance.relation))
        self._restored, self._references = equivariance.restored, references[:, None]
        self._gain = sample.events * equivariance.log_stretch(references)

    def obstacles(self) -> dict[str, Array]:
        return self._inner.obstacles()

    @quietly
    def estimate(self, level: float | None) -> Estimate:
        found = self._inner.estimate(level)

        def restored(parameters: Array) -> Array:
            return self._restored(parameters, self._references, 1)

        # The change is a factor or a shift, and only a factor touches a standard error.
        zero = np.zeros_like(found.se)
        se = np.where(restored(zero) == 0, restored(found.se), found.se)
        peak = found.log_likelihood - self._gain
        return Estimate(restored(found.mle), se, restored(found.lower), restored(found.upper), peak, self.sample.size)

    def log_likelihood(self, parameters: Array) -> Array:
        return np.asarray(self._inner.log_likelihood(self._restored(parameters, self._references, -1)) - self._gain)

    def profile(self, values: Array) -> Array:
        relative = self._restored(values[:, None], self._references, -1)[:, 0]
        return np.asarray(self._inner.profile(relative) - self._gain)
