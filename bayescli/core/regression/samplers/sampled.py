"""Which sampler a model gets. The first row that applies decides, and the general engine takes over from any.

Normal, with two or more large groupings                gibbs/crossed
Normal, given its scales                                the engine, on the scales alone
A few coefficients, without groups or a learned prior   the engine, on the joint density
Groups, and several humps that can all be listed        one_hump for each, weighed by their evidence
Other humps; many cuts; a wide lasso, if not normal     the engine, on the joint density
The rest                                                one_hump
"""

from __future__ import annotations

import numpy as np

from bayescli.core.inference.engine import (
    Inference,
    beside_light_humps,
    infer,
    weighed_together,
)
from bayescli.core.inference.humps import shares_of
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.regression.classical import Classical
from bayescli.core.regression.gaussian.collapsed import Collapsed
from bayescli.core.regression.gaussian.system import System
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.samplers.general import GeneralRoute
from bayescli.core.regression.samplers.one_hump import HumpSampler, suits_engine
from bayescli.core.regression.samplers.search import StandInHump, stand_in_humps, territories, worth_sampling
from bayescli.messages.inference import Trouble

_MANY_CROSSED_EFFECTS = 100  # outside the largest grouping
_MOST_CROSSED_PRODUCTS = 50_000_000  # of each two coefficients at each level, which that sampler keeps
_FEW_COEFFICIENTS = 30
_SPARE_ROWS = 4  # with fewer, the noise may be near zero and narrow everything else: a funnel
_MOST_WALKED_EXTRAS = 8  # more are beyond a random walk
_IMPASSABLE = 5.0  # in log density: a valley that chains may never cross by themselves


@quietly
def sample(
    plan: Plan, classical: Classical, system: System | None, sampling: SamplerSettings, with_evidence: bool
) -> Inference:
    """`system` is the model's own, if it is normal given its scales. The chains hold what `Plan.tracked` gives."""
    if system:
        return _of_normal_model(system, sampling, with_evidence)
    random = sampling.random()
    if _is_small_and_plain(plan):
        general = GeneralRoute(plan, classical, random)
        return infer(general.joint, sampling, with_evidence, general.searched_humps())

    humps = stand_in_humps(plan, classical, random)
    inference = _from_stand_ins(worth_sampling(humps), classical, sampling, with_evidence, random)
    if len(humps) == 1:
        return inference
    return beside_light_humps(inference, shares_of(humps), np.array([hump.tracked_centre(random) for hump in humps]))


def _of_normal_model(system: System, sampling: SamplerSettings, with_evidence: bool) -> Inference:
    if _is_widely_crossed(system):
        from bayescli.core.regression.samplers.gibbs.crossed import sample_crossed

        if inference := sample_crossed(system, sampling, with_evidence):
            return inference
    return infer(Collapsed(system), sampling, with_evidence)


def _from_stand_ins(
    humps: list[StandInHump],
    classical: Classical,
    sampling: SamplerSettings,
    with_evidence: bool,
    random: np.random.Generator,
) -> Inference:
    heaviest, plan, has_several = humps[0], humps[0].density.plan, len(humps) > 1
    general = GeneralRoute(plan, classical, random, heaviest.density.stand_ins.working)
    sampler = HumpSampler(plan, classical, general, sampling, random)
    valleys, spikes = _valleys_to_rivals(heaviest, general, random), _spikes_to_leap(heaviest, general)

    # The stand-ins start from two sides, so they find both humps of one spike, but not those of several.
    are_all_listed = spikes <= 1 and not valleys.size
    if has_several and are_all_listed and plan.design.groups and not plan.local_shrinkage:
        parts = [sampler.fenced(territory) for territory in territories(humps)]
        if all(part.evidence and np.isfinite(part.evidence.log_value) for part in parts):
            return weighed_together(parts, random)

    is_rugged = has_several or spikes or valleys.size
    if suits_engine(plan) and (is_rugged or plan.extras.size > _MOST_WALKED_EXTRAS or _is_wide_lasso(plan)):
        # With groups or a learned prior the engine's own search would mislead, by climbing to a scale of zero.
        starts = general.humps_of_stand_ins(humps) if plan.design.groups or plan.shrinkage else None
        return infer(general.joint, sampling, with_evidence, starts)

    inference = sampler.whole(heaviest, with_evidence)
    if has_several or (valleys > _IMPASSABLE).any():
        return inference._replace(chains=inference.chains._replace(trouble=Trouble.HUMPS))
    if inference.chains.converged or not suits_engine(plan):
        return inference
    starts = general.humps_of_chains(inference.chains) if plan.design.groups else None
    return infer(general.joint, sampling, with_evidence, starts)


def _valleys_to_rivals(hump: StandInHump, general: GeneralRoute, random: np.random.Generator) -> Array:
    if hump.density.plan.response.is_log_concave:
        return np.empty(0)
    return general.add_leaps_to_rivals(general.points_of(hump.tracked_centre(random)[None])[0])


def _spikes_to_leap(hump: StandInHump, general: GeneralRoute) -> int:
    """How many priors have a spike that is worth a leap, and that the joint density has one for."""
    in_reach = hump.spikes_in_reach() if suits_engine(hump.density.plan) else 0
    return min(in_reach, len(general.joint.coordinates.spiked)) if in_reach else 0


def _is_small_and_plain(plan: Plan) -> bool:
    has_unknown_noise = plan.response.is_normal and plan.extras.size
    has_funnel = has_unknown_noise and plan.design.count < len(plan.specs) + _SPARE_ROWS
    return len(plan.specs) <= _FEW_COEFFICIENTS and not (plan.design.groups or plan.shrinkage or has_funnel)


def _is_widely_crossed(system: System) -> bool:
    has_few_coefficients = system.dimension * system.fixed**2 <= _MOST_CROSSED_PRODUCTS
    return system.size - system.fixed > _MANY_CROSSED_EFFECTS and has_few_coefficients and not system.plan.shrinkage


def _is_wide_lasso(plan: Plan) -> bool:
    """Gibbs would factor a matrix at each turn, with no exact draw to show for it. A Laplace prior has a gradient."""
    has_gradient = plan.local_shrinkage is not None and plan.local_shrinkage.has_mode
    return has_gradient and not plan.is_normal and int(plan.learned.sum()) > _FEW_COEFFICIENTS
