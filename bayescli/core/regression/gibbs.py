"""The sampler for everything else. Many chains advance together as arrays.

The state is the scales, and the standard normals that the system turns into all other unknowns. Moving the
scales with those normals held carries every effect along, so there is no funnel at any number of levels.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

import numpy as np

from bayescli.core.arrays import Array, in_parallel
from bayescli.core.regression.factor import Factor, rows_of
from bayescli.core.regression.plan import LEARNED, Plan
from bayescli.core.regression.proposal import Skewed
from bayescli.core.regression.target import Target
from bayescli.core.sampling import Advance, Hamiltonian, thinned

WARM_UP = 150
_WINDOW = 40


def sampler(target: Target, proposal: Skewed, random: np.random.Generator) -> tuple[Advance, int]:
    """The chains, and how many they are.

    More chains cost nothing while the interpreter takes the time; once arithmetic does, two threads share them.
    """
    rows = target.likelihood.size if target.likelihood else 0
    work = target.system.size**2 + 10 * (target.system.dimension + rows)
    chains, teams = (16, 1) if work < 1_500 else (8, 1) if work < 15_000 else (4, 1) if work < 100_000 else (2, 2)
    members = [thinned(_states(target, proposal, chains, own)) for own in (random.spawn(2) if teams > 1 else [random])]
    return lambda length: np.concatenate(in_parallel(lambda team: team(length), members), axis=1), chains * teams


def _states(target: Target, proposal: Skewed, chains: int, random: np.random.Generator) -> Iterator[Array]:
    """Yields every row's value in every chain, once warm."""
    system, plan = target.system, target.plan
    local = np.ones((chains, len(system.learned))) if plan.has_local_scales else None
    start = proposal.centre + (proposal.draw(random, chains) - proposal.centre) / 2
    factor = Factor(system, start if start.size else start[:1], local)
    normals: Array = np.zeros((chains, system.dimension))
    kernel = Hamiltonian(random)
    history, stride, success = [], 1.5 / math.sqrt(max(len(proposal.centre), 1)), 0.5

    def pull(point: Array) -> tuple[Array, Array]:
        value, gradient = target.remainder(factor.transport(point), slope=True)
        return value, factor.pull_back(gradient)

    for turn in itertools.count():
        warming = turn < WARM_UP
        if target.is_normal:
            normals = random.standard_normal((chains, system.dimension))
        else:
            normals, value, _ = kernel.move(pull, normals, pull(normals), tune=warming)
            if target.may_run_off:
                normals, value = _stretch(target, factor, normals, value, random)
        if start.size:
            independent = turn % 2 == 0 if warming else random.random() < min(2 * success, 0.9)
            if independent:
                points = proposal.draw(random, chains)
                bias = proposal.log_density(factor.points) - proposal.log_density(points)
            else:
                points, bias = proposal.walk(random, factor.points, stride)
            moved = Factor(system, points, local)
            gain = moved.log_density - factor.log_density + bias
            if not target.is_normal:
                gain += target.remainder(moved.transport(normals))[0] - value
            taken = gain + random.exponential(size=chains) > 0
            factor = moved.where(taken, factor)
            if warming and independent:
                success += 0.1 * (taken.mean() - success)
            elif warming:
                stride *= math.exp(0.4 * (taken.mean() - 0.35))
        unknowns, points = factor.transport(normals), factor.points if start.size else start
        if warming:
            history.append(points)
            if start.size and turn % _WINDOW == _WINDOW - 1:
                past = np.concatenate(history[len(history) // 3 :])
                proposal = proposal.fitted(past, np.ones(len(past)))
        else:
            yield rows_of(system, points, unknowns)
        if local is not None:
            points, local = _update_local(plan, points, unknowns.dense[:, system.learned], local, random)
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
