"""For a large grouping and few other unknowns: each level is proposed afresh, and accepted on its own rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from bayescli.core.expressions.reshaping import adding_by_label
from bayescli.core.inference.frame import Frame, standard_log_density
from bayescli.core.inference.independence import Weighed
from bayescli.core.inference.metropolis import accepts
from bayescli.core.inference.proposals import Bent, Blend, scores_log_density
from bayescli.core.numerics.arrays import Array, nan_as_impossible
from bayescli.core.regression.gaussian.factor import Factor
from bayescli.core.regression.samplers.gibbs.team import Team
from bayescli.core.regression.samplers.whitened import Whitened

_FEWEST_LEVELS, _MOST_OTHERS = 300, 16
_LOGISTIC_SCALE = 0.62
"""Of the proposals, whose tails are heavier than a normal's so that no level sticks."""


def suits_levels(density: Whitened) -> bool:
    system, plan = density.system, density.plan
    has_many_levels = system.block is not None and len(plan.design.groups[system.block].levels) >= _FEWEST_LEVELS
    return bool(
        density.rows and plan.start.size and has_many_levels and system.size <= _MOST_OTHERS and not plan.shrinkage
    )


class LevelTeam(Team):
    draws_per_effective = 2.4

    def __init__(
        self, density: Whitened, proposal: Blend, chains: int, random: np.random.Generator, pilot: Weighed
    ) -> None:
        """Thresholds go with the intercept, so its normal joins the scales, in a shape that only the pilot can show."""
        self._walked = density.system.size if density.plan.extras.absorbs_intercept else 0
        if self._walked:
            points, weights = pilot.points[:, : density.scale_count + self._walked], pilot.capped_weights()
            frame = Frame(points.mean(axis=0), np.diag(points.std(axis=0))).fitted(points, weights)
            proposal, self.refits = Blend([Bent.around(frame).fitted(points, weights)], np.ones(1)), False
        super().__init__(density, proposal, chains, random)

    def steps(self) -> Iterator[Array]:
        factor = Factor(self._system, self._start[:, : self._density.scale_count])
        normals = np.zeros((len(self._start), self._system.dimension))
        remainders = self._remainders(factor, normals)
        while True:
            self._move_levels(factor, normals, remainders)
            factor = self._move_the_rest(factor, normals, remainders)
            if not self._walk.is_warming:
                value = factor.log_density + remainders.sum(axis=1) + standard_log_density(normals)
                self.record.append(np.c_[factor.points, value - scores_log_density(normals)])
                yield self._plan.tracked(self._system.unknowns(factor.points, factor.transport(normals)))

    @cached_property
    def _add_by_level(self) -> Callable[[Array], Array]:
        assert self._density.rows
        assert self._system.block is not None
        return adding_by_label(self._density.rows.rows.levels[self._system.block], self._system.rows.shape[1])

    def _remainders(self, factor: Factor, normals: Array) -> Array:
        """What the stand-ins leave out of the log density: for each level, and last for all else."""
        solved = factor.transport(normals)
        by_level = self._add_by_level(self._density.row_remainders(factor.points, solved))
        return nan_as_impossible(np.c_[by_level, self._density.shared_remainder(factor.points, solved)])

    def _move_levels(self, factor: Factor, normals: Array, remainders: Array) -> None:
        """In place, as is the next move."""
        (slopes, levels, _), block, fresh = self._system.rows.shape, slice(self._system.size, None), normals.copy()
        fresh[:, block] = self._random.logistic(0, _LOGISTIC_SCALE, (len(fresh), slopes * levels))
        reached = self._remainders(factor, fresh)
        of_priors = _normal_over_logistic(fresh[:, block]) - _normal_over_logistic(normals[:, block])
        gains = (reached - remainders)[:, :-1] + of_priors.reshape(len(fresh), slopes, levels).sum(axis=1)
        taken = accepts(gains.ravel(), self._random).reshape(gains.shape)
        np.copyto(normals[:, block], fresh[:, block], where=np.tile(taken, slopes))
        np.copyto(remainders[:, :-1], reached[:, :-1], where=taken)

    def _move_the_rest(self, factor: Factor, normals: Array, remainders: Array) -> Factor:
        """The scales and the coefficients' normals. Those that do not walk with the scales are drawn afresh."""
        walked, drawn, count = slice(self._walked), slice(self._walked, self._system.size), factor.points.shape[1]
        here = np.hstack([factor.points, normals[:, walked]])
        move, fresh = self._walk.move(here), normals.copy()
        moved, fresh[:, walked] = factor.at(move.points[:, :count]), move.points[:, count:]
        fresh[:, drawn] = self._random.standard_normal(fresh[:, drawn].shape)
        reached = self._remainders(moved, fresh)
        gain = moved.log_density - factor.log_density + (reached - remainders).sum(axis=1) + move.log_bias
        gain += standard_log_density(fresh[:, walked]) - standard_log_density(normals[:, walked])
        taken = accepts(gain, self._random)
        normals[taken], remainders[taken] = fresh[taken], reached[taken]
        self._walk.learn(np.where(taken[:, None], move.points, here), taken)
        return moved.where(taken, factor)


def _normal_over_logistic(x: Array) -> Array:
    """The log of their densities' ratio, up to a constant."""
    return np.asarray(2 * np.log(np.cosh(x / (2 * _LOGISTIC_SCALE))) - x * x / 2)
