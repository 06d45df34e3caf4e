"""What a regression's priors say before the response is seen. Each unknown is drawn from its own."""

import numpy as np

from bayescli.core.distributions.named import distribution
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.joint_draws import independent_chains
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.plan import Plan, Unknowns
from bayescli.core.spec import FLAT, KNOWN, Spec
from bayescli.errors import BayesError
from bayescli.messages import regression as messages


def prior_chains(plan: Plan, sampling: SamplerSettings) -> Array:
    if not plan.is_proper:
        names = [*plan.design.names, "prior_mean"]
        flat = [name for name, spec in zip(names, plan.located) if spec == FLAT][int(plan.extras.absorbs_intercept) :]
        scales = [name for name, prior in plan.scale_priors.items() if not prior.is_proper]
        raise BayesError(messages.nothing_to_draw(flat + scales or plan.extras.names))
    random = sampling.random()
    return independent_chains(lambda count: plan.rows(_drawn(plan, count, random)), len(plan.layout.names), sampling)


def _drawn(plan: Plan, count: int, random: np.random.Generator) -> Unknowns:
    def draw(spec: Spec) -> Array:
        return (
            np.full((count, 1), spec.parameters[0]) if spec.name == KNOWN else distribution(spec).sample(random, count)
        )

    blocks = [block.draw(random, count) for block in plan.blocks]
    scales = np.hstack([drawn[:, : block.size] for block, drawn in zip(plan.blocks, blocks)])
    prior_mean = draw(plan.prior_mean) if plan.prior_mean else np.empty((count, 0))

    priored = np.full((count, len(plan.specs) + 1), -1.0)
    for column, spec in enumerate(plan.specs):
        if plan.shrinkage and plan.learned[column]:
            spread = plan.slope_scale(scales) * plan.units[column]
            priored[:, column] = prior_mean.sum(axis=1) + spread * plan.shrinkage.draw(random, count)
        elif spec == FLAT:
            priored[:, column] = blocks[0][:, -1]  # the intercept that thresholds have absorbed
        else:
            priored[:, column] = draw(spec)[:, 0]

    effects = []
    for index, group in enumerate(plan.design.groups):
        standard = random.standard_normal((len(group.cells), count, len(group.levels)))
        effects.append(np.einsum("ijp,jpl->ipl", plan.root(index, scales), standard))
    return Unknowns(scales, plan.priored.inverse().apply(priored.T).T, prior_mean, effects)


def prior_tails(plan: Plan) -> Array:
    """For each row, the order below which its moments exist. One that mixes several priors has the heaviest."""
    layout, of_scales = plan.layout, {name: prior.tail_index for name, prior in plan.scale_priors.items()}
    own = plan.prior_tail_indices.copy()
    shared = [distribution(plan.prior_mean).tail_index()] if plan.prior_mean else []
    own[plan.learned] = min(
        [*own[plan.learned], *shared, *map(of_scales.__getitem__, plan.learned_scale.names), np.inf]
    )
    own[plan.moves_with_origin] = own.min(initial=np.inf)

    tails = np.array([of_scales.get(name, np.inf) for name in layout.names])
    tails[layout.coefficients], tails[layout.prior_mean] = own[int(plan.extras.absorbs_intercept) :], shared
    for group, covariance in zip(plan.design.groups, plan.covariances):
        heaviest = min((of_scales[name] for name in covariance.sds.names), default=np.inf)
        tails[np.isin(layout.names, [*group.effect_names(), *group.sd_names()])] = heaviest
    return tails
