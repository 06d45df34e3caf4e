"""`mle auto`."""

import pytest
from likelihoods import FAMILIES, few_failures, simulate, table


@pytest.mark.parametrize("family", FAMILIES)
def test_auto_finds_the_family(bayes, family):
    flag = "--discrete" * (family == "negative-binomial")
    assert bayes(f"mle auto {flag} --value x --json", table(simulate(family, 3000))).facts["best"] == family


def test_auto_ranks_every_family_under_heavy_censoring(bayes):
    rows = bayes("mle auto --value t --event failed --count n --json", few_failures(5000)).rows
    assert set(rows) == {"exponential", "weibull", "lognormal", "gamma", "normal"}


@pytest.mark.parametrize(
    ("values", "counts"), [("0 0 1 3 9 24", True), ("1 1 2 3 9 24", False), ("0 0.5 1 9", False), ("-1 0 3 9", False)]
)
def test_auto_never_ranks_counts_against_densities(bayes, values, counts):
    names = set(bayes(f"mle auto {values} --json").rows)
    assert names == {"poisson", "negative-binomial"} if counts else names.isdisjoint({"poisson", "negative-binomial"})


def test_auto_keeps_a_family_for_the_groups_that_it_fits(bayes):
    rows = bayes("mle auto --value x --by g --json", "g,x\na,2.5\na,2.5\nb,5\nb,5.1\nb,5.3\n").rows
    assert (rows["a"]["name"], rows["a", "normal"]["aic"]) == ("exponential", None)
    assert rows["b", "normal"]["aic"] < rows["b", "exponential"]["aic"]
