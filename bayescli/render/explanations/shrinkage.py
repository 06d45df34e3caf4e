"""How much of a group's estimate is its own data, and how much is borrowed from the other groups."""

from collections.abc import Sequence

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.text import show


def _extremes(weights: Array) -> list[int]:
    return list(dict.fromkeys([int(np.argmin(weights)), int(np.argmax(weights))]))


def by_size(labels: Sequence[str], sizes: Array, strength: float) -> str:
    words = (
        "A group's own data get the weight size / (size + strength), and the shared mean gets the rest. "
        "At the median strength, for the smallest group and the largest:"
    )

    def line(row: int) -> str:
        size, weight = show(sizes[row], 10), sizes[row] / (sizes[row] + strength)
        return f"{labels[row]}: {size} / ({size} + {show(strength)}) = {show(weight)}"

    return "\n".join([words, *map(line, _extremes(sizes))])


def by_variance(labels: Sequence[str], own_variances: Array, spread_name: str, spread: float) -> str:
    words = (
        f"A level keeps the share {spread_name}^2 / ({spread_name}^2 + its own mean's variance) of how far its data "
        "stand from the rest of the fit. At the scales' medians, for the levels with the least data and the most:"
    )
    weights, between = spread**2 / (spread**2 + own_variances), show(spread**2)
    lines = [
        f"{labels[row]}: {between} / ({between} + {show(own_variances[row])}) = {show(weights[row])}"
        for row in _extremes(weights)
    ]
    return "\n".join([words, *lines])


def by_draws(labels: Sequence[str], effects: Array, centres: Array, spread_name: str, spreads: Array) -> str:
    """From joint draws, with a row of `effects` for each label. The weight is exact where all is normal.

    What an effect shares with the groups' common centre is regressed out, since that is no doubt about the group.
    """
    words = (
        f"The weight of a group's own data is about 1 - (its posterior variance, given the groups' centre) "
        f"/ {spread_name}^2, and the other groups get the rest. For the most pooled and the least:"
    )
    own, common = effects.reshape(len(labels), -1), (centres - centres.mean()).ravel()
    shared = (own @ common / len(common)) ** 2 / (common.var() or 1)
    within, between = own.var(axis=1) - shared, float(np.mean(spreads**2))
    lines = [
        f"{labels[row]}: 1 - {show(within[row])} / {show(between)} = {show(1 - within[row] / between)}"
        for row in _extremes(-within)
    ]
    return "\n".join([words, *lines])
