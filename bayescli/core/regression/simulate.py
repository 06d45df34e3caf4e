"""What draws of a regression's rows say about observations: predictions, and leave-one-out scores."""

import itertools

import numpy as np
from scipy import special

from bayescli.core.distributions.counts import BetaBinomial
from bayescli.core.distributions.draws import CountDraws, Draws
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.symmetric import Normal, StudentT
from bayescli.core.numerics.arrays import Array, in_parallel, log_sum_exp, quietly, spans
from bayescli.core.regression.design.design import CodedRows
from bayescli.core.regression.fit import Regression
from bayescli.core.regression.glm import RESPONSES, linear_predictor
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.priors import LOG_FLAT
from bayescli.errors import BayesError
from bayescli.text import counted

_MOST_DRAWS = 8_000
_UNRELIABLE = 0.7


class Simulator:
    def __init__(self, plan: Plan, family: str, chains: Array) -> None:
        self.design, self.family = plan.design, RESPONSES.get(family)
        chains = chains[..., :: -(-chains[0].size // _MOST_DRAWS)]
        self.shape, draws = chains.shape[1:], chains.reshape(len(chains), -1)
        named, size = dict(zip(plan.row_names(), draws)), len(self.design.names)
        self.centred = draws[:size].T.astype(float)
        if self.design.intercept:
            self.centred[:, 0] += self.centred[:, 1:] @ self.design.centres[1:-1]
        self.noise = named.get("sigma", np.full(draws.shape[1], plan.known.get("sigma", 1.0)))[:, None]
        self.effects, self.covariances = [], []
        for group in self.design.groups:
            effects = np.array([named[name] for name in group.effect_names()]).reshape(
                len(group.slopes), len(group.levels), -1
            )
            # A last level of zeros stands for every level that the fit has not seen.
            self.effects.append(np.ascontiguousarray(np.pad(effects, ((0, 0), (0, 1), (0, 0))).transpose(0, 2, 1)))
            sds = np.array([named[name] for name in group.sd_names()])
            covariance = sds[:, None] * sds
            for (i, j), name in zip(itertools.combinations(range(len(sds)), 2), group.correlation_names()):
                covariance[[i, j], [j, i]] *= named[name]
            self.covariances.append(covariance)

    def predictor(self, rows: CodedRows, random: np.random.Generator) -> Array:
        """Shape (draws, rows). An unseen level gets a fresh effect from its population."""
        eta = linear_predictor(rows, self.centred, self.effects)
        for covariance, slopes, levels in zip(self.covariances, rows.slopes, rows.levels):
            if (unseen := levels < 0).any():
                variance = np.einsum("ijd,in,jn->dn", covariance, slopes[:, unseen], slopes[:, unseen])
                eta[:, unseen] += np.sqrt(np.maximum(variance, 0)) * random.standard_normal(variance.shape)
        return eta

    @quietly
    def predict(self, rows: CodedRows, mean_only: bool, tail_index: float, random: np.random.Generator) -> Marginal:
        eta = self.predictor(rows, random)
        if self.family is None:
            values = eta if mean_only else eta + self.noise * rows.noise * random.standard_normal(eta.shape)
            return Draws(values.T.reshape(-1, *self.shape), tail_index)
        # Counts of trials are bounded; the exponential of a fresh effect has no mean unless its sd is.
        unseen = np.any([levels < 0 for levels in rows.levels], axis=0)
        tails = np.inf if self.family is RESPONSES["binomial"] else np.where(unseen, 0, tail_index)
        if mean_only:
            return Draws((self.family.mean(eta) * rows.trials).T.reshape(-1, *self.shape), tails)
        if self.family is RESPONSES["binomial"] and (rows.trials == 1).all():
            chance = self.family.mean(eta).mean(axis=0)
            return BetaBinomial(1, np.maximum(chance, 1e-300), np.maximum(1 - chance, 1e-300))
        return CountDraws(self.family.simulate(random, eta, rows.trials).T.reshape(-1, *self.shape), tails)

    def log_likelihood(self, rows: CodedRows) -> Array:
        eta = linear_predictor(rows, self.centred, self.effects)
        if self.family is None:
            return Normal(eta, self.noise * rows.noise).log_density(rows.response)
        return np.asarray(
            rows.response * eta
            - rows.trials * self.family.cumulant(eta)[0]
            + self.family.constant(rows.response, rows.trials)
        )


@quietly
def leave_one_out(fit: Regression, random: np.random.Generator) -> None:
    """Add elpd_loo and its standard error: exact for least squares, else by Pareto-smoothed importance sampling."""
    plan, rows, posterior, classical = fit.plan, fit.rows, fit.posterior, fit.classical
    if rows is None or posterior.draws is None:
        raise BayesError("--loo needs a whole posterior, with noise, and the rows that it came from")
    noise = plan.scale_priors.get("sigma")
    if (
        classical
        and plan.gaussian
        and plan.flat.all()
        and not plan.design.groups
        and (noise is None or noise.spec == LOG_FLAT)
    ):
        spare = 1 - ((classical.inverse.T @ rows.fixed / rows.noise) ** 2).sum(axis=0)
        residuals = rows.response - rows.offset - plan.design.centres[-1] - classical.centred @ rows.fixed
        if spare.min() < 1e-10 or (noise and classical.df <= 1):
            raise BayesError(
                "some row alone determines a coefficient, so under a flat prior it cannot be left out; "
                "give --prior auto"
            )
        variance = (
            (classical.squares - residuals**2 / spare) / (classical.df - 1)
            if noise
            else (plan.known["sigma"] * rows.noise) ** 2
        )
        scale = np.sqrt(variance / spare)
        scores = (StudentT(classical.df - 1, 0, scale) if noise else Normal(0, scale)).log_density(residuals / spare)
    else:
        simulator = Simulator(plan, fit.family, posterior.draws(random))
        pieces = in_parallel(
            lambda span: _smoothed(simulator.log_likelihood(rows.take(span)).T), spans(len(rows.response), 64)
        )
        scores, shapes = np.hstack(pieces)
        if bad := int((~(shapes <= _UNRELIABLE)).sum()):
            posterior.warnings.append(
                f"elpd_loo is unreliable: {counted(bad, 'row')} (Pareto k over {_UNRELIABLE}) would move the fit too "
                "far if left out"
            )
    count, total = rows.times.sum(), float(rows.times @ scores)
    posterior.facts |= {
        "elpd_loo": total,
        "elpd_loo_se": float(np.sqrt(rows.times @ (scores - total / count) ** 2 * count / (count - 1))),
    }


def _smoothed(log_likelihood: Array) -> Array:
    """Each row's score and Pareto shape, from (rows, draws). Vehtari et al. (2024); Zhang and Stephens (2009)."""
    count = log_likelihood.shape[1]
    size = int(np.ceil(min(count / 5, 3 * np.sqrt(count))))
    ratios = np.sort(-log_likelihood, axis=1)
    logs = ratios - ratios[:, -1:]
    cutoff = np.exp(logs[:, [-size - 1]])
    excess = np.exp(logs[:, -size:]) - cutoff
    grid = 30 + int(np.sqrt(size))
    rates = 1 / excess[:, -1:] + (1 - np.sqrt(grid / (np.arange(grid) + 0.5))) / (
        3 * excess[:, [int(size / 4 + 0.5) - 1]]
    )
    shapes = np.log1p(-rates[..., None] * excess[:, None]).mean(axis=2)
    rate = (rates * special.softmax(size * (np.log(-rates / shapes) - shapes - 1), axis=1)).sum(axis=1, keepdims=True)
    shape = np.log1p(-rate * excess).mean(axis=1, keepdims=True)
    scale, shape = -shape / rate, (size * shape + 5) / (size + 10)
    tail = np.log(cutoff + scale * np.expm1(-shape * np.log1p(-(np.arange(size) + 0.5) / size)) / shape)
    logs[:, -size:] = np.where(np.isfinite(tail), np.minimum(tail, 0), logs[:, -size:])
    # Weights that hardly differ have no tail to fit, and need none.
    shape = np.where(cutoff > 0.9, 0, shape)
    return np.stack([log_sum_exp(logs - ratios, axis=1) - log_sum_exp(logs, axis=1), shape[:, 0]])
