"""What every sampler shares: running until the diagnostics are met, and three kinds of step."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from bayescli import progress
from bayescli.core.inference.diagnostics import RHAT_LIMIT, diagnose
from bayescli.core.numerics.arrays import Array, quietly, spans

_MOST_NUMBERS = 250_000_000
_NUMBERS_AT_ONCE = 20_000_000
_MOST_DRAWS_PER_EFFECTIVE = 300

Advance = Callable[[int], Array]
"""Continues every chain by so many draws; returns them with shape (quantities, chains, draws)."""


class SamplerSettings(NamedTuple):
    seed: int = 0
    ess: int = 2000

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


class Chains(NamedTuple):
    chains: Array
    diagnostics: dict[str, Array]
    converged: bool


@quietly
def run_chains(advance: Advance, length: int, ess: float, patience: float = 1.0) -> Chains:
    """Lengthen the chains until every ESS reaches `ess` and every R-hat is under 1.01, or give up."""
    chains, every = advance(length), 1
    while True:
        found = diagnose(chains)
        # A quantity that never moves has no diagnostics; that is fine only if the others do move.
        sizes, rhat = np.fmin(found["ess_bulk"], found["ess_tail"]), found["rhat"]
        least, worst = (np.nanmin(sizes), np.nanmax(rhat)) if np.isfinite(sizes).any() else (0.0, np.inf)
        if least >= ess and worst < RHAT_LIMIT:
            return Chains(chains, found, True)
        count, width, length = chains.shape
        allowed = patience * _MOST_DRAWS_PER_EFFECTIVE * max(ess, 400)
        room = min(allowed / (width * every), _MOST_NUMBERS / (count * width))
        if length * 1.1 > room:
            return Chains(chains, found, False)
        progress.report(f"sampling: effective size {least:.0f} of {ess:.0f}, R-hat {worst:.3f}")
        shortfall = max(ess / max(least, 1), (worst - 1) / (RHAT_LIMIT - 1))
        added = int(min(length * float(np.clip(1.1 * shortfall, 1.2, 2.5)), room)) - length
        if width * length > max(8 * least, 2 * ess) and length >= 400:
            # Neighbouring draws say much the same, so keep every second and halve all later work on them.
            chains, every, added = chains[..., length % 2 + 1 :: 2], 2 * every, added // 2 + 1
        lots = spans(added, _NUMBERS_AT_ONCE // (count * width * every))
        fresh = [advance((lot.stop - lot.start) * every)[..., every - 1 :: every].copy() for lot in lots]
        chains = np.concatenate([chains, *fresh], axis=2)


def independent_draws(draw: Callable[[int], Array], sampling: SamplerSettings, count: int) -> Chains:
    """`draw` gives independent draws of shape (quantities, count); they are laid out as four chains."""

    def advance(length: int) -> Array:
        return draw(4 * length).reshape(-1, 4, length)

    return run_chains(advance, max(count, int(1.3 * sampling.ess)) // 4, sampling.ess)


def independence_chain(
    log_weights: Array, doubts: Array, exact: Callable[[int], float], random: np.random.Generator
) -> Array:
    """Metropolis-Hastings over proposals made in advance, after the first, which is the chain's state.

    Weights are known to within their doubts; where that leaves a decision open, `exact` is asked and both
    arrays are corrected. Returns the position of the proposal held at each step.
    """
    weights, margins, position, held = log_weights.tolist(), doubts.tolist(), 0, []
    for step, slack in enumerate(random.exponential(size=len(weights) - 1).tolist(), 1):
        for unsure in (step, position):
            if margins[unsure] and abs(weights[step] + slack - weights[position]) <= margins[step] + margins[position]:
                log_weights[unsure] = weights[unsure] = exact(unsure)
                doubts[unsure] = margins[unsure] = 0
        if weights[step] + slack > weights[position]:
            position = step
        held.append(position)
    return np.array(held)


Pull = Callable[[Array], tuple[Array, Array]]
"""The log density beyond a standard normal's, and its gradient, at points of shape (chains, dimensions)."""


class Hamiltonian:
    """Hamiltonian Monte Carlo for a target near a standard normal.

    The normal part is followed exactly, as a rotation, so few steps cross the whole distribution.
    """

    _ARC = 1.7  # a little over a quarter turn, after which a normal target has forgotten its start
    _MOST_STEPS = 60

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.step = 0.6

    @quietly
    def move(self, pull: Pull, start: Array, at_start: tuple[Array, Array], tune: bool) -> tuple[Array, Array]:
        """Returns the new points, with the pull's value there."""
        steps = int(min(np.ceil(self._ARC / self.step), self._MOST_STEPS))
        angle = min(self.step, self._ARC / steps) * self.random.uniform(0.75, 1.1, (len(start), 1))
        # Now and then a much shorter step lets a chain out of a corner where the usual one always fails.
        angle[self.random.random(len(start)) < 0.04] *= 0.25
        cosine, sine = np.cos(angle), np.sin(angle)
        point, momentum = start, self.random.standard_normal(start.shape)
        value, gradient = at_start
        before = value - _half_square(point) - _half_square(momentum)
        for step in range(steps):
            momentum = momentum + (angle if step else angle / 2) * gradient
            point, momentum = cosine * point + sine * momentum, cosine * momentum - sine * point
            value, gradient = pull(point)
        gain = value - _half_square(point) - _half_square(momentum + angle / 2 * gradient) - before
        taken = gain + self.random.exponential(size=len(start)) > 0
        if tune:
            accepted = np.exp(np.minimum(np.nan_to_num(gain, nan=-np.inf), 0)).mean()
            self.step = float(np.clip(self.step * np.exp(0.3 * (accepted - 0.8)), 1e-3, self._ARC))
        return np.where(taken[:, None], point, start), np.where(taken, value, at_start[0])


def _half_square(points: Array) -> Array:
    return np.asarray(np.einsum("cd,cd->c", points, points) / 2)


class HeavyTailed(NamedTuple):
    """A multivariate t proposal."""

    centre: Array
    root: Array
    df: float = 6.0

    @staticmethod
    def fitted(points: Array, weights: Array, fallback: HeavyTailed) -> HeavyTailed:
        """Match weighted points, leaning on the fallback's shape where they are effectively few."""
        weights = weights / weights.sum()
        centre = weights @ points
        covariance = (points - centre).T * weights @ (points - centre)
        trust = 1 / (1 + 2 * len(centre) * (weights @ weights))
        blended = trust * covariance + (1 - trust) * fallback.root @ fallback.root.T
        return HeavyTailed(centre, np.linalg.cholesky(blended), fallback.df)

    def draw(self, random: np.random.Generator, count: int) -> Array:
        steps = random.standard_normal((count, len(self.centre))) @ self.root.T
        return np.asarray(self.centre + steps * np.sqrt(self.df / random.chisquare(self.df, (count, 1))))

    def log_density(self, points: Array) -> Array:
        """Up to a constant."""
        distances = ((points - self.centre) @ np.linalg.inv(self.root).T) ** 2
        return np.asarray(-(self.df + len(self.centre)) / 2 * np.log1p(distances.sum(axis=1) / self.df))


def stepwise(steps: Iterator[Array]) -> Advance:
    """Adapt a sampler that yields one state of shape (chains, quantities) at a time."""
    return lambda length: np.ascontiguousarray(np.array([next(steps) for _ in range(length)]).T)
