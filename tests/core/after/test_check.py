import numpy as np
import pytest
from conftest import ROOT
from models import table
from scipy import stats

from bayescli.core.after import replicator
from bayescli.core.regression.design.formula import Observations


@pytest.fixture
def check(bayes, tmp_path):
    """Fits the columns, and checks the fit against them."""

    def call(fit, flags="--json", **columns):
        lines = [",".join(columns), *(",".join(map(str, row)) for row in zip(*columns.values()))]
        (tmp_path / "d.csv").write_text("\n".join(lines) + "\n")
        fitted = bayes(f"{fit} d.csv --json")
        assert fitted.status == 0, fitted.err
        (tmp_path / "f.json").write_text(fitted.out)
        return bayes(f"check f.json d.csv {flags}")

    return call


def sentence(outcome):
    return " ".join(outcome.out.split())


def test_the_statistics_and_their_replicates(check):
    y = np.random.default_rng(1).normal(10, 2, 30)
    result = check("update normal --sigma 2", y=y)
    observed = {"mean": y.mean(), "sd": y.std(ddof=1), "min": y.min(), "max": y.max(), "skew": stats.skew(y)}
    assert {name: row["observed"] for name, row in result.rows.items()} == pytest.approx(observed)
    assert result.rows["sd"]["p_above"] == pytest.approx(stats.chi2(29).sf(29 * y.var(ddof=1) / 4), abs=0.025)
    assert result.rows["mean"]["upper"] == pytest.approx(y.mean() + 1.96 * 2 * np.sqrt(2 / 30), abs=0.07)
    inside = np.abs(y - y.mean()) < 1.96 * 2 * np.sqrt(1 + 1 / 30)
    assert result.facts["coverage"] == pytest.approx(inside.mean(), abs=1.1 / 30)


def test_ties_count_half(bayes, tmp_path):
    (tmp_path / "f.json").write_text(bayes("update beta 3/10 --prior 2,6 --prior-only --json").out)
    law = stats.betabinom(10, 2, 6)
    found = bayes("check f.json 3/10 --json").rows["mean"]["p_above"]
    assert found == pytest.approx(law.sf(3) + law.pmf(3) / 2, abs=0.025)


def test_counts_that_vary_too_much_name_the_family_that_serves(check):
    random = np.random.default_rng(2)
    x = random.normal(size=200)
    y = random.negative_binomial(0.8, 0.8 / (0.8 + np.exp(1.5 + x / 2)))
    assert "misses the zeros" in (words := sentence(check("regress 'y ~ x' --family poisson", "", x=x, y=y)))
    assert words.endswith("try --family negative-binomial.")
    assert check("regress 'y ~ x' --family negative-binomial", x=x, y=y).facts["misses"] == 0


def test_an_outlier_that_a_strong_predictor_hides(check):
    x = np.arange(100.0)
    y = x + np.random.default_rng(3).normal(size=100) + 12 * (x == 50)
    assert "far from their own prediction; try --family student." in sentence(check("regress 'y ~ x'", "", x=x, y=y))


@pytest.mark.parametrize(
    "fit",
    [
        "regress 't ~ 1' --family weibull --event seen",
        "model 'r ~ exponential(1); t ~ exponential(r, censored=seen==0)'",
    ],
)
def test_replicates_are_censored_as_the_data_were(check, fit):
    life, end = np.random.default_rng(4).exponential([[1], [0.7]], (2, 300))
    result = check(fit, t=np.minimum(life, end), seen=(life < end) * 1)
    assert result.facts["misses"] == 0
    assert 0.02 < result.facts["p_scatter"] < 0.98
    assert result.rows["mean"]["median"] == pytest.approx(1 / (1 + 1 / 0.7), rel=0.12)


def test_counted_rows_and_named_levels(check):
    fit = "regress 'grade ~ x' --family ordinal --levels low,mid,high --count k"
    result = check(fit, grade=["low", "mid", "high"] * 2, x=[0, 0, 0, 1, 1, 1], k=[20, 10, 5, 5, 10, 30])
    assert (result.facts["n"], result.facts["misses"]) == (80, 0)
    assert result.rows["mean"]["observed"] == pytest.approx((25 + 40 + 105) / 80)


@pytest.mark.parametrize("fit", ["update normal --value y", "regress 'y ~ 1'", "model 'm ~ flat(); y ~ normal(m, 1)'"])
def test_each_group_is_checked_by_itself(check, fit):
    y = np.r_[stats.norm.ppf(np.linspace(0.02, 0.98, 40)), 50 + np.linspace(-1, 1, 39), 20]
    rows = check(f"{fit} --by g", g=["a"] * 40 + ["b"] * 40, y=y).rows
    assert (rows["a", "min"]["misses"], rows["b", "min"]["observed"]) == (0, 20)
    assert rows["b", "min"]["p_above"] > 0.99


def test_rates_that_differ_fail_until_each_row_has_its_own(check):
    n = np.full(30, 200)
    k = np.random.default_rng(6).binomial(n, np.linspace(0.1, 0.6, 30))
    assert sentence(check("update beta", "", k=k, n=n)).endswith("with --each-row --prior hierarchical.")
    assert check("update beta --each-row --prior hierarchical", k=k, n=n).facts["misses"] == 0


def test_a_rows_own_effect_is_drawn_afresh(check):
    y = [0] * 12 + [40] * 12
    result = check("model 'e[row] ~ normal(1, 0.1); y ~ poisson(exp(e[row]))'", y=y)
    assert result.rows["mean"]["median"] == pytest.approx(np.exp(1.005), abs=0.1)


def test_a_lag_leaves_its_rows_out(check):
    y = np.random.default_rng(5).normal(size=40)
    result = check("model 'b ~ normal(0, 1); y ~ normal(b * lag(y, 2), 1)'", y=y)
    assert result.rows["mean"]["observed"] == pytest.approx(y[2:].mean())


def test_a_sample_of_many_rows_is_fair_to_early_and_late_ones():
    sample = replicator.RowSample(np.random.default_rng(0))
    for value in range(4):
        sample.add(Observations(2, {"y": np.full(2, float(value))}, {}, np.full(2, 1e12)))
    kept = np.concatenate([batch.numbers["y"] for batch in sample.batches])
    assert replicator.MOST_ROWS / 2.1 < len(kept) < replicator.MOST_ROWS * 1.02
    assert np.bincount(kept.astype(int)) / len(kept) == pytest.approx([0.25] * 4, abs=0.01)


def test_refusals(bayes, tmp_path):
    (tmp_path / "mle.json").write_text(bayes("mle 3/10 --json").out)
    (tmp_path / "f.json").write_text(bayes("update beta A=3/10 B=4/9 --json").out)
    assert bayes(f"check mle.json {ROOT}/examples/flats.csv").refused("update, regress or model")
    assert bayes("check f.json").refused("keeps no rows")
    assert bayes("check f.json 3/10").refused("grouped")
    assert bayes("check f.json C=3/10").refused("C")


def test_a_models_rows_are_counted_as_they_were_for_the_fit(check, bayes):
    fit = "model 'a ~ normal(0, 3); b ~ normal(0, 0.001); y ~ poisson(exp(a + b * x) * size * (1 + x))' --count w"
    result = check(fit, y=[1, 30], x=[0, 0], size=[1, 30], w=[99, 1])
    assert (result.facts["n"], result.rows["mean"]["observed"]) == (100, pytest.approx(1.29))
    assert bayes("predict f.json d.csv --contrast x=0,1 --json").rows["contrast"]["mean"] == pytest.approx(1.29, 0.03)


@pytest.mark.parametrize(
    "fit",
    [
        "regress 'y ~ w + X{}' --family binomial",
        "model 'a ~ normal(0, 3); b ~ normal(0, 3); y ~ bernoulli(expit(a + b * x{}))'",
    ],
)
def test_a_curve_that_the_outcomes_alone_do_not_show(check, fit):
    random = np.random.default_rng(7)
    x, w = random.uniform(-2, 2, (2, 300))
    columns = {"x": x, "w": w, "y": (random.logistic(1.5 * x * x - 2) > 0) * 1}
    assert "changes with x; try a curve" in sentence(check(fit.format(""), "", **columns)).lower()
    square = " + I(X^2)" if fit.startswith("regress") else "^2"
    assert check(fit.format(square), **columns).facts["misses"] == 0


def test_levels_whose_spreads_differ(check):
    y = np.random.default_rng(8).normal(0, np.repeat([1, 3], 60))
    words = sentence(check("regress 'y ~ arm'", "", y=y, arm=["a"] * 60 + ["b"] * 60))
    assert "misses how the spread changes with arm" in words


def test_groups_numbered_in_the_order_of_their_response_make_no_pattern(check):
    y = np.sort(np.random.default_rng(9).poisson(5, 60))
    assert "p_trend" not in check("regress 'y ~ 1 + (1|id)' --family poisson", y=y, id=range(60)).facts


def test_data_between_two_bounds_are_not_sent_to_a_skewed_family(check):
    words = sentence(check("regress 'y ~ 1'", "", y=np.linspace(0.001, 1, 400)))
    assert "the ceiling" in words
    assert "gamma" not in words


def test_a_needless_log_is_named(bayes, tmp_path):
    (tmp_path / "rows.csv").write_text(table(y=np.linspace(10, 100, 300)))
    (tmp_path / "fit.json").write_text(bayes("regress 'log(y) ~ 1' rows.csv --json").out)
    assert "without its log" in " ".join(bayes("check fit.json rows.csv").out.split())
