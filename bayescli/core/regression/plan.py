"""A regression with every prior resolved, and the one layout of its unknowns and of its rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bayescli.core.densities import DENSITIES
from bayescli.core.numerics.arrays import Array, consecutive, in_parallel
from bayescli.core.regression.design.design import Design
from bayescli.core.regression.design.shear import Shear
from bayescli.core.regression.priors.block import Block, Extras
from bayescli.core.regression.priors.covariance import Covariance
from bayescli.core.regression.priors.fixed import FixedPriors
from bayescli.core.regression.priors.scales import ScalePrior, Scales
from bayescli.core.regression.priors.shrinkage import LocalShrinkage, Shrinkage
from bayescli.core.regression.responses.response import Response
from bayescli.core.spec import FLAT, KNOWN, Spec

_DIFFERENCE = 1e-4


class Unknowns(NamedTuple):
    """Everything that a model does not know, at each of a batch of points."""

    scales: Array
    """The coordinates of all the blocks: (points, size)."""
    coefficients: Array
    """Of the centred columns, and a last -1: (points, columns + 1)."""
    prior_mean: Array
    """(points, 0 or 1)"""
    effects: list[Array]
    """For each grouping, on its centred slopes: (slopes, points, levels)."""

    def take(self, points: Array | slice) -> Unknowns:
        effects = [group[:, points] for group in self.effects]
        return Unknowns(self.scales[points], self.coefficients[points], self.prior_mean[points], effects)


class RowLayout(NamedTuple):
    """Where each kind of unknown stands among the result's rows."""

    names: list[str]
    coefficients: slice
    prior_mean: slice
    extras: slice
    scales: slice
    """The extras, any learned scale, and the group terms' sds and correlations."""
    effects: slice


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    design: Design
    response: Response
    base: Spec
    """The prior of every slope that has none of its own."""
    specs: list[Spec]
    """Of each coefficient."""
    priored: Shear
    """Takes centred coefficients to the quantities that those priors are on."""
    is_centred: Array
    """Which of those are at the predictors' means."""
    is_default: Array
    shrinkage: Shrinkage | None
    units: Array
    """A learned scale times these is each slope's own."""
    prior_mean: Spec | None
    extras: Extras
    learned_scale: Scales
    covariances: list[Covariance]
    unit: float
    """The spread of the response, on the scale of the linear predictor."""
    may_conflict: bool
    """Some prior was not scaled by the data, so it may disagree with them and make a second hump."""

    @cached_property
    def learned(self) -> Array:
        name = self.shrinkage.name if self.shrinkage else None
        return np.array([spec.name == name for spec in self.specs], dtype=bool)

    @cached_property
    def flat(self) -> Array:
        return np.array([spec == FLAT for spec in self.specs], dtype=bool)

    @cached_property
    def known(self) -> Array:
        return np.array([spec.name == KNOWN for spec in self.specs], dtype=bool)

    @cached_property
    def known_values(self) -> Array:
        """0 where a coefficient is unknown."""
        return np.array([spec.parameters[0] if spec.name == KNOWN else 0.0 for spec in self.specs])

    @cached_property
    def located(self) -> list[Spec]:
        """The priors of the coefficients, then of any prior_mean."""
        return [*self.specs, self.prior_mean] if self.prior_mean else self.specs

    @cached_property
    def irregular(self) -> Array:
        """The positions, among `located`, of fixed priors that are not normal."""
        return np.flatnonzero([spec.name in DENSITIES and spec.name != "normal" for spec in self.located])

    @cached_property
    def irregular_priors(self) -> FixedPriors:
        return FixedPriors([self.located[index] for index in self.irregular])

    @cached_property
    def moves_with_origin(self) -> Array:
        """For each coefficient, whether the quantity that its prior is on differs from its row."""
        rows, differs = np.r_[self.priored.rows, self.design.reported.rows], np.zeros(len(self.specs), dtype=bool)
        differs[rows] = (self.priored.dense(rows) != self.design.reported.dense(rows)).any(axis=1)
        return differs

    @cached_property
    def prior_tail_indices(self) -> Array:
        """For each coefficient's prior, the order below which it has moments; infinite for a flat one."""
        indices = np.full(len(self.specs), np.inf)
        for index in self.irregular[self.irregular < len(self.specs)]:
            indices[index] = DENSITIES[self.specs[index].name].tail_index(*self.specs[index].parameters)
        indices[self.learned] = self.shrinkage.tail_index if self.shrinkage else np.inf
        return indices

    @property
    def local_shrinkage(self) -> LocalShrinkage | None:
        return self.shrinkage if isinstance(self.shrinkage, LocalShrinkage) else None

    @property
    def is_normal(self) -> bool:
        """Given its scales, and any local ones, the posterior is normal."""
        return self.response.is_normal and not self.irregular.size

    @property
    def is_proper(self) -> bool:
        # Thresholds that absorb the intercept bring its prior with them.
        located = self.located[int(self.extras.absorbs_intercept) :]
        return FLAT not in located and all(block.is_proper for block in self.blocks)

    @property
    def blocks(self) -> list[Block]:
        return [self.extras, self.learned_scale, *self.covariances]

    @cached_property
    def spans(self) -> list[slice]:
        """Of each block, among the scales' coordinates."""
        return consecutive([block.size for block in self.blocks])

    @cached_property
    def start(self) -> Array:
        return np.concatenate([block.start for block in self.blocks])

    @cached_property
    def scale_priors(self) -> dict[str, ScalePrior]:
        """Of every positive unknown, by its row."""
        blocks = [self.extras, self.learned_scale, *(covariance.sds for covariance in self.covariances)]
        return {name: prior for block in blocks if isinstance(block, Scales) for name, prior in block.priors.items()}

    @property
    def size(self) -> int:
        """How many unknowns there are."""
        effects = sum(group.size for group in self.design.groups)
        return len(self.start) + len(self.located) - int(self.known.sum()) + effects

    def log_prior(self, scales: Array) -> Array:
        """Of the blocks."""
        parts = (block.log_prior(scales[:, span]) for block, span in zip(self.blocks, self.spans) if block.size)
        return sum(parts, np.zeros(len(scales)))

    def intercept_log_prior(self, scales: Array, coefficients: Array) -> Array:
        """Of thresholds, whose place depends on the intercept."""
        return self.extras.intercept_log_prior(scales[:, self.spans[0]], coefficients @ self.priored_intercept)

    def intercept_force(self, scales: Array, coefficients: Array) -> Array:
        """The gradient of that in the coefficients."""
        own, intercept = scales[:, self.spans[0]], coefficients @ self.priored_intercept
        ahead, behind = (self.extras.intercept_log_prior(own, intercept + s) for s in (_DIFFERENCE, -_DIFFERENCE))
        return np.outer((ahead - behind) / (2 * _DIFFERENCE), self.priored_intercept)

    @cached_property
    def priored_intercept(self) -> Array:
        return np.asarray(self.priored.dense(np.array([0]))[0])

    def extra_values(self, scales: Array) -> Array:
        return self.extras.values(scales[:, self.spans[0]])

    def noise(self, scales: Array) -> Array:
        """Of the normal likelihood, or of the one that stands in for another."""
        return self.extra_values(scales)[:, 0] if self.response.is_normal else np.ones(len(scales))

    def slope_scale(self, scales: Array) -> Array:
        return self.learned_scale.values(scales[:, self.spans[1]])[:, 0] if self.shrinkage else np.ones(len(scales))

    def root(self, grouping: int, scales: Array) -> Array:
        return self.covariances[grouping].root(scales[:, self.spans[2 + grouping]])

    def whitener(self, grouping: int, scales: Array) -> tuple[Array, Array]:
        return self.covariances[grouping].whitener(scales[:, self.spans[2 + grouping]])

    @cached_property
    def layout(self) -> RowLayout:
        coefficients = self.design.names[int(self.extras.absorbs_intercept) :]
        prior_mean = ["prior_mean"] if self.prior_mean else []
        effects = [name for group in self.design.groups for name in group.effect_names()]
        parts = [coefficients, prior_mean, self._in_row_order([block.names for block in self.blocks]), effects]
        at_coefficients, at_mean, at_scales, at_effects = consecutive(list(map(len, parts)))
        at_extras = slice(at_scales.start, at_scales.start + len(self.extras.names))
        names = [name for part in parts for name in part]
        return RowLayout(names, at_coefficients, at_mean, at_extras, at_scales, at_effects)

    @cached_property
    def _scale_order(self) -> Array:
        """The blocks' rows are reported with all correlations last."""
        correlations = {name for covariance in self.covariances for name in covariance.correlations}
        return np.argsort([name in correlations for block in self.blocks for name in block.names], kind="stable")

    def _in_row_order(self, by_block: list[list[Any]]) -> list[Any]:
        items = [item for block in by_block for item in block]
        return [items[position] for position in self._scale_order]

    def supports(self) -> tuple[Array, Array]:
        """The bounds of every row."""
        bounds = np.tile([-np.inf, np.inf], (len(self.layout.names), 1))
        hidden = int(self.extras.absorbs_intercept)
        for index in self.irregular:
            spec = self.located[index]
            if index >= len(self.specs) or not self.moves_with_origin[index]:
                bounds[index - hidden] = DENSITIES[spec.name].support(*spec.parameters)
        bounds[self.layout.scales] = np.reshape(self._in_row_order([b.supports() for b in self.blocks]), (-1, 2))
        return bounds[:, 0], bounds[:, 1]

    def rows(self, unknowns: Unknowns) -> Array:
        """The value of every row of the result: (points, rows)."""
        coefficients = self.design.reported.apply(unknowns.coefficients.T)[:-1].T
        if self.known.any():
            coefficients[:, self.known & ~self.is_centred] = self.known_values[self.known & ~self.is_centred]
        blocks = [block.rows(unknowns.scales[:, span]) for block, span in zip(self.blocks, self.spans)]
        if self.extras.absorbs_intercept:
            blocks[0], coefficients = blocks[0] - coefficients[:, :1], coefficients[:, 1:]
        effects = [
            np.tensordot(group.uncentring, centred, axes=1) if len(centred) > 1 else centred
            for group, centred in zip(self.design.groups, unknowns.effects)
        ]
        scales = np.hstack(blocks)[:, self._scale_order]
        return np.hstack([coefficients, unknowns.prior_mean, scales, *(slope for group in effects for slope in group)])

    def coefficients_of(self, rows: Array) -> Array:
        """The centred coefficients that rows of the result stand for. An absorbed intercept is taken as 0."""
        absorbed = np.zeros((len(rows), int(self.extras.absorbs_intercept)))
        reported = np.hstack([absorbed, rows[:, self.layout.coefficients], np.full((len(rows), 1), -1.0)])
        return self.design.reported.inverse().apply(reported.T).T

    def effects_of(self, rows: Array) -> list[Array]:
        sizes = [group.size for group in self.design.groups]
        effects = []
        for group, span in zip(self.design.groups, consecutive(sizes, self.layout.effects.start)):
            reported = rows[:, span].reshape(len(rows), len(group.cells), -1).swapaxes(0, 1)
            effects.append(np.tensordot(np.linalg.inv(group.uncentring), reported, axes=1))
        return effects

    def tracked(self, unknowns: Unknowns) -> Array:
        """What a sampler keeps: the rows, then what they do not give back, which is the scales and an intercept."""
        absorbed = unknowns.coefficients[:, : int(self.extras.absorbs_intercept)]
        return np.hstack([self.rows(unknowns), absorbed, unknowns.scales])

    def tracked_in_lots(self, lots: list[slice], unknowns_at: Callable[[int], Unknowns]) -> Array:
        """The same for many points, from each lot's by its number. Its transpose is contiguous, as chains must be."""
        width = len(self.layout.names) + int(self.extras.absorbs_intercept) + len(self.start)
        tracked = np.empty((lots[-1].stop, width), order="F")

        def fill(number: int) -> None:
            tracked[lots[number]] = self.tracked(unknowns_at(number))

        in_parallel(fill, range(len(lots)))
        return tracked

    def unknowns_of(self, tracked: Array) -> Unknowns:
        coefficients, rest = self.coefficients_of(tracked), tracked[:, len(self.layout.names) :]
        if self.extras.absorbs_intercept:
            coefficients[:, 0], rest = rest[:, 0], rest[:, 1:]
        return Unknowns(rest, coefficients, tracked[:, self.layout.prior_mean], self.effects_of(tracked))
