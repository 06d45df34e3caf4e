"""Leave-one-out scores against fits that do leave each row out."""

import numpy as np
import pytest
from regressions import with_ones
from scipy import stats


def test_leave_one_out_matches_refitting(bayes, frame):
    x, y, scores = with_ones(frame, "a", "b"), frame.y.to_numpy(), []
    for row in range(30):
        others = np.arange(30) != row
        fit, (squares,), *_ = np.linalg.lstsq(x[others], y[others])
        scale = np.sqrt(squares / 26 * (1 + x[row] @ np.linalg.inv(x[others].T @ x[others]) @ x[row]))
        scores.append(stats.t(26, x[row] @ fit, scale).logpdf(y[row]))
    assert bayes("regress 'y ~ a + b' d.csv --loo --json").facts["elpd_loo"] == pytest.approx(sum(scores))
    smoothed = bayes("regress 'y ~ a + b' d.csv --prior a=normal:0,1000 --loo --json").facts
    assert smoothed["elpd_loo"] == pytest.approx(sum(scores), abs=0.3)


def test_leave_one_out_warns_of_a_row_that_decides_the_fit(bayes, frame):
    frame.loc[0, ["a", "y"]] = 60, -90
    assert "unreliable" in bayes("regress 'y ~ a' --prior auto --loo", frame.to_csv(index=False)).err
