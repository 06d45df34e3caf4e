"""A family, its first prior and all its data so far: everything needed to continue or predict."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayescli.core.conjugate.family import EMPIRICAL, HIERARCHICAL, Family, Future, Updated
from bayescli.core.conjugate.gaps import update_where_proper
from bayescli.core.fit import Fit
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.posterior import Posterior
from bayescli.core.spec import Priors, Spec
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.messages import fits as messages


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ConjugateFit(Fit[Statistics, Posterior, Future]):
    family: Family
    statistics: Statistics
    stated_prior: bool = False
    """Whether a prior was given, even if it is the default's own numbers."""

    @staticmethod
    def start(family: Family, priors: Priors | None = None) -> ConjugateFit:
        stated, priors = bool(priors), family.default_priors() | (priors or {})
        family.check(priors)
        return ConjugateFit(family=family, priors=priors, statistics=family.no_data(priors), stated_prior=stated)

    def has_default_prior(self) -> bool:
        return not self.stated_prior and self.priors == self.family.default_priors()

    def has_data(self) -> bool:
        return self.statistics.grouped or bool(self.statistics.values.any())

    def has_observations(self) -> bool:
        return bool(self.statistics.values.any())

    def has_priors(self, priors: Priors) -> bool:
        """A Dirichlet's list of numbers takes its names from the data, and a saved fit may list them in any order."""

        def same(mine: Spec, other: Spec) -> bool:
            if mine.labels and other.labels:
                return sorted(zip(mine.labels, mine.parameters)) == sorted(zip(other.labels, other.parameters))
            return mine[:2] == other[:2]

        return priors.keys() == self.priors.keys() and all(same(self.priors[row], priors[row]) for row in priors)

    def difference_from(self, other: Self) -> str | None:
        mine, theirs = self.family.name, other.family.name
        return None if mine == theirs else messages.other_family(mine, theirs)

    def descends_from(self, seed: Self) -> bool:
        if self.statistics.grouped and seed.has_data() and not seed.statistics.grouped:
            seed = seed._as_prior_of_groups()
        return super().descends_from(seed)

    def discounted(self, share: float) -> Self:
        return replace(self, statistics=self.statistics.discounted(share))

    def faded(self, data: Statistics, half_life: float) -> Self:
        arrived = dict(zip(data.keys, self.family.sizes(data).tolist()))
        ages = np.array([arrived.get(key, 0.0) / half_life for key in self.statistics.keys])
        return replace(self, statistics=self.statistics.discounted(np.exp2(-ages)))

    def group_keys(self) -> list[str]:
        return self.statistics.keys

    def of_groups(self, keys: list[str]) -> Self:
        rows = {key: row for row, key in enumerate(self.statistics.keys)}
        return replace(self, statistics=self.statistics.take(np.array([rows[key] for key in keys])))

    def learns_prior(self) -> bool:
        return self.priors[""] in (EMPIRICAL, HIERARCHICAL)

    def _as_prior_of_groups(self) -> Self:
        """Its data become part of the first prior, which fits may share without sharing history."""
        priors = {"": self.solved().as_prior()} if self.has_data() else self.priors
        history = self.history._replace(lines=frozenset())
        return replace(self, priors=priors, statistics=self.statistics.take(np.arange(0)), history=history)

    def _with_data(self, data: Statistics) -> Self:
        if not data.keys:
            return self
        if self.statistics.grouped and not data.grouped:
            raise BayesError(messages.UNLABELLED_DATA)
        data = data.keyed_like(self.statistics)
        fit = self._as_prior_of_groups() if data.grouped and not self.statistics.grouped else self
        # The data, not the prior, set the order of the categories.
        untouched = not self.has_data() and self.statistics.columns == self.family.no_data(self.priors).columns
        statistics = Statistics.none() if untouched else fit.statistics.copy()
        _check_names(data, statistics)
        statistics.add(data)
        priors, statistics = self.family.bound(fit.priors, statistics)
        return replace(fit, priors=priors, statistics=statistics)

    def _with_data_of(self, other: Self) -> Self:
        if self.has_data() and other.statistics.grouped != self.statistics.grouped:
            raise BayesError(messages.MERGED_GROUPS)
        return self._with_data(other.statistics)

    def steps(self, batches: Statistics, half_life: float | None = None) -> Self:
        """A fit whose groups are the totals after each batch."""
        if self.statistics.grouped:
            raise BayesError(messages.STEPS_OF_GROUPS)
        table = self.statistics.copy() if self.has_data() else Statistics.none()
        _check_names(batches, table)
        table.add(batches)
        ages = self.family.sizes(table) / half_life if half_life else None
        priors, table = self.family.bound(self.priors, table.accumulated(ages))
        return replace(self, priors=priors, statistics=table.take(np.arange(int(self.has_data()), len(table.keys))))

    def solved(self, sampling: SamplerSettings = SamplerSettings(), patient: bool = False) -> Updated:
        """Groups that are not yet proper get nulls; if `patient`, because more data will come, even all of them."""
        return update_where_proper(self.family, *self.family.bound(self.priors, self.statistics), sampling, patient)

    def posterior(self, sampling: SamplerSettings = SamplerSettings()) -> Posterior:
        return self.solved(sampling).posterior()

    def prediction(self, future: Future, sampling: SamplerSettings, mean_only: bool = False) -> Posterior:
        return self.solved(sampling).prediction(future, mean_only)


def _check_names(data: Statistics, earlier: Statistics) -> None:
    """Bare counts cannot be matched by name to categories that have names."""
    unnamed = [columns[:1] == ["c1"] for columns in (data.columns, earlier.columns)]
    if earlier.columns and unnamed[0] != unnamed[1]:
        raise BayesError(messages.UNNAMED_CATEGORIES)
