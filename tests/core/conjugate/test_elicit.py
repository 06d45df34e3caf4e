"""A chosen prior must meet the beliefs, as scipy.stats sees it."""

import numpy as np
import pytest
from scipy import stats

LAWS = {
    "beta": stats.beta,
    "gamma": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "normal": stats.norm,
    "lognormal": lambda mean, sd: stats.lognorm(sd, scale=np.exp(mean)),
}


def chosen(bayes, beliefs):
    name, parameters = bayes(f"prior {beliefs} --json").facts["prior"].split(":")
    return LAWS[name](*map(float, parameters.split(",")))


@pytest.mark.parametrize("family", LAWS)
@pytest.mark.parametrize(("low", "high"), [(0.2, 0.4), (1e-9, 3e-9), (0.001, 0.999), (0.5, 0.5001), (1e-12, 0.1)])
def test_an_interval(bayes, family, low, high):
    law = chosen(bayes, f"{family} --between {low},{high} --sure 90%")
    assert law.cdf([low, high]) == pytest.approx([0.05, 0.95], abs=1e-6)


@pytest.mark.parametrize("family", LAWS)
@pytest.mark.parametrize("unit", [1, 1e-9])
def test_a_centre_and_a_spread_or_bound(bayes, family, unit):
    law = chosen(bayes, f"{family} --mean {0.3 * unit} --sd {0.1 * unit}")
    assert (law.mean(), law.std()) == pytest.approx((0.3 * unit, 0.1 * unit), rel=1e-8, abs=0)
    law = chosen(
        bayes, f"{family} --mode {0.9 * unit} --above {0.75 * unit} --sure 80.4%"
    )  # a lognormal's limit is near
    assert law.sf(0.75 * unit) == pytest.approx(0.804)
    assert law.pdf(np.array([0.8999, 0.9, 0.9001]) * unit).argmax() == 1
    law = chosen(bayes, f"{family} --quantile 0.5={0.2 * unit} --quantile 0.75={0.28 * unit}")
    assert law.cdf([0.2 * unit, 0.28 * unit]) == pytest.approx([0.5, 0.75])


@pytest.mark.parametrize(
    "beliefs", ["beta --mean 0.5 --sd 0.6", "beta --mean 0.1 --above 0.9 --sure 50%", "gamma --mean -1 --sd 1"]
)
def test_impossible_beliefs(bayes, beliefs):
    assert bayes(f"prior {beliefs}").refused("no ")
