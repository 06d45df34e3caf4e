"""Exact figures against mpmath, on the round numbers that people type."""

import itertools

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

from bayescli.core.distributions.shapes import Beta, Gamma, InverseGamma
from bayescli.core.distributions.symmetric import StudentT

SHAPES = [1e-3, 0.5, 1.0, 7.0, 1000.0, 2e4, 3e5, 1e6, 2e6, 1e9, 1e12]
TAILS = [1e-250, 1e-30, 1e-6, 0.025, 0.5]


@pytest.fixture(autouse=True)
def fifty_digits():
    with mp.workdps(50):
        yield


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


def check(marginal, tail, density, high=np.inf, digits=1e-9):
    for p, upper in itertools.product(TAILS, (False, True)):
        x = float((marginal.isf(p) if upper else marginal.quantile(p))[0])
        if not 1e-300 < abs(x) < min(high, 1e300):
            assert x == x
            continue
        truth, height = tail(x, upper), density(x)
        assert marginal.tail(x, upper)[0] == pytest.approx(float(truth), rel=digits, abs=0), (p, upper)
        assert marginal.log_density(x)[0] == pytest.approx(float(mp.log(height)), rel=0, abs=digits), (p, upper)
        assert abs(mp.log(truth / p)) * truth / height < 1e-9 * abs(x), (p, upper)


@pytest.mark.parametrize(("a", "b"), list(itertools.product(SHAPES, SHAPES)))
def test_beta_holds_nine_digits(a, b):
    check(Beta(a, b), lambda x, upper: beta_tail(a, b, x, upper), lambda x: beta_density(a, b, x), high=1)


@pytest.mark.parametrize("a", SHAPES)
def test_gamma_and_its_inverse_hold_nine_digits(a):
    check(Gamma(a, 1), lambda x, upper: gamma_tail(a, x, upper), lambda x: gamma_density(a, x))
    check(
        InverseGamma(a, 3),
        lambda x, upper: gamma_tail(a, 3 / mp.mpf(x), not upper),
        lambda x: gamma_density(a, 3 / mp.mpf(x)) * 3 / mp.mpf(x) ** 2,
        digits=1e-9 if a < 1e12 else 1e-8,  # there, the last bit of x moves a far tail by 4e-9
    )


@pytest.mark.parametrize("df", SHAPES)
def test_t_holds_nine_digits(df):
    def density(x):
        n = mp.mpf(df)
        return (1 + mp.mpf(x) ** 2 / n) ** (-(n + 1) / 2) / mp.sqrt(n) / mp.beta(n / 2, 0.5)

    def tail(x, upper):
        half = beta_tail(df / 2, 0.5, df / (df + mp.mpf(x) ** 2), False) / 2
        return half if upper == (x > 0) else 1 - half

    check(StudentT(df, 0, 1), tail, density)


@pytest.mark.parametrize(
    ("spec", "oracle", "mode"),
    [
        ("beta:8,12", stats.beta(8.0, 12.0), 7 / 18),
        ("beta:0.5,3", stats.beta(0.5, 3.0), 0),
        ("beta:3,1", stats.beta(3.0, 1.0), 1),
        ("gamma:2.5,4", stats.gamma(2.5, scale=0.25), 0.375),
        ("invgamma:3,2", stats.invgamma(3.0, scale=2.0), 0.5),
        ("invgamma:1.5,2", stats.invgamma(1.5, scale=2.0), 0.8),
        ("exponential:3", stats.expon(scale=1 / 3), 0),
        ("normal:-1,2", stats.norm(-1, 2), -1),
        ("lognormal:0.5,1.5", stats.lognorm(1.5, scale=np.exp(0.5)), np.exp(-1.75)),
        ("t:2.5,1,3", stats.t(2.5, 1, 3), 1),
        ("laplace:1,0.2", stats.laplace(1, 0.2), 1),
        ("cauchy:1,2", stats.cauchy(1, 2), 1),
        ("halfnormal:2", stats.halfnorm(scale=2), 0),
        ("halfcauchy:5", stats.halfcauchy(scale=5), 0),
        ("uniform:-1,3", stats.uniform(-1, 4), None),
    ],
)
def test_every_named_distribution(bayes, spec, oracle, mode):
    asked = "--above 0.7 --below 0.2 --between 0.3,0.9 --at 0.6 --quantiles 1e-9"
    row = bayes(f"summarize {spec} {asked} --json").rows[spec]
    expected = {
        "mean": oracle.mean(),
        "sd": oracle.std(),
        "median": oracle.median(),
        "lower": oracle.ppf(0.025),
        "upper": oracle.isf(0.025),
        "p_above": oracle.sf(0.7),
        "p_below": oracle.cdf(0.2),
        "p_between": oracle.cdf(0.9) - oracle.cdf(0.3),
        "density": oracle.pdf(0.6),
        "map": np.nan if mode is None else mode,
    }
    for name, value in expected.items():
        assert row[name] == (pytest.approx(value, rel=1e-9, abs=0) if np.isfinite(value) else None), name

    row = bayes(f"summarize {spec} --interval hdi --level 0.9 --json").rows[spec]
    starts = np.linspace(0, 0.1, 2001)
    assert oracle.cdf(row["upper"]) - oracle.cdf(row["lower"]) == pytest.approx(0.9, rel=1e-9)
    assert row["upper"] - row["lower"] <= np.nanmin(oracle.isf(0.1 - starts) - oracle.ppf(starts)) * (1 + 1e-9)


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999999])
@pytest.mark.parametrize(
    ("a", "b"), [(1.1, 50), (2, 1e12), (1000, 1e9), (1e12, 1e12), (1e9, 3), (1.01, 1.02), (0.9, 0.8)]
)
def test_highest_density_ends_are_equally_high(a, b, level):
    ends = {name: float(end[0]) for name, end in Beta(a, b).highest_density(level).items()}
    low, high = (ends["gap_lower"], ends["gap_upper"]) if a < 1 else (ends["lower"], ends["upper"])
    tails = beta_tail(a, b, low, False) + beta_tail(a, b, high, True)
    rounding = 4e-16 * beta_density(a, b, high) * high
    assert abs(tails - (level if a < 1 else 1 - mp.mpf(level))) < 1e-9 * tails + rounding

    # Moving an end by one part in a billion must be enough to level the two.
    def heights(x):
        return sorted(beta_density(a, b, min(x * nudge, 1 - mp.mpf(1e-40))) for nudge in (1 - 1e-9, 1, 1 + 1e-9))

    assert heights(low)[0] <= heights(high)[-1]
    assert heights(high)[0] <= heights(low)[-1]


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


@pytest.mark.parametrize(("a", "b"), [(1e-3, 1e-3), (1e-3, 2e-3), (0.02, 0.01)])
def test_two_pieces_that_hug_the_ends(a, b):
    low = float(Beta(a, b).highest_density(0.95)["gap_lower"][0])
    rest = 0.95 - mp.betainc(a, b, 0, low, regularized=True)
    log_room = mp.findroot(lambda u: mp.betainc(b, a, 0, mp.exp(u), regularized=True) - rest, (-200, -0.1), "anderson")
    assert beta_density(a, b, low) / beta_density(b, a, mp.exp(log_room)) == pytest.approx(1, rel=1e-9)
