"""Revenue per visitor: the share who pay, times the mean amount that they pay.

The mean of n skewed amounts is about lognormal (Fenton 1960). With their relative variance c:

    log(true mean amount) ~ normal(log(the arm's own mean amount), variance log(1 + c / n))

A small arm that missed the large orders looks both poor and precise, so c is at least that of all the arms.
"""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from bayescli.core.conjugate.beta import FAMILY as SHARE
from bayescli.core.conjugate.family import ArmDraws, Family, ImproperError, Updated
from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.transformed import LogNormal
from bayescli.core.inference.run import independent_draws
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.spec import Priors, Spec
from bayescli.core.statistics import UNGROUPED, Statistics, row_groups
from bayescli.errors import BayesError
from bayescli.messages import conjugate as messages

COLUMNS = ("zeros", "count", "mean", "squares")
_FEWEST_DRAWS = 20_000
"""They are cheap, and so many fix the ends of an interval to a fiftieth of an sd."""
_UNSEEN_TAIL = 12
"""Few amounts seldom hold the large ones, so n of them understate c by about this many times c / n. It is the value
that holds false wins near 5% for lognormal amounts in tests/false_wins.py."""


class RevenueFamily(Family):
    name, data, prior_form = "revenue", "amounts", "beta"
    keywords: ClassVar = {"uniform": Spec("beta", (1.0, 1.0)), "jeffreys": Spec("beta", (0.5, 0.5))}

    def no_data(self, priors: Priors) -> Statistics:
        return Statistics([UNGROUPED], COLUMNS, np.zeros(4), moments=(1,))

    def sizes(self, statistics: Statistics) -> Array:
        return np.asarray(statistics["zeros"] + statistics["count"])

    def update(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Updated:
        return self.compared(priors, statistics, sampling, by_default=False)

    def compared(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings, by_default: bool) -> Updated:
        return ShareTimesAmount(self, priors, statistics, sampling, by_default)

    @quietly
    def adjusted(self, statistics: Statistics, shifts: Array, factors: Array, slopes: int = 0) -> Statistics:
        zeros, count, mean, squares = statistics.only(COLUMNS).values.T
        growth = 1 + np.nan_to_num(shifts * (zeros + count) / (count * mean))
        if (growth <= 0).any():
            raise BayesError(messages.ADJUSTED_AWAY)
        values = [zeros / factors, count / factors, mean * growth, squares * growth**2 / factors]
        return Statistics(statistics.keys, COLUMNS, np.stack(values, axis=1), moments=(1,))


class ShareTimesAmount(Updated):
    @quietly
    def __init__(
        self, family: Family, priors: Priors, statistics: Statistics, sampling: SamplerSettings, by_default: bool
    ) -> None:
        super().__init__(family, priors, statistics.only(COLUMNS), sampling)
        if not statistics["count"].any() or min(self.prior.parameters) <= 0:
            raise ImproperError(statistics, np.ones(len(statistics.keys), dtype=bool), messages.NO_REVENUE)
        payers = Statistics(statistics.keys, SHARE.columns, statistics.only(("count", "zeros")).values)
        self._payers = SHARE.compared(priors, payers, sampling, by_default)
        share = self._payers.arms()
        assert isinstance(share, Marginal)
        self.share, self.amount, self.small = share, self._amount(), self._payers.small

    def _amount(self) -> Marginal:
        _, count, mean, squares = self.statistics.values.T
        has_paid = count * mean > 0
        relative_squares, df = np.where(has_paid, squares / mean**2, 0), np.maximum(count - 1, 0)
        # One imagined amount that strays by its own size keeps a few equal amounts from seeming certain.
        own, pooled = (relative_squares + 1) / (df + 1), (relative_squares.sum() + 1) / (df.sum() + 1)
        pooled *= 1 + _UNSEEN_TAIL * pooled / (df.sum() + 1)
        # Only an arm in which nobody paid takes its amount from the others.
        centre = np.where(has_paid, mean, count @ mean / count.sum())
        return LogNormal(np.log(centre), np.sqrt(np.log1p(np.maximum(own, pooled) / np.maximum(count, 1))))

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
        return np.where(self.statistics["count"] > 0, self._payers.prior_share(), 1.0)


FAMILY = RevenueFamily()
