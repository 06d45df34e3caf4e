"""The peak of a normal likelihood times priors that are not normal: minimise b'Gb / 2 - pull'b - log prior(b).

It is found by alternating directions (Boyd et al. 2011). Under Laplace priors alone, that only has to find which
coefficients are zero, and the rest is solved exactly.
"""

import itertools

import numpy as np

from bayescli.core.numerics.arrays import Array, nan_as_impossible
from bayescli.core.regression.priors.fixed import FixedPriors
from bayescli.core.spec import Spec

_MOST_LASSO_TURNS, _MOST_TURNS = 20_000, 3_000
_LASSO_TIE = 0.3  # how tightly the two copies are tied, in the coordinates' own stiffness
_CHECK_EVERY = 10
_MOST_IN_A_CIRCLE, _REARRANGING_TURNS = 10, 8  # the work doubles with each coordinate
_CONVERGED = 1e-9  # in standard errors
_DIFFERENCE = 1e-4
_FAINT = 1e-8  # the least stiffness, as a share of that which a stand-in for the prior gives
_RELATIVE_SLACK, _SLACK = 1e-8, 1e-12


class Penalised:
    def __init__(self, gram: Array, pull: Array, specs: list[Spec], stand_in_precisions: Array) -> None:
        self._specs = specs
        self._is_laplace = np.array([spec.name == "laplace" for spec in specs])
        self._all, self._smooth = FixedPriors(specs), FixedPriors([spec for spec in specs if spec.name != "laplace"])
        pairs = [spec.parameters if spec.name == "laplace" else (0, np.inf) for spec in specs]
        self._centres, widths = np.array(pairs).T

        # Work in units where every coordinate is about as stiff as the others.
        help_given = np.where(self._is_laplace, 1, _FAINT) * stand_in_precisions
        self._units = (np.maximum(np.diag(gram), 0) + help_given) ** -0.5
        self._gram, self._pull = gram * np.outer(self._units, self._units), (pull - gram @ self._centres) * self._units
        self._penalties, self._tie = self._units / widths, 1.0 if self._smooth.size else _LASSO_TIE
        self._solver = np.linalg.inv(self._gram + self._tie * np.eye(len(pull)))

    def peak(self, start: Array) -> Array:
        """A heavy-tailed prior can make a second peak in each coordinate, and correlated ones can trade places."""
        best = self._descend(np.clip(start, self._all.low, self._all.high))
        heavy = np.flatnonzero(np.isfinite(self._all.tail_indices))
        if not heavy.size:
            return best
        middles = self._all.centres_and_widths[0]
        of_data = np.linalg.solve(self._gram + _FAINT * np.eye(len(start)), self._pull) * self._units + self._centres
        rivals = [best, self._descend(middles), self._descend(np.clip(of_data, self._all.low, self._all.high))]
        best = rivals[int(self._heights(np.array(rivals)).argmax())]
        circles = self._circles(heavy)
        for _ in heavy:
            rearranged = best
            for circle in circles:
                rearranged = self._rearranged(rearranged, circle)
            before, after = self._heights(np.array([best, rearranged]))
            if not after - before > _DIFFERENCE:
                break
            best = self._descend(rearranged)
        return best

    def _circles(self, heavy: Array) -> list[Array]:
        """Sets that cover these coordinates, each of one and those that are most correlated with it."""
        circles, covered = [], set[int]()
        for coordinate in heavy.tolist():
            if coordinate not in covered:
                closeness = np.where(heavy == coordinate, np.inf, np.abs(self._gram[coordinate, heavy]))
                circles.append(heavy[np.argsort(-closeness)[:_MOST_IN_A_CIRCLE]])
                covered.update(circles[-1].tolist())
        return circles

    def _rearranged(self, point: Array, circle: Array) -> Array:
        """The best of every way to hold some of the circle in their priors' spikes and leave the others to the data.

        Each way is climbed by the EM algorithm, which takes a prior as the parabola through its centre.
        """
        priors, units = FixedPriors([self._specs[index] for index in circle]), self._units[circle]
        (middles, widths), here = priors.centres_and_widths, point[circle]
        gram = self._gram[np.ix_(circle, circle)] / np.outer(units, units)
        force = (self._pull - self._gram @ ((point - self._centres) / self._units))[circle] / units
        is_held = np.array(list(itertools.product((True, False), repeat=len(circle))))
        precisions = np.where(is_held, 1, _FAINT) / np.where(is_held, widths, np.maximum(widths, units)) ** 2
        for _ in range(_REARRANGING_TURNS):
            pulls = (force + precisions * (middles - here))[..., None]
            steps = np.linalg.solve(gram + precisions[..., None] * np.eye(len(circle)), pulls)[..., 0]
            ways = np.clip(here + steps, priors.low, priors.high)
            secants = priors.slope(ways) / (middles - ways)
            precisions = np.where(np.isinf(priors.low) & (secants > 0), secants, precisions)
        ways = np.vstack([here, ways])
        steps = ways - here
        heights = steps @ force - ((steps @ gram) * steps).sum(axis=1) / 2 + priors.log_density(ways).sum(axis=1)
        best = point.copy()
        best[circle] = ways[nan_as_impossible(heights).argmax()]
        return best

    def _heights(self, points: Array) -> Array:
        standard = (points - self._centres) / self._units
        log_likelihood = standard @ self._pull - ((standard @ self._gram) * standard).sum(axis=1) / 2
        return np.asarray(log_likelihood + self._all.log_density(points).sum(axis=1))

    def _descend(self, start: Array) -> Array:
        smooth, units = ~self._is_laplace, self._units
        values = (start - self._centres) / units
        debt = (self._pull - self._gram @ values) / self._tie
        for turn in range(1, _MOST_TURNS if self._smooth.size else _MOST_LASSO_TURNS):
            wish = self._solver @ (self._pull + self._tie * (values - debt)) + debt
            before, values = values, np.sign(wish) * np.maximum(np.abs(wish) - self._penalties / self._tie, 0)
            if self._smooth.size:
                values[smooth] = self._towards((wish * units)[smooth], (before * units)[smooth]) / units[smooth]
            elif turn % _CHECK_EVERY == 0 and (exact := self._on_support(np.sign(values))) is not None:
                return np.asarray(self._centres + exact * units)
            owed, debt = debt, wish - values
            if max(np.abs(values - before).max(), np.abs(debt - owed).max()) < _CONVERGED:
                break
        return np.asarray(np.clip(self._centres + values * units, self._all.low, self._all.high))

    def _towards(self, wish: Array, x: Array) -> Array:
        """A step that lowers ((x - wish) / unit)^2 / 2 - log prior(x), within the support.

        The prior's curvature is taken as no less than that of the parabola through its centre, which for a t is the
        EM algorithm's, and never overshoots.
        """
        priors, unit = self._smooth, self._units[~self._is_laplace]
        middles, widths = priors.centres_and_widths
        step = _DIFFERENCE * np.minimum(unit, widths)
        inner = np.clip(x, priors.low + 2 * step, priors.high - 2 * step)
        behind, here, ahead = priors.slope(inner + step * np.array([[-1], [0], [1]]))
        secant = np.where(np.isinf(priors.low), np.nan_to_num(here / (middles - inner), posinf=0, neginf=0), 0)
        curvature = unit**-2 + np.maximum((behind - ahead) / (2 * step), secant)
        return np.asarray(np.clip(inner + (here - (inner - wish) / unit**2) / curvature, priors.low, priors.high))

    def _on_support(self, signs: Array) -> Array | None:
        """The exact solution with these signs, if it meets the conditions for a minimum."""
        active, solution = signs != 0, np.zeros(len(signs))
        pull = self._pull - self._penalties * signs
        try:
            solution[active] = np.linalg.solve(self._gram[np.ix_(active, active)], pull[active])
        except np.linalg.LinAlgError:
            return None
        is_held = np.abs(self._pull - self._gram @ solution) <= self._penalties * (1 + _RELATIVE_SLACK) + _SLACK
        return solution if (np.sign(solution) == signs).all() and is_held.all() else None
