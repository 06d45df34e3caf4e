"""Responses that agree by chance must not make the default priors narrower than their known noise."""

import json

import numpy as np
import pandas as pd
import pytest

CLOSE = pd.DataFrame({"y": [10.1, 10.2, 9.9, 10.0], "x": [1, 2, 3, 4], "g": list("abcd"), "se": [3, 4, 9, 12]})


def sd_under(width, standard_error):
    return (width**-2 + standard_error**-2) ** -0.5


def test_a_slope_is_as_uncertain_as_the_noise_says(regress):
    row = regress("y ~ x", CLOSE, "--sigma 5", "auto").rows["x"]
    assert row["sd"] == pytest.approx(sd_under(2.5 * 5 / CLOSE.x.std(), 5 / np.sqrt(5)))
    assert regress("y ~ x", CLOSE, "--sigma 5 --family student --ess 300").rows["x"]["sd"] > 1.8


def test_a_meta_analysis_is_no_surer_than_with_a_fixed_effect(regress):
    assert regress("y ~ 1 + (1|g)", CLOSE, "--sigma se").rows["Intercept"]["sd"] > (CLOSE.se**-2.0).sum() ** -0.5


@pytest.mark.parametrize("errors", [[3, 4, 9, 12], [1e-6, 4, 9, 12], [3, 4, 9, 1e9]])
def test_no_single_study_sets_the_scale(regress, errors):
    assert "sd=15)" in regress("y ~ 1", CLOSE.assign(se=errors), "--sigma se", "auto").facts["prior"]


def test_batches_give_the_same_scale(bayes, regress):
    for part in (CLOSE[:3], CLOSE[3:]):
        last = regress("y ~ 1", part, "--sigma se --state s.json", "auto")
    assert last.rows["Intercept"] == pytest.approx(regress("y ~ 1", CLOSE, "--sigma se", "auto").rows["Intercept"])


@pytest.mark.parametrize(
    ("command", "row"), [("regress 'y ~ 1'", "Intercept"), ("update normal --value y", "mu")], ids=["regress", "update"]
)
def test_a_mean_heeds_the_noise_unless_it_was_saved_before_that(bayes, command, row):
    fit = bayes(f"{command} --sigma 5 --prior auto --json", CLOSE.to_csv(index=False))
    assert bayes("summarize --json", fit.out).rows[row]["sd"] == pytest.approx(sd_under(12.5, 2.5))
    early = fit.json
    early["state"].pop("heeds_known_noise", None)
    early["state"].get("sums", {}).get("", {}).pop("noise_sizes", None)
    saved_again = bayes("summarize --json", json.dumps(early)).out
    assert bayes("summarize --json", saved_again).rows[row]["sd"] == pytest.approx(sd_under(2.5 * CLOSE.y.std(), 2.5))


@pytest.mark.parametrize("noise", ["5", "se"])
def test_a_known_noise_cannot_be_tested(regress, noise):
    assert regress("y ~ x", CLOSE, f"--sigma {noise} --null sigma=1", "auto").refused("makes sigma known")
