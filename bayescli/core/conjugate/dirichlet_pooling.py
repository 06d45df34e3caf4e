"""Learning a Dirichlet prior from many groups: its best value, or its posterior by sampling.

Each group's shares integrate out, which leaves a Dirichlet-multinomial. Its maximum is found as in Minka (2000),
"Estimating a Dirichlet distribution".
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import special

from bayescli.core.conjugate.pooling import LOG_STRENGTH_OF_ALIKE, STRENGTHS_TO_TRY, check_groups, check_groups_differ
from bayescli.core.inference.run import Chains, Hamiltonian, HeavyTailed, SamplerSettings, run_chains, stepwise
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.special import log_rising_excess
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.messages import pooling as messages

_CHAINS = 8
_WARM_UP = 150
# The first run's length: enough for the diagnostics, and usually for the effective size that was asked for.
_SHORTEST_CHAIN, _DRAWS_PER_EFFECTIVE = 400, 1.5
_LARGE_SHAPE = 1e7
"""Past this, a difference of digammas has fewer digits than its asymptote."""
_MOST_STEPS = 2_000
# Steps in the logs of alpha: the longest allowed, one so short that Newton's is sure to be best, and the last.
_LONGEST_STEP, _SURE_STEP, _LAST_STEP = 2, 1e-4, 1e-9
_RUNAWAY_STRENGTH = 1e13


class MultinomialPool:
    def __init__(self, statistics: Statistics) -> None:
        self.data, self.categories = statistics.values, statistics.columns
        sizes = self.data.sum(axis=1)
        check_groups(sizes)
        if not ((self.data > 0).sum(axis=1) > 1).any():
            raise BayesError(messages.NO_MIXED_GROUP)
        self.totals = self.data.sum(axis=0)
        # Equal counts are computed once. The groups' sizes stand as one more category, which is subtracted.
        tallies = [np.unique(column[column > 0], return_counts=True) for column in (*self.data.T, sizes)]
        self.counts, self.times = (np.concatenate(parts).astype(float) for parts in zip(*tallies))
        self.owner = np.repeat(np.arange(len(tallies)), [len(counts) for counts, _ in tallies])
        self.times[self.owner == len(self.totals)] *= -1
        self.owners, self.starts = np.unique(self.owner, return_index=True)

    def _shapes(self, alpha: Array) -> Array:
        return np.concatenate([alpha, alpha.sum(axis=-1, keepdims=True)], axis=-1)[..., self.owner]

    def _by_owner(self, terms: Array) -> Array:
        sums = np.zeros((*terms.shape[:-1], len(self.totals) + 1))
        sums[..., self.owners] = np.add.reduceat(terms * self.times, self.starts, axis=-1)
        return sums

    def log_likelihood(self, alpha: Array) -> Array:
        shares = np.log(alpha / alpha.sum(axis=-1, keepdims=True))
        return np.asarray(log_rising_excess(self._shapes(alpha), self.counts) @ self.times + shares @ self.totals)

    def _slopes(self, alpha: Array) -> Array:
        """Of each category's terms, and of the sizes', in its own shape."""
        shapes = self._shapes(alpha)
        exact = special.digamma(shapes + self.counts) - special.digamma(shapes)
        return self._by_owner(np.where(shapes < _LARGE_SHAPE, exact, np.log1p(self.counts / (shapes - 0.5))))

    def _bends(self, alpha: Array) -> Array:
        shapes = self._shapes(alpha)
        return self._by_owner(special.zeta(2, shapes + self.counts) - special.zeta(2, shapes))

    @quietly
    def empirical(self) -> Array:
        if not self.totals.all():
            unseen = self.categories[int(self.totals.argmin())]
            raise BayesError(messages.no_maximum(messages.never_occurs(unseen)))
        pooled = self.totals / self.totals.sum()
        starts = np.exp(STRENGTHS_TO_TRY[:, None]) * pooled
        alpha = starts[self.log_likelihood(starts).argmax()]
        for _ in range(_MOST_STEPS):
            slopes, bends = self._slopes(alpha), self._bends(alpha)
            # Newton's step, with the Hessian a diagonal plus a constant; Minka's fixed point always climbs.
            slope = slopes[:-1] + slopes[-1]
            common = (slope / bends[:-1]).sum() / (1 / bends[-1] + (1 / bends[:-1]).sum())
            newton = np.clip(-(slope - common) / bends[:-1] / alpha, -_LONGEST_STEP, _LONGEST_STEP)
            moves = np.array([newton, newton / 4, -newton, np.log(slopes[:-1] / -slopes[-1])])
            tiny = np.abs(newton).max() < _SURE_STEP
            move = newton if tiny else moves[np.nanargmax(self.log_likelihood(alpha * np.exp(moves)))]
            alpha = alpha * np.exp(move)
            if np.abs(move).max() < _LAST_STEP or alpha.sum() > _RUNAWAY_STRENGTH:
                break
        check_groups_differ(*self.log_likelihood(np.array([alpha, np.exp(LOG_STRENGTH_OF_ALIKE) * pooled])))
        return np.asarray(alpha)

    def _states(self, random: np.random.Generator) -> Iterator[Array]:
        """Yields alpha. The shares are the softmax of log weights, whitened by their precision at this strength."""
        sizes, kinds = np.unique(self.data.sum(axis=1), return_inverse=True)
        totals = np.stack([np.bincount(kinds, column) for column in self.data.T], axis=1)
        seen = (self.data > 0).sum(axis=0)
        correction = np.zeros(len(self.totals)), np.ones(len(self.totals))

        def frame(log_strength: Array) -> tuple[Array, Array]:
            strength = np.exp(log_strength)
            effective = np.maximum((1 + strength) / (np.maximum(sizes, 1) + strength) @ totals, seen) + 1
            return np.log(effective) + correction[0], correction[1] / np.sqrt(effective)

        def pull(points: Array, log_strength: Array) -> tuple[Array, Array, Array]:
            # Independent gamma weights give uniform shares; their sum is free, and is held near its frame.
            centre, spread = frame(log_strength)
            logs = centre + spread * points
            shares = special.softmax(logs, axis=1)
            alpha = np.exp(log_strength) * shares
            total = np.exp(centre).sum(axis=1, keepdims=True)
            drift = special.logsumexp(logs, axis=1, keepdims=True) - np.log(total)
            value = self.log_likelihood(alpha) + np.log(shares * spread).sum(axis=1) - log_strength[:, 0] / 2
            value += (np.log(total) / 2 - total * drift**2 / 2)[:, 0] + (points**2).sum(axis=1) / 2
            push = alpha * self._slopes(alpha)[:, :-1] + 1
            slope = push - shares * (push.sum(axis=1, keepdims=True) + total * drift)
            return value, slope * spread + points, alpha

        def value_and_slope(log_strength: Array, points: Array) -> tuple[Array, Array]:
            return pull(points, log_strength)[:2]

        points, kernel = np.zeros((_CHAINS, len(self.totals))), Hamiltonian(random)
        tried = pull(np.zeros((len(STRENGTHS_TO_TRY), len(self.totals))), STRENGTHS_TO_TRY[:, None])[0]
        log_strength = np.full((_CHAINS, 1), STRENGTHS_TO_TRY[np.nanargmax(tried)])
        proposal, history = HeavyTailed(log_strength[0], np.eye(1), 3.0), []
        for turn in itertools.count():
            target = partial(value_and_slope, log_strength)
            points, value = kernel.move(target, points, target(points), turn < _WARM_UP)
            for independent in (True, False):
                new = proposal.draw(random, _CHAINS)
                bias = independent * (proposal.log_density(log_strength) - proposal.log_density(new))
                new = new if independent else log_strength + (new - proposal.centre)
                new_value = np.where(np.abs(new[:, 0]) < 80, pull(points, new)[0], -np.inf)
                taken = new_value - value + bias + random.exponential(size=_CHAINS) > 0
                log_strength, value = np.where(taken[:, None], new, log_strength), np.where(taken, new_value, value)
            centre, spread = frame(log_strength)
            if turn >= _WARM_UP:
                yield np.exp(log_strength) * special.softmax(centre + spread * points, axis=1)
                continue
            history.append((log_strength, points, spread))
            if turn % 40 == 39:
                strengths, past, spreads = (np.concatenate(part) for part in zip(*history[-30:]))
                proposal = HeavyTailed.fitted(strengths, np.ones(len(strengths)), proposal)
                mean, sd = past.mean(axis=0), np.maximum(past.std(axis=0), 0.3)
                correction = correction[0] + mean * spreads.mean(axis=0), correction[1] * sd
                points = (points - mean) / sd

    def sample(self, sampling: SamplerSettings) -> Chains:
        """Chains of the prior's mean shares and, last, its strength."""

        def mean_and_strength(alpha: Array) -> Array:
            strength = alpha.sum(axis=1, keepdims=True)
            return np.hstack([alpha / strength, strength])

        states = map(mean_and_strength, self._states(sampling.random()))
        length = max(_SHORTEST_CHAIN, int(_DRAWS_PER_EFFECTIVE * sampling.ess) // _CHAINS)
        return run_chains(stepwise(states), length, sampling.ess)
