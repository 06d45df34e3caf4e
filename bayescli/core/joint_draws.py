"""Joint draws of shape (rows, chains, draws), for posteriors that needed no sampler and for several at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayescli import limits
from bayescli.core.numerics.arrays import Array

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings

EXACT_DRAWS = (4, 1_000)
"""The chains and draws given on request, where the posterior needed none."""
_ESS_MARGIN = 1.5
"""The estimated effective size of independent draws scatters, so this many are made for each that is asked for."""


def independent_count(sampling: SamplerSettings) -> int:
    chains, fewest = EXACT_DRAWS
    return chains * max(fewest, math.ceil(_ESS_MARGIN * sampling.ess / chains))


def independent_chains(draw: Callable[[int], Array], rows: int, sampling: SamplerSettings) -> Array:
    """`draw` gives independent draws of shape (count, rows). Enough of them, laid out as (rows, chains, draws)."""
    chains, count = EXACT_DRAWS[0], independent_count(sampling)
    limits.check(rows * count, limits.KEPT_NUMBERS, "draws")
    return draw(count).T.reshape(rows, chains, count // chains)


def side_by_side(blocks: Sequence[Array]) -> Array:
    """The draws of independent sets of rows as one, each thinned evenly to the shape of the one with the fewest."""
    shape = min((block.shape[1:] for block in blocks), key=math.prod)
    count = math.prod(shape)
    limits.check(sum(map(len, blocks)) * count, limits.KEPT_NUMBERS, "draws")
    flat = [block.reshape(len(block), math.prod(block.shape[1:])) for block in blocks]
    return np.vstack([draws[:, np.arange(count) * draws.shape[1] // count] for draws in flat]).reshape(-1, *shape)
