"""What draws of a regression's rows say about observations."""

from __future__ import annotations

import itertools

import numpy as np

from bayescli.core.numerics.arrays import Array, distinct, quietly
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.plan import Plan


class Simulator:
    """Arrays have shape (draws, rows), with each chain's draws together and in order."""

    @quietly
    def __init__(self, plan: Plan, chains: Array, most_draws: int) -> None:
        chains = chains[..., :: -(-chains[0].size // most_draws)]
        self.plan, self.response, self.chains = plan, plan.response, chains.shape[1]
        self._rows = rows = chains.reshape(len(chains), -1).T.astype(float)
        self._coefficients = plan.coefficients_of(rows)[:, :-1]
        self.extras = plan.extras.values_of(rows[:, plan.layout.extras])
        # A last level of zeros stands for every level that the fit has not seen.
        self._effects = [np.pad(group, ((0, 0), (0, 0), (0, 1))) for group in plan.effects_of(rows)]

    def __len__(self) -> int:
        return len(self._rows)

    def part(self, draws: Array | slice) -> Simulator:
        """Some of its draws, as one chain."""
        rows = self._rows[draws]
        return Simulator(self.plan, rows.T[:, None], len(rows))

    def known_predictor(self, rows: CodedRows) -> Array:
        """With no effect for a level that the fit has not seen."""
        seen = rows._replace(levels=[np.maximum(levels, -1) for levels in rows.levels])
        return np.asarray(seen.predictor(self._coefficients, self._effects) + self.plan.design.centres[-1])

    def predictor(self, rows: CodedRows, random: np.random.Generator, repeats: int = 1) -> Array:
        """Each unseen level gets fresh effects from its population. Each draw is repeated beside itself."""
        eta = np.repeat(self.known_predictor(rows), repeats, axis=0)
        for grouping, (slopes, levels) in enumerate(zip(rows.slopes, rows.levels)):
            if (unseen := levels < 0).any():
                root, new = np.repeat(self._root(grouping), repeats, axis=0), distinct(levels[unseen])
                effects = root @ random.standard_normal((len(root), len(slopes), len(new)))
                eta[:, unseen] += (effects[..., np.searchsorted(new, levels[unseen])] * slopes[:, unseen]).sum(axis=1)
        return eta

    def _root(self, grouping: int) -> Array:
        """Of the covariance of a level's effects on the centred slopes: (draws, slopes, slopes)."""
        group, column = self.plan.design.groups[grouping], dict(zip(self.plan.layout.names, self._rows.T))
        correlations = np.tile(np.eye(len(group.cells)), (len(self), 1, 1))
        for (i, j), name in zip(itertools.combinations(range(len(group.cells)), 2), group.correlation_names()):
            correlations[:, i, j] = correlations[:, j, i] = column[name]
        strengths, axes = np.linalg.eigh(correlations)
        sds = np.stack([column[name] for name in group.sd_names()], axis=1)[..., None]
        return np.asarray(np.linalg.inv(group.uncentring) @ (sds * axes * np.sqrt(np.maximum(strengths, 0))[:, None]))

    @quietly
    def responses(self, rows: CodedRows, mean_only: bool, random: np.random.Generator, repeats: int = 1) -> Array:
        eta, extras = self.predictor(rows, random, repeats), np.repeat(self.extras, repeats, axis=0)
        return self.response.mean(rows, eta, extras) if mean_only else self.response.draw(rows, eta, extras, random)

    def as_chains(self, values: Array) -> Array:
        return values.T.reshape(values.shape[1], self.chains, -1)

    @quietly
    def log_likelihood(self, rows: CodedRows) -> Array:
        return self.response.log_likelihood(rows, self.known_predictor(rows), self.extras)
