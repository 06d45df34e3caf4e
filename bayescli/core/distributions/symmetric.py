"""Location-scale distributions, and their positive halves."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayescli.core.densities.bounded import UNIFORM
from bayescli.core.densities.positive import HALF_CAUCHY, HALF_NORMAL
from bayescli.core.densities.symmetric import LAPLACE, NORMAL, STUDENT, student_log_tail_weight
from bayescli.core.distributions.marginal import ClosedForm
from bayescli.core.distributions.parametric import Parametric
from bayescli.core.numerics.arrays import Array, quietly

_PURE_POWER = 1e9  # this many scales out, a t's tail is a power of x to all digits


class Symmetric(Parametric, ClosedForm):
    per_group: ClassVar[tuple[str, ...]] = ("location", "scale")
    location: Array
    scale: Array

    def __init__(self, location: ArrayLike, scale: ArrayLike) -> None:
        self._set(location, scale)

    @abstractmethod
    def _standard_quantile(self, p: Array) -> Array:
        """For p up to one half."""

    def mean(self) -> Array:
        return self.location

    def mode(self) -> Array:
        return self.location

    def _guess(self, p: Array, upper: bool) -> Array:
        distance = np.where(p == 0.5, 0.0, self.scale * self._standard_quantile(p))
        return np.asarray(self.location - distance if upper else self.location + distance)

    def highest_density(self, level: float) -> dict[str, Array]:
        return {"lower": self.quantile((1 - level) / 2), "upper": self.isf((1 - level) / 2)}


class Normal(Symmetric):
    density = NORMAL

    def matching(self, mean: Array, sd: Array) -> "Normal":
        return Normal(mean, sd)

    def sd(self) -> Array:
        return self.scale

    def _standard_quantile(self, p: Array) -> Array:
        return np.asarray(special.ndtri(p))


class Laplace(Symmetric):
    density = LAPLACE

    def sd(self) -> Array:
        return np.asarray(np.sqrt(2) * self.scale)

    def _standard_quantile(self, p: Array) -> Array:
        return np.asarray(np.log(2 * p))


class StudentT(Symmetric):
    density = STUDENT
    per_group = ("df", "location", "scale")
    df: Array

    def __init__(self, df: ArrayLike, location: ArrayLike, scale: ArrayLike) -> None:
        self._set(df, location, scale)

    def mean(self) -> Array:
        return np.where(self.df > 1, self.location, np.nan)

    @quietly
    def sd(self) -> Array:
        return np.where(self.df > 2, self.scale * np.sqrt(self.df / (self.df - 2)), np.nan)

    def _standard_quantile(self, p: Array) -> Array:
        if len(p) > 1 and (p == p[0]).all() and (self.df == self.df[0]).all():
            return self.take(slice(1))._standard_quantile(p[:1])
        standard = StudentT(self.df, 0, 1)
        power_law = -np.exp((student_log_tail_weight(self.df) - np.log(p)) / self.df)
        far = power_law < -_PURE_POWER * np.sqrt(1 + self.df)
        checked = super(ClosedForm, standard)._invert(np.where(far, 0, p), False, special.stdtrit(self.df, p))
        return np.where(far, power_law, checked)


class Half(Parametric, ClosedForm):
    """|X| for a normal or Cauchy X centred on zero."""

    per_group = ("scale",)
    scale: Array

    def __init__(self, scale: ArrayLike, cauchy: bool = False) -> None:
        self._set(scale)
        self.cauchy, self.density = cauchy, HALF_CAUCHY if cauchy else HALF_NORMAL

    def mean(self) -> Array:
        return np.asarray(self.scale * (np.nan if self.cauchy else np.sqrt(2 / np.pi)))

    def sd(self) -> Array:
        return np.asarray(self.mean() * np.sqrt(np.pi / 2 - 1))

    def mode(self) -> Array:
        return np.zeros(len(self))

    def _edge_of_highest_density(self) -> Array:
        return np.full(len(self), -np.inf)

    def _guess(self, p: Array, upper: bool) -> Array:
        if self.cauchy:
            return np.asarray(self.scale * np.tan(p * np.pi / 2) ** (-1 if upper else 1))
        return np.asarray(self.scale * np.sqrt(2) * (special.erfcinv if upper else special.erfinv)(p))


class Uniform(Parametric, ClosedForm):
    density = UNIFORM
    per_group = ("low", "high")
    low: Array
    high: Array

    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        self._set(low, high)

    def mean(self) -> Array:
        return np.asarray(self.low / 2 + self.high / 2)

    def sd(self) -> Array:
        return np.asarray((self.high - self.low) / np.sqrt(12))

    def mode(self) -> Array:
        return np.full(len(self), np.nan)

    def _guess(self, p: Array, upper: bool) -> Array:
        distance = p * (self.high - self.low)
        return np.asarray(self.high - distance if upper else self.low + distance)


class Point(ClosedForm):
    """All the mass at one value; with NaN, a quantity of which nothing can be said yet."""

    discrete = True
    per_group = ("value",)
    value: Array

    def __init__(self, value: ArrayLike) -> None:
        self._set(value)

    def mean(self) -> Array:
        return self.value

    def sd(self) -> Array:
        return np.asarray(np.abs(0 * self.value))

    def mode(self) -> Array:
        return self.value

    def _tail(self, x: Array, upper: bool) -> Array:
        return np.asarray((self.value > x if upper else self.value <= x) + self.sd())

    def _log_density(self, x: Array) -> Array:
        return np.asarray(np.where(x == self.value, np.inf, -np.inf) + self.sd())

    def _guess(self, p: Array, upper: bool) -> Array:
        return self.value

    def highest_density(self, level: float) -> dict[str, Array]:
        return {"lower": self.value, "upper": self.value}
