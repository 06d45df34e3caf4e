"""A small arm of skewed values that missed the large ones."""

import numpy as np
import pytest
from scipy import stats


def test_a_small_arm_has_the_error_of_the_population(bayes):
    population = stats.lognorm(0.8)
    large, small = population.ppf(np.arange(0.5, 20_000) / 20_000), population.ppf(np.linspace(0.01, 0.9, 50))
    data = "arm,ms\n" + "".join(f"{arm},{x}\n" for arm, values in zip("AB", (large, small)) for x in values)
    default, stated = (bayes(f"compare --value ms {flag} --json", data).rows for flag in ("", "--model normal"))
    relative_error = population.std() / population.mean() / np.sqrt(50)
    assert default["B"]["sd"] / default["B"]["mean"] == pytest.approx(relative_error, rel=0.03)
    assert stated["B"]["sd"] == pytest.approx(stats.t(49, scale=stats.sem(small)).std())
    assert (default["A"]["sd"], default["B"]["mean"]) == pytest.approx((stated["A"]["sd"], small.mean()))
