"""Humps that narrow t and Cauchy priors make: a coefficient is either in its prior's spike or where the data want it.

The leap draws the priors' variances, steps them under a normal stand-in for the likelihood, and draws the coefficients
again. That is reversible for the stand-in, so the exact density can accept or reject it (Liu 2001, section 9.4.3).
"""

import numpy as np

from bayescli.core.inference.density import Landings
from bayescli.core.inference.metropolis import Move
from bayescli.core.numerics.arrays import Array, distinct_rows, quietly
from bayescli.core.regression.priors.fixed import FixedPriors
from bayescli.core.regression.samplers.joint import Joint
from bayescli.core.regression.samplers.spike_variances import Quadratic, SpikeVariances

_REACH = 30.0  # in the coefficient that would by itself move the fit as far as all of them do
_WORK_PER_LEAP, _FEWEST_STEPS = 1e6, 2  # a step's work is the cube of the coefficients
_MEMORIES = (0.0, 0.8, 0.97)
"""How much of the old draw a new one keeps, where the stand-in is rough."""
_SCOUTS, _SCOUTING_TURNS, _STEPS_PER_SPIKE = 128, 12, 2
_MOST_PATTERNS = 64


class SpikeLeap:
    """Moves every coefficient but those that are bounded, learned or known. The spikes come last among them."""

    @quietly
    def __init__(self, joint: Joint) -> None:
        plan, coordinates = joint.plan, joint.coordinates
        self._joint = joint
        priors = coordinates.fixed_priors
        is_open, is_heavy = np.isinf(priors.low), np.isfinite(priors.tail_indices)
        is_spike, (centres, widths) = is_open & is_heavy, priors.centres_and_widths
        spikes, smooth = coordinates.fixed[is_spike], coordinates.fixed[is_open & ~is_heavy]
        self._priors = FixedPriors([plan.located[index] for index in spikes])
        self._spike_centres, self._spikes = centres[is_spike], slice(-len(spikes), None)

        moved = np.r_[coordinates.flat, smooth, spikes]
        to_quantities = coordinates.priored.copy()
        to_quantities[coordinates.flat] = np.eye(len(to_quantities))[coordinates.flat]
        self._basis = np.linalg.inv(to_quantities)[:, moved]
        # Each is measured from its prior's centre.
        to_quantities[coordinates.fixed, -1] += centres
        self._to_moved = to_quantities[moved]
        self._precisions = np.zeros(len(moved))
        self._precisions[len(coordinates.flat) : -len(spikes)] = widths[is_open & ~is_heavy] ** -2.0

        columns = joint.data_rows @ self._basis
        self._information, self._estimate = columns.T @ columns, self._to_moved @ joint.estimate_from_data()
        lengths = np.linalg.norm(columns, axis=0)[self._spikes]
        fit = np.linalg.norm(columns * self._estimate, axis=0)[self._spikes].sum()
        reach = np.where(lengths > 0, _REACH * (1 + fit) / lengths, 0)
        scales = np.array([plan.located[index].parameters[-1] for index in spikes])
        own = self._information[self._spikes, self._spikes]
        self._variances = SpikeVariances(self._priors.tail_indices, scales, own, reach)
        self._steps = int(min(len(spikes), max(_WORK_PER_LEAP / len(moved) ** 3, _FEWEST_STEPS)))
        self.is_exact = plan.response.is_normal and all(plan.located[index].name == "normal" for index in smooth)

    def _stand_in(self, points: Array) -> tuple[Array, Array, Quadratic]:
        """The coefficients, those that move, and their density but for the t priors. That depends on none of them."""
        located = self._joint.located(points)
        moved = located @ self._to_moved.T
        force = self._joint.likelihood_force(points, located + (self._estimate - moved) @ self._basis.T) @ self._basis
        precision = self._information / self._joint.relative_noise(points)[:, None, None] ** 2
        return located, moved, Quadratic(precision + np.diag(self._precisions), force + precision @ self._estimate)

    @quietly
    def move(self, points: Array, random: np.random.Generator) -> Move:
        (located, before, stand_in), variances = self._stand_in(points), self._variances
        u = variances.given(before[:, self._spikes], random)
        normals = random.standard_normal((*before.shape, 1))
        if memory := 0.0 if self.is_exact else random.choice(_MEMORIES):
            upper, centre = variances.factor(stand_in, u)
            normals = memory * (upper @ before[..., None] - centre) + np.sqrt(1 - memory**2) * normals
        upper, centre = variances.factor(stand_in, variances.stepped(stand_in, u, self._steps, random))
        after = np.linalg.solve(upper, centre + normals)[..., 0]
        landed = self._joint.relocated(points, located + (after - before) @ self._basis.T)

        def height(moved: Array, at: Array) -> Array:
            priors = self._priors.log_density(moved[:, self._spikes] + self._spike_centres).sum(axis=1)
            return np.asarray(stand_in.at(moved) + priors + self._joint.log_stretch(at))

        return Move(landed, height(before, points) - height(after, landed))

    @quietly
    def landings(self, point: Array, tried: set[bytes], random: np.random.Generator) -> Landings:
        """One for each new pattern of free coefficients: those that scouts meet, and those that differ by one.

        The scouts keep this point's noise, whereas a pattern that fits worse may be a hump at a larger one.
        """
        points, variances = np.tile(point, (_SCOUTS, 1)), self._variances
        located, moved, stand_in = self._stand_in(points)
        visits = [variances.given(moved[:, self._spikes], random)]
        usual = np.median(visits[0], axis=0)
        for _ in range(_SCOUTING_TURNS):
            visits.append(variances.stepped(stand_in, visits[-1], _STEPS_PER_SPIKE * self._steps, random))
        met, threshold = np.vstack(visits), variances.threshold(stand_in)
        examples, patterns = distinct_rows((met > threshold).astype(float))
        commonest = np.argsort(-np.bincount(patterns))[:_MOST_PATTERNS]
        typical = [np.median(met[patterns == pattern], axis=0) for pattern in commonest]
        opposite = np.where(usual > threshold, 0, np.maximum(variances.highest, threshold + 1))
        flipped = np.where(np.eye(variances.size, dtype=bool), opposite, usual)

        fresh = {(u > threshold).tobytes(): u for u in [*typical, *flipped[:_MOST_PATTERNS]]}
        u = np.reshape([fresh[pattern] for pattern in fresh if pattern not in tried], (-1, variances.size))
        tried.update(fresh)
        means = np.linalg.solve(*variances.factor(Quadratic(*(part[: len(u)] for part in stand_in)), u))[..., 0]
        landed = self._joint.relocated(points[: len(u)], located[0] + (means - moved[0]) @ self._basis.T)
        return Landings(self._joint.with_suitable_extras(landed), are_all=len(examples) <= _MOST_PATTERNS)
