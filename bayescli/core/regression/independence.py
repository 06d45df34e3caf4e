"""Metropolis-Hastings with independent proposals: scales from a fitted t, then the rest from the system.

All proposals are made and weighed as arrays, so there is no loop over draws. It serves wherever the system
is close to the posterior, and is exact however close that is.
"""

from typing import NamedTuple

import numpy as np

from bayescli.core.arrays import Array, in_parallel
from bayescli.core.regression.factor import Factor, rows_of
from bayescli.core.regression.system import System
from bayescli.core.regression.target import Target
from bayescli.core.sampling import HeavyTailed, independence_chain

CHAINS = 4
_PILOT = 400
_CHEAP_FACTOR = 60


class Proposals(NamedTuple):
    points: Array
    log_weights: Array
    rows: Array


class Independence:
    def __init__(self, target: Target, random: np.random.Generator) -> None:
        self.target, self.random = target, random
        self.proposal = HeavyTailed(target.peak, np.linalg.cholesky(target.covariance))
        self._single = None if len(target.peak) else Factor(target.system, np.empty((1, 0)))
        # If the system is exact, only the scales need a chain; the rest is drawn for the states that are kept.
        self._deferred = target.is_normal and target.system.size < _CHEAP_FACTOR
        for turn in range(5):
            pilot = self._propose(_PILOT)
            weights = (
                np.exp(pilot.log_weights - pilot.log_weights.max())
                if np.isfinite(pilot.log_weights).any()
                else np.ones(1)
            )
            self.efficiency = float(weights.sum() ** 2 / (weights @ weights) / _PILOT)
            if self._single or self.efficiency > 0.7 or self.efficiency < 0.01 or (turn > 1 and self.efficiency > 0.4):
                break
            self.proposal = HeavyTailed.fitted(pilot.points, np.minimum(weights, 5 * weights.mean()), self.proposal)
        starts = random.choice(len(weights), CHAINS, p=weights / weights.sum())
        self._state = Proposals(*(field[starts] for field in pilot))
        self.thinning = 3 if self._deferred else 1

    def _propose(self, count: int) -> Proposals:
        target, system = self.target, self.target.system
        spans = system.batches(count, target.likelihood.size * 4 if target.likelihood else 0)
        # The exact tails may be heavier than a normal's, so the proposal's are too.
        df = 10.0 + 2 * system.dimension

        def weigh(job: tuple[slice, np.random.Generator]) -> Proposals:
            span, random = job
            size = span.stop - span.start
            points = self.proposal.draw(random, size)
            factor = self._single or Factor(system, points)
            log_weights = factor.log_density - self.proposal.log_density(points)
            if self._deferred:
                return Proposals(points, log_weights, np.empty((size, 0)))
            normals = random.standard_normal((size, system.dimension))
            if not target.is_normal:
                normals *= np.sqrt(df / random.chisquare(df, (size, 1)))
                squares = (normals**2).sum(axis=1)
                log_weights += (df + system.dimension) / 2 * np.log1p(squares / df) - squares / 2
            unknowns = factor.transport(normals)
            return Proposals(points, log_weights + target.remainder(unknowns)[0], rows_of(system, points, unknowns))

        return Proposals(
            *map(np.concatenate, zip(*in_parallel(weigh, list(zip(spans, self.random.spawn(len(spans)))))))
        )

    def advance(self, length: int) -> Array:
        steps = length * self.thinning
        fresh = self._propose(CHAINS * steps)
        fields = [
            np.concatenate([old[:, None], new.reshape(CHAINS, steps, *new.shape[1:])], axis=1)
            for old, new in zip(self._state, fresh)
        ]
        held = independence_chain(fields[1], self.random)[:, self.thinning - 1 :: self.thinning]
        points, log_weights, rows = (field[np.arange(CHAINS)[:, None], held] for field in fields)
        self._state = Proposals(points[:, -1], log_weights[:, -1], rows[:, -1])
        if self._deferred:
            rows = conditional_draws(self.target.system, points.reshape(CHAINS * length, -1), self.random)
        return np.ascontiguousarray(rows.reshape(CHAINS, length, -1).transpose(2, 0, 1))


def conditional_draws(system: System, points: Array, random: np.random.Generator) -> Array:
    """One exact draw of every row at each of these scales."""

    def draw(job: tuple[slice, np.random.Generator]) -> Array:
        part = points[job[0]]
        factor = Factor(system, part if part.size else part[:1])
        return rows_of(system, part, factor.transport(job[1].standard_normal((len(part), system.dimension))))

    spans = system.batches(len(points))
    return np.concatenate(in_parallel(draw, list(zip(spans, random.spawn(len(spans))))))
