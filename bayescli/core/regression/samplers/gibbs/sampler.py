"""Gibbs sampling of a model with many unknowns, or with a local scale for each slope. Chains advance as arrays."""

from __future__ import annotations

import numpy as np

from bayescli.core.inference.evidence import Evidence, bridge_evidence, fresh_log_weights
from bayescli.core.inference.independence import Weighed
from bayescli.core.inference.proposals import Blend
from bayescli.core.inference.run import stepwise
from bayescli.core.numerics.arrays import quietly
from bayescli.core.regression.gaussian.dual import few_rows
from bayescli.core.regression.samplers.gibbs.exact import ExactTeam, swept_draws
from bayescli.core.regression.samplers.gibbs.gliding import GlidingTeam
from bayescli.core.regression.samplers.gibbs.levels import LevelTeam
from bayescli.core.regression.samplers.gibbs.team import Team
from bayescli.core.regression.samplers.whitened import Whitened

_CHAINS_BY_WORK = ((500, 24, 1), (1_500, 16, 1), (15_000, 8, 1), (100_000, 4, 1), (np.inf, 2, 2))
"""Up to so much arithmetic in a chain's turn: the chains in a team, and the teams. More chains cost nothing while
the interpreter takes the time; once arithmetic does, two threads share them."""
_WORK_PER_NUMBER = 10  # an unknown or a row, against an entry of the dense matrix
_SWEEPING_CHAINS = 16  # in one team: a sweep's many short calls make threads wait for each other


class GibbsSampler:
    def __init__(
        self,
        density: Whitened,
        proposal: Blend,
        may_run_off: bool,
        by_level: Weighed | None,
        random: np.random.Generator,
    ) -> None:
        """`proposal` is for the scales. `by_level` asks for a `LevelTeam`, and is the pilot that it needs."""
        system, plan = density.system, density.plan
        self._density, self._proposal, self._random = density, proposal, random
        few = few_rows(system) if plan.is_normal else None
        numbers = system.dimension + (density.rows.rows.size if density.rows else 0)
        work = (system.size if few is None else len(few)) ** 2 + _WORK_PER_NUMBER * numbers
        size, teams = next((size, teams) for most, size, teams in _CHAINS_BY_WORK if work < most)
        if plan.is_normal and swept_draws(system, few):
            size, teams = _SWEEPING_CHAINS, 1

        def team(own: np.random.Generator) -> Team:
            if plan.is_normal:
                return ExactTeam(density, proposal, size, own, few)
            if by_level:
                return LevelTeam(density, proposal, size, own, by_level)
            return GlidingTeam(density, proposal, size, own, may_run_off)

        self._teams = list(map(team, random.spawn(teams)))
        self.advance = stepwise([team.steps() for team in self._teams])
        self.gradients_per_turn = max(team.gradients_per_turn() for team in self._teams)
        self.turns_per_effective = self._teams[0].draws_per_effective / (size * teams)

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
