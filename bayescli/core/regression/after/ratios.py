"""Coefficients as odds ratios or rate ratios."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from bayescli.core.densities import DENSITIES
from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.mixture import Mixture
from bayescli.core.distributions.symmetric import Normal, Point
from bayescli.core.distributions.transformed import Exponentiated, LogNormal
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.regression.plan import Plan
from bayescli.core.spec import Spec
from bayescli.messages import regression as messages


@quietly
def exponentiated(plan: Plan, posterior: Posterior) -> Posterior:
    """The coefficients and group effects change; scales and correlations stay."""
    changes, is_light = np.zeros((2, len(posterior.names)), dtype=bool)
    changes[plan.layout.coefficients] = changes[plan.layout.effects] = True
    is_light[plan.layout.coefficients] = list(map(_is_light, plan.specs[int(plan.extras.absorbs_intercept) :]))
    parts: list[Marginal] = []
    start = 0
    for part in posterior.parts:
        own, start = slice(start, start + len(part)), start + len(part)
        for run in np.split(np.arange(len(part)), np.flatnonzero(np.diff(changes[own])) + 1):
            piece = part.take(run)
            parts.append(_exponential(piece, is_light[own][run], plan) if changes[own][run[0]] else piece)

    columns = posterior.columns.copy()
    for name in columns.keys() & {"mle", "map"}:
        columns[name] = np.where(changes, np.exp(columns[name]), columns[name])
    if "se" in columns:
        columns["se"] = np.where(changes, columns["se"] * columns["mle"], columns["se"])
    draws = posterior.draws

    def ratios(random: np.random.Generator) -> Array:
        assert draws
        chains = draws(random).copy()
        chains[changes] = np.exp(chains[changes])
        return chains

    notes = [*posterior.notes, messages.EXPONENTIATED]
    return replace(posterior, parts=parts, columns=columns, notes=notes, draws=draws and ratios)


def _is_light(spec: Spec) -> bool:
    """Whether this prior alone gives the exponential every moment."""
    is_bounded = spec.name in DENSITIES and DENSITIES[spec.name].support(*spec.parameters)[1] < np.inf
    return is_bounded or spec.name in ("normal", "halfnormal")


def _exponential(part: Marginal, is_light: Array, plan: Plan) -> Marginal:
    if isinstance(part, Point):
        return Point(np.exp(part.value))
    if isinstance(part, Normal):
        return LogNormal(part.location, part.scale)
    if isinstance(part, Draws):
        # A log-concave density's tails fall at least as fast as exp(-x / sd); with unknown noise they are powers.
        is_concave = "sigma" not in plan.scale_priors and not (plan.shrinkage and plan.shrinkage.tail_index < np.inf)
        tail_index = np.where(is_light, np.inf, np.nan_to_num(1 / part.sd()) if is_concave else 0)
        low, high = np.exp(part.support())
        return Draws(np.exp(part.chains), tail_index, support=(low, high))
    if not isinstance(part, Mixture):
        return Exponentiated(part)
    variances = part.components.sd() ** 2
    means = np.exp(part.components.mean() + variances / 2)
    mean = (part.weights * means).sum(axis=0)
    sd = np.sqrt((part.weights * (means**2 * np.expm1(variances) + (means - mean) ** 2)).sum(axis=0))
    return Exponentiated(part, np.where(is_light, mean, np.nan), np.where(is_light, sd, np.nan))
