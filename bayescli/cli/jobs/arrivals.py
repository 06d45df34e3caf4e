"""The new data of `update`, report by report.

With --steps or --follow the rows are in order of time, so under --half-life each ages those before it, however many
of them arrive at once.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayescli.cli.options import Stream
from bayescli.core.conjugate.family import Family
from bayescli.core.numerics.arrays import Array, spans
from bayescli.core.statistics import Statistics
from bayescli.read.shapes.data import SHAPES, Data
from bayescli.read.shapes.shape import rows_of
from bayescli.read.tables.chunks import Batch, Coded, up_to_a_fault

_ROWS_AT_ONCE = 20_000
"""To fade, each row needs statistics of its own, and there may be a thousand categories."""


class Arrival(NamedTuple):
    added: Statistics
    elapsed: Statistics | None = None
    """The same at full weight, where they have faded among themselves."""
    steps: Statistics | None = None


def arrivals(options: Stream, data: Data | None, family: Family, half_life: float | None) -> Iterator[Arrival]:
    """At least one."""
    if data is None:
        yield Arrival(Statistics.none())
    elif options.follow:
        stream = (arrival for batch in data.open(SHAPES[family.data]) for arrival in _of(batch, family, half_life))
        yield next(stream, Arrival(Statistics.none()))
        yield from stream
    elif options.steps:
        steps = data.statistics(SHAPES[family.data])
        ages = family.sizes(steps) / half_life if half_life and steps.keys else None
        yield Arrival(steps.total(ages), steps.total(), steps)
    else:
        yield Arrival(data.statistics(SHAPES[family.data]))


def _of(batch: Batch, family: Family, half_life: float | None) -> Iterator[Arrival]:
    shape = SHAPES[family.data]

    def arrival(rows: Array) -> Arrival:
        piece = batch.take(rows)
        whole = shape.reduce(piece)
        if half_life is None:
            return Arrival(whole)
        codes, keys, _ = rows_of(piece)
        row_keys = keys * piece.rows if codes is None else [keys[code] for code in codes.tolist()]
        each = shape.reduce(piece._replace(groups=Coded(np.arange(piece.rows), row_keys)))
        return Arrival(each.by_key(family.sizes(each) / half_life), whole)

    for span in spans(batch.rows, batch.rows if half_life is None else _ROWS_AT_ONCE):
        yield from up_to_a_fault(arrival, np.arange(span.start, span.stop))
