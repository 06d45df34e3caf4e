"""Diagnostics against the figures that R's posterior 1.4.0 gives for the same draws."""

import numpy as np
import pytest

from bayescli.core.inference.diagnostics import diagnose

STEP, CHAIN = np.arange(101), np.arange(3)[:, None]
DRAWS = (STEP * STEP * 37 + CHAIN * 11 * STEP) % 101 / 10 + np.sin(STEP / 7 + CHAIN) * 4


@pytest.mark.parametrize(
    ("chains", "expected"),
    [
        (DRAWS, [0.57688778930, 50.33661319826, 155.51955294800, 0.99727807175]),
        (np.round(DRAWS / 3), [0.190770853559, 51.988270520816, np.nan, 0.997459807325]),
        (DRAWS[:1], [1.10898294587, 15.10673254124, 44.39900367325, 0.99925328308]),
    ],
    ids=["odd length", "ties", "one chain"],
)
def test_diagnostics_are_those_of_r(chains, expected):
    found = diagnose(chains[None])
    figures = [found[name][0] for name in ("mcse", "ess_bulk", "ess_tail", "rhat")]
    assert figures == pytest.approx(expected, rel=1e-9, nan_ok=True)
