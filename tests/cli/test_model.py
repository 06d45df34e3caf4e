"""`bayes model` with the flags and the commands that it shares."""

import json
import shlex

import numpy as np
import pytest
from models import table
from scipy import stats

LINE = "'b ~ normal(0, 2); y ~ normal(b * (x - mean(x)), 1)'"
ROWS = table(x=[1, 2, 3], y=[-2, 0, 3])
PRECISION, SLOPE = 2.25, 5 / 2.25
GROUPS = "'mu ~ normal(0, 2); a[g] ~ normal(mu + u, 1); y ~ normal(a[g], 1)'"
GROUPED = table(g=["p", "p", "q"], u=[0, 0, 1], y=[1, 2, 5])


def save(bayes, tmp_path, line, data=None):
    (tmp_path / "fit.json").write_text(json.dumps(bayes(f"model {line} --json", data).json))


def test_counts_are_repeated_rows(bayes):
    counted = bayes(f"model {LINE} --count n --json", table(x=[1, 2, 3, 9], y=[-2, 0, 3, 9], n=[3, 1, 1, 0]))
    repeated = bayes(f"model {LINE} --json", table(x=[1, 1, 1, 2, 3], y=[-2, -2, -2, 0, 3]))
    assert list(counted.rows["b"].values())[1:] == pytest.approx(list(repeated.rows["b"].values())[1:], rel=1e-6)
    assert counted.facts["log_evidence"] == pytest.approx(repeated.facts["log_evidence"])


def test_each_group_is_solved_alone(bayes, tmp_path):
    data = table(site=list("nnssw"), y=[1, 2, 5, 9, -1])
    outcome = bayes("model 'r ~ gamma(1, 1); y ~ poisson(r)' --by site --json", data)
    assert [outcome.rows[site]["mean"] for site in "nsw"] == [pytest.approx(4 / 3), pytest.approx(5), None]
    assert "line 6" in outcome.err
    (tmp_path / "fit.json").write_text(outcome.out)
    assert float(bayes("summarize fit.json --where site=s --get mean").out) == pytest.approx(5)
    assert bayes("predict fit.json --json").rows["s"]["mean"] == pytest.approx(5, abs=0.1)


def test_outcomes_may_be_words(bayes):
    assert bayes("model 'p ~ beta(1, 1); won ~ bernoulli(p)' --json", "won\nyes\nno\nyes\n").rows["p"][
        "mean"
    ] == pytest.approx(0.6)


def test_a_lag_does_not_step_over_a_missing_row(bayes):
    assert bayes("model 'b ~ normal(0, 1); y ~ normal(b * lag(y, 1), 1)'", "t,y\n1,1\n2,NA\n3,2\n4,3\n").refused("lag")


def test_leave_one_out(bayes):
    y = np.random.default_rng(0).normal(size=30).round(2)
    variance = 1 / (0.25 + 29)
    expected = stats.norm.logpdf(y, (y.sum() - y) * variance, np.sqrt(1 + variance)).sum()
    found = bayes("model 'm ~ normal(0, 2); y ~ normal(m, 1)' --loo --json", table(y=y)).facts["elpd_loo"]
    assert found == pytest.approx(expected, abs=0.08)


def test_a_bayes_factor_with_nothing_left_unknown(bayes):
    found = bayes("model 'p ~ beta(1, 1); 9 ~ binomial(10, p)' --null p=0.5 --json").facts["log10_bayes_factor"]
    assert found == pytest.approx(np.log10(1 / 11 / stats.binom.pmf(9, 10, 0.5)))
    assert bayes("model 'm ~ flat(); 1 ~ normal(m, 1)' --null m=0").refused("proper prior")


def test_the_priors_alone(bayes, tmp_path):
    save(bayes, tmp_path, f"{LINE} --prior-only", ROWS)
    assert bayes("predict fit.json - --json", "x\n4\n").rows["1"]["sd"] == pytest.approx(17**0.5, rel=0.04)


@pytest.mark.parametrize(
    "model",
    [
        "p ~ beta(2, 2); 3 ~ binomial(9, p); odds = p / (1 - p); next ~ binomial(5, p); big = p > 0.5",
        "x ~ cauchy(0, 1); twice = 2 * x",
        "m ~ normal(0, 5); s ~ halfcauchy(1); u[row] ~ normal(m, s); [1, 4] ~ normal(u[row], 1)",
    ],
)
def test_a_saved_model_is_summarised_as_it_was(bayes, tmp_path, model):
    save(bayes, tmp_path, shlex.quote(model))
    for before, after in zip(
        json.loads((tmp_path / "fit.json").read_text())["rows"],
        bayes("summarize fit.json --json").json["rows"],
        strict=True,
    ):
        assert after == pytest.approx(before)


def test_new_rows_are_centred_as_the_fit_was(bayes, tmp_path):
    save(bayes, tmp_path, LINE, ROWS)
    new, mean = (bayes(f"predict fit.json - {flag} --json", "x\n4\n9\n").rows["1"] for flag in ("", "--mean-only"))
    assert (new["mean"], new["sd"]) == pytest.approx((2 * SLOPE, np.sqrt(4 / PRECISION + 1)), abs=0.1)
    assert mean["sd"] == pytest.approx(2 / PRECISION**0.5, rel=0.05)


def test_a_new_label_gets_fresh_unknowns(bayes, tmp_path):
    save(bayes, tmp_path, GROUPS, GROUPED)
    fitted = bayes("summarize fit.json --json").rows
    rows = bayes("predict fit.json - --json", "g,u\nq,1\nnew,10\n").rows
    assert (rows["1"]["mean"], rows["2"]["mean"]) == pytest.approx(
        (fitted["a[q]"]["mean"], fitted["mu"]["mean"] + 10), abs=0.06
    )
    assert rows["2"]["sd"] == pytest.approx(np.sqrt(fitted["mu"]["sd"] ** 2 + 2), rel=0.04)
    assert bayes("predict fit.json - --json", "g\nq\n").rows["1"]["mean"] == pytest.approx(rows["1"]["mean"], abs=0.06)
    assert bayes("predict fit.json -", "g\nnew\n").refused("needs the column u")


def test_several_observed_statements_need_a_target(bayes, tmp_path):
    model = "'a ~ normal(0, 9); b ~ gamma(1, 1); y ~ normal(a, 1); x ~ poisson(b)'"
    save(bayes, tmp_path, model, ROWS)
    assert bayes("predict fit.json").refused("--target")
    assert bayes(f"model {model} --loo", ROWS).refused("--target")
    chances = bayes("predict fit.json --target x --pmf --json").rows
    assert chances["0"]["probability"] == pytest.approx(stats.nbinom(7, 0.8).pmf(0), abs=0.02)


def test_the_draws_are_joint(bayes, tmp_path):
    bayes("model 'a ~ normal(0, 1); b ~ normal(a, 1); 2 ~ normal(b, 1)' --draws-file d.csv -q")
    draws = np.loadtxt(tmp_path / "d.csv", delimiter=",", skiprows=1)
    assert np.cov(draws[:, 1:].T).ravel() == pytest.approx([2 / 3, 1 / 3, 1 / 3, 2 / 3], abs=0.06)


def test_the_explanation_gives_each_statement_its_role(bayes):
    text = bayes(f"model {GROUPS} --explain", GROUPED).out
    assert text.index("Observed") < text.index("y ~ normal") < text.index("Unknown, with") < text.index("mu ~ normal")


@pytest.mark.parametrize("flags", ["--by g", "--map-only --above 0", "--map-only --loo", "--prior-only --null p=0.5"])
def test_a_flag_that_would_do_nothing_is_refused(bayes, flags):
    assert bayes(f"model 'p ~ beta(1, 1); 9 ~ binomial(10, p)' {flags}").refused(
        flags.split()[-2 if " --loo" not in flags else -1]
    )


@pytest.mark.parametrize("field", ["statements", "groups", "columns"])
def test_a_damaged_model(bayes, tmp_path, field):
    document = bayes(f"model {LINE} --json", ROWS).json
    document["state"][field] = 7
    (tmp_path / "fit.json").write_text(json.dumps(document))
    assert bayes("summarize fit.json").refused("damaged")


@pytest.mark.parametrize(("spread", "is_given"), [(0.8, True), (30, False)])
def test_leave_one_out_is_given_only_within_its_error(bayes, spread, is_given):
    y = np.random.default_rng(0).normal(0, np.hypot(spread, 1), 40).round(2)
    facts = bayes(f"model 'u[row] ~ normal(0, {spread}); y ~ normal(u[row], 1)' --loo --json", table(y=y)).facts
    exact = stats.norm.logpdf(y, 0, np.hypot(spread, 1)).sum()
    assert facts["elpd_loo"] == (pytest.approx(exact, abs=facts["elpd_loo_se"]) if is_given else None)
