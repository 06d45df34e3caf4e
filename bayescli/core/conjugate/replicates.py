"""Data sets that an update's model would give, for rows of the same sizes."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from bayescli.core.after.replicator import Replicator, RowSample
from bayescli.core.conjugate.family import Updated
from bayescli.core.conjugate.gamma import FAMILY as GAMMA
from bayescli.core.numerics.arrays import Array
from bayescli.core.statistics import group_labels
from bayescli.errors import BayesError
from bayescli.messages import after as messages
from bayescli.messages import fits as fit_messages

Draw = Callable[[Array, np.random.Generator], Array]
"""Gives values from the unknowns of each row's group, which have shape (unknowns, draws, rows)."""


class UpdateReplicators:
    def __init__(self, updated: Updated, random: np.random.Generator) -> None:
        self._updated, keys = updated, updated.statistics.keys
        posterior = updated.posterior() if updated.family.named_rows else updated.expected()
        if not posterior.draws:
            raise BayesError(messages.NO_POSTERIOR_TO_CHECK)
        self._names = posterior.names[: len(posterior.names) // len(keys)]
        self._draws = posterior.draws(random).reshape(len(keys), len(self._names), -1).transpose(1, 2, 0)
        self._places = {key: place for place, key in enumerate(keys)}

    def of(self, samples: Mapping[str, RowSample]) -> Replicator:
        """These groups' rows, as one data set."""
        if strays := [key for key in samples if key not in self._places]:
            raise BayesError(fit_messages.unknown_group(group_labels(strays)[0]))
        batches = [(self._places[key], batch) for key, sample in samples.items() for batch in sample.batches]
        if not batches:
            raise BayesError(messages.NOTHING_TO_CHECK)
        groups = np.repeat([place for place, _ in batches], [batch.size for _, batch in batches])
        if np.isnan(self._draws[:, 0, groups]).any():
            raise BayesError(messages.NO_POSTERIOR_TO_CHECK)
        columns = {
            name: np.concatenate([batch.numbers[name] for _, batch in batches]) for name in batches[0][1].numbers
        }
        family = self._updated.family
        by_family = {"beta": self._beta, "gamma": self._gamma, "normal": self._normal, "dirichlet": self._dirichlet}
        observed, draw = by_family[family.name](columns)

        def simulate(chosen: Array, random: np.random.Generator) -> Array:
            unknowns = self._draws[:, chosen[:, None], groups]
            return np.asarray(draw(unknowns, random), dtype=float).reshape(len(chosen), -1)

        return Replicator(observed, self._draws.shape[1], simulate, is_count=family.name != "normal")

    def _beta(self, columns: dict[str, Array]) -> tuple[Array, Draw]:
        successes = columns["successes"]
        trials = (successes + columns["failures"]).astype(np.int64) if "failures" in columns else 1
        return successes, lambda unknowns, random: random.binomial(trials, unknowns[0])

    def _gamma(self, columns: dict[str, Array]) -> tuple[Array, Draw]:
        return columns["events"], lambda unknowns, random: GAMMA.simulate(unknowns[0] * columns["exposure"], 1, random)

    def _normal(self, columns: dict[str, Array]) -> tuple[Array, Draw]:
        known = () if "sigma" in self._names else self._updated.priors["sigma"].parameters
        return columns["value"], lambda unknowns, random: random.normal(*unknowns, *known)

    def _dirichlet(self, columns: dict[str, Array]) -> tuple[Array, Draw]:
        """The values are the cells of the table of counts."""
        if strays := [name for name in columns if name not in self._names]:
            raise BayesError(messages.unknown_category(strays[0]))
        absent = np.zeros_like(next(iter(columns.values())))
        counts = np.stack([columns.get(name, absent) for name in self._names], axis=1)
        trials = counts.sum(axis=1).astype(np.int64)
        return counts.ravel(), lambda shares, random: random.multinomial(trials, np.moveaxis(shares, 0, -1))
