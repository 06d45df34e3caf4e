"""The sampler for models with many unknowns, or with a local scale for each slope. Chains advance together as arrays.

Each turn moves the scales by Metropolis-Hastings. The rest is drawn exactly where it is normal, and otherwise takes a
Hamiltonian step in the whitened coordinates.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np

from bayescli.core.inference.evidence import Evidence, bridge_evidence, fresh_log_weights
from bayescli.core.inference.hamiltonian import Stride, hamiltonian_step
from bayescli.core.inference.metropolis import accepts
from bayescli.core.inference.proposals import Blend, scores_log_density
from bayescli.core.inference.run import stepwise
from bayescli.core.inference.warm_up import WALK_TURNS, AdaptiveWalk, tuned_stride
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.regression.gaussian.dual import DualFactor, few_rows
from bayescli.core.regression.gaussian.factor import Factor
from bayescli.core.regression.gaussian.system import System
from bayescli.core.regression.samplers.local_scales import first_variances, redraw_local_scales
from bayescli.core.regression.samplers.sweeps import SlopeState, Sweeps
from bayescli.core.regression.samplers.whitened import Whitened, standard_log_density

_CHAINS_BY_WORK = ((500, 24, 1), (1_500, 16, 1), (15_000, 8, 1), (100_000, 4, 1), (np.inf, 2, 2))
"""Up to so much arithmetic in a chain's turn: the chains in a team, and the teams. More chains cost nothing while
the interpreter takes the time; once arithmetic does, two threads share them."""
_WORK_PER_NUMBER = 10  # an unknown or a row, against an entry of the dense matrix
_MOVES_FOR_FEW_ROWS, _TURNS_FOR_FEW_ROWS = 2, 400
"""With more slopes than rows the noise may be near zero, and that long tail is what mixes slowest."""
_FEWEST_SWEPT, _SWEPT_DRAW_WORK = 40, 15  # slopes; and in their squares
_SWEEPING_CHAINS = 16  # in one team: a sweep's many short calls make threads wait for each other
_SWEEPS_AS_TURNS, _FEWEST_TURNS = 2, 8  # of the warm-up
_STRETCHES, _STRETCH_SD = 2, 1.2

_Factor = TypeVar("_Factor", Factor, DualFactor)


class GibbsSampler:
    def __init__(self, density: Whitened, proposal: Blend, may_run_off: bool, random: np.random.Generator) -> None:
        """With `may_run_off`, the likelihood has no maximum, so the posterior's tails are as heavy as the prior's."""
        system, plan = density.system, density.plan
        self._density, self._proposal, self._random = density, proposal, random
        few = few_rows(system) if plan.is_normal and plan.local_shrinkage else None
        numbers = system.dimension + (density.rows.rows.size if density.rows else 0)
        work = (system.size if few is None else len(few)) ** 2 + _WORK_PER_NUMBER * numbers
        size, teams = next((size, teams) for most, size, teams in _CHAINS_BY_WORK if work < most)
        turns = WALK_TURNS if few is None else _TURNS_FOR_FEW_ROWS
        if swept := _swept_draws(system, few):
            size, teams, turns = _SWEEPING_CHAINS, 1, max(turns // swept // _SWEEPS_AS_TURNS, _FEWEST_TURNS)
        self.chains = size * teams
        self._teams = [_Team(density, AdaptiveWalk(proposal, own, turns), size, own) for own in random.spawn(teams)]
        steps = [team.exact_steps(few, swept) if plan.is_normal else team.steps(may_run_off) for team in self._teams]
        self.advance = stepwise(steps)
        self.gradients_per_turn = 0 if plan.is_normal else max(team.stride.steps() for team in self._teams) + 1

    def turns(self) -> int:
        return len(self._teams[0].record)

    @quietly
    def evidence(self) -> Evidence:
        """By bridge sampling in the whitened coordinates. Not for models with local scales."""
        record = np.concatenate([np.stack(team.record, axis=1) for team in self._teams])
        scales, beyond_normals = np.hsplit(record.reshape(record.shape[0] * record.shape[1], -1), [-1])
        leading = self._proposal.fitted(scales, np.ones(len(scales)))
        proposal = self._density.proposal()._replace(leading=leading)
        fresh = fresh_log_weights(self._density, proposal, len(scales), self._random)
        return bridge_evidence(beyond_normals[:, 0] - leading.log_density(scales), fresh)


def _swept_draws(system: System, few: Array | None) -> int:
    """How many draws to make by cheap sweeps after each exact one, which costs the cube of its size."""
    plan, slopes = system.plan, system.learned
    if not (plan.is_normal and plan.local_shrinkage) or plan.design.groups or system.prior_gram[slopes].any():
        return 0
    exact_work = (system.size if few is None else len(few)) ** 3
    return round(exact_work / len(slopes) ** 2 / _SWEPT_DRAW_WORK) if len(slopes) >= _FEWEST_SWEPT else 0


class _Team:
    """Chains that share a thread."""

    def __init__(self, density: Whitened, walk: AdaptiveWalk, chains: int, random: np.random.Generator) -> None:
        self._density, self._system, self._plan, self._random = density, density.system, density.plan, random
        self._walk = walk
        self._start = self._walk.first_points(chains)
        self.stride = Stride()
        self.record: list[Array] = []
        """For each turn: the scales, and the log density less that of the normals' proposal."""

    def _move_scales(self, factor: _Factor, gain: Callable[[_Factor], Array] | None = None) -> tuple[_Factor, Array]:
        """`gain` is what a move gains apart from the factor's own density. Also returns which chains moved."""
        taken = np.zeros(len(self._start), dtype=bool)
        if self._start.size:
            move = self._walk.move(factor.points)
            moved = factor.at(move.points)
            log_gain = moved.log_density - factor.log_density + move.log_bias + (gain(moved) if gain else 0)
            taken = accepts(log_gain, self._random)
            factor = moved.where(taken, factor)
        self._walk.learn(factor.points if self._start.size else self._start, taken)
        return factor, taken

    def exact_steps(self, few: Array | None, swept: int) -> Iterator[Array]:
        """The scales move with all else integrated out, and all else is drawn afresh. Then come `swept` cheap draws."""
        system, plan, scales = self._system, self._plan, self._start
        variances = first_variances(plan, scales)
        assert variances is not None
        while True:
            if few is None:
                factor: Factor | DualFactor = self._move_scales(Factor(system, scales, variances))[0]
            else:
                factor = DualFactor(system, few, scales, variances)
                for _ in range(_MOVES_FOR_FEW_ROWS):
                    factor = self._move_scales(factor)[0]
            solved, scales = factor.draw(self._random), factor.points
            if not self._walk.is_warming:
                yield plan.tracked(system.unknowns(scales, solved))
            slopes = solved.dense[:, system.learned]
            scales, variances = redraw_local_scales(plan, scales, slopes, variances, self._random)
            state = SlopeState(scales, solved.dense, variances)
            for _ in range(swept):
                state = self._sweeps.next_draw(state)
                if not self._walk.is_warming:
                    yield plan.tracked(system.unknowns(state.scales, solved._replace(dense=state.dense)))
            scales, _, variances = state

    @cached_property
    def _sweeps(self) -> Sweeps:
        return Sweeps(self._system, self._random)

    def steps(self, may_run_off: bool) -> Iterator[Array]:
        """The normals take Hamiltonian steps, and are held while the scales move."""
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
            step = hamiltonian_step(value, gradient, normals, (values, gradient(normals)), self.stride, self._random)
            normals, values = step.points, step.values
            if self._walk.is_warming:
                self.stride = tuned_stride(self.stride, step.acceptance)
            if may_run_off:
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
