"""A family, its first prior and all its data so far: everything needed to continue or predict."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayescli.core.conjugate.family import HYPERPARAMETERS, Family, Future, ImproperError, per_group
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.symmetric import Point
from bayescli.core.distributions.transformed import Scaled
from bayescli.core.inference.run import SamplerSettings
from bayescli.core.posterior import Posterior
from bayescli.core.spec import Priors, Spec
from bayescli.core.statistics import Statistics, group_labels
from bayescli.errors import BayesError


def joined_history(histories: Sequence[frozenset[str]]) -> frozenset[str]:
    """A history names the first batch of each line of results, so results that share data share a name."""
    joined = frozenset().union(*histories)
    if len(joined) < sum(map(len, histories)):
        raise BayesError("these results share history, so merging would count some data twice; give only the later")
    return joined


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    family: Family
    priors: Priors
    statistics: Statistics
    history: frozenset[str] = frozenset()

    @staticmethod
    def start(family: Family, priors: Priors | None = None) -> Fit:
        priors = family.default_priors() | (priors or {})
        family.check(priors)
        return Fit(family, priors, family.no_data(priors))

    @staticmethod
    def merged(fits: Sequence[Fit]) -> Fit:
        """Results from one first prior on separate data, with the prior counted once."""
        fit = replace(fits[0], history=joined_history([fit.history for fit in fits]))
        for other in fits[1:]:
            if other.family is not fit.family or not other.has_priors(fit.priors):
                raise BayesError("these results began from different priors or models, so they cannot be merged")
            if other.history and fit.has_data() and other.statistics.grouped != fit.statistics.grouped:
                raise BayesError("results with groups and without groups cannot be merged")
            fit = fit.updated(other.statistics) if other.has_data() else fit
        return fit

    def has_data(self) -> bool:
        return self.statistics.grouped or bool(self.statistics.values.any())

    def has_priors(self, priors: Priors) -> bool:
        """A Dirichlet's list of numbers takes its names from the data, and a saved fit may list them in any order."""

        def same(mine: Spec, other: Spec) -> bool:
            if mine.labels and other.labels:
                return sorted(zip(mine.labels, mine.parameters)) == sorted(zip(other.labels, other.parameters))
            return mine[:2] == other[:2]

        return priors.keys() == self.priors.keys() and all(same(self.priors[row], priors[row]) for row in priors)

    def discounted(self, share: float) -> Fit:
        return replace(self, statistics=self.statistics.discounted(share))

    def updated(self, data: Statistics) -> Fit:
        if not data.keys:
            return self
        priors, statistics = self.priors, self.statistics.copy()
        if data.grouped and not statistics.grouped:
            priors = self.family.as_prior(priors, statistics) if self.has_data() else priors
            statistics = statistics.take(np.arange(0))
        elif statistics.grouped and not data.grouped:
            raise BayesError("the earlier result has groups and the new data have none; label them, or give --by")
        if not self.history:
            # The data, not the prior, set the order of the categories.
            statistics = Statistics([], [], np.empty(0))
        _check_names(data, statistics)
        statistics.add(data)
        priors, statistics = self.family.bound(priors, statistics)
        return Fit(self.family, priors, statistics, self.history or frozenset([os.urandom(8).hex()]))

    def steps(self, batches: Statistics) -> Fit:
        """A fit whose groups are the totals after each batch."""
        if self.statistics.grouped:
            raise BayesError("--steps follows one posterior, and the earlier result has groups")
        table = self.statistics.copy() if self.has_data() else Statistics([], [], np.empty(0))
        _check_names(batches, table)
        table.add(batches)
        priors, table = self.family.bound(self.priors, table.accumulated())
        return Fit(self.family, priors, table.take(np.arange(int(self.has_data()), len(table.keys))))

    def posterior(self, sampling: SamplerSettings = SamplerSettings(), patient: bool = False) -> Posterior:
        """With `patient`, groups whose posterior is not yet proper get nulls, because more data will come."""
        priors, statistics = self.family.bound(self.priors, self.statistics)
        try:
            return self.family.posterior(priors, statistics, sampling)
        except ImproperError as error:
            if not patient:
                raise
            return self._with_nulls(error, sampling)

    def prediction(self, future: Future, sampling: SamplerSettings, mean_only: bool = False) -> Posterior:
        priors, statistics = self.family.bound(self.priors, self.statistics)
        if not mean_only:
            return self.family.predict(priors, statistics, future, sampling)
        posterior = self.family.posterior(priors, statistics, sampling)
        kept = [
            row
            for row, name in enumerate(posterior.names)
            if name not in (*self.family.named_rows[1:], *HYPERPARAMETERS)
        ]
        posterior.keep_rows(np.array(kept))
        size = future.trials or future.exposure or 1
        parts: list[Marginal] = [Scaled(part, size) for part in posterior.parts]
        names = [self.family.predicted or name for name in posterior.names]
        return Posterior(names, parts, posterior.order, posterior.groups, method=posterior.method)

    def _with_nulls(self, error: ImproperError, sampling: SamplerSettings) -> Posterior:
        # Stand-in data give the rows their shape; every figure in them is then blanked.
        statistics = self.statistics.copy()
        statistics.values[error.groups] = 5.0
        posterior = replace(self, statistics=statistics).posterior(sampling, patient=True)
        blank = np.repeat(error.groups, len(posterior.names) // len(error.groups))
        order = np.arange(len(blank)) if posterior.order is None else posterior.order
        posterior.order = np.where(blank, sum(map(len, posterior.parts)), order)
        posterior.parts.append(Point(np.nan))
        posterior.draws = None
        posterior.columns = {name: np.where(blank, np.nan, column) for name, column in posterior.columns.items()}
        posterior.facts = {name: value if isinstance(value, str) else None for name, value in posterior.facts.items()}
        posterior.warnings.append(f"{error}; its figures are null until more data come")
        return posterior

    def add_bayes_factor(self, posterior: Posterior, null: Spec) -> None:
        rows_each = len(posterior.names) // len(self.statistics.keys)
        evidence = posterior.columns.get("log_evidence", np.array([posterior.facts.get("log_evidence")], dtype=float))
        if np.isnan(evidence).all():
            raise BayesError("a Bayes factor needs the evidence, which an improper prior lacks; give a proper --prior")
        with np.errstate(all="ignore"):
            ratio = self.family.log_likelihood_ratio(self.priors, self.statistics, null, evidence[::rows_each])
        per_group(posterior, "log10_bayes_factor", ratio / np.log(10), rows_each)

    def labels(self) -> list[str]:
        return group_labels(self.statistics.keys)


def _check_names(data: Statistics, earlier: Statistics) -> None:
    """Bare counts cannot be matched by name to categories that have names."""
    unnamed = [columns[:1] == ["c1"] for columns in (data.columns, earlier.columns)]
    if earlier.columns and unnamed[0] != unnamed[1]:
        raise BayesError("categories are matched by name, and only one of the earlier result and the data has names")
