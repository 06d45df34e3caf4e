"""A mean and a spread, from measurements. The priors are those of a regression on an intercept alone."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from bayescli.core.conjugate.family import Family, Future, Updated, with_evidence
from bayescli.core.conjugate.given_sigma import GivenSigma
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.named import distribution
from bayescli.core.distributions.symmetric import Point
from bayescli.core.groups import Unanswered, answered, each_group, for_group
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior, independent_chains, side_by_side
from bayescli.core.spec import AUTO, FLAT, KNOWN, PARAMETERS, Priors, Spec
from bayescli.core.statistics import UNGROUPED, Statistics, group_labels, row_groups
from bayescli.errors import BayesError
from bayescli.messages import conjugate as messages
from bayescli.messages import fits as fit_messages

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings

COLUMNS = ("count", "mean", "squares")
_GROUPS_AT_ONCE = 2_000
"""Each has its own grid of sigmas, so memory bounds how many are solved together."""
_WEIGHING_FACTS = ("log_evidence", "log_evidence_se", "log10_bayes_factor", "log10_bayes_factor_se")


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
        return RegressedMean(self, priors, statistics, sampling)


class MeanAndSpread(Updated):
    """What the normal model's updates share, whatever the prior on mu."""

    @property
    def rows(self) -> list[str]:
        return ["mu"] if self.priors.get("sigma", FLAT).name == KNOWN else ["mu", "sigma"]

    def implied_priors(self) -> dict[str, str]:
        return {} if "sigma" in self.priors or self.prior == FLAT else {"sigma": messages.AUTO_NOISE}

    @quietly
    def _of_parts(self, parts: list[Marginal]) -> Posterior:
        count, mean, squares = self.statistics.values.T
        estimates = {"mu": np.where(count > 0, mean, np.nan), "sigma": np.sqrt(squares / count)}
        return Posterior(
            self.rows * len(count),
            parts,
            groups=row_groups(self.statistics, len(self.rows)),
            columns={"mle": np.stack([estimates[row] for row in self.rows], axis=1).ravel()},
            facts={"prior": self.prior_text()},
        )

    def _null_mean(self, null: Spec) -> float:
        if len(null.parameters) != 1:
            raise BayesError(messages.NULL_MEAN)
        if self.prior == FLAT:
            raise BayesError(messages.NEEDS_EVIDENCE)
        return null.parameters[0]

    def expected(self) -> Posterior:
        return self.posterior().take(np.arange(len(self.statistics.keys)) * len(self.rows))

    def prior_and_likelihood(self) -> dict[str, Marginal]:
        curves = {"prior": distribution(self.prior)} if self.prior.parameters else {}
        if self.statistics["squares"][0] > 0 and self.statistics["count"][0] > 2:
            known = {name: spec for name, spec in self.priors.items() if spec.name == KNOWN}
            curves["likelihood"] = GivenSigma({"": FLAT} | known, self.statistics).solve().mu
        return curves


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


class RegressedMean(MeanAndSpread):
    """Under any other prior on mu, each group is a regression of its own."""

    def posterior(self) -> Posterior:
        return self._by_regression(None)

    def tested(self, null: Spec) -> Posterior:
        return self._by_regression(self._null_mean(null))

    def _by_regression(self, null: float | None) -> Posterior:
        from bayescli.core.regression.fit import intercept_only

        priors = {"Intercept": self.prior, "": AUTO} | {name: spec for name, spec in self.priors.items() if name}
        moments = dict(zip(self.statistics.keys, self.statistics.values))

        def solve(key: str) -> Posterior:
            return intercept_only(moments[key], priors, for_group(self.sampling, key), null)

        groups = each_group(moments, solve)
        parts: list[Marginal] = []
        warnings = []
        for label, group in zip(group_labels(list(groups)), groups.values()):
            if isinstance(group, Unanswered):
                parts.append(Point(np.full(len(self.rows), np.nan)))
                warnings.append(f"{label}: {fit_messages.left_null(group.cause)}")
            else:
                parts += [group.marginal(row) for row in range(len(self.rows))]
                warnings += [f"{label}: {text}" if label else text for text in group.warnings if not group.converged]
        found = answered(groups)
        posterior = replace(
            self._of_parts(parts),
            warnings=warnings,
            method=list(found.values())[-1].method,
            converged=all(group.converged for group in found.values()),
            draws=partial(self._draws, found),
            notes=list(dict.fromkeys(note.replace("Intercept", "mu") for one in found.values() for note in one.notes)),
        )
        for fact in _WEIGHING_FACTS:
            if any(fact in group.facts for group in found.values()):
                values = [found[key].facts.get(fact) if key in found else None for key in groups]
                posterior = posterior.with_group_values(fact, np.array(values, dtype=float))
        return posterior

    def _draws(self, found: dict[str, Posterior], random: np.random.Generator) -> Array:
        blocks = {key: group.draws(random) for key, group in found.items() if group.draws}
        blank = np.full_like(next(iter(blocks.values())), np.nan)
        return side_by_side([blocks.get(key, blank) for key in self.statistics.keys])

    def _predictive(self, future: Future) -> Posterior:
        from bayescli.core.distributions.draws import Draws

        fitted, random = self.posterior(), self.sampling.random()
        assert fitted.draws
        groups, drawn = len(self.statistics.keys), fitted.draws(random)
        mu = drawn[:: len(self.rows)]
        sigma = drawn[1::2] if "sigma" in self.rows else self.priors["sigma"].parameters[0]
        values = mu + sigma * random.standard_normal(mu.shape)

        parts: list[Marginal] = []
        for chains, rows in zip(values, np.arange(len(fitted.names)).reshape(groups, -1).tolist()):
            # A new value has the moments that mu and sigma both have.
            tail_index = min(_tail_index(fitted.marginal(row)) for row in rows)
            parts.append(Point(np.full(1, np.nan)) if np.isnan(chains).all() else Draws(chains[None], tail_index))
        return Posterior(
            [self.family.predicted] * groups,
            parts,
            groups=row_groups(self.statistics),
            warnings=fitted.warnings,
            method="sampled",
            converged=fitted.converged,
            draws=lambda _: values,
        )

    def arms(self) -> Marginal:
        raise BayesError(messages.COMPARISON_NEEDS_NORMAL_PRIOR)


def _tail_index(marginal: Marginal) -> float:
    """As far as its mean and sd tell."""
    if np.isnan(marginal.mean()).any():
        return 1.0
    return 2.0 if np.isnan(marginal.sd()).any() else np.inf


FAMILY = NormalFamily()
