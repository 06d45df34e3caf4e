"""Where each label may have humps of its own, their combinations multiply past any search.

So each label's humps are found apart, given the single unknowns, and each label hops between its own. A hop keeps its
place in the hump's frame, as the engine's jumps do.
"""

from __future__ import annotations

from itertools import groupby

import numpy as np

from bayescli.core.expressions.graph import constant, value_of
from bayescli.core.inference.density import Landings
from bayescli.core.inference.metropolis import Move, accepts
from bayescli.core.model.compiled.coordinates import Transport
from bayescli.core.model.compiled.density import Budget, ModelDensity
from bayescli.core.model.solving.label_shares import LabelShares
from bayescli.core.numerics.arrays import Array, nan_as_impossible
from bayescli.core.numerics.optimize import Peaks, maximize

_STARTS = Budget(1e6, 6, 16)
_WIDENING = 2.0
"""Of the prior from which the starts are taken, since its parameters are not known yet."""
_WIDEST = 1e3
_SAME_PEAK = 3.0
"""In sds."""
_NEGLIGIBLE_LOG_MASS = 16.0
_MOST_HUMPS = 6


class Hops:
    """Arrays have the labels as their first axis, and then each label's humps, heaviest first."""

    def __init__(self, shares: LabelShares, centres: Array, roots: Array, counts: Array) -> None:
        self._shares, self._centres, self._roots, self._counts = shares, centres, roots, counts
        self._inverses, self._log_volumes = np.linalg.inv(roots), np.linalg.slogdet(roots)[1]
        self._labels = np.arange(len(counts))

    def _located(self, own: Array) -> tuple[Array, Array]:
        """For each point and label: the nearest hump, and the place in its frame."""
        standard = np.einsum("lhij,plhj->plhi", self._inverses, own[:, :, None] - self._centres)
        nearest = ((standard**2).sum(axis=-1) / 2 + self._log_volumes).argmin(axis=-1)
        return nearest, np.take_along_axis(standard, nearest[..., None, None], axis=2)[:, :, 0]

    def move(self, points: Array, random: np.random.Generator) -> Move:
        coordinates, labels, proposed = self._shares.coordinates, self._labels, points.copy()
        here, standard = self._located(points[:, coordinates])
        there = random.integers(self._counts, size=here.shape)
        landed = self._centres[labels, there] + np.einsum("plij,plj->pli", self._roots[labels, there], standard)
        proposed[:, coordinates] = landed
        after, before = np.split(self._shares.of(np.vstack([proposed, points])), 2)
        gains = after - before + self._log_volumes[labels, there] - self._log_volumes[labels, here]
        can_return = self._located(landed)[0] == there
        taken = can_return & accepts(gains.ravel(), random).reshape(gains.shape)
        proposed[:, coordinates] = np.where(taken[..., None], landed, points[:, coordinates])
        return Move(proposed, np.full(len(points), np.inf))

    def landings(self, point: Array, tried: set[bytes], random: np.random.Generator) -> Landings:
        return Landings(np.empty((0, len(point))), are_all=False)

    def folded(self, points: Array) -> Array:
        """With each label's humps laid on its heaviest."""
        coordinates, folded = self._shares.coordinates, points.copy()
        nearest, _ = self._located(points[:, coordinates])
        folded[:, coordinates] += self._centres[:, 0] - self._centres[self._labels, nearest]
        return folded


def needed_hops(density: ModelDensity, point: Array, random: np.random.Generator) -> list[Hops]:
    named, found = density.domains.program.named, list[Hops]()
    indexed = sorted((named[name].index, name) for name in density.layout.sites if named[name].index)
    for _, members in groupby(indexed, key=lambda pair: pair[0]) if not density.layout.states else ():
        shares = LabelShares(density, [name for _, name in members])
        if shares.are_apart(point, random) and (hops := _between(shares, _peaks(shares, point, random))):
            found.append(hops)
    return found


def _starts(shares: LabelShares, point: Array, random: np.random.Generator) -> Array:
    """The point itself, and others from around the prior: shape (starts, labels, unknowns)."""
    points = np.repeat(point[None], _STARTS.allows(shares.density.work), axis=0)

    def around_the_prior(name: str, transport: Transport) -> Array | None:
        if name not in shares.names:
            return None
        deviations = constant(random.normal(0, _WIDENING, (len(points), len(shares.coordinates))))
        return value_of(transport.coordinate(transport.location + transport.scale * deviations))

    shares.density.at(points, coordinate=around_the_prior)
    points[0] = point
    return np.asarray(points[:, shares.coordinates])


def _peaks(shares: LabelShares, point: Array, random: np.random.Generator) -> Peaks:
    """Each start of each label is a problem of its own. The labels' problems share the evaluations."""
    starts, coordinates = _starts(shares, point, random), shares.coordinates
    labels = len(coordinates)

    def packed(own: Array, problems: Array) -> tuple[Array, Array, Array]:
        """As few whole points as hold these; and the point and the label at which each one is."""
        label = problems % labels
        order, row = np.argsort(label, kind="stable"), np.empty_like(label)
        row[order] = np.arange(len(label)) - np.searchsorted(label[order], label[order])
        points = np.repeat(point[None], row.max() + 1, axis=0)
        points[row[:, None], coordinates[label]] = own
        return points, row, label

    def value(own: Array, problems: Array) -> Array:
        points, row, label = packed(own, problems)
        return np.asarray(shares.of(points)[row, label])

    def gradient(own: Array, problems: Array) -> Array:
        points, row, label = packed(own, problems)
        return np.asarray(shares.density.gradient(points)[row[:, None], coordinates[label]])

    peaks = maximize(value, starts.reshape(-1, len(shares.names)), gradient=gradient, widest=_WIDEST)
    return Peaks(*(field.reshape(len(starts), labels, *field.shape[1:]).swapaxes(0, 1) for field in peaks))


def _between(shares: LabelShares, peaks: Peaks) -> Hops | None:
    """None if no label has two humps. The labels are the peaks' first axis."""
    labels = np.arange(len(peaks.points))
    log_masses = nan_as_impossible(peaks.values + np.linalg.slogdet(peaks.frames)[1])
    is_left = log_masses > log_masses.max(axis=1, keepdims=True) - _NEGLIGIBLE_LOG_MASS
    chosen, counts = list[Array](), np.zeros(len(labels), dtype=int)
    while is_left.any() and len(chosen) < _MOST_HUMPS:
        has_more, heaviest = is_left.any(axis=1), np.where(is_left, log_masses, -np.inf).argmax(axis=1)
        chosen.append(np.where(has_more, heaviest, chosen[0] if chosen else 0))
        counts += has_more
        offsets = peaks.points - peaks.points[labels, heaviest][:, None]
        standard = np.einsum("lij,lsj->lsi", np.linalg.inv(peaks.frames[labels, heaviest]), offsets)
        is_left &= np.linalg.norm(standard, axis=-1) > _SAME_PEAK
    if len(chosen) < 2:
        return None
    humps = labels[:, None], np.stack(chosen, axis=1)
    return Hops(shares, peaks.points[humps], peaks.frames[humps], np.maximum(counts, 1))
