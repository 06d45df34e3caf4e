"""What a family of models must provide: one update. The rest has fallbacks. Commands know families only by this."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.spec import Priors, Spec
from bayescli.core.statistics import Statistics, group_labels
from bayescli.errors import BayesError
from bayescli.messages import conjugate as messages

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings

EMPIRICAL, HIERARCHICAL = Spec("empirical"), Spec("hierarchical")
SHARES_ROUNDING = 1e-6
"""How far from 1 the sum of typed shares may be."""
ArmDraws = Callable[["np.random.Generator", int], Array]
"""Gives so many independent draws of all the groups together, with shape (draws, groups)."""


class Future(NamedTuple):
    """What a prediction is about."""

    trials: int | None = None
    exposure: float | None = None

    @property
    def size(self) -> float:
        return self.trials or self.exposure or 1


class SmallArms(NamedTuple):
    are_small: Array
    pooled_rate: float
    pooled_weight: Array
    """The posterior weight of the half that is centred on the pooled rate; 0 for the other arms."""
    marginal: Marginal
    """Of all the arms."""


class ImproperError(BayesError):
    """The groups in the mask `groups` have no proper posterior yet."""

    def __init__(self, statistics: Statistics, groups: Array, cause: str) -> None:
        labels = group_labels(statistics.take(np.flatnonzero(groups)).keys) if statistics.grouped else []
        super().__init__(messages.improper(labels, cause))
        self.groups = groups


class Family(ABC):
    name: ClassVar[str]
    data: ClassVar[str]
    """The kind of data that it reads: trials, categories, events, means or amounts."""
    keywords: ClassVar[dict[str, Spec]]
    """Priors by name. The first is the default."""
    prior_form: ClassVar[str]
    """The distribution that bare numbers are the parameters of."""
    predicted: ClassVar[str] = ""
    """The name of a predicted row, unless it is the posterior row's own."""
    measure: ClassVar[str] = ""
    """The field of a `Future` that sizes its predictions, if any does."""
    named_rows: ClassVar[tuple[str, ...]] = ()
    """The rows that can have a prior of their own."""

    @abstractmethod
    def no_data(self, priors: Priors) -> Statistics:
        """The statistics of one group that has seen nothing."""

    @abstractmethod
    def update(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Updated:
        """Raises ImproperError if some groups have too few data for their prior."""

    def compared(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings, by_default: bool) -> Updated:
        """The update of one contest's arms. Unless a prior was stated, it may heed how their sizes differ."""
        return self.update(priors, statistics, sampling)

    def adjusted(self, statistics: Statistics, shifts: Array, factors: Array, slopes: int = 0) -> Statistics:
        """Statistics whose estimates are shifted and whose variances are multiplied, after fitting so many slopes."""
        raise BayesError(messages.cannot_compare(self.name))

    def default_priors(self) -> Priors:
        return {"": next(iter(self.keywords.values()))}

    def sizes(self, statistics: Statistics) -> Array:
        """How much data each group has."""
        return np.asarray(statistics.values.sum(axis=1))

    def check(self, priors: Priors) -> None:
        if priors[""].name != self.prior_form and priors[""] not in self.keywords.values():
            raise BayesError(messages.wrong_prior(self.prior_form, list(self.keywords), str(priors[""])))

    def bound(self, priors: Priors, statistics: Statistics) -> tuple[Priors, Statistics]:
        """The prior and the data, each completed by what the other names."""
        return priors, statistics


class Updated(ABC):
    """A family's prior after the data of all groups. Whatever is costly to find is found once, and kept here."""

    small: SmallArms | None = None
    """The arms that took the prior for small arms, if any did."""

    def __init__(self, family: Family, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> None:
        self.family, self.priors, self.statistics, self.sampling = family, priors, statistics, sampling
        self.prior = priors[""]
        """The first row's prior; in numbers, if it was learned as the groups' most likely one."""

    @abstractmethod
    def posterior(self) -> Posterior: ...

    def implied_priors(self) -> dict[str, str]:
        """By row, the default priors that scale with the data, and so have no numbers of their own."""
        return {}

    def prior_text(self) -> str:
        """All the priors, in the form that they are typed in."""
        named = {row: str(spec) for row, spec in self.priors.items() if row} | self.implied_priors()
        return " ".join([str(self.prior), *(f"{row}={text}" for row, text in named.items())])

    def expected(self) -> Posterior:
        """The rows of the groups' expected values, without those of the noise or of a shared prior."""
        return self.posterior()

    def prediction(self, future: Future, mean_only: bool = False) -> Posterior:
        if mean_only:
            expected = self.expected().scaled(future.size)
            return replace(expected, names=[self.family.predicted or name for name in expected.names])
        for measure, size in future._asdict().items():
            if size is not None and measure != self.family.measure:
                raise BayesError(messages.wrong_future(measure, self.family.name))
        return self._predictive(future)

    @quietly
    def tested(self, null: Spec) -> Posterior:
        """The posterior, with each group's Bayes factor for the prior against one point."""
        posterior = self.posterior()
        evidence = posterior.group_values("log_evidence", len(self.statistics.keys))
        if np.isnan(evidence).all():
            raise BayesError(messages.NEEDS_EVIDENCE)
        factors = self._log_bayes_factor(null, evidence)
        return posterior.with_group_values("log10_bayes_factor", factors / np.log(10))

    def log_factor_against_equal(self) -> float:
        """The log Bayes factor for a rate in each group, against one rate that they share."""
        raise BayesError(messages.NO_EQUALITY_TEST)

    def arms(self) -> Marginal | ArmDraws:
        """The quantity that groups are compared on: its marginals if they are independent, else draws."""
        raise BayesError(messages.cannot_compare(self.family.name))

    def prior_share(self) -> Array:
        """The weight of the prior in each group's posterior mean."""
        return np.zeros(len(self.statistics.keys))

    def prior_and_likelihood(self) -> dict[str, Marginal]:
        """For one group, to draw beside the posterior; the likelihood is scaled to a density."""
        return {}

    def as_prior(self) -> Spec:
        """One group's posterior, as the first prior of others."""
        raise BayesError(messages.no_prior_for_groups(self.family.name))

    def _predictive(self, future: Future) -> Posterior:
        raise BayesError(messages.cannot_predict(self.family.name))

    def _log_bayes_factor(self, null: Spec, log_evidence: Array) -> Array:
        raise BayesError(messages.no_bayes_factor(self.family.name))


def with_evidence(posterior: Posterior, log_evidence: Array | None) -> Posterior:
    """With each group's log evidence, or a note that the prior gives none."""
    if log_evidence is not None:
        return posterior.with_group_values("log_evidence", log_evidence)
    facts = posterior.facts | {"log_evidence": None}
    return replace(posterior, facts=facts, notes=[*posterior.notes, messages.NO_EVIDENCE])
