"""Shares of categories: multinomial counts add to the alphas of a Dirichlet prior."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from bayescli import limits
from bayescli.core.conjugate.family import (
    EMPIRICAL,
    HIERARCHICAL,
    SHARES_ROUNDING,
    Family,
    Future,
    ImproperError,
    Updated,
    with_evidence,
)
from bayescli.core.distributions.categories import draw_shares, joint_mode, later, multinomial_log_probability, others
from bayescli.core.distributions.shapes import Beta
from bayescli.core.distributions.symmetric import Point
from bayescli.core.joint_draws import independent_chains
from bayescli.core.numerics.arrays import Array, distinct_rows, quietly
from bayescli.core.numerics.special import beta_binomial_log_probability
from bayescli.core.posterior import Posterior
from bayescli.core.spec import Priors, Spec
from bayescli.core.statistics import UNGROUPED, Statistics, row_groups
from bayescli.errors import BayesError
from bayescli.messages import conjugate as messages

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings


def _by_category(spec: Spec, categories: list[str], what: str = messages.THE_PRIOR) -> Array:
    """One number for all, a list in the categories' order, or numbers by name."""
    if not spec.labels:
        if len(spec.parameters) not in (1, len(categories)):
            raise BayesError(messages.wrong_length(what, len(spec.parameters), categories))
        return np.broadcast_to(spec.parameters, len(categories))
    named = dict(zip(spec.labels, spec.parameters))
    if absent := [category for category in categories if category not in named]:
        raise BayesError(messages.category_left_out(what, absent[0], list(named)))
    return np.array([named[category] for category in categories])


class DirichletFamily(Family):
    name = prior_form = "dirichlet"
    data, measure = "categories", "trials"
    keywords: ClassVar = {
        "uniform": Spec("dirichlet", (1.0,)),
        "jeffreys": Spec("dirichlet", (0.5,)),
        "empirical": EMPIRICAL,
        "hierarchical": HIERARCHICAL,
    }

    def no_data(self, priors: Priors) -> Statistics:
        return Statistics([UNGROUPED], priors[""].labels, np.zeros(len(priors[""].labels)))

    def bound(self, priors: Priors, statistics: Statistics) -> tuple[Priors, Statistics]:
        """A list takes the names of the first categories seen; a category that only the prior names has count 0."""
        prior = priors[""]
        if len(prior.parameters) > 1 and not prior.labels:
            categories = statistics.columns or [f"c{i + 1}" for i in range(len(prior.parameters))]
            _by_category(prior, categories)
            prior = prior._replace(labels=tuple(categories))
        if set(prior.labels) - set(statistics.columns):
            if statistics.columns == [f"c{i + 1}" for i in range(len(prior.labels))]:
                return {"": prior}, Statistics(statistics.keys, prior.labels, statistics.values)
            statistics = statistics.copy()
            statistics.add(Statistics([], prior.labels, np.empty(0)))
        return {"": prior}, statistics

    def update(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Updated:
        limits.check(statistics.values.size, limits.RESULT_ROWS, "rows of groups by categories")
        if priors[""] == HIERARCHICAL:
            from bayescli.core.conjugate.shared_shares import SharedShares

            return SharedShares(self, priors, statistics, sampling)
        return AddedCategories(self, priors, statistics, sampling)


class AddedCategories(Updated):
    def __init__(self, family: Family, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> None:
        super().__init__(family, priors, statistics, sampling)
        self.categories = statistics.columns
        if self.prior == EMPIRICAL:
            from bayescli.core.conjugate.dirichlet_pooling import MultinomialPool

            likeliest = MultinomialPool(statistics).empirical()
            self.prior = Spec(family.name, tuple(likeliest.tolist()), tuple(self.categories))
        self._first = _by_category(self.prior, self.categories)
        self.alpha: Array = statistics.values + self._first
        if (improper := np.asarray((self.alpha <= 0).any(axis=1))).any():
            raise ImproperError(statistics, improper, messages.needs_every_category(str(self.prior)))

    @quietly
    def posterior(self) -> Posterior:
        counts, alpha = self.statistics.values, self.alpha
        pairs = np.stack([alpha.ravel(), others(alpha).ravel()], axis=1) if alpha.size else np.empty((0, 2))
        kept, order = distinct_rows(pairs)
        mle = counts / counts.sum(axis=1, keepdims=True)
        posterior = Posterior(
            self.categories * len(alpha),
            [Beta(*pairs[kept].T) if len(self.categories) > 1 else Point(np.ones(len(kept)))],
            order,
            row_groups(self.statistics, len(self.categories)),
            columns={"mle": mle.ravel(), "map": joint_mode(alpha).ravel(), "alpha": alpha.ravel()},
            facts={"prior": str(self.prior)},
            notes=[messages.JOINT_MODE],
            warnings=[messages.ONE_CATEGORY] if len(self.categories) == 1 else [],
            draws=self._draws,
        )
        if not alpha.size or self._first.min() <= 0:
            return with_evidence(posterior, None)
        # As a chain of beta-binomials: each category against those after it.
        links = beta_binomial_log_probability(counts, later(counts), self._first, later(self._first))[:, :-1]
        return with_evidence(posterior, links.sum(axis=1))

    def _draws(self, random: np.random.Generator, trials: int | None = None) -> Array:
        """Of the shares, or of the counts in so many trials."""

        def draw(count: int) -> Array:
            shares = draw_shares(np.broadcast_to(self.alpha, (count, *self.alpha.shape)), random)
            return (shares if trials is None else random.multinomial(trials, shares)).reshape(count, -1)

        return independent_chains(draw, self.alpha.size, self.sampling)

    def _predictive(self, future: Future) -> Posterior:
        from bayescli.core.distributions.counts import BetaBinomial

        if len(self.categories) < 2:
            raise BayesError(messages.ONE_CATEGORY_TO_PREDICT)
        return Posterior(
            self.categories * len(self.alpha),
            [BetaBinomial(future.size, self.alpha.ravel(), others(self.alpha).ravel())],
            groups=row_groups(self.statistics, len(self.categories)),
            draws=partial(self._draws, trials=int(future.size)),
        )

    def _log_bayes_factor(self, null: Spec, log_evidence: Array) -> Array:
        equal = np.full(len(self.categories), 1 / len(self.categories))
        shares = _by_category(null, self.categories, messages.THE_NULL) if null.parameters else equal
        if shares.min() < 0 or abs(shares.sum() - 1) > SHARES_ROUNDING:
            raise BayesError(messages.null_shares(shares.sum()))
        return np.asarray(log_evidence - multinomial_log_probability(self.statistics.values, shares))

    def as_prior(self) -> Spec:
        return Spec(self.family.name, tuple(self.alpha[0].tolist()), tuple(self.categories))


FAMILY = DirichletFamily()
