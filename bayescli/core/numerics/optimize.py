"""The one optimiser: Newton's method with a line search, on many problems or from many starts at once.

Each problem carries a frame F whose columns are one standard deviation long, so that F F' is the inverse
curvature. Differences are taken along the frame, which is whitened at every turn, so neither units nor
correlation cost digits (Nocedal and Wright 2006, sections 3.4 and 8.1).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bayescli.core.numerics.arrays import Array, nan_as_impossible, quietly

Objective = Callable[[Array, Array], Array]
"""Takes points of shape (count, dimensions), and the problem that each belongs to, to a value or a gradient each."""

PointFunction = Callable[[Array], Array]
"""The same where there is one problem."""

_MOST_TURNS = 100
_STEP_LENGTHS = np.array([0.0, 1.0, 2.0, 4.0, 16.0, 0.5, 0.2, 0.05, 1e-2, 1e-3, 1e-5])
"""Multiples of Newton's step. The first wins ties."""
_PROMISE_KEPT = 0.2  # the share by which a step's gain may differ from that of a parabola
_LEAST_SHARPNESS = 0.04  # along a flat direction, a frame grows fivefold in a turn
_MOST_SHARPNESS = 1e6  # and shrinks at most a thousandfold, since a cliff says little about the curvature before it
_LARGEST_CURVATURE = 1e150  # whose square is still a double, as the eigenvalues need
_STEADY = 4.0  # a frame fits when the curvature along it is within this factor of 1
_RETREAT = 0.1  # how a frame shrinks when its probes leave the function's domain
_TRUSTED_STEP = 1e-3  # in standard deviations: a shorter step gains too little for a line search to see
_ROUNDING = 4e-15  # of a value: what it may be out by, which blurs the differences of very large ones
_LOG_SCALE_WIDEST = 5.0
_SIGN_PATTERNS = 2
_MOST_TURNS_APART = 12
_NEAR_ENOUGH = 0.7  # in sds, and in the log of the curvature: a last step from so near needs no check


class Stencil(NamedTuple):
    """Central differences: where to look, in standard deviations, and the weights of the two derivatives."""

    offsets: Array
    slope: Array
    bend: Array
    tolerance: float
    """The distance to the peak, in standard deviations, at which these differences can say no more."""

    @staticmethod
    def second_order(step: float, tolerance: float) -> "Stencil":
        return Stencil(np.array([-step, step]), np.array([-1, 1]) / (2 * step), np.ones(2) / step**2, tolerance)

    @staticmethod
    def fourth_order(step: float, tolerance: float) -> "Stencil":
        slope, bend = np.array([1, -8, 8, -1]) / (12 * step), np.array([-1, 16, 16, -1]) / (12 * step**2)
        return Stencil(step * np.array([-2, -1, 1, 2]), slope, bend, tolerance)


ROUGH = Stencil.second_order(0.1, tolerance=0.02)
"""Enough to centre a grid or a proposal."""
PRECISE = Stencil.fourth_order(0.01, tolerance=1e-6)
"""About nine digits, after the last step."""


class Peaks(NamedTuple):
    points: Array
    values: Array
    frames: Array
    settled: Array
    """False where the search ended at a corner or on a ridge that still rises, not at a round peak."""

    def covariances(self) -> Array:
        return np.asarray(self.frames @ self.frames.transpose(0, 2, 1))


@quietly
def maximize(
    function: Objective,
    starts: Array,
    units: ArrayLike = 1.0,
    stencil: Stencil = ROUGH,
    gradient: Objective | None = None,
    widest: float = np.inf,
) -> Peaks:
    """Climb from each start. `units` are a guess at the standard deviations, none of which may exceed `widest` units.

    With a gradient, the curvature is a secant over one standard deviation, which also rounds off corners.
    """
    points = np.array(starts, dtype=float)
    count, size = points.shape
    lengths = np.broadcast_to(units, points.shape).astype(float)
    frames, settled = np.eye(size) * lengths[:, None], np.zeros(count, dtype=bool)
    values = nan_as_impossible(function(points, np.arange(count)))
    active = np.flatnonzero(np.isfinite(values) & (size > 0))
    for _ in range(_MOST_TURNS):
        if not active.size:
            break
        here, frame = points[active], frames[active]
        if gradient is None:
            slope, curvature = _from_values(function, here, values[active], frame, active, stencil)
        else:
            slope, curvature = _from_gradients(gradient, here, frame, active)
        usable = (np.abs(curvature) < _LARGEST_CURVATURE).all(axis=(1, 2)) & np.isfinite(slope).all(axis=1)
        slope[~usable], curvature[~usable] = 0, np.eye(size) / _RETREAT**2

        whitening, sharpness = _whitening(curvature, frame / (widest * lengths[active, :, None]))
        frames[active] = frame @ whitening
        newton = np.einsum("pji,pj->pi", whitening, slope)
        distance = np.linalg.norm(newton, axis=1)
        move = np.einsum("pij,pj->pi", frames[active], newton)
        points[active], reached = _line_search(function, here, values[active], move, distance, active)

        fits = sharpness.max(axis=1) < _STEADY
        is_round = fits & (sharpness.min(axis=1) > 1 / _STEADY)
        blur = np.minimum(_ROUNDING * np.abs(values[active]) * np.abs(stencil.slope).sum(), _TRUSTED_STEP)
        settled[active] = is_round & (distance < np.maximum(stencil.tolerance, blur))
        stalled = fits & (reached - values[active] <= stencil.tolerance**2 / 4) & (distance > _TRUSTED_STEP)
        if np.isfinite(widest):
            # A frame that a cliff has shrunk makes any step gain little, until it has grown again.
            stalled &= is_round
        values[active] = reached
        active = active[~(settled[active] | stalled)]
    return Peaks(points, values, frames, settled)


def find_peak(function: PointFunction, start: Array, precise: bool = False) -> tuple[Array, Array]:
    """One peak and its inverse curvature, for variables such as logs, in which a step of 1 is large but not absurd."""
    stencil = PRECISE if precise else ROUGH
    peaks = maximize(lambda points, _: function(points), start[None], 1.0, stencil, widest=_LOG_SCALE_WIDEST)
    return peaks.points[0], peaks.covariances()[0]


def _evaluate(function: Objective, points: Array, problems: Array) -> Array:
    """At points of shape (problems, each, dimensions)."""
    count, each, size = points.shape
    values = function(points.reshape(-1, size), np.repeat(problems, each))
    return values.reshape(count, each, *values.shape[1:])


def _from_values(
    function: Objective, here: Array, heights: Array, frames: Array, problems: Array, stencil: Stencil
) -> tuple[Array, Array]:
    """The slope and the curvature in each frame, from differences along its axes and their pairwise sums."""
    size = here.shape[1]
    first, second = np.triu_indices(size, 1)
    axes = np.eye(size)
    directions = np.vstack([axes, axes[first] + axes[second]])
    offsets = (directions[:, None] * stencil.offsets[:, None]).reshape(-1, size)
    rises = _evaluate(function, here[:, None] + offsets @ frames.transpose(0, 2, 1), problems) - heights[:, None]
    rises = rises.reshape(len(here), len(directions), -1)

    bends = -rises @ stencil.bend
    curvature = axes * bends[:, None, :size]
    across = (bends[:, size:] - bends[:, first] - bends[:, second]) / 2
    curvature[:, first, second] = curvature[:, second, first] = across
    return rises[:, :size] @ stencil.slope, curvature


def _from_gradients(gradient: Objective, here: Array, frames: Array, problems: Array) -> tuple[Array, Array]:
    axes = frames.transpose(0, 2, 1)
    slopes = _evaluate(gradient, here[:, None] + np.concatenate([axes, -axes], axis=1), problems) @ frames
    ahead, behind = np.split(slopes, 2, axis=1)
    change = (behind - ahead) / 2
    return slopes.mean(axis=1), (change + change.transpose(0, 2, 1)) / 2


def _whitening(curvature: Array, relative_frames: Array) -> tuple[Array, Array]:
    """The change of frame that makes the curvature the identity, and the curvature's eigenvalues.

    A direction that curves upwards counts by its magnitude, so that the step still climbs.
    """
    sharpness, axes = np.linalg.eigh(curvature)
    if relative_frames.any():
        magnitude = axes * np.abs(sharpness)[:, None] @ axes.transpose(0, 2, 1)
        sharpness, axes = np.linalg.eigh(magnitude + relative_frames.transpose(0, 2, 1) @ relative_frames)
    return axes / np.sqrt(np.clip(np.abs(sharpness), _LEAST_SHARPNESS, _MOST_SHARPNESS))[:, None], sharpness


def _line_search(
    function: Objective, here: Array, heights: Array, move: Array, distance: Array, problems: Array
) -> tuple[Array, Array]:
    """Newton's step where it gains what it promised; else the best multiple of it, or the start if none is higher."""
    points = here + move
    values = nan_as_impossible(function(points, problems))
    as_promised = np.abs((values - heights) / (distance**2 / 2) - 1) < _PROMISE_KEPT
    doubtful = np.flatnonzero(~(as_promised | ((distance < _TRUSTED_STEP) & np.isfinite(values))))
    if doubtful.size:
        trials = here[doubtful, None] + _STEP_LENGTHS[:, None] * move[doubtful, None]
        reached = nan_as_impossible(_evaluate(function, trials, problems[doubtful]))
        best = np.arange(len(doubtful)), reached.argmax(axis=1)
        points[doubtful], values[doubtful] = trials[best], reached[best]
    return points, values


def secants(gradient: PointFunction, points: Array, widths: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Each coordinate's slope and curvature over one width each way, from moving all of them at once.

    That is exact where they do not act on each other. Where they do, random signs make that average out.
    """
    steps = widths * random.choice([-1, 1], (_SIGN_PATTERNS, 1, points.shape[1]))
    probes = points + np.stack([steps, -steps])
    ahead, behind = gradient(probes.reshape(-1, points.shape[1])).reshape(probes.shape)
    return (ahead + behind).mean(axis=0) / 2, ((behind - ahead) / (2 * steps)).mean(axis=0)


@quietly
def maximize_apart(
    function: PointFunction, gradient: PointFunction, start: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """Newton's method for very many coordinates that hardly act on each other. Gives their centres and sds."""
    point, widths = start, np.ones(len(start))
    for _ in range(_MOST_TURNS_APART):
        slope, curvature = (each[0] for each in secants(gradient, point[None], widths, random))
        usable = np.isfinite(slope + curvature)
        sharpness = np.where(usable, np.clip(curvature * widths**2, _LEAST_SHARPNESS, _MOST_SHARPNESS), _RETREAT**-2)
        widths = widths / np.sqrt(sharpness)
        move = np.where(usable & (sharpness < _MOST_SHARPNESS), slope * widths**2, 0)
        if (np.abs(move) < widths * _NEAR_ENOUGH).all() and (np.abs(np.log(sharpness)) < _NEAR_ENOUGH).all():
            return point + move, widths
        trials = point + _STEP_LENGTHS[:, None] * move
        point = trials[nan_as_impossible(function(trials)).argmax()]
    return point, widths
