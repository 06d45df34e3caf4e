import itertools

import numpy as np
import pytest
from targets import LogGammas, Normals, two_humps

from bayescli.core.inference.frame import Frame
from bayescli.core.inference.general import HamiltonianChains, walking_states
from bayescli.core.inference.proposals import Bent, Blend


def hamiltonian_states(density, blend, random):
    return HamiltonianChains(density, blend, random).states()


def draws_of(sampler, target, centres, turns):
    """From frames of unit size and equal shares, whatever the target's are."""
    parts = [Bent.around(Frame(np.full(target.size, centre), np.eye(target.size))) for centre in centres]
    states = sampler(target, Blend.of(parts, np.ones(len(parts))), np.random.default_rng(0))
    return np.concatenate(list(itertools.islice(states, turns)))


@pytest.mark.parametrize(("sampler", "turns"), [(hamiltonian_states, 400), (walking_states, 1200)])
def test_a_skewed_target_is_sampled(sampler, turns):
    target = LogGammas(0.5, 2.0, 30.0)
    assert target.misfit(draws_of(sampler, target, [0.0], turns)) < 0.035


def test_the_warm_up_learns_scales_that_differ_a_thousandfold():
    sds = np.logspace(-1.5, 1.5, 20)
    covariance = (0.8 + 0.2 * np.eye(20)) * np.outer(sds, sds)
    draws = draws_of(hamiltonian_states, Normals((1, np.zeros(20), covariance)), [0.0], 200)
    assert draws.std(axis=0) == pytest.approx(sds, rel=0.08)
    assert np.corrcoef(draws.T)[0, -1] == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize(("sampler", "turns"), [(hamiltonian_states, 300), (walking_states, 800)])
def test_chains_jump_between_humps_in_proportion_to_their_mass(sampler, turns):
    draws = draws_of(sampler, two_humps(), [0.0, 30.0], turns)[:, 0]
    assert (draws > 15).mean() == pytest.approx(0.2, abs=0.025)
    assert draws[draws > 15].std() == pytest.approx(0.1, rel=0.1)
