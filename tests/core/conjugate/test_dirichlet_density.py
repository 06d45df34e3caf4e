import numpy as np
import pytest
from scipy import optimize

from bayescli.core.conjugate.dirichlet_density import SharedPriorDensity
from bayescli.core.conjugate.dirichlet_pooling import MultinomialPool
from bayescli.core.statistics import Statistics

COUNTS = np.array([[9, 1, 0], [4, 4, 2], [30, 2, 11], [0, 0, 3], [5, 5, 5]], dtype=float)


@pytest.mark.parametrize("log_strength", [-2.0, 1.0, 7.0])
def test_the_gradient_is_the_slope_of_the_value(log_strength):
    density = SharedPriorDensity(MultinomialPool(Statistics([*"vwxyz"], ("a", "b", "c"), COUNTS)))
    point = np.array([log_strength, 0.5, -1.0, 0.2])
    differences = optimize.approx_fprime(point, lambda at: density.value(at[None])[0], 1e-6)
    assert density.gradient(point[None])[0] == pytest.approx(differences, abs=2e-3)
