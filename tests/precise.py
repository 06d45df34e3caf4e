"""Beta and gamma functions to fifty digits, from mpmath."""

import itertools

import mpmath as mp
import numpy as np
import pytest

SHAPES = [1e-3, 0.5, 1.0, 7.0, 1000.0, 2e4, 3e5, 1e6, 2e6, 1e9, 1e12]


TAILS = [1e-250, 1e-30, 1e-6, 0.025, 0.5]


def beta_density(a, b, x):
    a, b, x = map(mp.mpf, (a, b, x))
    return mp.exp((a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) + mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b))


def gamma_density(a, x):
    a, x = mp.mpf(a), mp.mpf(x)
    return mp.exp((a - 1) * mp.log(x) - x - mp.loggamma(a))


def outward(density, x, step):
    """The mass beyond x under a bell, where mpmath's series would take millions of terms."""
    height = density(x)
    step /= 1 + abs(mp.log(density(x + step / 8) / height))
    edges = [0, 1, 4, 12, 40, 100, 300]
    share = mp.fsum(
        w * (high - low) / 2 * density(x + step * (low + (high - low) * (t + 1) / 2)) / height
        for low, high in itertools.pairwise([0, 0.3, *edges[1:]])
        for t, w in zip(*NODES)
    )
    return share * height * abs(step)


NODES = [part.tolist() for part in np.polynomial.legendre.leggauss(16)]


def beta_tail(a, b, x, upper):
    a, b, x = map(mp.mpf, (a, b, x))
    if min(a, b) > 1e5:
        sd = mp.sqrt(a * b / (a + b) ** 3)
        return outward(lambda t: beta_density(a, b, t), x, sd if upper else -sd)
    if x > (a + 1) / (a + b + 2):
        return beta_tail(b, a, 1 - x, not upper) if x > 1e-30 else mp.nan
    # The continued fraction of DLMF 8.17.22.
    c, d = mp.mpf(1), 1 / (1 - (a + b) * x / (a + 1))
    total = d
    for m in itertools.count(1):
        for term in (
            m * (b - m) / ((a + 2 * m - 1) * (a + 2 * m)),
            -(a + m) * (a + b + m) / ((a + 2 * m) * (a + 2 * m + 1)),
        ):
            c, d = 1 + term * x / c, 1 / (1 + term * x * d)
            total *= c * d
        if abs(c * d - 1) < 1e-20:
            break
    lower = beta_density(a, b, x) * x * (1 - x) / a * total
    return 1 - lower if upper else lower


def gamma_tail(a, x, upper):
    if a > 1e5:
        return outward(lambda t: gamma_density(a, t), mp.mpf(x), mp.sqrt(a) * (1 if upper else -1))
    return mp.gammainc(a, *((x, mp.inf) if upper else (0, x)), regularized=True)


def check_digits(marginal, tail, density, high=np.inf, digits=1e-9):
    for p, upper in itertools.product(TAILS, (False, True)):
        x = float((marginal.isf(p) if upper else marginal.quantile(p))[0])
        if not 1e-300 < abs(x) < min(high, 1e300):
            assert x == x
            continue
        truth, height = tail(x, upper), density(x)
        assert marginal.tail(x, upper)[0] == pytest.approx(float(truth), rel=digits, abs=0), (p, upper)
        assert marginal.log_density(x)[0] == pytest.approx(float(mp.log(height)), rel=0, abs=digits), (p, upper)
        assert abs(mp.log(truth / p)) * truth / height < 1e-9 * abs(x), (p, upper)
