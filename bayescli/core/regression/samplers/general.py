"""A regression in the general engine's hands: its joint density, the leaps between its humps, and where they are."""

from __future__ import annotations

import copy
from functools import cached_property

import numpy as np

from bayescli.core.inference.density import Shift
from bayescli.core.inference.evidence import Evidence, evidence_from_draws
from bayescli.core.inference.frame import Frame
from bayescli.core.inference.humps import Hump, find_humps, searched_further, weighty, with_shifted
from bayescli.core.inference.proposals import Bent
from bayescli.core.inference.run import Chains
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.classical import Classical
from bayescli.core.regression.likelihood.expansion import Expansion
from bayescli.core.regression.likelihood.likelihood import NormalLikelihood
from bayescli.core.regression.likelihood.rows import Working
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.samplers.joint import Joint, RoughFit
from bayescli.core.regression.samplers.rival_rows import rival_rows
from bayescli.core.regression.samplers.search import StandInHump
from bayescli.core.regression.samplers.spikes import SpikeLeap
from bayescli.errors import BayesError
from bayescli.messages.inference import Trouble
from bayescli.messages.regression import OUT_OF_RANGE

_TRUSTED_MARGIN = 0.1  # in log density: the most by which an expansion may err at a hump that it found
_POINTS_PER_DIMENSION, _FEWEST_POINTS = 6, 200  # to which a hump's frame is fitted


def joint_density(plan: Plan, classical: Classical, working: Working | None = None) -> Joint:
    """`working` is a fitted stand-in for the likelihood, which knows of the group terms."""
    joint = _without_leaps(plan, classical, working)
    if joint.coordinates.spiked.size:
        joint.leaps = [leap := SpikeLeap(joint)]
        if leap.is_exact and len(joint.coordinates.unbounded) + plan.extras.size == joint.size:
            # Given the coefficients, the log of sigma has a variance of 1 / 2n.
            joint.unleapt_sds = (np.arange(joint.size) < plan.extras.size) / np.sqrt(2 * max(plan.design.count, 1))
    return joint


def _without_leaps(plan: Plan, classical: Classical, working: Working | None) -> Joint:
    if classical.rows and classical.shortcut:
        products = classical.rows.products(working) if working else classical.rough_products(plan)
        if plan.response.is_log_concave:
            return Joint(plan, classical.shortcut, RoughFit(products, 1.0, 1.0))
        widest = max(1.0, plan.unit / classical.rough_extras(plan)[0])
        return Joint(plan, classical.shortcut, RoughFit(products, 1.0, widest, classical.rows.rows))
    products, noise = plan.design.products(), float(plan.noise(plan.start[None])[0])
    widest = max(noise, plan.unit) if plan.extras.size else noise
    if plan.extras.size and classical.least_squares and classical.least_squares.residual_sd > 0:
        noise = classical.least_squares.residual_sd
    return Joint(plan, NormalLikelihood(products), RoughFit(products, noise, widest))


class GeneralRoute:
    """The density is built when it is first needed, since most models with groups are sampled without it."""

    def __init__(
        self, plan: Plan, classical: Classical, random: np.random.Generator, working: Working | None = None
    ) -> None:
        self._plan, self._classical, self._random, self._working = plan, classical, random, working

    @cached_property
    def joint(self) -> Joint:
        return joint_density(self._plan, self._classical, self._working)

    def points_of(self, tracked: Array) -> Array:
        return self.joint.points_of(self._plan.unknowns_of(tracked))

    def add_leaps_to_rivals(self, point: Array) -> Array:
        """Look for outliers that could be the true rows instead. Returns the depth of the valley on the way to each."""
        if self._plan.response.is_log_concave or self._classical.rows is None:
            return np.empty(0)
        shifts, valleys = rival_rows(self.joint, self._classical.rows.rows, point)
        self.joint.leaps = [*self.joint.leaps, *map(Shift, shifts)]
        return valleys

    def searched_humps(self) -> list[Hump]:
        """By climbing the joint density itself."""
        humps = self._humps_of_expansion() or find_humps(self.joint, self._random)
        if humps and self.add_leaps_to_rivals(humps[0].frame.centre).size:
            return searched_further(self.joint, humps, self._random)
        return humps

    def _humps_of_expansion(self) -> list[Hump] | None:
        """With very many rows, search without them, if the expansion holds at what is found."""
        if not isinstance(shortcut := self._classical.shortcut, Expansion):
            return None
        rough = copy.copy(self.joint)
        rough.likelihood = shortcut.quadratic()
        humps = find_humps(rough, self._random)
        centres = np.array([hump.frame.centre for hump in weighty(humps)]) if humps else None
        return humps if centres is not None and self.joint.estimate(centres)[1].max() < _TRUSTED_MARGIN else None

    def humps_of_stand_ins(self, found: list[StandInHump]) -> list[Hump]:
        """With those that the rival rows lead to."""
        shifts = [leap.vector for leap in self.joint.leaps if isinstance(leap, Shift)]
        return with_shifted([self.hump_of(hump) for hump in found], shifts)

    def hump_of(self, hump: StandInHump) -> Hump:
        count = max(_POINTS_PER_DIMENSION * self._plan.size, _FEWEST_POINTS)
        return Hump(_frame_of(self.points_of(hump.draws(count, self._random))), hump.log_mass, bool(self.joint.leaps))

    def humps_of_chains(self, chains: Chains) -> list[Hump] | None:
        """Chains that disagree may be in different humps, so each of the two that are furthest apart gets a frame."""
        order = np.argsort(chains.chains[chains.worst()].mean(axis=1))
        by_chain = [self.points_of(chains.chains[:, chain].T) for chain in order]
        by_chain = [points for points in by_chain if np.isfinite(points).all()]
        if not by_chain:
            return None
        lots = [by_chain[0], by_chain[-1]] if chains.trouble is Trouble.DISAGREEMENT else [np.vstack(by_chain)]
        return [Hump(_frame_of(points), 0.0, bool(self.joint.leaps)) for points in lots]

    def evidence_from_chains(self, tracked: Array) -> Evidence:
        """Of another sampler. Any local scales that it has are integrated out of the joint density."""
        points = np.array([self.points_of(chain) for chain in tracked.transpose(1, 2, 0)])
        shape = Bent.around(_frame_of(points.reshape(-1, self.joint.size), with_correlations=False))
        return evidence_from_draws(self.joint, shape, points, self._random)


def _frame_of(points: Array, with_correlations: bool = True) -> Frame:
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        raise BayesError(OUT_OF_RANGE)
    sds = points.std(axis=0)
    frame, weights = Frame(points.mean(axis=0), np.diag(np.where(sds > 0, sds, 1))), np.ones(len(points))
    return frame.fitted(points, weights).fitted(points, weights) if with_correlations else frame
