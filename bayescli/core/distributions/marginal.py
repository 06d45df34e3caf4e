"""What every marginal posterior can answer."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayescli.core.distributions.outline import Outline, highest_peak, two_humps, two_piece_region
from bayescli.core.numerics.arrays import Array, floats, quietly
from bayescli.core.numerics.inversion import TailPoint, invert_tail
from bayescli.core.numerics.roots import rising_root

_MARKED_QUANTILES = np.array([0.02, 0.2, 0.35, 0.5, 0.65, 0.8, 0.98])
"""The search for a mode starts at the highest of these."""
# An interval of highest density is sought by the logit of the lower tail's share of the mass outside it.
_FIRST_LOGIT_STEP, _FURTHEST_LOGIT, _LOGIT_TOLERANCE = 0.6, 700.0, 1e-10
_WARM_LOGIT = 4.0
"""Within this, the last ends found are good guesses at the next."""
_SLIVERS = np.array([[1e-9], [1e-5], [1e-2]])
"""Tails, as shares of the mass outside a region, at whose quantiles the search for its ends may stop."""
_LOPSIDED = 1e6
"""Stands for an infinite difference between the log densities at an interval's ends."""


class Marginal(ABC):
    """One distribution for each of n groups.

    Arguments broadcast against the groups, which are the last axis. A moment that does not exist, or a
    mode that is not unique, is NaN.
    """

    discrete: ClassVar[bool] = False
    counts: ClassVar[bool] = False
    """Its values are whole numbers, and its density is their probability."""
    resolution: ClassVar[float] = 0.0
    """Where it is known by numerical integration: its error, as a share of its spread."""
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

    def mirrored(self) -> Marginal | None:
        """One minus it, for a share whose digits near 1 would otherwise be lost."""
        return None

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
        def evaluate(x: Array, index: Array) -> TailPoint:
            part = self if index.size == p.size else self.take(index)
            return TailPoint(part._tail(x, upper), part._log_density(x), part._score(x))

        guess = self._guess(p, upper) if near is None else near
        floor, ceiling = (np.broadcast_to(end, p.shape).astype(float) for end in self.support())
        return invert_tail(evaluate, p, upper, np.broadcast_to(guess, p.shape), floor, ceiling)

    def landmarks(self) -> tuple[Array, Array]:
        """The `marks` and `widths` of an Outline."""
        marks, middle = self.quantile(_MARKED_QUANTILES[:, None]), len(_MARKED_QUANTILES) // 2
        return marks, np.broadcast_to((marks[middle + 1] - marks[middle - 1]) / 2, marks.shape)

    def outline(self) -> Outline:
        low, high = (np.broadcast_to(end, len(self)) for end in self.support())
        return Outline(lambda x, groups: self.take(groups).log_density(x), *self.landmarks(), low, high)

    @quietly
    def mode(self) -> Array:
        return highest_peak(self.outline())

    @quietly
    def highest_density(self, level: float) -> dict[str, Array]:
        """`lower` and `upper`, with `gap_lower` and `gap_upper` if any region is in two pieces."""
        ends = np.full((4, len(self)), np.nan)
        split, regions = self._split_regions(level)
        ends[:, split] = regions
        ends[:2, ~split] = (self.take(~split) if split.any() else self)._equal_heights(1 - level, 1)
        names = ("lower", "upper") if np.isnan(ends[2]).all() else ("lower", "upper", "gap_lower", "gap_upper")
        return dict(zip(names, ends))

    def _split_regions(self, level: float) -> tuple[Array, Array]:
        """A mask of the groups whose density has a valley, and the four ends of their regions of highest density."""
        split = self.u_shaped()
        ends = np.empty((4, split.sum()))
        if split.any():
            ends[0], ends[1] = self.take(split).support()
            ends[2:] = self.take(split)._equal_heights(level, -1)
        return split, ends

    def _regions_of_two_humps(self, level: float) -> tuple[Array, Array]:
        """`_split_regions`, for a density whose shape is not known in advance."""
        outline = self.outline().subdivided()
        humps = two_humps(outline)
        if not (split := humps.dip > 0).any():
            return split, np.empty((4, 0))
        part, tails = self.take(split), _SLIVERS * (1 - level)
        # The density may rise again towards an end of the support, so each side stops where it is lowest.
        stops = np.stack([part.quantile(tails), part.isf(tails)])
        extent = np.take_along_axis(stops, part.log_density(stops).argmin(axis=1, keepdims=True), axis=1)[:, 0]
        return split, two_piece_region(outline, humps, lambda x, groups: self.take(groups).cdf(x), extent, level)

    def _equal_heights(self, outside: float, sign: int) -> Array:
        """Share the mass outside between the two tails, so that the density is the same at both ends.

        `sign` is 1 where a peak lies between the ends, and -1 where a valley does.
        """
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
            part = place(logit, index, warm=bool(np.abs(logit).max(initial=0) < _WARM_LOGIT))
            heights = part._heights(ends[:, index], outside * special.expit([logit, -logit]))
            return np.asarray(sign * np.nan_to_num(heights[0] - heights[1], nan=0, posinf=_LOPSIDED, neginf=-_LOPSIDED))

        logit = self._edge_of_highest_density()
        inner = np.flatnonzero(np.isfinite(logit))
        logit[inner] = rising_root(
            lambda t, i: imbalance(t, inner[i]), logit[inner], _FIRST_LOGIT_STEP, _FURTHEST_LOGIT, _LOGIT_TOLERANCE
        )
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
