import numpy as np
import pytest
from conftest import ROOT
from scipy import special

PUPILS = ROOT / "examples/pupils.csv"
FITS = [
    "regress 'score ~ hours + (1|school)' --sigma 8 --prior sd_school=uniform:9.9,10.1",
    "model 'a ~ normal(50, 50); b ~ normal(0, 9); u[school] ~ normal(0, 10); "
    "score ~ normal(a + b*hours + u[school], 8)'",
]


@pytest.fixture(params=FITS)
def fitted(bayes, tmp_path, request):
    result = bayes(f"{request.param} {PUPILS} --json")
    (tmp_path / "f.json").write_text(result.out)
    return result.rows


def test_typed_rows_new_groups_and_contrasts(bayes, fitted):
    row = bayes("predict f.json school=oak hours=5 --json").rows["1"]
    from_file = bayes("predict f.json --json", stdin="hours,school\n,ash\n5,oak\n").rows["2"]
    assert (row["school"], row["hours"]) == (from_file["school"], from_file["hours"]) == ("oak", 5)
    assert row["mean"] == pytest.approx(from_file["mean"], abs=0.5)

    absent, unseen = (bayes(f"predict f.json hours=5 {more} --json").rows["1"] for more in ("", "school=yew"))
    assert absent["sd"] == pytest.approx(unseen["sd"], rel=0.04)
    assert absent["sd"] > np.hypot(8, 10)

    slope = fitted.get("hours") or fitted["b"]
    for rows in (PUPILS, "hours=1"):  # a new group's effect cancels
        contrast = bayes(f"predict f.json {rows} --contrast hours=2,12 --json").rows["contrast"]
        assert contrast["mean"] == pytest.approx(10 * slope["mean"], abs=0.3)
        assert contrast["sd"] == pytest.approx(10 * slope["sd"], rel=0.05)

    assert bayes("predict f.json hours=5 schol=oak").refused("did you mean 'school'")
    assert bayes(f"predict f.json {PUPILS} --contrast hour=0,1").refused("did you mean 'hours'")
    assert bayes(f"predict f.json {PUPILS} --contrast hours=1").refused("two different values")
    assert bayes(f"predict f.json {PUPILS} hours=1").refused("one or the other")


def test_a_contrast_averages_over_the_rows_as_often_as_they_occurred(bayes, tmp_path):
    (tmp_path / "d.csv").write_text(
        "y,arm,x,k\n1,a,0,5\n0,a,0,45\n1,b,0,12\n0,b,0,38\n1,a,3,6\n0,a,3,4\n1,b,3,8\n0,b,3,2\n"
    )
    fit = bayes("regress 'y ~ arm + x' d.csv --count k --family binomial --json --draws-file draws.csv")
    (tmp_path / "f.json").write_text(fit.out)
    _, intercept, arm, slope = np.loadtxt(tmp_path / "draws.csv", delimiter=",", skiprows=1).T
    gaps = [special.expit(intercept + arm + slope * x) - special.expit(intercept + slope * x) for x in (0, 3)]
    expected = np.average(gaps, axis=0, weights=[100, 20])
    contrast = bayes("predict f.json d.csv --contrast arm=a,b --json").rows["contrast"]
    assert (contrast["mean"], contrast["sd"]) == pytest.approx((expected.mean(), expected.std()), abs=0.003)


def test_a_label_that_the_fit_has_not_seen_is_named(bayes, fitted):
    assert bayes("predict f.json hours=5 school=oak --json").json["notes"] == []
    for rows in ("hours=5 school=Oak", f"{PUPILS} --contrast school=Oak,ash"):
        assert "not seen Oak in school" in bayes(f"predict f.json {rows} --json").json["notes"][0]


def test_a_typed_comma_is_no_decimal_mark_unless_declared(bayes, fitted):
    assert bayes("predict f.json hours=1,5").refused("without a comma")
    assert bayes("predict f.json hours=1,5 --decimal , --json").rows["1"]["hours"] == 1.5
