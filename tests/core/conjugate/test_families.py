"""`update gamma|normal|dirichlet` against scipy.stats, mpmath and grids."""

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, stats

VALUES = np.array([4.1, 5.3, 4.8, 6.0, 3.9])
TYPED = " ".join(map(str, VALUES))


def matches(row, law, rel=1e-9):
    expected = [law.mean(), law.std(), *law.ppf([0.025, 0.5, 0.975])]
    return [row[key] for key in ("mean", "sd", "lower", "median", "upper")] == pytest.approx(expected, rel=rel)


@pytest.mark.parametrize(("k", "t"), [(12, 3.5), (0, 1e-9), (10**9, 1e9), (3, 1e12)])
@pytest.mark.parametrize(("a", "b"), [(2, 0.5), (1e-3, 1e-3), (1e12, 1e12)])
def test_gamma_evidence(bayes, k, t, a, b):
    facts = bayes(f"update gamma {k}/{t} --prior {a},{b} --null 2 --json").facts
    with mp.workdps(60):
        a, b, t = map(mp.mpf, (a, b, t))
        evidence = mp.log(mp.binomial(k + a - 1, k)) + a * mp.log(b / (b + t)) + k * mp.log(t / (b + t))
        factor = (evidence - (k * mp.log(2 * t) - 2 * t - mp.loggamma(k + 1))) / mp.log(10)
    assert facts["log_evidence"] == pytest.approx(float(evidence), rel=1e-9, abs=0)
    assert facts["log10_bayes_factor"] == pytest.approx(float(factor), rel=1e-9, abs=0)


@pytest.mark.parametrize("counts", [(3, 5, 2), (0, 0, 7), (10**11, 10**11, 3), (10**9, 10**9 + 5000, 10**9)])
@pytest.mark.parametrize("alpha", [1e-3, 1, 1e12])
def test_dirichlet_evidence(bayes, counts, alpha):
    facts = bayes(f"update dirichlet {' '.join(map(str, counts))} --prior {alpha} --null equal --json").facts
    with mp.workdps(60):
        a, n = mp.mpf(alpha), sum(counts)
        sequence = mp.log(mp.fprod(mp.rf(a, k) for k in counts) / mp.rf(3 * a, n))
        orders = mp.loggamma(n + 1) - sum(mp.loggamma(k + 1) for k in counts)
        evidence, factor = float(sequence + orders), float((sequence + n * mp.log(3)) / mp.log(10))
    assert facts["log_evidence"] == pytest.approx(evidence, rel=1e-9)
    assert facts["log10_bayes_factor"] == pytest.approx(factor, rel=1e-9, abs=1e-13)


def test_normal_under_a_flat_prior(bayes):
    rows = bayes(f"update normal {TYPED} --json").rows
    mean, _, sd = stats.mvsdist(VALUES)
    assert matches(rows["mu"], mean)
    assert matches(rows["sigma"], sd)


def test_normal_evidence_with_known_sigma(bayes):
    facts = bayes(f"update normal {TYPED} --sigma 0.7 --prior normal:3,2 --null 4 --json").facts
    evidence = stats.multivariate_normal(np.full(5, 3.0), 0.49 * np.eye(5) + 4).logpdf(VALUES)
    assert facts["log_evidence"] == pytest.approx(evidence, rel=1e-9)
    assert facts["log10_bayes_factor"] * np.log(10) == pytest.approx(evidence - stats.norm(4, 0.7).logpdf(VALUES).sum())


@pytest.mark.parametrize(
    ("priors", "mu_prior", "sigma_prior"),
    [
        ("normal:3,2 --prior sigma=halfnormal:1", stats.norm(3, 2), stats.halfnorm()),
        ("normal:-8,1 --prior sigma=halfcauchy:1", stats.norm(-8, 1), stats.halfcauchy()),
        ("normal:5,1 --prior sigma=lognormal:0,0.3", stats.norm(5, 1), stats.lognorm(0.3)),
        ("laplace:4,0.5 --prior sigma=exponential:1", stats.laplace(4, 0.5), stats.expon()),
    ],
)
def test_normal_with_unknown_sigma_matches_a_grid(bayes, priors, mu_prior, sigma_prior):
    outcome = bayes(f"update normal {TYPED} --prior {priors} --json")
    mu, sigma = np.linspace(-16, 16, 1601), np.geomspace(0.05, 2000, 601)
    joint = mu_prior.pdf(mu)[:, None] * sigma_prior.pdf(sigma)
    for value in VALUES:
        joint = joint * stats.norm.pdf(value, mu[:, None], sigma)
    exact = outcome.facts["method"] != "sampled"
    for name, x, density in (
        ("mu", mu, integrate.simpson(joint, x=sigma)),
        ("sigma", sigma, integrate.simpson(joint, x=mu, axis=0)),
    ):
        below, row = integrate.cumulative_simpson(density, x=x, initial=0), outcome.rows[name]
        shares = np.interp([row["lower"], row["median"], row["upper"]], x, below / below[-1])
        assert shares == pytest.approx([0.025, 0.5, 0.975], abs=3e-4 if exact else 0.04)
        assert row["mean"] == pytest.approx(
            integrate.simpson(density * x, x=x) / below[-1], rel=1e-5 if exact else 0.03
        )
    if exact:
        assert outcome.facts["log_evidence"] == pytest.approx(np.log(below[-1]), abs=1e-5)


@pytest.mark.parametrize(
    "command", ["update beta A=3/10 B=1/2", "update dirichlet a=1 b=4 c=2", "update normal 1 2 4 7 3 5 4 4"]
)
def test_draws_on_request_agree_with_the_exact_rows(bayes, command):
    exact = bayes(f"{command} --draws-file draws.csv --json").json["rows"]
    drawn = bayes("summarize draws.csv --json").json["rows"]
    assert len(drawn) == len(exact)
    for row, draws in zip(exact, drawn):
        assert draws["mean"] == pytest.approx(row["mean"], abs=4 * draws["mcse"])
        assert draws["sd"] == pytest.approx(row["sd"], rel=0.1)
