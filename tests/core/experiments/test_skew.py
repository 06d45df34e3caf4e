"""A small arm of skewed values that missed the large ones."""

import numpy as np
import pytest
from scipy import stats


def test_a_small_arm_has_the_error_of_the_population(bayes):
    population = stats.lognorm(0.8)
    large, small = population.ppf(np.arange(0.5, 20_000) / 20_000), population.ppf(np.linspace(0.01, 0.9, 50))
    data = "arm,ms\n" + "".join(f"{arm},{x}\n" for arm, values in zip("AB", (large, small)) for x in values)
    default, stated = (bayes(f"compare --value ms {flag} --json", data).rows for flag in ("", "--model normal"))
    assert default["B"]["sd"] == pytest.approx(population.std() / np.sqrt(50), rel=0.1)
    assert stated["B"]["sd"] == pytest.approx(stats.t(49, scale=stats.sem(small)).std())
    assert (default["A"]["sd"], default["B"]["mean"]) == pytest.approx((stated["A"]["sd"], small.mean()))


def test_a_refund_does_not_make_a_small_arm_sure(bayes):
    """B is 500 of A's own users, of whom none placed a large order."""
    orders = stats.lognorm(1.3, scale=20).ppf(np.arange(0.5, 270) / 270)
    large, small = np.r_[orders, -20, np.zeros(4229)], np.r_[orders[:240:8], np.zeros(470)]
    data = "arm,paid\n" + "".join(f"{arm},{x}\n" for arm, values in zip("AB", (large, small)) for x in values)
    resampled = np.random.default_rng(0).choice(large, (4000, 500)).mean(axis=1)
    chance = bayes("compare --value paid --json", data).rows["B"]["p_best"]
    assert chance == pytest.approx(np.mean(resampled < small.mean()), abs=0.04)
    assert bayes("compare --value paid --model normal --json", data).rows["B"]["p_best"] < chance / 2


def summaries(*arms):
    return "arm,n,mean,sd\n" + "".join(f"{name},{n},{mean},{sd}\n" for name, (n, mean, sd) in zip("AB", arms))


def test_a_small_arms_summary_has_the_error_of_the_population(bayes):
    population = stats.lognorm(0.8)
    small = population.ppf(np.linspace(0.01, 0.9, 50))
    data = summaries((20_000, population.mean(), population.std()), (50, small.mean(), small.std(ddof=1)))
    row = bayes("compare --arm arm --value mean --sd sd --count n --json", data).rows["B"]
    assert (row["mean"], row["sd"]) == pytest.approx((small.mean(), population.std() / np.sqrt(50)), rel=0.1)


@pytest.mark.parametrize("mean", [-0.5, 0.01, 3])
def test_summaries_of_signed_values_with_one_spread_keep_their_error(bayes, mean):
    data = summaries((5000, 1, 10), (200, mean, 10))
    row = bayes("compare --arm arm --value mean --sd sd --count n --json", data).rows["B"]
    assert row["sd"] == pytest.approx(stats.t(199, scale=10 / np.sqrt(200)).std())
