"""`update dirichlet` against mpmath."""

import mpmath as mp
import pytest


@pytest.mark.parametrize("counts", [(3, 5, 2), (0, 0, 7), (10**11, 10**11, 3), (10**9, 10**9 + 5000, 10**9)])
@pytest.mark.parametrize("alpha", [1e-3, 1, 1e12])
def test_dirichlet_evidence(bayes, counts, alpha):
    facts = bayes(f"update dirichlet {' '.join(map(str, counts))} --prior {alpha} --null equal --json").facts
    with mp.workdps(60):
        a, n = mp.mpf(alpha), sum(counts)
        sequence = mp.log(mp.fprod(mp.rf(a, k) for k in counts) / mp.rf(3 * a, n))
        orders = mp.loggamma(n + 1) - sum(mp.loggamma(k + 1) for k in counts)
        evidence, factor = float(sequence + orders), float((sequence + n * mp.log(3)) / mp.log(10))
    assert facts["log_evidence"] == pytest.approx(evidence, rel=1e-9, abs=0)
    assert facts["log10_bayes_factor"] == pytest.approx(factor, rel=1e-9, abs=1e-13)
