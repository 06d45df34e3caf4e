"""Learning a Dirichlet prior from many groups: its likelihood, and its best value.

Each group's shares integrate out, which leaves a Dirichlet-multinomial. Its maximum is found as in Minka (2000),
"Estimating a Dirichlet distribution".
"""

import numpy as np
from scipy import special

from bayescli.core.conjugate.pooling import LOG_STRENGTH_OF_ALIKE, STRENGTHS_TO_TRY, check_groups, check_groups_differ
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.special import log_rising_excess
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.messages import pooling as messages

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
        """One for each owner."""
        return np.concatenate([alpha, alpha.sum(axis=-1, keepdims=True)], axis=-1)

    def _by_owner(self, terms: Array) -> Array:
        sums = np.zeros((*terms.shape[:-1], len(self.totals) + 1))
        sums[..., self.owners] = np.add.reduceat(terms * self.times, self.starts, axis=-1)
        return sums

    def log_likelihood(self, alpha: Array) -> Array:
        shares = np.log(alpha / alpha.sum(axis=-1, keepdims=True))
        excess = log_rising_excess(self._shapes(alpha)[..., self.owner], self.counts)
        return np.asarray(excess @ self.times + shares @ self.totals)

    def slopes(self, alpha: Array) -> Array:
        """Of each category's terms, and of the sizes', in its own shape."""
        distinct = self._shapes(alpha)
        shapes = distinct[..., self.owner]
        terms = special.digamma(shapes + self.counts) - special.digamma(distinct)[..., self.owner]
        if (distinct >= _LARGE_SHAPE).any():
            terms = np.where(shapes < _LARGE_SHAPE, terms, np.log1p(self.counts / (shapes - 0.5)))
        return self._by_owner(terms)

    def _bends(self, alpha: Array) -> Array:
        shapes = self._shapes(alpha)[..., self.owner]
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
            slopes, bends = self.slopes(alpha), self._bends(alpha)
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
