"""Rows are the units."""

import numpy as np
import pytest
from experiments import csv, delta_method, users

RATIOS = {
    "--successes clicks --trials visits": "clicks",
    "--value clicks --exposure visits": "clicks",
    "--value paid --exposure visits": "paid",
}


@pytest.mark.parametrize("flags", RATIOS)
def test_a_ratio_has_the_error_of_the_delta_method(bayes, flags):
    table = users(sizes=(2000, 2000))
    rows = bayes(f"compare --arm arm {flags} --json", csv(table)).rows
    for name, arm in table.groupby("arm"):
        ratio, error = delta_method(arm[RATIOS[flags]], arm.visits)
        assert (rows[name]["mean"], rows[name]["sd"]) == pytest.approx((ratio, error), rel=0.005)


def test_a_ratio_of_amounts_does_not_depend_on_their_unit(bayes):
    table, command = users(), "compare --arm arm --value paid --exposure visits --get p_best"
    chances = [bayes(command, csv(table.assign(paid=table.paid * unit))).out.split() for unit in (1e-4, 1e4)]
    assert list(map(float, chances[0])) == pytest.approx(list(map(float, chances[1])), abs=1e-6)
    assert bayes(f"{command} --pool-rows", csv(table)).refused("--pool-rows")
    assert bayes(command, "arm,paid,visits\nA,1.5,2\nB,2.5,3\n").refused("a row for each user")


def test_dispersion_is_the_factor_in_variance(bayes):
    command, data = "compare --arm arm --successes clicks --trials visits --json", csv(users())
    widened, pooled = bayes(command, data), bayes(f"{command} --pool-rows", data)
    variances = [sum(row["sd"] ** 2 for row in result.json["rows"]) for result in (widened, pooled)]
    assert widened.facts["dispersion"] == pytest.approx(variances[0] / variances[1], rel=0.02)
    assert widened.facts["dispersion"] > 1.5
    assert ["--pool-rows" in " ".join(result.json["notes"]) for result in (widened, pooled)] == [True, False]


@pytest.mark.parametrize("model", ["beta", "gamma"])
@pytest.mark.parametrize(
    "batches", ["A=24/500 A=26/500 B=30/480 B=35/520", "A=5/500 A=45/500 B=10/500 B=55/500 --pool-rows"]
)
def test_plain_counts_give_the_answer_of_their_totals(bayes, model, batches):
    rows, totals = (bayes(f"compare {data} --model {model} --json").rows for data in (batches, "A=50/1000 B=65/1000"))
    assert rows == totals


def test_a_small_arm_whose_rows_happen_to_agree_takes_the_others_spread(bayes):
    table = users(sizes=(2000, 0))[["arm", "clicks", "visits"]]
    data = csv(table) + "B,2,10\n" * 8
    command = "compare --arm arm --successes clicks --trials visits --json"
    widened, pooled = (bayes(f"{command} {flag}", data).rows["B"]["sd"] for flag in ("", "--pool-rows"))
    assert widened > 1.25 * pooled


def test_a_tiny_batch_that_agrees_changes_nothing(bayes):
    """Both chi-squares have a p-value of about 0.2."""
    rows, totals = (
        bayes(f"compare {data} --json").rows
        for data in ("A=500/10000 A=0/30 B=600/10000 B=0/30", "A=500/10030 B=600/10030")
    )
    assert rows == totals


def test_a_heavy_user_who_happens_to_be_typical_adds_little(bayes):
    """Users' rates have an sd of 0.14, and so has the rate of an arm that is nearly all one user's."""
    random = np.random.default_rng(0)
    clicks = random.binomial(5, random.beta(1.4, 5.6, 400))
    rows = "".join(f"{'AB'[user % 2]},{count},5\n" for user, count in enumerate(clicks))
    data = f"arm,successes,trials\n{rows}A,20000,100000\nB,22000,100000\n"
    assert 0.14 / 2 < bayes("compare --arm arm --json", data).rows["B"]["sd"] < 0.14 * 2
