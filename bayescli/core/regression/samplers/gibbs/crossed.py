"""Gibbs sampling for normal rows with several large groupings, where one dense matrix of them would be too costly.

Each grouping is drawn together with the coefficients, given the other groupings, which it meets only in a sparse
table of pairs (Papaspiliopoulos, Roberts and Zanella 2020). Its scales and the noise move first, with its effects
integrated out, so there is no funnel.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from bayescli.core.inference.engine import Inference
from bayescli.core.inference.evidence import Evidence, evidence_near_normal
from bayescli.core.inference.frame import Frame
from bayescli.core.inference.humps import is_negligible
from bayescli.core.inference.metropolis import metropolis_step, multiple_try_step
from bayescli.core.inference.proposals import Bent, Blend
from bayescli.core.inference.run import Chains, run_chains, stepwise
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.inference.warm_up import AdaptiveWalk
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.optimize import Objective, maximize
from bayescli.core.regression.gaussian.collapsed import Collapsed, scale_starts
from bayescli.core.regression.gaussian.crossed_sums import CrossedState, CrossedSums
from bayescli.core.regression.gaussian.system import System

_CHAINS = 12
_CLIMBING_SWEEPS, _WARMING_SWEEPS = 4, 60
_WIDEST_SCALE = 5.0
_NUMBERS_TRIED, _TRIES = 600, (2, 12)
_SWEEPS_PER_DRAW, _DRAWS_PER_EFFECTIVE = 2, 1.6
_DENSE_WORK_PER_PATIENCE = 20_000
"""The cube of the dense size, over a sweep's numbers, at which the whole patience is worth spending here."""
_LEAST_PATIENCE = 0.02
_EVIDENCE_WORK, _EVIDENCE_POINTS = 2e9, (24, 500)


def sample_crossed(system: System, sampling: SamplerSettings, with_evidence: bool) -> Inference | None:
    """None if the chains mix too slowly, as they may where one grouping is nested in another."""
    sums, random = CrossedSums(system), sampling.random()
    starts = scale_starts(system.plan)
    starts = starts[np.arange(_CHAINS) % len(starts)]
    state = _among_weighty_humps(sums, starts, random) if system.plan.may_conflict else CrossedState(sums, starts)
    advance = stepwise([_draws(sums, state, random)])
    patience = float(np.clip(system.size**3 / sums.work / _DENSE_WORK_PER_PATIENCE, _LEAST_PATIENCE, 1))
    length = max(int(_DRAWS_PER_EFFECTIVE * sampling.ess / _CHAINS), _WARMING_SWEEPS)
    chains = run_chains(advance, length, sampling.ess, patience)
    if not (chains.converged and np.isfinite(chains.chains[..., -1]).all()):
        return None
    return Inference(chains, _evidence(system, chains, random) if with_evidence else None)


def _evidence(system: System, chains: Chains, random: np.random.Generator) -> Evidence:
    """From the exact density of the scales alone."""
    density = Collapsed(system)
    if not density.size:
        return Evidence(float(density.value(np.zeros((1, 0)))[0]))
    scales = chains.chains[-density.size :].reshape(density.size, -1).T
    return evidence_near_normal(
        density, scales, int(np.clip(_EVIDENCE_WORK / system.size**3, *_EVIDENCE_POINTS)), random
    )


def _climb(sums: CrossedSums, state: CrossedState, first: int, random: np.random.Generator) -> dict[int, Frame]:
    """The scales start hundreds of their sds away, which is too far to walk. Returns each grouping's shape there."""
    frames = {}
    for _ in range(_CLIMBING_SWEEPS):
        for index in np.roll(range(len(sums.groupings)), -first).tolist():
            own = sums.groupings[index].scales
            if own.size:
                peaks = maximize(state.scales_density(index), state.scales[:, own], widest=_WIDEST_SCALE)
                frames[index], state.scales[:, own] = Frame.of(peaks.points[0], peaks.frames[0]), peaks.points
            state.redraw(index, random)
    return frames


def _among_weighty_humps(sums: CrossedSums, starts: Array, random: np.random.Generator) -> CrossedState:
    """What the coefficients cannot carry stays with the grouping that is drawn first, so each is given that turn."""
    states = [CrossedState(sums, starts) for _ in sums.groupings]
    for first, state in enumerate(states):
        _climb(sums, state, first, random)
    density = Collapsed(sums.system)
    heights = np.array([density.value(state.scales[:1])[0] for state in states])
    is_weighty = [not is_negligible(height, heights.max(), density.size) for height in heights]
    return CrossedState.dealt([state for state, counts in zip(states, is_weighty) if counts] or states)


def _draws(sums: CrossedSums, state: CrossedState, random: np.random.Generator) -> Iterator[Array]:
    groupings = range(len(sums.groupings))
    walks = {
        index: AdaptiveWalk(Blend([Bent.around(frame)], np.ones(1)), random, _WARMING_SWEEPS)
        for index, frame in _climb(sums, state, 0, random).items()
    }

    def sweep() -> None:
        for index in groupings:
            if walk := walks.get(index):
                own, density = sums.groupings[index].scales, state.scales_density(index)
                points = state.scales[:, own]
                if not walk.trusts_proposal:
                    points = _walked(density, points, walk, random)
                tries = int(np.clip(_NUMBERS_TRIED // sums.groupings[index].roots.size, *_TRIES))
                state.scales[:, own] = multiple_try_step(density, walk.proposal, points, tries, random)
            state.redraw(index, random)

    for _ in range(_WARMING_SWEEPS):
        sweep()
    while True:
        for _ in range(_SWEEPS_PER_DRAW):
            sweep()
        yield sums.plan.tracked(state.unknowns())


def _walked(density: Objective, points: Array, walk: AdaptiveWalk, random: np.random.Generator) -> Array:
    def value(at: Array) -> Array:
        return density(at, np.arange(len(points)))

    moved, _, taken = metropolis_step(value, points, value(points), walk.move(points), random)
    walk.learn(moved, taken)
    return moved
