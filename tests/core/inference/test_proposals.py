import numpy as np
import pytest
from scipy import stats
from targets import Funnel, LogGammas, Normals

from bayescli.core.inference.frame import Frame
from bayescli.core.inference.proposals import Bent, Blend, Padded

ROUND = Bent.around(Frame(np.zeros(2), np.eye(2)))
SKEWED = LogGammas(0.6, 2.0)


def fitted(proposal, points):
    return proposal.fitted(points, np.ones(len(points))).fitted(points, np.ones(len(points)))


def proposals():
    random = np.random.default_rng(0)
    skewed = SKEWED.draw(random, 3000)
    sheared = fitted(ROUND, skewed @ np.array([[1.0, 0.3], [0.0, 1.0]]))
    blend = Blend.of([ROUND, sheared], np.array([1.0, 3.0]))
    leading = Blend.of([Bent.around(Frame(np.zeros(1), 2 * np.eye(1)))], np.ones(1))
    return {
        "round": ROUND,
        "skewed": fitted(ROUND, skewed),
        "sheared": sheared,
        "traced": Bent.traced(skewed),
        "blend": blend,
        "split": blend.split(skewed, np.ones(3000)),
        "padded": Padded(leading, 1, 1),
    }


@pytest.mark.parametrize("name", proposals())
def test_the_density_is_that_of_the_draws(name):
    """Then any other density over it has a mean of 1."""
    proposal = proposals()[name]
    points = proposal.draw(np.random.default_rng(1), 100_000)
    for centre in ([0, 0], [-1, 0.5]):
        other = stats.multivariate_normal(centre, 0.2).logpdf(points)
        assert np.exp(other - proposal.log_density(points)).mean() == pytest.approx(1, abs=0.025)


def test_a_fit_follows_skewness():
    draws = proposals()["skewed"].draw(np.random.default_rng(2), 50_000)
    expected = stats.loggamma(0.6).ppf([0.1, 0.5, 0.9])
    assert np.quantile(draws[:, 0], [0.1, 0.5, 0.9]) == pytest.approx(expected, abs=0.2)


def test_splits_bring_a_blend_close_to_a_funnel():
    random = np.random.default_rng(3)
    v = random.normal(0, 3, 8000)
    points, weights = np.column_stack([v, random.normal(0, np.exp(v / 2))]), np.ones(8000)
    blend = fitted(Blend.of([ROUND], np.ones(1)), points)

    def divergence():
        return np.mean(Funnel(2, 3.0).value(points) - blend.log_density(points))

    before = divergence()
    for _ in range(3):
        blend = fitted(blend.split(points, weights), points)
    assert 0 < divergence() < min(0.2, before / 2)


def test_gradients_give_a_normal_targets_frame_from_lopsided_points():
    covariance = np.array([[4.0, 1.9], [1.9, 1.0]])
    target, points = Normals((1, np.zeros(2), covariance)), np.random.default_rng(4).uniform(0, 3, (4000, 2))
    root = Frame(np.zeros(2), np.eye(2)).fitted_with_gradients(points, target.gradient(points)).root
    assert root @ root.T == pytest.approx(covariance, rel=0.03)
