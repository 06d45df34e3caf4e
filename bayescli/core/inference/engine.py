"""From any log density to its draws and its evidence: find the humps, then use the quickest sampler that works."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayescli.core.inference.density import LogDensity
from bayescli.core.inference.diagnostics import diagnose
from bayescli.core.inference.evidence import WANTED_ERROR, Evidence, evidence_from_draws, refined
from bayescli.core.inference.general import HamiltonianChains, walking_states
from bayescli.core.inference.humps import Hump, blend_of, find_humps, shares_of, weighty
from bayescli.core.inference.independence import IndependenceSampler
from bayescli.core.inference.proposals import Blend
from bayescli.core.inference.run import Chains, patience_for, run_chains
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, log_sum_exp, quietly
from bayescli.errors import BayesError
from bayescli.messages import inference as messages
from bayescli.messages.inference import Trouble

MOST_PROPOSED_DIMENSIONS = 40
_FIRST_TURNS, _FIRST_TURNS_PER_EFFECTIVE = 200, 1 / 8
_MOST_SPLITS, _MOST_SPLIT_DIMENSIONS, _MOST_SPLIT_PARTS = 3, 8, 6
_POINTS_TO_SPLIT = 6000
_MOST_FRAMES = 12  # each costs every turn of a chain its time; leaps reach the other humps
_MIXED_CHAINS = 4
_DRAWS_FOR_ROUGH_EVIDENCE = 6000
_MOST_DIVERGENT = 0.05
_LOOSE_MOMENT = 0.1  # in sds: a mean or sd that a seldom visited hump leaves this uncertain is not reported


class Inference(NamedTuple):
    chains: Chains
    evidence: Evidence | None = None
    pinned_moments: Array | float = np.inf
    """For each quantity, the order below which the draws pin its moments down."""


@quietly
def infer(
    density: LogDensity, sampling: SamplerSettings, with_evidence: bool, humps: list[Hump] | None = None
) -> Inference:
    """`humps`, heaviest first, replace the search where the model has a better one."""
    random = sampling.random()
    humps = humps or find_humps(density, random)
    if not humps:
        raise BayesError(messages.NOWHERE_POSITIVE)
    visited = weighty(humps)

    inference = None
    if density.size <= MOST_PROPOSED_DIMENSIONS and not humps[0].is_one_of_many:
        inference = by_proposals(density, visited, sampling, random)
    for is_walking in _ways_to_move(density):
        if not (inference and inference.chains.converged):
            blend = blend_of(visited[:_MOST_FRAMES] if density.leaps else visited)
            inference = _by_chains(density, blend, is_walking, sampling, with_evidence, random)
    assert inference
    if len(humps) == 1:
        return inference
    centres = density.quantities(np.array([hump.frame.centre for hump in humps]), random)
    return beside_light_humps(inference, shares_of(humps), centres)


def by_proposals(
    density: LogDensity, humps: list[Hump], sampling: SamplerSettings, random: np.random.Generator
) -> Inference | None:
    """None if independent proposals fit too poorly, even as a mixture of many parts."""
    sampler = IndependenceSampler(density, blend_of(humps), density.size, random)
    splits_left = _MOST_SPLITS if density.size <= _MOST_SPLIT_DIMENSIONS else 0
    while not (chains := sampler.sample(sampling)):
        if not splits_left or len(sampler.proposal.parts) > _MOST_SPLIT_PARTS:
            return None
        splits_left -= 1
        finer = sampler.proposal.split(*sampler.weighted_points(_POINTS_TO_SPLIT))
        sampler = IndependenceSampler(density, finer, density.size, random, len(finer.parts))
    return Inference(chains, sampler.evidence())


def _ways_to_move(density: LogDensity) -> list[bool]:
    """Whether to walk or to follow the gradient, in the order in which to try them."""
    if not density.has_gradient:
        return [True]
    return [False] if density.unleapt_sds is None else [True, False]


def _by_chains(
    density: LogDensity,
    blend: Blend,
    is_walking: bool,
    sampling: SamplerSettings,
    with_evidence: bool,
    random: np.random.Generator,
) -> Inference:
    dynamics = None if is_walking else HamiltonianChains(density, blend, random)
    states: Iterator[Array] = dynamics.states() if dynamics else walking_states(density, blend, random)
    visited: list[Array] = []

    def walk(length: int) -> Array:
        points = np.stack([next(states) for _ in range(length)], axis=1)
        if with_evidence:
            visited.append(points)
        return points

    def advance(length: int) -> Array:
        quantities = density.quantities(walk(length).reshape(-1, density.size), random)
        return np.ascontiguousarray(quantities.T).reshape(quantities.shape[1], -1, length)

    patience = patience_for(dynamics.gradients_per_turn if dynamics else 0)
    length = max(_FIRST_TURNS, int(_FIRST_TURNS_PER_EFFECTIVE * sampling.ess))
    chains = run_chains(advance, length, sampling.ess, patience)
    if dynamics and dynamics.divergent_share() > _MOST_DIVERGENT:
        chains = chains._replace(trouble=Trouble.DIVERGENCE)
    elif chains.trouble and len(blend.parts) > 1:
        chains = chains._replace(trouble=Trouble.HUMPS)
    if not (with_evidence and chains.converged):
        return Inference(chains)

    shape = dynamics.blend if dynamics else blend

    def estimate(most: float = np.inf) -> Evidence:
        draws = np.concatenate(visited, axis=1)
        return evidence_from_draws(density, shape, draws[:, :: 1 + int(draws[..., 0].size / most)], random)

    if density.evidence_error == np.inf:
        return Inference(chains, estimate(_DRAWS_FOR_ROUGH_EVIDENCE))
    wanted = density.evidence_error or WANTED_ERROR
    return Inference(chains, refined(estimate, lambda: walk(sum(points.shape[1] for points in visited)), wanted))


def weighed_together(parts: list[Inference], random: np.random.Generator) -> Inference:
    """One posterior from humps that were sampled apart, each within its own territory, weighed by their evidence."""
    logs, errors = np.array([part.evidence for part in parts]).T
    log_total = float(log_sum_exp(logs))
    shares = np.exp(logs - log_total)
    draws = [part.chains.chains.reshape(len(part.chains.chains), -1) for part in parts]
    length = int(min(own.shape[1] / share for own, share in zip(draws, shares))) // _MIXED_CHAINS
    owners = random.choice(len(parts), _MIXED_CHAINS * length, p=shares)
    mixed: Array = np.empty((len(draws[0]), len(owners)))
    for hump, own in enumerate(draws):
        places = np.flatnonzero(owners == hump)
        mixed[:, places] = own[:, np.linspace(0, own.shape[1] - 1, len(places)).astype(int)]
    mixed = mixed.reshape(len(mixed), _MIXED_CHAINS, length)
    chains = Chains(mixed, diagnose(mixed))
    whole = Inference(chains, Evidence(log_total, float(np.linalg.norm(shares * errors))))
    return beside_light_humps(whole, shares, np.array([own.mean(axis=1) for own in draws]))


def beside_light_humps(inference: Inference, shares: Array, centres: Array) -> Inference:
    """A far hump with a share of one in a million is never drawn, and may still hold most of the variance."""
    chains = inference.chains
    draws, is_light = chains.chains.reshape(len(chains.chains), -1), shares < shares.max()
    distances = np.abs(centres[is_light] - draws.mean(axis=1)) / draws.std(axis=1)
    # The error in a hump's share: that of a count of its visits, and at most the whole share.
    shares = shares[is_light, None]
    errors = np.minimum(shares, np.sqrt(shares / np.fmin.reduce(chains.diagnostics["ess_bulk"])))
    loose_mean = (errors * distances).sum(axis=0) > _LOOSE_MOMENT
    loose_sd = (errors * distances**2 / 2).sum(axis=0) > _LOOSE_MOMENT
    pinned = np.select([loose_mean, loose_sd], [1.0, 2.0], np.inf)
    return inference._replace(pinned_moments=np.minimum(pinned, inference.pinned_moments))
