"""The revenue model under which the first release's results were saved, so that they open with their own figures.

The mean amount had an inverse gamma prior around the mean of all the arms. A new comparison does not use it.
"""

import numpy as np

from bayescli.core.conjugate.family import Updated
from bayescli.core.conjugate.revenue import RevenueFamily, ShareTimesAmount
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.shapes import InverseGamma
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.spec import Priors
from bayescli.core.statistics import Statistics

_PRIOR_SHAPE = 3.0


class EarlyRevenueFamily(RevenueFamily):
    def update(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Updated:
        return _ShrunkAmounts(self, priors, statistics, sampling, by_default=False)


class _ShrunkAmounts(ShareTimesAmount):
    def _amount(self) -> Marginal:
        _, count, mean, squares = self.statistics.values.T
        weight = count * np.maximum(count, 1) / (np.nan_to_num(squares / mean**2) + 1)
        return InverseGamma(_PRIOR_SHAPE + weight, (_PRIOR_SHAPE - 1) * (count @ mean / count.sum()) + weight * mean)
