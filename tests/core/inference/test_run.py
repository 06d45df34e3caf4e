import numpy as np
import pytest

from bayescli.core.inference.run import run_chains, stepwise
from bayescli.messages.inference import Trouble


def autoregression(memory, centres=(0, 0, 0, 0)):
    """Four chains of one quantity, whose draws are standard normal about each chain's centre."""
    random = np.random.default_rng(0)
    state = random.normal(size=(4, 1))
    while True:
        state = memory * state + np.sqrt(1 - memory**2) * random.normal(size=(4, 1))
        yield state + np.array(centres)[:, None]


@pytest.mark.parametrize("memory", [0.0, 0.9])
def test_chains_grow_until_they_are_worth_what_was_asked(memory):
    found = run_chains(stepwise([autoregression(memory)]), 100, 1500)
    assert found.converged
    assert 1500 <= found.diagnostics["ess_bulk"][0] < 4500
    assert found.chains.mean() == pytest.approx(0, abs=4 / np.sqrt(1500))


def test_chains_that_disagree_are_given_up_early():
    found = run_chains(stepwise([autoregression(0.0, (0, 0, 0, 9))]), 100, 400)
    assert found.trouble is Trouble.DISAGREEMENT
    assert found.chains.size < 50_000


def test_chains_that_are_too_slow_are_given_up():
    assert not run_chains(stepwise([autoregression(0.9995)]), 100, 400, patience=0.2).converged


def test_chains_that_never_move_have_not_converged():
    assert not run_chains(lambda length: np.ones((1, 4, length)), 100, 400).converged
