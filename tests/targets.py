"""Plain log densities whose moments and integrals are known, on which each part of the engine is tested alone."""

import numpy as np
from scipy import special, stats

from bayescli.core.inference.density import LogDensity, Starts

LOG_INTEGRAL = -3.0


class Normals(LogDensity):
    """A mixture of normals, whose integral is exp(LOG_INTEGRAL)."""

    has_gradient = True

    def __init__(self, *parts):
        """Each part is a share, a mean and a covariance."""
        self.shares = np.array([share for share, _, _ in parts])
        self.parts = [stats.multivariate_normal(mean, covariance) for _, mean, covariance in parts]
        self.size = self.parts[0].dim

    def _terms(self, points):
        return np.log(self.shares)[:, None] + [np.atleast_1d(part.logpdf(points)) for part in self.parts]

    def value(self, points):
        return LOG_INTEGRAL + special.logsumexp(self._terms(points), axis=0)

    def gradient(self, points):
        forces = [np.linalg.solve(part.cov, (part.mean - points).T).T for part in self.parts]
        return np.einsum("kn,knd->nd", special.softmax(self._terms(points), axis=0), forces)

    def starts(self):
        return Starts(np.array([part.mean + np.sqrt(np.diag(part.cov)) for part in self.parts]))

    def draw(self, random, count):
        owners = random.choice(len(self.parts), count, p=self.shares)
        return np.array([part.rvs(count, random).reshape(count, -1) for part in self.parts])[owners, np.arange(count)]


class LogGammas(LogDensity):
    """The logs of independent gamma variables, which are skewed. Its integral is exp(LOG_INTEGRAL)."""

    has_gradient = True

    def __init__(self, *shapes):
        self.shapes, self.size = np.array(shapes), len(shapes)

    def value(self, points):
        with np.errstate(over="ignore"):
            return LOG_INTEGRAL + (self.shapes * points - np.exp(points) - special.gammaln(self.shapes)).sum(axis=1)

    def gradient(self, points):
        return self.shapes - np.exp(points)

    def draw(self, random, count):
        return stats.loggamma(self.shapes).rvs((count, self.size), random)

    def misfit(self, points):
        """The largest Kolmogorov-Smirnov distance of a coordinate from its true distribution."""
        return max(stats.kstest(own, stats.loggamma(shape).cdf).statistic for own, shape in zip(points.T, self.shapes))


class Funnel(LogDensity):
    """Neal's: v is normal(0, width), and the rest are normal(0, exp(v / 2)). Its integral is 1."""

    has_gradient = True

    def __init__(self, size, width):
        self.size, self.width = size, width

    def value(self, points):
        v, rest = points[:, :1], points[:, 1:]
        heights = stats.norm.logpdf(v[:, 0], 0, self.width) + stats.norm.logpdf(rest, 0, np.exp(v / 2)).sum(axis=1)
        return np.nan_to_num(heights, nan=-np.inf, neginf=-np.inf)

    def gradient(self, points):
        v, rest = points[:, :1], points[:, 1:]
        by_v = -v / self.width**2 + (rest**2 * np.exp(-v) - 1).sum(axis=1, keepdims=True) / 2
        return np.hstack([by_v, -rest * np.exp(-v)])


def two_humps(size=2, share=0.2):
    """The lighter one is ten times as narrow and far away, so it is the higher."""
    return Normals((1 - share, np.zeros(size), np.eye(size)), (share, np.full(size, 30.0), np.eye(size) / 100))


def without_gradient(density):
    density.has_gradient = False
    return density
