"""One step of Hamiltonian Monte Carlo (Neal 2011), for many chains, in coordinates that are near standard normal.

The normal part of the motion is followed exactly, as a rotation, and the rest by kicks (Shahbaba et al. 2014).
A nearly normal target is then crossed in a few steps, at any number of dimensions.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bayescli.core.inference.metropolis import accepts
from bayescli.core.numerics.arrays import Array, nan_as_impossible, quietly
from bayescli.core.numerics.optimize import PointFunction

QUARTER_TURN = 1.7  # a little over pi / 2, after which a normal target has forgotten its start
_MOST_STEPS = 60
_JITTER = 0.75, 1.1  # so that no trajectory is periodic
_SHORT_CHANCE, _SHORT_SHARE = 0.04, 0.25
"""Now and then a much shorter step lets a chain out of a corner where the usual one always fails."""
_DIVERGENT_ERROR = 1000.0


class Stride(NamedTuple):
    """The angle of each step, and of the whole trajectory."""

    step: float = 0.6
    arc: float = QUARTER_TURN

    def steps(self) -> int:
        return int(min(np.ceil(self.arc / self.step), _MOST_STEPS))


class Transition(NamedTuple):
    points: Array
    values: Array
    acceptance: Array
    """Each chain's chance of having moved."""
    divergent: Array


@quietly
def hamiltonian_step(
    value: PointFunction,
    gradient: PointFunction,
    start: Array,
    at_start: tuple[Array, Array],
    stride: Stride,
    random: np.random.Generator,
) -> Transition:
    """`at_start` holds the value and the gradient there. An inexact gradient only lowers the acceptance."""
    steps = stride.steps()
    angle = min(stride.step, stride.arc / steps) * random.uniform(*_JITTER, (len(start), 1))
    angle[random.random(len(start)) < _SHORT_CHANCE] *= _SHORT_SHARE
    cosine, sine = np.cos(angle), np.sin(angle)

    first_momentum = random.standard_normal(start.shape)
    point, momentum = start, first_momentum + angle / 2 * (at_start[1] + start)
    for remaining in reversed(range(steps)):
        point, momentum = cosine * point + sine * momentum, cosine * momentum - sine * point
        momentum += (angle if remaining else angle / 2) * (gradient(point) + point)

    reached = value(point)
    gain = nan_as_impossible(reached - at_start[0] - _kinetic_energy(momentum) + _kinetic_energy(first_momentum))
    taken = accepts(gain, random)
    points, values = np.where(taken[:, None], point, start), np.where(taken, reached, at_start[0])
    return Transition(points, values, np.exp(np.minimum(gain, 0)), gain < -_DIVERGENT_ERROR)


def _kinetic_energy(momentum: Array) -> Array:
    return np.asarray(np.einsum("cd,cd->c", momentum, momentum) / 2)
