"""Weighted mixtures: a posterior averaged over the nodes of a quadrature."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array, distinct, quietly

_WORTH_COMPRESSING = 300_000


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
        return Mixture(self.components.take(index), weights, self._tail_index[index])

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

    def _guess_many(self, p: Array) -> Array:
        return np.stack([self._guess(np.broadcast_to(one, len(self)), False) for one in p])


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
    tolerance, count = (3e-5, 3) if sampled else (1e-7, 12)
    nodes, everyone = np.arange(len(weights)), np.arange(groups)
    if len(weights) * groups > _WORTH_COMPRESSING * count / 12 and groups > 4 * count:
        typical = components(np.array([weights.argmax()]), everyone)
        ranks = np.linspace(0, groups - 1, count).astype(int)
        traits = (typical.mean()[0], typical.sd()[0], typical.sd()[0] / np.abs(typical.mean()[0]))
        probes = distinct(np.array([np.argsort(trait)[ranks] for trait in traits]))
        nodes, weights = _few_nodes(Mixture(components(nodes, probes), weights[:, None]), tolerance)
    return Mixture(components(nodes, everyone), weights[:, None], tail_index)


def _few_nodes(probes: Mixture, tolerance: float) -> tuple[Array, Array]:
    """Caratheodory: r features of a mixture are matched exactly by r of its nodes, with new weights."""
    weights = probes.weights[:, 0]
    mean, sd = probes._moments()
    marks = probes._guess_many(special.ndtr(np.linspace(-3.5, 3.5, 8))[:, None])
    offsets = (probes.components.mean() - mean) / sd
    tails = probes.components.cdf(marks[:, None, :]).transpose(0, 2, 1).reshape(-1, len(weights))
    features = np.vstack([tails, offsets.T, (offsets**2 + (probes.components.sd() / sd) ** 2).T])
    root = np.sqrt(weights)
    _, strengths, basis = np.linalg.svd(np.vstack([features, np.ones(len(root))]) * root, full_matrices=False)
    for rank in range(2, len(strengths) + 1):
        if rank < len(strengths) and strengths[rank] > 300 * tolerance * strengths[0]:
            continue
        nodes, shares = _nonnegative_fit(basis[:rank], basis[:rank] @ root)
        new = shares * root[nodes]
        new /= new.sum()
        if np.abs(features[:, nodes] @ new - features @ weights).max() < 10 * tolerance:
            return nodes, new
    return np.arange(len(weights)), weights


def _nonnegative_fit(columns: Array, target: Array) -> tuple[Array, Array]:
    from scipy.optimize import nnls

    shares = nnls(columns, target, maxiter=50 * columns.shape[1])[0]
    return np.flatnonzero(shares), shares[shares > 0]
