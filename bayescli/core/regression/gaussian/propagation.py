"""Expectation propagation (Minka 2001): a normal site is set to give the mean and variance that its factor would."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array

_SCORES = np.linspace(-7, 7, 57)[:, None]
_DAMPING = 0.7  # where sites move together
_LEAST_SHARE = 0.01  # no site may take away more of a variance, or bring less of a precision
_LEAST_CAVITY = 1e-9


class Matched(NamedTuple):
    centres: Array
    precisions: Array
    changes: Array
    """How far each marginal is to move, in its sds."""


def matched(
    marginal: tuple[Array, Array],
    site: tuple[Array, Array],
    log_factor: Callable[[Array], Array],
    landmarks: Array | None = None,
) -> Matched:
    """From each quantity's mean and variance, and its site's centre and precision.

    The factor is integrated between normal scores, and between any `landmarks` of its own.
    """
    (mean, variance), (centres, precisions) = marginal, site
    sd = np.sqrt(variance)

    # Without its site, each is normal with log density pull * gap - rest * gap^2 / 2, at a gap from its mean.
    rest, pull = np.maximum(1 / variance - precisions, _LEAST_CAVITY / variance), precisions * (mean - centres)
    edges = sd * _SCORES
    if landmarks is not None:
        edges = np.sort(np.vstack([edges, pull / rest + _SCORES / np.sqrt(rest), landmarks - mean]), axis=0)
    gaps = (edges[1:] + edges[:-1]) / 2
    logs = np.nan_to_num(log_factor(mean + gaps), posinf=0, neginf=-np.inf) + pull * gaps - rest * gaps**2 / 2
    weights = np.exp(logs - logs.max(axis=0)) * np.diff(edges, axis=0)
    weights /= weights.sum(axis=0)
    shift = (weights * gaps).sum(axis=0)
    spread = np.maximum((weights * (gaps - shift) ** 2).sum(axis=0), _LEAST_SHARE * variance)

    wanted = np.maximum(1 / spread - rest, _LEAST_SHARE * np.minimum(rest, 1 / spread))
    force, damping = (rest + wanted) * shift - pull, 1.0 if len(mean) == 1 else _DAMPING
    new = precisions + damping * (wanted - precisions)
    moved = mean + (damping * force - (1 - damping) * pull) / new
    usable = np.isfinite(moved)
    changes = np.nan_to_num(np.abs(shift) / sd + np.abs(np.log(spread / variance)) / 2)
    return Matched(np.where(usable, moved, centres), np.where(usable, new, precisions), changes)
