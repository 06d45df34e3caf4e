"""Successes to come, when their chance is a mixture of betas."""

import numpy as np

from bayescli.core.distributions.counts import BetaBinomial, CountMixture
from bayescli.core.distributions.deferred import Deferred
from bayescli.core.distributions.draws import CountDraws
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array

_MOST_SUMMED = 2_000
"""Up to this many trials, every count's probability is summed over the nodes."""
_LEAST_DRAWS, _CHAINS = 40_000, 4
_DRAWS_PER_EFFECTIVE = 2
"""The draws are independent, but the estimate of their effective size is noisy."""


def successes_to_come(trials: int, alpha: Array, beta: Array, weights: Array, sampling: SamplerSettings) -> Marginal:
    """The shapes have shape (nodes, groups), and the weights (nodes,)."""
    if trials <= _MOST_SUMMED:
        return CountMixture(BetaBinomial(trials, alpha, beta), weights[:, None])
    seed = int(sampling.random().integers(2**63))
    count = max(_LEAST_DRAWS, _DRAWS_PER_EFFECTIVE * sampling.ess) // _CHAINS

    def simulate(group: int) -> Array:
        # A seed for each group gives the same draws in whatever order the groups are taken.
        random = np.random.default_rng([seed, group])
        nodes = random.choice(len(weights), (_CHAINS, count), p=weights)
        return np.asarray(random.binomial(trials, random.beta(alpha[nodes, group], beta[nodes, group])), dtype=float)

    def build(groups: Array) -> CountDraws:
        return CountDraws(np.stack([simulate(group) for group in groups]), support=(0, trials))

    return Deferred(alpha.shape[1], build, draws=_CHAINS * count)
