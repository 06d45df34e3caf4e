"""For normal rows with local scales: the scales move with all else integrated out, and all else is drawn afresh."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from bayescli.core.inference.proposals import Blend
from bayescli.core.inference.warm_up import WALK_TURNS
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.gaussian.dual import DualFactor
from bayescli.core.regression.gaussian.factor import Factor
from bayescli.core.regression.gaussian.system import System
from bayescli.core.regression.samplers.gibbs.local_scales import first_variances, redraw_local_scales
from bayescli.core.regression.samplers.gibbs.sweeps import SlopeState, Sweeps
from bayescli.core.regression.samplers.gibbs.team import Team
from bayescli.core.regression.samplers.gibbs.twins import Twins
from bayescli.core.regression.samplers.whitened import Whitened

_MOVES_FOR_FEW_ROWS, _TURNS_FOR_FEW_ROWS = 2, 400
"""With more slopes than rows the noise may be near zero, and that long tail is what mixes slowest."""
_FEWEST_SWEPT, _SWEPT_DRAW_WORK = 40, 15  # slopes; and in their squares
_TURNS_IN_A_SWEPT_DRAW, _FEWEST_TURNS = 2, 8  # of the warm-up


def swept_draws(system: System, few: Array | None) -> int:
    """How many draws to make by cheap sweeps after each exact one, which costs the cube of its size."""
    slopes = system.learned
    if len(slopes) < _FEWEST_SWEPT or not system.has_plain_slopes():
        return 0
    exact_work = (system.size if few is None else len(few)) ** 3
    return round(exact_work / len(slopes) ** 2 / _SWEPT_DRAW_WORK)


class ExactTeam(Team):
    def __init__(
        self, density: Whitened, proposal: Blend, chains: int, random: np.random.Generator, few: Array | None
    ) -> None:
        """`few` are the data's rows, if they are fewer than the slopes."""
        self._few, self._swept = few, swept_draws(density.system, few)
        super().__init__(density, proposal, chains, random)

    def _warming_turns(self) -> int:
        turns = WALK_TURNS if self._few is None else _TURNS_FOR_FEW_ROWS
        return max(turns // max(_TURNS_IN_A_SWEPT_DRAW * self._swept, 1), _FEWEST_TURNS)

    def steps(self) -> Iterator[Array]:
        system, plan, scales, few = self._system, self._plan, self._start, self._few
        variances = first_variances(plan, scales)
        assert variances is not None
        # A lasso shares an effect between twins smoothly. Only a spike at zero makes humps of them.
        has_humps = plan.local_shrinkage and not plan.local_shrinkage.has_mode
        twins = Twins(system, self._random) if has_humps and system.has_plain_slopes() else None

        def traded(state: SlopeState) -> SlopeState:
            return twins.traded(state) if twins else state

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
            state = traded(SlopeState(scales, solved.dense, variances))
            for _ in range(self._swept):
                state = traded(self._sweeps.next_draw(state))
                if not self._walk.is_warming:
                    yield plan.tracked(system.unknowns(state.scales, solved._replace(dense=state.dense)))
            scales, _, variances = state

    @cached_property
    def _sweeps(self) -> Sweeps:
        return Sweeps(self._system, self._random)
