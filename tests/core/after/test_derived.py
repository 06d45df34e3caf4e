import numpy as np
import pytest
from conftest import ROOT
from scipy import stats

FLATS, PUPILS = ROOT / "examples/flats.csv", ROOT / "examples/pupils.csv"


def test_shares_move_together(bayes):
    lead = bayes("update dirichlet red=30 green=50 blue=20 --derive 'lead = green - red' --json").rows["lead"]
    weights, law = np.array([-1, 1, 0]), stats.dirichlet([31, 51, 21])
    assert lead["mean"] == pytest.approx(weights @ law.mean(), abs=0.005)
    assert lead["sd"] == pytest.approx(np.sqrt(weights @ law.cov() @ weights), rel=0.04)


def test_a_sum_of_coefficients_is_the_expected_response(bayes, tmp_path):
    fitted = bayes(f"regress 'price ~ area * age + log(area)' {FLATS} --json")
    (tmp_path / "f.json").write_text(fitted.out)
    exact = bayes("predict f.json area=80 age=10 --mean-only --json").rows["1"]
    text = "at = Intercept + 80*area + 10*age + 800*area:age + log(80)*log(area)"
    rows = bayes(f"summarize f.json --derive '{text}' --ess 20000 --json").rows
    assert rows["at"]["mean"] == pytest.approx(exact["mean"], abs=0.03 * exact["sd"])
    assert rows["at"]["sd"] == pytest.approx(exact["sd"], rel=0.02)
    assert rows["at"]["ess_bulk"] > 20000
    assert all(rows[name].items() >= row.items() for name, row in fitted.rows.items())


def test_a_function_of_a_scale_that_was_integrated_has_its_quantiles(bayes):
    call = f"regress 'score ~ hours + (1|school)' {PUPILS} --derive 'v = sigma^2' --quantiles 0.1,0.3,0.7 --ess 10000"
    rows = bayes(f"{call} --json").rows
    for name in ("q10", "q30", "median", "q70"):
        assert np.sqrt(rows["v"][name]) == pytest.approx(rows["sigma"][name], abs=0.04 * rows["sigma"]["sd"])


def test_rows_are_reached_as_they_are_printed(bayes):
    derived = "--derive 'a = school[oak] - school[ash]' --derive 'b = school[\"oak\"] - `school[ash]`; m = sum(school)'"
    rows = bayes(f"regress 'score ~ hours + (1|school)' {PUPILS} {derived} --json").rows
    assert rows["a"]["mean"] == rows["b"]["mean"] == pytest.approx(13 + 8.689, abs=0.3)
    effects = sum(row["mean"] for name, row in rows.items() if name.startswith("school["))
    assert rows["m"]["mean"] == pytest.approx(effects, abs=1.5)


def test_groups_each_get_a_row_or_are_set_against_each_other(bayes):
    derived = "--derive 'odds = theta / (1 - theta)' --derive 'wins = one-page > B' --derive 'm = mean(theta)'"
    rows = bayes(f"update beta one-page=30/100 B=25/100 {derived} --json").rows
    assert rows["one-page", "odds"]["median"] == pytest.approx(stats.betaprime(31, 71).median(), rel=0.015)
    assert rows["B", "odds"]["median"] == pytest.approx(stats.betaprime(26, 76).median(), rel=0.015)
    assert rows["wins"]["mean"] == pytest.approx(stats.beta(31, 71).expect(stats.beta(26, 76).cdf), abs=0.02)
    assert rows["m"]["mean"] == pytest.approx(57 / 204, abs=0.002)


def test_with_exp_the_rows_are_the_ratios(bayes):
    rows = bayes(f"regress 'log(price) ~ age' {FLATS} --exp --derive 'same = age' --json").rows
    assert rows["same"]["median"] == pytest.approx(rows["age"]["median"], abs=2e-4)


def test_a_group_without_an_answer_gets_a_null(bayes):
    result = bayes("update normal a=1,2,4,5,3,2 b=3 --derive 'twice = 2 * mu' --json")
    assert result.rows["a", "twice"]["median"] == pytest.approx(17 / 3, abs=0.08)
    assert result.rows["b", "twice"]["median"] is None


def test_draws_say_no_more_than_they_can(bayes):
    rows = bayes("update normal a=-1,0,1,2,-2 --sigma 1 --derive 'r = 1 / a; sure = a < 50' --json").rows
    assert (rows["r"]["mean"], rows["r"]["sd"]) == (None, None)
    assert 0.999 < rows["sure"]["mean"] < 1


def test_counted_draws_are_not_taken_for_a_stuck_chain(bayes):
    result = bayes("summarize --count k --derive 'up = a > b' --json", stdin="a,b,k\n1,2,9900\n3,2.5,100\n")
    assert result.rows["up"]["mean"] == pytest.approx(0.01)


def test_the_draws_file_holds_the_derived_row(bayes, tmp_path):
    assert bayes("compare A=6/8 B=2/7 --derive 'gap = A - B' --draws-file d.csv -q").status == 0
    draws = np.genfromtxt(tmp_path / "d.csv", delimiter=",", names=True)
    assert draws["gap"] == pytest.approx(draws["A"] - draws["B"])


@pytest.mark.parametrize(
    ("call", "word"),
    [
        ("update beta 3/10 --derive 'x = thetta'", "did you mean 'theta'"),
        ("update beta 3/10 --derive 'theta = 2 * theta'", "already"),
        ("update beta 3/10 --derive 'theta > 0.5'", "NAME = EXPRESSION"),
        ("update beta 3/10 --derive 'x = log(theta - 0.3)'", "undefined"),
        ("update beta 3/10 --derive 'x = lag(theta, 1)'", "no meaning"),
        ("update beta 3/10 5/10 --each-row --derive 'x = 2 - 1'", "backticks"),
        ("update beta 3/10 5/10 --steps --derive 'x = `2` - `1`'", "not joint"),
        (f"regress 'price ~ age' {FLATS} --sigma 20 --map-only --derive 'x = age'", "joint draws"),
    ],
)
def test_refusals(bayes, call, word):
    assert bayes(call).refused(word)
