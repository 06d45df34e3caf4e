"""Coefficients as odds ratios or rate ratios."""

import numpy as np

from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.mixture import Mixture
from bayescli.core.distributions.symmetric import Normal, Point
from bayescli.core.distributions.transformed import Exponentiated, LogNormal
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.regression.plan import Plan


@quietly
def exponentiated(plan: Plan, posterior: Posterior) -> Posterior:
    """The coefficients and group effects change; scales and correlations stay."""
    size, first_effect = len(plan.specs), len(plan.located()) + len(plan.start)
    rows = np.arange(len(posterior.names))
    changes = (rows < size) | (rows >= first_effect)
    light = np.zeros(len(rows), dtype=bool)
    light[:size] = [spec.name in ("normal", "uniform", "halfnormal", "beta") for spec in plan.specs]
    parts: list[Marginal] = []
    start = 0
    for part in posterior.parts:
        own, start = slice(start, start + len(part)), start + len(part)
        for run in np.split(np.arange(len(part)), np.flatnonzero(np.diff(changes[own])) + 1):
            parts.append(
                _exponential(part.take(run), light[own][run], plan) if changes[own][run[0]] else part.take(run)
            )
    columns = posterior.columns.copy()
    for name in columns.keys() & {"mle", "map"}:
        columns[name] = np.where(changes, np.exp(columns[name]), columns[name])
    if "se" in columns:
        columns["se"] = columns["se"] * columns["mle"]
    notes = [
        *posterior.notes,
        "Coefficients are exponentiated; a mean or sd is given only where the tails are known to allow one.",
    ]
    draws = posterior.draws

    def ratios(random: np.random.Generator) -> Array:
        assert draws
        chains = draws(random)
        return np.where(changes[:, None, None], np.exp(chains), chains)

    changed = Posterior(
        posterior.names,
        parts,
        None,
        None,
        columns,
        posterior.facts,
        notes,
        posterior.warnings,
        posterior.method,
        posterior.converged,
    )
    changed.draws = ratios if draws else None
    return changed


def _exponential(part: Marginal, light: Array, plan: Plan) -> Marginal:
    if isinstance(part, Point):
        return Point(np.exp(part.value))
    if isinstance(part, Normal):
        return LogNormal(part.location, part.scale)
    if isinstance(part, Draws):
        # A log-concave density's tails fall at least as fast as exp(-x / sd); with unknown noise they are powers.
        concave = "sigma" not in plan.scale_priors and plan.shrinkage != "horseshoe"
        return Draws(np.exp(part.chains), np.where(light, np.inf, concave * np.nan_to_num(1 / part.sd())))
    if not isinstance(part, Mixture):
        return Exponentiated(part)
    variances = part.components.sd() ** 2
    means = np.exp(part.components.mean() + variances / 2)
    mean = (part.weights * means).sum(axis=0)
    sd = np.sqrt((part.weights * (means**2 * np.expm1(variances) + (means - mean) ** 2)).sum(axis=0))
    return Exponentiated(part, np.where(light, mean, np.nan), np.where(light, sd, np.nan))
