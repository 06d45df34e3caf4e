"""Segments, and what a sampled comparison may claim."""

import pandas as pd
import pytest
from scipy import stats

GOOD = "good,A,1\ngood,A,2\ngood,A,4\ngood,B,5\ngood,B,7\ngood,B,6\n"
SEGMENTS = "compare --arm arm --by site --value y"


@pytest.mark.parametrize(
    ("rows", "arms", "cause"),
    [
        ("bad,A,1\nbad,A,2\n", "A", "two arms"),
        ("bad,A,1\nbad,A,2\nbad,C,3\n", "AC", "improper"),
        ("bad,A,1\nbad,A,2\nbad,B,\n", "AB", "no data"),
        ("bad,B,1\nbad,B,2\nbad,C,3\nbad,C,5\n", "BC", "no arm 'A'"),
    ],
)
def test_a_segment_without_an_answer_gets_nulls(bayes, rows, arms, cause):
    command = f"{SEGMENTS} --control A --missing drop --json"
    result, alone = bayes(command, "site,arm,y\n" + rows + GOOD), bayes(command, "site,arm,y\n" + GOOD)
    assert result.rows["good", "B"]["p_best"] == alone.rows["good", "B"]["p_best"]
    assert (result.rows["good"]["best"], result.facts["model"]) == ("B", "normal")
    nulls = [(row["name"], row["p_best"], row["best"]) for row in result.json["rows"] if row["group"] == "bad"]
    assert nulls == [(arm, None, None) for arm in arms]
    assert cause in result.err
    assert bayes(command, "site,arm,y\n" + rows).refused(cause)
    for extra in ("--format csv", "--format markdown", "--explain --plot"):
        assert bayes(command.replace("--json", extra), "site,arm,y\n" + rows + GOOD).status == 0


@pytest.mark.parametrize("model", ["normal", "revenue"])
def test_segments_have_independent_draws(bayes, tmp_path, model):
    data = "site,arm,y\n" + GOOD + "bad,A,1\n" + GOOD.replace("good", "twin")
    rows = bayes(f"{SEGMENTS} --model {model} --draws-file d.csv --json", data).rows
    draws = pd.read_csv(tmp_path / "d.csv", nrows=20_000)
    assert list(draws) == ["chain", "good.A", "good.B", "twin.A", "twin.B"]
    assert abs(stats.spearmanr(draws["good.A"], draws["twin.A"]).statistic) < 0.06
    assert (draws["good.B"] > draws["good.A"]).mean() == pytest.approx(rows["good", "B"]["p_best"], abs=0.03)


def test_a_sampled_chance_is_never_certain(bayes):
    command = "compare A=10/1000 B=900/1000 --prior hierarchical"
    result = bayes(f"{command} --min-lift 10% --json")
    first, second = result.json["rows"]
    bound = 1 / min(row[size] for row in (first, second) for size in ("ess_bulk", "ess_tail"))
    nearness = [first["p_best"], *(1 - second[name] for name in ("p_best", "p_beats_control", "p_min_lift"))]
    assert nearness == pytest.approx([bound] * 4)
    assert any("too near 0 or 1" in note for note in result.json["notes"])
    assert bayes(f"{command} --require 'A.p_best<1e-9'").status == 1
    assert bayes(f"{command} --min-lift -100% --json").rows["B"]["p_min_lift"] == 1


@pytest.mark.parametrize("model", ["A=5/100 B=9/100 --prior hierarchical", "--model revenue"])
def test_ess_and_seed_hold(bayes, model):
    data = "arm,revenue\n" + GOOD.replace("good,", "")
    assert bayes(f"compare {model} --ess 60000 --require 'ess_bulk>=60000' -q", data).status == 0
    first, again, other = (bayes(f"compare {model} --seed {seed} --get p_best", data).out for seed in (1, 1, 2))
    assert first == again != other
