"""Finding and weighing the humps of a posterior. R-hat cannot see one that no chain has found."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from bayescli.core.inference.density import LogDensity
from bayescli.core.inference.frame import Frame
from bayescli.core.inference.proposals import Bent, Blend
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.optimize import maximize

_ALONG_A_PATH = np.array([0, 0.02, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.98, 1])
_SHALLOW_VALLEY = 0.5  # in log density: chains cross such a dip without help
_TOWERING = 3.0  # in log density: a peak so far above a known hump is not that hump
_WEIGHING_POINTS = 33
_NEGLIGIBLE_LOG_MASS = 11.0  # a share far under the one effective draw to which probabilities are resolved
_WEIGHING_ERROR = 0.25  # in log mass, for each dimension
_MOST_HUMPS = 65
_MOST_SEARCHES = 5
_MOST_LISTED_SHIFTS = 3
_WIDEST = 1e3  # in the starts' units; a flat direction gets a frame no wider


class HasMass(Protocol):
    @property
    def log_mass(self) -> float: ...


class Hump(NamedTuple):
    frame: Frame
    log_mass: float
    """Rough: the samplers correct it."""
    is_one_of_many: bool = False
    """There may be others that were not found, which only the density's leaps can reach."""


@quietly
def find_humps(density: LogDensity, random: np.random.Generator) -> list[Hump]:
    """Heaviest first; none if the density is zero at every start."""
    return searched_further(density, with_peaks(density, [], *density.starts(), random), random)


@quietly
def searched_further(density: LogDensity, humps: list[Hump], random: np.random.Generator) -> list[Hump]:
    """With those that the density's leaps lead to from the heaviest few."""
    searched, tried, are_all = list[Frame](), set[bytes](), True
    while density.leaps and humps and len(searched) < _MOST_SEARCHES:
        frame = next((hump.frame for hump in weighty(humps) if hump.frame not in searched), None)
        if frame is None:
            break
        searched.append(frame)
        landings = [leap.landings(frame.centre, tried, random) for leap in density.leaps]
        starts = np.vstack([landing.points for landing in landings])
        if len(starts):
            humps = with_peaks(density, humps, starts, frame.sds, random)
        are_all = are_all and all(landing.are_all for landing in landings)
        if not are_all and humps[0].frame in searched:
            break
    is_listed = are_all and not (humps and len(weighty(humps)) == _MOST_HUMPS)
    return [hump._replace(is_one_of_many=not is_listed) for hump in humps]


def with_peaks(
    density: LogDensity,
    humps: list[Hump],
    starts: Array,
    units: Array | float,
    random: np.random.Generator,
    widest: float = _WIDEST,
) -> list[Hump]:
    """These humps and any others that the starts lead to, heaviest first."""
    gradient = (lambda points, _: density.gradient(points)) if density.has_gradient else None
    peaks = maximize(lambda points, _: density.value(points), starts, units, gradient=gradient, widest=widest)
    humps = list(humps)
    for peak in np.argsort(-peaks.values):
        centre, height = peaks.points[peak], peaks.values[peak]
        known = np.array([hump.frame.centre for hump in humps]).reshape(len(humps), density.size)
        # A spike that rises from a known hump has no valley around it, and is still another hump.
        known = known[density.value(known) > height - _TOWERING] if len(known) else known
        if np.isfinite(height) and not joins(density, centre[None], known).any():
            humps.append(weighed(density, Frame.of(centre, peaks.frames[peak]), random))
    return sorted(humps, key=lambda hump: -hump.log_mass)


def weighty(humps: list[Hump]) -> list[Hump]:
    """Those that a sampler should visit."""
    heaviest, size = humps[0].log_mass, len(humps[0].frame.centre)
    return [humps[0], *(hump for hump in humps[1:_MOST_HUMPS] if not is_negligible(hump.log_mass, heaviest, size))]


def are_too_many(humps: list[Hump]) -> bool:
    """Whether `weighty` leaves out some that are not negligible."""
    size = len(humps[0].frame.centre)
    return len(humps) > _MOST_HUMPS and not is_negligible(humps[_MOST_HUMPS].log_mass, humps[0].log_mass, size)


def with_shifted(humps: list[Hump], shifts: Sequence[Array]) -> list[Hump]:
    """Add the humps that any set of the shifts leads to from the heaviest, if those are few enough to list."""
    if len(shifts) > _MOST_LISTED_SHIFTS:
        return humps
    shifted = [humps[0]]
    for shift in shifts:
        shifted += [hump._replace(frame=Frame(hump.frame.centre + shift, hump.frame.root)) for hump in shifted]
    return shifted + humps[1:]


def is_negligible(log_mass: float, heaviest: float, size: int) -> bool:
    return not log_mass > heaviest - _NEGLIGIBLE_LOG_MASS - _WEIGHING_ERROR * size


def typical_height(values: Array, standard: Array) -> float:
    """The log height of the normal hump that has these values at these standard points.

    The peak itself may be a pole, and some of the points may be beyond a cliff.
    """
    return float(np.sort(values + (standard**2).sum(axis=1) / 2)[-len(values) // 3])


def shares_of(humps: Sequence[HasMass]) -> Array:
    masses = np.exp(np.nan_to_num([hump.log_mass - humps[0].log_mass for hump in humps], nan=0.0))
    return np.asarray(masses / masses.sum())


def blend_of(humps: list[Hump]) -> Blend:
    return Blend.of([Bent.around(hump.frame) for hump in humps], shares_of(humps))


def joins(density: LogDensity, points: Array, peaks: Array) -> Array:
    """Whether no valley lies between each point and each peak: shape (points, peaks)."""
    paths = points[:, None] + _ALONG_A_PATH[:, None, None, None] * (peaks - points[:, None])
    if not paths.size:
        return np.zeros(paths.shape[1:3], dtype=bool)
    heights = density.value(paths.reshape(-1, density.size)).reshape(paths.shape[:3])
    return np.asarray(heights.min(axis=0) > heights[[0, -1]].min(axis=0) - _SHALLOW_VALLEY)


def weighed(density: LogDensity, frame: Frame, random: np.random.Generator) -> Hump:
    """By Laplace's approximation, up to a constant."""
    standard = random.standard_normal((_WEIGHING_POINTS, density.size))
    return Hump(frame, typical_height(density.value(frame.place(standard)), standard) + frame.log_volume)
