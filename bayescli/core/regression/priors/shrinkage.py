"""A prior on many slopes whose scale is learned from them: slope = mean + scale * unit * z, for a standard z."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from bayescli.core.densities import DENSITIES
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.priors.scales import weak_scale_prior
from bayescli.core.spec import Spec


class Shrinkage:
    name: ClassVar[str]
    form: ClassVar[str] = "normal"
    """The distribution of z."""
    scale_row: ClassVar[str] = "prior_sd"
    standardises: ClassVar[bool] = True
    """It is set on centred predictors, for one sd of each; else on the slopes as they are reported."""
    mean_prior: ClassVar[Spec | None] = None
    """The default prior of the slopes' mean, if that is learned too."""
    tail_index: ClassVar[float] = np.inf
    has_mode: ClassVar[bool] = True

    def scale_prior(self, unit: float, slopes: int) -> Spec:
        """The default, for a response whose spread is `unit`."""
        return weak_scale_prior(unit)

    def log_density(self, z: Array) -> Array:
        return DENSITIES[self.form].log_density(z, 0.0, 1.0)

    def draw(self, random: np.random.Generator, count: int) -> Array:
        return np.asarray(DENSITIES[self.form].draw(random, (count,), 0.0, 1.0))

    def force(self, z: Array) -> Array:
        """The slope of the log density, or something near it that a sampler can follow."""
        return DENSITIES[self.form].slope("x", z, 0.0, 1.0)


class LocalShrinkage(Shrinkage, ABC):
    """z is normal, given a local variance of its own."""

    scale_row = "prior_scale"
    sweeps_per_draw: ClassVar[int]
    """Of one slope at a time: about as many as it takes to forget the last draw."""

    @abstractmethod
    def redraw_variances(self, z: Array, variances: Array, random: np.random.Generator) -> Array:
        """A Gibbs step on the local variances."""

    @abstractmethod
    def variance_log_density(self, variances: Array) -> Array:
        """Of their logs, up to a constant."""

    def rescaled_log_density(self, z: Array, variances: Array, ratios: Array) -> Array:
        """If each chain's shared scale were so many times larger, while its slopes and their own prior sds stayed."""
        return np.asarray(self.variance_log_density(variances / ratios[..., None] ** 2).sum(axis=-1))
