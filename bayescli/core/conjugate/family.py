"""What a family of models must provide. Commands know families only through this."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.spec import Priors, Spec
from bayescli.core.statistics import Statistics, group_labels
from bayescli.errors import BayesError

if TYPE_CHECKING:
    from bayescli.core.inference.run import SamplerSettings

EMPIRICAL, HIERARCHICAL = Spec("empirical"), Spec("hierarchical")
HYPERPARAMETERS = ("prior_mean", "prior_strength")
JointDraws = Callable[["np.random.Generator", int], Array]
"""Gives independent draws of shape (draws, groups)."""


class Future(NamedTuple):
    """What a prediction is about."""

    trials: int | None = None
    exposure: float | None = None

    def check(self, family: str, *accepted: str) -> None:
        for name, value in zip(self._fields, self):
            if value is not None and name not in accepted:
                raise BayesError(f"--{name} does not apply to a {family} model")


class ImproperError(BayesError):
    """Some groups have no proper posterior yet."""

    def __init__(self, statistics: Statistics, groups: Array, cause: str) -> None:
        first = group_labels([statistics.keys[int(groups.argmax())]])[0]
        super().__init__(f"the posterior{f' of group {first}' * bool(first)} is improper: {cause}")
        self.groups = groups


class Family(ABC):
    name: ClassVar[str]
    data: ClassVar[str]
    """The kind of data that it reads: trials, categories, events, values or amounts."""
    keywords: ClassVar[dict[str, Spec]]
    """Priors by name. The first is the default."""
    prior_form: ClassVar[str]
    """The distribution that bare numbers are the parameters of."""
    predicted: ClassVar[str] = ""
    """The name of a predicted row, unless it is the posterior row's own."""
    named_rows: ClassVar[tuple[str, ...]] = ()
    """The rows that can have a prior of their own."""

    def default_priors(self) -> Priors:
        return {"": next(iter(self.keywords.values()))}

    def check(self, priors: Priors) -> None:
        if priors[""].name != self.prior_form and priors[""] not in self.keywords.values():
            choices = ", ".join(self.keywords)
            raise BayesError(f"the prior must be a {self.prior_form} distribution, or {choices}; not {priors['']}")

    def bound(self, priors: Priors, statistics: Statistics) -> tuple[Priors, Statistics]:
        """The prior and the data, each completed by what the other names."""
        return priors, statistics

    def settled(self, priors: Priors, statistics: Statistics) -> Spec:
        """The prior as numbers, learned from the groups if it is empirical."""
        return priors[""]

    @abstractmethod
    def no_data(self, priors: Priors) -> Statistics:
        """The statistics of one group that has seen nothing."""

    @abstractmethod
    def posterior(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Posterior: ...

    @abstractmethod
    def describe(self, statistics: Statistics) -> str:
        """All the data, in a few words."""

    @abstractmethod
    def explain(self, priors: Priors, statistics: Statistics, posterior: Posterior) -> list[str]:
        """The arithmetic for the first group, from the posterior's own numbers."""

    @abstractmethod
    def sizes(self, statistics: Statistics) -> Array:
        """How much data each group has."""

    def predict(self, priors: Priors, statistics: Statistics, future: Future, sampling: SamplerSettings) -> Posterior:
        raise BayesError(f"a {self.name} model cannot predict single observations; give --mean-only")

    def arms(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Marginal | JointDraws:
        """The quantity that groups are compared on: its marginals if they are independent, else draws."""
        raise BayesError(f"the groups of a {self.name} model have no single quantity to compare")

    def prior_share(self, priors: Priors, statistics: Statistics) -> Array:
        """The weight of the prior in each group's posterior mean."""
        return np.zeros(len(statistics.keys))

    def log_likelihood_ratio(self, priors: Priors, statistics: Statistics, null: Spec, evidence: Array) -> Array:
        """The log Bayes factor of the prior against one point."""
        raise BayesError(f"a {self.name} model has no Bayes factor")

    def prior_and_likelihood(self, priors: Priors, statistics: Statistics) -> dict[str, Marginal]:
        """For one group, to draw beside the posterior; the likelihood is scaled to a density."""
        return {}

    def as_prior(self, priors: Priors, statistics: Statistics) -> Priors:
        """One group's posterior as the first prior of others."""
        raise BayesError(f"an ungrouped {self.name} result cannot be the prior of groups; state the prior instead")


def first_of(statistics: Statistics, steps: Sequence[str]) -> list[str]:
    """Say which group an explanation is about."""
    if not statistics.grouped:
        return list(steps)
    return [f"Every group is worked out alike. For {group_labels(statistics.keys[:1])[0]}:", *steps]
