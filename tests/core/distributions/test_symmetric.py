"""Student's t against mpmath."""

import mpmath as mp
import pytest
from precise import SHAPES, beta_tail, check_digits

from bayescli.core.distributions.symmetric import StudentT

pytestmark = pytest.mark.usefixtures("fifty_digits")


@pytest.mark.parametrize("df", SHAPES)
def test_t_holds_nine_digits(df):
    def density(x):
        n = mp.mpf(df)
        return (1 + mp.mpf(x) ** 2 / n) ** (-(n + 1) / 2) / mp.sqrt(n) / mp.beta(n / 2, 0.5)

    def tail(x, upper):
        half = beta_tail(df / 2, 0.5, df / (df + mp.mpf(x) ** 2), False) / 2
        return half if upper == (x > 0) else 1 - half

    check_digits(StudentT(df, 0, 1), tail, density)
