"""Sampled models, against grids on their few hyperparameters, symmetry, JAGS and `regress`."""

import numpy as np
import pytest
from models import table
from scipy import stats

from bayescli.core.model.solving import sampled

# Rubin (1981), "Estimation in parallel randomized experiments".
SCHOOLS = {"school": range(8), "y": [28, 8, -3, 7, -1, 1, 18, 12], "se": [15, 10, 16, 11, 9, 11, 10, 18]}
FUNNEL = "mu ~ normal(0, 5); tau ~ halfcauchy(5); effect[school] ~ normal(mu, tau); y ~ normal(effect[school], se)"


def assert_moments(row, mean, sd):
    assert row["mean"] == pytest.approx(mean, abs=0.09 * sd)
    assert row["sd"] == pytest.approx(sd, rel=0.1)


def moments(values, weights):
    mean = np.average(values + 0 * weights, weights=weights)
    return mean, np.sqrt(np.average((values - mean) ** 2 + 0 * weights, weights=weights))


@pytest.mark.parametrize("way", ["proposals", "dense steps", "slim steps"])
def test_a_funnel_written_centred(bayes, monkeypatch, way):
    if way != "proposals":
        monkeypatch.setattr(sampled, "_BAR_WHERE_STEPS_ARE_CHEAP", 99)
        monkeypatch.setattr(sampled, "MOST_PROPOSED_DIMENSIONS", 0)
        monkeypatch.setattr("bayescli.core.inference.engine.MOST_PROPOSED_DIMENSIONS", 0)
        monkeypatch.setattr(sampled, "_MOST_DENSE", 0 if way == "slim steps" else 99)
    mu, tau = np.linspace(-25, 30, 221)[:, None], np.arange(0.025, 120, 0.05)
    rows = stats.norm.pdf(SCHOOLS["y"], mu[..., None], np.hypot(tau[:, None], SCHOOLS["se"])).prod(axis=-1)
    joint = stats.norm.pdf(mu, 0, 5) * stats.halfcauchy.pdf(tau, scale=5) * rows
    outcome = bayes(f"model '{FUNNEL}' --below 1 --null tau=0 --json", table(**SCHOOLS))
    assert_moments(outcome.rows["mu"], *moments(mu, joint))
    assert outcome.rows["tau"]["p_below"] == pytest.approx(joint[:, tau < 1].sum() / joint.sum(), abs=0.03)
    evidence, pooled = joint.sum() * 0.25 * 0.05, (stats.norm.pdf(mu[:, 0], 0, 5) * rows[:, 0]).sum() * 0.25
    assert outcome.facts["log_evidence"] == pytest.approx(np.log(evidence), abs=0.05)
    assert outcome.facts["log10_bayes_factor"] == pytest.approx(np.log10(evidence / pooled), abs=0.025)


@pytest.mark.parametrize("unit", [1e-7, 1e8])
def test_units_make_no_difference(bayes, unit):
    scaled = SCHOOLS | {name: np.array(SCHOOLS[name]) * unit for name in ("y", "se")}
    plain = bayes(f"model '{FUNNEL}' --json", table(**SCHOOLS)).rows["effect[0]"]
    row = bayes(f"model '{FUNNEL.replace('5)', f'{5 * unit})')}' --json", table(**scaled)).rows["effect[0]"]
    assert_moments(row, plain["mean"] * unit, plain["sd"] * unit)


def test_a_strength_that_may_be_endless(bayes):
    y, n = np.array([0, 1, 2, 2, 5, 9, 4, 1]), 20
    m, log_k = np.arange(0.002, 1, 0.004)[:, None], np.arange(0.02, 30, 0.04)
    k = np.exp(log_k)
    joint = np.exp(-log_k / 2) * stats.betabinom.pmf(y[:, None, None], n, m * k, (1 - m) * k).prod(axis=0)
    model = (
        "m ~ uniform(0, 1); k ~ pareto(0.5, 1); p[row] ~ beta(m * k, (1 - m) * k); y ~ binomial(20, p[row]); g = log(k)"
    )
    rows = bayes(f"model '{model}' --json", table(y=y)).rows
    assert_moments(rows["m"], *moments(m, joint))
    assert_moments(rows["g"], *moments(log_k, joint))
    assert rows["k"]["mean"] is None


def test_the_parts_of_a_mixture_trade_places(bayes):
    random = np.random.default_rng(1)
    y = random.normal(random.choice([-4, 0, 5], 150)).round(2)
    priors = "a ~ normal(0, 5); b ~ normal(0, 5); c ~ normal(0, 5); w ~ beta(1, 2); v ~ beta(1, 1)"
    rows = bayes(
        f"model '{priors}; y ~ mixture(w, normal(a, 1), mixture(v, normal(b, 1), normal(c, 1)))' --above 2.5 --json",
        table(y=y),
    ).rows
    assert [rows[name]["p_above"] for name in "abc"] == pytest.approx([1 / 3] * 3, abs=0.04)


def test_a_factor_and_its_loading_change_sign_together(bayes):
    g = np.repeat(np.arange(6), 3)
    y = np.random.default_rng(2).normal(np.array([3, -2, 1, -4, 2, 0])[g], 0.3).round(2)
    model = "loading ~ normal(0, 3); f[g] ~ normal(0, 1); y ~ normal(loading * f[g], 0.3)"
    row = bayes(f"model '{model}' --above 0 --ess 600 --json", table(g=g, y=y)).rows["loading"]
    assert row["p_above"] == pytest.approx(0.5, abs=0.07)


def test_each_label_may_have_two_humps(bayes):
    y = np.array([0.1, 2.2, 2.6, -0.4, 3.0, 6.0])
    model = "f[row] ~ mixture(0.7, normal(0, 0.1), normal(0, 3)); y ~ normal(f[row], 1)"
    rows = bayes(f"model '{model}' --ess 500 --json", table(y=y)).rows
    variances = np.array([[0.01], [9]])
    shares = np.array([[0.7], [0.3]]) * stats.norm.pdf(y, 0, np.sqrt(variances + 1))
    means = (shares * y * variances / (variances + 1)).sum(axis=0) / shares.sum(axis=0)
    assert [rows[f"f[{row}]"]["mean"] for row in range(1, 7)] == pytest.approx(means, abs=0.2)


def test_a_frequency_is_found_among_its_aliases(bayes):
    random = np.random.default_rng(3)
    t = random.uniform(0, 30, 80).round(2)
    model = "size ~ halfnormal(3); w ~ uniform(0, 10); p ~ uniform(-pi, pi); y ~ normal(size * sin(w * t + p), 1)"
    row = bayes(f"model '{model}' --json", table(t=t, y=random.normal(1.5 * np.sin(4.3 * t + 1)).round(2))).rows["w"]
    assert 4.2 < row["lower"] < row["upper"] < 4.4


@pytest.mark.parametrize("rows", [4, 40])
def test_flat_priors_give_least_squares_on_years(bayes, rows):
    year = 2000 + np.arange(rows)
    y = np.random.default_rng(5).normal(year / 2, 5).round(1)
    row = bayes(
        "model 'a ~ flat(); b ~ flat(); s ~ logflat(); y ~ normal(a + b * year, s)' --json", table(year=year, y=y)
    ).rows["b"]
    fit = stats.linregress(year, y)
    assert row["median"] == pytest.approx(fit.slope, abs=0.12 * fit.stderr)
    assert row["sd"] == (None if rows == 4 else pytest.approx(fit.stderr * np.sqrt(38 / 36), rel=0.06))


def test_data_in_units_far_from_the_priors(bayes):
    dose = np.tile(2.0 ** np.arange(8), 5) * 1e-8
    rate = np.random.default_rng(6).normal(2e-7 * dose / (6e-8 + dose), 1e-8)
    model = "top ~ halfnormal(1); half ~ halfnormal(1); s ~ halfnormal(1); rate ~ normal(top * dose / (half + dose), s)"
    assert bayes(f"model '{model}' --json", table(dose=dose, rate=rate)).rows["top"]["median"] == pytest.approx(
        2e-7, rel=0.05
    )


def test_errors_in_a_predictor(bayes):
    """With the true values integrated out, each row is a pair of normals."""
    random = np.random.default_rng(7)
    true = random.normal(size=40)
    x, y = random.normal(true, 0.5).round(2), random.normal(2 * true, 0.3).round(2)
    b, s = np.linspace(1, 3.5, 126)[:, None], np.arange(0.005, 2, 0.01)
    rows = stats.norm.logpdf(y[:, None, None], 0.8 * b * x[:, None, None], np.sqrt(s**2 + 0.2 * b**2)).sum(axis=0)
    joint = np.exp(rows) * stats.norm.pdf(b, 0, 5) * stats.norm.pdf(s, 0, 2)
    model = (
        "u[row] ~ normal(0, 1); x ~ normal(u[row], 0.5); y ~ normal(b * u[row], s); b ~ normal(0, 5); s ~ halfnormal(2)"
    )
    found = bayes(f"model '{model}' --json", table(x=x, y=y)).rows
    assert_moments(found["b"], *moments(b, joint))
    assert_moments(found["s"], *moments(s, joint))


def test_what_cannot_be_sampled_ends_in_status_3(bayes):
    model = "f[row] ~ normal(0, 1); y ~ normal(f[row]^2, 0.0001)"
    outcome = bayes(f"model '{model}' --ess 100 --get f[1].mean", table(y=[1, 2, 0.5, 3, 1.5, 0.7, 2.5, 1.1]))
    assert (outcome.status == 3 and "f[" in outcome.err) or abs(float(outcome.out)) < 0.4


# The data of three BUGS examples: Bliss (1935), Margolin et al. (1981) and Spiegelhalter et al. (1996).
# The means and sds are from 40,000 draws by JAGS 4.3.
BUGS = {
    "beetles": (
        "a ~ normal(0, 100); b ~ normal(0, 100); r ~ binomial(n, 1 - exp(-exp(a + b * x)))",
        {
            "x": [1.6907, 1.7242, 1.7552, 1.7842, 1.8113, 1.8369, 1.8610, 1.8839],
            "n": [59, 60, 62, 56, 63, 59, 62, 60],
            "r": [6, 13, 18, 28, 52, 53, 61, 60],
        },
        {"a": (-39.82, 3.21), "b": (22.18, 1.78)},
    ),
    "salmonella": (
        "a ~ normal(0, 1000); b ~ normal(0, 1000); g ~ normal(0, 1000); tau ~ gamma(0.001, 0.001); s = 1 / sqrt(tau);"
        "e[row] ~ normal(0, s); y ~ poisson(exp(a + b * log(dose + 10) + g * dose + e[row]))",
        {
            "dose": np.repeat([0, 10, 33, 100, 333, 1000], 3),
            "y": [15, 21, 29, 16, 18, 21, 16, 26, 33, 27, 41, 60, 33, 38, 41, 20, 27, 42],
        },
        {"a": (2.175, 0.359), "b": (0.3108, 0.097), "g": (-0.0009759, 0.000429), "s": (0.2585, 0.0813)},
    ),
    "surgical": (
        "mu ~ normal(0, 1000); tau ~ gamma(0.001, 0.001); s = 1 / sqrt(tau); b[row] ~ normal(mu, s);"
        "p[row] = expit(b[row]); r ~ binomial(n, p[row])",
        {
            "n": [47, 148, 119, 810, 211, 196, 148, 215, 207, 97, 256, 360],
            "r": [0, 18, 8, 46, 8, 13, 9, 31, 14, 8, 29, 24],
        },
        {"mu": (-2.555, 0.154), "p[1]": (0.05311, 0.0196), "s": (0.4043, 0.158)},
    ),
}


@pytest.mark.parametrize("name", BUGS)
def test_the_bugs_examples(bayes, name):
    model, columns, expected = BUGS[name]
    rows = bayes(f"model '{model}' --json", table(**columns)).rows
    for row, (mean, sd) in expected.items():
        assert_moments(rows[row], mean, sd)


@pytest.mark.parametrize(
    ("formula", "flags", "observed", "further"),
    [
        ("y ~ x", "--prior sigma=halfnormal:2", "y ~ normal(eta, sigma)", "sigma ~ halfnormal(2)"),
        ("log(y) ~ x", "--prior sigma=halfnormal:2", "log(y) ~ normal(eta, sigma)", "sigma ~ halfnormal(2)"),
        ("k ~ x", "--family poisson", "k ~ poisson(exp(eta))", ""),
        (
            "y ~ x + (1|g)",
            "--prior sigma=halfnormal:2 --prior sd_g=exponential:1",
            "y ~ normal(eta + u[g], sigma)",
            "sigma ~ halfnormal(2); sd_g ~ exponential(1); u[g] ~ normal(0, sd_g)",
        ),
    ],
)
def test_a_regression_written_out(bayes, formula, flags, observed, further):
    random = np.random.default_rng(4)
    x, g = random.normal(size=60).round(2), np.arange(60) % 5
    data = table(x=x, g=g, y=random.normal(8 + x + g / 2).round(2), k=random.poisson(np.exp(1 + x / 2)))
    regression = bayes(
        f"regress '{formula}' --prior normal:0,2 --prior Intercept=normal:0,9 {flags} --loo --json", data
    )
    priors = f"Intercept ~ normal(0, 9); slope ~ normal(0, 2); eta = Intercept + slope * x; {further}"
    model = bayes(f"model '{priors}; {observed}' --loo --json", data)
    for row, theirs in (("Intercept", "Intercept"), ("slope", "x")):
        assert_moments(model.rows[row], regression.rows[theirs]["mean"], regression.rows[theirs]["sd"])
    assert model.facts["log_evidence"] == pytest.approx(regression.facts["log_evidence"], abs=0.05)
    assert model.facts["elpd_loo"] == pytest.approx(regression.facts["elpd_loo"], abs=0.4)
