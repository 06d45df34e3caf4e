"""The update that beta and gamma share: prior(a, b) and the counts (x, y) give posterior(a + x, b + y)."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bayescli.core.conjugate.count_model import CountModel
from bayescli.core.conjugate.family import (
    EMPIRICAL,
    HIERARCHICAL,
    Future,
    ImproperError,
    SmallArms,
    Updated,
    with_evidence,
)
from bayescli.core.conjugate.misfit import Misfit
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.joint_draws import independent_chains
from bayescli.core.numerics.arrays import Array, distinct_rows, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.spec import PARAMETERS, Priors, Spec
from bayescli.core.statistics import UNGROUPED, Statistics, row_groups
from bayescli.errors import BayesError
from bayescli.messages import conjugate as messages

if TYPE_CHECKING:
    from bayescli.core.conjugate.pooling import Pool
    from bayescli.core.inference.settings import SamplerSettings


class TwoCountFamily(CountModel):
    @abstractmethod
    def pool(self, statistics: Statistics) -> Pool: ...

    def no_data(self, priors: Priors) -> Statistics:
        return Statistics([UNGROUPED], self.columns, np.zeros(2))

    def sizes(self, statistics: Statistics) -> Array:
        return self.size(*(statistics[column] for column in self.columns))

    def update(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Updated:
        if priors[""] == HIERARCHICAL:
            from bayescli.core.conjugate.hierarchy import Hierarchy

            return Hierarchy(self, priors, statistics, sampling, self.pool(statistics))
        return AddedCounts(self, priors, statistics, sampling)

    def compared(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings, by_default: bool) -> Updated:
        if not by_default or not (self.rarer_expected(*statistics.values.T) < 1).any():
            return self.update(priors, statistics, sampling)
        return WithSmallArms(self, priors, statistics, sampling)

    def adjusted(self, statistics: Statistics, shifts: Array, factors: Array, slopes: int = 0) -> Statistics:
        sizes = self.sizes(statistics)
        counts = self.counts(statistics[self.columns[0]] / sizes + shifts, sizes / factors)
        return Statistics(statistics.keys, self.columns, np.stack(counts, axis=1))


class AddedCounts(Updated):
    family: TwoCountFamily

    def __init__(
        self, family: TwoCountFamily, priors: Priors, statistics: Statistics, sampling: SamplerSettings
    ) -> None:
        super().__init__(family, priors, statistics.only(family.columns), sampling)
        self._misfit = Misfit(family, statistics)
        if self.prior == EMPIRICAL:
            self.prior = Spec(family.name, family.pool(statistics).empirical())
        self.parameters: Array = self.statistics.values + self.prior.parameters
        if (improper := np.asarray((self.parameters <= 0).any(axis=1))).any():
            lacking = family.columns[int(self.parameters[improper][0].argmin())]
            raise ImproperError(statistics, improper, messages.needs_count(str(self.prior), lacking))

    @quietly
    def posterior(self) -> Posterior:
        family, counts = self.family, self.statistics.values
        kept, order = distinct_rows(counts)
        mle = counts[:, 0] / family.sizes(self.statistics)
        posterior = Posterior(
            [family.row] * len(order),
            [family.marginal(*self.parameters[kept].T)],
            order,
            row_groups(self.statistics),
            columns={"mle": mle} | dict(zip(PARAMETERS[family.name], self.parameters.T)),
            facts={"prior": str(self.prior)},
            draws=self._draws,
        )
        evidence = None
        if min(self.prior.parameters) > 0:
            first, second = counts[kept].T
            evidence = family.log_evidence(first, second, self.prior.parameters)[order]
        return self._misfit.added_to(with_evidence(posterior, evidence))

    def tested(self, null: Spec) -> Posterior:
        """Scripts find the Bayes factor's column by its place, so the dispersion stays last."""
        posterior = super().tested(null)
        names = sorted(posterior.columns, key=lambda name: name == "dispersion")
        return replace(posterior, columns={name: posterior.columns[name] for name in names})

    def _draws(self, random: np.random.Generator) -> Array:
        return independent_chains(lambda count: self.arms().sample(random, count), len(self.parameters), self.sampling)

    def _predictive(self, future: Future) -> Posterior:
        kept, order = distinct_rows(self.statistics.values)
        first, second = self.parameters[kept].T
        return Posterior(
            [self.family.predicted] * len(order),
            [self.family.predictive(first, second, future.size)],
            order,
            row_groups(self.statistics),
            warnings=self._misfit.warnings(),
            draws=lambda random: self.family.simulate(self._draws(random), future.size, random),
        )

    def _log_bayes_factor(self, null: Spec, log_evidence: Array) -> Array:
        first, second = self.statistics.values.T
        return np.asarray(log_evidence - self.family.log_likelihood(first, second, null.parameters))

    def log_factor_against_equal(self) -> float:
        """The chance of the counts given their total is the same at any rate, so one rate serves to find it."""
        family, prior, each = self.family, self.prior.parameters, self.statistics.values.T
        if min(prior) <= 0:
            raise BayesError(messages.NEEDS_EVIDENCE)
        together = each.sum(axis=1, keepdims=True)
        shared = family.marginal(together[0] + prior[0], together[1] + prior[1])
        rate = (float(shared.mean()[0]),)

        def against_rate(first: Array, second: Array) -> float:
            return float((family.log_evidence(first, second, prior) - family.log_likelihood(first, second, rate)).sum())

        return against_rate(*each) - against_rate(*together)

    def arms(self) -> Marginal:
        return self.family.marginal(*self.parameters.T)

    @quietly
    def prior_share(self) -> Array:
        weight = self.family.size(*np.array(self.prior.parameters))
        return np.asarray(weight / (weight + self.family.sizes(self.statistics)))

    def as_prior(self) -> Spec:
        return Spec(self.family.name, tuple(self.parameters[0].tolist()))

    def prior_and_likelihood(self) -> dict[str, Marginal]:
        curves = {}
        if min(self.prior.parameters) > 0:
            curves["prior"] = self.family.marginal(*np.array(self.prior.parameters))
        if self.family.sizes(self.statistics)[0] > 0:
            curves["likelihood"] = self.family.likelihood(*self.statistics.values.T)
        return curves


class WithSmallArms(AddedCounts):
    small: SmallArms

    def __init__(
        self, family: TwoCountFamily, priors: Priors, statistics: Statistics, sampling: SamplerSettings
    ) -> None:
        from bayescli.core.conjugate.small_arms import small_arms

        super().__init__(family, priors, statistics, sampling)
        self.small = small_arms(family, statistics.values, self.prior.parameters)

    def posterior(self) -> Posterior:
        """A mixture has no pair of parameters."""
        plain, names = super().posterior(), PARAMETERS[self.family.name]
        parameters = {name: np.where(self.small.are_small, np.nan, plain.columns[name]) for name in names}
        small = np.flatnonzero(self.small.are_small)
        order = plain.positions().copy()
        order[small] = len(plain.parts[0]) + np.arange(len(small))
        parts = [*plain.parts, self.small.marginal.take(small)]
        return replace(plain, parts=parts, order=order, columns=plain.columns | parameters)

    def arms(self) -> Marginal:
        return self.small.marginal

    def prior_share(self) -> Array:
        return np.maximum(super().prior_share(), self.small.pooled_weight)
