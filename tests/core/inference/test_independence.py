import numpy as np
import pytest
from targets import LOG_INTEGRAL, LogGammas

from bayescli.core.inference.frame import Frame
from bayescli.core.inference.independence import IndependenceSampler
from bayescli.core.inference.proposals import Bent
from bayescli.core.inference.settings import SamplerSettings

TARGET = LogGammas(0.5, 2.0, 30.0)
POOR = Bent.around(Frame(np.array([1.0, -1.0, 2.5]), np.eye(3)))


def test_a_poor_proposal_is_fitted_until_it_serves():
    sampler = IndependenceSampler(TARGET, POOR, 3, np.random.default_rng(0))
    found = sampler.sample(SamplerSettings(ess=5000))
    assert TARGET.misfit(found.chains.reshape(3, -1).T) < 0.025
    assert sampler.evidence().log_value == pytest.approx(LOG_INTEGRAL, abs=0.02)


def test_a_poor_proposal_that_cannot_be_fitted_gives_way():
    assert IndependenceSampler(TARGET, POOR, 0, np.random.default_rng(0)).sample(SamplerSettings()) is None
