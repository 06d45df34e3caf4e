import numpy as np
import pytest
from targets import LogGammas, Normals

from bayescli.core.inference.hamiltonian import Stride, hamiltonian_step


def step(target, points, stride, random, gradient=None):
    gradient = gradient or target.gradient
    return hamiltonian_step(target.value, gradient, points, (target.value(points), gradient(points)), stride, random)


def test_a_standard_normal_is_crossed_in_one_turn_at_any_size():
    target, random = Normals((1, np.zeros(200), np.eye(200))), np.random.default_rng(0)
    start = target.draw(random, 200)
    transition = step(target, start, Stride(), random)
    assert transition.acceptance.min() > 0.999
    assert abs(np.corrcoef(start.ravel(), transition.points.ravel())[0, 1]) < 0.15


@pytest.mark.parametrize("gradient_error", [1.0, 0.6])
def test_draws_of_a_skewed_target_stay_its_draws(gradient_error):
    target, random = LogGammas(0.7, 3.0), np.random.default_rng(1)
    points = start = target.draw(random, 20_000)
    for _ in range(5):
        points = step(target, points, Stride(0.5), random, lambda at: gradient_error * target.gradient(at)).points
    assert (points != start).any(axis=1).mean() > 0.9
    assert target.misfit(points) < 0.015


def test_chains_from_one_point_reach_the_target():
    target, random = LogGammas(2.0, 1.0), np.random.default_rng(2)
    points = np.zeros((10_000, 2))
    for _ in range(25):
        points = step(target, points, Stride(0.4), random).points
    assert target.misfit(points) < 0.02


def test_a_step_that_is_far_too_long_diverges_and_is_not_taken():
    target, random = Normals((1, np.zeros(2), 1e-6 * np.eye(2))), np.random.default_rng(3)
    start = target.draw(random, 50)
    transition = step(target, start, Stride(), random)
    assert transition.divergent.all()
    assert (transition.points == start).all()
