"""Sampling one hump in its stand-ins' coordinates. Each way that applies is tried until one converges.

1. Level by level, for a large grouping that proposals for all the levels at once would fit poorly
2. Independent proposals from the stand-ins
3. For few unknowns, independent proposals that are fitted to the joint density
4. Gibbs, which alone can move local scales, or follow a tail that runs off
"""

from __future__ import annotations

import numpy as np

from bayescli.core.inference.engine import (
    MOST_PROPOSED_DIMENSIONS,
    Inference,
    by_proposals,
)
from bayescli.core.inference.evidence import WANTED_ERROR, Evidence, refined
from bayescli.core.inference.independence import IndependenceSampler, Weighed
from bayescli.core.inference.run import patience_for, run_chains
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.classical import Classical
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.samplers.general import GeneralRoute
from bayescli.core.regression.samplers.gibbs.levels import suits_levels
from bayescli.core.regression.samplers.gibbs.sampler import GibbsSampler
from bayescli.core.regression.samplers.search import StandInHump
from bayescli.core.regression.samplers.whitened import Whitened

_MOST_FOR_THE_ENGINE = 500  # unknowns, each of whose gradients costs a dense frame
_FIRST_GIBBS_TURNS = 300
_EFFICIENCY_BEATING_LEVELS = 0.6  # of proposals for all the levels at once
_PATIENCE_WITH_A_SUCCESSOR, _PATIENCE_WITH_LEVELS = 0.5, 0.04
_ERROR_FOR_MANY = 0.05  # in the log evidence, where each doubling of the draws takes seconds


def suits_engine(plan: Plan) -> bool:
    return plan.size <= _MOST_FOR_THE_ENGINE


class HumpSampler:
    def __init__(
        self,
        plan: Plan,
        classical: Classical,
        general: GeneralRoute,
        sampling: SamplerSettings,
        random: np.random.Generator,
    ) -> None:
        self._plan, self._general, self._sampling, self._random = plan, general, sampling, random
        self._may_run_off = bool(classical.separated.size and np.isfinite(plan.prior_tail_indices).any())

    def whole(self, hump: StandInHump, with_evidence: bool) -> Inference:
        """Where it is the only hump."""
        return self._sample(hump.density, with_evidence, hump)

    def fenced(self, territory: Whitened) -> Inference:
        """One of several, which are then weighed by their evidence. The joint density knows of no fence."""
        return self._sample(territory, with_evidence=True, only_hump=None)

    def _sample(self, density: Whitened, with_evidence: bool, only_hump: StandInHump | None) -> Inference:
        plan, general, may_run_off = self._plan, self._general, self._may_run_off
        proposer = IndependenceSampler(density, density.proposal(), density.scale_count, self._random)

        def by_gibbs(by_level: Weighed | None, patience: float) -> Inference:
            sampler = GibbsSampler(density, proposer.proposal.leading, may_run_off, by_level, self._random)
            return self._run(sampler, patience, with_evidence)

        if suits_levels(density) and not may_run_off and proposer.efficiency < _EFFICIENCY_BEATING_LEVELS:
            inference = by_gibbs(by_level=proposer.pilot, patience=_PATIENCE_WITH_LEVELS)
            if inference.chains.converged:
                return inference
        if not (plan.local_shrinkage or may_run_off):
            if chains := proposer.sample(self._sampling):
                return Inference(chains, proposer.evidence())
            if only_hump and plan.size <= MOST_PROPOSED_DIMENSIONS:
                humps = [general.hump_of(only_hump)]
                if proposed := by_proposals(general.joint, humps, self._sampling, self._random):
                    return proposed
        return by_gibbs(by_level=None, patience=_PATIENCE_WITH_A_SUCCESSOR if suits_engine(plan) else 1)

    def _run(self, sampler: GibbsSampler, patience: float, with_evidence: bool) -> Inference:
        ess = self._sampling.ess
        length = max(int(sampler.turns_per_effective * ess), _FIRST_GIBBS_TURNS)
        chains = run_chains(sampler.advance, length, ess, patience * patience_for(sampler.gradients_per_turn))
        return Inference(chains, self._evidence(sampler, chains.chains) if with_evidence and chains.converged else None)

    def _evidence(self, sampler: GibbsSampler, tracked: Array) -> Evidence:
        if not self._plan.local_shrinkage:
            wanted = WANTED_ERROR if suits_engine(self._plan) else _ERROR_FOR_MANY
            return refined(sampler.evidence, lambda: sampler.advance(sampler.turns()), wanted)
        lots = [tracked]

        def double() -> None:
            lots.append(sampler.advance(sum(lot.shape[2] for lot in lots)))

        return refined(lambda: self._general.evidence_from_chains(np.concatenate(lots, axis=2)), double)
