"""Revenue per visitor: the share who pay, times the mean amount that they pay.

Amounts are gamma, with the shape that their observed spread implies, so the mean's posterior is centred on
the sample mean and is as wide as the data say, whatever their skew. Its prior is inverse gamma with shape 3
around the mean amount of all arms: weak, yet with a finite mean and variance.
"""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from bayescli.core.conjugate.family import ArmDraws, Family, ImproperError, Updated
from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.shapes import Beta, InverseGamma
from bayescli.core.inference.run import independent_draws
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.spec import Priors, Spec
from bayescli.core.statistics import UNGROUPED, Statistics, row_groups
from bayescli.messages import conjugate as messages

COLUMNS = ("zeros", "count", "mean", "squares")
_PRIOR_SHAPE = 3.0
_FEWEST_DRAWS = 20_000
"""They are cheap, and so many fix the ends of an interval to a fiftieth of an sd."""


class RevenueFamily(Family):
    name, data, prior_form = "revenue", "amounts", "beta"
    keywords: ClassVar = {"uniform": Spec("beta", (1.0, 1.0)), "jeffreys": Spec("beta", (0.5, 0.5))}

    def no_data(self, priors: Priors) -> Statistics:
        return Statistics([UNGROUPED], COLUMNS, np.zeros(4), moments=(1,))

    def sizes(self, statistics: Statistics) -> Array:
        return np.asarray(statistics["zeros"] + statistics["count"])

    def update(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Updated:
        return ShareTimesAmount(self, priors, statistics.only(COLUMNS), sampling)


class ShareTimesAmount(Updated):
    @quietly
    def __init__(self, family: Family, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> None:
        super().__init__(family, priors, statistics, sampling)
        zeros, count, mean, squares = statistics.values.T
        if not count.any() or min(self.prior.parameters) <= 0:
            raise ImproperError(statistics, np.ones(len(count), dtype=bool), messages.NO_REVENUE)
        # One imagined amount that strays by its own size keeps a few equal amounts from seeming certain.
        shape = np.maximum(count, 1) / (np.nan_to_num(squares / mean**2) + 1)
        typical = count @ mean / count.sum()
        self.amount = InverseGamma(_PRIOR_SHAPE + count * shape, (_PRIOR_SHAPE - 1) * typical + count * shape * mean)
        self.share = Beta(count + self.prior.parameters[0], zeros + self.prior.parameters[1])

    def arms(self) -> ArmDraws:
        return lambda random, count: np.asarray(self.share.sample(random, count) * self.amount.sample(random, count))

    @quietly
    def posterior(self) -> Posterior:
        draw, random, statistics = self.arms(), self.sampling.random(), self.statistics
        sample = independent_draws(lambda count: draw(random, count).T, self.sampling, _FEWEST_DRAWS)
        share, amount = self.share, self.amount
        # The variance of a product of independent factors.
        variance = (share.sd() * amount.mean()) ** 2 + (share.mean() ** 2 + share.sd() ** 2) * amount.sd() ** 2
        mle = statistics["count"] * statistics["mean"] / self.family.sizes(statistics)
        return Posterior(
            ["revenue"] * len(mle),
            [Draws(sample.chains, known=sample.diagnostics, support=(0, np.inf))],
            groups=row_groups(statistics),
            columns={"mle": mle, "mean": share.mean() * amount.mean(), "sd": np.sqrt(variance)},
            facts={"prior": str(self.prior)},
            notes=[messages.REVENUE],
            method="sampled",
            converged=sample.converged,
            draws=lambda _: sample.chains,
        )

    def prior_share(self) -> Array:
        return np.asarray(_PRIOR_SHAPE / self.amount.shape)


FAMILY = RevenueFamily()
