"""Under --half-life, a stream's figures do not depend on how its lines arrive."""

import numpy as np
import pytest


def test_followed_lines_age_those_of_their_own_group(bayes):
    rng = np.random.default_rng(1)
    groups, values = rng.choice(["a", "b", "c"], 25_000), rng.normal(100, 1, 25_000).round(3)
    lines = "g,y\n" + "".join(f"{group},{value}\n" for group, value in zip(groups, values))
    assert bayes("update normal --value y --by g --follow --half-life 3000 --state s.json -q", lines).status == 0
    rows = bayes("summarize s.json --json").rows
    for group in "abc":
        own = values[groups == group]
        weights = 0.5 ** (np.arange(len(own))[::-1] / 3000)
        assert rows[group, "mu"]["mle"] == pytest.approx(np.average(own, weights=weights), rel=1e-12)
        assert rows[group, "sigma"]["mle"] ** 2 == pytest.approx(np.cov(own, aweights=weights, ddof=0))


def test_steps_age_the_steps_before_them(bayes):
    bayes("update beta 8/10 --state s.json")
    assert bayes("update beta 4/10 1/20 --steps --half-life 10 --state s.json --get alpha").out == "9\n4\n"
    assert bayes("summarize s.json --get alpha").out == "4\n"


@pytest.mark.parametrize("bad", ["x,9", "12,9", "1"])
def test_following_keeps_the_lines_above_a_bad_one(bayes, bad):
    outcome = bayes("update beta --follow --state s.json -q", f"successes,trials\n1,9\n2,9\n4,9\n{bad}\n5,9\n")
    assert (outcome.status, "line 5" in outcome.err) == (2, True)
    assert bayes("summarize s.json --get alpha").out == "8\n"
