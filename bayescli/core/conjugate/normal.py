"""A mean and a spread, from measurements. The priors are those of a regression on an intercept alone."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from bayescli.core.conjugate.family import Family, Future, Updated, with_evidence
from bayescli.core.conjugate.given_sigma import GivenSigma
from bayescli.core.conjugate.mean_and_spread import MeanAndSpread
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.joint_draws import independent_chains
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.spec import AUTO, FLAT, KNOWN, PARAMETERS, Priors, Spec
from bayescli.core.statistics import UNGROUPED, Statistics, row_groups
from bayescli.errors import BayesError
from bayescli.messages import conjugate as messages

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings

COLUMNS = ("count", "mean", "squares")
_GROUPS_AT_ONCE = 2_000
"""Each has its own grid of sigmas, so memory bounds how many are solved together."""


class NormalFamily(Family):
    name = prior_form = "normal"
    data, predicted = "means", "value"
    named_rows = ("mu", "sigma")
    keywords: ClassVar = {"flat": FLAT, "auto": AUTO}

    def __init__(self, heeds_known_noise: bool = True) -> None:
        self.heeds_known_noise = heeds_known_noise
        """Whether the default prior is as wide as a known sigma suggests, even if the values agree by chance."""

    def check(self, priors: Priors) -> None:
        prior = priors[""]
        if prior not in (FLAT, AUTO) and (prior.name not in PARAMETERS or prior.name == "dirichlet"):
            raise BayesError(messages.wrong_prior_on_mu(str(prior)))

    def no_data(self, priors: Priors) -> Statistics:
        return Statistics([UNGROUPED], COLUMNS, np.zeros(3), moments=(0,))

    def sizes(self, statistics: Statistics) -> Array:
        return statistics["count"]

    def adjusted(self, statistics: Statistics, shifts: Array, factors: Array, slopes: int = 0) -> Statistics:
        """Each slope costs a degree of freedom, as a value fewer would."""
        count, mean, squares = statistics.only(COLUMNS).values.T
        variance, left = factors * squares / (count * (count - 1)), count - slopes
        values = np.stack([left, mean + shifts, variance * left * (left - 1)], axis=1)
        return Statistics(statistics.keys, COLUMNS, values, moments=(0,))

    def update(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Updated:
        statistics = statistics.only(COLUMNS)
        if priors[""].name in ("flat", "auto", "normal"):
            noise = priors.get("sigma", FLAT)
            least_spread = noise.parameters[0] if noise.name == KNOWN and self.heeds_known_noise else 0.0
            return ConjugateMean(self, priors, statistics, sampling, least_spread)
        from bayescli.core.conjugate.regressed_mean import RegressedMean

        return RegressedMean(self, priors, statistics, sampling)


class ConjugateMean(MeanAndSpread):
    def __init__(
        self, family: Family, priors: Priors, statistics: Statistics, sampling: SamplerSettings, least_spread: float
    ) -> None:
        super().__init__(family, priors, statistics, sampling)
        self.model = GivenSigma(priors, statistics, least_spread)
        self.model.check_proper()
        lots = np.array_split(np.arange(len(statistics.keys)), 1 + len(statistics.keys) // _GROUPS_AT_ONCE)
        self._models = [GivenSigma(priors, statistics.take(lot), least_spread) for lot in lots]
        self._solved = [model.solve() for model in self._models]
        self._means = [lot.mu for lot in self._solved]
        self._spreads = [lot.sigma for lot in self._solved if lot.sigma is not None]

    def posterior(self) -> Posterior:
        count = self.statistics["count"]
        posterior = replace(
            self._of_parts(self._means + self._spreads),
            order=np.arange(len(self.rows) * len(count)).reshape(len(self.rows), -1).T.ravel(),
            method=self._solved[0].method,
            draws=self._draws,
        )
        evidence = [lot.log_integral for lot in self._solved if lot.is_proper]
        return with_evidence(posterior.with_group_values("n", count), np.concatenate(evidence) if evidence else None)

    @quietly
    def _draw(self, random: np.random.Generator, count: int) -> dict[str, Array]:
        """Sigma, and then mu given it; each of shape (count, groups)."""
        if self._spreads:
            sigma = np.hstack([part.sample(random, count) for part in self._spreads])
        else:
            sigma = np.full((count, len(self.statistics.keys)), self.model.noise.parameters[0])
        mu = self.model.given(sigma)[0]
        return {"mu": random.normal(mu.location, mu.scale), "sigma": sigma}

    def _draws(self, random: np.random.Generator) -> Array:
        def draw(count: int) -> Array:
            drawn = self._draw(random, count)
            return np.stack([drawn[row] for row in self.rows], axis=2).reshape(count, -1)

        return independent_chains(draw, len(self.rows) * len(self.statistics.keys), self.sampling)

    def _predictive(self, future: Future) -> Posterior:
        groups = len(self.statistics.keys)

        def draw(random: np.random.Generator, count: int) -> Array:
            drawn = self._draw(random, count)
            return np.asarray(random.normal(drawn["mu"], drawn["sigma"]))

        return Posterior(
            [self.family.predicted] * groups,
            [lot.next_value for lot in self._solved],
            groups=row_groups(self.statistics),
            method=self._solved[0].method,
            draws=lambda random: independent_chains(partial(draw, random), groups, self.sampling),
        )

    def arms(self) -> Marginal:
        return self._means[0] if len(self._means) == 1 else self.model.solve().mu

    @quietly
    def prior_share(self) -> Array:
        model = self.model
        sigma = model.noise.parameters[0] if model.noise.name == KNOWN else model.spread
        return np.asarray(np.nan_to_num(1 / (1 + model.count * (model.width / sigma) ** 2)))

    def tested(self, null: Spec) -> Posterior:
        """The ratio of two integrals over sigma, in which an improper prior on it cancels."""
        point = self._null_mean(null)
        factors = [lot.log_integral - model.log_integral_at(point) for model, lot in zip(self._models, self._solved)]
        return self.posterior().with_group_values("log10_bayes_factor", np.concatenate(factors) / np.log(10))


FAMILY = NormalFamily()
