"""Profile intervals of proportions and rates, against scipy.stats."""

import numpy as np
import pytest
from likelihoods import FALL
from scipy import stats


@pytest.mark.parametrize(("k", "n"), [(3, 10), (0, 10), (10, 10), (1, 10**9), (4 * 10**8, 10**9)])
def test_binomial_profile(bayes, k, n):
    outcome = bayes(f"mle {k}/{n} --at 0.4 --json")
    top = np.log(stats.binom.pmf(k, n, k / n))
    assert outcome.facts["log_likelihood"] == pytest.approx(top, abs=1e-7)
    assert outcome.facts["log_likelihood_at"] == pytest.approx(stats.binom.logpmf(k, n, 0.4), rel=1e-6)
    for end in {outcome.rows["theta"]["lower"], outcome.rows["theta"]["upper"]} - {0, 1}:
        assert top - np.log(stats.binom.pmf(k, n, end)) == pytest.approx(FALL, abs=1e-6)


@pytest.mark.parametrize("counts", [[3, 0, 7, 2], [0, 0, 0]])
def test_poisson_profile(bayes, counts):
    outcome = bayes(f"mle poisson {' '.join(map(str, counts))} --json")
    top = stats.poisson.logpmf(counts, np.mean(counts)).sum()
    assert outcome.facts["log_likelihood"] == pytest.approx(top)
    assert top - stats.poisson.logpmf(counts, outcome.rows["rate"]["upper"]).sum() == pytest.approx(FALL)
