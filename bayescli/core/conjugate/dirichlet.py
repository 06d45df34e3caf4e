"""Shares of categories: multinomial counts under a Dirichlet prior."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from bayescli import limits
from bayescli.core.conjugate.family import (
    EMPIRICAL,
    HIERARCHICAL,
    Family,
    Future,
    ImproperError,
    first_of,
)
from bayescli.core.distributions.categories import joint_mode, later, multinomial_log_probability, others
from bayescli.core.distributions.shapes import Beta
from bayescli.core.distributions.symmetric import Point
from bayescli.core.numerics.arrays import Array, distinct_rows, quietly
from bayescli.core.numerics.special import beta_binomial_log_probability
from bayescli.core.posterior import EXACT_DRAWS, Posterior
from bayescli.core.spec import Priors, Spec
from bayescli.core.statistics import UNGROUPED, Statistics, row_groups
from bayescli.errors import BayesError, suggestion
from bayescli.text import counted, listing, show

if TYPE_CHECKING:
    from bayescli.core.inference.run import SamplerSettings


JOINT_MODE = "map is the joint mode of all the shares; there is none if an alpha is under 1, or all are 1."


def by_category(spec: Spec, categories: list[str], what: str) -> Array:
    """One number for all, a list in the categories' order, or numbers by name."""
    if not spec.labels:
        if len(spec.parameters) not in (1, len(categories)):
            raise BayesError(
                f"{what} has {len(spec.parameters)} numbers for {counted(len(categories), 'category', 'categories')} "
                f"({listing(categories)}); name them, as in red=2,green=1"
            )
        return np.broadcast_to(spec.parameters, len(categories))
    named = dict(zip(spec.labels, spec.parameters))
    if absent := [category for category in categories if category not in named]:
        raise BayesError(f"{what} has no number for the category '{absent[0]}'; {suggestion(absent[0], named)}")
    return np.array([named[category] for category in categories])


def _draws(alpha: Array, random: np.random.Generator) -> Array:
    limits.check(alpha.size * math.prod(EXACT_DRAWS), limits.KEPT_NUMBERS, "draws")
    return np.concatenate([np.moveaxis(random.dirichlet(group, EXACT_DRAWS), -1, 0) for group in alpha])


class DirichletFamily(Family):
    name = prior_form = "dirichlet"
    data = "categories"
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
            by_category(prior, categories, "the prior")
            prior = prior._replace(labels=tuple(categories))
        if set(prior.labels) - set(statistics.columns):
            if statistics.columns == [f"c{i + 1}" for i in range(len(prior.labels))]:
                return {"": prior}, Statistics(statistics.keys, prior.labels, statistics.values)
            statistics = statistics.copy()
            statistics.add(Statistics([], prior.labels, np.empty(0)))
        return {"": prior}, statistics

    def sizes(self, statistics: Statistics) -> Array:
        return np.asarray(statistics.values.sum(axis=1))

    def settled(self, priors: Priors, statistics: Statistics) -> Spec:
        if priors[""] != EMPIRICAL:
            return priors[""]
        from bayescli.core.conjugate.dirichlet_pooling import MultinomialPool

        return Spec(self.name, tuple(MultinomialPool(statistics).empirical().tolist()), tuple(statistics.columns))

    def updated(self, prior: Spec, statistics: Statistics) -> Array:
        alpha: Array = statistics.values + by_category(prior, statistics.columns, "the prior")
        if (improper := np.asarray((alpha <= 0).any(axis=1))).any():
            raise ImproperError(statistics, improper, f"the prior {prior} needs every category to occur")
        return alpha

    def _rows(self, statistics: Statistics) -> Posterior:
        limits.check(statistics.values.size, limits.RESULT_ROWS, "rows of groups by categories")
        groups = row_groups(statistics, len(statistics.columns))
        return Posterior(statistics.columns * len(statistics.keys), [], groups=groups)

    @quietly
    def posterior(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Posterior:
        counts, posterior = statistics.values, self._rows(statistics)
        posterior.columns["mle"] = (counts / counts.sum(axis=1, keepdims=True)).ravel()
        if priors[""] == HIERARCHICAL:
            from bayescli.core.conjugate.dirichlet_pooling import MultinomialPool

            return MultinomialPool(statistics).posterior(posterior, sampling)
        prior = self.settled(priors, statistics)
        alpha = self.updated(prior, statistics)
        pairs = np.stack([alpha.ravel(), others(alpha).ravel()], axis=1) if alpha.size else np.empty((0, 2))
        kept, posterior.order = distinct_rows(pairs)
        posterior.parts = [Beta(*pairs[kept].T) if alpha.shape[1] > 1 else Point(np.ones(len(kept)))]
        if alpha.shape[1] == 1:
            posterior.warnings.append(
                "only one category is known, so its share is 1; name the others with a count of 0"
            )
        posterior.columns |= {"map": joint_mode(alpha).ravel(), "alpha": alpha.ravel()}
        posterior.notes.append(JOINT_MODE)
        posterior.facts["prior"], posterior.draws = str(prior), partial(_draws, alpha)
        first = by_category(prior, statistics.columns, "the prior")
        if alpha.size and first.min() > 0:
            steps = beta_binomial_log_probability(counts, later(counts), first, later(first))[:, :-1]
            posterior = posterior.with_group_values("log_evidence", steps.sum(axis=1))
        else:
            posterior.facts["log_evidence"] = None
            posterior.notes.append("log_evidence is undefined, because the prior is improper.")
        return posterior

    def log_likelihood_ratio(self, priors: Priors, statistics: Statistics, null: Spec, evidence: Array) -> Array:
        count = len(statistics.columns)
        shares = by_category(null, statistics.columns, "--null") if null.parameters else np.full(count, 1 / count)
        if shares.min() < 0 or abs(shares.sum() - 1) > 1e-6:
            raise BayesError(f"--null must be `equal`, or shares that add up to 1, not to {show(shares.sum(), 8)}")
        return np.asarray(evidence - multinomial_log_probability(statistics.values, shares))

    def predict(self, priors: Priors, statistics: Statistics, future: Future, sampling: SamplerSettings) -> Posterior:
        from bayescli.core.distributions.counts import BetaBinomial

        future.check(self.name, "trials")
        posterior = self._rows(statistics)
        if priors[""] == HIERARCHICAL:
            from bayescli.core.conjugate.dirichlet_pooling import MultinomialPool

            return MultinomialPool(statistics).posterior(posterior, sampling, future.trials or 1)
        alpha = self.updated(self.settled(priors, statistics), statistics)
        if alpha.shape[1] < 2:
            raise BayesError("a prediction needs two categories or more")
        posterior.parts = [BetaBinomial(future.trials or 1, alpha.ravel(), others(alpha).ravel())]
        return posterior

    def as_prior(self, priors: Priors, statistics: Statistics) -> Priors:
        alpha = self.updated(priors[""], statistics)[0]
        return {"": Spec(self.name, tuple(alpha.tolist()), tuple(statistics.columns))}

    def describe(self, statistics: Statistics) -> str:
        categories = counted(len(statistics.columns), "category", "categories")
        return f"{counted(statistics.values.sum(), 'observation')} in {categories}"

    def explain(self, priors: Priors, statistics: Statistics, posterior: Posterior) -> list[str]:
        names = statistics.columns[:12]
        means = [float(posterior.marginal(row).mean()[0]) for row in range(len(names))]
        if priors[""] == HIERARCHICAL:
            lines = [
                f"{n}: MLE {show(mle)} becomes {show(m)}" for n, mle, m in zip(names, posterior.columns["mle"], means)
            ]
            words = "The groups share an unknown Dirichlet prior, which is sampled. The update, averaged over it:"
            return first_of(statistics, ["\n".join([words, *lines])])
        alpha, counts = posterior.columns["alpha"][: len(statistics.columns)], statistics.values[0]
        sums = [f"{n}: {show(a - c, 10)} + {show(c, 10)} = {show(a, 10)}" for n, a, c in zip(names, alpha, counts)]
        shares = [f"{n}: {show(a, 10)} / {show(alpha.sum(), 10)} = {show(m)}" for n, a, m in zip(names, alpha, means)]
        steps = [
            "\n".join(
                ["A Dirichlet prior times this likelihood is again a Dirichlet: each count adds to its alpha.", *sums]
            ),
            "\n".join(["A share's posterior mean is its alpha over the sum of them all.", *shares]),
            "A share on its own is beta(its alpha, the sum of the others), which gives its sd and interval.",
        ]
        return first_of(statistics, steps)


FAMILY = DirichletFamily()
