import numpy as np
import pytest
from scipy import stats
from targets import LOG_INTEGRAL, Funnel, LogGammas, two_humps, without_gradient

from bayescli.core.inference.engine import infer
from bayescli.core.inference.settings import SamplerSettings
from bayescli.errors import BayesError


def inferred(target):
    inference = infer(target, SamplerSettings(), with_evidence=True)
    return inference, inference.chains.chains.reshape(target.size, -1)


@pytest.mark.parametrize(
    "target",
    [LogGammas(0.3), without_gradient(LogGammas(1.0, 5.0)), LogGammas(*np.linspace(2, 20, 60))],
    ids=["one unknown", "no gradient", "sixty unknowns"],
)
def test_draws_and_evidence_are_the_targets(target):
    inference, draws = inferred(target)
    assert inference.chains.converged
    assert target.misfit(draws.T) < 0.05
    assert inference.evidence.log_value == pytest.approx(LOG_INTEGRAL, abs=0.05)


@pytest.mark.parametrize("size", [2, 45])
def test_two_humps_are_weighed(size):
    inference, draws = inferred(two_humps(size))
    assert (draws[0] > 15).mean() == pytest.approx(0.2, abs=0.03)
    assert inference.evidence.log_value == pytest.approx(LOG_INTEGRAL, abs=0.05)


def test_a_funnel_is_followed_into_its_neck():
    inference, draws = inferred(Funnel(3, 2.0))
    assert inference.chains.converged
    assert stats.kstest(draws[0], stats.norm(0, 2).cdf).statistic < 0.04
    assert inference.evidence.log_value == pytest.approx(0, abs=0.05)


def test_a_hump_too_light_to_be_drawn_still_voids_the_sd_that_it_would_move():
    target = two_humps(share=1e-7)
    target.parts[1] = stats.multivariate_normal([1e4, 0], 1.0)  # adds 10 to the first variance, and 0.001 to the mean
    assert list(inferred(target)[0].pinned_moments) == [2, np.inf]


def test_a_density_that_is_nowhere_positive_is_refused():
    target = LogGammas(1.0)
    target.value = lambda points: np.full(len(points), -np.inf)
    with pytest.raises(BayesError):
        inferred(target)
