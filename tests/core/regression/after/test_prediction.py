"""Predictions for new rows."""

import numpy as np
import pandas as pd
import pytest
from regressions import with_ones
from scipy import special, stats


def test_predictions_match_the_prediction_interval(bayes, frame, tmp_path):
    x = with_ones(frame, "a")
    fit, (squares,), *_ = np.linalg.lstsq(x, frame.y)
    spread = np.sqrt(squares / 28 * (1 + [1, 7] @ np.linalg.inv(x.T @ x) @ [1, 7]))
    (tmp_path / "f.json").write_text(bayes("regress 'y ~ a' d.csv --json").out)
    rows = bayes("predict f.json - --json", "a,b\nNA,1\n7,1\n").rows
    assert list(rows) == ["2"]
    assert (rows["2"]["lower"], rows["2"]["upper"]) == pytest.approx(stats.t(28, fit @ [1, 7], spread).interval(0.95))


@pytest.mark.parametrize("formula", ["y ~ a + (1|g)", "y ~ a + (a|g)"])
def test_an_unseen_group_gets_the_populations_spread(bayes, frame, tmp_path, formula):
    (tmp_path / "f.json").write_text(bayes(f"regress '{formula}' d.csv --draws-file draws.csv --json").out)
    draws = pd.read_csv(tmp_path / "draws.csv")
    rows = bayes("predict f.json - --json", "a,g\n0,t\n0,new\n").rows
    noise = (draws.sigma**2).mean()
    assert rows["1"]["sd"] == pytest.approx(np.sqrt((draws.Intercept + draws["g[t]"]).var() + noise), rel=0.06)
    assert rows["2"]["sd"] == pytest.approx(np.sqrt(draws.Intercept.var() + (draws.sd_g**2).mean() + noise), rel=0.08)


def test_an_unseen_factor_level_is_refused(bayes, frame, tmp_path):
    (tmp_path / "f.json").write_text(bayes("regress 'y ~ g' d.csv --json").out)
    assert bayes("predict f.json -", "g,x\nzebra,1\n").refused("zebra")


def test_predictions_average_over_the_posterior(bayes, tmp_path):
    table = "x,y,n\n-1,1,9\n0,4,9\n1,7,9\n"
    (tmp_path / "f.json").write_text(bayes("regress 'y/n ~ x' --family binomial --draws-file d.csv --json", table).out)
    draws = pd.read_csv(tmp_path / "d.csv")
    chance = special.expit(draws.Intercept + 2 * draws.x)
    assert bayes("predict f.json - --trials 1 --json", "x\n2\n").rows["1"]["mean"] == pytest.approx(
        chance.mean(), abs=0.005
    )
    twenty = bayes("predict f.json - --above 18 --json", "x,n\n2,20\n").rows["1"]
    assert twenty["p_above"] == pytest.approx(stats.binom(20, chance).sf(18).mean(), abs=0.03)
