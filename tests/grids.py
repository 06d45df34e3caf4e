"""Small models answered by brute force, from scipy alone, and what it means for a result to agree with them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.testing import assert_allclose
from scipy import interpolate, optimize, special

POSITIVE = ("sigma", "nu", "size", "shape", "sd_g")
EVIDENCE_TOLERANCE = 0.05
EFFECTIVE_DRAWS = 2000


def stretched(centre, width, reach, count):
    """Nodes that are finest within `width` of the centre, and end `reach` from it."""
    return centre + width * np.sinh(np.linspace(-1, 1, count) * np.arcsinh(reach / width))


def independent(*priors):
    """The log prior of unknowns that have these frozen distributions."""
    return lambda *values: sum(prior.logpdf(value) for prior, value in zip(priors, values, strict=True))


def flat(*values):
    return 0.0


class Grid:
    """A posterior on the product of smoothly spaced axes, which are named as the result's rows are.

    Each function takes one array for each axis. Their last dimension is left free for the rows of the data.
    """

    def __init__(self, axes, log_likelihood, log_prior=flat):
        self.axes = axes
        self.values = [mesh[..., None] for mesh in np.meshgrid(*axes.values(), indexing="ij", sparse=True)]
        steps = [np.arange(len(nodes)) for nodes in axes.values()]
        lengths = [interpolate.CubicSpline(step, nodes)(step, 1) for step, nodes in zip(steps, axes.values())]
        volumes = sum(np.meshgrid(*map(np.log, lengths), indexing="ij", sparse=True))[..., None]
        logs = log_likelihood(*self.values).sum(axis=-1, keepdims=True) + log_prior(*self.values) + volumes
        self.log_evidence = special.logsumexp(logs)
        self.masses = np.exp(logs - self.log_evidence)

    def average(self, function):
        """Over the posterior, for each row that the function gives."""
        terms = self.masses * function(*self.values)
        return terms.reshape(-1, terms.shape[-1]).sum(axis=0)

    def marginal(self, name):
        masses = np.moveaxis(self.masses, list(self.axes).index(name), 0)
        return masses.reshape(len(masses), -1).sum(axis=1)

    def mean(self, name):
        return self.marginal(name) @ self.axes[name]

    def sd(self, name):
        return np.sqrt(self.marginal(name) @ (self.axes[name] - self.mean(name)) ** 2)

    def below(self, name, values):
        steps = np.arange(len(self.axes[name]))
        places = interpolate.PchipInterpolator(self.axes[name], steps)(values)
        return interpolate.CubicSpline(steps, self.marginal(name)).antiderivative()(places)


class Model(NamedTuple):
    """A model with one hump, which is found from `start`, a value for each of the result's rows."""

    start: dict[str, float]
    log_likelihood: Callable
    log_prior: Callable = flat

    def _values(self, point):
        return [np.exp(value) if name in POSITIVE else value for name, value in zip(self.start, point)]

    def _peak(self, log_prior):
        """The peak and the sds that its curvature gives, with positive unknowns as their logs."""

        def loss(point):
            values = self._values(point)
            return -np.sum(self.log_likelihood(*values)) - log_prior(*values)

        start = [np.log(value) if name in POSITIVE else value for name, value in self.start.items()]
        peak = optimize.minimize(loss, start, method="BFGS", jac="3-point", tol=1e-7).x
        steps = 2e-4 * np.eye(len(peak))
        differences = [
            [loss(peak + a + b) - loss(peak + a - b) - loss(peak - a + b) + loss(peak - a - b) for a in steps]
            for b in steps
        ]
        return peak, np.sqrt(np.diag(np.linalg.inv(differences))) * 4e-4

    def maximum(self):
        """The maximum likelihood estimates, and their standard errors from the observed information."""
        peak, sds = self._peak(flat)
        values = np.array(self._values(peak))
        return values, np.where(np.isin(list(self.start), POSITIVE), values * sds, sds)

    def grid(self, count=27):
        nodes = [stretched(centre, 2 * sd, 9 * sd, count) for centre, sd in zip(*self._peak(self.log_prior))]
        return Grid(dict(zip(self.start, self._values(nodes))), self.log_likelihood, self.log_prior)


def assert_same_maximum(result, model):
    (estimates, errors), rows = model.maximum(), [result.rows[name] for name in model.start]
    assert_allclose([row["mle"] for row in rows] / errors, estimates / errors, rtol=0, atol=1e-3)
    assert_allclose([row["se"] for row in rows], errors, rtol=2e-3)


def assert_same_shares(found, expected, label=""):
    """Within four standard errors of the default effective sample size."""
    found, expected = np.asarray(found), np.asarray(expected)
    margins = 4 * np.sqrt(expected * (1 - expected) / EFFECTIVE_DRAWS)
    assert (np.abs(found - expected) <= margins).all(), f"{label}: {found} against {expected}"


def assert_same_rows(result, grid, names=None):
    """Their means, medians and intervals."""
    for name in names or grid.axes:
        row, margin = result.rows[name], 4 * grid.sd(name) / np.sqrt(EFFECTIVE_DRAWS)
        assert_allclose(row["mean"], grid.mean(name), rtol=0, atol=margin, err_msg=name)
        assert_same_shares(grid.below(name, [row["lower"], row["median"], row["upper"]]), [0.025, 0.5, 0.975], name)


def assert_same_posterior(result, grid, names=None):
    assert_same_rows(result, grid, names)
    assert_allclose(result.facts["log_evidence"], grid.log_evidence, rtol=0, atol=EVIDENCE_TOLERANCE)


def assert_same_prediction(row, grid, distribution, above):
    """`distribution` gives the new response's frozen distribution from the unknowns; `above` is what was asked."""

    def below(values):
        return grid.average(lambda *unknowns: distribution(*unknowns).cdf(values))

    assert_same_shares(row["p_above"], 1 - below(above), "p_above")
    ends, shares = np.array([row["lower"], row["median"], row["upper"]]), np.array([0.025, 0.5, 0.975])
    # A count's quantile is right if its step spans the share.
    assert_same_shares(np.clip(shares, below(ends - 1e-9), below(ends)), shares, "quantiles")
