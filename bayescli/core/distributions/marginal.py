"""What every marginal posterior can answer."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayescli.core.numerics.arrays import Array, floats, quietly
from bayescli.core.numerics.roots import midpoint, rising_root


class Marginal(ABC):
    """One distribution for each of n groups.

    Arguments broadcast against the groups, which are the last axis. A moment that does not exist, or a
    mode that is not unique, is NaN.
    """

    discrete: ClassVar[bool] = False
    counts: ClassVar[bool] = False
    """Its values are whole numbers, and its density is their probability."""
    per_group: ClassVar[tuple[str, ...]] = ()
    """The attributes whose last axis is the groups."""

    def _set(self, *values: ArrayLike) -> None:
        for name, value in zip(self.per_group, np.broadcast_arrays(*map(floats, values))):
            setattr(self, name, value)

    def __len__(self) -> int:
        first = getattr(self, self.per_group[0])
        return len(first) if isinstance(first, Marginal) else int(first.shape[-1])

    def take(self, index: Array | slice) -> Self:
        taken = copy.copy(self)
        for name in self.per_group:
            value = getattr(self, name)
            setattr(taken, name, value.take(index) if isinstance(value, Marginal) else value[..., index])
        return taken

    def cost(self) -> int:
        """About how many numbers one group's answer touches; it sizes the chunks of work."""
        return 1

    @abstractmethod
    def mean(self) -> Array: ...

    @abstractmethod
    def sd(self) -> Array: ...

    @abstractmethod
    def _tail(self, x: Array, upper: bool) -> Array:
        """P(X > x) or P(X <= x), for x within the support."""

    @abstractmethod
    def _log_density(self, x: Array) -> Array: ...

    def support(self) -> tuple[Array | float, Array | float]:
        return -np.inf, np.inf

    def diagnostics(self) -> dict[str, Array]:
        """Columns on the Monte Carlo error, where there is any."""
        return {}

    def withheld(self) -> dict[str, Array]:
        """For `mean` and `sd`, the groups where it may exist but is NaN because draws cannot pin it down."""
        return {}

    def reportable(self, probability: Array, low: float, high: float) -> Array:
        """The computed chance of low < X <= high, moved away from 0 or 1 if draws cannot resolve it."""
        return probability

    def matching(self, mean: Array, sd: Array) -> Marginal:
        """A distribution of this kind with these moments; mixtures take first guesses from it."""
        raise NotImplementedError

    def u_shaped(self) -> Array:
        return np.zeros(len(self), dtype=bool)

    def tail_index(self) -> float:
        """Moments of an order below this exist."""
        return np.inf

    @quietly
    def tail(self, x: ArrayLike, upper: bool) -> Array:
        x = floats(x)
        low, high = self.support()
        inside = self._tail(np.clip(x, low, high), upper)
        return np.where(x < low, float(upper), np.where(x >= high, float(not upper), inside))

    def cdf(self, x: ArrayLike) -> Array:
        return self.tail(x, upper=False)

    def sf(self, x: ArrayLike) -> Array:
        return self.tail(x, upper=True)

    @quietly
    def log_density(self, x: ArrayLike) -> Array:
        x = floats(x)
        low, high = self.support()
        return np.where((x < low) | (x > high), -np.inf, self._log_density(np.clip(x, low, high)))

    def quantile(self, p: ArrayLike) -> Array:
        return self.invert(floats(p), upper=False)

    def isf(self, p: ArrayLike) -> Array:
        return self.invert(floats(p), upper=True)

    @quietly
    def invert(self, p: Array, upper: bool, near: Array | None = None) -> Array:
        """The point with tail probability p. `near` is a first guess, if the caller has one."""
        shape = np.broadcast_shapes(p.shape, (len(self),))
        flat = self if len(shape) == 1 and shape[0] == len(self) else self.take(np.arange(np.prod(shape)) % len(self))
        p = np.broadcast_to(p, shape).ravel()
        points = np.empty(p.shape)
        # Solve each in its smaller tail, which is the one that keeps its digits.
        for side in (False, True):
            chosen = np.flatnonzero((p > 0.5) == (side != upper))
            if chosen.size:
                part = flat if chosen.size == p.size else flat.take(chosen)
                tail = p[chosen] if side == upper else 1 - p[chosen]
                points[chosen] = part._invert(tail, side, None if near is None else near.ravel()[chosen])
        return points.reshape(shape)

    def _guess(self, p: Array, upper: bool) -> Array:
        return np.full(p.shape, np.nan)

    def _score(self, x: Array) -> Array | None:
        """The slope of the log density, if it is cheap."""
        return None

    def _invert(self, p: Array, upper: bool, near: Array | None) -> Array:
        """Newton's or Halley's method on the log of the tail, kept inside a shrinking bracket."""
        floor, ceiling = (np.broadcast_to(end, p.shape) for end in self.support())
        low, high = floor.astype(float), ceiling.astype(float)
        x = self._guess(p, upper) if near is None else near
        x = np.where((x > low) & (x < high), x, midpoint(low, high))
        points, index = np.where(p > 0, np.nan, high if upper else low), np.flatnonzero(p > 0)
        x, low, high, sign = x[index], low[index], high[index], -1 if upper else 1
        for turn in range(200):
            if not index.size:
                break
            part = self if index.size == p.size else self.take(index)
            tail = part._tail(x, upper)
            error = sign * np.log(tail / p[index])
            length = np.exp(np.log(tail) - part._log_density(x))
            step, near_enough = error * length, 1e-6
            if (score := part._score(x)) is not None:
                step, near_enough = step / np.clip(1 - step * (score - sign / length) / 2, 0.5, 2), 1e-4
            low, high = np.where(error < 0, x, low), np.where(error > 0, x, high)
            room = np.minimum(x - floor[index], ceiling[index] - x)
            # The error left after Newton's step is about the square of the one before it; after Halley's, the cube.
            close = (np.abs(error) < near_enough) & (np.abs(step) <= near_enough * room)
            close |= (np.abs(error) < 1) & (np.abs(step) < 2e-16 * np.abs(x))
            middle, newton = midpoint(low, high), x - step
            cornered = (middle == low) | (middle == high)
            edge = np.where(low == floor[index], low, high)
            points[index] = np.where(close, newton, np.where(np.isnan(error), np.nan, edge))
            trusted = (newton > low) & (newton < high) & (turn < 30 or turn % 2 == 0)
            going = ~(close | cornered | np.isnan(error))
            index, x, low, high = index[going], np.where(trusted, newton, middle)[going], low[going], high[going]
        return points

    @quietly
    def mode(self) -> Array:
        """The highest of a few quantiles, then uphill from it."""
        marks = self._guess_many(np.array([0.02, 0.2, 0.35, 0.5, 0.65, 0.8, 0.98])[:, None])
        start = np.take_along_axis(marks, self.log_density(marks).argmax(axis=0)[None], axis=0)[0]
        width = (marks[4] - marks[2]) / 2
        low, high = (np.broadcast_to(end, start.shape) for end in self.support())

        def descent(offset: Array, index: Array) -> Array:
            x = start[index] + offset * width[index]
            step = 1e-4 * np.minimum(width[index], np.minimum(x - low[index], high[index] - x))
            before, after = self.take(index).log_density(np.stack([x - step, x + step]))
            return np.where(step > 0, (before - after) / step * width[index], np.sign(offset) * np.inf)

        offset = rising_root(descent, np.zeros(len(self)), 0.3, 1e3, tolerance=1e-8)
        mode = np.clip(start + offset * width, low, high)
        return np.where(mode - low < 1e-6 * width, low, np.where(high - mode < 1e-6 * width, high, mode))

    def _guess_many(self, p: Array) -> Array:
        return self.quantile(p)

    @quietly
    def highest_density(self, level: float) -> dict[str, Array]:
        """`lower` and `upper`, with `gap_lower` and `gap_upper` if any region is in two pieces."""
        if not (split := self.u_shaped()).any():
            return dict(zip(("lower", "upper"), self._equal_heights(1 - level, 1)))
        ends = np.full((4, len(self)), np.nan)
        ends[:2, ~split] = self.take(~split)._equal_heights(1 - level, 1)
        ends[0, split], ends[1, split] = self.take(split).support()
        ends[2:, split] = self.take(split)._equal_heights(level, -1)
        return dict(zip(("lower", "upper", "gap_lower", "gap_upper"), ends))

    def _equal_heights(self, outside: float, sign: int) -> Array:
        """Share the mass outside between the two tails, so that the density is the same at both ends."""
        if not len(self):
            return np.empty((2, 0))
        ends = np.stack([self.quantile(outside / 2), self.isf(outside / 2)])

        def place(logit: Array, index: Array, warm: bool = True) -> Marginal:
            part = self.take(index)
            for side in (0, 1):
                tail = outside * special.expit(-logit if side else logit)
                ends[side, index] = part.invert(tail, bool(side), ends[side, index] if warm else None)
            return part

        def imbalance(logit: Array, index: Array) -> Array:
            part = place(logit, index, warm=bool(np.abs(logit).max(initial=0) < 4))
            heights = part._heights(ends[:, index], outside * special.expit([logit, -logit]))
            return np.asarray(sign * np.nan_to_num(heights[0] - heights[1], nan=0, posinf=1e6, neginf=-1e6))

        logit = self._edge_of_highest_density()
        inner = np.flatnonzero(np.isfinite(logit))
        logit[inner] = rising_root(lambda t, i: imbalance(t, inner[i]), logit[inner], 0.6, 700.0, 1e-10)
        place(logit, np.arange(len(self)))
        return ends

    def _heights(self, ends: Array, tails: Array) -> Array:
        """The log density at an interval's lower and upper ends, which cut off these tails."""
        return self.log_density(ends)

    def _edge_of_highest_density(self) -> Array:
        """Minus or plus infinity where the density only falls or only rises, else 0."""
        return np.zeros(len(self))

    def sample(self, random: np.random.Generator, count: int) -> Array:
        """Independent draws, of shape (count, groups)."""
        return self.quantile(random.random((count, len(self))))


class ClosedForm(Marginal):
    """A distribution whose quantiles have a formula, which `_guess` holds."""

    def _invert(self, p: Array, upper: bool, near: Array | None) -> Array:
        return self._guess(p, upper)
