"""Normalised distributions that can be drawn from, and fitted to weighted points."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy import special

from bayescli.core.inference.frame import Frame
from bayescli.core.numerics.arrays import Array, log_sum_exp

_DEFENSIVE_SHARE, _DEFENSIVE_DF = 0.08, 2.0
"""This share of the draws has very heavy tails, which bounds the weights (Hesterberg 1995)."""
_LEAST_BODY_DF = 15.0
_FITTED_KNOTS = np.array([-2.2, -1.3, -0.6, 0.0, 0.6, 1.3, 2.2])
"""The normal scores at which a margin is bent."""
_TRACED_KNOTS = np.linspace(-2.2, 2.2, 45)
_TAIL_STRETCH = 3.0
"""No pilot sees beyond the last fitted knot, so the tails are stretched there, by this over the dimensions."""
_POINTS_PER_BEND = 15  # for each dimension: with this many effective points, their quantiles get half the say
_LEAST_SLOPE = 1e-6  # in sds: repeated points must not make a bend flat
_MOST_IN_A_COPULA = 10  # dimensions
_FEWEST_TO_SPLIT = 20  # points for each dimension
_LEAST_SHARE = 0.05  # of an equal share: no hump is ever left without proposals


class Proposal(Protocol):
    def draw(self, random: np.random.Generator, count: int) -> Array: ...

    def log_density(self, points: Array) -> Array: ...

    def fitted(self, points: Array, weights: Array) -> Self: ...


@cache
def _score_mixture(size: int) -> tuple[Array, Array]:
    """The degrees of freedom and log heights of two spherical t's. The first nears a normal as the dimensions grow."""
    shares, dfs = (
        np.array([1 - _DEFENSIVE_SHARE, _DEFENSIVE_SHARE]),
        np.array([_LEAST_BODY_DF + 2 * size, _DEFENSIVE_DF]),
    )
    heights = special.gammaln((dfs + size) / 2) - special.gammaln(dfs / 2) - size / 2 * np.log(dfs * np.pi)
    return dfs, np.log(shares) + heights


def draw_scores(random: np.random.Generator, count: int, size: int) -> Array:
    """Standard normals, with heavier tails."""
    body, tail = _score_mixture(size)[0]
    chosen = np.where(random.random((count, 1)) < _DEFENSIVE_SHARE, tail, body)
    return np.asarray(random.standard_normal((count, size)) * np.sqrt(chosen / random.chisquare(chosen)))


def scores_log_density(scores: Array) -> Array:
    size, squares = scores.shape[1], np.einsum("nd,nd->n", scores, scores)
    dfs, heights = _score_mixture(size)
    body, tail = (heights - (dfs + size) / 2 * np.log1p(squares[:, None] / dfs)).T
    return np.asarray(np.logaddexp(body, tail))


def _broken_line(x: Array, knots: Array, values: Array) -> tuple[Array, Array]:
    """Column by column, continued straight past the ends; and its slopes."""
    piece = (x[:, None] > knots[1:-1]).sum(axis=1), np.arange(x.shape[1])
    slopes = ((values[1:] - values[:-1]) / (knots[1:] - knots[:-1]))[piece]
    return values[piece] + slopes * (x - knots[piece]), slopes


def _quantiles(standard: Array, weights: Array, knots: Array = _FITTED_KNOTS) -> Array:
    """Of each axis, at the knots."""
    quantiles = np.empty((len(knots), standard.shape[1]))
    for axis, order in enumerate(np.argsort(standard, axis=0).T):
        below = np.cumsum(weights[order]) - weights[order] / 2
        quantiles[:, axis] = np.interp(special.ndtr(knots), below, standard[order, axis])
    return quantiles


def _leaning(quantiles: Array, weights: Array) -> Array:
    """Towards a normal's, where the weighted points are effectively few."""
    trust = 1 / (1 + _POINTS_PER_BEND * quantiles.shape[1] * (weights @ weights))
    return _with_tails(trust * quantiles + (1 - trust) * _FITTED_KNOTS[:, None])


def _with_tails(quantiles: Array, knots: Array = _FITTED_KNOTS) -> Array:
    slopes = np.diff(quantiles, axis=0) / np.diff(knots)[:, None]
    stretch = 1 + _TAIL_STRETCH / max(quantiles.shape[1], _TAIL_STRETCH)
    return np.vstack([quantiles[0] - stretch * slopes[0], quantiles, quantiles[-1] + stretch * slopes[-1]])


class Bent(NamedTuple):
    """Heavy-tailed scores, perhaps correlated, each bent to pass through its axis's quantiles, then placed by a frame.

    The bends suit the log of a scale that may be zero, which has a long lower tail and a cliff above.
    """

    frame: Frame
    quantiles: Array
    correlation: Frame | None = None
    knots: Array = _FITTED_KNOTS

    @staticmethod
    def around(frame: Frame) -> Bent:
        return Bent(frame, _with_tails(np.outer(_FITTED_KNOTS, np.ones(len(frame.centre)))))

    @staticmethod
    def traced(points: Array) -> Bent:
        """A copula with so many knots that each coordinate keeps its humps. It needs many points."""
        weights, axes = np.full(len(points), 1 / len(points)), Frame(np.zeros(points.shape[1]), np.eye(points.shape[1]))
        quantiles = _quantiles(points, weights, _TRACED_KNOTS) + _LEAST_SLOPE * np.outer(
            _TRACED_KNOTS, points.std(axis=0)
        )
        copula = Bent(axes, _with_tails(quantiles, _TRACED_KNOTS), knots=_TRACED_KNOTS)
        return copula._replace(correlation=axes.fitted(copula._scores(points)[0], weights))

    def _knots(self) -> Array:
        """With those of the tails, for each axis."""
        knots = np.empty_like(self.quantiles)
        knots[0], knots[1:-1], knots[-1] = self.knots[0] - 1, self.knots[:, None], self.knots[-1] + 1
        return knots

    def _scores(self, points: Array) -> tuple[Array, Array]:
        """And the log of the bends' Jacobian."""
        scores, slopes = _broken_line(self.frame.standardise(points), self.quantiles, self._knots())
        return self.correlation.standardise(scores) if self.correlation else scores, np.log(slopes).sum(axis=1)

    def _points(self, scores: Array) -> tuple[Array, Array]:
        scores = self.correlation.place(scores) if self.correlation else scores
        standard, slopes = _broken_line(scores, self._knots(), self.quantiles)
        return self.frame.place(standard), slopes

    def draw(self, random: np.random.Generator, count: int) -> Array:
        return self._points(draw_scores(random, count, len(self.frame.centre)))[0]

    def log_density(self, points: Array) -> Array:
        scores, log_slopes = self._scores(points)
        log_volume = self.frame.log_volume + (self.correlation.log_volume if self.correlation else 0)
        return np.asarray(scores_log_density(scores) + log_slopes - log_volume)

    def _linear(self) -> Frame:
        """The frame, with any correlation in it."""
        if self.correlation is None:
            return self.frame
        return Frame(self.frame.centre, self.frame.root @ self.correlation.root)

    def fitted(self, points: Array, weights: Array) -> Bent:
        """The better of two fits. Bending after whitening keeps a thin ridge straight; bending the coordinates
        themselves, as a copula does, follows two scales of which either may vanish."""
        if not points.size:
            return self
        weights = weights / weights.sum()
        frame = self._linear().fitted(points, weights)
        whitened = Bent(frame, _leaning(_quantiles(frame.standardise(points), weights), weights))
        if not 1 < points.shape[1] <= _MOST_IN_A_COPULA:
            return whitened
        sds = np.linalg.norm(frame.root, axis=1)
        axes, correlation = Frame(frame.centre, np.diag(sds)), Frame(np.zeros(len(sds)), frame.root / sds[:, None])
        copula = Bent(axes, _leaning(_quantiles(axes.standardise(points), weights), weights))
        copula = copula._replace(correlation=correlation.fitted(copula._scores(points)[0], weights))
        return max(whitened, copula, key=lambda fit: float(weights @ fit.log_density(points)))

    def walk(self, random: np.random.Generator, points: Array, stride: float) -> tuple[Array, Array]:
        """A symmetric step in the scores; and the log of the Jacobian that Metropolis-Hastings needs for it."""
        scores, before = self._scores(points)
        moved, after = self._points(scores + stride * draw_scores(random, *points.shape))
        return moved, before + np.log(after).sum(axis=1)


class Blend(NamedTuple):
    """A mixture with a part for each hump, fitted as in population Monte Carlo (Cappe et al. 2008)."""

    parts: Sequence[Bent]
    shares: Array

    @staticmethod
    def of(parts: Sequence[Bent], masses: Array) -> Blend:
        shares = masses / masses.sum() + _LEAST_SHARE / len(parts)
        return Blend(parts, shares / shares.sum())

    def draw(self, random: np.random.Generator, count: int) -> Array:
        if len(self.parts) == 1:
            return self.parts[0].draw(random, count)
        owners = random.choice(len(self.parts), count, p=self.shares)
        points = np.empty((count, len(self.parts[0].frame.centre)))
        for index, part in enumerate(self.parts):
            points[owners == index] = part.draw(random, int((owners == index).sum()))
        return points

    def _log_terms(self, points: Array) -> Array:
        return np.asarray(np.log(self.shares)[:, None] + [part.log_density(points) for part in self.parts])

    def log_density(self, points: Array) -> Array:
        if len(self.parts) == 1:
            return self.parts[0].log_density(points)
        return log_sum_exp(self._log_terms(points), axis=0)

    def log_memberships(self, points: Array) -> Array:
        """The log of the chance that each point came from each part: shape (parts, points)."""
        terms = self._log_terms(points)
        return np.asarray(terms - log_sum_exp(terms, axis=0))

    def fitted(self, points: Array, weights: Array) -> Blend:
        owners = self.log_memberships(points).argmax(axis=0)
        masses = np.bincount(owners, weights, len(self.parts))
        parts = [
            part.fitted(points[owners == index], weights[owners == index]) if masses[index] > 0 else part
            for index, part in enumerate(self.parts)
        ]
        return Blend.of(parts, masses)

    def split(self, points: Array, weights: Array) -> Blend:
        """Cut each part in two, across whichever coordinate gives the best fit. A few cuts follow a funnel."""
        owners, parts, masses = self.log_memberships(points).argmax(axis=0), list[Bent](), list[float]()
        for index, part in enumerate(self.parts):
            own = (owners == index) & (weights > 0)
            halves = _best_halves(part, points[own], weights[own])
            parts += halves.parts
            masses += list(halves.shares * weights[own].sum())
        return Blend.of(parts, np.array(masses))

    def heaviest(self) -> Bent:
        return self.parts[int(self.shares.argmax())]


def _best_halves(part: Bent, points: Array, weights: Array) -> Blend:
    candidates = [Blend([part], np.ones(1))]
    for along in points.T if len(points) >= _FEWEST_TO_SPLIT * points.shape[1] else ():
        is_above = along > np.average(along, weights=weights)
        sides = (is_above, ~is_above)
        if all(side.any() for side in sides):
            halves = [part.fitted(points[side], weights[side]) for side in sides]
            candidates.append(Blend.of(halves, np.array([weights[side].sum() for side in sides])))
    return max(candidates, key=lambda blend: float(weights @ blend.log_density(points)))


class Padded(NamedTuple):
    """A few coordinates that are fitted, followed by many that the model has already made standard normal."""

    leading: Blend
    size: int
    rest: int

    def draw(self, random: np.random.Generator, count: int) -> Array:
        return np.hstack([self.leading.draw(random, count), draw_scores(random, count, self.rest)])

    def log_density(self, points: Array) -> Array:
        leading, rest = np.hsplit(points, [self.size])
        return np.asarray(self.leading.log_density(leading) + scores_log_density(rest))

    def fitted(self, points: Array, weights: Array) -> Padded:
        return Padded(self.leading.fitted(points[:, : self.size], weights), self.size, self.rest)
