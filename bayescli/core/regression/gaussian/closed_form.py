"""The posterior under flat priors: sigma^2 is inverse gamma, and each coefficient a t (Box and Tiao 1973)."""

from __future__ import annotations

import math

import numpy as np

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.shapes import InverseGamma
from bayescli.core.distributions.symmetric import Point, StudentT
from bayescli.core.joint_draws import EXACT_DRAWS
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.gaussian.least_squares import LeastSquares
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.solution import Solution
from bayescli.core.spec import FLAT
from bayescli.messages import regression as messages


def by_least_squares(plan: Plan, fit: LeastSquares) -> Solution:
    """Flat coefficients, with sigma flat or flat in its log."""
    design, names = plan.design, plan.layout.names
    df = fit.df - 1 if plan.scale_priors["sigma"].spec == FLAT else fit.df
    if df <= 0:
        posterior = Posterior(names, [Point(np.full(len(names), np.nan))], warnings=[messages.NO_ROWS_TO_SPARE])
        return Solution(posterior, np.zeros(1))

    def means(rows: CodedRows) -> Array:
        return np.asarray(fit.centred @ rows.fixed + design.centres[-1] + rows.offset)

    if not fit.squares:
        posterior = Posterior(names, [Point(np.r_[fit.coefficients, 0.0])], notes=[messages.EXACT_FIT])
        return Solution(posterior, np.zeros(1), lambda rows, _: Point(means(rows)))
    scale, sigma = float(np.sqrt(fit.squares / df)), InverseGamma(df / 2, fit.squares / 2, power=2)

    def draws(random: np.random.Generator) -> Array:
        noise = sigma.sample(random, math.prod(EXACT_DRAWS)).T
        centred = fit.centred[:, None] + noise * (fit.inverse @ random.standard_normal((len(fit.centred), noise.size)))
        coefficients = design.reported.apply(np.vstack([centred, np.full_like(noise, -1)]))[:-1]
        return np.vstack([coefficients, noise]).reshape(-1, *EXACT_DRAWS)

    def predictor(rows: CodedRows, mean_only: bool) -> Marginal:
        leverage = ((fit.inverse.T @ rows.fixed) ** 2).sum(axis=0)
        spread = scale * np.sqrt(leverage if mean_only else leverage + 1)
        return StudentT(df, means(rows), np.maximum(spread, np.finfo(float).tiny))

    parts = [StudentT(df, fit.coefficients, scale * fit.unit_errors), sigma]
    return Solution(Posterior(names, parts, draws=draws), np.zeros(1), predictor)
