"""The sizes of the arms against scipy's chi-square test."""

import numpy as np
import pytest
from experiments import csv, users
from scipy import stats


@pytest.mark.parametrize(
    ("flag", "sizes", "shares"),
    [
        ("", (10000, 9000), (0.5, 0.5)),
        ("", (1000, 1040, 990), (1 / 3,) * 3),
        ("--split 90,10", (9000, 1030), (0.9, 0.1)),
        ("--split B=10%,A=90%", (9000, 1300), (0.9, 0.1)),
    ],
)
def test_p_split(bayes, flag, sizes, shares):
    result = bayes(f"compare {' '.join(f'{name}=50/{size}' for name, size in zip('ABC', sizes))} {flag} --json")
    expected = stats.chisquare(sizes, [share * sum(sizes) for share in shares]).pvalue
    assert result.facts["p_split"] == pytest.approx(expected, rel=1e-9, abs=0)
    assert ("split is broken" in result.err) == (expected < 0.001)


@pytest.mark.parametrize("arms", ["A=500/9000 B=52/1030", "old=30/1250 new=14/1000 --model gamma"])
def test_sizes_that_were_never_meant_to_be_equal_are_not_tested(bayes, arms):
    assert bayes(f"compare {arms} --json").facts["p_split"] is None


def test_users_are_counted_and_not_their_sessions(bayes):
    result = bayes("compare --arm arm --successes clicks --trials visits --json", csv(users(sizes=(620, 580))))
    assert result.facts["p_split"] == pytest.approx(stats.chisquare([620, 580]).pvalue)


def test_daily_totals_count_their_visitors(bayes):
    result = bayes(f"compare {'A=50/1000 B=45/900 ' * 7} --json")
    assert result.facts["p_split"] == pytest.approx(stats.chisquare([7000, 6300]).pvalue, rel=1e-9, abs=0)


def test_shares_follow_the_arms_into_every_segment(bayes):
    data = "site,arm,successes,trials\nx,A,9,900\nx,B,2,100\ny,B,2,100\ny,A,9,900\n"
    assert bayes("compare --arm arm --by site --split 90,10 --json", data).facts["p_split"] == 1
    assert bayes("compare --arm arm --by site --split 80,10,10", data).refused("3 shares for 2 arms")
    assert bayes("compare --arm arm --by site --split A=9,C=1", data).refused("'B'")


def test_a_few_users_with_many_requests_are_counted_themselves(bayes):
    requests = np.random.default_rng(0).geometric(1 / 300, 85)
    table = "arm,successes,trials\n" + "".join(f"{'AB'[i < 40]},{n // 9},{n}\n" for i, n in enumerate(requests))
    result = bayes("compare --arm arm --json", table)
    assert (result.facts["p_split"], result.err) == (pytest.approx(stats.chisquare([40, 45]).pvalue), "")


def test_a_day_that_one_arm_lost_breaks_the_split(bayes):
    days = " ".join(["A=50/1000"] * 14 + ["B=50/1000"] * 13)
    assert bayes(f"compare {days} --json").facts["p_split"] == pytest.approx(stats.chisquare([14000, 13000]).pvalue)
