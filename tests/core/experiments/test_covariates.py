"""Adjusted arms against least squares, fitted to each arm apart."""

import numpy as np
import pytest
from experiments import csv, users
from scipy import stats


def height_at_overall_mean(table, arm, response, covariates):
    x = np.c_[np.ones(len(arm)), arm[covariates] - table[covariates].mean()]
    slopes, (squares,), *_ = np.linalg.lstsq(x, response)
    df = len(arm) - x.shape[1]
    return stats.t(df, slopes[0], np.sqrt(squares / df * np.linalg.inv(x.T @ x)[0, 0]))


@pytest.mark.parametrize("sizes", [(900, 100), (6, 7, 8)])
@pytest.mark.parametrize("covariates", [["before"], ["before", "age"]])
def test_a_mean_is_its_regression_line_at_the_overall_mean(bayes, covariates, sizes):
    table, flags = users(sizes=sizes), " ".join(f"--covariate {name}" for name in covariates)
    rows = bayes(f"compare --arm arm --value score {flags} --json", csv(table)).rows
    for name, arm in table.groupby("arm"):
        expected = height_at_overall_mean(table, arm, arm.score, covariates)
        assert (rows[name]["lower"], rows[name]["upper"]) == pytest.approx(expected.interval(0.95), rel=1e-9)
        assert rows[name]["n"] == len(arm)


@pytest.mark.parametrize(("flags", "column"), [("--outcome bought", "bought"), ("--value paid", "paid")])
def test_rates_and_revenue_are_adjusted_alike(bayes, flags, column):
    table = users(sizes=(3000, 3000))
    rows = bayes(f"compare --arm arm {flags} --covariate before --json", csv(table)).rows
    for name, arm in table.groupby("arm"):
        expected = height_at_overall_mean(table, arm, arm[column], ["before"])
        assert rows[name]["mle"] == pytest.approx(expected.mean())
        assert rows[name]["sd"] == pytest.approx(expected.std(), rel=0.02)


def test_a_ratio_is_adjusted_through_its_residuals(bayes):
    table = users(sizes=(2000, 2000))
    rows = bayes("compare --arm arm --successes clicks --trials visits --covariate before --json", csv(table)).rows
    for name, arm in table.groupby("arm"):
        rate = arm.clicks.sum() / arm.visits.sum()
        linear = rate + (arm.clicks - rate * arm.visits) / arm.visits.mean()
        expected = height_at_overall_mean(table, arm, linear, ["before"])
        assert rows[name]["mle"] == pytest.approx(expected.mean())
        assert rows[name]["sd"] == pytest.approx(expected.std(), rel=0.01)


def test_origins_units_and_idle_covariates_change_nothing(bayes):
    table, command = users(), "compare --arm arm --value score --covariate before --get mean"
    plain = bayes(command, csv(table)).out.split()
    moved = table.assign(before=1.7e12 + 1e3 * table.before, twin=table.before, fixed=0.1)
    found = bayes(f"{command} --covariate twin --covariate fixed", csv(moved)).out.split()
    assert list(map(float, found)) == pytest.approx(list(map(float, plain)), rel=1e-8)


def test_covariates_that_cannot_serve(bayes):
    table, command = users(), "compare --arm arm --value score --covariate"
    assert bayes(f"{command} score", csv(table)).refused("its own covariate")
    assert bayes(f"{command} twice", csv(table.assign(twice=2 * table.score))).refused("before the test")
    far_apart = "arm,score,x\n" + "A,0,0\n" * 9 + "B,0,10\nB,5,10.2\nB,9,11\n"
    assert bayes(f"{command} x", far_apart).refused("below zero")
    assert bayes(f"{command} age", csv(users(sizes=(2, 9)))).refused("too few rows")
    assert (
        "differs between the arms" in bayes(f"{command} age", csv(table.assign(age=table.age + (table.arm == "B")))).err
    )
    assert bayes("compare --arm arm --outcome bought --covariate age --state s.json", csv(table)).status == 0
    assert bayes("compare A=1/9 B=2/9 --state s.json").refused("every batch")
