"""The default prior of an arm that is too small to expect one event, or one failure, at the pooled rate.

A vague prior would put such an arm far above its larger rivals, whatever it saw. So it takes a robust mixture
(Schmidli et al. 2014): half vague, and half centred on the pooled rate with the weight of one event. Each half
is updated as usual, and then weighed by how likely it made the arm's own counts.
"""

from __future__ import annotations

import numpy as np
from scipy import special

from bayescli.core.conjugate.count_model import CountModel
from bayescli.core.conjugate.family import SmallArms
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.mixture import Mixture
from bayescli.core.distributions.parametric import Parametric
from bayescli.core.numerics.arrays import Array, quietly


class TwoHalves(Mixture):
    components: Parametric

    def mirrored(self) -> Marginal | None:
        mirror = self.components.mirrored()
        return None if mirror is None else TwoHalves(mirror, self.weights)

    def sample(self, random: np.random.Generator, count: int) -> Array:
        halves = (random.random((count, len(self))) >= self.weights[0]).astype(int)
        own = (getattr(self.components, name)[halves, np.arange(len(self))] for name in self.components.per_group)
        return np.asarray(self.components.density.draw(random, halves.shape, *own))


@quietly
def small_arms(family: CountModel, counts: Array, prior: tuple[float, ...]) -> SmallArms:
    """`counts` has a pair for each arm, and `prior` is that of the arms that are not small."""
    first, second = counts.T
    are_small = family.rarer_expected(first, second) < 1
    vague, centred = family.vague_prior(first, second), family.pooled_prior(first, second)
    log_odds = family.log_evidence(first, second, centred) - family.log_evidence(first, second, vague)
    weights = np.where(are_small, special.expit([-log_odds, log_odds]), [[1.0], [0.0]])

    def updated(side: int) -> Array:
        halves = [np.where(are_small, half[side], prior[side]) for half in (vague, centred)]
        return np.asarray(np.stack(halves) + counts[:, side])

    pooled_rate = float(centred[0][0] / family.size(*centred)[0])
    return SmallArms(are_small, pooled_rate, weights[1], TwoHalves(family.marginal(updated(0), updated(1)), weights))
