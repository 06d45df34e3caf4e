"""`update normal` against scipy.stats and grids."""

import numpy as np
import pytest
from scipy import integrate, stats

VALUES = np.array([4.1, 5.3, 4.8, 6.0, 3.9])
TYPED = " ".join(map(str, VALUES))


def matches(row, law, rel=1e-9):
    expected = [law.mean(), law.std(), *law.ppf([0.025, 0.5, 0.975])]
    return [row[key] for key in ("mean", "sd", "lower", "median", "upper")] == pytest.approx(expected, rel=rel)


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
