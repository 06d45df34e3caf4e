"""Modes and regions of highest density of mixtures, against their components in scipy.stats."""

import numpy as np
import pytest
from scipy import stats

from bayescli.core.distributions.mixture import Mixture
from bayescli.core.distributions.shapes import Gamma
from bayescli.core.distributions.symmetric import Normal


def column(*values):
    return np.array(values, dtype=float)[:, None]


def test_the_mode_is_on_a_narrow_hump_but_not_on_a_stray_node():
    components = Normal(column(0, 30, 0.5), column(1, 1e-3, 1e-12))
    assert Mixture(components, column(0.95, 0.05, 1e-9)).mode() == pytest.approx(30, abs=1e-8)
    assert Mixture(components, column(1, 1e-12, 1e-9)).mode() == pytest.approx(0, abs=1e-6)


def test_a_slight_spike_at_zero_leaves_the_region_alone():
    shapes, weights = column(100, 400, 0.1), column(0.5, 0.5 - 1e-7, 1e-7)
    found = Mixture(Gamma(shapes, 1), weights).highest_density(0.9)
    ends = np.hstack([found[name] for name in ("lower", "gap_lower", "gap_upper", "upper")])
    heights, below = (weights[:, 0] @ function(ends, shapes) for function in (stats.gamma.pdf, stats.gamma.cdf))
    assert heights == pytest.approx(heights[0], rel=1e-6)
    assert below @ [-1, 1, -1, 1] == pytest.approx(0.9)
