"""The exact posterior, as a normal system plus what that leaves out.

A likelihood or a fixed prior that is not normal gets a normal stand-in. The stand-ins only shape the
samplers' proposals: every step is accepted or rejected on the exact density.
"""

import numpy as np

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.named import BUILDERS
from bayescli.core.numerics.arrays import Array, nan_as_impossible, quietly
from bayescli.core.numerics.optimize import find_peak
from bayescli.core.regression.expansion import Expansion
from bayescli.core.regression.gaussian.factor import Factor, Unknowns, effects, fixed_part, log_density
from bayescli.core.regression.gaussian.system import Sites, System
from bayescli.core.regression.glm import Likelihood, MaximumLikelihood, Working
from bayescli.core.regression.plan import Plan
from bayescli.core.spec import Spec

_PROBES = 24


class FixedPriors:
    """Priors of any families, evaluated together; the last axis runs over them."""

    def __init__(self, specs: list[Spec]) -> None:
        self.size = len(specs)
        self.families: list[tuple[Array, Marginal]] = []
        for name in dict.fromkeys(spec.name for spec in specs):
            members = np.flatnonzero([spec.name == name for spec in specs])
            self.families.append((members, BUILDERS[name](*np.array([specs[i].parameters for i in members]).T)))

    def log_density(self, values: Array) -> Array:
        result = np.empty_like(values)
        for members, family in self.families:
            result[..., members] = family.log_density(values[..., members])
        return result

    def quantiles(self, shares: Array) -> Array:
        result = np.empty((len(shares), self.size))
        for members, family in self.families:
            result[:, members] = family.quantile(shares[:, None])
        return result


class Target:
    @quietly
    def __init__(self, plan: Plan, likelihood: Likelihood | None, start: MaximumLikelihood | None = None) -> None:
        """`start` is the likelihood's own maximum, if it has one."""
        self.plan, self.likelihood = plan, likelihood
        self.irregular = np.array(plan.irregular(), dtype=np.intp)
        self.priors = FixedPriors([plan.located()[index] for index in self.irregular])
        self.is_normal = likelihood is None and not self.irregular.size
        self.sites = Sites.of_normal_priors(plan)
        low, middle, high = self.priors.quantiles(np.array([0.16, 0.5, 0.84]))
        self.sites.means[self.irregular], self.sites.precisions[self.irregular] = middle, 4 / (high - low) ** 2
        self.widths = (high - low) / 2
        self.working: Working | None = None
        self.expansion: Expansion | None = None
        self._start = start
        heavy = plan.has_local_scales or any(family.tail_index() < np.inf for _, family in self.priors.families)
        self.may_run_off = likelihood is not None and start is None and heavy
        """The likelihood has no maximum, so the posterior's tails are as heavy as the prior's."""
        if likelihood:
            self.eta = (
                likelihood.rough_predictor() if start is None else likelihood.predictor(start.centred[None], [])[0]
            )
            self.working = likelihood.linearised(self.eta)
        else:
            self._products = plan.design.products()
        self.peak, self.covariance = plan.start, np.eye(len(plan.start))
        self.rotate = False
        self.rebuild()

    def rebuild(self) -> None:
        products = self.likelihood.products(self.working) if self.likelihood and self.working else self._products
        self.system = System(self.plan, products, self.sites, self.rotate)
        self._mixing = None if self.system.rotation is None else self.system.rotation[1][self.irregular]

    @quietly
    def settle(self) -> None:
        """Fit the stand-ins where the posterior lies."""
        if self.likelihood and self._start:
            self.expansion = Expansion.if_useful(self.likelihood, self._start)
        if self.likelihood and self.working and self.expansion:
            self._at_start = self.likelihood.beyond(self.working, self.eta[None], False)[0]
        if self.likelihood is None and not self.plan.shrinkage and self.plan.scale_priors:
            self.rotate = True
            self.rebuild()
        for turn in range(40):
            if len(self.peak):
                self.peak, self.covariance = find_peak(lambda points: log_density(self.system, points), self.peak)
            if self.is_normal or self.refit(self.peak[None]) < 0.1 - 0.09 * (turn < 2):
                break

    @quietly
    def refit(self, points: Array) -> float:
        """One round, at these scales; returns how far the stand-ins moved, in posterior standard deviations."""
        factor, change = Factor(self.system, points), 0.0
        if self.irregular.size:
            change = self._match_priors(factor)
        if self.likelihood and not self.expansion:
            size = self.system.dimension
            probes = (
                np.eye(size)
                if size <= _PROBES
                else np.random.default_rng(0).choice([-1, 1], (_PROBES, size)) / np.sqrt(_PROBES)
            )
            eta = self.predictor(factor.transport(np.zeros((1, size))))[0]
            variance = np.zeros(len(eta))
            for span in self.system.batches(len(probes), len(eta)):
                variance += ((self.predictor(factor.transport(probes[span])) - eta) ** 2).sum(axis=0)
            step, sd = eta - self.eta, np.sqrt(variance)
            change = max(change, float(np.sqrt(np.mean((step / (sd + 1e-9)) ** 2))))
            self.eta = self.eta + np.clip(step, -2, 2)
            self.working = self.likelihood.linearised(self.eta, np.minimum(sd, 3))
        if change:
            self.rebuild()
        return change

    def _match_priors(self, factor: Factor) -> float:
        """Expectation propagation: each stand-in gives the mean and variance that its prior would."""
        moments = factor.moments(self.system.widened(self.system.to_priored[self.irregular]), self._mixing)
        mean, variance = (moment[0] for moment in moments)
        centres, precisions, sd = (
            self.sites.means[self.irregular],
            self.sites.precisions[self.irregular],
            np.sqrt(variance),
        )
        rest = np.maximum(1 / variance - precisions, 1e-9 / variance)
        pull = precisions * (mean - centres)
        steps = np.linspace(-7, 7, 57)[:, None]
        marks = np.r_[1e-9, 1e-4, np.linspace(0.01, 0.99, 21), 1 - 1e-4, 1 - 1e-9]
        edges = np.sort(
            np.vstack([sd * steps, pull / rest + steps / np.sqrt(rest), self.priors.quantiles(marks) - mean]), axis=0
        )
        gaps = (edges[1:] + edges[:-1]) / 2
        logs = (
            np.nan_to_num(self.priors.log_density(mean + gaps), posinf=0, neginf=-np.inf)
            + pull * gaps
            - rest * gaps**2 / 2
        )
        weights = np.exp(logs - logs.max(axis=0)) * np.diff(edges, axis=0)
        weights /= weights.sum(axis=0)
        shift = (weights * gaps).sum(axis=0)
        spread = np.maximum((weights * (gaps - shift) ** 2).sum(axis=0), variance / 100)
        wanted = np.maximum(1 / spread - rest, 0.01 * np.minimum(rest, 1 / spread))
        force = (rest + wanted) * shift - pull
        damping = 1.0 if len(mean) == 1 else 0.7
        new = precisions + damping * (wanted - precisions)
        moved = mean + (damping * force - (1 - damping) * pull) / new
        usable = np.isfinite(moved)
        self.sites.means[self.irregular] = np.where(usable, moved, centres)
        self.sites.precisions[self.irregular] = np.where(usable, new, precisions)
        self.widths = np.where(usable, np.sqrt(spread), self.widths)
        return float(np.nan_to_num(np.abs(shift) / sd + np.abs(np.log(spread / variance)) / 2).max())

    def predictor(self, unknowns: Unknowns) -> Array:
        assert self.likelihood
        centred = fixed_part(self.system, unknowns) @ self.system.to_centred[:-1].T
        return self.likelihood.predictor(centred, effects(self.system, unknowns))

    def rough_remainder(self, unknowns: Unknowns) -> tuple[Array, Array]:
        """The remainder, from the expansion if there is one; and how far off it may be."""
        if self.expansion is None:
            return self.remainder(unknowns)[0], np.zeros(len(unknowns.dense))
        value, doubts = self.expansion.beyond(unknowns.dense @ self.system.to_centred[:-1].T)
        return value + self._at_start + self._prior_remainder(unknowns, False)[0], doubts

    def remainder(self, unknowns: Unknowns, slope: bool = False) -> tuple[Array, Unknowns]:
        """The exact log density less the system's, up to a constant; and, if asked for, its gradient."""
        system, value = self.system, np.zeros(len(unknowns.dense))
        fixed, sums = np.zeros((len(value), system.fixed + 1)), []
        if self.likelihood and self.working:
            value, slopes = self.likelihood.beyond(self.working, self.predictor(unknowns), slope)
            if slope:
                fixed, sums = (
                    slopes @ self.likelihood.rows.fixed.T @ system.to_centred[:-1],
                    self.likelihood.level_sums(slopes),
                )
        beyond_priors, force = self._prior_remainder(unknowns, slope)
        value = value + beyond_priors
        if not slope:
            return nan_as_impossible(value), unknowns
        dense = system.widened(fixed + force @ system.to_priored[self.irregular])
        block = np.zeros_like(unknowns.block) if self._mixing is None else (force @ self._mixing)[None]
        for index, level_sums in enumerate(sums):
            if index == system.block:
                block = level_sums
            else:
                dense[:, system.spans[index]] = np.hstack(list(level_sums))
        return nan_as_impossible(value), Unknowns(dense, block)

    def _prior_remainder(self, unknowns: Unknowns, slope: bool) -> tuple[Array | float, Array]:
        if not self.irregular.size:
            return 0.0, np.empty(0)
        matrix, precisions = self.system.to_priored[self.irregular], self.sites.precisions[self.irregular]
        values = fixed_part(self.system, unknowns) @ matrix.T
        if self._mixing is not None:
            values += unknowns.block[0] @ self._mixing.T
        gaps = values - self.sites.means[self.irregular]
        value = (self.priors.log_density(values) + precisions * gaps**2 / 2).sum(axis=1)
        if not slope:
            return value, gaps
        # Any force gives a valid step; a wide difference rounds off a Laplace prior's corner.
        ahead, behind = self.priors.log_density(values + 0.2 * self.widths * np.array([[[1]], [[-1]]]))
        force = np.nan_to_num((ahead - behind) / (0.4 * self.widths) + precisions * gaps, posinf=0, neginf=0)
        return value, force
