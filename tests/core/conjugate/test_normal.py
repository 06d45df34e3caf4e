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


@pytest.mark.parametrize("noise", ["--sigma 1.5", "--prior sigma=lognormal:0,0.5"])
def test_a_prediction_under_any_prior_on_the_mean(bayes, noise):
    groups = {"a": [1, 2], "b": [7, 9, 8]}
    text = "g,x\n" + "".join(f"{name},{x}\n" for name, values in groups.items() for x in values)
    saved = bayes(f"update normal --value x --by g --prior mu=cauchy:0,1 {noise} --json", text).out
    rows = bayes("predict --above 3 --ess 10000 --json", saved).rows
    mu, sigma = np.linspace(-20, 30, 1001)[:, None], np.linspace(0.02, 12, 600) if "prior" in noise else 1.5
    for name, values in groups.items():
        weights = stats.cauchy.pdf(mu) * stats.lognorm.pdf(sigma, 0.5)
        weights *= np.prod([stats.norm.pdf(x, mu, sigma) for x in values], axis=0)
        weights /= weights.sum()
        mean = (weights * mu).sum()
        assert rows[name]["mean"] == pytest.approx(mean, abs=0.06)
        assert rows[name]["sd"] == pytest.approx(np.sqrt((weights * ((mu - mean) ** 2 + sigma**2)).sum()), rel=0.04)
        assert rows[name]["p_above"] == pytest.approx((weights * stats.norm.sf(3, mu, sigma)).sum(), abs=0.015)
