"""Which sampler a model gets. The quickest that applies is tried first, and the general engine takes over from any.

Normal, with two or more large groupings                Gibbs, one grouping at a time
Normal, given its scales                                the engine, on the scales alone
A few coefficients, without groups or a learned prior   the engine, on the joint density
Several humps; spikes; a wide lasso, if not normal      the same
Local scales                                            Gibbs
The rest                                                proposals from the stand-ins, or level by level; then Gibbs
"""

from __future__ import annotations

import copy
from functools import cached_property

import numpy as np

from bayescli.core.inference.density import Shift
from bayescli.core.inference.engine import (
    MOST_PROPOSED_DIMENSIONS,
    Inference,
    beside_light_humps,
    by_proposals,
    infer,
    weighed_together,
)
from bayescli.core.inference.evidence import WANTED_ERROR, Evidence, evidence_from_draws, refined
from bayescli.core.inference.frame import Frame
from bayescli.core.inference.humps import Hump, find_humps, weighty, with_shifted
from bayescli.core.inference.independence import IndependenceSampler
from bayescli.core.inference.proposals import Bent
from bayescli.core.inference.run import Chains, patience_for, run_chains
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.regression.classical import Classical
from bayescli.core.regression.gaussian.collapsed import Collapsed
from bayescli.core.regression.gaussian.coordinates import Sites
from bayescli.core.regression.gaussian.system import System
from bayescli.core.regression.likelihood.expansion import Expansion
from bayescli.core.regression.likelihood.likelihood import NormalLikelihood
from bayescli.core.regression.likelihood.rows import Working
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.samplers.gibbs.levels import suits_levels
from bayescli.core.regression.samplers.gibbs.sampler import GibbsSampler
from bayescli.core.regression.samplers.joint import Joint, RoughFit
from bayescli.core.regression.samplers.rival_rows import rival_rows
from bayescli.core.regression.samplers.search import StandInHump, stand_in_humps, territories, worth_sampling
from bayescli.core.regression.samplers.spikes import SpikeLeap
from bayescli.core.regression.samplers.whitened import Whitened
from bayescli.errors import BayesError
from bayescli.messages.inference import Trouble
from bayescli.messages.regression import OUT_OF_RANGE

_MANY_CROSSED_EFFECTS, _MOST_CROSSED_PRODUCTS = 100, 50_000_000
_FEW_COEFFICIENTS, _SPARE_ROWS = 30, 4
_MOST_WALKED_EXTRAS = 8  # more are beyond a random walk
_MOST_FOR_THE_ENGINE = 500  # unknowns, each of whose gradients costs a dense frame
_FIRST_GIBBS_TURNS = 300
_EFFICIENCY_BEATING_LEVELS = 0.6  # of proposals for all the levels at once
_PATIENCE_WITH_A_SUCCESSOR, _PATIENCE_WITH_LEVELS = 0.5, 0.04
_ERROR_FOR_MANY = 0.05  # in the log evidence, where each doubling of the draws takes seconds
_IMPASSABLE = 5.0  # in log density: a valley that chains may never cross by themselves
_TRUSTED_MARGIN = 0.1
_POINTS_PER_DIMENSION, _FEWEST_POINTS = 6, 200  # to which a hump's frame is fitted


@quietly
def sample(plan: Plan, classical: Classical, sampling: SamplerSettings, with_evidence: bool) -> Inference:
    """The chains hold what `Plan.tracked` gives."""
    if plan.is_normal and not plan.local_shrinkage:
        system = System(plan, plan.design.products(), Sites.of_normal_priors(plan), rotate=True)
        if _is_widely_crossed(system):
            from bayescli.core.regression.samplers.gibbs.crossed import sample_crossed

            if inference := sample_crossed(system, sampling, with_evidence):
                return inference
        return infer(Collapsed(system), sampling, with_evidence)
    return _Attempts(plan, classical, sampling, with_evidence).run()


def _is_widely_crossed(system: System) -> bool:
    has_few_coefficients = system.dimension * system.fixed**2 <= _MOST_CROSSED_PRODUCTS
    return system.size - system.fixed > _MANY_CROSSED_EFFECTS and has_few_coefficients and not system.plan.shrinkage


def _is_wide_lasso(plan: Plan) -> bool:
    """Gibbs would factor a matrix at each turn, with no exact draw to show for it. A Laplace prior has a gradient."""
    has_gradient = plan.local_shrinkage is not None and plan.local_shrinkage.has_mode
    return has_gradient and not plan.is_normal and int(plan.learned.sum()) > _FEW_COEFFICIENTS


def joint_density(plan: Plan, classical: Classical, working: Working | None = None) -> Joint:
    """`working` is a fitted stand-in for the likelihood, which knows of the group terms."""
    joint = _without_leaps(plan, classical, working)
    if joint.coordinates.spiked.size:
        joint.leaps = [leap := SpikeLeap(joint)]
        if leap.is_exact and len(joint.coordinates.unbounded) + plan.extras.size == joint.size:
            # Given the coefficients, the log of sigma has a variance of 1 / 2n.
            joint.unleapt_sds = (np.arange(joint.size) < plan.extras.size) / np.sqrt(2 * max(plan.design.count, 1))
    return joint


def _without_leaps(plan: Plan, classical: Classical, working: Working | None) -> Joint:
    if classical.rows and classical.shortcut:
        products = classical.rows.products(working) if working else classical.rough_products(plan)
        if plan.response.is_log_concave:
            return Joint(plan, classical.shortcut, RoughFit(products, 1.0, 1.0))
        widest = max(1.0, plan.unit / classical.rough_extras(plan)[0])
        return Joint(plan, classical.shortcut, RoughFit(products, 1.0, widest, classical.rows.rows))
    products, noise = plan.design.products(), float(plan.noise(plan.start[None])[0])
    widest = max(noise, plan.unit) if plan.extras.size else noise
    if plan.extras.size and classical.least_squares and classical.least_squares.residual_sd > 0:
        noise = classical.least_squares.residual_sd
    return Joint(plan, NormalLikelihood(products), RoughFit(products, noise, widest))


class _Attempts:
    def __init__(self, plan: Plan, classical: Classical, sampling: SamplerSettings, with_evidence: bool) -> None:
        self._plan, self._classical, self._sampling, self._with_evidence = plan, classical, sampling, with_evidence
        self._random, self._engine_can = sampling.random(), plan.size <= _MOST_FOR_THE_ENGINE
        self._has_heavy_tails = bool(np.isfinite(plan.prior_tail_indices).any())
        self._working: Working | None = None

    @cached_property
    def _joint(self) -> Joint:
        return joint_density(self._plan, self._classical, self._working)

    def run(self) -> Inference:
        plan = self._plan
        # With hardly a row to spare, the noise may be near zero and narrow everything else: a funnel.
        has_funnel = plan.response.is_normal and plan.extras.size and plan.design.count < len(plan.specs) + _SPARE_ROWS
        if not (plan.design.groups or plan.shrinkage or has_funnel) and len(plan.specs) <= _FEW_COEFFICIENTS:
            humps = self._humps_of_expansion() or find_humps(self._joint, self._random)
            has_rivals = bool(humps) and self._valleys_of_rivals(humps[0].frame.centre).size > 0
            return self._by_engine(None if has_rivals else humps)

        humps_found = stand_in_humps(plan, self._classical, self._random)
        self._working = humps_found[0].density.stand_ins.working
        inference = self._from_stand_ins(worth_sampling(humps_found))
        if len(humps_found) == 1:
            return inference
        masses = np.exp([hump.log_mass - humps_found[0].log_mass for hump in humps_found])
        centres = np.array([hump.tracked_centre(self._random) for hump in humps_found])
        return beside_light_humps(inference, masses / masses.sum(), centres)

    def _valleys_of_rivals(self, point: Array) -> Array:
        """Look for outliers that could be the true rows instead, and give the joint density the way to each."""
        if self._plan.response.is_log_concave or self._classical.rows is None:
            return np.empty(0)
        shifts, valleys = rival_rows(self._joint, self._classical.rows.rows, point)
        self._joint.leaps = [*self._joint.leaps, *map(Shift, shifts)]
        return valleys

    def _from_stand_ins(self, found: list[StandInHump]) -> Inference:
        plan, valleys = self._plan, np.empty(0)
        if not plan.response.is_log_concave:
            valleys = self._valleys_of_rivals(self._points_of(found[0].tracked_centre(self._random)[None])[0])
        spikes = 0
        if self._engine_can and plan.irregular.size:
            spikes = min(found[0].spike_count(), len(self._joint.coordinates.spiked))

        # With groups, the stand-ins sample each hump far better than the engine can, if all humps are listed.
        if len(found) > 1 and plan.design.groups and not plan.local_shrinkage and spikes <= 1 and not valleys.size:
            parts = [self._in_one_hump(fenced, hump, is_alone=False) for fenced, hump in zip(territories(found), found)]
            if all(part.evidence and np.isfinite(part.evidence.log_value) for part in parts):
                return weighed_together(parts, self._random)
        is_rugged = len(found) > 1 or spikes or valleys.size
        if self._engine_can and (is_rugged or plan.extras.size > _MOST_WALKED_EXTRAS or _is_wide_lasso(plan)):
            if not (plan.design.groups or plan.shrinkage):
                return self._by_engine(None)
            shifts = [leap.vector for leap in self._joint.leaps if isinstance(leap, Shift)]
            return self._by_engine(with_shifted([self._hump_of(hump) for hump in found], shifts))

        inference = self._in_one_hump(found[0].density, found[0], is_alone=True)
        if len(found) > 1 or (valleys > _IMPASSABLE).any():
            return inference._replace(chains=inference.chains._replace(trouble=Trouble.HUMPS))
        if inference.chains.converged or not self._engine_can:
            return inference
        return self._by_engine(self._humps_of_chains(inference.chains) if plan.design.groups else None)

    def _in_one_hump(self, density: Whitened, hump: StandInHump, is_alone: bool) -> Inference:
        plan = self._plan
        may_run_off = bool(self._classical.separated.size) and self._has_heavy_tails
        proposer = IndependenceSampler(density, density.proposal(), density.scale_count, self._random)
        with_evidence, shape = self._with_evidence or not is_alone, proposer.proposal.leading
        if suits_levels(density) and not may_run_off and proposer.efficiency < _EFFICIENCY_BEATING_LEVELS:
            sampler = GibbsSampler(density, shape, may_run_off, True, self._random)
            if (inference := self._by_gibbs(sampler, _PATIENCE_WITH_LEVELS, with_evidence)).chains.converged:
                return inference
        if not (plan.local_shrinkage or may_run_off):
            if chains := proposer.sample(self._sampling):
                return Inference(chains, proposer.evidence())
            is_small = is_alone and plan.size <= MOST_PROPOSED_DIMENSIONS
            if is_small and (found := by_proposals(self._joint, [self._hump_of(hump)], self._sampling, self._random)):
                return found
        sampler = GibbsSampler(density, shape, may_run_off, False, self._random)
        return self._by_gibbs(sampler, _PATIENCE_WITH_A_SUCCESSOR if self._engine_can else 1, with_evidence)

    def _by_engine(self, humps: list[Hump] | None) -> Inference:
        return infer(self._joint, self._sampling, self._with_evidence, humps)

    def _humps_of_expansion(self) -> list[Hump] | None:
        """With very many rows, search without them, if the expansion holds at what is found."""
        if not isinstance(shortcut := self._classical.shortcut, Expansion):
            return None
        rough = copy.copy(self._joint)
        rough.likelihood = shortcut.quadratic()
        humps = find_humps(rough, self._random)
        centres = np.array([hump.frame.centre for hump in weighty(humps)]) if humps else None
        return humps if centres is not None and self._joint.estimate(centres)[1].max() < _TRUSTED_MARGIN else None

    def _points_of(self, tracked: Array) -> Array:
        return self._joint.points_of(self._plan.unknowns_of(tracked))

    def _hump_of(self, hump: StandInHump) -> Hump:
        count = max(_POINTS_PER_DIMENSION * self._plan.size, _FEWEST_POINTS)
        return Hump(_frame_of(self._points_of(hump.draws(count, self._random))), hump.log_mass, bool(self._joint.leaps))

    def _humps_of_chains(self, chains: Chains) -> list[Hump] | None:
        """Chains that disagree may be in different humps, so each of the two that are furthest apart gets a frame."""
        order = np.argsort(chains.chains[chains.worst()].mean(axis=1))
        by_chain = [self._points_of(chains.chains[:, chain].T) for chain in order]
        by_chain = [points for points in by_chain if np.isfinite(points).all()]
        if not by_chain:
            return None
        lots = [by_chain[0], by_chain[-1]] if chains.trouble is Trouble.DISAGREEMENT else [np.vstack(by_chain)]
        return [Hump(_frame_of(points), 0.0, bool(self._joint.leaps)) for points in lots]

    def _by_gibbs(self, sampler: GibbsSampler, patience: float, with_evidence: bool) -> Inference:
        plan, ess = self._plan, self._sampling.ess
        length = max(int(sampler.turns_per_effective * ess), _FIRST_GIBBS_TURNS)
        chains = run_chains(sampler.advance, length, ess, patience * patience_for(sampler.gradients_per_turn))
        if not (with_evidence and chains.converged):
            return Inference(chains)
        if plan.local_shrinkage:
            return Inference(chains, self._evidence_without_local_scales(sampler, chains.chains))
        wanted = WANTED_ERROR if self._engine_can else _ERROR_FOR_MANY
        return Inference(chains, refined(sampler.evidence, lambda: sampler.advance(sampler.turns()), wanted))

    def _evidence_without_local_scales(self, sampler: GibbsSampler, tracked: Array) -> Evidence:
        """The joint density has them integrated out."""
        lots = [tracked]

        def estimate() -> Evidence:
            by_chain = np.concatenate(lots, axis=2).transpose(1, 2, 0)
            points = np.array([self._points_of(chain) for chain in by_chain])
            shape = Bent.around(_frame_of(points.reshape(-1, self._joint.size), with_correlations=False))
            return evidence_from_draws(self._joint, shape, points, self._random)

        return refined(estimate, lambda: lots.append(sampler.advance(sum(lot.shape[2] for lot in lots))))


def _frame_of(points: Array, with_correlations: bool = True) -> Frame:
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        raise BayesError(OUT_OF_RANGE)
    sds = points.std(axis=0)
    frame, weights = Frame(points.mean(axis=0), np.diag(np.where(sds > 0, sds, 1))), np.ones(len(points))
    return frame.fitted(points, weights).fitted(points, weights) if with_correlations else frame
