import numpy as np
import pytest
from conftest import ROOT
from scipy import stats

FLATS, PUPILS = ROOT / "examples/flats.csv", ROOT / "examples/pupils.csv"
ONLY = "--prior-only --ess 20000 --json"


def test_written_priors_are_the_rows_own(bayes):
    priors = "--prior Intercept=normal:30,4 --prior age=cauchy:0,1 --prior normal:-2,1 --prior sigma=normal:1,2"
    rows = bayes(f"regress 'price ~ area + age' {FLATS} {priors} {ONLY}").rows
    laws = {"Intercept": stats.norm(30, 4), "area": stats.norm(-2, 1), "sigma": stats.truncnorm(-0.5, np.inf, 1, 2)}
    for name, law in laws.items():
        assert (rows[name]["mean"], rows[name]["sd"]) == pytest.approx((law.mean(), law.std()), rel=0.02)
    assert (rows["age"]["mean"], rows["age"]["upper"]) == (None, pytest.approx(stats.cauchy.isf(0.025), rel=0.1))


def test_a_centred_intercept_is_the_prediction_at_the_means(bayes, tmp_path):
    fit = bayes(f"regress 'price ~ area' {FLATS} --prior auto --prior centred_Intercept=normal:300,20 {ONLY}")
    (tmp_path / "f.json").write_text(fit.out)
    mean = np.genfromtxt(FLATS, delimiter=",", names=True)["area"].mean()
    row = bayes(f"predict f.json area={mean} --mean-only --json").rows["1"]
    assert (row["mean"], row["sd"]) == pytest.approx((300, 20), abs=0.7)
    assert bayes(f"regress {FLATS} --prior f.json").refused("priors alone")


def test_effects_and_their_correlation(bayes):
    priors = "--prior sd_school=halfnormal:3 --prior sd_school:hours=halfnormal:0.5"
    rows = bayes(f"regress 'score ~ hours + (hours|school)' {PUPILS} {priors} {ONLY}").rows
    assert (rows["school[oak]"]["sd"], rows["school[oak]:hours"]["sd"]) == pytest.approx((3, 0.5), rel=0.03)
    assert rows["cor_school:Intercept:hours"]["sd"] == pytest.approx(stats.uniform(-1, 2).std(), rel=0.02)


def test_cuts_are_order_statistics(bayes):
    rows = bayes(f"regress 'floor ~ age' {FLATS} --family ordinal --prior cut=normal:0,1 {ONLY}").rows
    assert rows["cut[7]"]["median"] == pytest.approx(stats.norm.ppf(0.5 ** (1 / 8)), abs=0.02)


@pytest.mark.parametrize(("prior", "sd"), [("ridge", 1), ("lasso", np.sqrt(2))])
def test_a_learned_scale(bayes, prior, sd):
    scale = "prior_sd" if prior == "ridge" else "prior_scale"
    priors = f"--prior {prior} --prior {scale}=uniform:2.99,3.01 --prior Intercept=normal:0,1"
    rows = bayes(f"regress 'price ~ scale(area)' {FLATS} {priors} {ONLY}").rows
    assert rows["scale(area)"]["sd"] == pytest.approx(3 * sd, rel=0.03)


def test_a_flat_prior_implies_nothing(bayes):
    assert bayes(f"regress 'price ~ area' {FLATS} --prior-only").refused("area", "--prior auto")


def test_an_update_keeps_only_the_names_of_its_data(bayes):
    rows = bayes("update dirichlet a=90 b=5 c=5 --prior-only --json").rows
    assert [row["mean"] for row in rows.values()] == pytest.approx([1 / 3] * 3)
    assert bayes("update beta 3/10 --prior-only --state s.json").refused("--state")
