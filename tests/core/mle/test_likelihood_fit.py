"""Groups, and likelihoods without a maximum."""

import numpy as np
import pytest
from likelihoods import FAMILIES, fit, simulate


@pytest.mark.parametrize("family", ["gamma", "weibull", "negative-binomial"])
def test_groups_get_what_each_would_alone(bayes, family):
    groups = {name: simulate(family, size, seed=size) for name, size in (("a", 30), ("b", 8), ("c", 100))}
    text = "g,x\n" + "".join(f"{name},{x!r}\n" for name, values in groups.items() for x in values.tolist())
    together = bayes(f"mle {family} --value x --by g --json", text).rows
    for name, values in groups.items():
        for row in fit(bayes, family, values).json["rows"]:
            for key in ("mle", "se", "lower", "upper"):
                assert float(together[name, row["name"]][key]) == pytest.approx(float(row[key]), rel=1e-6)


@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "negative-binomial"])
def test_no_finite_maximum(bayes, family):
    assert bayes(f"mle {family} 0.3 0.3 0.3").refused("no finite maximum")
    assert fit(bayes, family, np.array([0.1, 0.2, 0.5]), np.array([0, 0, 1], bool)).refused("no finite maximum")
    assert fit(bayes, family, np.array([0.1, 0.2, 0.5]), np.zeros(3, bool)).refused("no finite maximum")


@pytest.mark.parametrize("family", ["normal", "weibull"])
@pytest.mark.parametrize("event", ["", "--event seen"])
def test_a_group_that_cannot_be_fitted_leaves_the_others(bayes, family, event):
    text = "g,x,seen,n\nflat,2,1,3\nnone,4,1,0\ngood,1,1,1\ngood,2,0,1\ngood,6,1,1\none,5,1,1\n"
    command = f"mle {family} --value x --count n {event} --at 1,2 --json"
    together, alone = bayes(f"{command} --by g", text), bayes(f"{command} --where g=good", text)
    for name, row in alone.rows.items():
        assert together.rows["good", name]["upper"] == pytest.approx(row["upper"])
        assert [together.rows[group, name]["mle"] for group in ("flat", "one")] == [None, None]
    assert together.rows["good"]["log_likelihood_at"] == pytest.approx(alone.facts["log_likelihood_at"])
    assert "groups flat, one" in together.err
    assert bayes(f"{command} --by g --where g=flat", text).refused("no finite maximum")


def test_a_group_without_trials_leaves_the_others(bayes):
    outcome = bayes("mle a=3/10 b=0/0 --json")
    assert [outcome.rows[group]["mle"] for group in "ab"] == [0.3, None]
