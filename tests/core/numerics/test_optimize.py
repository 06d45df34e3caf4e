import numpy as np
import pytest
from scipy import optimize

from bayescli.core.numerics.optimize import PRECISE, maximize


def test_rosenbrock_from_many_starts():
    starts = np.random.default_rng(0).normal(0, 2, (20, 2))
    peaks = maximize(lambda points, _: -1e3 * optimize.rosen(points.T), starts, stencil=PRECISE)
    assert peaks.settled.all()
    assert peaks.points == pytest.approx(1, abs=1e-8)
    assert peaks.covariances()[0] == pytest.approx(np.linalg.inv(1e3 * optimize.rosen_hess([1.0, 1.0])), rel=1e-4)


@pytest.mark.parametrize("with_gradient", [False, True])
def test_units_and_distance_do_not_matter(with_gradient):
    centre, sd = np.array([1e6, -3e-5, 7.0]), np.array([1e3, 1e-9, 1.0])
    correlation = np.array([[1, 0.999, 0], [0.999, 1, 0], [0, 0, 1]])
    precision = np.linalg.inv(correlation) / np.outer(sd, sd)

    def slope(points, _):
        return (centre - points) @ precision

    def height(points, _):
        return -((centre - points) * slope(points, _)).sum(axis=1) / 2

    peaks = maximize(height, np.zeros((1, 3)), gradient=slope if with_gradient else None)
    assert (peaks.points[0] - centre) / sd == pytest.approx(0, abs=0.05)
    assert np.sqrt(np.diag(peaks.covariances()[0])) == pytest.approx(sd, rel=0.01, abs=0)


def test_each_problem_has_its_own_function():
    shapes = np.array([0.5, 3.0, 400.0])
    peaks = maximize(lambda u, which: shapes[which] * u[:, 0] - np.exp(u[:, 0]), np.zeros((3, 1)), stencil=PRECISE)
    assert np.exp(peaks.points[:, 0]) == pytest.approx(shapes, rel=1e-8)


def test_a_ridge_that_rises_for_ever_is_not_settled():
    peaks = maximize(lambda u, _: np.log1p(np.abs(u[:, 0])) - u[:, 1] ** 2, np.ones((1, 2)), stencil=PRECISE)
    assert not peaks.settled[0]


def test_a_start_on_a_cliff_still_reaches_the_peak():
    def log_density(points, _):
        return -3 * points[:, 0] - np.exp(-2 * points[:, 0]) - 1e12 * np.maximum(-points[:, 0] - 1, 0) ** 2

    peaks = maximize(log_density, np.array([[-1.05], [-3.0], [-12.0]]), widest=5.0)
    assert peaks.settled.all()
    assert peaks.points[:, 0] == pytest.approx(np.log(2 / 3) / 2, abs=0.02)
