"""An experiment's data so far: a fit for each of its metrics, which take data and forget together."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from bayescli.core.conjugate.family import Future
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.fit import Fit
from bayescli.core.history import History
from bayescli.core.posterior import Posterior
from bayescli.core.spec import Priors
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.messages import experiments as messages

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings

ONLY_METRIC = ""
"""The name of a metric that has no other beside it."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Experiment(Fit[dict[str, Statistics], dict[str, Posterior], Future]):
    """A stated prior is every metric's, so the first metric speaks for them all, as it does for their history."""

    fits: dict[str, ConjugateFit]

    @staticmethod
    def of(fits: dict[str, ConjugateFit]) -> Experiment:
        first = next(iter(fits.values()))
        return Experiment(fits=fits, priors=first.priors, history=first.history, measured=first.measured)

    def members(self) -> dict[str, ConjugateFit]:
        """Each with the experiment's own past."""
        return {name: replace(fit, history=self.history, measured=self.measured) for name, fit in self.fits.items()}

    def first(self) -> ConjugateFit:
        return next(iter(self.members().values()))

    def has_data(self) -> bool:
        return self.first().has_data()

    def has_observations(self) -> bool:
        return self.first().has_observations()

    def has_priors(self, priors: Priors) -> bool:
        return self.first().has_priors(priors)

    def descends_from(self, seed: Self) -> bool:
        return self.first().descends_from(seed.first())

    def difference_from(self, other: Self) -> str | None:
        if self.fits.keys() != other.fits.keys():
            return messages.other_metrics(list(self.fits), list(other.fits))
        return next(filter(None, (fit.difference_from(other.fits[name]) for name, fit in self.fits.items())), None)

    def group_keys(self) -> list[str]:
        return self.first().group_keys()

    def of_groups(self, keys: list[str]) -> Self:
        return replace(self, fits={name: fit.of_groups(keys) for name, fit in self.fits.items()})

    def discounted(self, share: float) -> Self:
        return replace(self, fits={name: fit.discounted(share) for name, fit in self.fits.items()})

    def faded(self, data: dict[str, Statistics], half_life: float) -> Self:
        return replace(self, fits={name: fit.faded(data[name], half_life) for name, fit in self.fits.items()})

    def posterior(self, sampling: SamplerSettings) -> dict[str, Posterior]:
        return {name: fit.posterior(sampling) for name, fit in self.fits.items()}

    def prediction(self, future: Future, sampling: SamplerSettings, mean_only: bool = False) -> Posterior:
        if len(self.fits) > 1:
            raise BayesError(messages.SEVERAL_TO_PREDICT)
        return self.first().prediction(future, sampling, mean_only)

    def _with_data(self, data: dict[str, Statistics]) -> Self:
        fits = {name: fit.updated(data[name]) for name, fit in self.members().items()}
        first = next(iter(fits.values()))
        return replace(self, fits=fits, priors=first.priors, history=first.history)

    def _with_data_of(self, other: Self) -> Self:
        # The two histories have been checked as wholes.
        theirs = {name: replace(fit, history=History()) for name, fit in other.fits.items()}
        return replace(self, fits={name: fit.merged([theirs[name]]) for name, fit in self.fits.items()})
