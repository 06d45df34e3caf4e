"""Small models, against closed forms and plain grids."""

import numpy as np
import pytest
from models import table
from scipy import special, stats

CLOSED_FORMS = {
    "x ~ beta(0.5, 0.5); 0 ~ binomial(10, x)": stats.beta(0.5, 10.5),
    "x ~ beta(0.01, 0.01); 0 ~ binomial(10, x)": stats.beta(0.01, 10.01),
    "x ~ beta(1, 1); 3000 ~ binomial(1e9, x)": stats.beta(3001, 1e9 - 2999),
    "x ~ gamma(0.001, 0.001); [3, 4, 0] ~ poisson(x)": stats.gamma(7.001, scale=1 / 3.001),
    "x ~ pareto(1, 1); [3, 9, 4] ~ uniform(0, x)": stats.pareto(4, scale=9),
    "x ~ t(2.2, 5, 1e-6)": stats.t(2.2, 5, 1e-6),
    "x ~ lognormal(0, 3)": stats.lognorm(3),
    "x ~ normal(0, 1, lower=40)": stats.truncnorm(40, np.inf),
    "x ~ normal(0, 1, upper=-1)": stats.truncnorm(-np.inf, -1),
    "x ~ flat(); s ~ logflat(); [1, 2, 4, 7] ~ normal(x, s)": stats.t(3, 3.5, np.sqrt(7) / 2),
    "a ~ flat(); x ~ flat(); [1, 3, 2, 5, 4] ~ normal(a + x * [2001, 2002, 2003, 2004, 2005], 1)": stats.norm(
        0.8, 0.1**0.5
    ),
    "u ~ normal(0, 1); x = exp(2 * u)": stats.lognorm(2),
    "u ~ normal(0, 1); x = u^2": stats.chi2(1),
    "u ~ beta(4, 8); x = u / (1 - u)": stats.betaprime(4, 8),
    "x ~ flat(); [500.01, 500.99, 500.4] ~ uniform(x - 0.5, x + 0.5)": stats.uniform(500.49, 0.02),
    "r ~ gamma(0.01, 0.01); 0 ~ poisson(100 * r); x = log(r)": stats.loggamma(0.01, loc=-np.log(100.01)),
    "p ~ beta(1, 1); 100000 ~ binomial(100000, p); x = 1 - p": stats.beta(1, 100001),
    "x ~ poisson(5); 300 ~ binomial(x, 0.5)": stats.poisson(2.5, loc=300),
    "x ~ poisson(1e6)": stats.poisson(1e6),
    "p ~ beta(5, 5); 3 ~ binomial(10, p); x ~ binomial(20, p)": stats.betabinom(20, 8, 12),
    "r ~ gamma(2, 0.01); x ~ poisson(r)": stats.nbinom(2, 0.01 / 1.01),
    "x ~ integer(-7, 4)": stats.randint(-7, 5),
}


@pytest.mark.parametrize("model", CLOSED_FORMS)
def test_closed_forms(bayes, model):
    outcome, oracle = bayes(f"model '{model}' --json"), CLOSED_FORMS[model]
    found = [outcome.rows["x"][name] for name in ("mean", "sd", "lower", "median", "upper")]
    expected = [oracle.mean(), oracle.std(), *oracle.ppf([0.025, 0.5, 0.975])]
    assert found == pytest.approx(expected, rel=5e-5, abs=1e-5 * oracle.std())
    assert outcome.facts["method"] in ("exact", "quadrature")


@pytest.mark.parametrize(
    ("model", "mean", "sd"),
    [
        ("x ~ t(2, 1, 1)", 1, None),
        ("u ~ cauchy(0, 1); x = 2 * u", None, None),
        ("u ~ t(3, 0, 1); x = exp(u)", None, None),
        ("p ~ beta(0.5, 0.5); 10 ~ binomial(10, p); x = p / (1 - p)", None, None),
        ("u ~ t(2, 0, 0.01); v ~ normal(0, 1); x = u + v", 0, None),
        ("f ~ bernoulli(1e-6); c ~ lognormal(20, 1); v ~ normal(0, 1); x = f * c + v", None, None),
        ("u ~ normal(0, 1); x = 1 / u", None, None),
        ("x ~ flat(); s ~ logflat(); [1, 2, 4] ~ normal(x, s)", 7 / 3, None),
        ("x ~ flat(); s ~ logflat(); [1, 2] ~ normal(x, s)", None, None),
        ("r ~ gamma(1, 1); x ~ exponential(r)", None, None),
        ("x ~ cauchy(0, 2.5); [0, 1] ~ bernoulli(expit(x * [-1, 1]))", None, None),
        ("a ~ normal(0, 1); b ~ normal(0, 1); u ~ t(2, 0, 1); x = a + b + u", 0, None),
    ],
)
def test_moments_that_do_not_exist(bayes, model, mean, sd):
    row = bayes(f"model '{model}' --json").rows["x"]
    assert (row["mean"], row["sd"]) == (mean if mean is None else pytest.approx(mean, abs=0.06), sd)


@pytest.mark.parametrize(
    "model",
    [
        "x ~ flat(); s ~ logflat(); 1 ~ normal(x, s)",
        "x ~ normal(0, 9); s ~ halfnormal(1); [2, 2, 2, 2] ~ normal(x, s)",
        "a ~ flat(); b ~ flat(); [0, 0, 1, 1] ~ bernoulli(expit(a + b * [1, 2, 3, 4]))",
        "a ~ flat(lower=0); b ~ flat(lower=0); [1, 5, 3, 8] ~ beta_binomial(20, a, b)",
        "a ~ flat(); b ~ flat(); c ~ flat(); [1, 2] ~ normal(a + b + c, 1)",
        "m ~ normal(0, 9); s ~ logflat(); u[row] ~ normal(m, s); [28, 8, -3, 7] ~ normal(u[row], 10)",
    ],
)
def test_an_improper_posterior_is_refused(bayes, model):
    assert bayes(f"model '{model}'").refused("improper")


def test_a_logit_keeps_its_digits_where_its_chance_rounds_to_one(bayes):
    row = bayes("model 'p ~ beta(0.01, 0.01); 10 ~ binomial(10, p); x = logit(p)' --json").rows["x"]
    expected = special.digamma(10.01) - special.digamma(0.01), np.sqrt(special.polygamma(1, [10.01, 0.01]).sum())
    assert (row["mean"], row["sd"]) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("model", "mean", "evidence"),
    [
        ("x ~ uniform(0, 100); [50.1, 50.9] ~ uniform(abs(x) - 0.5, abs(x) + 0.5)", 50.5, 0.002),
        ("x ~ normal(0, 1); 1 ~ bernoulli(x > 5)", stats.truncnorm(5, np.inf).mean(), stats.norm.sf(5)),
        ("x ~ uniform(0, 1000); 1 ~ bernoulli(if(abs(x - 300) < 0.5, 0.9, 0.0001))", 319.97 / 0.9999, 0.0009999),
    ],
)
def test_steps_in_the_density(bayes, model, mean, evidence):
    outcome = bayes(f"model '{model}' --json")
    assert (outcome.rows["x"]["mean"], np.exp(outcome.facts["log_evidence"])) == pytest.approx(
        (mean, evidence), rel=3e-4 if outcome.facts["method"] == "quadrature" else 0.02
    )


def test_a_test_of_one_unknown_is_an_exact_probability(bayes):
    rows = bayes("model 'u ~ normal(0, 1); far = u > 3; gain = max(u, 0)' --above 0 --json").rows
    assert rows["far"]["mean"] == pytest.approx(stats.norm.sf(3), rel=1e-5)
    assert (rows["gain"]["mean"], rows["gain"]["p_above"]) == pytest.approx((stats.norm.pdf(0), 0.5), rel=1e-6)
    assert rows["gain"]["map"] == rows["gain"]["lower"] == rows["u"]["mean"] == 0


def test_the_mode_and_the_shortest_interval_of_a_function(bayes):
    found = bayes("model 'u ~ normal(0, 0.5); x = exp(u)' --interval hdi --json").rows["x"]
    oracle = stats.lognorm(0.5)
    assert found["map"] == pytest.approx(np.exp(-0.25), rel=1e-4)
    assert np.diff(oracle.cdf([found["lower"], found["upper"]])) == pytest.approx(0.95, rel=1e-5)
    assert oracle.pdf(found["lower"]) == pytest.approx(oracle.pdf(found["upper"]), rel=1e-3)


def test_a_network_of_outcomes(bayes):
    wet = "if(rain, if(hose, 0.99, 0.8), if(hose, 0.9, 0))"
    outcome = bayes(
        f"model 'rain ~ bernoulli(0.2); hose ~ bernoulli(if(rain, 0.01, 0.4)); 1 ~ bernoulli({wet})' --json"
    )
    rainy, dry = 0.2 * (0.01 * 0.99 + 0.99 * 0.8), 0.8 * 0.4 * 0.9
    assert outcome.rows["rain"]["mean"] == pytest.approx(rainy / (rainy + dry))
    assert outcome.facts["log_evidence"] == pytest.approx(np.log(rainy + dry))


@pytest.mark.parametrize(
    ("model", "row"),
    [
        ("b ~ mixture(0.5, point(0), normal(0, 1))", "b==0"),
        ("m ~ bernoulli(0.5); b ~ normal(0, if(m, 1e-5, 1))", "m"),
    ],
)
def test_a_spike_is_weighed_against_a_slab(bayes, model, row):
    spike, slab = stats.norm.pdf(1, 0, [0.5, 1.25**0.5])
    found = bayes(f"model '{model}; 1 ~ normal(b, 0.5)' --json").rows
    assert (found[row]["mean"], found["b"]["map"]) == pytest.approx((spike / (spike + slab), 0), abs=1e-6)


def test_a_change_point(bayes):
    y = np.array([5, 3, 6, 4, 4, 1, 0, 2, 1, 0])
    model = f"k ~ integer(1, 9); a ~ exponential(1); b ~ exponential(1); {y.tolist()} ~ poisson(if(row <= k, a, b))"
    outcome, k = bayes(f"model '{model}' --json"), np.arange(1, 10)
    early, late = np.cumsum(y)[:-1] + 1, y.sum() - np.cumsum(y)[:-1] + 1
    logs = special.gammaln(early) - early * np.log(k + 1) + special.gammaln(late) - late * np.log(11 - k)
    chances = special.softmax(logs)
    assert (outcome.rows["k"]["mean"], outcome.rows["a"]["mean"]) == pytest.approx(chances @ np.c_[k, early / (k + 1)])
    assert outcome.facts["log_evidence"] == pytest.approx(
        special.logsumexp(logs) - special.gammaln(y + 1).sum() - np.log(9)
    )


def test_many_humps_of_one_unknown(bayes):
    x = np.linspace(-14, 16, 600_001)
    density = stats.norm.pdf(x, 1, 2) * stats.norm.pdf(0.5, np.sin(3 * x), 0.05)
    outcome = bayes("model 'x ~ normal(1, 2); 0.5 ~ normal(sin(3 * x), 0.05)' --above 1.5 --json")
    assert outcome.rows["x"]["p_above"] == pytest.approx(density[x > 1.5].sum() / density.sum(), rel=1e-5)
    assert outcome.facts["log_evidence"] == pytest.approx(np.log(np.trapezoid(density, x)), abs=1e-6)


def test_an_expression_of_two_is_drawn_from_the_joint_posterior(bayes):
    model = "a ~ flat(); b ~ flat(); [1, 3, 2, 5, 4] ~ normal(a + b * [11, 12, 13, 14, 15], 1); at13 = a + 13 * b"
    row = bayes(f"model '{model}' --json").rows["at13"]
    assert (row["mean"], row["sd"]) == pytest.approx((3, 0.2**0.5), abs=0.015)


def test_truncated_draws_far_in_a_tail(bayes):
    model = "a ~ normal(0, 1, lower=9); b ~ poisson(3, lower=20); c ~ gamma(2, 1, upper=0.01); d ~ normal(a, 1)"
    rows = bayes(f"model '{model}' --json").rows
    counts = np.arange(20, 60)
    expected = [
        stats.truncnorm(9, np.inf).mean(),
        np.average(counts, weights=stats.poisson(3).pmf(counts)),
        stats.gamma(2).expect(ub=0.01, conditional=True),
    ]
    assert [rows[name]["mean"] for name in "abc"] == pytest.approx(expected, rel=0.006)


@pytest.mark.parametrize(
    ("model", "modes"),
    [
        ("p ~ beta(5, 5); 3 ~ binomial(10, p)", [7 / 18]),
        ("p ~ uniform(0, 1); 0 ~ binomial(10, p)", [0]),
        ("n ~ integer(1, 1000); 60 ~ integer(1, n)", [60]),
        ("m ~ flat(); s ~ flat(lower=0); [1, 2, 6] ~ normal(m, s); v = s^2", [3, (14 / 3) ** 0.5, 14 / 3]),
        (
            "a ~ laplace(0, 0.2); b ~ laplace(0, 0.2); [1, 2, 3] ~ normal(a * [1, 2, 3] + b * [1, 0, -1], 1)",
            [9 / 14, 0],
        ),
    ],
)
def test_the_joint_mode(bayes, model, modes):
    assert [row["map"] for row in bayes(f"model '{model}' --map-only --json").json["rows"]] == pytest.approx(
        modes, abs=1e-6
    )


@pytest.mark.parametrize(
    "model",
    [
        "m ~ normal(0, 1); s ~ halfnormal(1); 1 ~ normal(m, s)",
        "s ~ halfnormal(1); u[row] ~ normal(0, s); [1, 2] ~ normal(u[row], 1)",
        "a ~ flat(); b ~ flat(); 1 ~ normal(a + b, 1)",
    ],
)
def test_no_joint_mode(bayes, model):
    assert bayes(f"model '{model}' --map-only").refused("--map-only")


@pytest.mark.parametrize("unit", [1, 1e15])
def test_gamma_rates_are_integrated_out(bayes, unit):
    g, hours, y = np.array([0, 0, 1, 2, 2]), np.array([2.0, 5, 1, 8, 3]), np.array([1, 6, 0, 30, 9])
    model = f"a ~ exponential(1); rate[g] ~ gamma(a, {unit}); y ~ poisson(rate[g] * hours)"
    outcome = bayes(f"model '{model}' --json", table(g=g, hours=hours * unit, y=y))

    shape, log_rate = np.linspace(1e-3, 12, 600)[:, None], np.linspace(-60, 4, 8000)
    priors = stats.gamma.pdf(np.exp(log_rate), shape) * np.exp(log_rate) * (log_rate[1] - log_rate[0])
    rows = stats.poisson.pmf(y[:, None], hours[:, None] * np.exp(log_rate))
    marginals = np.array([priors @ rows[g == label].prod(axis=0) for label in range(3)])
    weights = np.exp(-shape[:, 0]) * marginals.prod(axis=0)
    assert outcome.rows["a"]["mean"] == pytest.approx(np.average(shape[:, 0], weights=weights), rel=1e-3)
    assert outcome.facts["log_evidence"] == pytest.approx(np.log(weights.sum() * 0.02), abs=2e-3)
    rates = priors @ (rows[2] * np.exp(log_rate)) / marginals[1]
    assert outcome.rows["rate[1]"]["mean"] * unit == pytest.approx(np.average(rates, weights=weights), rel=0.05)


@pytest.mark.parametrize(("chance", "power"), [("p[g]", 1), ("p[g]^2", 2)])
def test_only_a_chance_itself_is_conjugate(bayes, chance, power):
    model = f"p[g] ~ beta(2, 1); y ~ binomial(n, {chance})"
    row = bayes(f"model '{model}' --json", table(g=[0, 0, 1], n=[5, 7, 4], y=[1, 2, 4])).rows["p[0]"]
    p = np.linspace(0, 1, 2001)
    assert row["mean"] == pytest.approx(np.average(p, weights=p * stats.binom.pmf(3, 12, p**power)), abs=0.01)
