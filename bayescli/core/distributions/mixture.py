"""Weighted mixtures: a posterior averaged over the nodes of a quadrature."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.outline import two_humps
from bayescli.core.numerics.arrays import Array, distinct, quietly

_ROUGH_MARKS = np.array([0.08, 0.35, 0.65, 0.92])
_SUBSTANTIAL = 1e-3
"""A node with less than this share of the greatest weight may be a spike by the grid's doing, so it marks no hump."""
_MATCHED_QUANTILES = special.ndtr(np.linspace(-3.5, 3.5, 8))
_GROUPS_PER_PROBE = 4
"""With fewer, the probes cost more than they save."""
_STRONG_DIRECTION = 30
"""No match leaves out a direction whose singular value, relative to the first, is so many times the tolerance."""
_DEEP_VALLEY = 2.0
_MOST_TURNS_PER_NODE = 50


class _Match(NamedTuple):
    """How closely a few nodes must give the same as all, and on how many groups of each trait that is checked."""

    tolerance: float
    probes: int
    fewest_components: int
    """Up to so many, nodes times groups, the search would cost more than it saves."""


_CLOSE, _LOOSE = _Match(1e-6, 12, 300_000), _Match(3e-4, 3, 2_000)


class Mixture(Marginal):
    """Components have shape (nodes, groups); weights (nodes, groups) or (nodes, 1).

    Finitely many nodes always have moments, so `tail_index` must say which really exist.
    """

    per_group = ("components", "weights", "_tail_index")

    def __init__(self, components: Marginal, weights: Array, tail_index: ArrayLike = np.inf) -> None:
        self.components = components
        self.weights = np.broadcast_to(weights, (len(weights), len(components)))
        self._tail_index = np.broadcast_to(tail_index, len(components))

    def take(self, index: Array | slice) -> "Mixture":
        shared = self.weights.strides[1] == 0
        weights = self.weights[:, :1] if shared else self.weights[:, index]
        return type(self)(self.components.take(index), weights, self._tail_index[index])

    def cost(self) -> int:
        return len(self.weights)

    def tail_index(self) -> float:
        return float(self._tail_index.min())

    def support(self) -> tuple[Array | float, Array | float]:
        return self.components.support()

    def _average(self, values: Array) -> Array:
        return np.asarray(np.einsum("...kn,kn->...n", values, self.weights))

    def _moments(self) -> tuple[Array, Array]:
        means = self.components.mean()
        mean = self._average(means)
        return mean, np.sqrt(self._average((means - mean) ** 2 + self.components.sd() ** 2))

    def mean(self) -> Array:
        return np.where(self._tail_index > 1, self._average(self.components.mean()), np.nan)

    def sd(self) -> Array:
        return np.where(self._tail_index > 2, self._moments()[1], np.nan)

    def _tail(self, x: Array, upper: bool) -> Array:
        return self._average(self.components._tail(x[..., None, :], upper))

    def _log_density(self, x: Array) -> Array:
        return np.asarray(np.log(self._average(np.exp(self.components._log_density(x[..., None, :])))))

    def _guess(self, p: Array, upper: bool) -> Array:
        mean, sd = self._moments()
        return self.components.matching(mean, sd)._guess(p, upper)

    def rough_quantiles(self, p: Array) -> Array:
        """Those of a single component with the mixture's moments; a row for each p."""
        single = self.components.matching(*self._moments())
        return np.stack([single._guess(np.broadcast_to(one, len(self)), False) for one in p])

    def landmarks(self) -> tuple[Array, Array]:
        """Beside rough quantiles: the tallest component, the one that most pulls away from it, and halfway between."""
        means, sds, groups = self.components.mean(), self.components.sd(), np.arange(len(self))
        substantial = self.weights >= _SUBSTANTIAL * self.weights.max(axis=0)
        tallest = np.where(substantial, self.weights / sds, 0).argmax(axis=0), groups
        furthest = (self.weights * (means - means[tallest]) ** 2).argmax(axis=0), groups
        rough = self.rough_quantiles(_ROUGH_MARKS)
        marks = np.vstack([rough, means[tallest], means[furthest], (means[tallest] + means[furthest]) / 2])
        spread = (rough[2] - rough[1]) / 2
        widths = np.stack([*[spread] * len(rough), sds[tallest] / 2, sds[furthest] / 2, spread])
        order = np.argsort(marks, axis=0)
        return np.take_along_axis(marks, order, 0), np.take_along_axis(widths, order, 0)

    def _split_regions(self, level: float) -> tuple[Array, Array]:
        return self._regions_of_two_humps(level)


@quietly
def mix(
    components: Callable[[Array, Array], Marginal],
    weights: Array,
    groups: int,
    tail_index: ArrayLike = np.inf,
    sampled: bool = False,
) -> Mixture:
    """The mixture of `components(nodes, groups)`; over many groups, on the few nodes that give the same.

    If the nodes are `sampled`, their own error is larger, and a looser match will do.
    """
    match = _LOOSE if sampled else _CLOSE
    nodes, everyone = np.arange(len(weights)), np.arange(groups)
    if len(weights) * groups > match.fewest_components and groups > _GROUPS_PER_PROBE * match.probes:
        # The probes range from the least to the greatest in centre, in spread and in relative spread.
        typical = components(np.array([weights.argmax()]), everyone)
        traits = (typical.mean()[0], typical.sd()[0], typical.sd()[0] / np.abs(typical.mean()[0]))
        ranks = np.linspace(0, groups - 1, match.probes).astype(int)
        probes = distinct(np.array([np.argsort(trait)[ranks] for trait in traits]))
        nodes, weights = _few_nodes(Mixture(components(nodes, probes), weights[:, None]), match.tolerance)
    return Mixture(components(nodes, everyone), weights[:, None], tail_index)


def _few_nodes(probes: Mixture, tolerance: float) -> tuple[Array, Array]:
    """By Caratheodory's theorem, r features of a mixture are matched exactly by r of its nodes, with new weights.

    The features, which are tails and two moments of each probe, lie close to a space of low rank r.
    """
    weights = probes.weights[:, 0]
    if (two_humps(probes.outline()).dip > _DEEP_VALLEY).any():
        # Rough quantiles would fall between the humps, and leave their shapes unmatched.
        return np.arange(len(weights)), weights
    mean, sd = probes._moments()
    offsets = (probes.components.mean() - mean) / sd
    marks = probes.rough_quantiles(_MATCHED_QUANTILES)
    tails = probes.components.cdf(marks[:, None, :]).transpose(0, 2, 1).reshape(-1, len(weights))
    features = np.vstack([tails, offsets.T, (offsets**2 + (probes.components.sd() / sd) ** 2).T])

    root = np.sqrt(weights)
    _, strengths, basis = np.linalg.svd(np.vstack([features, np.ones(len(root))]) * root, full_matrices=False)
    least_rank = max(2, int((strengths > _STRONG_DIRECTION * tolerance * strengths[0]).sum()))
    for rank in range(least_rank, len(strengths) + 1):
        nodes, shares = _nonnegative_fit(basis[:rank], basis[:rank] @ root)
        new = shares * root[nodes]
        new /= new.sum()
        if np.abs(features[:, nodes] @ new - features @ weights).max() < tolerance:
            return nodes, new
    return np.arange(len(weights)), weights


def _nonnegative_fit(columns: Array, target: Array) -> tuple[Array, Array]:
    from scipy.optimize import nnls

    shares = nnls(columns, target, maxiter=_MOST_TURNS_PER_NODE * columns.shape[1])[0]
    return np.flatnonzero(shares), shares[shares > 0]
