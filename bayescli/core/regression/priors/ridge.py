"""Normal slopes around zero (Hoerl and Kennard 1970)."""

from bayescli.core.regression.priors.shrinkage import Shrinkage


class Ridge(Shrinkage):
    name = "ridge"


SHRINKAGE = Ridge()
