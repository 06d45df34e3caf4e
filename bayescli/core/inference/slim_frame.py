"""A frame for thousands of dimensions: a scale for each, and a dense root within a few directions.

    point = centre + scales * (standard + directions (root - I) directions' standard)

It is the low-rank metric of nutpie, and costs time in proportion to the size.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayescli.core.inference.frame import Frame
from bayescli.core.numerics.arrays import Array

_DIRECTIONS = 40
_MOST_POINTS = 600
"""Of those that the directions are taken from, whose products with each other are decomposed."""


@dataclass(frozen=True, eq=False)
class SlimFrame(Frame):
    scales: Array
    directions: Array
    """Orthonormal columns, within which `root` acts."""

    @cached_property
    def log_volume(self) -> float:
        return float(np.linalg.slogdet(self.root)[1] + np.log(self.scales).sum())

    def _within(self, rows: Array, matrix: Array) -> Array:
        along = rows @ self.directions
        return np.asarray(rows + (along @ matrix - along) @ self.directions.T)

    def place(self, standard: Array) -> Array:
        return np.asarray(self.centre + self.scales * self._within(standard, self.root.T))

    def standardise(self, points: Array) -> Array:
        return self._within((points - self.centre) / self.scales, self._inverse.T)

    def pull(self, gradients: Array) -> Array:
        return self._within(gradients * self.scales, self.root)

    def greatest_stretch(self, other: Frame) -> float:
        """Along the directions of either, which are where they differ most."""
        assert isinstance(other, SlimFrame)
        axes = np.vstack([self.directions.T, other.directions.T])
        lengths = np.linalg.norm(self.standardise(other.place(axes) - other.centre + self.centre), axis=1)
        return float(max(lengths.max(), 1 / lengths.min()))

    def fitted(self, points: Array, weights: Array) -> Frame:
        """Points alone are too few for so many dimensions, but for their mean."""
        return replace(self, centre=weights @ points / weights.sum())

    def fitted_with_gradients(self, points: Array, gradients: Array) -> Frame:
        centre, scales = points.mean(axis=0), np.sqrt(points.std(axis=0) / gradients.std(axis=0))
        scales = np.where(np.isfinite(scales) & (scales > 0), scales, self.scales)
        standard, forces = (points - centre) / scales, (gradients - gradients.mean(axis=0)) * scales
        # For a standard normal the gradient is minus the point, so their sum shows where the scales alone fail.
        misfits = (standard + forces)[:: 1 + len(points) // _MOST_POINTS]
        directions = np.asarray(np.linalg.qr(misfits.T @ np.linalg.eigh(misfits @ misfits.T)[1][:, -_DIRECTIONS:])[0])
        unit = Frame(np.zeros(directions.shape[1]), np.eye(directions.shape[1]))
        inner = unit.fitted_with_gradients(standard @ directions, forces @ directions)
        return SlimFrame(centre, inner.root, scales, directions)
