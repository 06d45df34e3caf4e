"""For any likelihood: the whitened unknowns take Hamiltonian steps, and are held while the scales move."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from bayescli.core.inference.frame import standard_log_density
from bayescli.core.inference.hamiltonian import Stride, hamiltonian_step
from bayescli.core.inference.metropolis import accepts
from bayescli.core.inference.proposals import Blend, scores_log_density
from bayescli.core.inference.warm_up import tuned_stride
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.gaussian.factor import Factor
from bayescli.core.regression.samplers.gibbs.local_scales import first_variances, redraw_local_scales
from bayescli.core.regression.samplers.gibbs.team import Team
from bayescli.core.regression.samplers.whitened import Whitened

_STRETCHES, _STRETCH_SD = 2, 1.2


class GlidingTeam(Team):
    def __init__(
        self, density: Whitened, proposal: Blend, chains: int, random: np.random.Generator, may_run_off: bool
    ) -> None:
        """With `may_run_off`, the likelihood has no maximum, so the posterior's tails are as heavy as the prior's."""
        super().__init__(density, proposal, chains, random)
        self._may_run_off, self._stride = may_run_off, Stride()

    def gradients_per_turn(self) -> int:
        return self._stride.steps() + 1

    def steps(self) -> Iterator[Array]:
        system, plan, density, scales = self._system, self._plan, self._density, self._start
        variances = first_variances(plan, scales)
        factor = Factor(system, scales if scales.size or variances is not None else scales[:1], variances)
        normals: Array = np.zeros((len(scales), system.dimension))

        def value(point: Array, at: Factor | None = None) -> Array:
            at = at or factor
            own = at.points if scales.size else scales
            return np.asarray(density.remainder(own, at.transport(point)) + standard_log_density(point))

        def gradient(point: Array) -> Array:
            return np.asarray(factor.pull_back(density.remainder_gradient(scales, factor.transport(point))) - point)

        def gain(moved: Factor) -> Array:
            reached[:] = value(normals, moved)
            return np.asarray(reached - values)

        values, reached = value(normals), np.zeros(len(normals))
        while True:
            step = hamiltonian_step(value, gradient, normals, (values, gradient(normals)), self._stride, self._random)
            normals, values = step.points, step.values
            if self._walk.is_warming:
                self._stride = tuned_stride(self._stride, step.acceptance)
            if self._may_run_off:
                normals, values = self._stretch(factor, value, normals, values)
            factor, taken = self._move_scales(factor, gain)
            scales, values = factor.points if scales.size else scales, np.where(taken, reached, values)

            solved = factor.transport(normals)
            if not self._walk.is_warming:
                self.record.append(np.c_[scales, factor.log_density + values - scores_log_density(normals)])
                yield plan.tracked(system.unknowns(scales, solved))
            if variances is not None:
                slopes = solved.dense[:, system.learned]
                scales, variances = redraw_local_scales(plan, scales, slopes, variances, self._random)
                factor = Factor(system, scales, variances)
                before, normals = normals, np.c_[factor.whiten(solved.dense), normals[:, system.size :]]
                values = values + standard_log_density(normals) - standard_log_density(before)

    def _stretch(
        self, factor: Factor, value: Callable[[Array], Array], normals: Array, values: Array
    ) -> tuple[Array, Array]:
        """Multiply all coefficients at once: with separated data, a heavy tail lies along such rays."""
        system, size, reported = self._system, self._system.size, self._system.reported.fixed
        zero = np.linalg.lstsq(reported[:, :-1], reported[:, -1])[0]
        origin = factor.whiten(system.widened(np.r_[zero, -1])[None])
        for _ in range(_STRETCHES):
            log_factor, moved = self._random.normal(0, _STRETCH_SD, (len(normals), 1)), normals.copy()
            moved[:, :size] = origin + np.exp(log_factor) * (normals[:, :size] - origin)
            reached = value(moved)
            taken = accepts(reached - values + size * log_factor[:, 0], self._random)
            normals, values = np.where(taken[:, None], moved, normals), np.where(taken, reached, values)
        return normals, values
