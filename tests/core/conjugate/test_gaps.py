"""A group with too few data gets nulls, and moves no other."""

import pandas as pd
import pytest

GOOD = "good,1\ngood,2\ngood,4\ngood,5\n"
BAD = "one,3\nflat,2\nflat,2\n"
UPDATE = "update normal --by g --value y --json"


@pytest.mark.parametrize(
    "flags", ["", "--prior auto", "--prior normal:0,5 --null 0", "--prior sigma=flat", "--prior laplace:0,5"]
)
def test_the_other_groups_are_answered(bayes, tmp_path, flags):
    result = bayes(f"{UPDATE} {flags} --draws-file d.csv", "g,y\n" + BAD + GOOD)
    alone = bayes(f"{UPDATE} {flags}", "g,y\n" + GOOD)
    for name in ("mu", "sigma"):
        assert result.rows["good", name] == pytest.approx(alone.rows["good", name])
        assert [result.rows["flat", name][column] for column in ("mean", "median", "lower")] == [None] * 3
    assert "flat" in result.err
    draws = pd.read_csv(tmp_path / "d.csv")
    assert "flat.mu" not in draws
    assert draws["good.mu"].median() == pytest.approx(alone.rows["good"]["median"], abs=0.1)


def test_without_any_answer_the_call_is_refused(bayes):
    assert bayes(UPDATE, "g,y\n" + BAD).refused("improper", "--sigma")
    assert bayes(f"{UPDATE} --prior sigma=flat", "g,y\none,3\ntwo,1\ntwo,2\n").refused("improper")
    assert bayes("update normal 3").refused("improper")


def test_a_gap_among_thousands_of_groups(bayes):
    data = "g,y\n" + "".join(f"g{group},1\ng{group},2\n" for group in range(2100)) + "flat,2\nflat,2\n"
    rows = bayes(f"{UPDATE} --prior sigma=uniform:0,5", data).rows
    assert (rows["flat"]["median"], rows["g2099"]["median"]) == (None, pytest.approx(1.5))


@pytest.mark.parametrize("flags", ["", "--mean-only"])
def test_a_gap_predicts_nulls(bayes, flags):
    rows = bayes(f"predict {flags} --json", bayes(UPDATE, "g,y\n" + BAD + GOOD).out).rows
    assert (rows["one"]["median"], rows["good"]["median"]) == (None, pytest.approx(3))


def test_counts_under_an_improper_prior(bayes):
    saved = bayes("update beta A=0/10 B=3/10 --prior 0,0 --json")
    assert (saved.rows["A"]["mean"], saved.rows["B"]["mean"]) == (None, pytest.approx(0.3))
    assert [row["group"] for row in bayes("predict --pmf --json", saved.out).json["rows"]] == ["B", "B"]
