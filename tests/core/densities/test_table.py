"""Every entry of the table against scipy.stats, and its gradient against differences."""

import mpmath
import numpy as np
import pytest
from scipy import special, stats

from bayescli.core.densities import DENSITIES
from bayescli.core.numerics.links import link_onto

CASES = {
    "normal": ((1.5, 2.0), stats.norm(1.5, 2)),
    "t": ((3.5, -1.0, 0.5), stats.t(3.5, -1, 0.5)),
    "cauchy": ((2.0, 3.0), stats.cauchy(2, 3)),
    "laplace": ((0.3, 2.0), stats.laplace(0.3, 2)),
    "logistic": ((-1.0, 0.7), stats.logistic(-1, 0.7)),
    "gamma": ((2.5, 4.0), stats.gamma(2.5, scale=0.25)),
    "exponential": ((0.2,), stats.expon(scale=5)),
    "invgamma": ((3.0, 2.0), stats.invgamma(3, scale=2)),
    "lognormal": ((1.0, 0.6), stats.lognorm(0.6, scale=np.e)),
    "halfnormal": ((2.0,), stats.halfnorm(scale=2)),
    "halfcauchy": ((5.0,), stats.halfcauchy(scale=5)),
    "beta": ((2.0, 0.7), stats.beta(2, 0.7)),
    "uniform": ((-1.0, 3.0), stats.uniform(-1, 4)),
    "pareto": ((2.5, 3.0), stats.pareto(2.5, scale=3)),
    "binomial": ((12.0, 0.4), stats.binom(12, 0.4)),
    "poisson": ((3.2,), stats.poisson(3.2)),
    "negative_binomial": ((1.7, 6.0), stats.nbinom(1.7, 1.7 / 7.7)),
    "beta_binomial": ((30.0, 2.0, 5.0), stats.betabinom(30, 2, 5)),
    "integer": ((-3.0, 2000.0), stats.randint(-3, 2001)),
    "binomial_logit": ((12.0, 0.4), stats.binom(12, special.expit(0.4))),
    "poisson_log": ((1.2,), stats.poisson(np.exp(1.2))),
    "negative_binomial_log": ((1.7, 2.0), stats.nbinom(1.7, 1.7 / (1.7 + np.exp(2)))),
    "gamma_log": ((3.0, 1.0), stats.gamma(3, scale=np.e / 3)),
    "weibull_log": ((1.4, 2.0), stats.weibull_min(1.4, scale=np.exp(2))),
}
SHARES = np.array([0.001, 0.2, 0.45, 0.9, 0.999])


@pytest.fixture(params=DENSITIES)
def case(request):
    parameters, oracle = CASES[request.param]
    return DENSITIES[request.param], [np.array([value]) for value in parameters], oracle


def is_discrete(oracle):
    return hasattr(oracle, "logpmf") and not hasattr(oracle.dist, "logpdf")


def test_density_tails_and_support(case):
    density, parameters, oracle = case
    x = oracle.ppf(SHARES)
    assert density.log_density(x, *parameters) == pytest.approx(
        oracle.logpmf(x) if is_discrete(oracle) else oracle.logpdf(x), rel=1e-11
    )
    assert density.tail(x, *parameters, upper=False) == pytest.approx(oracle.cdf(x), rel=1e-10, abs=0)
    assert density.tail(x, *parameters, upper=True) == pytest.approx(oracle.sf(x), rel=1e-10, abs=0)
    assert np.hstack(density.support(*parameters)) == pytest.approx(oracle.support())


def test_gradient(case):
    density, parameters, oracle = case
    arguments = dict(zip(("x", *density.parameters), (oracle.ppf(SHARES), *parameters)))
    whole_numbers = {"x", "trials", "low", "high"} if is_discrete(oracle) else set()
    for name in arguments.keys() - whole_numbers:
        step = 1e-7 * np.abs(arguments[name])
        ahead, behind = (
            density.log_density(*(arguments | {name: arguments[name] + s}).values()) for s in (step, -step)
        )
        assert density.slope(name, *arguments.values()) == pytest.approx((ahead - behind) / (2 * step), 1e-4, 1e-6)


def test_draws(case):
    density, parameters, oracle = case
    draws, marks = density.draw(np.random.default_rng(1), 40_000, *parameters), oracle.ppf(SHARES)
    assert (draws[:, None] <= marks).mean(axis=0) == pytest.approx(oracle.cdf(marks), abs=0.008)


@pytest.mark.parametrize("name", [name for name, density in DENSITIES.items() if density.on_link])
def test_density_on_the_link(name):
    (parameters, oracle), u = CASES[name], np.linspace(-4, 3, 8)
    link = link_onto(*oracle.support())
    expected = oracle.logpdf(link.forward(u)) + link.log_slope(u)
    assert DENSITIES[name].on_link(u, *map(np.array, parameters)) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("strength", [1e3, 1e9, 1e18])
def test_a_strong_beta_keeps_its_digits_on_the_logit(strength):
    alpha, beta = 0.3 * strength, 0.7 * strength
    u = np.log(alpha / beta) + 3 / np.sqrt(strength)
    with mpmath.workdps(60):
        p = 1 / (1 + mpmath.exp(-mpmath.mpf(u)))
        exact = alpha * mpmath.log(p) + beta * mpmath.log(1 - p) - mpmath.log(mpmath.beta(alpha, beta))
    assert DENSITIES["beta"].on_link(*np.array([[u], [alpha], [beta]]))[0] == pytest.approx(float(exact), abs=1e-6)


def test_a_censored_weibull_value_has_its_survival():
    x = np.array([0.5, 7.0, 40.0])
    assert DENSITIES["weibull_log"].kernel(x, 1.4, 2.0, 0.0) == pytest.approx(CASES["weibull_log"][1].logsf(x))


def test_a_poisson_count_in_the_trillions_keeps_its_digits():
    count, log_mean = 3e12, np.log(3e12) + 1e-6
    with mpmath.workdps(40):
        exact = count * mpmath.mpf(log_mean) - mpmath.exp(log_mean) - mpmath.loggamma(count + 1)
    assert DENSITIES["poisson_log"].log_density(np.array([count]), log_mean)[0] == pytest.approx(float(exact), abs=0.02)


@pytest.mark.parametrize("size", [0.01, 4.0, 1e8, 1e20])
@pytest.mark.parametrize("ratio", [1e-12, 0.3, 1.000001, 1e9])
def test_negative_binomial_counts_of_any_size_keep_their_digits(size, ratio):
    counts = np.array([0, 3, 1000, 1001, 1e7, 3e12])
    log_means = np.log(np.maximum(counts, 1) * ratio)
    with mpmath.workdps(60):
        r, pairs = mpmath.mpf(size), [(mpmath.mpf(k), mpmath.exp(m)) for k, m in zip(counts, log_means)]
        exact = [
            float(mpmath.log(mpmath.binomial(k + r - 1, k) * (r / (r + m)) ** r * (m / (r + m)) ** k)) for k, m in pairs
        ]
    found = DENSITIES["negative_binomial_log"].log_density(counts, np.array(size), log_means)
    assert found == pytest.approx(exact, rel=1e-9)
