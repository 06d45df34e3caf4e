"""Huge counts, and values that differ only in their last digits, against likelihoods in fifty digits."""

import mpmath
import numpy as np
import pytest
from likelihoods import fit, table

from bayescli.core.mle import profile
from bayescli.core.numerics.optimize import Stencil


def normal(x, seen, mean, sd):
    return mpmath.log(mpmath.npdf(x, mean, sd) if seen else mpmath.ncdf(-x, -mean, sd))


def lognormal(x, seen, mean, sd):
    return normal(mpmath.log(x), seen, mean, sd) - seen * mpmath.log(x)


def weibull(x, seen, shape, scale):
    return seen * mpmath.log(shape / scale * (x / scale) ** (shape - 1)) - (x / scale) ** shape


def gamma(x, seen, shape, mean):
    if seen:
        return shape * mpmath.log(x * shape / mean) - x * shape / mean - mpmath.loggamma(shape) - mpmath.log(x)
    # The cube root is normal to within 1 / shape (Wilson and Hilferty 1931).
    return normal(mpmath.cbrt(x / mean), False, 1 - 1 / (9 * shape), 1 / mpmath.sqrt(9 * shape))


def negative_binomial(k, _, size, mean):
    ways = mpmath.loggamma(k + size) - mpmath.loggamma(size) - mpmath.loggamma(k + 1)
    return ways - size * mpmath.log1p(mean / size) - k * mpmath.log1p(size / mean)


def check_peak(outcome, term, values, events, point, widths):
    """Newton's step from `point` is negligible, and the curvature there gives the first standard error."""
    with mpmath.workdps(50):

        def height(*offsets):
            parameters = [mpmath.mpf(centre) + offset * width for centre, offset, width in zip(point, offsets, widths)]
            return sum(term(mpmath.mpf(x), bool(seen), *parameters) for x, seen in zip(values, events))

        orders = (0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)
        top, first, second, a, b, c = (float(mpmath.diff(height, (0, 0), order)) for order in orders)
    covariance = -np.linalg.inv([[a, b], [b, c]])
    assert outcome.status == 0
    assert outcome.facts["log_likelihood"] == pytest.approx(top, abs=1e-5)
    assert np.array([first, second]) @ covariance @ [first, second] < 1e-7
    assert outcome.json["rows"][0]["se"] == pytest.approx(widths[0] * covariance[0, 0] ** 0.5, rel=1e-3, abs=0)


def column(outcome, name):
    return [row[name] for row in outcome.json["rows"]]


@pytest.mark.parametrize(("size", "mean"), [(4, 1e7), (0.5, 1e9), (5, 1e15), (1e8, 1e12), (1e11, 1e12)])
def test_huge_counts(bayes, size, mean):
    random = np.random.default_rng(1)
    counts = random.poisson(mean * random.gamma(size, size=20) / size).astype(float)
    outcome = fit(bayes, "negative-binomial", counts)
    check_peak(outcome, negative_binomial, counts, counts >= 0, column(outcome, "mle"), column(outcome, "se"))
    assert bayes("mle auto --discrete --value x --json", table(counts)).facts["best"] == "negative-binomial"


@pytest.mark.parametrize("centre", [1e5, 1e9])
@pytest.mark.parametrize("limit", [0.5, np.inf])
@pytest.mark.parametrize("term", [normal, lognormal, weibull, gamma])
def test_a_small_spread_far_from_zero(bayes, term, limit, centre):
    noise = np.random.default_rng(2).normal(size=15)
    values, events = centre + np.minimum(noise, limit), noise < limit
    outcome = fit(bayes, term.__name__, values, events)
    point, widths = column(outcome, "mle"), column(outcome, "se")
    if term is gamma:
        point[1], widths[1] = point[0] / point[1], 1.0
    check_peak(outcome, term, values, events, point, widths)
    at = ",".join(map(repr, column(outcome, "mle")))
    again = bayes(f"mle {term.__name__} --value x --event seen --at {at} --json", table(values, events)).facts
    assert again["log_likelihood_at"] == pytest.approx(again["log_likelihood"], abs=1e-6)


def test_a_failed_search_is_not_taken_for_a_missing_maximum(bayes, monkeypatch):
    for name in ("_STENCIL", "_WIDE_STENCIL"):
        monkeypatch.setattr(profile, name, Stencil.fourth_order(0.01, tolerance=0))
    monkeypatch.setattr("bayescli.core.numerics.optimize._ROUNDING", 0)
    assert bayes("mle weibull 1 2 4 9").refused("did not settle")
    ranking = bayes("mle auto 1 2 4 9")
    assert ranking.status == 3
    assert "weibull is not ranked" in ranking.err


@pytest.mark.parametrize("centre", [1e6, 1e9, 1e12])
@pytest.mark.parametrize("limit", [0.5, np.inf])
def test_a_narrow_gamma_has_the_intervals_of_a_normal(bayes, centre, limit):
    noise = np.random.default_rng(2).normal(size=15)
    values, events = centre + np.minimum(noise, limit), noise < limit
    sd, rows = fit(bayes, "normal", values - centre, events).rows["sd"], fit(bayes, "gamma", values, events).rows
    precisions = np.array([sd["upper"], sd["lower"]]) ** -2
    for name, power in (("shape", 2), ("rate", 1)):
        assert [rows[name]["lower"], rows[name]["upper"]] == pytest.approx(centre**power * precisions, rel=1e-3)
