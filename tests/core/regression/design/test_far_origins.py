"""Far from zero, a power or product gives the answer that it gives near zero, or is refused with a cure."""

import re

import numpy as np
import pandas as pd
import pytest

RANDOM = np.random.default_rng(2)
T, U = np.round(RANDOM.uniform(-4, 4, (2, 60)) * 2**20) / 2**20  # so that every shift is exact
NOISE, GROUPS = RANDOM.normal(size=60), np.arange(60) % 6
MODELS = {
    "t + I(t^2)": ("I(t^2)", T**2),
    "t + I(t^2) + I(t^3) + I(t^4)": ("I(t^4)", T**4),
    "t * u": ("t:u", T * U),
    "scale(t) * scale(u)": ("scale(t):scale(u)", T * U),
}


def shifted(y, origin):
    return pd.DataFrame({"y": y, "t": T + origin, "u": U + origin, "g": [f"g{group}" for group in GROUPS]})


@pytest.mark.parametrize("terms", MODELS)
@pytest.mark.parametrize("prior", ["flat", "auto"])
@pytest.mark.parametrize("sigma", [1, 1e-4])
def test_the_answer_is_right_or_refused(regress, terms, prior, sigma):
    name, column = MODELS[terms]
    y = column + sigma * NOISE
    right = regress(f"y ~ {terms}", shifted(y, 0), priors=prior).rows
    for origin in (300, 2020, 6000, 45_000, 3e5, 2e6, 6e6, 3e7, 1.7e9):
        result = regress(f"y ~ {terms}", shifted(y, origin), priors=prior)
        if origin > 300 and result.status:
            assert result.refused("loses too many digits")
            continue
        assert result.rows[name]["mean"] == pytest.approx(right[name]["mean"], abs=0.15 * right[name]["sd"])
        assert result.rows["sigma"]["mean"] == pytest.approx(right["sigma"]["mean"], rel=0.02)


@pytest.mark.parametrize("prior", ["flat", "auto", "ridge", "normal:0,10"])
def test_the_cure_works(regress, prior):
    frame = shifted(T**2 + NOISE, 1.7e9)
    refusal = regress("y ~ t + I(t^2)", frame, priors=prior)
    assert refusal.refused("I(t^2) loses")
    (cure,) = re.findall(r"as in (\S+)", refusal.err)
    assert regress(f"y ~ t + {cure}", frame, priors=prior).rows[cure]["mean"] == pytest.approx(1, abs=0.1)


def test_other_families_and_group_slopes_are_refused_too(regress):
    frame = shifted(np.round(T**2), 1.7e9)
    assert regress("y ~ t + I(t^2)", frame, "--family poisson").refused("loses too many digits")
    assert regress("y ~ t + (t + I(t^2)|g)", frame).refused("loses too many digits")


def test_the_square_of_two_values_is_not_blamed_on_rounding(regress):
    frame = shifted(NOISE, 0).assign(t=2020 + GROUPS % 2)
    assert regress("y ~ t + I(t^2)", frame).refused("linearly dependent")


def test_independent_slopes_far_from_zero_warn_with_a_cure(regress):
    frame = shifted(np.sin(GROUPS) * T + NOISE, 2020)
    assert "I(t-2020)" in regress("y ~ t + (t||g)", frame, "--ess 100").err
    cured = regress("y ~ t + (I(t-2020)||g)", frame, "--ess 100")
    assert "turn about" not in cured.err + regress("y ~ t + (t|g)", frame, "--ess 100").err
    assert cured.rows["sigma"]["mean"] == pytest.approx(NOISE.std(), rel=0.15)
