import numpy as np
import pytest
from targets import LOG_INTEGRAL, LogGammas

from bayescli.core.inference.evidence import (
    Evidence,
    bridge_evidence,
    evidence_from_draws,
    fresh_log_weights,
    importance_evidence,
    log_weights_of,
    refined,
)
from bayescli.core.inference.frame import Frame
from bayescli.core.inference.proposals import Bent

TARGET = LogGammas(1.0, 2.0, 5.0)
ROUGH = Bent.around(Frame(np.array([0.0, 0.0, 1.0]), 1.3 * np.eye(3)))


def by_importance(random):
    return importance_evidence(fresh_log_weights(TARGET, ROUGH, 2000, random))


def by_bridge(random):
    of_posterior = log_weights_of(TARGET, ROUGH, TARGET.draw(random, 2000))
    return bridge_evidence(of_posterior, fresh_log_weights(TARGET, ROUGH, 2000, random))


def from_sticky_chains(random):
    draws = np.repeat(TARGET.draw(random, 400).reshape(4, 100, 3), 5, axis=1)
    return evidence_from_draws(TARGET, ROUGH, draws, random)


@pytest.mark.parametrize("estimate", [by_importance, by_bridge, from_sticky_chains])
def test_estimates_scatter_about_the_integral_as_their_errors_say(estimate):
    random = np.random.default_rng(0)
    values, errors = np.array([estimate(random) for _ in range(60)]).T
    assert values.mean() == pytest.approx(LOG_INTEGRAL, abs=errors.mean() / 2)
    assert values.std() == pytest.approx(errors.mean(), rel=0.35)


def test_draws_that_the_proposal_never_meets_give_no_estimate():
    random, far = np.random.default_rng(1), Bent.around(Frame(np.full(3, -60.0), np.eye(3) / 100))
    of_posterior = log_weights_of(TARGET, far, TARGET.draw(random, 500))
    assert np.isnan(bridge_evidence(of_posterior, fresh_log_weights(TARGET, far, 500, random)).log_value)


@pytest.mark.parametrize(("first_error", "doublings"), [(0.01, 0), (0.02, 1), (0.04, 3), (0.5, 0)])
def test_draws_are_doubled_only_where_that_is_needed_and_can_help(first_error, doublings):
    done = []
    refined(lambda: Evidence(0.0, first_error / np.sqrt(2) ** len(done)), lambda: done.append(True))
    assert len(done) == doublings
