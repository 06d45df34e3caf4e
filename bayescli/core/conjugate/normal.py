"""A mean and a spread, from measurements. The priors are those of a regression on an intercept alone."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.conjugate.family import Family, Future, ImproperError, JointDraws, first_of
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.mixture import Mixture
from bayescli.core.distributions.named import distribution
from bayescli.core.distributions.shapes import InverseGamma
from bayescli.core.distributions.symmetric import Normal, StudentT
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI
from bayescli.core.posterior import EXACT_DRAWS, Posterior
from bayescli.core.regression.priors import AUTO, AUTO_WIDTH, KNOWN, LOG_FLAT, ScalePrior
from bayescli.core.spec import FLAT, PARAMETERS, Priors, Spec
from bayescli.core.statistics import UNGROUPED, Statistics, row_groups
from bayescli.errors import BayesError
from bayescli.text import counted, show

if TYPE_CHECKING:
    from bayescli.core.inference.run import SamplerSettings

COLUMNS = ("count", "mean", "squares")
_GROUPS_AT_ONCE = 2_000


class NormalMarginals(NamedTuple):
    mu: Marginal
    sigma: Marginal | None
    next_value: Marginal
    log_evidence: Array | None
    method: str = "exact"


class _GivenSigma:
    """For a normal or flat prior on mu, which integrates out given sigma."""

    @quietly
    def __init__(self, priors: Priors, statistics: Statistics) -> None:
        self.statistics, (self.count, self.mean, self.squares) = statistics, statistics.values.T
        self.spread = np.sqrt(self.squares / (self.count - 1))
        self.prior = priors[""]
        self.noise = priors.get("sigma", LOG_FLAT if self.prior == FLAT else AUTO)
        self.centre: Array | float
        self.width: Array | float
        self.centre, self.width = self.prior.parameters or (self.mean, np.inf)
        if AUTO in (self.prior, self.noise) or self.noise in (LOG_FLAT, FLAT):
            cause = (
                "it takes two different values to learn the spread; give --sigma, or a prior such as sigma=halfnormal:1"
            )
            self._refuse(~((self.count > 1) & (self.squares > 0)), cause)
        if self.prior == AUTO:
            self.width = AUTO_WIDTH * self.spread
        if self.prior == FLAT:
            self._refuse(self.count <= 0, "a flat prior needs some data")

    def _refuse(self, improper: Array, cause: str) -> None:
        if improper.any():
            raise ImproperError(self.statistics, improper, cause)

    def given(self, sigma: Array) -> tuple[Normal, Normal, Array]:
        """Mu, the next value, and the log marginal likelihood."""
        precision = self.count / sigma**2 + 1 / self.width**2
        gap = self.mean - self.centre
        mean = self.mean - gap / self.width**2 / precision
        misfit = self.squares / sigma**2 + gap**2 / (self.width**2 + sigma**2 / self.count)
        volume = np.log(precision) / 2 + (np.log(self.width) if self.prior != FLAT else 0)
        log_likelihood = -self.count * (np.log(sigma) + LOG_ROOT_TWO_PI) - misfit / 2 - volume
        return Normal(mean, precision**-0.5), Normal(mean, np.sqrt(1 / precision + sigma**2)), log_likelihood

    @quietly
    def solve(self) -> NormalMarginals:
        if self.noise.name == KNOWN:
            mu, next_value, evidence = self.given(np.array(self.noise.parameters))
            return NormalMarginals(mu, None, next_value, None if self.prior == FLAT else evidence)
        if self.prior == FLAT and self.noise in (LOG_FLAT, FLAT):
            df = self.count - 1 - (self.noise == FLAT)
            self._refuse(df <= 0, "a prior that is flat in sigma needs three values")
            scale = np.sqrt(self.squares / df)
            next_one = StudentT(df, self.mean, scale * np.sqrt(1 + 1 / self.count))
            mu_t = StudentT(df, self.mean, scale / np.sqrt(self.count))
            return NormalMarginals(mu_t, InverseGamma(df / 2, self.squares / 2, power=2), next_one, None)
        return self._integrate()

    def _integrate(self) -> NormalMarginals:
        from bayescli.core.distributions.integration import tabulate

        prior = ScalePrior(Spec("exponential", (1.0,)), self.spread) if self.noise == AUTO else ScalePrior(self.noise)
        tail_index = prior.tail_index + self.count - (self.prior == FLAT)
        self._refuse(tail_index <= 0, "the prior on sigma needs more data")
        self._refuse((self.squares == 0) & (self.count > 1) & prior.reaches_zero, "the values are all the same")
        start = np.log(np.where(self.spread > 0, self.spread, prior.typical(1.0)))
        start = start if prior.link.support[1] == np.inf else 0 * start
        sigma, evidence = tabulate(
            lambda u: self.given(prior.link.forward(u))[2] + prior.log_density(u),
            prior.link,
            start,
            tail_index,
        )
        nodes, weights = sigma.nodes()
        mu, next_value, _ = self.given(nodes)
        tails = tail_index if self.prior == FLAT else np.inf
        proper = self.prior != FLAT and prior.is_proper
        mixtures = Mixture(mu, weights, tails), Mixture(next_value, weights, tail_index)
        return NormalMarginals(mixtures[0], sigma, mixtures[1], evidence if proper else None, "quadrature")


class NormalFamily(Family):
    name = prior_form = "normal"
    data, predicted = "values", "value"
    named_rows = ("mu", "sigma")
    keywords: ClassVar = {"flat": FLAT, "auto": AUTO}

    def check(self, priors: Priors) -> None:
        if priors[""] not in (FLAT, AUTO) and (priors[""].name not in PARAMETERS or priors[""].name == "dirichlet"):
            raise BayesError(
                f"the prior on mu must be flat, auto or a distribution such as normal:0,2, not {priors['']}"
            )

    def no_data(self, priors: Priors) -> Statistics:
        return Statistics([UNGROUPED], COLUMNS, np.zeros(3), moments=(0,))

    def sizes(self, statistics: Statistics) -> Array:
        return statistics["count"]

    @staticmethod
    def _integrates_out(priors: Priors) -> bool:
        return priors[""].name in ("flat", "auto", "normal")

    def _solutions(self, priors: Priors, statistics: Statistics) -> list[NormalMarginals]:
        _GivenSigma(priors, statistics)
        rows = np.array_split(np.arange(len(statistics.keys)), 1 + len(statistics.keys) // _GROUPS_AT_ONCE)
        return [_GivenSigma(priors, statistics.take(part)).solve() for part in rows]

    @quietly
    def posterior(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Posterior:
        count, mean, squares = statistics.values.T
        names = ["mu"] if priors.get("sigma", FLAT).name == KNOWN else ["mu", "sigma"]
        mle = np.stack([np.where(count > 0, mean, np.nan), np.sqrt(squares / count)][: len(names)], axis=1)
        posterior = Posterior(names * len(count), [], None, row_groups(statistics, len(names)), {"mle": mle.ravel()})
        posterior.facts["prior"] = self._prior_text(priors)
        if not self._integrates_out(priors):
            return self._by_regression(priors, statistics, sampling, posterior)
        solutions = self._solutions(priors, statistics)
        posterior.parts = [s.mu for s in solutions] + [s.sigma for s in solutions if s.sigma is not None]
        posterior.order = np.arange(mle.size).reshape(len(names), -1).T.ravel()
        posterior.method, posterior.draws = solutions[0].method, partial(self._draws, priors, statistics)
        posterior = posterior.with_group_values("n", count)
        if evidence := [s.log_evidence for s in solutions if s.log_evidence is not None]:
            posterior = posterior.with_group_values("log_evidence", np.concatenate(evidence))
        else:
            posterior.facts["log_evidence"] = None
            posterior.notes.append("log_evidence is undefined, because the prior is improper.")
        return posterior

    @quietly
    def _draws(self, priors: Priors, statistics: Statistics, random: np.random.Generator) -> Array:
        """Sigma, and then mu given it."""
        model, count = _GivenSigma(priors, statistics), math.prod(EXACT_DRAWS)
        limits.check(2 * count * len(statistics.keys), limits.KEPT_NUMBERS, "draws")
        solution = model.solve()
        if solution.sigma is None:
            return solution.mu.sample(random, count).T.reshape(-1, *EXACT_DRAWS)
        sigma = solution.sigma.sample(random, count)
        mu = model.given(sigma)[0]
        return np.stack([random.normal(mu.location, mu.scale).T, sigma.T], axis=1).reshape(-1, *EXACT_DRAWS)

    @staticmethod
    def _prior_text(priors: Priors) -> str:
        noise = priors.get("sigma", FLAT if priors[""] == FLAT else Spec("exponential:1/sd"))
        return str(priors[""]) + (f" sigma={noise}" if "sigma" in priors or priors[""] != FLAT else "")

    def _by_regression(
        self, priors: Priors, statistics: Statistics, sampling: SamplerSettings, posterior: Posterior
    ) -> Posterior:
        from bayescli.core.regression.fit import intercept_only

        own = {"Intercept": priors[""], "": AUTO} | {name: spec for name, spec in priors.items() if name}
        for count, mean, squares in statistics.values:
            one = intercept_only(count, mean, squares, own, sampling)
            posterior.parts += [one.marginal(row) for row in range(len(one.names))]
            posterior.method, posterior.converged = one.method, posterior.converged and one.converged
        return posterior

    def predict(self, priors: Priors, statistics: Statistics, future: Future, sampling: SamplerSettings) -> Posterior:
        future.check(self.name)
        self._need_normal_prior(priors, "a prediction")
        solutions = self._solutions(priors, statistics)
        parts, names = [solution.next_value for solution in solutions], [self.predicted] * len(statistics.keys)
        return Posterior(names, parts, groups=row_groups(statistics), method=solutions[0].method)

    def arms(self, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> Marginal | JointDraws:
        self._need_normal_prior(priors, "a comparison")
        return _GivenSigma(priors, statistics).solve().mu

    def _need_normal_prior(self, priors: Priors, what: str) -> None:
        if not self._integrates_out(priors):
            raise BayesError(f"{what} needs a flat or normal prior on mu; for others use `bayes regress 'y ~ 1'`")

    @quietly
    def prior_share(self, priors: Priors, statistics: Statistics) -> Array:
        model = _GivenSigma(priors, statistics)
        sigma = model.noise.parameters[0] if model.noise.name == KNOWN else model.spread
        return np.asarray(np.nan_to_num(1 / (1 + model.count * (model.width / sigma) ** 2)))

    @quietly
    def log_likelihood_ratio(self, priors: Priors, statistics: Statistics, null: Spec, evidence: Array) -> Array:
        if len(null.parameters) != 1:
            raise BayesError("--null must be one value of mu")
        # Savage and Dickey: the prior's density at the point over the posterior's.
        model = _GivenSigma(priors, statistics)
        point = null.parameters[0]
        return np.asarray(Normal(model.centre, model.width).log_density(point) - model.solve().mu.log_density(point))

    def prior_and_likelihood(self, priors: Priors, statistics: Statistics) -> dict[str, Marginal]:
        curves = {"prior": distribution(priors[""])} if priors[""].parameters else {}
        if statistics["squares"][0] > 0 and statistics["count"][0] > 2:
            known = {name: spec for name, spec in priors.items() if spec.name == KNOWN}
            curves["likelihood"] = _GivenSigma({"": FLAT} | known, statistics).solve().mu
        return curves

    def describe(self, statistics: Statistics) -> str:
        return counted(statistics["count"].sum(), "value")

    @quietly
    def explain(self, priors: Priors, statistics: Statistics, posterior: Posterior) -> list[str]:
        count, mean, squares = statistics.values[0]
        n, average, mu = show(count, 10), show(mean, 8), posterior.marginal(0)
        steps = [
            f"The data reduce to three numbers.\n"
            f"n = {n}, mean = {average}, sum of squared deviations = {show(squares, 8)}"
        ]
        if isinstance(mu, StudentT):
            steps.append(
                "Under a flat prior, mu is a t distribution around the sample mean.\n"
                f"df = {show(mu.df[0], 10)}, "
                f"scale = sqrt({show(squares, 8)} / {show(mu.df[0], 10)} / {n}) = {show(mu.scale[0])}"
            )
        elif isinstance(mu, Normal):
            model = _GivenSigma(priors, statistics.take(np.arange(1)))
            prior, data = float(np.ravel(1 / model.width**2)[0]), count / model.noise.parameters[0] ** 2
            centre = show(float(np.ravel(model.centre)[0]), 8)
            steps += [
                f"Precisions, which are one over variances, add: the prior's and the data's.\n{show(prior)} + "
                f"{show(data)} = {show(prior + data)}, so sd = 1 / sqrt({show(prior + data)}) = {show(mu.scale[0])}",
                f"The mean is the average of the prior mean and the sample mean, weighted by precision.\n"
                f"({show(prior)} * {centre} + {show(data)} * {average}) / {show(prior + data)} "
                f"= {show(mu.location[0], 6)}",
            ]
        else:
            steps.append(
                f"This prior has no closed form, so the posterior is found by "
                f"{posterior.method.replace('sampled', 'sampling')}.\n"
                f"the sample mean {average} becomes a median of {show(float(mu.quantile(0.5)[0]), 6)}"
            )
        return first_of(statistics, steps)


FAMILY = NormalFamily()
