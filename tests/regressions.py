"""Each regression family as scipy.stats has it, and small generated data sets, for the tests of regression."""

import numpy as np
import pandas as pd
from scipy import special, stats

from bayescli.core.regression.classical import Classical, with_maximum
from bayescli.core.regression.design.design import Design
from bayescli.core.regression.design.formula import Observations
from bayescli.core.regression.design.sums import Sums
from bayescli.core.regression.gaussian.least_squares import least_squares
from bayescli.core.regression.priors.resolve import plan_of
from bayescli.core.regression.responses import response_named
from bayescli.core.spec import Spec
from bayescli.read.arguments.distributions import parse_distribution
from bayescli.read.arguments.formula import parse_formula


class OrderedLogistic:
    """Levels from 1, as a frozen distribution."""

    def __init__(self, eta, cuts):
        self.eta, self.cuts = eta, cuts

    def cdf(self, level):
        return sum((level == index) * special.expit(cut - self.eta) for index, cut in enumerate(self.cuts, 1)) + (
            level > len(self.cuts)
        )

    def logpmf(self, level):
        return np.log(self.cdf(level) - self.cdf(level - 1))

    def rvs(self, random_state):
        latent = random_state.logistic(self.eta)
        return 1 + sum(latent > cut for cut in self.cuts)


# The response's distribution given eta and the family's further rows; and ordinary values of those.
FAMILIES = {
    "gaussian": (stats.norm, {"sigma": 0.8}),
    "binomial": (lambda eta: stats.binom(1, special.expit(eta)), {}),
    "poisson": (lambda eta: stats.poisson(np.exp(eta)), {}),
    "student": (lambda eta, sigma, nu: stats.t(nu, eta, sigma), {"sigma": 0.6, "nu": 3.0}),
    "negative-binomial": (lambda eta, size: stats.nbinom(size, size / (size + np.exp(eta))), {"size": 1.5}),
    "gamma": (lambda eta, shape: stats.gamma(shape, scale=np.exp(eta) / shape), {"shape": 2.5}),
    "weibull": (lambda eta, shape: stats.weibull_min(shape, scale=np.exp(eta)), {"shape": 1.5}),
    "ordinal": (lambda eta, *cuts: OrderedLogistic(eta, cuts), {"cut[1]": -0.5, "cut[2]": 0.6, "cut[3]": 1.8}),
}


def log_likelihood(family, y, eta, *further):
    distribution = FAMILIES[family][0](eta, *further)
    is_discrete = family in ("binomial", "poisson", "negative-binomial", "ordinal")
    return distribution.logpmf(y) if is_discrete else distribution.logpdf(y)


def generated(family, rows=40, seed=0, group_sd=0.0):
    """y depends on x, and on the group g if that has an sd; z and h are noise."""
    random, (distribution, further) = np.random.default_rng(seed), FAMILIES[family]
    frame = pd.DataFrame({"x": random.normal(1, 1, rows), "z": random.normal(size=rows)})
    groups = np.arange(rows) % 5
    eta = 0.2 + 0.5 * frame.x.to_numpy() + random.normal(0, group_sd, 5)[groups]
    y = distribution(eta, *further.values()).rvs(random_state=random)
    return frame.assign(y=y, g=np.array([*"abcde"])[groups], h=np.array([*"pqr"])[np.arange(rows) % 3])


def priors_of(text):
    """From the values of --prior, separated by spaces."""
    pairs = (word.rpartition("=") for word in text.split())
    return {row: parse_distribution(form) if ":" in form else Spec(form) for row, _, form in pairs}


def summed(frame, terms):
    """The sums and the one batch of a regression of y."""
    numbers = {name: frame[name].to_numpy(dtype=float) for name in frame.select_dtypes("number")}
    codes = {name: pd.factorize(frame[name]) for name in frame.select_dtypes(exclude="number")}
    rows = Observations(len(frame), numbers, {name: (own, list(labels)) for name, (own, labels) in codes.items()})
    sums = Sums(parse_formula(f"y ~ {terms}", [], lambda name: False))
    sums.add(rows)
    return sums, rows


def planned(family, terms, priors):
    (sums, batch), kind = summed(generated(family, group_sd=0.5), terms), response_named(family)
    design = Design(sums, kind.is_normal)
    rows = design.code(batch)
    plan, squares = plan_of(design, kind.of(rows, ()), priors_of(priors)), least_squares(design)
    return plan, Classical(squares) if kind.is_normal else with_maximum(plan, rows, squares)


def with_ones(frame, *names):
    return np.c_[np.ones(len(frame)), frame[list(names)]]
