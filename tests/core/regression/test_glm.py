"""Binomial and Poisson regressions against brute-force grids and scipy's optimiser."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from bayescli.core.regression.likelihood.expansion import Expansion

SEPARATED = "x,y\n-2,0\n-1,0\n-0.5,0\n0.5,1\n1,1\n2,1\n"


def log_likelihood(family, frame, intercept, slope):
    eta = np.multiply.outer(slope, frame.x.to_numpy()) + np.asarray(intercept)[..., None]
    if family == "poisson":
        return stats.poisson.logpmf(frame.y, frame.n.to_numpy() * np.exp(eta)).sum(axis=-1)
    return stats.binom.logpmf(frame.y, frame.n, special.expit(eta)).sum(axis=-1)


@pytest.mark.parametrize(("family", "formula"), [("binomial", "y/n ~ x"), ("poisson", "y ~ x + offset(log(n))")])
def test_a_skewed_posterior_matches_a_grid(bayes, family, formula):
    frame = pd.DataFrame({"x": [-0.9, -0.3, 0.1, 0.7], "n": [5, 5, 6, 5], "y": [0, 1, 3, 5]})
    rows = bayes(f"regress '{formula}' --family {family} --prior flat --json", frame.to_csv(index=False)).rows
    intercepts, slopes = np.meshgrid(np.linspace(-6, 8, 300), np.linspace(-3, 40, 900))
    weights = special.softmax(log_likelihood(family, frame, intercepts, slopes))
    peak = optimize.minimize(lambda b: -log_likelihood(family, frame, *b), [0, 1], method="Nelder-Mead", tol=1e-10).x
    assert rows["x"]["mean"] == pytest.approx((weights * slopes).sum(), abs=4 * rows["x"]["mcse"])
    assert rows["x"]["mean"] > rows["x"]["mle"] + 4 * rows["x"]["mcse"]
    for column in ("mle", "map"):
        assert (rows["Intercept"][column], rows["x"][column]) == pytest.approx(peak, abs=1e-6)


def test_separation_is_refused_under_a_flat_prior(bayes):
    assert bayes("regress 'y ~ x' --family binomial --prior flat", SEPARATED).refused("separated by x")
    assert bayes("regress 'y ~ g' --family poisson --prior flat", "g,y\na,3\na,1\nb,0\nb,0\n").refused("g[b]")


def test_separated_data_leave_a_cauchy_prior_its_tail(bayes):
    row = bayes("regress 'y ~ 0 + x' --family binomial --prior cauchy:0,2.5 --above 20 --json", SEPARATED).rows["x"]
    slopes = stats.cauchy(0, 2.5).ppf((np.arange(200_000) + 0.5) / 200_000)
    weights = special.expit(np.outer(slopes, [0.5, 1, 2])).prod(axis=1) ** 2
    assert row["p_above"] == pytest.approx(weights[slopes > 20].sum() / weights.sum(), abs=0.03)
    assert (row["mean"], row["mle"]) == (None, None)


def test_the_lasso_mode_of_a_logistic_model(bayes):
    random = np.random.default_rng(4)
    x = random.normal(size=(80, 5))
    y = random.binomial(1, special.expit(2 * x[:, 0]))
    table = pd.DataFrame(x).add_prefix("x").assign(y=np.where(y, "yes", "no")).to_csv(index=False)
    rows = bayes("regress 'y ~ .' --family binomial --prior laplace:0,0.2 --map-only --json", table).json["rows"]
    intercept, *slopes = (row["map"] for row in rows)
    force, slopes = 0.2 * x.T @ (y - special.expit(intercept + x @ slopes)), np.array(slopes)
    assert force[slopes != 0] == pytest.approx(np.sign(slopes[slopes != 0]), abs=1e-7)
    assert np.abs(force[slopes == 0]).max() < 1


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_the_expansion_for_many_rows_changes_no_draw(bayes, monkeypatch, family):
    random = np.random.default_rng(8)
    x = random.normal(size=(21_000, 2))
    table = (
        pd.DataFrame(x, columns=["a", "b"]).assign(y=random.binomial(1, special.expit(x[:, 0] - 4))).to_csv(index=False)
    )
    command, rough, used = f"regress 'y ~ .' --family {family} --ess 200 --json", Expansion.estimate, []
    quick = bayes(command, table).rows

    def checked(expansion, at):
        (value, margins), exact = rough(expansion, at), expansion.value(at)
        used.append((np.abs(value - exact) <= margins).all())
        return exact, 0 * margins

    monkeypatch.setattr(Expansion, "estimate", checked)
    for name, row in bayes(command, table).rows.items():
        assert row["median"] == pytest.approx(quick[name]["median"], rel=1e-9)
    assert used
    assert all(used)


def test_predictions_average_over_the_posterior(bayes, tmp_path):
    table = "x,y,n\n-1,1,9\n0,4,9\n1,7,9\n"
    (tmp_path / "f.json").write_text(bayes("regress 'y/n ~ x' --family binomial --draws-file d.csv --json", table).out)
    draws = pd.read_csv(tmp_path / "d.csv")
    chance = special.expit(draws.Intercept + 2 * draws.x)
    assert bayes("predict f.json - --trials 1 --json", "x\n2\n").rows["1"]["mean"] == pytest.approx(
        chance.mean(), abs=0.005
    )
    twenty = bayes("predict f.json - --above 18 --json", "x,n\n2,20\n").rows["1"]
    assert twenty["p_above"] == pytest.approx(stats.binom(20, chance).sf(18).mean(), abs=0.03)


def test_impossible_responses_are_named(bayes):
    assert bayes("regress 'y/n ~ x' --family binomial", "x,y,n\n1,1,2\n2,5,3\n").refused("line 3", "more successes")
    assert bayes("regress 'y ~ x' --family poisson", "x,y\n1,1\n2,2.5\n").refused("line 3", "2.5")
