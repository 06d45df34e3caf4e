"""A change of variable under which even steps are fine near each hump of a density, and grow away from them.

    t(u) = sum over humps of S * asinh((u - centre) / (S * width))

The trapezoid rule in t then converges faster than any power of the step, however narrow and far apart the humps are
(Trefethen and Weideman 2014, "The exponentially convergent trapezoidal rule").
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.roots import bracketed_root

_STRETCH = 3.0
"""S: steps stay even for about so many widths from a centre."""
_RESOLVED = 0.5
"""A hump that spans so much of t on the others' account needs no term of its own."""


def _stretched(t: Array) -> Array:
    return np.asarray(_STRETCH * np.sinh(t / _STRETCH))


class Axis(NamedTuple):
    """Both fields have shape (humps, groups), and arguments have the groups last. An infinite width is no hump."""

    centres: Array
    widths: Array

    @staticmethod
    def around(centres: Array, widths: Array) -> Axis:
        """Through the first hump of each group, and as many of the others as it takes to resolve them all."""
        axis = Axis(centres[:1], widths[:1])
        for centre, width in zip(centres[1:], widths[1:]):
            needed = width < _RESOLVED * axis.spacing(centre)
            if needed.any():
                axis = Axis(
                    np.vstack([axis.centres, centre]), np.vstack([axis.widths, np.where(needed, width, np.inf)])
                )
        return axis

    def take(self, index: Array | slice) -> Axis:
        return Axis(self.centres[:, index], self.widths[:, index])

    def t_at(self, u: Array) -> Array:
        terms = [np.arcsinh((u - centre) / (_STRETCH * width)) for centre, width in zip(*self)]
        absent = np.isinf(self.widths[1:])
        return np.asarray(_STRETCH * sum((np.where(no, 0, term) for no, term in zip(absent, terms[1:])), terms[0]))

    def spacing(self, u: Array) -> Array:
        """du / dt."""
        return np.asarray(1 / sum(1 / np.hypot(width, (u - centre) / _STRETCH) for centre, width in zip(*self)))

    def u_at(self, t: Array) -> Array:
        u = np.asarray(self.centres[0] + self.widths[0] * _stretched(t))
        if len(self.centres) > 1:
            several = np.broadcast_to(np.isfinite(self.widths[1:]).any(axis=0), u.shape)
            groups = np.broadcast_to(np.arange(self.centres.shape[1]), u.shape)[several]
            u[several] = self.take(groups)._solve(np.broadcast_to(t, u.shape)[several])
        return u

    def _solve(self, t: Array) -> Array:
        """For one t in each group. The unknown is the nearest hump's own term, which t outruns but not by much."""
        gaps = t - self.t_at(self.centres)
        nearest = np.where(np.isinf(self.widths), np.inf, np.abs(gaps)).argmin(axis=0), np.arange(len(t))
        centre, width, gap = self.centres[nearest], self.widths[nearest], gaps[nearest]

        def overshoot(own: Array, index: Array) -> Array:
            return np.asarray(self.take(index).t_at(centre[index] + width[index] * _stretched(own)) - t[index])

        own = bracketed_root(overshoot, np.zeros(len(t)), gap, -gap, overshoot(gap, np.arange(len(t))))
        return np.asarray(centre + width * _stretched(own))


class AxisTable(NamedTuple):
    """The log density of t, up to a constant, at t = first + i * step. `log_masses` has shape (nodes, groups)."""

    axis: Axis
    first: Array
    step: Array
    log_masses: Array
