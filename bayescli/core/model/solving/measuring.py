"""A hump's frame from the density's values alone. Gradients see neither a cliff nor a spike on a broad hump."""

from __future__ import annotations

import numpy as np

from bayescli.core.inference.density import LogDensity
from bayescli.core.inference.frame import Frame
from bayescli.core.numerics.arrays import Array

_CHECKED = np.array([0.1, 1.0])
_MOST_FALLS = np.array([0.5, 30.0])
"""At these many sds: how far a hump that its frame fits may fall, on the side that falls less and on either side."""
_DISTANCES = 2.0 ** np.arange(-60, 3)
"""In the frame's sds."""
_FALL = 1.0
_ROUNDS = 2


def _falls(density: LogDensity, centre: Array, steps: Array) -> Array:
    """Forwards and backwards, along a first axis."""
    heights = density.value(np.stack([centre + steps, centre - steps]).reshape(-1, density.size))
    return np.asarray(density.value(centre[None]) - heights.reshape(2, *steps.shape[:-1]))


def fits(density: LogDensity, frame: Frame) -> bool:
    near, far = _falls(density, frame.centre, _CHECKED[:, None, None] * frame.root.T).transpose(1, 0, 2)
    is_spike = (near.min(axis=0) > _MOST_FALLS[0]).any()
    is_at_a_cliff = (near.max(axis=0) == np.inf).any() or (far.min(axis=0) > _MOST_FALLS[1]).any()
    return not (is_spike or is_at_a_cliff)


def measured(density: LogDensity, frame: Frame) -> Frame:
    """Along each axis in turn, centred on the stretch within which the density stays near its height."""
    centre, shares = frame.centre, np.ones(density.size)
    for _ in range(_ROUNDS):
        for position, axis in enumerate(frame.root.T):
            has_fallen = np.logical_or.accumulate(_falls(density, centre, np.outer(_DISTANCES, axis)) > _FALL, axis=1)
            ahead, behind = _DISTANCES[np.maximum((~has_fallen).sum(axis=1) - 1, 0)]
            centre, shares[position] = centre + (ahead - behind) / 2 * axis, (ahead + behind) / 2
    return Frame(centre, frame.root * np.minimum(shares, 1))
