"""An arm that is too small to expect an event, against its prior and likelihood on a grid."""

import numpy as np
import pytest
from scipy import stats

RATES = np.exp(np.linspace(-30, 0, 300_001))[:-1]


def on_grid(density):
    mass = density * RATES
    return mass / mass.sum()


@pytest.mark.parametrize(("events", "trials"), [(0, 200), (1, 200), (3, 900), (5, 10)])
def test_a_small_proportion(bayes, events, trials):
    row = bayes(f"compare control=20/100000 B={events}/{trials} --json").rows["B"]
    centred = stats.beta(1, (99980 + trials - events + 0.5) / (20 + events + 0.5))
    mass = on_grid((1 + centred.pdf(RATES)) * stats.binom.pmf(events, trials, RATES))
    assert row["p_best"] == pytest.approx(mass @ stats.beta.cdf(RATES, 21, 99981), abs=2e-5)
    assert (row["mean"], row["alpha"]) == (pytest.approx(mass @ RATES, rel=1e-4), None)


def test_a_small_rate(bayes):
    row = bayes("compare control=20/100000 B=1/900 --model gamma --json").rows["B"]
    prior = stats.gamma.pdf(RATES, 0.5, scale=1 / 9) + stats.expon.pdf(RATES, scale=21.5 / 100900)
    mass = on_grid(prior * stats.poisson.pmf(1, 900 * RATES))
    assert row["p_best"] == pytest.approx(mass @ stats.gamma.cdf(RATES, 20.5, scale=1e-5), abs=2e-5)


@pytest.mark.parametrize("model", ["beta", "gamma"])
@pytest.mark.parametrize("size", [1, 30, 1000, 4000])
def test_an_arm_that_saw_nothing_neither_wins_nor_loses(bayes, model, size):
    assert 0.15 < float(bayes(f"compare A=20/100000 B=0/{size} --model {model} --get B.p_best").out) < 0.6


@pytest.mark.parametrize("size", [10**5, 10**10])
def test_rare_failures_mirror_rare_successes(bayes, size):
    rare = bayes(f"compare A=20/{size} B=1/200 --minimize --json").rows["B"]
    common = bayes(f"compare A={size - 20}/{size} B=199/200 --json").rows["B"]
    assert common["p_best"] == pytest.approx(rare["p_best"], rel=1e-4)


def test_a_stated_prior_stays_as_stated(bayes):
    assert bayes("compare A=20/100000 B=0/200 --prior uniform --state s.json --json").rows["B"]["alpha"] == 1
    assert bayes("compare --state s.json --json").rows["B"]["alpha"] == 1


def test_draws_follow_the_mixture(bayes, tmp_path):
    row = bayes("compare A=20/100000 B=1/200 --draws-file d.csv --above 0.002 --json").rows["B"]
    draws = np.genfromtxt(tmp_path / "d.csv", delimiter=",", names=True)
    assert np.mean(draws["B"] > 0.002) == pytest.approx(row["p_above"], abs=0.02)
