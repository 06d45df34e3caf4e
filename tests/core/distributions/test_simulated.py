"""Simulated counts against the beta-binomial that they come from."""

import numpy as np
import pytest
from scipy import stats

from bayescli.core.distributions.simulated import successes_to_come
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.summary import Questions, summarize


def test_the_effective_size_is_reached():
    counts = successes_to_come(5000, np.array([[3.0]]), np.array([[9.0]]), np.ones(1), SamplerSettings(ess=60_000))
    columns = summarize(counts.take(slice(None)), Questions(above=5000))
    assert min(columns["ess_bulk"], columns["ess_tail"]) >= 60_000
    assert columns["mean"] == pytest.approx(stats.betabinom.mean(5000, 3, 9), abs=4 * columns["mcse"][0])
    assert columns["p_above"] == 0
