"""The normal model under a prior on mu that is not conjugate: each group is a regression of its own."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from bayescli.core.conjugate.family import Future
from bayescli.core.conjugate.mean_and_spread import MeanAndSpread
from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.symmetric import Point
from bayescli.core.groups import Unanswered, answered, each_group, for_group
from bayescli.core.joint_draws import side_by_side
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.regression.fit import intercept_only
from bayescli.core.spec import AUTO, Spec
from bayescli.core.statistics import group_labels, row_groups
from bayescli.errors import BayesError
from bayescli.messages import conjugate as messages
from bayescli.messages import fits as fit_messages

_WEIGHING_FACTS = ("log_evidence", "log_evidence_se", "log10_bayes_factor", "log10_bayes_factor_se")


class RegressedMean(MeanAndSpread):
    def posterior(self) -> Posterior:
        return self._by_regression(None)

    def tested(self, null: Spec) -> Posterior:
        return self._by_regression(self._null_mean(null))

    def _by_regression(self, null: float | None) -> Posterior:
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
