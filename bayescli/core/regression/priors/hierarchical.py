"""Normal slopes around a mean of their own, in the data's units (Lindley and Smith 1972)."""

from bayescli.core.regression.priors.scales import weak_scale_prior
from bayescli.core.regression.priors.shrinkage import Shrinkage
from bayescli.core.spec import Spec


class Hierarchical(Shrinkage):
    name = "hierarchical"
    standardises = False
    mean_prior = Spec("normal", (0.0, 1.0))

    def scale_prior(self, unit: float, slopes: int) -> Spec:
        return weak_scale_prior(1.0)


SHRINKAGE = Hierarchical()
