"""The tail fit against scipy's generalised Pareto, and the smoothing against known importance weights."""

import numpy as np
import pytest
from scipy import stats

from bayescli.core.inference.pareto import fit_tail, smoothed_log_weights, tail_length


@pytest.mark.parametrize("shape", [-0.4, 0.0, 0.3, 1.2])
def test_the_fit_is_near_the_maximum_likelihood(shape):
    excess = np.sort(stats.genpareto(shape, scale=3).rvs(3000, random_state=1))
    best_shape, _, best_scale = stats.genpareto.fit(excess, floc=0)
    fitted = fit_tail(excess)
    assert fitted.shape == pytest.approx(best_shape, abs=0.01)
    assert fitted.scale == pytest.approx(best_scale, rel=0.01)
    p = np.array([0.1, 0.99])
    assert fitted.quantile(p) == pytest.approx(stats.genpareto(fitted.shape, scale=fitted.scale).ppf(p))


def test_a_tail_of_ties_has_no_fit():
    assert np.isnan(fit_tail(np.r_[np.zeros(30), np.ones(30)]).shape)


def test_smoothing_changes_only_the_tail_and_keeps_its_order():
    # exp(k * an exponential) is Pareto with shape k.
    shapes = np.array([[0.2, 0.5], [0.8, 1.1]])
    logs = 700 + shapes[..., None] * np.random.default_rng(0).exponential(size=(2, 2, 40_000))
    smoothed, found = smoothed_log_weights(logs)
    assert found == pytest.approx(shapes, abs=0.2)
    assert ((smoothed != logs).sum(axis=-1) <= tail_length(40_000)).all()
    assert (np.diff(np.take_along_axis(smoothed, logs.argsort(), -1)) >= 0).all()
    assert np.exp(smoothed[0, 1] - 700).mean() == pytest.approx(2, rel=0.03)


def test_equal_weights_need_no_smoothing():
    smoothed, shape = smoothed_log_weights(np.full(500, -3.0))
    assert (smoothed == -3).all()
    assert shape == 0
