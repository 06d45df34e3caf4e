"""Under local scales, either of two columns that are much alike may carry their effect. So such pairs trade places."""

from __future__ import annotations

import numpy as np

from bayescli.core.inference.metropolis import accepts
from bayescli.core.regression.gaussian.system import System
from bayescli.core.regression.samplers.gibbs.sweeps import SlopeState

_LEAST_CORRELATION = 0.9
_MOST_TRIED = 4


class Twins:
    """For a system without groups, in which no other prior involves the learned slopes."""

    def __init__(self, system: System, random: np.random.Generator) -> None:
        self._gram, self._learned, self._random = system.within, system.learned, random
        self._plan = system.plan
        own = self._gram[np.ix_(self._learned, self._learned)]
        bar = _LEAST_CORRELATION * np.sqrt(np.outer(own.diagonal(), own.diagonal()))
        self._pairs = np.argwhere(np.tril(np.abs(own) > bar, -1))

    def traded(self, state: SlopeState) -> SlopeState:
        """Slopes move with their variances. The two have the same prior, so only the fit decides."""
        dense, variances, noise = state.dense.copy(), state.variances.copy(), self._plan.noise(state.scales)
        chains, random = np.arange(len(dense))[:, None], self._random
        for _ in range(min(len(self._pairs), _MOST_TRIED)):
            pairs = random.choice(self._pairs, len(dense))
            columns, traded = self._learned[pairs], dense.copy()
            signs = np.sign(self._gram[columns[:, :1], columns[:, 1:]])
            traded[chains, columns] = signs * dense[chains, columns[:, ::-1]]
            worsening = np.einsum("cd,cd->c", (traded + dense) @ self._gram, traded - dense)
            # Half are passed over, or equal columns would always trade, and be back after every second time.
            taken = accepts(-worsening / noise**2 / 2, random) & (random.random(len(dense)) < 0.5)
            dense[taken] = traded[taken]
            variances[chains[taken], pairs[taken]] = variances[chains[taken], pairs[taken, ::-1]]
        return SlopeState(state.scales, dense, variances)
