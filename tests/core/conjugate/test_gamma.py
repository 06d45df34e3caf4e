"""`update gamma` against mpmath."""

import mpmath as mp
import pytest


@pytest.mark.parametrize(("k", "t"), [(12, 3.5), (0, 1e-9), (10**9, 1e9), (3, 1e12)])
@pytest.mark.parametrize(("a", "b"), [(2, 0.5), (1e-3, 1e-3), (1e12, 1e12)])
def test_gamma_evidence(bayes, k, t, a, b):
    facts = bayes(f"update gamma {k}/{t} --prior {a},{b} --null 2 --json").facts
    with mp.workdps(60):
        a, b, t = map(mp.mpf, (a, b, t))
        evidence = mp.log(mp.binomial(k + a - 1, k)) + a * mp.log(b / (b + t)) + k * mp.log(t / (b + t))
        factor = (evidence - (k * mp.log(2 * t) - 2 * t - mp.loggamma(k + 1))) / mp.log(10)
    assert facts["log_evidence"] == pytest.approx(float(evidence), rel=1e-9, abs=0)
    assert facts["log10_bayes_factor"] == pytest.approx(float(factor), rel=1e-9, abs=0)
