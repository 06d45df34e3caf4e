"""Metropolis-Hastings with independent proposals, which are fitted by a few rounds of importance sampling.

All proposals are made and weighed as arrays, so there is no loop over evaluations. It serves wherever a proposal
comes close to the posterior, and is exact however close that is. The weights' mean is the evidence.
"""

from __future__ import annotations

from functools import partial
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from bayescli.core.inference.density import LogDensity
from bayescli.core.inference.evidence import Evidence, importance_evidence
from bayescli.core.inference.metropolis import independence_chain
from bayescli.core.inference.proposals import Proposal
from bayescli.core.inference.run import Chains, run_chains
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, nan_as_impossible, quietly, spans

LEAST_EFFICIENCY = 0.12
"""The share of the proposals that count, below which a sampler that follows the density is quicker."""
_GOOD_EFFICIENCY, _HOPELESS_EFFICIENCY = 0.72, 0.02
_WORTHWHILE_GAIN = 1.1
_PILOT = 400
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 8
_HEAVIEST_WEIGHT = 10  # in mean weights: the cap while fitting, so that one lucky point cannot collapse the proposal
_CHAINS = 4
_SHORTEST_CHAIN = 250
_AUTOCORRELATION = 2.4  # a chain makes one effective draw in about this over the efficiency, less one, steps
_FIRST_MARGIN = 1.15  # a first run is this much longer than should be needed, because a second costs more
_MOST_THINNING = 30
_PATIENCE = 0.1  # a chain that sticks in a tail which the pilot missed would stay stuck; other samplers will not
_NUMBERS_AT_ONCE = 4_000_000
_WIDEST_MARGIN, _NEGLIGIBLE_LOG_WEIGHT = 0.1, 8.0
"""An estimate with a wider margin is made exact at once, unless its weight is surely negligible."""

_Proposal = TypeVar("_Proposal", bound=Proposal)


class Weighed(NamedTuple):
    points: Array
    log_weights: Array
    margins: Array

    def take(self, index: Array) -> Weighed:
        return Weighed(*(field[index] for field in self))

    def weights(self) -> Array:
        return np.asarray(np.nan_to_num(np.exp(self.log_weights - self.log_weights.max()), nan=1.0))

    def capped_weights(self) -> Array:
        weights = self.weights()
        return np.asarray(np.minimum(weights, _HEAVIEST_WEIGHT * weights.mean()))


def weigh_proposals(density: LogDensity, proposal: Proposal, count: int, random: np.random.Generator) -> Weighed:
    points = proposal.draw(random, count)
    (values, margins), heights = density.estimate(points), proposal.log_density(points)
    log_weights = nan_as_impossible(values - heights)
    matters = log_weights + margins > (log_weights - margins).max() - _NEGLIGIBLE_LOG_WEIGHT
    if (unsure := matters & (margins > _WIDEST_MARGIN)).any():
        log_weights[unsure], margins[unsure] = nan_as_impossible(density.value(points[unsure]) - heights[unsure]), 0
    return Weighed(points, log_weights, margins)


def efficiency_of(log_weights: Array) -> float:
    """Kish's effective number of the weights, over their number."""
    weights = np.exp(log_weights - log_weights.max())
    return float(np.nan_to_num(weights.mean() ** 2 / (weights**2).mean()))


class IndependenceSampler(Generic[_Proposal]):
    @quietly
    def __init__(
        self, density: LogDensity, proposal: _Proposal, fitted: int, random: np.random.Generator, parts: int = 1
    ) -> None:
        """`fitted` is how many of the coordinates the proposal learns, for each of its `parts`."""
        self._density, self._random = density, random
        self.proposal, self.pilot = proposal, weigh_proposals(density, proposal, _PILOT, random)
        self.efficiency = efficiency_of(self.pilot.log_weights)
        for turn in range(1, _MOST_ROUNDS if fitted else 0):
            if self.efficiency > _GOOD_EFFICIENCY and turn > density.least_refits:
                break
            before = self.efficiency
            self._refit(max(_PILOT, density.pilot_per_dimension * fitted) * parts)
            if turn >= _FEWEST_ROUNDS and self.efficiency < _WORTHWHILE_GAIN * before:
                break
            if fitted < density.size and self.efficiency < _HOPELESS_EFFICIENCY:
                break
        weights = self.pilot.weights()
        self._states = self.pilot.take(random.choice(len(weights), _CHAINS, p=weights / weights.sum()))
        self._log_weights: list[Array] = []

    def _refit(self, count: int) -> None:
        self.proposal = self.proposal.fitted(self.pilot.points, self.pilot.capped_weights())
        self.pilot = weigh_proposals(self._density, self.proposal, count, self._random)
        self.efficiency = efficiency_of(self.pilot.log_weights)

    def weighted_points(self, count: int) -> tuple[Array, Array]:
        fresh = weigh_proposals(self._density, self.proposal, count, self._random)
        return fresh.points, fresh.capped_weights()

    @quietly
    def sample(self, sampling: SamplerSettings) -> Chains | None:
        """None if the proposals fit too poorly."""
        least = LEAST_EFFICIENCY * self._density.proposal_bar
        if self.efficiency < least:
            return None
        steps_per_draw = _AUTOCORRELATION / self.efficiency - 1
        thinning = int(np.clip(np.round(self._density.steps_per_report * steps_per_draw), 1, _MOST_THINNING))
        reports_per_draw = max(steps_per_draw / thinning, self._density.reports_per_effective)
        length = _FIRST_MARGIN * reports_per_draw * sampling.ess / _CHAINS
        advance, patience = partial(self._advance, thinning), _PATIENCE / max(self._density.proposal_bar, 1) ** 2
        chains = run_chains(advance, max(int(length), _SHORTEST_CHAIN), sampling.ess, patience)
        # The pilot may have missed a tail in which the weights are huge.
        held_up = efficiency_of(np.concatenate(self._log_weights)) > least / 2
        return chains if chains.converged and held_up else None

    def evidence(self) -> Evidence:
        return importance_evidence(np.concatenate(self._log_weights))

    def _advance(self, thinning: int, length: int) -> Array:
        lots = spans(length, _NUMBERS_AT_ONCE // (_CHAINS * thinning * max(self._density.size, 1)))
        points = np.concatenate([self._walk(lot.stop - lot.start, thinning) for lot in lots], axis=1)
        quantities = self._density.quantities(points.reshape(_CHAINS * length, -1), self._random)
        return np.ascontiguousarray(quantities.T).reshape(-1, _CHAINS, length)

    def _walk(self, length: int, thinning: int) -> Array:
        """The points that the chains hold: shape (chains, length, size)."""
        steps, kept, states = length * thinning, [], []
        fresh = weigh_proposals(self._density, self.proposal, _CHAINS * steps, self._random)
        self._log_weights.append(fresh.log_weights)
        for chain, own in enumerate(spans(_CHAINS * steps, steps)):
            offered = Weighed(*(np.concatenate([old[[chain]], new[own]]) for old, new in zip(self._states, fresh)))
            exact = partial(self._exact_log_weight, offered.points)
            held = independence_chain(offered.log_weights, offered.margins, exact, self._random)
            states.append(offered.take(held[-1:]))
            kept.append(offered.points[held[thinning - 1 :: thinning]])
        self._states = Weighed(*map(np.concatenate, zip(*states)))
        return np.array(kept)

    def _exact_log_weight(self, points: Array, position: int) -> float:
        point = points[[position]]
        return float((self._density.value(point) - self.proposal.log_density(point))[0])
