"""Arithmetic on counts and shares of categories, which run along the last axis."""

from __future__ import annotations

import numpy as np

from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.special import binomial_log_probability


def later(values: Array) -> Array:
    """The sum of the categories after each."""
    sums = np.cumsum(values[..., :0:-1], axis=-1)[..., ::-1]
    return np.concatenate([sums, np.zeros((*values.shape[:-1], 1))], axis=-1)


def others(values: Array) -> Array:
    """The sum of all the categories but each, without the cancellation of a subtraction."""
    return np.asarray(later(values) + later(values[..., ::-1])[..., ::-1])


@quietly
def multinomial_log_probability(counts: Array, shares: Array) -> Array:
    """As a chain of binomials: each category against those after it."""
    chance = np.nan_to_num(shares / (shares + later(shares)))
    return np.asarray(binomial_log_probability(counts, later(counts), chance)[..., :-1].sum(axis=-1))


@quietly
def joint_mode(alpha: Array) -> Array:
    """Of a Dirichlet. Its density is unbounded if an alpha is under 1, and level if all are 1."""
    excess = alpha - 1
    bounded = (excess >= 0).all(axis=-1, keepdims=True)
    return np.where(bounded, excess / excess.sum(axis=-1, keepdims=True), np.nan)


def draw_log_gammas(shapes: Array, random: np.random.Generator) -> Array:
    """A gamma of small shape underflows, so it is drawn in logs, as G(shape + 1) U^(1 / shape) (Stuart 1962)."""
    return np.asarray(np.log(random.gamma(shapes + 1)) - random.exponential(size=shapes.shape) / shapes)


def draw_shares(alpha: Array, random: np.random.Generator) -> Array:
    """A draw from each Dirichlet, as gammas over their sum."""
    logs = draw_log_gammas(alpha, random)
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
