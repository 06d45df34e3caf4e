"""A short run of the calibration harness. docs/methods.md has the result of a long one."""

import pytest
from calibration import PATHS, calibrate

from bayescli.core.regression.priors.scales import ScalePrior

SLOW = ("Gibbs", "general", "groups", "40 columns", "lasso", "horseshoe", "model")


@pytest.mark.parametrize("path", PATHS)
def test_true_values_fall_uniformly_in_the_posterior(path):
    assert calibrate(path, 20 if any(word in path for word in SLOW) else 40, seed=1) > 0.001


def test_a_wrong_sampler_is_rejected(monkeypatch):
    """With the scales' priors stretched, the sampler still converges, but to the wrong posterior."""
    right = ScalePrior.log_density
    monkeypatch.setattr(ScalePrior, "log_density", lambda prior, u: right(prior, u - 1.5))
    assert calibrate("crossed groups", 120, seed=1) < 0.001
