"""Location-scale distributions, and their positive halves."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayescli.core.distributions.marginal import ClosedForm
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI


class Symmetric(ClosedForm):
    per_group: ClassVar[tuple[str, ...]] = ("location", "scale")
    location: Array
    scale: Array

    def __init__(self, location: ArrayLike, scale: ArrayLike) -> None:
        self._set(location, scale)

    @abstractmethod
    def _standard_cdf(self, z: Array) -> Array: ...

    @abstractmethod
    def _standard_quantile(self, p: Array) -> Array:
        """For p up to one half."""

    @abstractmethod
    def _standard_log_density(self, z: Array) -> Array: ...

    def mean(self) -> Array:
        return self.location

    def mode(self) -> Array:
        return self.location

    def _tail(self, x: Array, upper: bool) -> Array:
        z = (x - self.location) / self.scale
        return self._standard_cdf(-z if upper else z)

    def _log_density(self, x: Array) -> Array:
        return np.asarray(self._standard_log_density((x - self.location) / self.scale) - np.log(self.scale))

    def _guess(self, p: Array, upper: bool) -> Array:
        distance = np.where(p == 0.5, 0.0, self.scale * self._standard_quantile(p))
        return np.asarray(self.location - distance if upper else self.location + distance)

    def highest_density(self, level: float) -> dict[str, Array]:
        return {"lower": self.quantile((1 - level) / 2), "upper": self.isf((1 - level) / 2)}


class Normal(Symmetric):
    def matching(self, mean: Array, sd: Array) -> "Normal":
        return Normal(mean, sd)

    def sd(self) -> Array:
        return self.scale

    def _standard_cdf(self, z: Array) -> Array:
        return np.asarray(special.ndtr(z))

    def _standard_quantile(self, p: Array) -> Array:
        return np.asarray(special.ndtri(p))

    def _standard_log_density(self, z: Array) -> Array:
        return np.asarray(-0.5 * z * z - LOG_ROOT_TWO_PI)


class Laplace(Symmetric):
    def sd(self) -> Array:
        return np.asarray(np.sqrt(2) * self.scale)

    def _standard_cdf(self, z: Array) -> Array:
        half = np.exp(-np.abs(z)) / 2
        return np.where(z < 0, half, 1 - half)

    def _standard_quantile(self, p: Array) -> Array:
        return np.asarray(np.log(2 * p))

    def _standard_log_density(self, z: Array) -> Array:
        return np.asarray(-np.abs(z) - np.log(2))


class StudentT(Symmetric):
    per_group = ("df", "location", "scale")
    df: Array

    def __init__(self, df: ArrayLike, location: ArrayLike, scale: ArrayLike) -> None:
        self._set(df, location, scale)

    def tail_index(self) -> float:
        return float(self.df.min())

    def mean(self) -> Array:
        return np.where(self.df > 1, self.location, np.nan)

    @quietly
    def sd(self) -> Array:
        return np.where(self.df > 2, self.scale * np.sqrt(self.df / (self.df - 2)), np.nan)

    def _log_height(self) -> Array:
        half = self.df / 2
        return np.asarray(np.log(special.poch(half, 0.5) / np.sqrt(half)) - LOG_ROOT_TWO_PI)

    def _log_tail_weight(self) -> Array:
        """Far out, where z squared overflows inside scipy, the tail is this weight times |z|^-df."""
        return np.asarray(self._log_height() + (self.df - 1) / 2 * np.log(self.df))

    def _standard_cdf(self, z: Array) -> Array:
        tail: Array = special.stdtr(self.df, z)
        if (far := np.abs(z) > 1e100).any():
            power_law = np.exp(self._log_tail_weight() - self.df * np.log(np.abs(z)))
            tail = np.where(far, np.where(z < 0, power_law, 1 - power_law), tail)
        return tail

    def _standard_quantile(self, p: Array) -> Array:
        if len(p) > 1 and (p == p[0]).all() and (self.df == self.df[0]).all():
            return self.take(slice(1))._standard_quantile(p[:1])
        standard = StudentT(self.df, 0, 1)
        power_law = -np.exp((self._log_tail_weight() - np.log(p)) / self.df)
        far = power_law < -1e9 * np.sqrt(1 + self.df)
        checked = super(ClosedForm, standard)._invert(np.where(far, 0, p), False, special.stdtrit(self.df, p))
        return np.where(far, power_law, checked)

    def _standard_log_density(self, z: Array) -> Array:
        ratio = np.abs(z) / np.sqrt(self.df)
        log_bulk = np.where(ratio > 1e100, 2 * np.log(ratio), np.log1p(ratio * ratio))
        return np.asarray(self._log_height() - (self.df + 1) / 2 * log_bulk)


class Half(ClosedForm):
    """|X| for a normal or Cauchy X centred on zero."""

    per_group = ("scale",)
    scale: Array

    def __init__(self, scale: ArrayLike, cauchy: bool = False) -> None:
        self._set(scale)
        self.cauchy = cauchy

    def support(self) -> tuple[float, float]:
        return 0.0, np.inf

    def tail_index(self) -> float:
        return 1.0 if self.cauchy else np.inf

    def mean(self) -> Array:
        return np.asarray(self.scale * (np.nan if self.cauchy else np.sqrt(2 / np.pi)))

    def sd(self) -> Array:
        return np.asarray(self.mean() * np.sqrt(np.pi / 2 - 1))

    def mode(self) -> Array:
        return np.zeros(len(self))

    def _edge_of_highest_density(self) -> Array:
        return np.full(len(self), -np.inf)

    def _tail(self, x: Array, upper: bool) -> Array:
        z = x / self.scale
        if self.cauchy:
            return np.asarray(np.arctan(1 / z if upper else z) * 2 / np.pi)
        return np.asarray((special.erfc if upper else special.erf)(z / np.sqrt(2)))

    def _log_density(self, x: Array) -> Array:
        z = x / self.scale
        shape = -2 * np.log(np.hypot(1, z)) - np.log(np.pi) if self.cauchy else -z * z / 2 - LOG_ROOT_TWO_PI
        return np.asarray(shape + np.log(2 / self.scale))

    def _guess(self, p: Array, upper: bool) -> Array:
        if self.cauchy:
            return np.asarray(self.scale * np.tan(p * np.pi / 2) ** (-1 if upper else 1))
        return np.asarray(self.scale * np.sqrt(2) * (special.erfcinv if upper else special.erfinv)(p))


class Uniform(ClosedForm):
    per_group = ("low", "high")
    low: Array
    high: Array

    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        self._set(low, high)

    def support(self) -> tuple[Array, Array]:
        return self.low, self.high

    def mean(self) -> Array:
        return np.asarray(self.low / 2 + self.high / 2)

    def sd(self) -> Array:
        return np.asarray((self.high - self.low) / np.sqrt(12))

    def mode(self) -> Array:
        return np.full(len(self), np.nan)

    def _tail(self, x: Array, upper: bool) -> Array:
        return np.asarray((self.high - x if upper else x - self.low) / (self.high - self.low))

    def _log_density(self, x: Array) -> Array:
        return np.asarray(0 * x - np.log(self.high - self.low))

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
