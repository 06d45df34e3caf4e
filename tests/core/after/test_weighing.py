import json

import numpy as np
import pytest
from conftest import ROOT
from scipy import special, stats

FLATS = ROOT / "examples/flats.csv"
COINS = "y\n" + "1\n0\n1\n" * 3


@pytest.fixture
def weigh(bayes, tmp_path):
    """Saves each fit as a.json, b.json and so on, and weighs them."""

    def call(*fits, flags="--json"):
        names = [f"{name}.json" for name in "abc"[: len(fits)]]
        for name, fit in zip(names, fits):
            fitted = bayes(f"{fit} --json")
            assert fitted.status == 0, fitted.err
            (tmp_path / name).write_text(fitted.out)
        return bayes(f"weigh {' '.join(names)} {flags}")

    return call


def left_out_by_refitting(x, y):
    scores = []
    for row in range(len(y)):
        rest = np.arange(len(y)) != row
        fit, squares = np.linalg.lstsq(x[rest], y[rest])[:2]
        df = rest.sum() - x.shape[1]
        variance = squares[0] / df * (1 + x[row] @ np.linalg.solve(x[rest].T @ x[rest], x[row]))
        scores.append(stats.t(df, x[row] @ fit, np.sqrt(variance)).logpdf(y[row]))
    return np.array(scores)


def test_two_priors_with_their_odds(weigh):
    result = weigh("update beta 6/9 --prior 3,8", "update beta 6/9 --prior 8,3", flags="--prior 3,1 --json")
    first, second = stats.betabinom(9, 3, 8).pmf(6), stats.betabinom(9, 8, 3).pmf(6)
    assert result.rows["a"]["probability"] == pytest.approx(3 * first / (3 * first + second))
    assert result.rows["a"]["log10_bayes_factor"] == pytest.approx(np.log10(first / second))
    assert (result.facts["best"], result.json["notes"]) == ("b", [])


def test_leave_one_out_is_paired_on_the_files_own_scale(weigh):
    data = np.genfromtxt(FLATS, delimiter=",", names=True)
    x, y = np.c_[np.ones(60), data["area"]], data["price"]
    gaps = left_out_by_refitting(x, np.log(y)) - np.log(y) - left_out_by_refitting(x, y)
    result = weigh(f"regress 'price ~ area' {FLATS} --loo", f"regress 'log(price) ~ area' {FLATS} --loo")
    assert result.rows["b"]["elpd_diff"] - result.rows["a"]["elpd_diff"] == pytest.approx(gaps.sum())
    assert max(row["elpd_diff_se"] for row in result.rows.values()) == pytest.approx(gaps.std(ddof=1) * np.sqrt(60))
    assert (result.facts["best_by"], result.rows["a"]["probability"]) == ("leave-one-out", None)


def test_one_model_through_three_commands_weighs_the_same(weigh):
    result = weigh(
        f"update normal {FLATS} --value price --sigma 100 --prior normal:300,50",
        f"regress 'price ~ 1' {FLATS} --sigma 100 --prior Intercept=normal:300,50",
        f"model 'm ~ normal(300, 50); price ~ normal(m, 100)' {FLATS}",
    )
    assert [row["probability"] for row in result.rows.values()] == pytest.approx([1 / 3] * 3, abs=1e-6)


def test_totals_and_single_outcomes_differ_by_no_binomial_coefficient(weigh, tmp_path):
    (tmp_path / "d.csv").write_text(COINS)
    result = weigh("update beta 6/9 --prior 2,2", "model 'p ~ beta(2, 2); y ~ bernoulli(p)' d.csv")
    expected = special.betaln(8, 5) - special.betaln(2, 2)
    assert [row["log_evidence"] for row in result.rows.values()] == pytest.approx([expected] * 2, abs=1e-6)


def test_order_and_counts_change_no_evidence_but_end_the_pairing(weigh, tmp_path):
    (tmp_path / "rows.csv").write_text("y\n1\n4\n1\n2\n4\n1\n")
    (tmp_path / "table.csv").write_text("y,k\n4,2\n2,1\n1,3\n")
    fit = "regress 'y ~ 1' --sigma 2 --prior Intercept=normal:0,5 --loo"
    result = weigh(f"{fit} rows.csv", f"{fit} table.csv --count k")
    assert result.rows["a"]["probability"] == pytest.approx(0.5)
    assert {row["elpd_diff_se"] for row in result.rows.values()} == {0, None}


def test_shards_that_were_merged_are_the_whole(weigh, bayes, tmp_path):
    fit = "regress 'price ~ area' --prior auto"
    (tmp_path / "part.json").write_text(bayes(f"{fit} {FLATS} --where 'age<30' --json").out)
    result = weigh(f"{fit} {FLATS}", f"regress {FLATS} --where 'age>=30' --prior part.json")
    assert result.rows["a"]["probability"] == pytest.approx(0.5, abs=1e-6)


def test_it_names_the_default_prior_that_the_factor_rests_on(weigh):
    result = weigh(*(f"regress 'price ~ area{more}' {FLATS} --prior auto" for more in ("", " + floor")))
    assert "default prior for floor." in result.json["notes"][0]


def test_groups_are_weighed_one_by_one(weigh):
    rows = weigh("update beta x=1/9 y=8/9 --prior 2,8", "update beta y=8/9 x=1/9 --prior 8,2").rows
    low, high = stats.betabinom(9, 2, 8).pmf([1, 8])
    assert rows["x", "a"]["probability"] == pytest.approx(rows["y", "b"]["probability"]) == low / (low + high)


@pytest.mark.parametrize(
    ("first", "second", "word"),
    [
        ("update beta 6/9", "update beta 6/20", "values differ"),
        ("update beta a=50/71 b=48/89", "update beta 98/160", "same groups"),
        ("update dirichlet a=3 b=5", "update dirichlet a=5 b=3", "values differ"),
        (
            "model 'm ~ normal(0, 9); [1, 5, 6] ~ normal(m, 1)'",
            "model 'm ~ normal(0, 9); [2, 3, 7] ~ normal(m, 1)'",
            "differ",
        ),
        ("model 'm ~ gamma(2, 1); y ~ poisson(m)' d.csv", "regress 'y ~ 1' d.csv --prior auto", "density"),
        ("model 'm ~ gamma(2, 1); y ~ poisson(m)' d.csv", "update gamma d.csv --prior 2,1", "total"),
        (
            "model 'b ~ normal(0, 1); y ~ normal(b * lag(y, 1), 1)' d.csv",
            "regress 'y ~ 1' d.csv --prior auto",
            "8 and 9",
        ),
        ("regress 'y ~ 1' d.csv --prior auto", "regress 'y ~ 1' d.csv --prior auto --prior-only", "does not say"),
        ("update beta 6/10", "update beta 3/5 --prior a.json --discount 0.5", "discounted"),
        ("regress 'y ~ 1' d.csv", "regress 'y ~ 1' d.csv --prior auto", "--loo"),
    ],
)
def test_what_cannot_be_weighed_is_refused(weigh, tmp_path, first, second, word):
    (tmp_path / "d.csv").write_text(COINS)
    assert weigh(first, second).refused(word)


def test_a_regression_of_the_first_release_is_refused(bayes, tmp_path):
    old = ROOT / "tests/saved/regression.json"
    (tmp_path / "again.json").write_text(json.dumps(json.loads(old.read_text())))
    assert bayes(f"weigh {old} again.json").refused("earlier release")


def test_one_model_written_twice_is_a_tie(weigh):
    fits = "update beta 62/120", "model 'p ~ beta(1, 1); 62 ~ binomial(120, p)'"
    assert [row["log10_bayes_factor"] for row in weigh(*fits).rows.values()] == [0, 0]
    assert weigh(*fits, flags="").out.endswith("The evidence does not tell a from b.\n")


def test_other_outcomes_with_as_many_ones_are_warned_of(weigh, tmp_path):
    (tmp_path / "d.csv").write_text("y,z\n1,0\n0,1\n1,1\n0,0\n")
    first, second = "regress 'y ~ 1' d.csv --family binomial", "model 'p ~ beta(1, 1); {} ~ bernoulli(p)' d.csv"
    assert "different columns (a of y, b of z)" in weigh(first, second.format("z")).err
    assert not weigh(first, second.format("y")).err
