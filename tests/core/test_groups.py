"""Groups that are analysed apart."""

import numpy as np
import pandas as pd
import pytest

GOOD = "good,1,1\ngood,2,3\ngood,3,2\ngood,4,5\ngood,5,5\n"
FLAT = "flat,1,1\nflat,1,2\nflat,1,4\n"


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ I(scale(x) + 0)"])
def test_a_flat_group_does_not_stop_a_regression(bayes, formula):
    result = bayes(f"regress '{formula}' --by g --json", "g,x,y\n" + FLAT + GOOD)
    assert result.rows["good", "sigma"]["mle"] == pytest.approx(np.sqrt(2.8 / 5))
    assert (result.rows["good"]["n"], result.facts["level"]) == (5, 0.95)
    assert [result.rows["flat", "Intercept"][column] for column in ("mean", "lower", "n")] == [None] * 3
    assert "flat:" in result.err
    assert bayes(f"regress '{formula}' --by g", "g,x,y\n" + FLAT).refused("in group flat")


def test_a_flat_group_predicts_nulls_until_more_rows_come(bayes):
    assert bayes("regress 'y ~ x' --by g --state s.json -q", "g,x,y\n" + FLAT + GOOD).status == 0
    rows = bayes("predict s.json - --by g --json", "g,x\nflat,1\ngood,3\n").rows
    assert (rows["flat"]["median"], rows["good"]["median"]) == (None, pytest.approx(3.2))
    rows = bayes("regress --by g --state s.json --json", "g,x,y\nflat,2,3\n").rows
    assert rows["flat", "x"]["mle"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_the_draws_of_groups_are_independent(bayes, tmp_path, family):
    data = "g,x,y\n" + GOOD + GOOD.replace("good", "twin")
    assert bayes(f"regress 'y ~ x' --by g --family {family} --draws-file d.csv -q", data).status == 0
    draws = pd.read_csv(tmp_path / "d.csv")
    assert abs(draws["good.x"].corr(draws["twin.x"], method="spearman")) < 0.08
