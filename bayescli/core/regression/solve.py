"""From a plan to its posterior, or to its evidence alone, by the most exact method that applies."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bayescli import limits
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.joint_draws import EXACT_DRAWS, independent_count
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.regression.classical import Classical
from bayescli.core.regression.gaussian.closed_form import by_least_squares
from bayescli.core.regression.gaussian.least_squares import fits_exactly
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.solution import Solution
from bayescli.core.regression.tails import Tails, tails_of
from bayescli.errors import BayesError
from bayescli.messages import inference as inference_messages
from bayescli.messages import regression as messages

if TYPE_CHECKING:
    from bayescli.core.inference.engine import Inference
    from bayescli.core.inference.evidence import Evidence
    from bayescli.core.regression.gaussian.integrated import Integrated
    from bayescli.core.regression.gaussian.system import System

_LEAST_NOISE = 1e-6  # of the response's spread: with group terms, the sums cannot resolve less
_NO_NOISE = 1e-12  # of the response's spread: only rounding is left
_MOST_CHECKED = 600  # unknowns outside the largest grouping; with more, the check for noise costs as much as the fit
_BEYOND_THE_SD = 3  # the first order of moment that is not reported
_MEDIAN_DRAWS, _NEAREST_DRAWS = 200, 41  # enough to start a search for the mode


def has_closed_form(plan: Plan, classical: Classical) -> bool:
    is_flat = plan.flat.all() and not plan.extras.is_proper
    return bool(plan.response.is_normal and classical.least_squares and is_flat and not plan.design.groups)


def solve(plan: Plan, classical: Classical, sampling: SamplerSettings, with_evidence: bool) -> Solution:
    if classical.least_squares and has_closed_form(plan, classical):
        return _with_enough_draws(by_least_squares(plan, classical.least_squares), sampling)
    _refuse_lost_noise(plan, classical)
    tails, system = tails_of(plan, classical), _own_system(plan)
    if integrated := _integrated(system, tails):
        return _with_enough_draws(integrated.solution(), sampling)._replace(system=system)
    solution = _of_inference(plan, _sample(plan, classical, system, sampling, with_evidence), tails.of_rows)
    noise = None if plan.response.is_log_concave else plan.scale_priors.get("sigma")
    if noise and noise.reaches_zero and plan.extra_values(solution.scales[None])[0, 0] < _NO_NOISE * plan.unit:
        raise BayesError(messages.TIED_RESPONSES)
    return solution._replace(system=system)


def _with_enough_draws(solution: Solution, sampling: SamplerSettings) -> Solution:
    """An exact method makes its independent draws in lots of one size."""
    posterior, lots = solution.posterior, math.ceil(independent_count(sampling) / math.prod(EXACT_DRAWS))
    if lots == 1 or not (draw := posterior.draws):
        return solution

    def draws(random: np.random.Generator) -> Array:
        limits.check(len(posterior.names) * independent_count(sampling), limits.KEPT_NUMBERS, "draws")
        return np.concatenate([draw(random) for _ in range(lots)], axis=2)

    return solution._replace(posterior=replace(posterior, draws=draws))


def evidence_of(plan: Plan, classical: Classical, sampling: SamplerSettings) -> Evidence | None:
    """With any improper prior taken as a density of 1. None if a sampler did not converge."""
    tails, system = tails_of(plan, classical), _own_system(plan)
    if integrated := _integrated(system, tails):
        return integrated.evidence()
    return _sample(plan, classical, system, sampling, with_evidence=True).evidence


def _own_system(plan: Plan) -> System | None:
    """None unless the model is normal, given its scales."""
    if not plan.is_normal or plan.local_shrinkage:
        return None
    from bayescli.core.regression.gaussian.coordinates import Sites
    from bayescli.core.regression.gaussian.system import System

    return System(plan, plan.design.products(), Sites.of_normal_priors(plan), rotate=True)


def _sample(
    plan: Plan, classical: Classical, system: System | None, sampling: SamplerSettings, with_evidence: bool
) -> Inference:
    from bayescli.core.regression.samplers.sampled import sample

    try:
        return sample(plan, classical, system, sampling, with_evidence)
    except np.linalg.LinAlgError:
        raise BayesError(inference_messages.BEYOND_DOUBLES) from None


def _integrated(system: System | None, tails: Tails) -> Integrated | None:
    if not system:
        return None
    from bayescli.core.regression.gaussian.integrated import Integrated, is_integrable

    integrated = Integrated(system, tails) if is_integrable(system.plan) else None
    return integrated if integrated and integrated.grid.settled else None


def _refuse_lost_noise(plan: Plan, classical: Classical) -> None:
    design, noise = plan.design, plan.scale_priors.get("sigma")
    if noise and noise.reaches_zero and fits_exactly(design, classical.least_squares, noise.is_proper):
        raise BayesError(messages.NO_NOISE_LEFT)
    if not (design.groups and plan.response.is_normal):
        return
    from bayescli.core.regression.gaussian.coordinates import Sites
    from bayescli.core.regression.gaussian.system import System

    if noise is None:
        # The weighted rows' spread, in units of their known noise.
        spread = np.linalg.norm(design.factor[:, -1]) / plan.noise(plan.start[None])[0] / np.sqrt(design.count)
        if spread * _LEAST_NOISE > 1:
            raise BayesError(messages.KNOWN_NOISE_TOO_SMALL)
        return
    is_checked = noise.reaches_zero and plan.size - max(group.size for group in design.groups) <= _MOST_CHECKED
    if is_checked and System(plan, design.products(), Sites.of_all_priors(plan)).leaves_no_noise():
        raise BayesError(messages.GROUPS_LEAVE_NO_NOISE)


def sampled_posterior(plan: Plan, chains: Array, tails: Array, known: dict[str, Array] | None = None) -> Posterior:
    from bayescli.core.distributions.draws import Draws

    draws = Draws(chains, tails, known, plan.supports())
    return Posterior(plan.layout.names, [draws], method="sampled", draws=lambda _: chains)


def _of_inference(plan: Plan, inference: Inference, tails: Array) -> Solution:
    (tracked, diagnostics, trouble), names = inference.chains, plan.layout.names
    shown = slice(len(names))
    pinned = np.broadcast_to(inference.pinned_moments, len(tracked))[shown]
    loose = [name for name, order, index in zip(names, pinned, tails) if order < min(index, _BEYOND_THE_SD)]
    tails, known = np.minimum(tails, pinned), {name: column[shown] for name, column in diagnostics.items()}
    warnings = []
    if trouble:
        worst = inference.chains._replace(diagnostics=known).worst()
        warnings.append(inference_messages.not_converged(trouble, names[worst]))
    posterior = replace(
        sampled_posterior(plan, tracked[shown], tails, known),
        converged=not trouble,
        warnings=warnings,
        notes=[inference_messages.far_hump(loose)] if loose else [],
    )
    of_scales = tracked[len(tracked) - len(plan.start) :]
    scales = np.sort(of_scales.reshape(len(of_scales), tracked[0].size), axis=1)[:, tracked[0].size // 2]
    few = tracked[..., :: max(1, tracked[0].size // _MEDIAN_DRAWS)]
    unknowns = plan.unknowns_of(few.reshape(len(few), -1).T)
    nearest = np.abs(unknowns.scales - scales).sum(axis=1).argsort()[:_NEAREST_DRAWS]
    return Solution(posterior, scales, None, None if trouble else inference.evidence, tails, unknowns.take(nearest))
