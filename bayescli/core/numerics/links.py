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
    is_exponential_below: bool = False
    """Whether it falls towards minus infinity as exp(-u) does."""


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


def sinh_link(centre: float, width: float) -> Link:
    """Onto the whole line: straight within the width, and like a log beyond it, where a power's tail is then short."""
    return Link(
        lambda u: np.asarray(centre + width * np.sinh(u)),
        lambda x: np.asarray(np.arcsinh((x - centre) / width)),
        lambda u: np.asarray(np.log(width / 2) + np.logaddexp(u, -u)),
        (-np.inf, np.inf),
        is_exponential_below=True,
    )


class Interval(NamedTuple):
    """A support, in numbers that can be saved. The centre and the width matter only if it has no end."""

    low: float
    high: float
    centre: float = 0.0
    width: float = 1.0

    def link(self) -> Link:
        low, high, centre, width = self
        if np.isinf(low) and np.isinf(high):
            return sinh_link(centre, width)
        if np.isinf(high):
            return Link(lambda u: low + np.exp(u), lambda x: np.log(x - low), np.asarray, (low, high))
        if np.isinf(low):
            return Link(lambda u: high - np.exp(-u), lambda x: -np.log(high - x), np.negative, (low, high), True)
        return logit_link(low, high)
