"""A transformed response is scored as the column in the file, so that it can be weighed against other models."""

import numpy as np
import pytest
from grids import Model, assert_same_posterior, independent
from regressions import generated
from scipy import stats

FRAME = generated("gamma", 20)
X, Y = FRAME.x.to_numpy(), FRAME.y.to_numpy()


@pytest.mark.parametrize(("form", "prior"), [("normal:0,1", stats.norm()), ("laplace:0,1", stats.laplace())])
def test_a_logged_response_has_the_evidence_of_a_lognormal(regress, form, prior):
    model = Model(
        {"Intercept": 0, "x": 0.5, "sigma": 1},
        lambda a, b, sigma: stats.lognorm.logpdf(Y, sigma, 0, np.exp(a + b * X)),
        independent(stats.norm(0, 2), prior, stats.expon()),
    )
    result = regress("log(y) ~ x", FRAME, priors=f"{form} Intercept=normal:0,2 sigma=exponential:1")
    assert abs(np.log(Y).sum()) > 1
    assert_same_posterior(result, model.grid())


def test_a_logged_response_has_the_leave_one_out_score_of_a_lognormal(regress):
    means = (np.log(Y).sum() - np.log(Y)) / 19
    score = stats.lognorm.logpdf(Y, 0.7 * np.sqrt(20 / 19), 0, np.exp(means)).sum()
    assert regress("log(y) ~ 1", FRAME, "--sigma 0.7 --loo").facts["elpd_loo"] == pytest.approx(score)


def test_a_response_that_folds_has_no_evidence(regress):
    assert regress("abs(y) ~ x", FRAME.assign(y=Y - 2), priors="auto").facts["log_evidence"] is None
