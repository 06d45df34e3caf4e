"""Priors that are written out in full, of any families, evaluated together. The last axis runs over them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bayescli.core.densities import DENSITIES
from bayescli.core.densities.density import Density
from bayescli.core.distributions.named import BUILDERS
from bayescli.core.numerics.arrays import Array
from bayescli.core.spec import Spec

_ONE_SD_EACH_WAY = np.array([0.16, 0.5, 0.84])
_FAR_OUT = np.array([1 - 1e-6])


class Alike(NamedTuple):
    """The priors of one family."""

    name: str
    members: Array
    density: Density
    parameters: Array


class FixedPriors:
    def __init__(self, specs: list[Spec]) -> None:
        self.size, self.families = len(specs), list[Alike]()
        for name in dict.fromkeys(spec.name for spec in specs):
            members = np.flatnonzero([spec.name == name for spec in specs])
            parameters = np.array([specs[member].parameters for member in members]).T
            self.families.append(Alike(name, members, DENSITIES[name], parameters))
        self.low = self.each(lambda family: family.density.support(*family.parameters)[0])
        self.high = self.each(lambda family: family.density.support(*family.parameters)[1])
        self.tail_indices = self.each(lambda family: family.density.tail_index(*family.parameters))
        self._is_bounded = bool(np.isfinite(self.low).any())

    def each(self, answer: Callable[[Alike], Any], shape: tuple[int, ...] = ()) -> Array:
        result = np.empty((*shape, self.size))
        for family in self.families:
            result[..., family.members] = answer(family)
        return result

    def log_density(self, values: Array) -> Array:
        logs = self.each(lambda f: f.density.log_density(values[..., f.members], *f.parameters), values.shape[:-1])
        return np.where((values >= self.low) & (values <= self.high), logs, -np.inf) if self._is_bounded else logs

    def slope(self, values: Array) -> Array:
        return self.each(lambda f: f.density.slope("x", values[..., f.members], *f.parameters), values.shape[:-1])

    def quantiles(self, shares: Array) -> Array:
        return self.each(lambda f: BUILDERS[f.name](*f.parameters).quantile(shares[:, None]), shares.shape)

    @cached_property
    def centres_and_widths(self) -> tuple[Array, Array]:
        """Of the normal distributions with the same median and central spread."""
        low, middle, high = self.quantiles(_ONE_SD_EACH_WAY)
        # A prior such as gamma(0.001, 1) has all these quantiles at 0, to the last digit.
        widths = np.maximum((high - low) / 2, np.sqrt(np.finfo(float).eps) * self.quantiles(_FAR_OUT)[0])
        return middle, np.where(self.low == 0, widths, (high - low) / 2)
