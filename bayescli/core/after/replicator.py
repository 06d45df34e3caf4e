"""What a check needs of a model: the values that were observed, and a way to simulate others in their place."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.formula import Observations

MOST_ROWS = 250_000
"""Of more rows in one group, a random sample is checked."""


class Replicator(NamedTuple):
    observed: Array
    draws: int
    """How many draws of the posterior there are."""
    simulate: Callable[[Array, np.random.Generator], Array]
    """A data set for each of the chosen draws: (chosen, rows)."""
    is_count: bool
    is_whole: bool = False
    """Ordered levels are whole, and no counts."""
    predictors: Mapping[str, Array] = {}
    """A number or a label for each row. Groups are none of them, since their labels may be in the response's order."""
    cut_off: Callable[[Array, np.random.Generator], Array] | None = None
    """Censors simulated data sets."""
    levels: tuple[str, ...] = ()
    """The names that values of 1, 2, ... stand for."""

    def censored(self, is_censored: Array) -> Replicator:
        """Replicates are cut off as the data were.

        A row whose event was seen does not tell when it would have been censored. That time is drawn from the
        Kaplan-Meier estimate of the censoring times, given that it is no earlier than the event.
        """
        if not is_censored.any():
            return self
        order = np.lexsort((is_censored, self.observed))
        at_risk = np.arange(len(order), 0, -1)
        with np.errstate(divide="ignore"):
            hazard = np.cumsum(-np.log1p(-(is_censored[order] / at_risk)))
        reached, times = hazard[np.argsort(order)], np.append(self.observed[order], np.inf)

        def cut_off(values: Array, random: np.random.Generator) -> Array:
            later = times[np.searchsorted(hazard, reached + random.exponential(size=values.shape))]
            return np.asarray(np.minimum(values, np.where(is_censored, self.observed, later)))

        # Censoring that depends on a predictor would pass for a pattern along it.
        return self._replace(cut_off=cut_off, predictors={})


class RowSample:
    """Each row as often as it occurred, or of very many a share chosen at random, however they are batched."""

    def __init__(self, random: np.random.Generator, most: int = MOST_ROWS) -> None:
        self._random, self._most, self._share, self.total = random, most, 1.0, 0.0
        self.batches: list[Observations] = []

    def add(self, batch: Observations) -> None:
        times = np.ones(batch.size) if batch.times is None else batch.times
        self.total += float(times.sum())
        earlier = self._share
        while self._share * self.total > self._most:
            self._share /= 2
        if self._share < earlier:
            self.batches = [self._thinned(kept, np.ones(kept.size), self._share / earlier) for kept in self.batches]
        self.batches = [kept for kept in (*self.batches, self._thinned(batch, times, self._share)) if kept.size]

    def _thinned(self, batch: Observations, times: Array, share: float) -> Observations:
        kept = self._random.binomial(times.astype(np.int64), share)
        return batch.take(np.repeat(np.arange(batch.size), kept))._replace(times=None)


def samples_of(batches: Iterable[tuple[str, Observations]], random: np.random.Generator) -> dict[str, RowSample]:
    """Each batch comes with the key of its group."""
    samples: dict[str, RowSample] = {}
    for key, batch in batches:
        samples.setdefault(key, RowSample(random)).add(batch)
    return samples
