"""Betas and gammas against mpmath, on the round numbers that people type."""

import itertools

import mpmath as mp
import pytest
from precise import SHAPES, beta_density, beta_tail, check_digits, gamma_density, gamma_tail

from bayescli.core.distributions.shapes import Beta, Gamma, InverseGamma

pytestmark = pytest.mark.usefixtures("fifty_digits")


@pytest.mark.parametrize(("a", "b"), list(itertools.product(SHAPES, SHAPES)))
def test_beta_holds_nine_digits(a, b):
    check_digits(Beta(a, b), lambda x, upper: beta_tail(a, b, x, upper), lambda x: beta_density(a, b, x), high=1)


@pytest.mark.parametrize("a", SHAPES)
def test_gamma_and_its_inverse_hold_nine_digits(a):
    check_digits(Gamma(a, 1), lambda x, upper: gamma_tail(a, x, upper), lambda x: gamma_density(a, x))
    check_digits(
        InverseGamma(a, 3),
        lambda x, upper: gamma_tail(a, 3 / mp.mpf(x), not upper),
        lambda x: gamma_density(a, 3 / mp.mpf(x)) * 3 / mp.mpf(x) ** 2,
        digits=1e-9 if a < 1e12 else 1e-8,  # there, the last bit of x moves a far tail by 4e-9
    )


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


@pytest.mark.parametrize(("a", "b"), [(1e-3, 1e-3), (1e-3, 2e-3), (0.02, 0.01)])
def test_two_pieces_that_hug_the_ends(a, b):
    low = float(Beta(a, b).highest_density(0.95)["gap_lower"][0])
    rest = 0.95 - mp.betainc(a, b, 0, low, regularized=True)
    log_room = mp.findroot(lambda u: mp.betainc(b, a, 0, mp.exp(u), regularized=True) - rest, (-200, -0.1), "anderson")
    assert beta_density(a, b, low) / beta_density(b, a, mp.exp(log_room)) == pytest.approx(1, rel=1e-9)
