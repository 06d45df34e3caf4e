"""Whether the arms are as large as they were meant to be. If not, the assignment or the logging is broken."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.messages import experiments as messages

_NEARLY_EQUAL = 1 / 5
"""Arms that are further than this from equal are taken to be unequal on purpose."""
_BROKEN = 1e-3
_FEWEST_HEAVY_USERS, _UNLIKE_SIZES = 10, 1 / 2
"""So many rows show how their sizes vary. Users' have an sd over this share of their mean, and days' seldom do."""


class Units(NamedTuple):
    """What was assigned to the arms."""

    sizes: Array
    are_counts: bool = True
    """An exposure may be in any unit, so its split is checked only on request."""


def assigned_units(statistics: Statistics, totals: Units) -> Units:
    """The rows if they are users, and their totals if they are batches of users."""
    rows, size, squared_size = statistics.only(("rows", "rows' size", "rows' squared size")).values.T
    if rows.min() <= 1:
        return totals
    mean_size = size.sum() / rows.sum()
    are_many_and_small = rows.mean() > mean_size
    # Every arm has the same batches, while chance gives each its own number of users.
    are_drawn = rows.min() >= _FEWEST_HEAVY_USERS and rows.min() < rows.max()
    are_unlike = squared_size.sum() / rows.sum() - mean_size**2 > (_UNLIKE_SIZES * mean_size) ** 2
    return Units(rows) if are_many_and_small or (are_drawn and are_unlike) else totals


class Split(NamedTuple):
    sizes: Array
    expected: Array

    @property
    def chi_square(self) -> float:
        return float(((self.sizes - self.expected) ** 2 / self.expected).sum())

    @property
    def chance(self) -> float:
        return float(special.chdtrc(len(self.sizes) - 1, self.chi_square))

    @property
    def is_broken(self) -> bool:
        return self.chance < _BROKEN


def shares_by_name(split: Sequence[float] | Mapping[str, float], names: list[str]) -> Mapping[str, float]:
    """Shares without names are in the order of `names`."""
    if not isinstance(split, Mapping):
        if len(split) != len(names):
            raise BayesError(messages.wrong_shares(len(split), names))
        return dict(zip(names, split))
    if unknown := [name for name in names if name not in split]:
        raise BayesError(messages.no_share(unknown[0], list(split)))
    return split


def split_of(names: list[str], units: Units, intended: Mapping[str, float] | None) -> Split | None:
    """None if the intention can only be guessed, and is not plainly an equal split."""
    sizes = units.sizes
    if intended is None:
        equal = np.full(len(sizes), sizes.mean())
        is_meant_equal = units.are_counts and (np.abs(sizes - equal) < _NEARLY_EQUAL * equal).all()
        return Split(sizes, equal) if is_meant_equal else None
    shares = np.array([intended[name] for name in names])
    return Split(sizes, sizes.sum() * shares / shares.sum())
