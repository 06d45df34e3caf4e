"""What every fit can do: take more data, merge with others, forget, and give a posterior or a prediction."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Generic, NamedTuple, Self, TypeVar

from bayescli.core.history import History
from bayescli.core.spec import Priors
from bayescli.errors import BayesError
from bayescli.messages import fits as messages

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings
    from bayescli.core.posterior import Posterior

Flags = dict[str, list[str]]

DataT = TypeVar("DataT")
"""Observations, reduced to what the model needs of them."""
SolvedT = TypeVar("SolvedT")
"""The posterior: one for all the groups, or one for each where they are solved apart."""
FutureT = TypeVar("FutureT")
"""What a prediction is about."""


class Measurement(NamedTuple):
    """What a fit's data are of, in the caller's own words. The fit only carries it."""

    columns: Flags
    constants: Flags
    """Numbers that stood in for columns."""
    settings: Flags

    @staticmethod
    def none() -> Measurement:
        return Measurement({}, {}, {})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(ABC, Generic[DataT, SolvedT, FutureT]):
    """A model, its first priors and all its data so far."""

    priors: Priors
    history: History = field(default_factory=History)
    measured: Measurement = field(default_factory=Measurement.none)

    def updated(self, data: DataT, batch: str | None = None) -> Self:
        fit = self._with_data(data)
        history = fit.history if self.has_observations() and fit.history.lines else fit.history.begun()
        return replace(fit, history=history.with_batch(batch) if batch else history)

    def merged(self, others: Sequence[Self]) -> Self:
        """With fits from the same first priors on separate data. The priors count once."""
        fit, history = self, self._history_of_data()
        for other in others:
            history = history.joined(other._history_of_data())
            if other.difference_from(self) or not other.has_priors(fit.priors):
                raise BayesError(messages.DIFFERENT_MODELS)
            if other.has_data():
                fit = fit._with_data_of(other)
        return replace(fit, history=history)

    def descends_from(self, seed: Self) -> bool:
        return self.has_priors(seed.priors) and seed._history_of_data().lines <= self.history.lines

    def _history_of_data(self) -> History:
        """A fit that has seen nothing, or has forgotten it all, shares no line with any other."""
        return self.history if self.has_observations() else self.history._replace(lines=frozenset())

    def has_observations(self) -> bool:
        """Data may name groups and hold nothing of them."""
        return self.has_data()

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
    def faded(self, data: DataT, half_life: float) -> Self:
        """With each group's weight halved for every `half_life` that these data, which are not added, hold of it."""

    @abstractmethod
    def group_keys(self) -> list[str]: ...

    @abstractmethod
    def of_groups(self, keys: list[str]) -> Self: ...

    @abstractmethod
    def posterior(self, sampling: SamplerSettings) -> SolvedT: ...

    @abstractmethod
    def prediction(self, future: FutureT, sampling: SamplerSettings, mean_only: bool = False) -> Posterior: ...

    @abstractmethod
    def _with_data(self, data: DataT) -> Self: ...

    @abstractmethod
    def _with_data_of(self, other: Self) -> Self: ...
