"""Weighted grids and draws, against the distribution that they came from."""

import numpy as np
import pandas as pd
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


def test_ess_and_seed_hold_for_a_saved_result_that_is_sampled(bayes):
    saved = bayes("compare --model revenue --json", "arm,revenue\nA,0\nA,3\nA,4\nB,5\nB,0\nB,9\n").out
    assert bayes("summarize --ess 50000 --require 'ess_bulk>=50000' -q", saved).status == 0
    assert bayes("summarize --seed 1 --get median", saved).out != bayes("summarize --get median", saved).out


def test_draws_of_stated_distributions(bayes, tmp_path):
    assert bayes("summarize gamma:4,1 dirichlet:1,3 --draws-file d.csv --ess 10000").status == 0
    draws = pd.read_csv(tmp_path / "d.csv").to_numpy()
    assert len(draws) >= 10_000
    assert stats.kstest(draws[:, 1], LAW.cdf).pvalue > 0.001
    assert stats.kstest(draws[:, 2], stats.beta(1, 3).cdf).pvalue > 0.001
    assert draws[:, 2] + draws[:, 3] == pytest.approx(1)


def test_saved_draws_are_held_only_to_an_effective_size_that_is_typed(bayes):
    saved = bayes("regress 'y ~ 1' --family student --ess 400 --json", "y\n1\n2\n4\n3\n9\n2.5\n").out
    assert [bayes(f"summarize {flag}", saved).status for flag in ("", "--ess 400")] == [0, 0]
    short = bayes("summarize --ess 100000", saved)
    assert short.status == 3
    assert "fit again with --ess 100000" in short.err
