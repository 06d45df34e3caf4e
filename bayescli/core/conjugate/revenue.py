"""Revenue per visitor: the share who pay, times the mean amount that they pay.

Amounts are gamma, with the shape that their observed spread implies, so the mean's posterior is centred on
the sample mean and is as wide as the data say, whatever their skew. Its prior is inverse gamma with shape 3
around the mean amount of all arms: weak, yet with a finite mean and variance.
"""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from bayescli.core.conjugate.family import Family, ImproperError, JointDraws, first_of
from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.shapes import Beta, InverseGamma
from bayescli.core.inference.run import SamplerSettings, independent_draws
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.spec import Priors, Spec
from bayescli.core.statistics import UNGROUPED, Statistics, row_groups
from bayescli.text import counted, show

COLUMNS = ("zeros", "count", "mean", "squares")
_PRIOR_SHAPE = 3.0


class RevenueFamily(Family):
    name, data, prior_form = "revenue", "amounts", "beta"
    keywords: ClassVar = {"uniform": Spec("beta", (1.0, 1.0)), "jeffreys": Spec("beta", (0.5, 0.5))}

    def no_data(self, priors: Priors) -> Statistics:
        return Statistics([UNGROUPED], COLUMNS, np.zeros(4), moments=(1,))

    def sizes(self, statistics: Statistics) -> Array:
        return np.asarray(statistics["zeros"] + statistics["count"])

    @quietly
    def _factors(self, priors: Priors, statistics: Statistics) -> tuple[Beta, InverseGamma]:
        zeros, count, mean, squares = statistics.values.T
        if not count.any() or min(priors[""].parameters) <= 0:
            raise ImproperError(statistics, count >= 0, "it takes a positive amount, and a proper prior on the share")
        # One imagined amount that strays by its own size keeps a few equal amounts from seeming certain.
        shape = np.maximum(count, 1) / (np.nan_to_num(squares / mean**2) + 1)
        typical = count @ mean / count.sum()
        amount = InverseGamma(_PRIOR_SHAPE + count * shape, (_PRIOR_SHAPE - 1) * typical + count * shape * mean)
        return Beta(count + priors[""].parameters[0], zeros + priors[""].parameters[1]), amount

    def arms(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Marginal | JointDraws:
        share, amount = self._factors(priors, statistics)
        return lambda random, count: np.asarray(share.sample(random, count) * amount.sample(random, count))

    @quietly
    def posterior(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Posterior:
        draw, random = self.arms(priors, statistics, sampling), sampling.random()
        assert callable(draw)
        sample = independent_draws(lambda count: draw(random, count).T, sampling, 20_000)
        share, amount = self._factors(priors, statistics)
        mean = share.mean() * amount.mean()
        sd = np.sqrt((share.sd() * amount.mean()) ** 2 + (share.mean() ** 2 + share.sd() ** 2) * amount.sd() ** 2)
        return Posterior(
            ["revenue"] * len(mean),
            [Draws(sample.chains, known=sample.diagnostics)],
            groups=row_groups(statistics),
            columns={"mle": statistics["count"] * statistics["mean"] / self.sizes(statistics), "mean": mean, "sd": sd},
            facts={"prior": str(priors[""])},
            notes=["Revenue per row is the share who pay (under the beta prior) times their mean amount."],
            method="sampled",
            converged=sample.converged,
        )

    def prior_share(self, priors: Priors, statistics: Statistics) -> Array:
        return np.asarray(_PRIOR_SHAPE / self._factors(priors, statistics)[1].shape)

    def describe(self, statistics: Statistics) -> str:
        return f"{counted(statistics['count'].sum(), 'payment')} in {counted(self.sizes(statistics).sum(), 'row')}"

    def explain(self, priors: Priors, statistics: Statistics, posterior: Posterior) -> list[str]:
        share, amount = (float(factor.mean()[0]) for factor in self._factors(priors, statistics))
        words = "Mean revenue is the posterior share who pay, times the posterior mean of what they pay."
        return first_of(statistics, [f"{words}\n{show(share)} * {show(amount)} = {show(posterior.columns['mean'][0])}"])


FAMILY = RevenueFamily()
