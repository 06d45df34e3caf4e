"""The joint mode of the coefficients and effects, with the scales held: under a Laplace prior, the LASSO."""

import numpy as np

from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.regression.classical import Classical
from bayescli.core.regression.design.rows import Products
from bayescli.core.regression.gaussian.coordinates import Sites
from bayescli.core.regression.gaussian.factor import Factor
from bayescli.core.regression.gaussian.system import System
from bayescli.core.regression.plan import Plan, Unknowns
from bayescli.core.regression.solution import Solution
from bayescli.core.spec import Spec

_MOST_TURNS = 200
_CONVERGED = 1e-5  # in eta, in the response's units; the error after Newton's last step is its square
_SLOWLY_CONVERGED = 1e-7  # where the steps only shrink in proportion
_LONGEST_STEP = 3.0


@quietly
def joint_mode(plan: Plan, classical: Classical, solution: Solution) -> Array:
    """The value of every row. Newton's method starts from the solution's typical draws, if it has any."""
    scales, typical = solution.scales, solution.typical
    if system := solution.system:
        mean = Factor(system, scales[None]).transport(np.zeros((1, system.dimension)))
        return np.asarray(plan.rows(system.unknowns(scales[None], mean))[0])
    specs, likelihood = _special_priors(plan, scales), classical.rows
    unknowns = typical.take(slice(1)) if typical else None
    if likelihood is None:
        return _rows(plan, specs, *_given_products(plan, plan.design.products(), scales, specs, unknowns))

    def eta_at(points: Unknowns) -> Array:
        """Each row's median, which lies in the heaviest hump."""
        etas = likelihood.rows.predictor(points.coefficients[:, :-1], points.effects)
        return np.asarray(np.sort(etas, axis=0)[len(etas) // 2] if len(etas) > 1 else etas[0])

    if typical and not plan.response.is_log_concave:
        eta: Array | None = eta_at(typical)
    elif unknowns and (plan.may_conflict or not classical.maximum):
        eta = eta_at(unknowns)
    else:
        eta = classical.predictor()
    assert eta is not None
    extras = plan.extra_values(scales[None])[0]
    converged = plan.unit * (_CONVERGED if plan.response.is_log_concave else _SLOWLY_CONVERGED)
    for _ in range(_MOST_TURNS):
        products = likelihood.products(likelihood.linearised(eta, extras))
        unknowns, values = _given_products(plan, products, scales, specs, unknowns)
        step = eta_at(unknowns) - eta
        if not np.abs(step).max() > converged:
            break
        eta = eta + step / max(1, np.abs(step).max() / (_LONGEST_STEP * plan.unit))
    assert unknowns
    return _rows(plan, specs, unknowns, values)


def _special_priors(plan: Plan, scales: Array) -> dict[int, Spec]:
    """Those that are not normal, by their position among the located."""
    specs = {int(index): plan.located[index] for index in plan.irregular}
    if shrinkage := plan.local_shrinkage:
        widths = plan.slope_scale(scales[None]) * plan.units
        specs |= {int(i): Spec(shrinkage.form, (0.0, float(widths[i]))) for i in np.flatnonzero(plan.learned)}
    return specs


def _sites(plan: Plan, products: Products, scales: Array, last: Unknowns | None) -> Sites:
    centres, widths = plan.irregular_priors.centres_and_widths
    # A stand-in is taken away again, which costs digits if it is far narrower than the likelihood.
    information = np.r_[(products.factor[:, :-1] ** 2).sum(axis=0) / plan.noise(scales[None]) ** 2, np.inf]
    limit = np.where(information > 0, information, np.inf)[plan.irregular]
    sites = Sites.of_normal_priors(plan).replaced(plan.irregular, centres, np.minimum(widths**-2.0, limit))
    if plan.extras.absorbs_intercept and plan.extras.is_proper and last:
        # Thresholds' prior pulls on the intercept. A parabola with that slope stands in for it.
        force = plan.intercept_force(scales[None], last.coefficients)[0, 0]
        precision = len(plan.extras.names) / plan.unit**2
        centre = last.coefficients[0] @ plan.priored_intercept + force / precision
        return sites.replaced(np.array([0]), centre, np.array(precision))
    return sites


def _given_products(
    plan: Plan, products: Products, scales: Array, specs: dict[int, Spec], last: Unknowns | None
) -> tuple[Unknowns, Array]:
    """The mode under a normal likelihood, and the exact values there of the quantities that have special priors."""
    sites = _sites(plan, products, scales, last)
    system = System(plan, products, sites, rotate=not specs)
    factor, normals, values = Factor(system, scales[None]), np.zeros((1, system.dimension)), np.empty(0)
    if specs:
        from bayescli.core.regression.gaussian.penalised import Penalised

        # Swap the normal stand-ins for the true priors, in the few coordinates that have them.
        special = np.array(list(specs))
        learned = np.where(plan.learned, (plan.slope_scale(scales[None]) * plan.units) ** -2.0, 0)
        precisions = (sites.precisions + np.pad(learned, (0, len(plan.located) - len(learned))))[special]
        matrix = system.widened(system.priored.fixed[special])
        loading = matrix[:, :-1] @ factor.inverse[0]
        mean, sd = loading @ factor.centre[0] - matrix[:, -1], np.linalg.norm(loading, axis=1)
        inverse = np.linalg.inv(np.linalg.qr(loading.T / sd, mode="r"))
        joint = inverse @ inverse.T / np.outer(sd, sd)
        pull = joint @ mean - precisions * sites.means[special]
        values = Penalised(joint - np.diag(precisions), pull, list(specs.values()), precisions).peak(mean)
        normals[0, : system.size] = loading.T @ (joint @ (values - mean))
    return system.unknowns(scales[None], factor.transport(normals)), values


def _rows(plan: Plan, specs: dict[int, Spec], unknowns: Unknowns, values: Array) -> Array:
    """A zero or a bound is put in exactly, wherever the row is the very quantity that its prior is on."""
    rows, hidden = plan.rows(unknowns)[0], int(plan.extras.absorbs_intercept)
    for index, value in zip(specs, values):
        if index >= len(plan.specs) or not plan.moves_with_origin[index]:
            rows[index - hidden] = value
    return np.asarray(rows)
