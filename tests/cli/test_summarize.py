"""Weighted grids and draws, against the distribution that they came from."""

import numpy as np
import pytest
from scipy import stats

LAW = stats.gamma(4.0)


def summary(bayes, values, weights, column):
    table = f"x,{column}\n" + "".join(f"{x},{w}\n" for x, w in zip(values, weights))
    row = bayes(f"summarize --value x --weight {column} --above 6 --json", table).rows["x"]
    return [row[key] for key in ("mean", "sd", "lower", "median", "upper", "p_above")], row["map"]


EXPECTED = [LAW.mean(), LAW.std(), *LAW.ppf([0.025, 0.5, 0.975]), LAW.sf(6)]


@pytest.mark.parametrize("grid", [np.linspace(0, 30, 1501), np.geomspace(0.01, 30, 900)[::-1]], ids=["even", "uneven"])
def test_a_grid_of_densities(bayes, grid):
    figures, mode = summary(bayes, grid, 7 * LAW.pdf(grid), "density")
    assert figures == pytest.approx(EXPECTED, rel=1e-4)
    assert mode == pytest.approx(3, abs=0.02)


def test_importance_weights(bayes):
    proposal = stats.expon(scale=5)
    draws = proposal.rvs(20_000, random_state=0)
    figures, mode = summary(bayes, draws, LAW.pdf(draws) / proposal.pdf(draws), "weight")
    assert figures == pytest.approx(EXPECTED, rel=0.03)
    assert mode == pytest.approx(3, abs=0.4)
