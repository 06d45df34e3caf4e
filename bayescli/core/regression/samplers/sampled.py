"""The posterior by sampling: independent proposals where they fit, else Gibbs and Hamiltonian steps."""

from __future__ import annotations

import numpy as np

from bayescli.core.distributions.draws import Draws
from bayescli.core.inference.run import SamplerSettings, run_chains
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.regression.samplers import gibbs
from bayescli.core.regression.samplers.independence import CHAINS, Independence
from bayescli.core.regression.samplers.target import Target
from bayescli.core.regression.solution import Solution


def by_sampling(target: Target, tails: Array, sampling: SamplerSettings) -> Solution:
    plan, random = target.plan, sampling.random()
    target.settle()
    sampler, sample = Independence(target, random), None
    if sampler.is_efficient and not (plan.has_local_scales or target.may_run_off):
        waste = max(sampler.waste / sampler.thinning, 1.3)
        length = max(int(1.15 * waste * sampling.ess / CHAINS), 250)
        # A chain that sticks in a tail which the pilot missed would stay stuck; the other sampler will not.
        sample = run_chains(sampler.advance, length, sampling.ess, patience=0.1)
    if not (sample and sample.converged):
        advance, chains = gibbs.sampler(target, sampler.proposal, random)
        sample = run_chains(advance, max(4 * sampling.ess // chains, 300), sampling.ess)
    draws = Draws(sample.chains, tails, sample.diagnostics)
    posterior = Posterior(
        plan.row_names(), [draws], method="sampled", converged=sample.converged, draws=lambda _: sample.chains
    )
    first = len(plan.located())
    medians = np.array([posterior.marginal(first + scale).quantile(0.5)[0] for scale in range(len(plan.start))])
    return Solution(posterior, plan.point_of(medians))
