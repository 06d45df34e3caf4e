"""A bounded sample of the rows that stream by, for a figure."""

from collections.abc import Iterable, Iterator

import numpy as np

from bayescli.core.after.replicator import RowSample
from bayescli.core.fitted_curve import MOST_CURVES, MOST_ROWS_DRAWN
from bayescli.core.regression.design.formula import Observations


class DrawnRows:
    """Of only as many groups as can be drawn."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random, self._samples = random, dict[str, RowSample]()

    def watching(self, batches: Iterable[tuple[str, Observations]]) -> Iterator[tuple[str, Observations]]:
        for key, batch in batches:
            if key in self._samples or len(self._samples) < MOST_CURVES:
                self._samples.setdefault(key, RowSample(self._random, MOST_ROWS_DRAWN)).add(batch)
            yield key, batch

    def by_group(self) -> dict[str, Observations]:
        return {key: _joined(sample.batches) for key, sample in self._samples.items() if sample.batches}


def _joined(batches: list[Observations]) -> Observations:
    numbers = {name: np.concatenate([batch.numbers[name] for batch in batches]) for name in batches[0].numbers}
    labels = {}
    for name in batches[0].labels:
        texts = np.concatenate([np.array(own, dtype=object)[codes] for codes, own in (b.labels[name] for b in batches)])
        distinct, codes = np.unique(texts, return_inverse=True)
        labels[name] = codes, distinct.tolist()
    noises = [batch.noise for batch in batches if batch.noise is not None]
    size = sum(batch.size for batch in batches)
    return Observations(size, numbers, labels, noise=np.concatenate(noises) if noises else None)
