"""The humps of a model's posterior: climbed from the prior, from lines through each, and from their mirror images."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bayescli.core.expressions.graph import constant, value_of
from bayescli.core.inference.frame import Frame
from bayescli.core.inference.humps import Hump, are_too_many, weighed, weighty, with_peaks
from bayescli.core.model.compiled.coordinates import Transport
from bayescli.core.model.compiled.density import Budget, ModelDensity
from bayescli.core.model.solving.lines import Lines
from bayescli.core.model.solving.measuring import fits, measured
from bayescli.core.model.solving.mirrors import mirror_images
from bayescli.core.model.solving.sections import WIDEST, Leading
from bayescli.core.numerics.arrays import Array
from bayescli.errors import BayesError
from bayescli.messages import inference as inference_messages
from bayescli.messages import model as messages

_CLOUD = Budget(2e6, 64, 2_000)
_ALONG_A_LINE = Budget(3e6, 24, 4_000)
_STARTS = Budget(1e6, 3, 8)
_STARTS_AMONG_HUMPS = Budget(3e7, 6, 48)
_MOST_CLOUDS = 10
_MOST_SEARCHES, _WIDE_SEARCHES = 70, 2
"""From so many humps. Where there are several, the first few searches also start from the prior again."""
_LEAST_SHRINKAGE = -5
"""Some of the cloud is drawn in towards the prior's centre, by up to this power of ten, in case the prior is vague."""
_ONE_IN, _SIZE_SPREAD = 3, 1.5
"""So many of the cloud's points are of the data's sizes, give or take this much in the log."""
_WITHIN_A_HUMP = 2.0
_MEASURABLE = 1e-150, 1e150
"""Sds whose squares are doubles."""


def _of_the_datas_sizes(magnitudes: Sequence[float], shape: tuple[int, int], random: np.random.Generator) -> Array:
    """As large as a column, or as the ratio of two. A prior may be in quite other units than the data."""
    sizes = random.choice(magnitudes, shape) / np.where(random.random(shape) < 0.5, 1, random.choice(magnitudes, shape))
    return np.asarray(sizes * random.lognormal(0, _SIZE_SPREAD, shape))


class Search:
    """Over the first `free` coordinates. It starts from a cloud of points that cover the prior."""

    def __init__(self, density: ModelDensity, free: int, random: np.random.Generator) -> None:
        self._density, self._free, self._random = density, free, random
        self.section, self._cost = Leading(density, free), density.work * max(free, 1)
        self._lines: dict[Frame, Lines] = {}
        for attempt in range(_MOST_CLOUDS):
            self._cloud = self._prior_points(_CLOUD.allows(density.work), widening=attempt / 2)
            heights = self.section.value(self._cloud)
            self._ranking = np.argsort(-heights)[: np.isfinite(heights).sum()]
            if self._ranking.size:
                break
        self.units = self._units(self._cloud[[heights.argmax()]])

    def _prior_points(self, count: int, widening: float = 0.0) -> Array:
        """Near the prior's centre, or up to 10^widening spreads from it; drawn from it; or of the data's sizes."""
        random, layout = self._random, self._density.layout

        def coordinate(name: str, transport: Transport) -> Array | None:
            span = layout.spans[name]
            if span.start >= self._free:
                return None
            shape = count, span.stop - span.start
            drawn = value_of(transport.bounds.linked(constant(transport.law.draw(random, shape))))
            shrunk = random.standard_normal(shape) * 10 ** random.uniform(_LEAST_SHRINKAGE, widening, shape)
            near = value_of(transport.location) + value_of(transport.scale) * shrunk
            is_drawn = np.isfinite(drawn) & (random.random(shape) < np.linspace(0, 1, count)[:, None])
            linked = np.where(is_drawn, drawn, near)
            if layout.magnitudes:
                sized = value_of(
                    transport.bounds.linked(constant(_of_the_datas_sizes(layout.magnitudes, shape, random)))
                )
                linked = np.where(np.isfinite(sized) & (np.arange(count)[:, None] % _ONE_IN == 1), sized, linked)
            return value_of(transport.coordinate(constant(linked)))

        points = np.zeros((count, self._density.size))
        self._density.at(points, random.integers(layout.state_count, size=count), coordinate)
        return np.nan_to_num(points[:, : self._free])

    def _units(self, point: Array) -> Array:
        """The prior's spread for a root, but no more than 1 on a link; and 1 where there is a site."""
        layout, units = self._density.layout, np.ones(self._free)
        scope = self._density.at(self.section.filled(point))
        for position, name in enumerate(layout.names()[: min(layout.roots, self._free)]):
            transport = scope.placed(name).transport
            scale = float(np.nan_to_num(value_of(transport.scale).max())) or 1.0
            units[position] = min(scale, 1.0) if transport.bounds.has_any else scale
        return units

    def starts(self, count: int) -> Array:
        """The highest points of the cloud; and since those may share a basin, some others of the better half."""
        best, rest = np.split(self._ranking, [(count + 1) // 2])
        others = self._random.permutation(rest[: (len(rest) + 1) // 2])[: count // 2]
        return np.asarray(self._cloud[np.r_[best, others]])

    def humps(self, *known: Array) -> list[Hump]:
        """Heaviest first. `known` are points to start from as well."""
        humps = self._climbed([], np.vstack([*known, self.starts(_STARTS.allows(self._cost))]))
        if not humps:
            raise BayesError(messages.NOWHERE_POSSIBLE)
        for search in range(_MOST_SEARCHES):
            if are_too_many(humps):
                break
            if not (hump := next((hump for hump in weighty(humps) if hump.frame not in self._lines), None)):
                return humps
            starts = self._starts_from(hump)
            if len(humps) > 1 and search < _WIDE_SEARCHES:
                starts = np.vstack([starts, self.starts(_STARTS_AMONG_HUMPS.allows(self._cost))])
            for each in humps:
                starts = starts[np.linalg.norm(each.frame.standardise(starts), axis=1) > _WITHIN_A_HUMP]
            humps = self._climbed(humps, starts)
        return [hump._replace(is_one_of_many=True) for hump in humps]

    def shoulders(self, humps: list[Hump]) -> list[Hump]:
        lines = self._lines.get(humps[0].frame)
        return lines.shoulders(humps[1:]) if lines else []

    def stops(self, budget: Budget) -> Array:
        """Points across the prior, for a scan of each coordinate."""
        count = budget.allows(self._cost)
        cloud = self._cloud if count <= len(self._cloud) else np.vstack([self._cloud, self._prior_points(count)])
        return cloud[:: max(len(cloud) // count, 1)]

    def _starts_from(self, hump: Hump) -> Array:
        if not _MEASURABLE[0] < hump.frame.sds.min() <= hump.frame.sds.max() < _MEASURABLE[1]:
            raise BayesError(inference_messages.BEYOND_DOUBLES)
        self._lines[hump.frame] = lines = Lines(self.section, hump, self.stops(_ALONG_A_LINE))
        images = mirror_images(self._density, self.section.filled(hump.frame.centre[None])[0], self._free)
        return np.vstack([lines.summits()[: _STARTS_AMONG_HUMPS.allows(self._cost)], images[:, : self._free]])

    def _climbed(self, humps: list[Hump], starts: Array) -> list[Hump]:
        if not len(starts):
            return humps
        found = with_peaks(self.section, humps, starts, self.units, self._random, WIDEST)
        known = {hump.frame for hump in humps}
        checked = [hump if hump.frame in known else self._checked(hump) for hump in found]
        return sorted(checked, key=lambda hump: -hump.log_mass)

    def _checked(self, hump: Hump) -> Hump:
        if fits(self.section, hump.frame):
            return hump
        return weighed(self.section, measured(self.section, hump.frame), self._random)
