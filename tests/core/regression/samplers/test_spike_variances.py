import numpy as np
import pytest
from scipy import special, stats

from bayescli.core.regression.samplers.spike_variances import Quadratic, SpikeVariances

DF, SCALE, CHAINS = 4.0, 0.05, 6000


def share_free(information, estimate, spikes):
    """Of each spiked coefficient, by chains that all start in the spikes; and on a grid. The others are flat."""
    random, own = np.random.default_rng(0), slice(-spikes, None)
    likelihood = Quadratic(np.tile(information, (CHAINS, 1, 1)), np.tile(information @ estimate, (CHAINS, 1)))
    variances = SpikeVariances(np.full(spikes, DF), np.full(spikes, SCALE), information[own, own], np.full(spikes, 300))
    u = variances.stepped(likelihood, np.zeros((CHAINS, spikes)), 25, random)

    grid = np.stack(np.meshgrid(*[np.arange(-3.95, 18, 0.1)] * spikes), axis=-1).reshape(-1, spikes)
    spread = np.linalg.inv(information)[own, own] + SCALE**2 * np.exp(grid)[:, None] * np.eye(spikes)
    misfit = np.linalg.solve(spread, np.tile(estimate[own, None], (len(grid), 1, 1)))[..., 0] @ estimate[own]
    prior = stats.invgamma(DF / 2, scale=DF / 2).logpdf(np.exp(grid)) + grid
    return (u > 3).mean(axis=0), special.softmax(prior.sum(axis=1) - (misfit + np.linalg.slogdet(spread)[1]) / 2) @ (
        grid > 3
    )


@pytest.mark.parametrize(
    ("information", "estimate", "spikes"),
    [
        ([[2, 1], [1, 2]], [1, 4.6], 1),
        ([[20, 19.5], [19.5, 20]], [1.3, 1.0], 2),
        ([[9, 1, 2], [1, 20, 19], [2, 19, 21]], [5, 0.9, 0.5], 2),
    ],
    ids=["one spike", "either predictor", "beside a flat one"],
)
def test_steps_free_each_coefficient_as_often_as_they_should(information, estimate, spikes):
    sampled, expected = share_free(np.array(information, dtype=float), np.array(estimate), spikes)
    assert (expected > 0.05).all()
    assert (expected < 0.95).all()
    assert sampled == pytest.approx(expected, abs=0.02)
