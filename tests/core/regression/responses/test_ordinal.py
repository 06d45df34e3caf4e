"""Ordered logistic regression against scipy's optimiser and a grid."""

import numpy as np
import pytest
from grids import Model, assert_same_maximum, assert_same_posterior, assert_same_shares, independent
from regressions import generated
from scipy import stats

FRAME = generated("ordinal", 40).eval("y = y - (y > 2)")
X, POSITIONS = FRAME.x.to_numpy(), FRAME.y.to_numpy() - 1
WORDS = ["low", "mid", "high"]


def labelled(levels):
    return FRAME.assign(y=np.array(levels)[POSITIONS])


def log_likelihood(slope, first, second):
    lower, upper = stats.logistic.cdf(first, slope * X), stats.logistic.cdf(second, slope * X)
    chances = np.select([POSITIONS == 0, POSITIONS == 1], [lower, upper - lower], 1 - upper)
    return np.log(np.maximum(chances, 1e-300))


def model_of(levels, log_prior=None):
    """Two cuts from one prior are in order half of the time."""
    start = {"x": 0, f"cut[{levels[0]}]": -1, f"cut[{levels[1]}]": 1}
    return Model(start, log_likelihood, lambda *values: log_prior(*values) + np.log(2))


def test_the_fit_and_its_predictions(regress, predict):
    model = model_of(WORDS, independent(stats.norm(0, 1), stats.norm(0, 2), stats.norm(0, 2)))
    result = regress("y ~ x", labelled(WORDS), "--family ordinal --levels low,mid,high", "x=normal:0,1 cut=normal:0,2")
    grid = model.grid()
    assert_same_maximum(result, model)
    assert_same_posterior(result, grid)
    above_low = grid.average(lambda slope, first, second: stats.logistic.sf(first, 3 * slope))[0]
    above_mid = grid.average(lambda slope, first, second: stats.logistic.sf(second, 3 * slope))[0]
    new = predict(result, "--above 2 --below 2", x=3)
    assert_same_shares([new["p_below"], new["p_above"]], [1 - above_low, above_mid])
    assert new["mean"] == pytest.approx(1 + above_low + above_mid, abs=0.03)


@pytest.fixture(scope="module")
def default_grid():
    """The default priors are on the cuts at the mean of x, and on the slope for one sd of it."""
    log_prior = independent(stats.norm(0, 2.5 / X.std(ddof=1)), stats.logistic(0, 2.5), stats.logistic(0, 2.5))
    return model_of(WORDS, lambda slope, *cuts: log_prior(slope, *(cut - slope * X.mean() for cut in cuts))).grid()


@pytest.mark.parametrize("levels", [(-2, -1, 3), (0, 0.1, 0.7)])
def test_only_the_order_of_numbered_levels_counts(regress, predict, default_grid, levels):
    result = regress("y ~ x", labelled(levels), "--family ordinal")
    assert_same_maximum(result, model_of(levels))
    assert_same_posterior(result, default_grid, ["x"])
    above = default_grid.average(lambda slope, first, second: stats.logistic.sf(second, slope))[0]
    new = predict(result, f"--above {levels[1]}", x=1)
    assert_same_shares(new["p_above"], above)
    assert (new["lower"], new["upper"]) == (levels[0], levels[2])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", ["--levels"]),
        ("--levels low,high", ["line", "mid"]),
        ("--levels low,mid,low,high", ["--levels"]),
        ("--levels none,low,mid,high --prior flat", ["none", "outer cut"]),
        ("--levels low,mid,high --prior cut=exponential:1", ["whole line"]),
    ],
)
def test_levels_that_cannot_be_placed_are_refused(regress, flags, words):
    assert regress("y ~ x", labelled(WORDS), f"--family ordinal {flags}").refused(*words)


def test_one_level_has_no_order(regress):
    assert regress("y ~ x", FRAME.assign(y=2), "--family ordinal").refused("only one level")


def test_levels_match_in_any_letter_case(bayes):
    rows = bayes("regress 'y ~ 1' --family ordinal --levels low,high --ess 100 --json", "y\nLow\nlow\nLOW\nHigh\n").rows
    assert rows["cut[low]"]["mle"] == pytest.approx(np.log(3))


def test_a_top_level_that_no_row_has_is_left_to_the_prior(bayes):
    """Group effects that are held near zero leave the model without them."""
    rows = "y,g\n" + "a,p\na,q\nb,p\n" * 5
    command = "--family ordinal --levels a,b,c --json"
    plain = bayes(f"regress 'y ~ 1' {command}", rows).rows["cut[b]"]
    grouped = bayes(f"regress 'y ~ 1 + (1|g)' --prior sd_g=halfnormal:0.01 {command}", rows).rows["cut[b]"]
    assert grouped["median"] == pytest.approx(plain["median"], abs=0.15 * plain["sd"])
