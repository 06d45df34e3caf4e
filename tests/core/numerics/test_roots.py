"""Root finders on functions whose roots are known."""

import numpy as np
import pytest

from bayescli.core.numerics.roots import midpoint, rising_root


def test_bisection_by_count_ends_in_64_steps_at_any_scale():
    targets = np.array([-1e300, -3.0, 5e-324, 1e-200, 7.0])
    low, high = np.full(5, -np.inf), np.full(5, np.inf)
    for _ in range(64):
        middle = midpoint(low, high)
        low, high = np.where(middle < targets, middle, low), np.where(middle < targets, high, middle)
    assert high.tolist() == targets.tolist()


def test_each_problem_gets_its_own_root_or_an_infinity():
    levels = np.array([-0.999999, 0.0, 0.3, 2.0, -2.0])
    roots = rising_root(lambda x, index: np.tanh(x) - levels[index], np.ones(5), 0.1, reach=100)
    assert roots == pytest.approx([*np.arctanh(levels[:3]), np.inf, -np.inf], abs=1e-9)
