"""Metropolis-Hastings with independent proposals: scales from a fitted t, then the rest from the system.

All proposals are made and weighed as arrays, so there is no loop over draws. It serves wherever the system
is close to the posterior, and is exact however close that is.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.inference.run import independence_chain
from bayescli.core.numerics.arrays import Array, in_parallel, log_sum_exp
from bayescli.core.regression.gaussian.factor import Factor, Unknowns, rows_of
from bayescli.core.regression.gaussian.system import System
from bayescli.core.regression.samplers.proposal import Skewed
from bayescli.core.regression.samplers.target import Target

CHAINS = 4
LEAST_EFFICIENCY = 0.2
_PILOT = 400
_CHEAP_FACTOR = 60


class Proposals(NamedTuple):
    points: Array
    log_weights: Array
    doubts: Array
    dense: Array
    rows: Array


class Independence:
    def __init__(self, target: Target, random: np.random.Generator) -> None:
        self.target, self.random = target, random
        self.proposal = Skewed.around(target.peak, target.covariance)
        self._single = None if len(target.peak) else Factor(target.system, np.empty((1, 0)))
        # If the system is exact, only the scales need a chain; the rest is drawn for the states that are kept.
        self._deferred = target.is_normal and target.system.size < _CHEAP_FACTOR
        size, self.efficiency = _PILOT * max(1, len(target.peak) // 2), 0.0
        for turn in range(8):
            pilot, before = self._propose(size), self.efficiency
            weights = np.nan_to_num(np.exp(pilot.log_weights - pilot.log_weights.max()), nan=1.0)
            self.efficiency = float(weights.sum() ** 2 / (weights @ weights) / size)
            hopeless = self.efficiency < 0.02 and not target.is_normal
            stalled = turn > 1 + 2 * target.is_normal and self.efficiency < 1.1 * before
            if self._single or self.efficiency > 0.75 or stalled or (hopeless and turn):
                break
            self.proposal = self.proposal.fitted(pilot.points, np.minimum(weights, 10 * weights.mean()))
        starts = random.choice(size, CHAINS, p=weights / weights.sum())
        self._states = [Proposals(*(field[[start]] for field in pilot)) for start in starts]
        self.is_efficient = self.efficiency > LEAST_EFFICIENCY / (4 if self._deferred else 1)
        self.waste = 2.4 / self.efficiency - 1
        """About how many steps make one effective draw."""
        self.thinning = int(np.ceil(1.5 * min(self.waste, 20))) if self._deferred else 1

    def _propose(self, count: int) -> Proposals:
        target, system = self.target, self.target.system
        rows = min(4 * target.likelihood.size, 50_000) if target.likelihood and not target.expansion else 0

        def weigh(job: tuple[slice, np.random.Generator]) -> Proposals:
            span, random = job
            size = span.stop - span.start
            points, nothing = self.proposal.draw(random, size), np.empty((size, 0))
            factor = self._single or Factor(system, points)
            log_weights = factor.log_density - self.proposal.log_density(points)
            if self._deferred:
                return Proposals(points, log_weights, np.zeros(size), nothing, nothing)
            normals = random.standard_normal((size, system.dimension))
            if not target.is_normal:
                log_weights += _widen(normals, random)
            unknowns = factor.transport(normals)
            remainder, doubts = target.rough_remainder(unknowns)
            dense = unknowns.dense if target.expansion else nothing
            return Proposals(points, log_weights + remainder, doubts, dense, rows_of(system, points, unknowns))

        spans = system.batches(count, rows)
        parts = in_parallel(weigh, list(zip(spans, self.random.spawn(len(spans)))))
        return Proposals(*map(np.concatenate, zip(*parts)))

    def _exact_weight(self, proposals: Proposals, position: int) -> float:
        unknowns = Unknowns(proposals.dense[[position]], np.empty((0, 1, 0)))
        error = self.target.remainder(unknowns)[0] - self.target.rough_remainder(unknowns)[0]
        return float(proposals.log_weights[position] + error[0])

    def advance(self, length: int) -> Array:
        steps, kept = length * self.thinning, []
        fresh = self._propose(CHAINS * steps)
        for chain, state in enumerate(self._states):
            own = slice(chain * steps, (chain + 1) * steps)
            offered = Proposals(*(np.concatenate([old, new[own]]) for old, new in zip(state, fresh)))
            exact = partial(self._exact_weight, offered)
            held = independence_chain(offered.log_weights, offered.doubts, exact, self.random)
            self._states[chain] = Proposals(*(field[held[-1:]] for field in offered))
            kept.append((offered.points if self._deferred else offered.rows)[held[self.thinning - 1 :: self.thinning]])
        rows = np.concatenate(kept)
        if self._deferred:
            rows = conditional_draws(self.target.system, rows, self.random)
        return np.ascontiguousarray(rows.T).reshape(-1, CHAINS, length)


def _widen(normals: Array, random: np.random.Generator) -> Array:
    """Give standard normals heavier tails, as the exact ones may be; returns the log of old over new density."""
    count, size = normals.shape
    shares, dfs = np.array([0.9, 0.1]), np.array([10.0 + 2 * size, 2.0])
    chosen = random.choice(dfs, (count, 1), p=shares)
    normals *= np.sqrt(chosen / random.chisquare(chosen))
    squares = (normals**2).sum(axis=1, keepdims=True)
    heights = np.log(shares) + special.gammaln((dfs + size) / 2) - special.gammaln(dfs / 2) - size / 2 * np.log(dfs)
    return np.asarray(-squares[:, 0] / 2 - log_sum_exp(heights - (dfs + size) / 2 * np.log1p(squares / dfs), axis=1))


def conditional_draws(system: System, points: Array, random: np.random.Generator) -> Array:
    """One exact draw of every row at each of these scales."""

    def draw(job: tuple[slice, np.random.Generator]) -> Array:
        part = points[job[0]]
        factor = Factor(system, part if part.size else part[:1])
        return rows_of(system, part, factor.transport(job[1].standard_normal((len(part), system.dimension))))

    spans = system.batches(len(points))
    return np.concatenate(in_parallel(draw, list(zip(spans, random.spawn(len(spans))))))
