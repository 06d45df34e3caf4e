"""The humps of a model's posterior: climbed from the prior, from lines through each, and from their mirror images."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.graph import constant, value_of
from bayescli.core.inference.frame import Frame
from bayescli.core.inference.humps import Hump, joins, weighty, with_peaks
from bayescli.core.model.compiled.coordinates import Transport
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.model.solving.sections import Leading
from bayescli.core.numerics.arrays import Array
from bayescli.errors import BayesError
from bayescli.messages import inference as inference_messages
from bayescli.messages import model as messages

WIDEST = 1e9
"""In units of the prior's spread: no frame is wider."""
# Each count is what this much work allows, between a fewest and a most.
_CLOUD = 2e6, 64, 2_000
_ALONG_A_LINE = 3e6, 24, 4_000
_MIRRORS = 2e6, 16, 512
_STARTS = 1e6, 3, 8
_STARTS_AMONG_HUMPS = 3e7, 6, 48
_LEAST_SHRINKAGE = -5
"""Half of the cloud is drawn in towards the prior's centre, by up to this power of ten, in case the prior is vague."""
_NEAR_A_PEAK = 4 * np.sinh(np.linspace(-3, 3, 25))
"""In sds."""
_HOPELESS = 200.0
"""A start that lies this far below the best peak is not climbed, unless it is a summit along a line."""
_NARROWER, _SPIKE_FALL = 0.1 ** np.arange(1, 10), 0.5
"""In sds; and the fall on both sides, at the first of them, that no round hump has."""
_MEASURABLE = 1e-150, 1e150
"""Sds whose squares are doubles."""
_LEAST_DIP = 0.05
_BULK = (0.16, 0.5, 0.84)
_BEYOND_THE_BULK, _NOTABLE_VARIANCE = 5.0, 0.01
"""In widths of the bulk, and in their squares."""
_MOST_SEARCHES = 70
_MORE_CLOUDS = 10


def _affordable(budget: tuple[float, int, int], work: float) -> int:
    allowed, fewest, most = budget
    return int(np.clip(allowed / work, fewest, most))


class _Lines(NamedTuple):
    """The density on moving one coordinate at a time from a peak across its prior. A column for each coordinate."""

    stops: Array
    heights: Array
    points: Array


class Search:
    """Over the first `free` coordinates."""

    def __init__(self, density: ModelDensity, free: int, random: np.random.Generator) -> None:
        self._density, self._free, self._random = density, free, random
        self.section = Leading(density, free)
        self._work, self._scanned = density.work, dict[Frame, _Lines]()
        for _ in range(_MORE_CLOUDS):
            self.cloud = self._prior_points(_affordable(_CLOUD, self._work))
            self.heights = self.section.value(self.cloud)
            if np.isfinite(self.heights).any():
                break
        self.units = self._units()

    def _prior_points(self, count: int) -> Array:
        random, layout = self._random, self._density.layout

        def coordinate(name: str, transport: Transport) -> Array | None:
            span = layout.spans[name]
            if span.start >= self._free:
                return None
            shape = count, span.stop - span.start
            drawn = value_of(transport.bounds.linked(constant(transport.law.draw(random, shape))))
            shrunk = random.standard_normal(shape) * 10 ** random.uniform(_LEAST_SHRINKAGE, 0, shape)
            near = value_of(transport.location) + value_of(transport.scale) * shrunk
            is_drawn = np.isfinite(drawn) & (random.random(shape) < np.linspace(0, 1, count)[:, None])
            return value_of(transport.coordinate(constant(np.where(is_drawn, drawn, near))))

        points = np.zeros((count, self._density.size))
        self._density.at(points, random.integers(layout.state_count, size=count), coordinate)
        return np.nan_to_num(points[:, : self._free])

    def _units(self) -> Array:
        """The prior's spread for a root that has no bound; for a link or a site, 1."""
        layout, units = self._density.layout, np.ones(self._free)
        best = self.section.filled(self.cloud[[self.heights.argmax()]]).copy()
        scope = self._density.at(best, np.zeros(1, dtype=int))
        for position, name in enumerate(layout.names()[: min(layout.roots, self._free)]):
            transport = scope.placed(name).transport
            scale = float(np.nan_to_num(value_of(transport.scale).max(), nan=1.0)) or 1.0
            units[position] = min(scale, 1.0) if transport.bounds.has_low or transport.bounds.has_high else scale
        return units

    def starts(self, count: int) -> Array:
        """The highest points of the cloud; and since those may share a basin, some others of the better half."""
        ranked = np.argsort(-self.heights)[: np.isfinite(self.heights).sum()]
        if not ranked.size:
            raise BayesError(messages.NOWHERE_POSSIBLE)
        best, rest = np.split(ranked, [(count + 1) // 2])
        others = self._random.permutation(rest[: (len(rest) + 1) // 2])[: count // 2]
        return np.asarray(self.cloud[np.r_[best, others]])

    def _climbed(self, humps: list[Hump], starts: Array) -> list[Hump]:
        if not len(starts):
            return humps
        found = with_peaks(self.section, humps, starts, self.units, self._random, WIDEST)
        known = {hump.frame for hump in humps}
        checked = [hump if hump.frame in known else self._if_spike(hump) for hump in found]
        return sorted(checked, key=lambda hump: -hump.log_mass)

    def _if_spike(self, hump: Hump) -> Hump:
        """The optimiser's secants step over a spike on a broad hump, and take that one's width for it."""
        centre, root = hump.frame.centre, hump.frame.root
        steps = _NARROWER[:, None, None] * root.T
        heights = self.section.value(np.stack([centre + steps, centre - steps]).reshape(-1, self._free))
        falls = self.section.value(centre[None]) - heights.reshape(2, len(_NARROWER), self._free).max(axis=0)
        if not (falls[0] > _SPIKE_FALL).any():
            return hump
        units = hump.frame.sds * _NARROWER[(falls > _SPIKE_FALL).sum(axis=0).clip(max=len(_NARROWER) - 1)]
        return with_peaks(self.section, [], centre[None], units, self._random, WIDEST)[0]

    def humps(self, known: Array) -> list[Hump]:
        """Heaviest first. `known` are points to start from as well."""
        cost = self._work * self._free
        has_known = np.isfinite(self.section.value(known)).any() if len(known) else False
        fresh = (
            self.starts(_affordable(_STARTS, cost)) if np.isfinite(self.heights).any() or not has_known else known[:0]
        )
        humps, searched = self._climbed([], np.vstack([known, fresh])), set[Frame]()
        for _ in range(_MOST_SEARCHES):
            hump = next((hump for hump in weighty(humps) if hump.frame not in searched), None)
            if hump is None:
                return humps
            if not (_MEASURABLE[0] < hump.frame.sds.min() <= hump.frame.sds.max() < _MEASURABLE[1]):
                raise BayesError(inference_messages.BEYOND_DOUBLES)
            starts = [self._along_lines(hump), self._mirror_images(hump)]
            if len(humps) > 1 and len(searched) < 2 and np.isfinite(self.heights).any():
                starts.append(self.starts(_affordable(_STARTS_AMONG_HUMPS, cost)))
            searched.add(hump.frame)
            humps = self._climbed(humps, self._outside(np.vstack(starts), humps))
        return [hump._replace(is_one_of_many=True) for hump in humps]

    def _outside(self, starts: Array, humps: list[Hump]) -> Array:
        """Those that are not within a few sds of a known peak."""
        for hump in humps:
            starts = starts[np.linalg.norm(hump.frame.standardise(starts), axis=1) > 2]
        return starts

    def _lines(self, frame: Frame) -> _Lines:
        if frame not in self._scanned:
            count = _affordable(_ALONG_A_LINE, self._work * self._free)
            cloud = self.cloud if count <= len(self.cloud) else np.vstack([self.cloud, self._prior_points(count)])
            near = frame.centre + np.outer(_NEAR_A_PEAK, frame.sds)
            stops = np.sort(np.vstack([cloud[:: max(len(cloud) // count, 1)], near]), axis=0)
            points = np.where(np.eye(self._free, dtype=bool), stops[:, :, None], frame.centre).reshape(-1, self._free)
            self._scanned[frame] = _Lines(stops, self.section.value(points).reshape(stops.shape), points)
        return self._scanned[frame]

    def _along_lines(self, hump: Hump) -> Array:
        """The highest summits that lie beyond a dip."""
        stops, heights, points = self._lines(hump.frame)
        sides = np.pad(heights, [(1, 1), (0, 0)], constant_values=-np.inf)
        is_summit = (heights > sides[:-2]) & (heights >= sides[2:])
        is_above = stops >= hump.frame.centre
        going_up = np.minimum.accumulate(np.where(is_above, heights, np.inf), axis=0)
        going_down = np.minimum.accumulate(np.where(is_above, np.inf, heights)[::-1], axis=0)[::-1]
        tops = np.flatnonzero(is_summit & (heights > np.where(is_above, going_up, going_down) + _LEAST_DIP))
        most = _affordable(_STARTS_AMONG_HUMPS, self._work * self._free)
        return np.asarray(points[tops[np.argsort(-heights.ravel()[tops])[:most]]])

    def shoulders(self, humps: list[Hump]) -> list[Hump]:
        """Low, wide plateaus beside the heaviest hump. They have no peak, yet may hold much of the variance."""
        frame, found = humps[0].frame, []
        lines = self._lines(frame)
        for axis, (stops, heights) in enumerate(zip(lines.stops.T, lines.heights.T)):
            masses = np.exp(heights - heights.max()) * np.gradient(stops)
            masses /= masses.sum()
            low, middle, high = np.interp(_BULK, np.cumsum(masses), stops)
            distances = (stops - middle) / (high - low)
            is_far = np.abs(distances) > _BEYOND_THE_BULK
            for hump in humps[1:]:
                is_far &= np.abs(stops - hump.frame.centre[axis]) > _BEYOND_THE_BULK * min(
                    hump.frame.sds[axis], high - low
                )
            if (masses * is_far) @ distances**2 > _NOTABLE_VARIANCE:
                share = masses @ is_far
                root = frame.root.copy()
                root[axis] *= np.sqrt((masses * is_far) @ (stops - middle) ** 2 / share) / frame.sds[axis]
                found.append(Hump(Frame(frame.centre, root), humps[0].log_mass + np.log(share)))
        return found

    def _mirror_images(self, hump: Hump) -> Array:
        centre = self.section.filled(hump.frame.centre[None])[0]
        return mirror_images(self._density, centre, self._free)[:, : self._free]


def mirror_images(density: ModelDensity, point: Array, free: int) -> Array:
    """Likely points, beyond a valley, at which signs are changed, or unknowns with one prior have traded places.

    Only the unknowns within the first `free` coordinates change.
    """
    layout, named = density.layout, density.domains.program.named
    state = density.state_logs(point[None]).argmax(axis=1) if layout.states else np.zeros(1, dtype=int)
    scope = density.at(point[None].copy(), state)
    names = [name for name, span in layout.spans.items() if span.start < free]
    linked = {name: value_of(scope.placed(name).u)[0] for name in names}
    bounds = {name: scope.placed(name).transport.bounds for name in names}
    signed = [name for name in names if bounds[name].has_low == bounds[name].has_high]
    most = _affordable(_MIRRORS, density.work)
    images = [{name: -linked[name] for name in chosen} for chosen in _subsets(signed, most)]
    kinds = {name: (named[name].index, named[name].law.family) for name in names}
    pairs = [pair for pair in itertools.combinations(names, 2) if kinds[pair[0]] == kinds[pair[1]]]
    trades = [{first: linked[second], second: linked[first]} for first, second in pairs[:most]]
    # The parts of a mixture trade their means and their sds at once, while its weight becomes one minus itself.
    images += trades + [one | other for one, other in itertools.islice(itertools.combinations(trades, 2), most)]
    images += [image | {name: -linked[name]} for image in images[-most:] for name in signed if bounds[name].has_low][
        :most
    ]
    if not images:
        return np.empty((0, density.size))

    def coordinate(name: str, transport: Transport) -> Array | None:
        if name not in linked:
            return None
        return value_of(transport.coordinate(constant([image.get(name, linked[name]) for image in images])))

    points = np.repeat(point[None], len(images), axis=0)
    density.at(points, np.repeat(state, len(images)), coordinate)
    heights, top = density.value(points), density.value(point[None])[0]
    points = points[np.argsort(-heights)[: min(int((heights > top - _HOPELESS).sum()), _STARTS_AMONG_HUMPS[2])]]
    return np.asarray(points[~joins(density, points, point[None]).any(axis=1)])


def _subsets(names: list[str], most: int) -> list[tuple[str, ...]]:
    """All that are not empty; or if those are too many, the whole, and the smallest."""
    by_size = itertools.chain.from_iterable(itertools.combinations(names, size) for size in range(1, len(names)))
    return [tuple(names), *itertools.islice(by_size, most)] if names else []
