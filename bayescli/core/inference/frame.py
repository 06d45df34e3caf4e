"""Affine coordinates in which a hump is nearly a standard normal: point = centre + root @ standard."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI

_IMAGINED_POINTS = 2
"""For each dimension: how many points' worth the present frame counts for, against new ones."""


@dataclass(frozen=True, eq=False)
class Frame:
    centre: Array
    root: Array

    @staticmethod
    def of(centre: Array, root: Array) -> Frame:
        """With the root made lower triangular, so that the first coordinate stays itself."""
        upper = np.asarray(np.linalg.qr(root.T, mode="r"))
        return Frame(centre, upper.T * np.sign(np.diag(upper)))

    @cached_property
    def _inverse(self) -> Array:
        return np.asarray(np.linalg.inv(self.root))

    @cached_property
    def log_volume(self) -> float:
        return float(np.linalg.slogdet(self.root)[1])

    @cached_property
    def sds(self) -> Array:
        return np.asarray(np.linalg.norm(self.root, axis=1))

    def place(self, standard: Array) -> Array:
        return np.asarray(self.centre + standard @ self.root.T)

    def standardise(self, points: Array) -> Array:
        return np.asarray((points - self.centre) @ self._inverse.T)

    def pull(self, gradients: Array) -> Array:
        """Gradients in the standard coordinates."""
        return np.asarray(gradients @ self.root)

    def greatest_stretch(self, other: Frame) -> float:
        """The largest factor by which the other's width differs in any direction."""
        stretches = np.linalg.svd(self._inverse @ other.root, compute_uv=False)
        return float(max(stretches[0], 1 / stretches[-1]))

    def fitted(self, points: Array, weights: Array) -> Frame:
        """Match the weighted points' mean and covariance, leaning on this frame where they are effectively few."""
        standard, weights = self.standardise(points), weights / weights.sum()
        mean = weights @ standard
        covariance = _shrunk((standard - mean).T * weights @ (standard - mean), 1 / (weights @ weights))
        return Frame(self.place(mean), self.root @ np.linalg.cholesky(covariance))

    def fitted_with_gradients(self, points: Array, gradients: Array) -> Frame:
        """The geometric mean of the points' covariance and the inverse of their gradients'.

        It minimises the Fisher divergence from a standard normal, as nutpie's metric does, and is exact for a normal
        target however the points fall.
        """
        standard, forces = self.standardise(points), self.pull(gradients)
        spread, stiffness = (_shrunk(np.atleast_2d(np.cov(part.T)), len(points)) for part in (standard, forces))
        lower = np.linalg.cholesky(spread)
        strengths, axes = np.linalg.eigh(lower.T @ stiffness @ lower)
        strengths = np.maximum(strengths, np.finfo(float).eps * strengths[-1])
        return Frame.of(points.mean(axis=0), self.root @ lower @ axes * strengths**-0.25)


def standard_log_density(normals: Array) -> Array:
    return np.asarray(-np.einsum("nd,nd->n", normals, normals) / 2 - normals.shape[1] * LOG_ROOT_TWO_PI)


def _shrunk(covariance: Array, count: float) -> Array:
    """Towards the identity, which stands for the present frame."""
    trust = count / (count + _IMAGINED_POINTS * len(covariance))
    return np.asarray(trust * covariance + (1 - trust) * np.eye(len(covariance)))
