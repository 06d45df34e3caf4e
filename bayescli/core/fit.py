"""What every fit can do: take more data, merge with others, forget, and give a posterior or a prediction.

A fit's `history` tells whose data it holds. The first data of a fit get a random name, which every fit that
continues it inherits. So fits that share a name share data and cannot be merged, while two shards whose sums
happen to be equal are still distinct.
"""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Generic, Self, TypeVar

from bayescli.core.spec import Priors
from bayescli.errors import BayesError
from bayescli.messages import fits as messages

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings
    from bayescli.core.posterior import Posterior

_NAME_BYTES = 8
"""Among a million shards, two get the same name by chance once in forty million times."""

DataT = TypeVar("DataT")
"""Observations, reduced to what the model needs of them."""
SolvedT = TypeVar("SolvedT")
"""The posterior: one for all the groups, or one for each where they are solved apart."""
FutureT = TypeVar("FutureT")
"""What a prediction is about."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(ABC, Generic[DataT, SolvedT, FutureT]):
    """A model, its first priors and all its data so far."""

    priors: Priors
    history: frozenset[str] = frozenset()

    def updated(self, data: DataT) -> Self:
        fit = self._with_data(data)
        if fit.history or not fit.has_data():
            return fit
        return replace(fit, history=frozenset([os.urandom(_NAME_BYTES).hex()]))

    def merged(self, others: Sequence[Self]) -> Self:
        """With fits from the same first priors on separate data. The priors count once."""
        fit, history = self, self.history
        for other in others:
            if history & other.history:
                raise BayesError(messages.SHARED_HISTORY)
            if other.difference_from(self) or not other.has_priors(fit.priors):
                raise BayesError(messages.DIFFERENT_MODELS)
            history |= other.history
            if other.has_data():
                fit = fit._with_data_of(other)
        return replace(fit, history=history)

    def descends_from(self, seed: Self) -> bool:
        return self.has_priors(seed.priors) and seed.history <= self.history

    @abstractmethod
    def has_data(self) -> bool: ...

    @abstractmethod
    def has_priors(self, priors: Priors) -> bool:
        """Whether these are its first priors, however they are spelled."""

    @abstractmethod
    def difference_from(self, other: Self) -> str | None:
        """In words, what makes this another model, leaving the priors aside."""

    @abstractmethod
    def discounted(self, share: float) -> Self:
        """With its data at this share of their weight."""

    @abstractmethod
    def posterior(self, sampling: SamplerSettings) -> SolvedT: ...

    @abstractmethod
    def prediction(self, future: FutureT, sampling: SamplerSettings, mean_only: bool = False) -> Posterior: ...

    @abstractmethod
    def _with_data(self, data: DataT) -> Self: ...

    @abstractmethod
    def _with_data_of(self, other: Self) -> Self: ...
