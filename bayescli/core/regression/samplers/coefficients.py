"""Unconstrained coordinates for a model's coefficients, chosen so that the posterior is as near normal as may be.

A coefficient under a bounded prior gets a log or a logit. One under a learned prior, or a heavy-tailed one that is
narrower than the likelihood, is width * sinh(v): the prior's spike and the likelihood's hump are then about equally
wide. All the others are measured from their conditional means given those, which keeps every ridge straight.
"""

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.triangular import best_fit, triangular
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.priors.fixed import Alike, FixedPriors
from bayescli.core.spec import FLAT

_INSIDE = 0.1  # in a prior's widths or standard errors, whichever are less: how far within a bound a start is put
_DIFFERENCE = 1e-5
_FAINT_PRIOR = 1e-6  # in rows' worth: enough to give a column without data a finite standard error


class LinkedPriors:
    """Fixed priors, each on the link that suits its support."""

    def __init__(self, priors: FixedPriors) -> None:
        self.priors, self.centres, self.widths = priors, *priors.centres_and_widths
        self._is_open, self._is_interval = np.isinf(priors.low), np.isfinite(priors.high)
        self._span = np.where(self._is_interval, priors.high - priors.low, 1)

    def forward(self, v: Array) -> tuple[Array, Array]:
        """The values, and the logs of their slopes."""
        share, log_share = special.expit(v), special.log_expit(v)
        bounded = self.priors.low + self._span * np.where(self._is_interval, share, np.exp(v))
        log_slopes = np.where(self._is_interval, np.log(self._span) + 2 * log_share - v, v)
        values = np.where(self._is_open, self.centres + self.widths * np.sinh(v), bounded)
        return values, np.where(self._is_open, np.log(self.widths * np.cosh(v)), log_slopes)

    def inverse(self, values: Array, margins: Array) -> Array:
        """Values outside the support are first brought within it, by the margins."""
        margins = np.minimum(margins, _INSIDE * self.widths)
        inside = np.clip(values, self.priors.low + margins, self.priors.high - margins) - self.priors.low
        bounded = np.where(self._is_interval, special.logit(inside / self._span), np.log(inside))
        return np.asarray(np.where(self._is_open, np.arcsinh((values - self.centres) / self.widths), bounded))

    def log_density(self, v: Array) -> Array:
        values, log_slopes = self.forward(v)

        def of(family: Alike) -> Array:
            if family.density.on_link:
                return np.asarray(family.density.on_link(v[..., family.members], *family.parameters))
            own = family.density.log_density(values[..., family.members], *family.parameters)
            return np.asarray(own + log_slopes[..., family.members])

        return self.priors.each(of, v.shape[:-1])


class CoefficientCoordinates:
    """One coordinate for each unknown coefficient and any prior_mean: the linked, the learned, then the plain ones."""

    def __init__(self, plan: Plan, information: Array) -> None:
        """`information` is a normal stand-in's factor, at the largest noise that the data allow."""
        self._plan, size, count = plan, len(plan.specs), len(plan.located)
        # Take every linear function as one of (centred coefficients, any prior_mean, -1).
        self.priored = np.insert(plan.priored.dense(np.arange(size + 1)), [size] * (count - size), 0, axis=1)
        self.priored = np.insert(self.priored, [size] * (count - size), np.eye(1, count + 1, size), axis=0)
        self.information = np.insert(information, [size] * (count - size), 0, axis=1)
        self.fixed = np.flatnonzero([bool(spec.parameters) for spec in plan.located] & ~self._padded(plan.known))
        self.flat = np.flatnonzero([spec == FLAT for spec in plan.located])
        self.fixed_priors = FixedPriors([plan.located[index] for index in self.fixed])
        self._learned = np.flatnonzero(plan.learned)
        if plan.prior_mean:
            self.priored[self._learned, size] = -1

        errors = self._standard_errors()
        self._linked = self._needing_links(errors)
        self.links = LinkedPriors(FixedPriors([plan.located[index] for index in self._linked]))
        self._unlinked = np.array([index for index in self.fixed if index not in self._linked], dtype=np.intp)
        self._plain_priors = FixedPriors([plan.located[index] for index in self._unlinked])
        self._errors = np.linalg.norm(errors, axis=1)
        self._bent = np.r_[self._linked, self._learned]
        self._map = self._straightened()
        self._to_plain = (self.priored @ self._map)[self._unlinked]
        self.size = self._map.shape[1] - 1

    def _padded(self, of_coefficients: Array) -> Array:
        return np.pad(of_coefficients, (0, len(self._plan.located) - len(of_coefficients)))

    def prior_rows(self) -> Array:
        """Every prior as a normal one, in the form of rows of data."""
        plan, (centres, widths) = self._plan, self.fixed_priors.centres_and_widths
        fixed = (self.priored[self.fixed] + centres[:, None] * self.priored[-1]) / widths[:, None]
        return np.vstack([fixed, self.priored[self._learned] / self._learned_widths(plan.start[None]).T])

    def _standard_errors(self) -> Array:
        """The root of the covariance of the priors' quantities, under the likelihood and next to no prior."""
        rows = np.vstack([self.information, _FAINT_PRIOR * self.prior_rows(), self._known_rows()])[:, :-1]
        return np.asarray(self.priored[:-1, :-1] @ np.linalg.inv(np.linalg.qr(rows, mode="r")))

    def _known_rows(self) -> Array:
        """A known coefficient as if the data had pinned it, so that no rank is lacking."""
        rows = self.priored[np.flatnonzero(self._plan.known)]
        return np.asarray(rows * (1 + np.abs(self.information).max(initial=0)))

    def _needing_links(self, errors: Array) -> Array:
        """The narrowest spike first. Given it, another coefficient may be too well known to have one."""
        priors, widths = self.fixed_priors, self.fixed_priors.centres_and_widths[1]
        linked = np.isfinite(priors.low)
        errors, candidates = errors[self.fixed], np.isfinite(priors.tail_indices) & ~linked
        while candidates.any():
            ratios = np.where(candidates, np.linalg.norm(errors, axis=1) / widths, 0)
            if ratios.max() < 1:
                break
            chosen = ratios.argmax()
            linked[chosen], candidates[chosen] = True, False
            direction = errors[chosen] / np.linalg.norm(errors[chosen])
            errors = errors - np.outer(errors @ direction, direction)
        return np.asarray(self.fixed[linked])

    def _straightened(self) -> Array:
        """Takes (the bent quantities, the plain coordinates, -1) to (centred coefficients, any prior_mean, -1)."""
        known = np.flatnonzero(self._plan.known)
        own = np.eye(len(self.priored))
        own[np.r_[self._bent, known]] = self.priored[np.r_[self._bent, known]]
        inverse = np.linalg.inv(own)
        plain = np.delete(inverse, np.r_[self._bent, known, -1], axis=1)
        given = np.c_[inverse[:, self._bent], inverse[:, -1] - inverse[:, known] @ self._plan.known_values[known]]
        others = np.delete(self.prior_rows(), np.flatnonzero(np.isin(self.fixed, self._linked)), axis=0)
        rows = np.vstack([self.information, others[: len(self._unlinked)], _FAINT_PRIOR * others])
        left, upper = np.linalg.qr(rows @ plain)
        self._log_volume = -float(np.log(np.abs(np.diag(upper))).sum())
        plain = plain @ np.linalg.inv(upper)
        given -= plain @ (left.T @ (rows @ given))
        self._plain_rows = left.T @ rows
        return np.hstack([given[:, :-1], plain, given[:, -1:]])

    def _learned_widths(self, scales: Array) -> Array:
        return np.asarray(self._plan.slope_scale(scales)[:, None] * self._plan.units[self._learned])

    def place(self, v: Array, scales: Array) -> tuple[Array, Array]:
        """(Centred coefficients, any prior_mean, -1) at each point, and the log prior with its Jacobian."""
        quantities, log_prior = np.hstack([v, np.full((len(v), 1), -1.0)]), np.full(len(v), self._log_volume)
        linked, learned = slice(len(self._linked)), slice(len(self._linked), len(self._bent))
        if self._linked.size:
            quantities[:, linked] = self.links.forward(v[:, linked])[0]
            log_prior += self.links.log_density(v[:, linked]).sum(axis=1)
        if shrinkage := self._plan.shrinkage:
            z = np.sinh(v[:, learned])
            quantities[:, learned] = self._learned_widths(scales) * z
            log_prior += (shrinkage.log_density(z) + np.log(np.cosh(v[:, learned]))).sum(axis=1)
        if self._unlinked.size:
            log_prior += self._plain_priors.log_density(quantities @ self._to_plain.T).sum(axis=1)
        return quantities @ self._map.T, log_prior

    def gradient(self, v: Array, scales: Array, placed: Array, force: Array) -> Array:
        """Of the log prior plus a function whose gradient in what `place` gave is `force`."""
        gradient = force @ self._map[:, :-1]
        if self._unlinked.size:
            gradient += self._plain_priors.slope(placed @ self.priored[self._unlinked].T) @ self._to_plain[:, :-1]
        linked, learned = slice(len(self._linked)), slice(len(self._linked), len(self._bent))
        if self._linked.size:
            ahead, behind = self.links.log_density(v[:, linked] + _DIFFERENCE * np.array([[[1]], [[-1]]]))
            gradient[:, linked] *= np.exp(self.links.forward(v[:, linked])[1])
            gradient[:, linked] += (ahead - behind) / (2 * _DIFFERENCE)
        if shrinkage := self._plan.shrinkage:
            own = v[:, learned]
            by_z = gradient[:, learned] * self._learned_widths(scales) + shrinkage.force(np.sinh(own))
            gradient[:, learned] = by_z * np.cosh(own) + np.tanh(own)
        return np.asarray(gradient)

    def least_squares(self, rows: Array) -> Array:
        """The (centred coefficients, any prior_mean, -1) that fit these rows best, with the known ones held."""
        rows = rows @ self._map
        order = np.argsort(-np.abs(rows[:, :-1]).max(axis=1, initial=0))  # QR needs its heaviest rows first
        return np.asarray(self._map @ np.r_[best_fit(triangular(rows[order].T)), -1])

    def inverse(self, placed: Array, scales: Array) -> Array:
        quantities = placed @ self.priored[self._bent].T
        linked, learned = np.hsplit(quantities, [len(self._linked)])
        return np.hstack(
            [
                self.links.inverse(linked, _INSIDE * self._errors[self._linked]),
                np.arcsinh(learned / self._learned_widths(scales)),
                placed @ self._plain_rows.T,
            ]
        )

    @property
    def unbounded(self) -> Array:
        """The coordinates that are neither learned nor of a bounded prior."""
        return np.concatenate([self.spiked, np.arange(len(self._bent), self.size)])

    @property
    def spiked(self) -> Array:
        """The coordinates of heavy-tailed priors that are narrower than the likelihood."""
        return np.flatnonzero(np.isinf(self.links.priors.low))
