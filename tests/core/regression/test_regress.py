"""Gaussian regressions against exact fractions, dense linear algebra and brute-force grids."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats


@pytest.fixture
def frame(tmp_path):
    random = np.random.default_rng(11)
    frame = pd.DataFrame(random.normal(1, 2, (30, 3)), columns=["a", "b", "c"])
    frame["g"] = np.repeat(list("pqrst"), [2, 4, 6, 8, 10])
    frame["y"] = (
        2 + 1.5 * frame.a - 0.1 * frame.b + frame.g.map(dict(zip("pqrst", [2, -1, 0, 1, -2]))) + random.normal(size=30)
    )
    frame.to_csv(tmp_path / "d.csv", index=False)
    return frame


def design(frame, *names):
    return np.c_[np.ones(len(frame)), frame[list(names)]]


def test_least_squares_keeps_its_digits_on_a_polynomial_of_degree_ten(bayes):
    random = np.random.default_rng(3)
    x, y = random.uniform(-9, -3, 80).round(6), random.normal(size=80).round(4)
    with mpmath.workdps(80):
        powers = mpmath.matrix([[mpmath.mpf(value) ** k for k in range(11)] for value in x])
        truth = [float(value) for value in mpmath.lu_solve(powers.T * powers, powers.T * mpmath.matrix(y.tolist()))]
    formula = "y ~ x + " + " + ".join(f"I(x^{k})" for k in range(2, 11))
    rows = bayes(f"regress '{formula}' --json", pd.DataFrame({"x": x, "y": y}).to_csv(index=False)).json["rows"]
    # Rounding the powers to doubles already moves the answer by about 1e-7 standard errors.
    for row, value in zip(rows, truth):
        assert row["mle"] == pytest.approx(value, abs=1e-5 * row["se"])


def test_flat_prior_gives_the_classical_intervals(bayes, frame):
    line, result = stats.linregress(frame.a, frame.y), bayes("regress 'y ~ a' d.csv --json")
    slope = result.rows["a"]
    assert (slope["mean"], slope["se"], result.facts["r2"]) == pytest.approx((line.slope, line.stderr, line.rvalue**2))
    assert (slope["lower"], slope["upper"]) == pytest.approx(stats.t(28, line.slope, line.stderr).interval(0.95))
    squares = ((frame.y - line.intercept - line.slope * frame.a) ** 2).sum()
    assert result.rows["sigma"]["upper"] == pytest.approx(np.sqrt(squares / stats.chi2(28).ppf(0.025)))


def averaged(y, covariance_of, loading_of, variance_of, nodes, log_prior):
    """The evidence, the nodes' weights, and one unknown's mean and sd, by dense algebra at every node."""
    logs, means, variances = [], [], []
    for node in nodes:
        covariance, loading = covariance_of(*node), loading_of(*node)
        solved = np.linalg.solve(covariance, np.c_[y, loading])
        logs.append(-(y @ solved[:, 0] + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2)
        means.append(loading @ solved[:, 0])
        variances.append(variance_of(*node) - loading @ solved[:, 1])
    logs = np.array(logs) + log_prior
    weights = special.softmax(logs)
    mean = weights @ means
    return special.logsumexp(logs), weights, mean, np.sqrt(weights @ (variances + (means - mean) ** 2))


def two_scales(first_prior, second_prior):
    u, v = (axis.ravel() for axis in np.meshgrid(np.arange(-1.5, 2, 0.06), np.arange(-17, 3.5, 0.12)))
    nodes = np.exp(np.c_[u, v])
    return nodes, first_prior.logpdf(nodes[:, 0]) + second_prior.logpdf(nodes[:, 1]) + u + v + np.log(0.06 * 0.12)


def test_random_intercepts_match_a_dense_grid(bayes, frame):
    x, z = design(frame, "a"), pd.get_dummies(frame.g).to_numpy(float)
    nodes, log_prior = two_scales(stats.halfnorm(0, 2), stats.expon())
    evidence, weights, mean, sd = averaged(
        frame.y.to_numpy(),
        lambda sigma, tau: 9 * x @ x.T + tau**2 * z @ z.T + sigma**2 * np.eye(30),
        lambda sigma, tau: tau**2 * z[:, 0],
        lambda sigma, tau: tau**2,
        nodes,
        log_prior,
    )
    priors = "--prior normal:0,3 --prior Intercept=normal:0,3 --prior sigma=halfnormal:2 --prior sd_g=exponential:1"
    result = bayes(f"regress 'y ~ a + (1|g)' d.csv {priors} --json")
    assert (result.facts["method"], result.facts["log_evidence"]) == ("quadrature", pytest.approx(evidence, abs=1e-6))
    assert (result.rows["g[p]"]["mean"], result.rows["g[p]"]["sd"]) == pytest.approx((mean, sd), rel=1e-6)
    assert [result.rows[name]["mean"] for name in ("sigma", "sd_g")] == pytest.approx(weights @ nodes, rel=1e-6)


@pytest.mark.parametrize("columns", [3, 20])
def test_hierarchical_prior_matches_a_dense_grid(bayes, columns):
    random = np.random.default_rng(columns)
    x = random.normal(size=(25, columns))
    y = x @ random.normal(0.5, 0.7, columns) + random.normal(size=25)
    nodes, log_prior = two_scales(stats.lognorm(0.25), stats.expon())
    evidence, weights, mean, sd = averaged(
        y,
        lambda sigma, tau: x @ (1 + tau**2 * np.eye(columns)) @ x.T + sigma**2 * np.eye(25),
        lambda sigma, tau: x.sum(axis=1) + tau**2 * x[:, 0],
        lambda sigma, tau: 1 + tau**2,
        nodes,
        log_prior,
    )
    table = pd.DataFrame(x).add_prefix("x").assign(y=y).to_csv(index=False)
    result = bayes("regress 'y ~ 0 + .' --prior hierarchical --prior sigma=lognormal:0,0.25 --json", table)
    assert result.facts["log_evidence"] == pytest.approx(evidence, abs=1e-6)
    assert (result.rows["x0"]["mean"], result.rows["x0"]["sd"]) == pytest.approx((mean, sd), rel=1e-6)
    assert result.rows["prior_sd"]["mean"] == pytest.approx(weights @ nodes[:, 1], rel=1e-6)


@pytest.mark.parametrize("columns", [2, 50])
def test_known_noise_and_normal_priors_are_exact(bayes, columns):
    random = np.random.default_rng(7)
    x, y, noise = random.normal(size=(20, columns)), random.normal(size=20), random.uniform(0.5, 2, 20)
    table = pd.DataFrame(x).add_prefix("x").assign(y=y, se=noise).to_csv(index=False)
    result = bayes("regress 'y ~ 0 + .' --sigma se --prior normal:0.3,2 --json", table)
    marginal = stats.multivariate_normal(0.3 * x.sum(axis=1), 4 * x @ x.T + np.diag(noise**2))
    covariance = np.linalg.inv(x.T / noise**2 @ x + np.eye(columns) / 4)
    mean = covariance @ (x.T @ (y / noise**2) + 0.3 / 4)
    assert result.facts["log_evidence"] == pytest.approx(marginal.logpdf(y), rel=1e-9)
    for column, truth in (("mean", mean), ("map", mean), ("sd", np.sqrt(np.diag(covariance)))):
        assert [row[column] for row in result.json["rows"]] == pytest.approx(truth, rel=1e-8)


@pytest.mark.parametrize("shape", [(40, 6), (12, 30)])
def test_the_laplace_mode_meets_the_conditions_for_a_lasso(bayes, shape):
    random = np.random.default_rng(2)
    x = random.normal(size=shape) * random.uniform(0.2, 5, shape[1]) + 3
    y = x[:, 0] - x[:, 1] + random.normal(size=len(x))
    table = pd.DataFrame(x).add_prefix("x").assign(y=y).to_csv(index=False)
    rows = bayes("regress 'y ~ .' --sigma 2 --prior laplace:0,0.2 --map-only --json", table).json["rows"]
    intercept, *slopes = (row["map"] for row in rows)
    residuals, slopes = y - intercept - x @ slopes, np.array(slopes)
    force = x.T @ residuals / 4 * 0.2
    assert residuals.sum() == pytest.approx(0, abs=1e-8)
    assert force[slopes != 0] == pytest.approx(np.sign(slopes[slopes != 0]), abs=1e-8)
    assert 0 < (slopes == 0).sum() < shape[1]
    assert np.abs(force[slopes == 0]).max() < 1


@pytest.mark.parametrize(
    ("prior", "oracle"),
    [("laplace:0,0.1", stats.laplace(0, 0.1)), ("t:3,1,0.2", stats.t(3, 1, 0.2)), ("halfnormal:1", stats.halfnorm())],
)
def test_any_prior_on_a_slope_matches_a_grid(bayes, frame, prior, oracle):
    def log_density(slope):
        return (
            oracle.logpdf(slope)
            - ((frame.y.to_numpy() - np.multiply.outer(slope, frame.b.to_numpy())) ** 2).sum(-1) / 50
        )

    grid = np.linspace(-4, 4, 80_001)
    weights = special.softmax(log_density(grid))
    row = bayes(f"regress 'y ~ 0 + b' d.csv --sigma 5 --prior b={prior} --json").rows["b"]
    assert row["mean"] == pytest.approx(weights @ grid, abs=4 * row["mcse"])
    assert row["map"] == pytest.approx(grid[weights.argmax()], abs=2e-4)
    assert min(row["ess_bulk"], row["ess_tail"]) >= 2000


@pytest.mark.parametrize("prior", ["flat", "ridge", "normal:0,2"])
def test_batches_and_shards_give_what_all_rows_give(bayes, frame, tmp_path, prior):
    """The first batch is too small to fit, and the base level comes last."""
    command = f"regress 'y ~ scale(a) * g + b' --prior {prior}"
    for name, part in {"1": frame[28:], "2": frame[10:28], "3": frame[:10]}.items():
        part[part.columns[::-1]].to_csv(tmp_path / f"{name}.csv", index=False)
        (tmp_path / f"{name}.json").write_text(bayes(f"{command} {name}.csv --json").out)
        assert bayes(f"{command} {name}.csv --state s.json --quiet").status == 0
    whole = bayes(f"{command} d.csv --json").rows
    for result in (
        bayes("summarize s.json --json"),
        bayes("regress --prior 1.json --prior 2.json --prior 3.json --json"),
    ):
        assert list(result.rows) == list(whole)
        for name, row in whole.items():
            assert (result.rows[name]["median"], result.rows[name]["upper"]) == pytest.approx(
                (row["median"], row["upper"]), rel=1e-6
            )
    assert bayes("regress --prior s.json --prior s.json").refused("share history")


def test_discount_and_count_are_weights(bayes, frame, tmp_path):
    (tmp_path / "old.json").write_text(
        bayes("regress 'y ~ a' --count k --json", frame[:15].assign(k=4).to_csv(index=False)).out
    )
    result = bayes("regress 'y ~ a' --prior old.json --discount 0.5 --json", frame[15:].to_csv(index=False))
    line = stats.linregress(*pd.concat([frame[:15], frame])[["a", "y"]].to_numpy().T)
    assert (result.rows["a"]["mean"], result.rows["a"]["se"], result.facts["n"]) == pytest.approx(
        (line.slope, line.stderr, 45)
    )


def test_leave_one_out_matches_refitting(bayes, frame):
    x, y, scores = design(frame, "a", "b"), frame.y.to_numpy(), []
    for row in range(30):
        others = np.arange(30) != row
        fit, (squares,), *_ = np.linalg.lstsq(x[others], y[others])
        scale = np.sqrt(squares / 26 * (1 + x[row] @ np.linalg.inv(x[others].T @ x[others]) @ x[row]))
        scores.append(stats.t(26, x[row] @ fit, scale).logpdf(y[row]))
    assert bayes("regress 'y ~ a + b' d.csv --loo --json").facts["elpd_loo"] == pytest.approx(sum(scores))
    smoothed = bayes("regress 'y ~ a + b' d.csv --prior a=normal:0,1000 --loo --json").facts
    assert smoothed["elpd_loo"] == pytest.approx(sum(scores), abs=0.3)


def test_leave_one_out_warns_of_a_row_that_decides_the_fit(bayes, frame):
    frame.loc[0, ["a", "y"]] = 60, -90
    assert "unreliable" in bayes("regress 'y ~ a' --prior auto --loo", frame.to_csv(index=False)).err


def test_predictions_match_the_prediction_interval(bayes, frame, tmp_path):
    x = design(frame, "a")
    fit, (squares,), *_ = np.linalg.lstsq(x, frame.y)
    spread = np.sqrt(squares / 28 * (1 + [1, 7] @ np.linalg.inv(x.T @ x) @ [1, 7]))
    (tmp_path / "f.json").write_text(bayes("regress 'y ~ a' d.csv --json").out)
    rows = bayes("predict f.json - --json", "a,b\nNA,1\n7,1\n").rows
    assert list(rows) == ["2"]
    assert (rows["2"]["lower"], rows["2"]["upper"]) == pytest.approx(stats.t(28, fit @ [1, 7], spread).interval(0.95))


@pytest.mark.parametrize("formula", ["y ~ a + (1|g)", "y ~ a + (a|g)"])
def test_an_unseen_group_gets_the_populations_spread(bayes, frame, tmp_path, formula):
    (tmp_path / "f.json").write_text(bayes(f"regress '{formula}' d.csv --draws-file draws.csv --json").out)
    draws = pd.read_csv(tmp_path / "draws.csv")
    rows = bayes("predict f.json - --json", "a,g\n0,t\n0,new\n").rows
    noise = (draws.sigma**2).mean()
    assert rows["1"]["sd"] == pytest.approx(np.sqrt((draws.Intercept + draws["g[t]"]).var() + noise), rel=0.06)
    assert rows["2"]["sd"] == pytest.approx(np.sqrt(draws.Intercept.var() + (draws.sd_g**2).mean() + noise), rel=0.08)


def test_an_unseen_factor_level_is_refused(bayes, frame, tmp_path):
    (tmp_path / "f.json").write_text(bayes("regress 'y ~ g' d.csv --json").out)
    assert bayes("predict f.json -", "g,x\nzebra,1\n").refused("zebra")


def test_moments_that_do_not_exist_are_null(bayes, frame):
    rows = bayes("regress 'y ~ a + (1|g)' d.csv --where g=s --prior flat --prior sd_g=halfcauchy:1 --json").rows
    assert (rows["sd_g"]["mean"], rows["Intercept"]["mean"]) == (None, None)
    assert rows["sd_g"]["median"] == pytest.approx(1, rel=1e-5)
    assert rows["a"]["sd"] > 0


def test_degenerate_fits(bayes):
    assert bayes("regress 'y ~ .'", "y,p,q\n1,1,2\n3,2,4\n2,3,6\n5,4,8\n").refused("p, q", "dependent")
    assert bayes("regress 'y ~ x' --prior ridge", "y,x\n1,1\n3,2\n5,3\n7,4\n").refused("exact", "--sigma")
    exact = bayes("regress 'y ~ x' --json", "y,x\n0.1,1\n0.2,2\n0.3,3\n").rows["x"]
    assert (exact["lower"], exact["upper"]) == pytest.approx((0.1, 0.1))
    assert bayes("regress 'y ~ .' --json", "y,p,q\n1,1,2\n3,2,7\n").rows["p"]["mean"] is None


def test_ratios_and_conflicts(bayes, frame):
    result = bayes("regress 'y ~ a' d.csv --prior normal:0,0.1 --json")
    ratio = bayes("regress 'y ~ a' d.csv --prior normal:0,0.1 --exp --json").rows["a"]
    assert ratio["upper"] == pytest.approx(np.exp(result.rows["a"]["upper"]))
    assert "conflicts with the data for a" in result.err


def test_a_sampler_that_gives_up_exits_with_3_and_saves_no_state(bayes, frame, tmp_path, monkeypatch):
    monkeypatch.setattr("bayescli.core.inference.run.RHAT_LIMIT", 0.9)
    monkeypatch.setattr("bayescli.core.inference.run._MOST_DRAWS_PER_EFFECTIVE", 1)
    result = bayes("regress 'y ~ a' d.csv --prior laplace:0,1 --state s.json --require 'a.mean<0'")
    assert (result.status, "sigma" in result.out, (tmp_path / "s.json").exists()) == (3, True, False)


def test_the_sampler_for_few_rows_agrees_with_the_general_one(bayes, monkeypatch):
    random = np.random.default_rng(6)
    x = random.normal(size=(8, 20))
    table = pd.DataFrame(x).add_prefix("x").assign(y=5 + 3 * x[:, 0] + random.normal(size=8)).to_csv(index=False)
    dual = bayes("regress 'y ~ .' --prior lasso --json", table).rows
    monkeypatch.setattr("bayescli.core.regression.samplers.gibbs.few_rows", lambda system: None)
    general = bayes("regress 'y ~ .' --prior lasso --json", table).rows
    assert dual != general
    for name, row in general.items():
        assert dual[name]["mean"] == pytest.approx(row["mean"], abs=4 * np.hypot(row["mcse"], dual[name]["mcse"]))
        assert dual[name]["sd"] == pytest.approx(row["sd"], rel=0.12)


def test_groups_that_explain_everything_are_refused(bayes, frame):
    frame["y"] = frame.groupby("g").y.transform("mean") + 2 * frame.a
    assert bayes("regress 'y ~ a + (1|g)'", frame.to_csv(index=False)).refused("--sigma")
