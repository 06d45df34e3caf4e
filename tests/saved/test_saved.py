"""Results saved by released versions must open in every later one. Never rewrite the files in saved/."""

import json

import numpy as np
import pytest
from conftest import ROOT

SAVED = ROOT / "tests/saved"


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.json")), ids=lambda path: path.stem)
def test_a_saved_result_gives_the_figures_that_it_shows(bayes, path):
    shown, again = json.loads(path.read_text())["rows"], bayes(f"summarize {path} --json").json["rows"]
    assert [row["mean"] for row in again] == pytest.approx([row["mean"] for row in shown], rel=1e-6, abs=1e-9)


@pytest.mark.parametrize(
    ("family", "data", "key", "mean"),
    [
        ("beta", "A=2/10", "A", 10 / 30),
        ("dirichlet", "blue=2", "blue", 2.5 / 11.5),
        ("gamma", "3/1.5", "rate", 15.5 / 5),
        ("normal", "9", "mu", 5),
    ],
)
def test_a_saved_update_continues(bayes, family, data, key, mean):
    assert bayes(f"update {family} {data} --prior {SAVED / family}.json --json").rows[key]["mean"] == pytest.approx(
        mean
    )


def test_a_released_state_takes_up_batch_ids_and_what_is_measured(bayes, tmp_path):
    (tmp_path / "s.json").write_text((SAVED / "beta.json").read_text())
    rows = "arm,won,lost\n" + "A,1,0\n" * 2 + "A,0,1\n" * 8
    for flags in ("--outcome won --by arm", ""):
        assert bayes(f"update beta {flags} --batch-id a --state s.json --json", rows).rows["A"]["mean"] == 10 / 30
    assert bayes("update beta --outcome lost --state s.json", rows).refused("--outcome won")
    assert bayes(f"update beta --prior s.json --prior {SAVED}/beta.json").refused("share history")


def test_a_saved_prior_is_a_prior(bayes):
    assert bayes(f"update beta 3/10 --prior {SAVED}/distributions.json --get alpha --get beta").out == "5\t15\n"


def test_a_saved_regression_continues_with_a_new_base_level(bayes):
    rows = bayes(f"regress --prior {SAVED}/regression.json --json", "x,f,y\n6,a,10\n7,a,13\n").json["rows"]
    columns = np.c_[np.ones(7), np.arange(1, 8), [1, 0, 1, 0, 1, 0, 0], [0, 1, 0, 1, 0, 0, 0]]
    assert [row["mle"] for row in rows[:4]] == pytest.approx(np.linalg.lstsq(columns, [2, 5, 6, 9, 11, 10, 13])[0])


def test_saved_fits_predict(bayes):
    assert bayes(f"predict {SAVED}/multilevel.json - --json", "g,x\nnew,1\n").rows["1"]["mean"] == pytest.approx(4)
    chance = bayes(f"predict {SAVED}/sampled.json - --json", "n\n1\n").rows["1"]["mean"]
    assert chance == pytest.approx(0.3, abs=0.01)


def test_newer_and_damaged_results_are_refused(bayes):
    text = (SAVED / "beta.json").read_text()
    assert bayes("summarize", text.replace('"format": 1', '"format": 2')).refused("newer release")
    assert bayes("summarize", text.replace('"values"', '"other"')).refused("damaged")
    assert bayes("summarize", text[:-40]).refused("damaged")


def test_saved_totals_learn_their_dispersion_from_the_rows_that_follow(bayes):
    rows = "A=5/500 A=45/500 B=10/500 B=55/500"
    continued, fresh = (bayes(f"compare {rows} {prior} --json") for prior in (f"--prior {SAVED}/beta.json", ""))
    assert continued.rows["A"]["mle"] == pytest.approx(53 / 1010)
    assert continued.facts["dispersion"] == pytest.approx(fresh.facts["dispersion"], rel=1e-3)


def test_saved_revenue_keeps_its_figures_and_continues_on_its_own_centres(bayes):
    shown = json.loads((SAVED / "revenue.json").read_text())["rows"]
    assert bayes(f"summarize {SAVED}/revenue.json --json").rows["A"]["sd"] == pytest.approx(shown[0]["sd"])
    later, earlier = "arm,revenue\nA,0\nB,900\nB,0\n", "A,0\nA,10\nA,30\nB,0\nB,0\nB,20\n"
    continued = bayes(f"compare --prior {SAVED}/revenue.json --get mean", later).out.split()
    whole = bayes("compare --model revenue --get mean", later + earlier).out.split()
    assert list(map(float, continued)) == pytest.approx(list(map(float, whole)))
    assert len(whole) == 2
