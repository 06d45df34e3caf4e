import numpy as np
import pytest
from targets import LogGammas, Normals

from bayescli.core.inference.density import Shift
from bayescli.core.inference.frame import Frame
from bayescli.core.inference.metropolis import (
    accepts,
    independence_chain,
    independent_move,
    metropolis_step,
    nudging_move,
    walking_move,
)
from bayescli.core.inference.proposals import Bent

SKEWED = LogGammas(0.8, 4.0)


def after(turns, target, points, propose, random):
    values = target.value(points)
    for _ in range(turns):
        points, values, _ = metropolis_step(target.value, points, values, propose(points), random)
    return points


def bent_the_wrong_way(random):
    """So that a move which forgot its Jacobian would show."""
    points = -LogGammas(0.5, 0.5).draw(random, 4000)
    return Bent.around(Frame(np.zeros(2), 2 * np.eye(2))).fitted(points - 2, np.ones(4000))


def test_a_gain_is_accepted_with_its_probability_and_nan_never():
    gains = np.repeat([np.log(0.3), 0.0, 5.0, -np.inf, np.nan], 20_000)
    shares = accepts(gains, np.random.default_rng(0)).reshape(5, -1).mean(axis=1)
    assert shares == pytest.approx([0.3, 1, 1, 0, 0], abs=0.01)


def test_independent_moves_reach_the_target():
    random = np.random.default_rng(1)
    proposal = Bent.around(Frame(np.array([-1.0, 1.0]), np.diag([2.0, 1.0])))
    points = after(25, SKEWED, np.zeros((8000, 2)), lambda at: independent_move(proposal, at, random), random)
    assert SKEWED.misfit(points) < 0.02


def test_walks_in_bent_coordinates_keep_the_target():
    random = np.random.default_rng(2)
    shape, start = bent_the_wrong_way(random), SKEWED.draw(random, 8000)
    points = after(25, SKEWED, start, lambda at: walking_move(shape, 0.5, at, random), random)
    assert (points != start).any(axis=1).mean() > 0.9
    assert SKEWED.misfit(points) < 0.02


def test_shifts_give_each_hump_its_share():
    target, random = Normals((0.25, [0.0], 1.0), (0.75, [20.0], 1.0)), np.random.default_rng(3)
    shift = Shift(np.array([20.0]))
    points = after(30, target, random.normal(size=(6000, 1)), lambda at: shift.move(at, random), random)
    assert (points > 10).mean() == pytest.approx(0.75, abs=0.02)


def test_nudges_move_only_the_coordinates_that_have_an_sd():
    random = np.random.default_rng(8)
    start = SKEWED.draw(random, 8000) * [1, 0]
    points = after(40, SKEWED, start, lambda at: nudging_move(np.array([0, 0.5]), at, random), random)
    assert (points[:, 0] == start[:, 0]).all()
    assert SKEWED.misfit(points) < 0.02


def test_a_chain_through_proposals_holds_each_as_its_weight_says():
    random = np.random.default_rng(4)
    proposals = random.normal(0, 2, 60_000)
    log_weights = -((proposals - 1) ** 2) / 2 + proposals**2 / 8
    held = proposals[independence_chain(log_weights, np.zeros(60_000), None, random)]
    assert (held.mean(), held.std()) == pytest.approx((1, 1), abs=0.03)


def test_rough_weights_give_the_very_chain_that_exact_ones_do():
    exact, asked = np.random.default_rng(5).normal(size=2000), []
    rough = exact + np.random.default_rng(6).uniform(-0.05, 0.05, 2000)

    def ask(position):
        asked.append(position)
        return exact[position]

    held = independence_chain(rough, np.full(2000, 0.05), ask, np.random.default_rng(7))
    assert (held == independence_chain(exact.copy(), np.zeros(2000), None, np.random.default_rng(7))).all()
    assert 0 < len(asked) < 400
