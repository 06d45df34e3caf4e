"""Whether the numbers of a totals row are the sums of rows that it may cover.

It may cover the rows above or below it, as far as another total or an end of the file; or the rows that share its
other labels. The first needs only running sums. Every vector here holds a number for each column, then a row count.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.read.tables.cells import kind_of
from bayescli.read.tables.chunks import Coded

_SUMMING_ERROR = 1e-12
"""The relative rounding error that a running sum may have."""
_REACH = 1000
"""How many other totals one may reach across, short of reaching an end of the file."""


class Claim(NamedTuple):
    """What a labelled row states, with NaN where it states nothing."""

    label: str
    place: str
    stated: Array
    slack: Array
    above: Array
    """The running sums where it stands."""

    def numbers(self) -> Array:
        return np.asarray(self.stated[~np.isnan(self.stated)])

    def is_telling(self) -> bool:
        """Zeros and ones add up by chance."""
        return not np.isin(self.numbers(), (0, 1)).all()

    def agrees_with(self, sums: Array) -> Array:
        slack = self.slack + _SUMMING_ERROR * (np.abs(self.above) + np.abs(sums))
        return np.asarray(np.abs(sums - self.stated) <= slack)

    def is_any_of(self, sums: Array, fewest_rows: int = 1) -> bool:
        equal = (self.agrees_with(sums) | np.isnan(self.stated)).all(axis=1)
        return bool((equal & (sums[:, -1] >= fewest_rows)).any())

    def reaches_any_of(self, edges: Array, fewest_rows: int = 1) -> bool:
        """Whether it is the sum of the rows between it and an edge, which is given by the running sums there."""
        between = edges - self.above
        return self.is_any_of(between * np.sign(between[:, -1:]), fewest_rows)


class Coverage:
    """The sums of one chunk, if the rows `totals` are no data. `edges` are those of earlier chunks, from the start."""

    def __init__(self, labels: list[Coded], numbers: Array, totals: list[int], before: Array, edges: Array) -> None:
        self._labels = labels
        self._numbers = np.nan_to_num(numbers)
        self._numbers[totals] = 0
        self.running = before + np.cumsum(self._numbers, axis=0)
        self.edges = np.vstack([edges, self.running[totals]])
        self._places = {row: place for place, row in enumerate(totals, len(edges))}

    def recent_edges(self) -> Array:
        return np.vstack([self.edges[:1], self.edges[1:][-_REACH:]])

    def confirms(self, claim: Claim, row: int, fewest_rows: int = 1) -> bool:
        place = self._places[row]
        near = self.edges[max(place - _REACH, 0) : place + _REACH]
        if claim.reaches_any_of(np.vstack([self.edges[0], near, self.running[-1]]), fewest_rows):
            return True
        groups = self._groups(claim.label, row)
        return any(claim.is_any_of(self._numbers[group].sum(axis=0)[None], fewest_rows) for group in groups)

    def suggests(self, claim: Claim, row: int) -> bool:
        """Whether a row shows its doubtful label to mean a total. In the last row, one right sum is enough."""
        # One number may well equal that of one other row.
        if self.confirms(claim, row, fewest_rows=1 if len(claim.numbers()) > 1 else 2):
            return True
        return row == len(self._numbers) - 1 and claim.above[-1] > 1 and bool(claim.agrees_with(claim.above).any())

    def are_margins(self, labelled: Array) -> bool:
        """Whether these rows together, or the last alone, sum up a file whose other rows have mostly gone by."""
        stated, (*sums, rows) = np.nan_to_num(labelled[:, :-1]), self.running[-1]
        agree = np.isclose([stated.sum(axis=0), stated[-1]], sums, rtol=_SUMMING_ERROR, atol=0)
        return bool(agree.all(axis=1).any() and rows > 2 * len(self._numbers))

    def _groups(self, label: str, row: int) -> Iterator[Array]:
        """The rows that share one of its other cells, or all of its words; for `East Total`, those of East."""
        shared_words = []
        for codes, values in self._labels:
            cell = values[codes[row]].strip()
            if cell == label and (name := label.rpartition(" ")[0]) in values and name:
                yield codes == values.index(name)
            elif cell and cell != label:
                yield (group := codes == codes[row])
                shared_words += [group] if kind_of(cell) == "text" else []
        if len(shared_words) > 1:
            yield np.logical_and.reduce(shared_words)
