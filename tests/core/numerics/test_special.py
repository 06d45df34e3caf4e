"""Probabilities of counts whose terms nearly cancel, against mpmath."""

import mpmath as mp
import pytest

pytestmark = pytest.mark.usefixtures("fifty_digits")


@pytest.mark.parametrize(("k", "n"), [(3, 10), (0, 1000), (1000, 10**9), (5 * 10**11, 10**12), (10**9 - 2, 10**9)])
@pytest.mark.parametrize(("a", "b"), [(1e-3, 1e-3), (1, 1), (5, 1e9), (1e12, 1e12)])
def test_evidence_and_bayes_factor(bayes, k, n, a, b):
    facts = bayes(f"update beta {k}/{n} --prior {a},{b} --null 0.5 --json").facts
    a, b = mp.mpf(a), mp.mpf(b)
    ratio = mp.log(mp.beta(a + k, b + n - k) / mp.beta(a, b))
    assert facts["log_evidence"] == pytest.approx(float(mp.log(mp.binomial(n, k)) + ratio), rel=1e-9, abs=0)
    assert facts["log10_bayes_factor"] == pytest.approx(
        float((ratio + n * mp.log(2)) / mp.log(10)), rel=1e-9, abs=1e-13
    )
