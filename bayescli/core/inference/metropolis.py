"""The one rule of acceptance (Metropolis et al. 1953; Hastings 1970), and the moves that need no gradient."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayescli.core.inference.proposals import Bent, Proposal
from bayescli.core.numerics.arrays import Array, log_sum_exp, nan_as_impossible
from bayescli.core.numerics.optimize import Objective, PointFunction

_BEST_STRIDE = 2.4  # in sds (Gelman, Roberts and Gilks 1996)


class Move(NamedTuple):
    """A proposed point for each chain."""

    points: Array
    log_bias: Array
    """The log of the chance of proposing the way back over that of the way there."""


def _allowances(random: np.random.Generator, count: int) -> Array:
    """How far the log density may fall in a move that is still accepted."""
    return random.exponential(size=count)


def accepts(log_gain: Array, random: np.random.Generator) -> Array:
    """True with probability min(1, exp(log_gain)); never for NaN."""
    return np.asarray(log_gain + _allowances(random, len(log_gain)) > 0)


def metropolis_step(
    value: PointFunction, points: Array, values: Array, move: Move, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    """The chains' next points, the density there, and which of them moved."""
    reached = value(move.points)
    taken = accepts(reached - values + move.log_bias, random)
    return np.where(taken[:, None], move.points, points), np.where(taken, reached, values), taken


def independent_move(proposal: Proposal, points: Array, random: np.random.Generator) -> Move:
    fresh = proposal.draw(random, len(points))
    before, after = proposal.log_density(np.concatenate([points, fresh])).reshape(2, -1)
    return Move(fresh, before - after)


def multiple_try_step(
    value: Objective, proposal: Proposal, points: Array, tries: int, random: np.random.Generator
) -> Array:
    """The chains' next points, each from several independent proposals at once (Liu, Liang and Wong 2000).

    Each chain is a problem of its own to `value`.
    """
    chains = np.arange(len(points))
    offered = np.vstack([points, proposal.draw(random, tries * len(points))])
    log_weights = nan_as_impossible(value(offered, np.tile(chains, tries + 1)) - proposal.log_density(offered))
    log_weights = log_weights.reshape(tries + 1, len(points))
    chosen = 1 + (log_weights[1:] + random.gumbel(size=(tries, len(points)))).argmax(axis=0)
    forwards = log_sum_exp(log_weights[1:], axis=0)
    log_weights[chosen, chains] = -np.inf
    taken = accepts(forwards - log_sum_exp(log_weights, axis=0), random)
    return np.asarray(offered[taken * chosen * len(points) + chains])


def walking_move(shape: Bent, stride: float, points: Array, random: np.random.Generator) -> Move:
    return Move(*shape.walk(random, points, stride))


def nudging_move(sds: Array, points: Array, random: np.random.Generator) -> Move:
    return Move(points + _BEST_STRIDE * sds * random.standard_normal(points.shape), np.zeros(len(points)))


def independence_chain(
    log_weights: Array, margins: Array, exact: Callable[[int], float], random: np.random.Generator
) -> Array:
    """A chain through proposals made in advance, after the first, which is its state (Tierney 1994).

    Weights are known to within their margins; where that leaves a decision open, `exact` is asked and both arrays
    are corrected. Returns the position of the proposal held at each step.
    """
    weights, errors, position, held = log_weights.tolist(), margins.tolist(), 0, []
    for step, allowance in enumerate(_allowances(random, len(weights) - 1).tolist(), 1):
        for unsure in (step, position):
            if errors[unsure] and abs(weights[step] + allowance - weights[position]) <= errors[step] + errors[position]:
                log_weights[unsure] = weights[unsure] = exact(unsure)
                margins[unsure] = errors[unsure] = 0
        if weights[step] + allowance > weights[position]:
            position = step
        held.append(position)
    return np.array(held)
