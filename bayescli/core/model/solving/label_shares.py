"""Unknowns with one index, whose labels each meet only their own rows. All labels can then move at once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.numerics.arrays import Array

_ROUNDING = 1e-8
_NUDGES = 0.1, 0.5


class LabelShares:
    def __init__(self, density: ModelDensity, names: Sequence[str]) -> None:
        self.density, self.names = density, names
        spans = [density.layout.spans[name] for name in names]
        self.coordinates = np.stack([np.arange(span.start, span.stop) for span in spans], axis=1)
        """Shape (labels, unknowns)."""
        self.of = density.shared_among_labels(density.domains.program.named[names[0]].index)
        """From points to each label's share of the log density."""

    def are_apart(self, point: Array, random: np.random.Generator) -> bool:
        """Whether each label's share is untouched by the others, and together they are all that changes."""
        points = np.repeat(point[None], 2, axis=0)
        moved = self.coordinates[::2]
        points[1, moved] += random.uniform(*_NUDGES, moved.shape)
        changes, values = np.diff(self.of(points), axis=0)[0], self.density.value(points)
        unexplained = np.abs(np.r_[changes[1::2], values[1] - values[0] - changes.sum()])
        return bool(unexplained.max() < _ROUNDING * (1 + abs(values[0])))
