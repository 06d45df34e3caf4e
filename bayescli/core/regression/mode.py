"""The joint mode of the coefficients, with the scales held: under a Laplace prior, the LASSO."""

import copy

import numpy as np

from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.regression.gaussian.factor import Factor, Unknowns, rows_of
from bayescli.core.regression.samplers.target import FixedPriors, Target
from bayescli.core.spec import Spec


@quietly
def joint_mode(fitted: Target, point: Array) -> Array:
    """The value of every row."""
    target, plan = copy.copy(fitted), fitted.plan
    if target.rotate:
        target.rotate = False
        target.rebuild()
    specs = {int(index): plan.located()[index] for index in target.irregular}
    centres, precisions = target.sites.means.copy(), target.sites.precisions.copy()
    if plan.shrinkage == "lasso":
        for index in np.flatnonzero(plan.learned).tolist():
            width = float(plan.scales(point[None]).learned[0] * plan.units[index])
            specs[index], precisions[index] = Spec("laplace", (0.0, width)), width**-2
    special = np.array(list(specs), dtype=np.intp)
    for _ in range(60):
        factor = Factor(target.system, point[None])
        normals, values = np.zeros((1, target.system.dimension)), np.empty(0)
        if specs:
            # Swap the normal stand-ins for the true priors, in the few coordinates that have them.
            matrix = target.system.widened(target.system.to_priored[special])
            loading = matrix[:, :-1] @ factor.inverse[0]
            mean, sd = loading @ factor.centre[0] - matrix[:, -1], np.linalg.norm(loading, axis=1)
            inverse = np.linalg.inv(np.linalg.qr(loading.T / sd, mode="r"))
            joint = inverse @ inverse.T / np.outer(sd, sd)
            pull = joint @ mean - (precisions * centres)[special]
            values = _penalised(joint - np.diag(precisions[special]), pull, list(specs.values()), mean, np.diag(joint))
            normals[0, : target.system.size] = loading.T @ (joint @ (values - mean))
        unknowns = factor.transport(normals)
        if not _relinearised(target, unknowns):
            break
    rows: Array = rows_of(target.system, point[None], unknowns)[0]
    rows[special] = values
    return rows


def _relinearised(target: Target, unknowns: Unknowns) -> bool:
    """Take a Newton step on a likelihood that is not normal, unless it has converged."""
    if target.likelihood is None or target.working is None:
        return False
    step = target.predictor(unknowns)[0] - target.eta
    exact_here = target.likelihood.linearised(target.eta)
    if np.abs(step).max() < 1e-5 and np.array_equal(exact_here.weights, target.working.weights):
        return False
    target.eta = target.eta + step / max(1, np.abs(step).max() / 3)
    target.working = target.likelihood.linearised(target.eta)
    target.rebuild()
    return True


def _penalised(gram: Array, pull: Array, specs: list[Spec], start: Array, stiffness: Array) -> Array:
    """Minimise b'Gb/2 - pull'b - log prior(b), by alternating directions (Boyd et al., 2011)."""
    is_laplace = np.array([spec.name == "laplace" for spec in specs])
    centres, widths = np.array([spec.parameters if spec.name == "laplace" else (0, np.inf) for spec in specs]).T
    smooth = FixedPriors([spec for spec in specs if spec.name != "laplace"])
    low, high = smooth.quantiles(np.array([0.0, 1.0]))
    # Work in units where every coordinate is about as stiff as the others.
    units = stiffness**-0.5
    gram, pull, penalties = gram * np.outer(units, units), (pull - gram @ centres) * units, units / widths
    tie = 0.3 if is_laplace.all() else 1.0
    solver = np.linalg.inv(gram + tie * np.eye(len(pull)))
    values, debt = (start - centres) / units, np.zeros(len(pull))
    for turn in range(20_000 if is_laplace.all() else 3_000):
        wish = solver @ (pull + tie * (values - debt)) + debt
        before, values = values, np.sign(wish) * np.maximum(np.abs(wish) - penalties / tie, 0)
        if smooth.size:
            step = units[~is_laplace]
            values[~is_laplace] = (
                _towards(smooth, wish[~is_laplace] * step, before[~is_laplace] * step, step, low, high) / step
            )
        owed, debt = debt, wish - values
        if (
            not smooth.size
            and turn % 10 == 9
            and (solution := _on_support(gram, pull, penalties, np.sign(values))) is not None
        ):
            return np.asarray(centres + solution * units)
        if max(np.abs(values - before).max(), np.abs(debt - owed).max()) < 1e-9:
            break
    values = centres + values * units
    values[~is_laplace] = np.clip(values[~is_laplace], low, high)
    return np.asarray(values)


def _towards(priors: FixedPriors, wish: Array, x: Array, unit: Array, low: Array, high: Array) -> Array:
    """A Newton step on ((x - wish) / unit)^2 / 2 - log prior(x), within the support."""
    step = 1e-4 * np.minimum(unit, (high - low) / 10)
    inner = np.clip(x, low + 2 * step, high - 2 * step)
    behind, here, ahead = priors.log_density(inner + step * np.array([[-1], [0], [1]]))
    slope = (inner - wish) / unit**2 - (ahead - behind) / (2 * step)
    return np.asarray(
        np.clip(inner - slope / (unit**-2 + np.maximum(2 * here - ahead - behind, 0) / step**2), low, high)
    )


def _on_support(gram: Array, pull: Array, penalties: Array, signs: Array) -> Array | None:
    """The exact solution with these signs, if it meets the conditions for a minimum."""
    active, solution = signs != 0, np.zeros(len(pull))
    try:
        solution[active] = np.linalg.solve(gram[np.ix_(active, active)], (pull - penalties * signs)[active])
    except np.linalg.LinAlgError:
        return None
    force = np.abs(pull - gram @ solution)
    return solution if (np.sign(solution) == signs).all() and (force <= penalties * (1 + 1e-8) + 1e-12).all() else None
