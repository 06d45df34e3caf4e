"""An update of many groups that share a learned prior, of which only some are shown."""

import numpy as np

from bayescli.core.conjugate.family import Future, Updated
from bayescli.core.posterior import Posterior
from bayescli.core.spec import Spec
from bayescli.core.statistics import Statistics, group_labels


class SomeGroups(Updated):
    def __init__(self, whole: Updated, shown: Statistics) -> None:
        super().__init__(whole.family, whole.priors, shown, whole.sampling)
        self.whole, self.prior = whole, whole.prior

    def posterior(self) -> Posterior:
        return self._shown(self.whole.posterior())

    def expected(self) -> Posterior:
        return self._shown(self.whole.expected())

    def tested(self, null: Spec) -> Posterior:
        return self._shown(self.whole.tested(null))

    def _predictive(self, future: Future) -> Posterior:
        return self._shown(self.whole.prediction(future))

    def _shown(self, posterior: Posterior) -> Posterior:
        labels = set(group_labels(self.statistics.keys))
        return posterior.take(np.flatnonzero([group in labels for group in posterior.groups or []]))
