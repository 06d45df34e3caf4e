"""Whether the arms are as large as they were meant to be. If not, the assignment or the logging is broken."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array
from bayescli.errors import BayesError
from bayescli.messages import experiments as messages

_NEARLY_EQUAL = 1 / 5
"""Arms that are further than this from equal are taken to be unequal on purpose."""
_BROKEN = 1e-3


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


def split_of(names: list[str], sizes: Array, intended: Mapping[str, float] | None) -> Split | None:
    """None if the intention can only be guessed, and is plainly not an equal split."""
    if intended is None:
        equal = np.full(len(sizes), sizes.mean())
        return Split(sizes, equal) if (np.abs(sizes - equal) < _NEARLY_EQUAL * equal).all() else None
    shares = np.array([intended[name] for name in names])
    return Split(sizes, sizes.sum() * shares / shares.sum())
