"""The posterior under flat priors."""

from __future__ import annotations

import math

import numpy as np

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.shapes import InverseGamma
from bayescli.core.distributions.symmetric import Point, StudentT
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import EXACT_DRAWS, Posterior
from bayescli.core.regression.design.design import CodedRows
from bayescli.core.regression.gaussian.least_squares import LeastSquares
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.solution import Solution
from bayescli.core.spec import FLAT
from bayescli.errors import BayesError


def by_least_squares(plan: Plan, fit: LeastSquares) -> Solution:
    """Flat coefficients, with sigma flat or flat in its log: t distributions."""
    design, names = plan.design, plan.row_names()
    df = fit.df - (plan.scale_priors["sigma"].spec == FLAT)
    posterior = Posterior(names, [])
    if df <= 0 or not fit.squares:
        exact = df > 0
        posterior.parts = [Point(np.r_[fit.coefficients, 0.0] if exact else np.full(len(names), np.nan))]
        if exact:
            posterior.notes.append(
                "The fit is exact: nothing is left to learn the noise from, so sigma and every interval's width are 0."
            )
        else:
            posterior.warnings.append(
                "no rows are left over to learn the noise from, so the posterior is null; "
                "more rows, --sigma or a prior would give one"
            )
        scale = 0.0 if exact else np.nan
    else:
        scale = float(np.sqrt(fit.squares / df))
        sigma = InverseGamma(df / 2, fit.squares / 2, power=2)
        posterior.parts = [StudentT(df, fit.coefficients, scale * fit.unit_errors), sigma]

        def draws(random: np.random.Generator) -> Array:
            noise = sigma.sample(random, math.prod(EXACT_DRAWS)).T
            spread = design.uncentring()[:, :-1] @ fit.inverse @ random.standard_normal((len(fit.centred), noise.size))
            return np.vstack([fit.coefficients[:, None] + noise * spread, noise]).reshape(-1, *EXACT_DRAWS)

        posterior.draws = draws

    def predictor(rows: CodedRows, mean_only: bool) -> Marginal:
        if np.isnan(scale):
            raise BayesError("the fit has too few rows to predict from")
        mean, leverage = (
            fit.centred @ rows.fixed + design.centres[-1] + rows.offset,
            ((fit.inverse.T @ rows.fixed) ** 2).sum(axis=0),
        )
        spread = scale * np.sqrt(leverage + (not mean_only))
        return StudentT(df, mean, np.maximum(spread, 1e-300)) if scale else Point(mean)

    return Solution(posterior, np.zeros(1), predictor)
