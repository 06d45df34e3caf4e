"""What the data say by themselves: least squares or maximum likelihood, leaving out any group terms."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.rows import CodedRows, Products
from bayescli.core.regression.design.shear import Shear
from bayescli.core.regression.gaussian.least_squares import LeastSquares, standard_errors
from bayescli.core.regression.plan import Plan
from bayescli.errors import BayesError
from bayescli.messages import regression as messages

if TYPE_CHECKING:
    from bayescli.core.regression.likelihood.likelihood import Likelihood
    from bayescli.core.regression.likelihood.maximum import Maximum
    from bayescli.core.regression.likelihood.rows import RowLikelihood
    from bayescli.core.regression.priors.block import Extras

_DIFFERENCE = 1e-4  # in standard errors
_HOLDING = 1e-5  # a row with less curvature is predicted perfectly, and holds no coefficient back


class ImproperTailError(BayesError):
    """A heavy-tailed prior on a separating slope cannot make up for the flat priors beside it."""


@dataclass(frozen=True, eq=False, repr=False)
class Classical:
    least_squares: LeastSquares | None
    """None if the columns do not determine the coefficients."""
    rows: RowLikelihood | None = None
    """For every family but the Gaussian."""
    maximum: Maximum | None = None
    """Where that likelihood has a finite one."""
    extras: Array | None = None
    """The extras' values there."""
    separated: Array = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    """The coefficients along which it levels off."""
    separated_tail_index: float = np.inf
    """Of the posterior along those."""

    @cached_property
    def shortcut(self) -> Likelihood | None:
        from bayescli.core.regression.likelihood.expansion import expanded

        return self.rows and expanded(self.rows, self.maximum)

    def estimates(self, plan: Plan, shear: Shear) -> tuple[Array, Array]:
        """The sheared coefficients and their standard errors, or NaN."""
        size = len(plan.specs)
        if self.maximum:
            centred, root = self.maximum.coefficients, self.maximum.root[:size]
        elif self.least_squares and self.rows is None:
            noise = self.least_squares.residual_sd if plan.extras.size else plan.noise(plan.start[None])[0]
            centred, root = self.least_squares.centred, noise * self.least_squares.inverse
        else:
            return np.full(size, np.nan), np.full(size, np.nan)
        return shear.apply(np.r_[centred, -1])[:-1], standard_errors(shear, root)

    def columns(self, plan: Plan) -> dict[str, Array]:
        """`mle` and `se` for every row of the result."""
        layout = plan.layout
        mle, se = np.full((2, len(layout.names)), np.nan)
        if not plan.design.groups:
            shown = slice(int(plan.extras.absorbs_intercept), None)
            estimates = self.estimates(plan, plan.design.reported)
            mle[layout.coefficients], se[layout.coefficients] = (column[shown] for column in estimates)
            if self.maximum and plan.extras.names:
                mle[layout.extras], se[layout.extras] = _of_extras(plan, self.maximum)
            elif self.least_squares and self.rows is None:
                mle[layout.extras] = np.sqrt(self.least_squares.squares / plan.design.count)
        return {"mle": mle, "se": se}

    def predictor(self) -> Array | None:
        """An eta near the best fit, for each of the likelihood's rows."""
        if self.rows is None:
            return None
        rows = self.rows.rows
        if self.maximum is None:
            return self.rows.response.rough_predictor(rows)
        return np.asarray(self.maximum.coefficients @ rows.fixed + rows.offset)

    def level_predictor(self, plan: Plan) -> Array:
        """An eta that ignores the predictors."""
        assert self.rows
        rows = self.rows.rows
        return np.asarray(np.mean(plan.response.rough_predictor(rows) - rows.offset) + rows.offset)

    def rough_extras(self, plan: Plan) -> Array:
        """Their values at the maximum, if all are finite there."""
        if self.extras is None or (self.maximum and self.maximum.unbounded_scales.any()):
            return np.asarray(plan.extra_values(plan.start[None])[0])
        return self.extras

    def rough_products(self, plan: Plan) -> Products:
        eta = self.predictor()
        assert self.rows
        assert eta is not None
        if self.maximum and not plan.design.groups and not self.maximum.scales.size:
            whitener = np.linalg.inv(self.maximum.root)
            return Products(np.c_[whitener, whitener @ self.maximum.coefficients], [], [], {})
        return self.rows.products(self.rows.linearised(eta, self.rough_extras(plan)))


def with_maximum(plan: Plan, rows: CodedRows, least_squares: LeastSquares | None) -> Classical:
    """Refuses if the coefficients that have flat priors can run off."""
    from bayescli.core.regression.likelihood.maximum import maximum_likelihood
    from bayescli.core.regression.likelihood.rows import RowLikelihood

    design, extras, everything = plan.design, plan.extras.unconstrained(), np.arange(len(plan.specs))
    likelihood = RowLikelihood(design, rows, plan.response)
    classical = Classical(
        least_squares,
        likelihood,
        separated=everything,
        separated_tail_index=min(plan.prior_tail_indices, default=np.inf),
    )
    peak = maximum_likelihood(likelihood, extras, everything, plan.unit) if least_squares and everything.size else None
    if peak and peak.is_found and not peak.diverging.size:
        return Classical(least_squares, likelihood, peak, extras.values(peak.scales[None])[0])

    def diverging(columns: Array) -> Array:
        """With the extras held, since one that runs off can hide coefficients that do."""
        if peak and len(columns) == len(everything) and not extras.size:
            return peak.diverging
        return maximum_likelihood(likelihood, extras.held(), columns, plan.unit).diverging

    flat = everything[plan.flat][int(plan.extras.absorbs_intercept and plan.extras.is_proper) :]
    if flat.size and (running := diverging(flat)).size:
        names = [design.names[index] for index in running if index or not design.intercept]
        raise BayesError(messages.separated(names or ["Intercept"]))
    if not peak:
        return classical
    separated = diverging(everything)
    indices = {int(column): plan.prior_tail_indices[column] for column in separated}
    for column in (column for column in indices if flat.size and np.isfinite(indices[column])):
        # Each flat coefficient that is free to grow with this one multiplies the posterior by its size.
        indices[column] -= _free_directions(likelihood, extras.held(), np.sort(np.r_[flat, column]), plan.unit) - 1
        if indices[column] <= 0:
            raise ImproperTailError(
                messages.separated_beside_flat(design.names[column], [design.names[i] for i in flat])
            )
    return replace(classical, separated=separated, separated_tail_index=min(indices.values(), default=np.inf))


def _free_directions(likelihood: RowLikelihood, extras: Extras, columns: Array, unit: float) -> int:
    """The dimensions of the cone in which these coefficients can run off; at least 1."""
    from bayescli.core.regression.likelihood.maximum import maximum_likelihood

    peak, rows = maximum_likelihood(likelihood, extras, columns, unit), likelihood.rows
    if not peak.diverging.size:
        return 1
    eta = peak.coefficients @ rows.fixed[columns] + rows.offset
    is_holding = likelihood.response.curvature(rows, eta[None], extras.values(extras.start[None]))[0] > _HOLDING
    holding = rows.fixed[columns][:, is_holding] / np.linalg.norm(rows.fixed[columns], axis=1)[:, None]
    return max(len(columns) - int(np.linalg.matrix_rank(holding) if holding.size else 0), 1)


def _of_extras(plan: Plan, maximum: Maximum) -> tuple[Array, Array]:
    """By the delta method."""
    size, point = len(plan.specs), np.r_[maximum.coefficients, maximum.scales]
    errors = np.where(np.isfinite(maximum.root), maximum.root, 0).T
    errors[:, size:] *= ~maximum.unbounded_scales
    points = point + _DIFFERENCE * np.vstack([0 * point, errors, -errors])
    rows = plan.extras.unconstrained().rows(points[:, size:])
    if plan.extras.absorbs_intercept:
        rows = rows - plan.design.reported.apply(np.c_[points[:, :size], -np.ones(len(points))].T)[0][:, None]
    ahead, behind = np.split(rows[1:], 2)
    mle, se = rows[0], np.linalg.norm(ahead - behind, axis=0) / (2 * _DIFFERENCE)
    if len(mle) == len(maximum.scales):
        mle, se = (np.where(maximum.unbounded_scales, np.nan, column) for column in (mle, se))
    return mle, se
