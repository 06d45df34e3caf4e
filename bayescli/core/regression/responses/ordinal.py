"""Ordered levels with proportional odds: logit P(y <= level) = cut[level] - eta (McCullagh 1980).

Inside, the middle cut is held at zero and the model keeps its intercept, so that the cuts' common place is a
coefficient like any other. The gaps between the cuts are the family's own unknowns.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy import special

from bayescli import limits
from bayescli.core.numerics.arrays import Array, distinct
from bayescli.core.numerics.special import expit, softplus
from bayescli.core.regression.design.rows import CodedRows, level_sums
from bayescli.core.regression.priors.block import Extras
from bayescli.core.regression.priors.fixed import FixedPriors
from bayescli.core.regression.priors.written import WrittenPriors
from bayescli.core.regression.responses.response import HALF_A_COUNT, Observed, Response, ResponseSummary
from bayescli.core.spec import AUTO_WIDTH, FLAT, Spec
from bayescli.errors import BayesError
from bayescli.messages import regression as messages
from bayescli.text import exact

_CUT_PRIOR = Spec("logistic", (0.0, AUTO_WIDTH))
"""Its tails are gentle, because strong predictors push the outer cuts far apart."""


def _shares_below(summary: ResponseSummary) -> Array:
    """Of the rows, below each level and then below them all."""
    below = np.cumsum([0, *(count + HALF_A_COUNT for count in summary.counts)])
    return np.asarray(below / below[-1])


class Cuts(Extras):
    """Their prior is that of independent draws from one distribution, put in order."""

    absorbs_intercept = True

    def __init__(self, summary: ResponseSummary, spec: Spec, is_centred: bool) -> None:
        self.names = [f"cut[{level}]" for level in summary.levels[:-1]]
        self.specs, self.is_proper = {"cut, in order": spec}, spec != FLAT
        self.intercept_is_centred = is_centred
        self._priors = FixedPriors([spec] * len(self.names)) if self.is_proper else None
        if self._priors and np.isfinite(self._priors.low).any():
            raise BayesError(messages.BOUNDED_CUTS)
        alone = special.logit(_shares_below(summary)[1:-1])
        self._middle, self.start = int(np.abs(alone).argmin()), np.log(np.diff(alone))

    def log_prior(self, u: Array) -> Array:
        return np.asarray(u.sum(axis=1) + (math.lgamma(len(self.names) + 1) if self.is_proper else 0))

    def intercept_log_prior(self, u: Array, intercept: Array) -> Array:
        if self._priors is None:
            return np.zeros(len(u))
        return np.asarray(self._priors.log_density(self.values(u) - intercept[:, None]).sum(axis=1))

    def draw(self, random: np.random.Generator, count: int) -> Array:
        assert self._priors
        (prior,) = self._priors.families
        cuts = np.sort(prior.density.draw(random, (count, len(self.names)), *prior.parameters), axis=1)
        return np.hstack([np.log(np.diff(cuts)), -cuts[:, [self._middle]]])

    def values(self, u: Array) -> Array:
        cuts = np.zeros((len(u), len(self.names)))
        np.cumsum(np.exp(u), axis=1, out=cuts[:, 1:])
        return np.asarray(cuts - cuts[:, [self._middle]])

    rows = values

    def values_of(self, rows: Array) -> Array:
        return rows

    def supports(self) -> list[tuple[float, float]]:
        return [(-np.inf, np.inf)] * len(self.names)


class OrdinalResponse(Response):
    name, observed, multiplies = "ordinal", Observed.LEVEL, "odds of a higher level"

    @classmethod
    def of(cls, rows: CodedRows, levels: Sequence[str]) -> Self:
        values = np.arange(1.0, len(levels) + 1) if levels else distinct(rows.response[rows.times > 0])
        limits.check(len(values), limits.ORDERED_LEVELS, "levels of an ordered response")
        if len(values) < 2:
            raise BayesError(messages.ONE_LEVEL)
        positions = np.minimum(np.searchsorted(values, rows.response), len(values) - 1)
        counts = np.bincount(positions, rows.times, len(values))
        return cls(ResponseSummary(0.0, list(levels or map(exact, values)), values.tolist(), counts.tolist()))

    def extras(self, written: WrittenPriors, unit: float, base: Spec) -> Cuts:
        spec = written.prior("cut", FLAT if base == FLAT else _CUT_PRIOR)
        if spec == FLAT and (empty := [self.summary.levels[end] for end in (0, -1) if not self.summary.counts[end]]):
            raise BayesError(messages.empty_end_level(empty))
        return Cuts(self.summary, spec, is_centred=not written.has_prior("cut") and spec != FLAT)

    def _positions(self, rows: CodedRows) -> Array:
        return np.minimum(np.searchsorted(self.summary.values, rows.response), len(self.summary.values) - 1)

    def _ends(self, rows: CodedRows, cuts: Array) -> tuple[Array, Array]:
        """The cuts below and above each row's level."""
        edges, positions = np.empty((len(cuts), cuts.shape[1] + 2)), self._positions(rows)
        edges[:, 0], edges[:, 1:-1], edges[:, -1] = -np.inf, cuts, np.inf
        return edges.take(positions, axis=1), edges.take(positions + 1, axis=1)

    def rough_predictor(self, rows: CodedRows) -> Array:
        shares = _shares_below(self.summary)
        alone = special.logit(shares[1:-1])
        middles = special.logit((shares[1:] + shares[:-1]) / 2) - alone[np.abs(alone).argmin()]
        return np.asarray(middles[self._positions(rows)])

    # expit(b) - expit(a) = expit(b) expit(-a) (1 - exp(a - b)), whose last factor is free of eta.
    def kernel(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        below, above = self._ends(rows, extras)
        return np.asarray(-softplus(eta - above) - softplus(below - eta))

    def normaliser(self, rows: CodedRows, extras: Array) -> Array:
        below, above = self._ends(rows, extras)
        return np.asarray(np.log(-np.expm1(below - above)))

    def slope(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        below, above = self._ends(rows, extras)
        return np.asarray(expit(below - eta) - expit(eta - above))

    def extra_slopes(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        (below, above), positions, levels = self._ends(rows, extras), self._positions(rows), len(self.summary.values)
        of_gap = 1 / np.expm1(above - below)
        as_upper = level_sums((expit(eta - above) + of_gap) * rows.times, positions, levels)
        as_lower = level_sums((expit(below - eta) + of_gap) * rows.times, positions, levels)
        return np.asarray(as_upper[:, :-1] - as_lower[:, 1:])

    def has_few_values(self, rows: CodedRows) -> bool:
        return True

    def chances(self, eta: Array, extras: Array) -> tuple[Array, Array]:
        edges = np.pad(extras, ((0, 0), (1, 1)), constant_values=((0, 0), (-np.inf, np.inf))).T[..., None]
        levels = (expit(b - eta) * expit(eta - a) * -np.expm1(a - b) for a, b in itertools.pairwise(edges))
        return np.array(self.summary.values), np.array([level.mean(axis=0) for level in levels])

    def mean(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        rises = (step * expit(eta - cut[:, None]) for step, cut in zip(np.diff(self.summary.values), extras.T))
        return sum(rises, np.full_like(eta, self.summary.values[0]))

    def draw(self, rows: CodedRows, eta: Array, extras: Array, random: np.random.Generator) -> Array:
        latent = random.logistic(eta)
        return np.asarray(np.array(self.summary.values)[sum(latent > cut[:, None] for cut in extras.T)])

    def support(self, rows: CodedRows) -> tuple[float, float]:
        return self.summary.values[0], self.summary.values[-1]


RESPONSE = OrdinalResponse
