"""Which observations a result gives the probability of, in a few numbers that add over batches in any order."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayescli.core.numerics.arrays import Array

_MODULUS = 2**64
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)  # SplitMix64's (Steele, Lea and Flood 2014)
_SHIFT = np.uint64(31)
_ROUNDING = 1e-9  # between sums that were taken in different orders


def _hashes(values: Array, salts: ArrayLike = 0) -> Array:
    bits = (np.asarray(values, dtype=float) + 0.0).view(np.uint64) + np.asarray(salts, dtype=np.uint64)
    for mixer in _MIXERS:
        bits ^= bits >> _SHIFT
        bits *= mixer
    return np.asarray(bits ^ (bits >> _SHIFT))


def digest_of(values: Array, times: Array | None = None, salts: ArrayLike = 0) -> int:
    """The sum of the values' hashes, which is the same for a row that occurred twice as for two rows."""
    hashes = _hashes(values, salts)
    return int((hashes if times is None else hashes * times.astype(np.uint64)).sum(dtype=np.uint64))


class CountedTrials(NamedTuple):
    """Of successes in trials."""

    digest: int
    total: float
    log_orders: float
    """The log of the number of orders that the outcomes could have come in: the binomial coefficients."""

    @staticmethod
    def of(successes: Array, trials: Array, times: Array) -> CountedTrials:
        orders = special.gammaln(trials + 1) - special.gammaln(successes + 1) - special.gammaln(trials - successes + 1)
        return CountedTrials(digest_of(trials, times, _hashes(successes)), float(times @ trials), float(times @ orders))


class Fingerprint(NamedTuple):
    size: float = 0.0
    densities: float = 0.0
    """How many of the observations have a density. The others, whole or censored, have a probability."""
    mean: float = 0.0
    squares: float = 0.0
    digest: int | None = 0
    """None where only the moments were kept."""
    trials: CountedTrials | None = None

    @staticmethod
    def of(values: Array, times: Array | None, has_density: Array | bool, trials: Array | None = None) -> Fingerprint:
        weights = np.ones(len(values)) if times is None else times
        size = float(weights.sum())
        mean = float(weights @ values / size) if size else 0.0
        densities = size * has_density if isinstance(has_density, bool) else float(weights @ has_density)
        squares, digest = float(weights @ (values - mean) ** 2), digest_of(values, times, has_density)
        return Fingerprint(
            size,
            densities,
            mean,
            squares,
            digest,
            None if trials is None else CountedTrials.of(values, trials, weights),
        )

    def plus(self, other: Fingerprint) -> Fingerprint:
        if not (self.size and other.size):
            return self if self.size else other
        size, gap = self.size + other.size, other.mean - self.mean
        squares = self.squares + other.squares + gap * gap * self.size * other.size / size
        digest = None if self.digest is None or other.digest is None else (self.digest + other.digest) % _MODULUS
        trials = None
        if (mine := self.trials) and (theirs := other.trials):
            both = (mine.digest + theirs.digest) % _MODULUS
            trials = CountedTrials(both, mine.total + theirs.total, mine.log_orders + theirs.log_orders)
        mean = self.mean + gap * other.size / size
        return Fingerprint(size, self.densities + other.densities, mean, squares, digest, trials)

    def has_values_of(self, other: Fingerprint) -> bool:
        """The trials count only if both have them: a Poisson model may be of a binomial's successes."""
        if (self.size, self.densities) != (other.size, other.densities):
            return False
        if self.trials and other.trials and self.trials.digest != other.trials.digest:
            return False
        if self.digest is not None and other.digest is not None:
            return self.digest == other.digest
        spread = math.sqrt(self.squares / max(self.size, 1))
        # Values far from zero hold their spread to fewer digits.
        tolerance = _ROUNDING * spread + np.finfo(float).eps * math.sqrt(self.size) * abs(self.mean)
        other_spread = math.sqrt(other.squares / max(other.size, 1))
        return bool(abs(self.mean - other.mean) <= tolerance and abs(spread - other_spread) <= tolerance)


class LeftOut(NamedTuple):
    """Each row's leave-one-out score, in the order of the input."""

    scores: Array
    times: Array
    observations: Fingerprint
    order: int
    """A digest of the rows in their order. Scores are paired only if it is the same."""

    @staticmethod
    def of(scores: Array, values: Array, times: Array, observations: Fingerprint) -> LeftOut:
        places = _hashes(np.arange(len(values)), _hashes(times))
        return LeftOut(scores, times, observations, digest_of(values, None, places))
