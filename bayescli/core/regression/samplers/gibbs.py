"""The sampler for everything else. Many chains advance together as arrays.

The state is the scales, and the standard normals that the system turns into all other unknowns. Moving the
scales with those normals held carries every effect along, so there is no funnel at any number of levels.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from bayescli.core.inference.run import Advance, Hamiltonian, stepwise
from bayescli.core.numerics.arrays import Array, in_parallel
from bayescli.core.regression.gaussian.dual import DualFactor, few_rows
from bayescli.core.regression.gaussian.factor import Factor, rows_of
from bayescli.core.regression.plan import LEARNED, Plan
from bayescli.core.regression.samplers.proposal import Skewed
from bayescli.core.regression.samplers.target import Target

WARM_UP = 150
_WINDOW = 40
_Factor = TypeVar("_Factor", Factor, DualFactor)


def sampler(target: Target, proposal: Skewed, random: np.random.Generator) -> tuple[Advance, int]:
    """The chains, and how many they are.

    More chains cost nothing while the interpreter takes the time; once arithmetic does, two threads share them.
    """
    system = target.system
    few = few_rows(system) if target.is_normal and target.plan.has_local_scales else None
    rows = target.likelihood.size if target.likelihood else 0
    work = (system.size if few is None else len(few)) ** 2 + 10 * (system.dimension + rows)
    chains, teams = (16, 1) if work < 1_500 else (8, 1) if work < 15_000 else (4, 1) if work < 100_000 else (2, 2)
    members = []
    for own in random.spawn(2) if teams > 1 else [random]:
        walker = _Walker(proposal, chains, own)
        members.append(stepwise(_exact_steps(target, walker, few) if target.is_normal else _steps(target, walker)))
    return lambda length: np.concatenate(in_parallel(lambda team: team(length), members), axis=1), chains * teams


class _Walker:
    """Metropolis-Hastings on the scales. While warming up it learns their shape, and which kind of step suits."""

    def __init__(self, proposal: Skewed, chains: int, random: np.random.Generator) -> None:
        self.proposal, self.random, self.turn = proposal, random, 0
        self.start = proposal.centre + (proposal.draw(random, chains) - proposal.centre) / 2
        self.stride, self.success = 1.5 / math.sqrt(max(len(proposal.centre), 1)), 0.5
        self.history: list[Array] = []

    @property
    def warming(self) -> bool:
        return self.turn < WARM_UP

    def step(self, factor: _Factor, beyond: Callable[[_Factor], Array | float] = lambda _: 0.0) -> _Factor:
        """`beyond` is what a move gains apart from the factor's own density."""
        random, proposal, warming = self.random, self.proposal, self.warming
        self.turn += 1
        if not self.start.size:
            return factor
        if independent := self.turn % 2 == 1 if warming else random.random() < min(2 * self.success, 0.9):
            points = proposal.draw(random, len(self.start))
            bias = proposal.log_density(factor.points) - proposal.log_density(points)
        else:
            points, bias = proposal.walk(random, factor.points, self.stride)
        moved = factor.at(points)
        taken = moved.log_density - factor.log_density + bias + beyond(moved) + random.exponential(size=len(bias)) > 0
        factor = moved.where(taken, factor)
        if warming:
            self._learn(factor.points, independent, float(taken.mean()))
        return factor

    def _learn(self, points: Array, independent: bool, accepted: float) -> None:
        if independent:
            self.success += 0.1 * (accepted - self.success)
        else:
            self.stride *= math.exp(0.4 * (accepted - 0.35))
        self.history.append(points)
        if self.turn % _WINDOW == 0:
            past = np.concatenate(self.history[len(self.history) // 3 :])
            self.proposal = self.proposal.fitted(past, np.ones(len(past)))


def _first_local(target: Target, chains: int) -> Array | None:
    return np.ones((chains, len(target.system.learned))) if target.plan.has_local_scales else None


def _exact_steps(target: Target, walker: _Walker, few: Array | None) -> Iterator[Array]:
    """Where the system is exact, the scales move with all else integrated out, and all else is drawn afresh."""
    system, random = target.system, walker.random
    points, local = walker.start, _first_local(target, len(walker.start))
    factor: Factor | DualFactor | None = None
    while True:
        if few is not None and local is not None:
            factor = walker.step(DualFactor(system, few, points, local))
        else:
            unchanged = factor if local is None and isinstance(factor, Factor) else None
            factor = walker.step(unchanged or Factor(system, points, local))
        unknowns, points = factor.draw(random), factor.points
        if not walker.warming:
            yield rows_of(system, points, unknowns)
        if local is not None:
            points, local = _update_local(target.plan, points, unknowns.dense[:, system.learned], local, random)


def _steps(target: Target, walker: _Walker) -> Iterator[Array]:
    """Elsewhere the standard normals take Hamiltonian steps, and are held while the scales move."""
    system, random, start = target.system, walker.random, walker.start
    local, kernel = _first_local(target, len(start)), Hamiltonian(random)
    factor = Factor(system, start if start.size else start[:1], local)
    normals: Array = np.zeros((len(start), system.dimension))

    def pull(point: Array) -> tuple[Array, Array]:
        value, gradient = target.remainder(factor.transport(point), slope=True)
        return value, factor.pull_back(gradient)

    def gain(moved: Factor) -> Array:
        return np.asarray(target.remainder(moved.transport(normals))[0] - value)

    while True:
        normals, value = kernel.move(pull, normals, pull(normals), tune=walker.warming)
        if target.may_run_off:
            normals, value = _stretch(target, factor, normals, value, random)
        factor = walker.step(factor, gain)
        unknowns, points = factor.transport(normals), factor.points if start.size else start
        if not walker.warming:
            yield rows_of(system, points, unknowns)
        if local is not None:
            points, local = _update_local(target.plan, points, unknowns.dense[:, system.learned], local, random)
            factor = Factor(system, points, local)
            normals[:, : system.size] = factor.whiten(unknowns.dense)


def _stretch(
    target: Target, factor: Factor, normals: Array, value: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """Multiply all coefficients at once: with separated data, a heavy tail lies along such rays."""
    system = target.system
    zero = np.linalg.lstsq(system.to_located[:, :-1], system.to_located[:, -1])[0]
    origin = factor.whiten(system.widened(np.r_[zero, -1])[None])
    for _ in range(2):
        step, moved = random.normal(0, 1.2, (len(normals), 1)), normals.copy()
        moved[:, : system.size] = origin + np.exp(step) * (normals[:, : system.size] - origin)
        reached = target.remainder(factor.transport(moved))[0]
        gain = reached - value + system.size * step[:, 0] - ((moved**2).sum(axis=1) - (normals**2).sum(axis=1)) / 2
        taken = gain + random.exponential(size=len(gain)) > 0
        normals, value = np.where(taken[:, None], moved, normals), np.where(taken, reached, value)
    return normals, value


def _update_local(
    plan: Plan, points: Array, slopes: Array, local: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """Both priors are normal, given a variance for each slope: exponential, or half-Cauchy squared."""
    index = list(plan.scale_priors).index(LEARNED[plan.shrinkage])
    prior, place = plan.scale_priors[LEARNED[plan.shrinkage]], points[:, index]
    scale = prior.link.forward(place)[:, None]
    if plan.shrinkage == "lasso":
        # Park and Casella (2008).
        local = 1 / np.maximum(random.wald(np.clip(scale / np.abs(slopes), 1e-7, 1e7), 1.0), 1e-30)
    else:
        # Makalic and Schmidt (2016).
        for first, second in random.exponential(size=(2, 2, *local.shape)):
            local = (first * local / (1 + local) + (slopes / scale) ** 2 / 2) / second

    # Trade the shared scale against all the local ones. The slopes' own priors stay, so this needs no data.
    def log_density(u: Array) -> Array:
        traded = local * (scale / prior.link.forward(u)[..., None]) ** 2
        each = np.log(traded) - traded / 2 if plan.shrinkage == "lasso" else np.log(np.sqrt(traded) / (1 + traded))
        return np.asarray(prior.log_density(u) + each.sum(axis=-1))

    # Choose among points on a lattice of random offset, by their density: a Gibbs step on that lattice.
    spacing = 1 / np.sqrt(local.shape[1])
    lattice = place + spacing * (np.arange(9)[:, None] - random.integers(9, size=len(place)))
    scores = np.nan_to_num(log_density(lattice), nan=-np.inf) + random.gumbel(size=lattice.shape)
    points = points.copy()
    points[:, index] = lattice[scores.argmax(axis=0), np.arange(len(place))]
    return points, local * (scale / prior.link.forward(points[:, [index]])) ** 2
