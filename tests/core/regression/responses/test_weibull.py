"""Weibull regression on censored times, against scipy's optimiser and a grid."""

import numpy as np
import pytest
from grids import Grid, Model, assert_same_maximum, assert_same_posterior, assert_same_prediction, independent
from regressions import generated
from scipy import special, stats

UNCENSORED = generated("weibull", 24)
ENDS = np.tile([0.8, 1.5, 4.0], 8)
X, Y, SEEN = UNCENSORED.x.to_numpy(), np.minimum(UNCENSORED.y.to_numpy(), ENDS), UNCENSORED.y.to_numpy() < ENDS
FRAME = UNCENSORED.assign(y=Y, failed=SEEN.astype(int), state=np.where(SEEN, "broken", "running"))
PRIORS = "Intercept=normal:0,2 x=normal:0,1 shape=gamma:2,1"


def log_likelihood(a, b, shape):
    arguments = Y, shape, 0, np.exp(a + b * X)
    return np.where(SEEN, stats.weibull_min.logpdf(*arguments), stats.weibull_min.logsf(*arguments))


MODEL = Model(
    {"Intercept": 0, "x": 0, "shape": 1},
    log_likelihood,
    independent(stats.norm(0, 2), stats.norm(0, 1), stats.gamma(2)),
)


def test_the_fit_and_its_predictions(regress, predict):
    assert 0.2 < SEEN.mean() < 0.8
    result, grid = regress("y ~ x", FRAME, "--family weibull --event failed", PRIORS), MODEL.grid()
    assert_same_maximum(result, MODEL)
    assert_same_posterior(result, grid)
    new = predict(result, "--above 3", x=2)
    assert_same_prediction(new, grid, lambda a, b, shape: stats.weibull_min(shape, 0, np.exp(a + 2 * b)), above=3)


@pytest.mark.parametrize("flags", ["", "--mean-only"])
def test_a_prediction_has_a_mean_only_if_the_shape_is_bounded_away_from_zero(regress, predict, flags):
    def predicted(shape):
        priors = f"Intercept=normal:0,2 x=normal:0,1 shape={shape}"
        return predict(regress("y ~ x", FRAME, "--family weibull --event failed", priors), flags, x=0)

    def log_mean_times_posterior(shape):
        return special.gammaln(1 + 1 / shape) + log_likelihood(0, 0, shape).sum() + stats.gamma(2).logpdf(shape)

    assert log_mean_times_posterior(1e-4) > log_mean_times_posterior(1e-3) > 1000
    assert predicted("gamma:2,1")["mean"] is None
    axes = {"a": np.linspace(-2, 3, 60), "b": np.linspace(-2, 3, 60), "shape": np.linspace(1, 2, 30)}
    grid = Grid(axes, log_likelihood, independent(stats.norm(0, 2), stats.norm(0, 1), stats.uniform(1, 1)))
    mean = grid.average(lambda a, b, shape: np.exp(a) * special.gamma(1 + 1 / shape))
    assert predicted("uniform:1,2")["mean"] == pytest.approx(mean, rel=0.05)


def test_nor_has_a_contrast_of_such_means_a_mean(bayes, regress, tmp_path):
    (tmp_path / "fit.json").write_text(regress("y ~ x", FRAME, "--family weibull --event failed", PRIORS).out)
    row = bayes("predict fit.json - --contrast x=0,1 --json", FRAME.to_csv(index=False)).rows["contrast"]
    assert row["mean"] is None
    assert row["lower"] < row["median"] < row["upper"]


def test_the_event_may_be_a_label(regress):
    assert_same_maximum(regress("y ~ x", FRAME, "--family weibull --event state=broken --ess 200"), MODEL)


def test_the_event_is_no_predictor(regress):
    result = regress("y ~ .", FRAME[["y", "x", "failed"]], "--family weibull --event failed --ess 200")
    assert list(result.rows) == list(MODEL.start)


def test_times_that_are_all_censored_only_bound_the_scale(regress):
    frame = FRAME.assign(failed=0)
    assert regress("y ~ x", frame, "--family weibull --event failed", "flat").refused("improper")
    model = Model(
        {"Intercept": 3, "shape": 1},
        lambda a, shape: stats.weibull_min.logsf(Y, shape, 0, np.exp(a)),
        independent(stats.norm(0, 2), stats.gamma(8, scale=1 / 4)),
    )
    result = regress("y ~ 1", frame, "--family weibull --event failed", "Intercept=normal:0,2 shape=gamma:8,4")
    assert_same_posterior(result, model.grid(80))
    assert [(row["mle"], row["se"]) for row in result.json["rows"]] == [(None, None)] * 2


@pytest.mark.parametrize(("row", "words"), [("0,1", "above 0"), ("-2,0", "above 0"), ("2,7", "7")])
def test_impossible_times_and_events_are_named(bayes, row, words):
    table = f"y,failed\n1,1\n{row}\n3,0\n"
    assert bayes("regress 'y ~ 1' --family weibull --event failed", table).refused("line 3", words)


def test_no_other_family_ignores_censoring(regress):
    assert regress("y ~ x", FRAME, "--family gamma --event failed").refused("--event")
