"""A regression's rows."""

import pytest


@pytest.mark.parametrize(("formula", "cell"), [("y ~ x", "1e308"), ("x ~ y", "-1e200"), ("exp(y) ~ x", "500")])
def test_a_value_whose_square_overflows_is_refused(bayes, formula, cell):
    assert bayes(f"regress '{formula}'", f"x,y\n1,{cell}\n2,2\n3,3\n4,1\n").refused("line 2", "1e150")


def test_a_column_whose_squares_all_vanish_is_no_exact_fit(bayes):
    text = "x,y\n1,1e-200\n2,3e-200\n3,2e-200\n4,5e-200\n"
    assert bayes("regress 'y ~ x'", text).refused("y", "1e-150")
    assert float(bayes("regress 'y ~ x' --get x.mle", text.replace("5e-200", "10")).out) == pytest.approx(3)


@pytest.mark.parametrize("sigma", ["1e-200", "1e200"])
def test_a_known_noise_past_the_limits_is_refused(bayes, sigma):
    assert bayes("regress 'y ~ x' --sigma s", f"x,y,s\n1,1,{sigma}\n2,3,1\n3,2,1\n").refused("line 2", "1e150")
