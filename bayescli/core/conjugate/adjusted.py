"""Updates that show another's rows, each time changed in the same way."""

from abc import abstractmethod

import numpy as np

from bayescli.core.conjugate.family import Future, Updated
from bayescli.core.posterior import Posterior
from bayescli.core.spec import Spec
from bayescli.core.statistics import Statistics, group_labels


class Adjusted(Updated):
    def __init__(self, inner: Updated, statistics: Statistics) -> None:
        super().__init__(inner.family, inner.priors, statistics, inner.sampling)
        self.inner, self.prior = inner, inner.prior

    @abstractmethod
    def _adjusted(self, posterior: Posterior) -> Posterior: ...

    def implied_priors(self) -> dict[str, str]:
        return self.inner.implied_priors()

    def posterior(self) -> Posterior:
        return self._adjusted(self.inner.posterior())

    def expected(self) -> Posterior:
        return self._adjusted(self.inner.expected())

    def tested(self, null: Spec) -> Posterior:
        return self._adjusted(self.inner.tested(null))

    def _predictive(self, future: Future) -> Posterior:
        return self._adjusted(self.inner.prediction(future))


class SomeGroups(Adjusted):
    """Of many groups that share a learned prior, only those of its own statistics."""

    def _adjusted(self, posterior: Posterior) -> Posterior:
        labels = set(group_labels(self.statistics.keys))
        return posterior.take(np.flatnonzero([group in labels for group in posterior.groups or []]))
