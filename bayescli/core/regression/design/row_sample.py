"""A bounded, uniform sample of the rows that stream by: each gets a random ticket, and the lowest tickets stay."""

from collections.abc import Iterable, Iterator

import numpy as np

from bayescli.core.fitted_curve import MOST_ROWS_DRAWN
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.formula import Observations


class RowSample:
    def __init__(self, random: np.random.Generator, most: int = MOST_ROWS_DRAWN) -> None:
        self._most, self._random, self._limit, self._count = most, random, 1.0, 0
        self._kept: list[tuple[str, Observations, Array]] = []

    def watching(self, batches: Iterable[tuple[str, Observations]]) -> Iterator[tuple[str, Observations]]:
        for key, batch in batches:
            self._keep(key, batch, self._random.random(batch.size))
            if self._count > 2 * self._most:
                self._thin()
            yield key, batch

    def by_group(self) -> dict[str, Observations]:
        if self._count > self._most:
            self._thin()
        groups: dict[str, list[Observations]] = {}
        for key, batch, _ in self._kept:
            groups.setdefault(key, []).append(batch)
        return {key: _joined(batches) for key, batches in groups.items()}

    def _keep(self, key: str, batch: Observations, tickets: Array) -> None:
        if (rows := np.flatnonzero(tickets < self._limit)).size:
            self._kept.append((key, batch.take(rows), tickets[rows]))
            self._count += rows.size

    def _thin(self) -> None:
        self._limit = np.partition(np.concatenate([tickets for *_, tickets in self._kept]), self._most)[self._most]
        kept, self._kept, self._count = self._kept, [], 0
        for entry in kept:
            self._keep(*entry)


def _joined(batches: list[Observations]) -> Observations:
    def joined(columns: list[Array | None]) -> Array | None:
        return None if columns[0] is None else np.concatenate([column for column in columns if column is not None])

    numbers = {name: np.concatenate([batch.numbers[name] for batch in batches]) for name in batches[0].numbers}
    labels = {}
    for name in batches[0].labels:
        texts = np.concatenate([np.array(own, dtype=object)[codes] for codes, own in (b.labels[name] for b in batches)])
        distinct, codes = np.unique(texts, return_inverse=True)
        labels[name] = codes, distinct.tolist()
    times, noise = joined([batch.times for batch in batches]), joined([batch.noise for batch in batches])
    return Observations(sum(batch.size for batch in batches), numbers, labels, times, noise)
