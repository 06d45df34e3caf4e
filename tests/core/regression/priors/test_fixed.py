"""Priors that are written out in full, against brute-force grids."""

import numpy as np
import pytest
from scipy import special, stats


@pytest.mark.parametrize(
    ("prior", "oracle"),
    [("laplace:0,0.1", stats.laplace(0, 0.1)), ("t:3,1,0.2", stats.t(3, 1, 0.2)), ("halfnormal:1", stats.halfnorm())],
)
def test_any_prior_on_a_slope_matches_a_grid(bayes, frame, prior, oracle):
    def log_density(slope):
        return (
            oracle.logpdf(slope)
            - ((frame.y.to_numpy() - np.multiply.outer(slope, frame.b.to_numpy())) ** 2).sum(-1) / 50
        )

    grid = np.linspace(-4, 4, 80_001)
    weights = special.softmax(log_density(grid))
    row = bayes(f"regress 'y ~ 0 + b' d.csv --sigma 5 --prior b={prior} --json").rows["b"]
    assert row["mean"] == pytest.approx(weights @ grid, abs=4 * row["mcse"])
    assert row["map"] == pytest.approx(grid[weights.argmax()], abs=2e-4)
    assert min(row["ess_bulk"], row["ess_tail"]) >= 2000
