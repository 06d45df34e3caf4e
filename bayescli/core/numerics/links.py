"""Maps from the whole line onto an interval, so that a bounded quantity can be searched or integrated freely."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array


class Link(NamedTuple):
    """A map from the whole line onto a support."""

    forward: Callable[[Array], Array]
    inverse: Callable[[Array], Array]
    log_slope: Callable[[Array], Array]
    support: tuple[float, float]


IDENTITY = Link(np.asarray, np.asarray, np.zeros_like, (-np.inf, np.inf))
LOG = Link(np.exp, np.log, np.asarray, (0.0, np.inf))


def logit_link(low: float = 0.0, high: float = 1.0) -> Link:
    span = high - low
    return Link(
        lambda u: np.asarray(low + span * special.expit(u)),
        lambda x: np.asarray(special.logit((x - low) / span)),
        lambda u: np.asarray(np.log(span) + special.log_expit(u) + special.log_expit(-u)),
        (low, high),
    )


LOGIT = logit_link()


def link_onto(low: float, high: float) -> Link:
    if high < np.inf:
        return logit_link(low, high)
    return LOG if low == 0 else IDENTITY
