"""Running any sampler until the diagnostics are met, or until it is plain that they will not be."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from bayescli import progress
from bayescli.core.inference.diagnostics import RHAT_LIMIT, diagnose
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, in_parallel, quietly, spans
from bayescli.messages import inference as messages
from bayescli.messages.inference import Trouble

_MOST_NUMBERS = 250_000_000
_NUMBERS_AT_ONCE = 20_000_000
_MOST_DRAWS_PER_EFFECTIVE = 300
_LEAST_ESS = 400  # R-hat needs about this many effective draws, whatever was asked for
_FAIR_TRIAL = 8  # in draws for each effective one wanted: before this, the diagnostics forecast nothing
_HOPELESS = 1.5  # give up when the forecast is this many times the draws allowed
_OVERSHOOT, _LEAST_GROWTH, _MOST_GROWTH = 1.1, 1.2, 2.5
_REDUNDANT = 8  # with this many draws for each effective one, every second is dropped
_SHORTEST_THINNED = 400
_DISAGREEMENT = 1.05  # an R-hat that more draws are unlikely to cure
_PATIENT_GRADIENTS = 5
_STEPS_AT_ONCE = 16
_INDEPENDENT_CHAINS, _INDEPENDENT_MARGIN = 4, 1.3

Advance = Callable[[int], Array]
"""Continues every chain by so many draws; returns them with shape (quantities, chains, draws)."""


class Chains(NamedTuple):
    chains: Array
    diagnostics: dict[str, Array]
    trouble: Trouble | None = None

    @property
    def converged(self) -> bool:
        return self.trouble is None

    def worst(self) -> int:
        """The quantity with the fewest effective draws."""
        return int(np.nan_to_num(_sizes(self.diagnostics), nan=np.inf).argmin())


def _sizes(diagnostics: dict[str, Array]) -> Array:
    return np.asarray(np.fmin(diagnostics["ess_bulk"], diagnostics["ess_tail"]))


@quietly
def run_chains(advance: Advance, length: int, ess: float, patience: float = 1.0) -> Chains:
    """Lengthen the chains until every ESS reaches `ess` and every R-hat is under 1.01. `patience` scales the limit."""
    chains, every = advance(length), 1
    allowed = patience * _MOST_DRAWS_PER_EFFECTIVE * max(ess, _LEAST_ESS)
    while True:
        found = diagnose(chains)
        # A quantity that never moves has no diagnostics; that is fine only if the others do move.
        sizes = _sizes(found)
        least, worst = (np.nanmin(sizes), np.nanmax(found["rhat"])) if np.isfinite(sizes).any() else (0.0, np.inf)
        if least >= ess and worst < RHAT_LIMIT:
            return Chains(chains, found)

        count, width, length = chains.shape
        drawn, shortfall = width * length * every, max(ess / max(least, 1), (worst - 1) / (RHAT_LIMIT - 1))
        room = min(allowed / (width * every), _MOST_NUMBERS / (count * width))
        has_had_a_trial = drawn > min(patience, 1) * _FAIR_TRIAL * max(ess, _LEAST_ESS)
        hopeless = has_had_a_trial and drawn * shortfall > _HOPELESS * allowed
        if hopeless or length * _OVERSHOOT > room:
            return Chains(chains, found, Trouble.DISAGREEMENT if worst > _DISAGREEMENT else Trouble.SLOWNESS)
        progress.report(messages.sampling(least, ess, worst))

        added = int(min(length * float(np.clip(_OVERSHOOT * shortfall, _LEAST_GROWTH, _MOST_GROWTH)), room)) - length
        if width * length > max(_REDUNDANT * least, 2 * ess) and length >= _SHORTEST_THINNED:
            # Neighbouring draws say much the same, so keep every second and halve all later work on them.
            chains, every, added = chains[..., length % 2 + 1 :: 2], 2 * every, added // 2 + 1
        lots = spans(added, _NUMBERS_AT_ONCE // (count * width * every))
        fresh = [advance((lot.stop - lot.start) * every)[..., every - 1 :: every].copy() for lot in lots]
        chains = np.concatenate([chains, *fresh], axis=2)


def patience_for(gradients_per_turn: int) -> float:
    """A sampler whose turns are costly is allowed fewer of them, so that it gives up as soon."""
    return _PATIENT_GRADIENTS / max(gradients_per_turn, _PATIENT_GRADIENTS)


def independent_draws(draw: Callable[[int], Array], sampling: SamplerSettings, count: int) -> Chains:
    """`draw` gives independent draws of shape (quantities, count); they are laid out as chains."""

    def advance(length: int) -> Array:
        return draw(_INDEPENDENT_CHAINS * length).reshape(-1, _INDEPENDENT_CHAINS, length)

    return run_chains(advance, max(count, int(_INDEPENDENT_MARGIN * sampling.ess)) // _INDEPENDENT_CHAINS, sampling.ess)


def stepwise(teams: Sequence[Iterator[Array]]) -> Advance:
    """Adapt equal teams of chains, each on a thread. They yield one state of shape (chains, quantities) at a time."""
    chains, quantities = in_parallel(next, teams)[0].shape  # the warm-up

    @quietly
    def advance(length: int) -> Array:
        draws = np.empty((quantities, len(teams), chains, length))

        def fill(team: int) -> None:
            for lot in spans(length, _STEPS_AT_ONCE):
                draws[:, team, :, lot] = np.array(list(islice(teams[team], lot.stop - lot.start))).T

        in_parallel(fill, range(len(teams)))
        return draws.reshape(quantities, -1, length)

    return advance
