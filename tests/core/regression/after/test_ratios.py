"""Coefficients as ratios."""

import numpy as np
import pytest


def test_ratios_and_conflicts(bayes, frame):
    result = bayes("regress 'y ~ a' d.csv --prior normal:0,0.1 --json")
    ratio = bayes("regress 'y ~ a' d.csv --prior normal:0,0.1 --exp --json").rows["a"]
    assert ratio["upper"] == pytest.approx(np.exp(result.rows["a"]["upper"]))
    assert "conflicts with the data for a" in result.err
