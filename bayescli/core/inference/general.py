"""The samplers that serve any log density. Many chains advance together, as an axis of one array.

With a gradient, each chain takes Hamiltonian steps in the frame of the hump that it is in, and jumps between humps
by keeping its place in the frame (Tjelmeland and Hegstad 2001; Pompe, Holmes and Latuszynski 2020).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from bayescli import progress
from bayescli.core.inference.density import LogDensity
from bayescli.core.inference.frame import Frame
from bayescli.core.inference.hamiltonian import QUARTER_TURN, Stride, Transition, hamiltonian_step
from bayescli.core.inference.metropolis import Move, accepts, metropolis_step, nudging_move
from bayescli.core.inference.proposals import Bent, Blend
from bayescli.core.inference.warm_up import (
    BENT_ACCEPTANCE,
    CAREFUL_ACCEPTANCE,
    USUAL_ACCEPTANCE,
    AdaptiveWalk,
    tuned_stride,
)
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.messages import inference as messages

_CHAINS, _CHAINS_FOR_HUMPS = 16, 32
"""More chains cost little while the interpreter takes the time, but R-hat needs each of them to be long."""
_WINDOWS = (15, 25, 40, 50, 80, 120)
"""The turns between fittings of the frames."""
_FEWEST_WINDOWS = 3
_STEADY_FRAME = 1.6  # the warm-up ends once no direction's width changes by more than this factor
_LAST_TUNING = 25
_FEWEST_POINTS = 30  # a hump that fewer visit keeps its frame
_LONGEST_ARC = 3.0  # in quarter turns
_BENT_ARC, _BENT_LENGTHS = 1.25, (0.6, 2.4)
_WORRYING_DIVERGENCE = 0.01
_LEAPS_PER_TURN, _NUDGES = 6, 3


def _place(frame: Frame, standard: Array) -> Array:
    return frame.place(standard)


def _standardise(frame: Frame, points: Array) -> Array:
    return frame.standardise(points)


class HamiltonianChains:
    """Each chain belongs to one hump, by the memberships of `blend`, and the pair is what is sampled."""

    @quietly
    def __init__(self, density: LogDensity, blend: Blend, random: np.random.Generator) -> None:
        self._density, self._random, self.blend = density, random, blend
        self._stride, self._divergent = Stride(), list[Array]()
        self._has_humps = len(blend.parts) > 1
        count = _CHAINS_FOR_HUMPS if self._has_humps else _CHAINS
        self._humps = np.arange(count) % len(blend.parts)
        centres = self._by_hump(_place, np.zeros((count, density.size)), self._humps)
        scattered = self._by_hump(_place, random.standard_normal(centres.shape) / 2, self._humps)
        self._points = np.where(np.isfinite(density.value(scattered))[:, None], scattered, centres)
        self._values = density.value(self._points)
        self._warm_up()

    @property
    def gradients_per_turn(self) -> int:
        return self._stride.steps() + 1

    def divergent_share(self) -> float:
        """Since the warm-up."""
        return float(np.mean(self._divergent))

    def states(self) -> Iterator[Array]:
        while True:
            self._divergent.append(self._turn(self._density.gradient(self._points)).divergent)
            yield self._points

    def _by_hump(self, change: Callable[[Frame, Array], Array], rows: Array, humps: Array) -> Array:
        if not self._has_humps:
            return change(self.blend.parts[0].frame, rows)
        changed = np.empty_like(rows)
        for hump in set(humps.tolist()):
            changed[humps == hump] = change(self.blend.parts[hump].frame, rows[humps == hump])
        return changed

    def _log_membership(self, points: Array, humps: Array) -> Array:
        return np.asarray(self.blend.log_memberships(points)[humps, np.arange(len(points))])

    def _turn(self, gradients: Array) -> Transition:
        transition = self._glide(gradients)
        if self._has_humps:
            self._jump()
        self._points, self._values = _after_leaps(self._density, self._points, self._values, self._random)
        if self._has_humps:
            memberships = self.blend.log_memberships(self._points)
            self._humps = (memberships + self._random.gumbel(size=memberships.shape)).argmax(axis=0)
        return transition

    def _try(self, move: Move) -> None:
        step = metropolis_step(self._density.value, self._points, self._values, move, self._random)
        self._points, self._values, _ = step

    def _glide(self, gradients: Array) -> Transition:
        def placed(standard: Array) -> Array:
            return self._by_hump(_place, standard, self._humps)

        def in_frame(forces: Array) -> Array:
            return self._by_hump(lambda frame, rows: frame.pull(rows), forces, self._humps)

        transition = hamiltonian_step(
            lambda standard: self._density.value(placed(standard)),
            lambda standard: in_frame(self._density.gradient(placed(standard))),
            self._by_hump(_standardise, self._points, self._humps),
            (self._values, in_frame(gradients)),
            self._next_stride(),
            self._random,
        )
        reached, kept = placed(transition.points), np.ones(len(gradients), dtype=bool)
        if self._has_humps:
            # The step ignored the membership, so that is accepted apart (Christen and Fox 2005).
            gain = self._log_membership(reached, self._humps) - self._log_membership(self._points, self._humps)
            kept = accepts(gain, self._random)
        self._points = np.where(kept[:, None], reached, self._points)
        self._values = np.where(kept, transition.values, self._values)
        return transition

    def _next_stride(self) -> Stride:
        """Around a bend, a trajectory must be longer than the frame shows, by how much nobody knows."""
        step, arc = self._stride
        is_bent = self._density.may_bend and arc > _BENT_ARC * QUARTER_TURN
        return Stride(step, arc * self._random.uniform(*_BENT_LENGTHS)) if is_bent else self._stride

    def _jump(self) -> None:
        here, there = self._humps, self._random.choice(len(self.blend.parts), len(self._humps), p=self.blend.shares)
        landed = self._by_hump(_place, self._by_hump(_standardise, self._points, here), there)
        log_room = np.array([part.frame.log_volume for part in self.blend.parts]) - np.log(self.blend.shares)
        memberships = self._log_membership(landed, there) - self._log_membership(self._points, here)
        self._try(Move(landed, memberships + log_room[there] - log_room[here]))

    def _warm_up(self) -> None:
        goal = BENT_ACCEPTANCE if self._density.may_bend else USUAL_ACCEPTANCE
        for window, turns in enumerate(_WINDOWS, 1):
            progress.report(messages.warming_up(window))
            points, gradients, humps, divergent = self._tune(turns, goal)
            change = self._refit(self._density.folded(points), gradients, humps)
            if window >= _FEWEST_WINDOWS:
                if divergent.mean() > _WORRYING_DIVERGENCE and goal != CAREFUL_ACCEPTANCE:
                    goal = CAREFUL_ACCEPTANCE
                elif change < _STEADY_FRAME:
                    break
        self._tune(_LAST_TUNING, goal)

    def _tune(self, turns: int, goal: float) -> list[Array]:
        """The points, gradients, humps and divergences of these turns, but for the first few."""
        record = []
        for _ in range(turns):
            before = self._points, self._density.gradient(self._points), self._humps
            transition = self._turn(before[1])
            self._stride = tuned_stride(self._stride, transition.acceptance, goal)
            record.append((*before, transition.divergent))
        return [np.concatenate(field) for field in zip(*record[turns // 4 :])]

    def _refit(self, points: Array, gradients: Array, humps: Array) -> float:
        """Returns the largest factor by which the most visited hump's frame changed in any direction."""
        visits = np.bincount(humps, minlength=len(self.blend.parts))
        frames, usable = [part.frame for part in self.blend.parts], np.isfinite(gradients).all(axis=1)
        main = int(visits.argmax())
        before = frames[main]
        for hump, frame in enumerate(frames):
            if (own := usable & (humps == hump)).sum() >= _FEWEST_POINTS:
                frames[hump] = frame.fitted_with_gradients(points[own], gradients[own])
        self.blend = Blend.of([Bent.around(frame) for frame in frames], visits)

        # Gradients narrow the frame where the target is far from normal, and a trajectory must still cross it.
        widest = frames[main].standardise(points[humps == main]).std(axis=0).max()
        self._stride = Stride(self._stride.step, QUARTER_TURN * float(np.clip(widest, 1, _LONGEST_ARC)))
        return before.greatest_stretch(frames[main])


def _after_leaps(density: LogDensity, points: Array, values: Array, random: np.random.Generator) -> tuple[Array, Array]:
    for index in random.permutation(len(density.leaps))[:_LEAPS_PER_TURN]:
        points, values, _ = metropolis_step(
            density.value, points, values, density.leaps[index].move(points, random), random
        )
    return points, values


def walking_states(density: LogDensity, blend: Blend, random: np.random.Generator) -> Iterator[Array]:
    """Without a gradient: independent proposals and random walks in turn, and the density's own leaps."""
    walk = AdaptiveWalk(blend, random)
    points = walk.first_points(_CHAINS)
    values = density.value(points)
    while True:
        points, values, taken = metropolis_step(density.value, points, values, walk.move(points), random)
        walk.learn(points, taken)
        points, values = _after_leaps(density, points, values, random)
        if (sds := density.unleapt_sds) is not None and sds.any():
            for _nudge in range(_NUDGES):
                points, values, _ = metropolis_step(
                    density.value, points, values, nudging_move(sds, points, random), random
                )
        if not walk.is_warming:
            yield points
